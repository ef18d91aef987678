//! Several ways to one result, tried in turn.

use crate::llvm::{Ir, Label, Odds, Val};
use crate::vectorize::function::Parts;

pub struct Attempts<'a> {
    ir: &'a Ir,
    /// Where each way ends, and with what.
    outcomes: Vec<(Label, Parts)>,
    /// Whether a way that always applies has been added.
    is_settled: bool,
}

impl<'a> Attempts<'a> {
    pub fn new(ir: &'a Ir) -> Self {
        Self { ir, outcomes: Vec::new(), is_settled: false }
    }

    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// Adds a way that applies if `condition` holds, or always, and goes on where it does not.
    pub fn attempt(&mut self, condition: Option<Val>, odds: Odds, build: impl FnOnce() -> Parts) {
        let ir = self.ir;
        if self.is_settled {
            return;
        }
        let otherwise = condition.map(|condition| {
            let (then, otherwise) = (ir.label(), ir.label());
            ir.branch(condition, odds, then, otherwise);
            ir.go_to(then);
            otherwise
        });
        let parts = build();
        self.outcomes.push((ir.here(), parts));
        match otherwise {
            Some(label) => ir.go_to(label),
            None => self.is_settled = true,
        }
    }

    /// Adds the way for all that is left, and goes on after whichever was taken.
    pub fn finish(mut self, last: impl FnOnce() -> Parts) -> Parts {
        let ir = self.ir;
        self.attempt(None, Odds::Unknown, last);
        if let [(_, only)] = &self.outcomes[..] {
            return only.clone();
        }
        let join = ir.label();
        self.outcomes.iter().for_each(|&(end, _)| ir.at(end, || ir.jump(join)));
        ir.go_to(join);
        let merge = |index: usize| {
            ir.phi(
                &self.outcomes.iter().map(|(end, parts)| (*end, parts[index])).collect::<Vec<_>>(),
            )
        };
        (0..self.outcomes[0].1.len()).map(merge).collect()
    }
}
