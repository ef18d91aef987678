//! What a [`Tree`] computes, by the rule of `SPV_KHR_maximal_reconvergence`.
//!
//! The model follows the source's structure and knows no control-flow graph. A statement takes the
//! lanes that come to it together, and gives those that reach its end. A lane that jumps waits at
//! the jump's target for all others that entered the construct with it.

use std::collections::{BTreeSet, HashMap};
use std::mem;

use super::{Condition, Form, Id, Operation, Statement, TOTALS, Tree};
use crate::case::{Outcome, bytes_of};

/// A bit for each lane.
type Lanes = u64;

impl Tree {
    pub fn outcome(&self, sub_group_size: usize) -> Outcome {
        let mut out = Vec::new();
        let mut totals = [0_u32; TOTALS];
        for group in self.inputs.chunks(self.group_size) {
            for (ticket, inputs) in group.chunks(sub_group_size).enumerate() {
                let mut sub_group = SubGroup::new(self, inputs);
                sub_group.statements(&self.body, Lanes::MAX >> (64 - inputs.len()));
                out.extend(sub_group.values);
                totals[0] = totals[0].wrapping_add(sub_group.total);
                totals[1 + ticket] += u32::from(self.draws_tickets);
            }
        }
        Outcome { memories: vec![bytes_of(&out), bytes_of(&totals)], strays: BTreeSet::new() }
    }
}

struct SubGroup<'a> {
    tree: &'a Tree,
    keys: Vec<u32>,
    /// Each lane's `v`.
    values: Vec<u32>,
    /// What was added under the lock.
    total: u32,
    /// The round that each loop is in.
    rounds: HashMap<Id, u32>,
    /// Who has set each loop's flag.
    flags: HashMap<Id, Lanes>,
    at_label: HashMap<Id, Lanes>,
    /// Who waits after the innermost loop, and at the end of its round.
    broken: Lanes,
    continued: Lanes,
}

impl<'a> SubGroup<'a> {
    fn new(tree: &'a Tree, inputs: &[u32]) -> Self {
        Self {
            tree,
            keys: inputs.iter().map(|input| input & 3).collect(),
            values: inputs.to_vec(),
            total: 0,
            rounds: HashMap::new(),
            flags: HashMap::new(),
            at_label: HashMap::new(),
            broken: 0,
            continued: 0,
        }
    }

    fn statements(&mut self, statements: &[Statement], mut active: Lanes) -> Lanes {
        for statement in statements {
            if active != 0 {
                active = self.statement(statement, active);
            }
        }
        active
    }

    fn statement(&mut self, statement: &Statement, active: Lanes) -> Lanes {
        match statement {
            Statement::Mix(constant) => self.mix(active, |_| *constant),
            Statement::Across(operation) => {
                let before = self.values.clone();
                self.mix(active, |lane| across(*operation, &before, active, lane));
            }
            Statement::Locked(..) => {
                self.total = self.total.wrapping_add(sum(&self.values, active));
            }
            // Whoever returns early meets the others after the call.
            Statement::Call => {
                let helper = self.tree.helper.as_ref().expect("a kernel that calls has a helper");
                self.statements(&helper.body, active);
            }
            Statement::If(condition, then, otherwise) => {
                let taken = those(active, |lane| self.holds(*condition, active, lane));
                return self.statements(then, taken) | self.statements(otherwise, active & !taken);
            }
            Statement::Loop(id, form, body) => return self.any_loop(*id, *form, body, active),
            Statement::Labelled(id, body) => {
                let fallen_through = self.statements(body, active);
                return fallen_through | self.at_label.remove(id).unwrap_or(0);
            }
            Statement::SetFlag(id) => *self.flags.entry(*id).or_default() |= active,
            Statement::Break => {
                self.broken |= active;
                return 0;
            }
            Statement::Continue => {
                self.continued |= active;
                return 0;
            }
            Statement::Goto(id) => {
                *self.at_label.entry(*id).or_default() |= active;
                return 0;
            }
            Statement::Return => return 0,
        }
        active
    }

    fn any_loop(&mut self, id: Id, form: Form, body: &[Statement], mut active: Lanes) -> Lanes {
        let outer_broken = mem::take(&mut self.broken);
        let outer_continued = mem::take(&mut self.continued);
        self.flags.insert(id, 0);
        let mut round = 0;
        while active != 0 {
            let staying = those(active, |lane| match form {
                Form::Counted { rounds, .. } => round < rounds,
                Form::WhileBelowKey => round < self.keys[lane],
                Form::DoWhileBelowKey => round == 0 || round < self.keys[lane],
                Form::Endless | Form::Bare(_) => true,
                Form::UntilFlag => self.flags[&id] >> lane & 1 == 0,
            });
            self.broken |= active & !staying;
            self.rounds.insert(id, round);
            active = self.statements(body, staying);
            active |= mem::take(&mut self.continued);
            round += 1;
        }
        self.continued = outer_continued;
        mem::replace(&mut self.broken, outer_broken)
    }

    fn holds(&self, condition: Condition, active: Lanes, lane: usize) -> bool {
        let first = active.trailing_zeros() as usize;
        match condition {
            Condition::Bit(bit) => self.values[lane] >> bit & 1 == 1,
            Condition::UniformBit(bit) => self.tree.number >> bit & 1 == 1,
            Condition::RoundIsKey(id) => self.rounds[&id] == self.keys[lane],
            Condition::EarlyAndOdd(id) => self.rounds[&id] < 2 && self.values[lane] & 1 == 1,
            Condition::Elected => lane == first,
            Condition::HasFirstKey => self.keys[lane] == self.keys[first],
            Condition::LacksFirstKey => self.keys[lane] != self.keys[first],
        }
    }

    fn mix(&mut self, active: Lanes, term: impl Fn(usize) -> u32) {
        for lane in each(active) {
            self.values[lane] = self.values[lane].wrapping_mul(5).wrapping_add(term(lane));
        }
    }
}

fn across(operation: Operation, values: &[u32], active: Lanes, lane: usize) -> u32 {
    match operation {
        Operation::Count => active.count_ones(),
        Operation::Sum => sum(values, active),
        Operation::Maximum => each(active).map(|other| values[other]).fold(0, u32::max),
        Operation::InclusiveSum => sum(values, those(active, |other| other <= lane)),
        Operation::First => values[active.trailing_zeros() as usize],
        Operation::Ballot => active as u32,
    }
}

fn sum(values: &[u32], lanes: Lanes) -> u32 {
    each(lanes).map(|lane| values[lane]).fold(0, u32::wrapping_add)
}

fn each(lanes: Lanes) -> impl Iterator<Item = usize> {
    (0..64).filter(move |lane| lanes >> lane & 1 == 1)
}

fn those(lanes: Lanes, test: impl Fn(usize) -> bool) -> Lanes {
    each(lanes).filter(|&lane| test(lane)).map(|lane| 1 << lane).sum()
}
