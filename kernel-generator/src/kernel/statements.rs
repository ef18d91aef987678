//! Statements and control flow. Every loop counts, so every kernel ends.

use super::Writer;
use super::types::Type;

/// What a statement may do where it stands, without parting work-items that a barrier awaits.
#[derive(Clone, Copy)]
pub struct Place {
    /// Whether the whole group comes here together, and may wait at a barrier.
    together: bool,
    breaking: Jump,
    continuing: Jump,
    returning: Jump,
    /// The number of a label further on, with no barrier on the way to it.
    label: Option<u32>,
}

/// Who may take a jump.
#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Nobody,
    WholeGroup,
    Anybody,
}

impl Place {
    pub const AFTER_BARRIERS: Self = Self::together(false);

    /// The top level of a function.
    pub const fn together(has_barriers: bool) -> Self {
        Self {
            together: has_barriers,
            breaking: Jump::Nobody,
            continuing: Jump::Nobody,
            returning: if has_barriers { Jump::WholeGroup } else { Jump::Anybody },
            label: None,
        }
    }

    fn apart(self) -> Self {
        Self { together: false, ..self }
    }

    /// Who may jump out of a loop or `switch` whose body is this place.
    fn leaving(self) -> Jump {
        if self.together { Jump::WholeGroup } else { Jump::Anybody }
    }
}

impl Writer<'_> {
    pub fn statements(&mut self, count: u32, place: Place) {
        for _ in 0..count {
            if self.budget > 0 && !self.one_in(4) {
                self.budget -= 1;
                self.compound(place);
            } else {
                self.simple(place);
            }
        }
    }

    fn block(&mut self, head: impl AsRef<str>, place: Place) {
        self.open(head);
        let count = self.pick(&[1, 1, 2]);
        self.statements(count, place);
        self.jump(place);
        self.close();
    }

    fn simple(&mut self, place: Place) {
        match self.rng.u32(..10) {
            0..=3 if place.together => self.exchange(),
            0 | 1 if self.features.pointers => self.pointer_statement(),
            2 | 4 if self.is_kernel && self.features.atomics => self.atomic(),
            3 | 5 if let Some((name, ty)) = self.helper.clone() => self.call_helper(&name, ty),
            6 | 7 => self.store(),
            _ => self.assignment(),
        }
    }

    /// Mostly keeps something of the old value, so that an earlier fault stays visible.
    fn assignment(&mut self) {
        let index = self.rng.usize(..self.variables.len());
        let (mut target, mut ty) = (format!("v{index}"), self.variables[index]);
        if ty.is_vector() && self.one_in(3) {
            let (part, width) = match self.rng.u32(..3) {
                0 if ty.width != 3 => {
                    (self.pick(&[".lo", ".hi", ".even", ".odd"]).into(), ty.width / 2)
                }
                1 => (format!("[v2 % {}]", ty.width), 1),
                _ => (format!(".s{:x}", self.rng.u32(..ty.width)), 1),
            };
            (target, ty) = (target + &part, ty.with_width(width));
        }
        let op = if ty.is_float() { "+=" } else { "^=" };
        let (op, value) = (self.pick(&[op, op, "="]), self.expression(ty, 2));
        self.line(format!("{target} {op} {value};"));
    }

    pub fn call_helper(&mut self, name: &str, ty: Type) {
        let pointer =
            if self.features.pointers { format!(", {}", self.pointer()) } else { "".into() };
        let call = format!("{name}(in, n, {}{pointer})", self.leaf(ty));
        let result = self.fresh_name("result");
        let word = self.adapt(&result, ty, Type::UINT);
        self.line(format!("{ty} {result} = {call};"));
        self.line(format!("v2 = v2 * 31 + {word};"));
    }

    fn jump(&mut self, place: Place) {
        let leave = if self.is_kernel { "{ rows[g * 8] += v2; return; }" } else { "return v0;" };
        let (statement, who) = match self.rng.u32(..8) {
            0 | 1 => ("break;".to_owned(), place.breaking),
            2 | 3 => ("continue;".to_owned(), place.continuing),
            4 if self.one_in(2) => (leave.to_owned(), place.returning),
            5 | 6 if let Some(label) = place.label => (format!("goto past{label};"), Jump::Anybody),
            _ => return,
        };
        let condition = match who {
            Jump::Anybody => self.condition(1),
            Jump::WholeGroup if place.together => self.uniform_condition(),
            _ => return,
        };
        self.line(format!("if ({condition}) {statement}"));
        self.line("v2 = v2 * 5 + 1;");
    }

    fn compound(&mut self, place: Place) {
        let place = if self.one_in(3) { place.apart() } else { place };
        match self.rng.u32(..9) {
            0..=2 => self.branch(place),
            3 => self.switch(place),
            4 => self.forward_goto(place.apart()),
            5 => self.loop_with_two_entries(place.apart()),
            _ => self.counted_loop(place),
        }
    }

    fn number_at(&mut self, place: Place) -> String {
        if place.together { self.uniform_number().to_owned() } else { self.leaf(Type::UINT) }
    }

    fn branch(&mut self, place: Place) {
        let condition = if place.together { self.uniform_condition() } else { self.condition(1) };
        self.block(format!("if ({condition})"), place);
        if self.one_in(2) {
            self.block("else", place);
        }
    }

    fn switch(&mut self, place: Place) {
        let selector = self.number_at(place);
        let inside = Place { breaking: place.leaving(), ..place };
        self.open(format!("switch ({selector} % 5)"));
        let mut labels = ["case 0:", "case 1: case 3:", "case 4:", "default:"];
        self.rng.shuffle(&mut labels);
        for label in &labels[..self.rng.usize(2..=3)] {
            self.open(label);
            self.statements(1, inside);
            if !self.one_in(3) {
                self.line("break;");
            }
            self.close();
        }
        self.close();
    }

    fn counted_loop(&mut self, place: Place) {
        let (counter, ty) = (self.fresh_name("i"), self.pick(&["int", "uint", "uchar", "long"]));
        let (limit, trips) = (self.fresh_name("trips"), self.rng.u32(1..=4));
        let bound = match self.rng.u32(..3) {
            0 => trips.to_string(),
            _ => format!("{} % {}", self.number_at(place), trips + 2),
        };
        self.line(format!("{ty} {limit} = {bound}, {counter} = 0;"));
        let inside = Place { breaking: place.leaving(), continuing: place.leaving(), ..place };
        self.counters.push(counter.clone());
        match self.rng.u32(..5) {
            2 => {
                // The header holds no test, and may lead straight into another loop.
                self.open("for (;;)");
                self.statements(2, Place { continuing: Jump::Nobody, ..inside });
                self.line(format!("if (++{counter} >= {limit}) break;"));
                self.close();
            }
            0 => {
                self.block("do", inside);
                self.line(format!("while (++{counter} < {limit});"));
            }
            1 => {
                self.block(format!("for ({counter} = {limit}; {counter} > 0; {counter}--)"), inside)
            }
            _ => self.block(format!("for (; {counter} < {limit}; {counter}++)"), inside),
        }
        self.counters.pop();
        // Work-items leave in different rounds, each with its own count.
        self.line(format!("v2 += {counter};"));
    }

    fn forward_goto(&mut self, place: Place) {
        self.names += 1;
        let label = self.names;
        let inside = Place { label: Some(label), ..place };
        self.open("");
        self.counted_loop(inside);
        self.statements(1, inside);
        self.close();
        self.line(format!("past{label}:;"));
    }

    fn loop_with_two_entries(&mut self, place: Place) {
        let [fuel, top, middle] = ["fuel", "top", "middle"].map(|stem| self.fresh_name(stem));
        let (enter, repeat) = (self.condition(0), self.condition(0));
        self.line(format!("int {fuel} = 3;"));
        self.line(format!("if ({enter}) goto {middle};"));
        self.block(format!("{top}:"), place);
        self.block(format!("{middle}:"), place);
        self.line(format!("if (--{fuel} > 0 && {repeat}) goto {top};"));
    }
}
