//! Makes a random [`Tree`]. Every loop counts, or loses its first active lane in each round.

use fastrand::Rng;

use super::{Condition, Form, Helper, Id, LARGEST_GROUP, Lock, Operation, Statement, Tree};
use crate::text::Choose;

pub fn tree(mut rng: Rng) -> Tree {
    let has_locks = rng.one_in(3);
    // The race check's time grows steeply with the work-items that contend for one lock.
    let group_size = match has_locks {
        true => rng.pick(&[2, 3, 8, 11]),
        false => rng.pick(&[3, 8, 17, 32, 33, 64, 64, 96, LARGEST_GROUP]),
    };
    let inputs = (0..group_size * rng.usize(1..=2)).map(|_| rng.u32(..)).collect();
    let (number, draws_tickets) = (rng.u32(..4), rng.one_in(8));
    let mut maker = Maker { rng, has_locks, may_call: false, budget: 0, next_id: 0 };
    let helper = maker.rng.one_in(3).then(|| {
        let is_noinline = maker.rng.bool();
        Helper { is_noinline, body: maker.function() }
    });
    maker.may_call = helper.is_some();
    let mut body = maker.function();
    if maker.may_call {
        body.push(Statement::Call);
    }
    Tree { group_size, inputs, number, draws_tickets, has_locks, body, helper }
}

/// What a jump can reach from a statement.
#[derive(Clone, Copy, Default)]
struct Place {
    innermost_loop: Option<Id>,
    label: Option<Id>,
}

struct Maker {
    rng: Rng,
    has_locks: bool,
    may_call: bool,
    /// How many more statements may hold others.
    budget: u32,
    next_id: Id,
}

impl Maker {
    fn function(&mut self) -> Vec<Statement> {
        self.budget = self.rng.pick(&[0, 0, 1, 1, 2]);
        // The second shows who has met again.
        vec![self.any_loop(Place::default()), self.across()]
    }

    fn fresh_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id
    }

    fn statements(&mut self, place: Place) -> Vec<Statement> {
        (0..self.rng.pick(&[1, 1, 2])).map(|_| self.statement(place)).collect()
    }

    fn statement(&mut self, place: Place) -> Statement {
        if self.budget > 0 && self.rng.bool() {
            self.budget -= 1;
            return match self.rng.u32(..4) {
                0 => {
                    let condition = self.condition(place);
                    Statement::If(condition, self.statements(place), self.statements(place))
                }
                1 => self.guarded_exit(place),
                _ => self.any_loop(place),
            };
        }
        match self.rng.u32(..8) {
            0 => Statement::Mix(self.rng.u32(..100)),
            1 if self.may_call => Statement::Call,
            2..=4 if self.has_locks => Statement::Locked(self.fresh_id(), self.lock()),
            5 if let Some(id) = place.innermost_loop => {
                let skip = vec![self.across(), Statement::Continue];
                Statement::If(Condition::EarlyAndOdd(id), skip, Vec::new())
            }
            _ => self.across(),
        }
    }

    fn across(&mut self) -> Statement {
        use Operation::{Ballot, Count, First, InclusiveSum, Maximum, Sum};
        Statement::Across(self.rng.pick(&[Count, Sum, Maximum, InclusiveSum, First, Ballot]))
    }

    fn lock(&mut self) -> Lock {
        use Lock::{Break, ContinueThenBreak, Flag, Goto, Nested, Return};
        let returning = Return { is_noinline: self.rng.bool() };
        self.rng.pick(&[Break, ContinueThenBreak, Flag, Goto, Nested, returning])
    }

    fn condition(&mut self, place: Place) -> Condition {
        match self.rng.u32(..8) {
            0 => Condition::Elected,
            1 => Condition::HasFirstKey,
            2 => Condition::UniformBit(self.rng.u32(..2)),
            3..=5 if let Some(id) = place.innermost_loop => Condition::RoundIsKey(id),
            _ => Condition::Bit(self.rng.u32(..6)),
        }
    }

    /// Some statements, and then a jump out of the innermost loop at least.
    fn exit_path(&mut self, place: Place) -> Vec<Statement> {
        let mut path = self.statements(place);
        path.push(match self.rng.u32(..5) {
            0..=2 if let Some(label) = place.label => Statement::Goto(label),
            1..=4 if place.innermost_loop.is_some() => Statement::Break,
            _ => Statement::Return,
        });
        path
    }

    fn guarded_exit(&mut self, place: Place) -> Statement {
        Statement::If(self.condition(place), self.exit_path(place), Vec::new())
    }

    fn any_loop(&mut self, place: Place) -> Statement {
        if !self.rng.one_in(4) {
            return self.unlabelled_loop(place);
        }
        let label = self.fresh_id();
        let mut body = vec![self.unlabelled_loop(Place { label: Some(label), ..place })];
        if self.rng.bool() {
            body.push(self.across());
        }
        Statement::Labelled(label, body)
    }

    fn unlabelled_loop(&mut self, place: Place) -> Statement {
        let id = self.fresh_id();
        let inside = Place { innermost_loop: Some(id), ..place };
        let mut body = if self.rng.one_in(3) { self.statements(inside) } else { Vec::new() };
        let counted =
            Form::Counted { rounds: self.rng.u32(1..=4), asks_to_unroll: self.rng.bool() };
        let (endless, flagged) = (Form::Endless, Form::UntilFlag);
        let by_key = self.rng.pick(&[Form::WhileBelowKey, Form::DoWhileBelowKey]);
        let form = self.rng.pick(&[counted, counted, by_key, endless, endless, flagged]);
        match form {
            Form::Endless if self.rng.one_in(3) => {
                let wait = vec![Statement::Continue];
                body.push(Statement::If(Condition::LacksFirstKey, wait, Vec::new()));
                body.extend(self.exit_path(inside));
            }
            Form::Endless => {
                body.push(Statement::If(
                    Condition::HasFirstKey,
                    self.exit_path(inside),
                    Vec::new(),
                ));
            }
            Form::UntilFlag => {
                let mut last_round = self.statements(inside);
                last_round.push(Statement::SetFlag(id));
                body.push(Statement::If(Condition::HasFirstKey, last_round, Vec::new()));
            }
            _ => body.push(self.guarded_exit(inside)),
        }
        if self.rng.one_in(3) {
            body.push(self.across());
        }
        // Without a `break`, nothing shows whether a label after the last way back is inside.
        if matches!(form, Form::Endless) && !has_label(&body) && self.rng.bool() {
            let head = self.rng.pick(&["for (;;)", "while (true)"]);
            return Statement::Loop(id, Form::Bare(head), body);
        }
        Statement::Loop(id, form, body)
    }
}

fn has_label(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::Labelled(..) | Statement::Locked(_, Lock::Goto | Lock::Nested) => true,
        Statement::If(_, then, otherwise) => has_label(then) || has_label(otherwise),
        Statement::Loop(_, _, body) => has_label(body),
        _ => false,
    })
}
