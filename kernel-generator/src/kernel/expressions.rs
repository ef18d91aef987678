//! Expressions. Each has exactly the type that was asked for, and may stand as any operand.

use trefoil::nir::NumberKind;

use super::Writer;
use super::types::Type;

pub const ROUNDINGS: &[&str] = &["", "_rte", "_rtz", "_rtp", "_rtn"];
const COMPARISONS: &[&str] = &["<", "<=", ">", ">=", "==", "!="];

impl Writer<'_> {
    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        match self.rng.u32(..12) {
            0 => self.leaf(ty),
            1 | 2 => {
                let from = self.any_element().with_width(ty.width);
                let value = self.expression(from, depth);
                self.convert(&value, from, ty)
            }
            3 => self.choice(ty, depth),
            4 => self.bitcast(ty, depth),
            5 if ty.is_vector() => self.rearrangement(ty, depth),
            _ if ty.is_float() => self.float_operation(ty, depth),
            6 | 7 => self.integer_function(ty, depth),
            _ => self.integer_operation(ty, depth),
        }
    }

    /// A scalar truth value, which as a rule differs between work-items.
    pub fn condition(&mut self, depth: u32) -> String {
        match self.rng.u32(..9) {
            0 if depth > 0 => {
                let (x, y) = (self.condition(depth - 1), self.condition(depth - 1));
                format!("({x} {} {y})", self.pick(&["&&", "||", "!="]))
            }
            1 => self.uniform_condition(),
            2 => {
                format!("(l {} {})", self.pick(COMPARISONS), self.rng.usize(..=self.shape.local[0]))
            }
            3 if self.features.pointers => self.pointer_test(),
            3..=5 => format!("(({} & {}) == 0)", self.leaf(Type::UINT), self.pick(&[1, 2, 3, 16])),
            _ => {
                let ty = self.variables[self.rng.usize(..self.variables.len())];
                let test = self.comparison(ty, depth);
                if ty.is_vector() { format!("{}{test}", self.pick(&["any", "all"])) } else { test }
            }
        }
    }

    /// A truth value that a whole group agrees on.
    pub fn uniform_condition(&mut self) -> String {
        let bit = 1 << self.rng.u32(..2);
        format!("(({} & {bit}) != 0)", self.uniform_number())
    }

    pub fn uniform_number(&mut self) -> &'static str {
        self.pick(&["n", "(uint)w", "(uint)(n + w)", "(uint)in[n]", "(uint)in[w]"])
    }

    fn comparison(&mut self, ty: Type, depth: u32) -> String {
        format!("({} {} {})", self.expression(ty, depth), self.pick(COMPARISONS), self.leaf(ty))
    }

    pub fn leaf(&mut self, ty: Type) -> String {
        match self.rng.u32(..10) {
            0 => self.constant(ty),
            1 => self.input(ty),
            2 => {
                let counter = self.rng.choice(&self.counters).cloned();
                let id = counter.unwrap_or_else(|| self.pick(&["g", "l", "n", "w"]).to_owned());
                self.adapt(&format!("(uint){id}"), Type::UINT, ty)
            }
            3 | 4 => {
                let (value, from) = self.load();
                self.adapt(&value, from, ty)
            }
            _ => {
                let fitting = self.variables.iter().position(|&other| other == ty);
                let any = self.rng.usize(..self.variables.len());
                let index = fitting.filter(|_| !self.one_in(3)).unwrap_or(any);
                self.adapt(&format!("v{index}"), self.variables[index], ty)
            }
        }
    }

    pub fn constant(&mut self, ty: Type) -> String {
        let count = if self.one_in(2) { 1 } else { ty.width };
        let components: Vec<_> = (0..count).map(|_| self.scalar_constant(ty.element())).collect();
        format!("(({ty})({}))", components.join(", "))
    }

    fn scalar_constant(&mut self, ty: Type) -> String {
        if ty.is_float() {
            let edges = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.0", "-2.5", "0.1", "6e-8", "6e4"];
            return format!("({ty}){}", self.pick(&edges));
        }
        let (power, random) = (1_u64 << self.rng.u32(..ty.bits), self.rng.u64(..));
        let sign = 1 << (ty.bits - 1);
        let edges = [0, 1, 3, u64::MAX, power, power - 1, sign, sign - 1, random % 40, random];
        format!("({ty}){:#x}UL", self.pick(&edges) & (u64::MAX >> (64 - ty.bits)))
    }

    /// Makes a value of one type from a value of any other.
    pub fn adapt(&mut self, value: &str, from: Type, to: Type) -> String {
        if from.width == to.width {
            return self.convert(value, from, to);
        }
        if !from.is_vector() {
            return format!("(({to})({}))", self.convert(value, from, to.element()));
        }
        let digits: String =
            (0..to.width).map(|_| format!("{:x}", self.rng.u32(..from.width))).collect();
        self.convert(&format!("({value}).s{digits}"), from.with_width(to.width), to)
    }

    fn convert(&mut self, value: &str, from: Type, to: Type) -> String {
        if from == to {
            return value.to_owned();
        }
        // Between integers, clang 22's SPIR-V back end compiles every `convert_*` as if it changed
        // the sign, and so extends and saturates wrongly where it does not.
        if from.kind == to.kind && !to.is_float() {
            return match to.width {
                1 => format!("(({to}){value})"),
                _ => format!("__builtin_convertvector({value}, {to})"),
            };
        }
        let saturates = !to.is_float() && (from.is_float() || self.one_in(3));
        if !saturates && !to.is_vector() && self.one_in(2) {
            return format!("(({to}){value})");
        }
        let rounding = if from.is_float() || to.is_float() { self.pick(ROUNDINGS) } else { "" };
        format!("convert_{to}{}{rounding}({value})", if saturates { "_sat" } else { "" })
    }

    fn bitcast(&mut self, ty: Type, depth: u32) -> String {
        let element = self.any_element();
        let width = ty.bits * ty.width / element.bits;
        let fits = ty.width != 3 && width.is_power_of_two() && width <= 16;
        let from = if fits { element.with_width(width) } else { ty.with_kind(NumberKind::Int) };
        format!("as_{ty}({})", from.without_nan(&self.expression(from, depth)))
    }

    fn choice(&mut self, ty: Type, depth: u32) -> String {
        let (x, y) = (self.expression(ty, depth), self.leaf(ty));
        match self.rng.u32(..3) {
            0 if ty.is_vector() => format!("({} ? {x} : {y})", self.comparison(ty, 0)),
            1 => format!("select({x}, {y}, {})", self.leaf(ty.with_kind(NumberKind::Int))),
            _ => format!("(({ty})({} ? {x} : {y}))", self.condition(0)),
        }
    }

    fn rearrangement(&mut self, ty: Type, depth: u32) -> String {
        if ty.width <= 4 && ty.width != 3 && self.one_in(2) {
            let (value, mask) = (self.expression(ty, depth), ty.with_kind(NumberKind::Uint));
            return format!("shuffle({value}, {})", self.leaf(mask));
        }
        let low = self.expression(ty.with_width(ty.width / 2), depth);
        format!("(({ty})({low}, {}))", self.leaf(ty.with_width(ty.width.div_ceil(2))))
    }

    fn integer_operation(&mut self, ty: Type, depth: u32) -> String {
        let x = self.expression(ty, depth);
        let y = if self.one_in(3) { self.constant(ty) } else { self.expression(ty, depth) };
        let wrapping = ty.wrapping();
        let result = match self.pick(&["+", "+", "-", "*", "<<", ">>", "&", "|", "^", "/", "%"]) {
            op @ ("+" | "-" | "*" | "<<") => {
                format!("{} {op} {}", wrapping.cast(&x), wrapping.cast(&y))
            }
            op @ ("/" | "%") => format!("{x} {op} (({y} & ({ty})63) + ({ty})1)"),
            op => format!("{x} {op} {y}"),
        };
        format!("({})", ty.cast(&result))
    }

    fn integer_function(&mut self, ty: Type, depth: u32) -> String {
        #[rustfmt::skip]
        const FUNCTIONS: &[(&str, u32)] = &[
            ("abs", 1), ("clz", 1), ("ctz", 1), ("popcount", 1), ("~", 1), ("abs_diff", 2),
            ("add_sat", 2), ("sub_sat", 2), ("hadd", 2), ("rhadd", 2), ("min", 2), ("max", 2),
            ("mul_hi", 2), ("rotate", 2), ("bitselect", 3), ("mad_sat", 3),
        ];
        let function = self.pick(FUNCTIONS);
        format!("({})", ty.cast(&self.call(function, ty, depth)))
    }

    fn float_operation(&mut self, ty: Type, depth: u32) -> String {
        #[rustfmt::skip]
        const FUNCTIONS: &[(&str, u32)] = &[
            ("-", 1), ("fabs", 1), ("floor", 1), ("ceil", 1), ("trunc", 1), ("rint", 1),
            ("round", 1), ("sqrt", 1), ("fmin", 2), ("fmax", 2), ("fdim", 2), ("fma", 3),
        ];
        if self.one_in(3) {
            let function = self.pick(FUNCTIONS);
            return format!("({})", self.call(function, ty, depth));
        }
        let (x, y) = (self.expression(ty, depth), self.expression(ty, depth));
        format!("({x} {} {y})", self.pick(&["+", "-", "*", "/"]))
    }

    fn call(&mut self, (name, arity): (&str, u32), ty: Type, depth: u32) -> String {
        let others: String = (1..arity).map(|_| format!(", {}", self.leaf(ty))).collect();
        format!("{name}({}{others})", self.expression(ty, depth))
    }
}
