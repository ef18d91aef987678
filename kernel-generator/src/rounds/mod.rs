//! Kernels whose results depend on which lanes run together: sub-group operations and locks, in
//! loops with every kind of exit.
//!
//! A kernel is a [`Tree`], which `source` prints and `model` runs. Each work-item has a constant
//! `key` below 4, and mixes all that it sees into one word, `v`.

mod locks;
mod model;
mod random;
mod source;

use fastrand::Rng;

use crate::case::{Case, Family, Launch, Memory, bytes_of, kernel_name};
use locks::Lock;

/// The words of `totals`: the sum that the lock guards, and a count for each ticket.
const TOTALS: usize = 1 + LARGEST_GROUP;
const LARGEST_GROUP: usize = 128;

pub fn case(seed: u64) -> Case {
    let tree = random::tree(Rng::with_seed(seed));
    let items = tree.inputs.len();
    let memories = vec![
        Memory::output("out", 4 * items),
        Memory::output("totals", 4 * TOTALS),
        Memory::uncompared("lock", vec![0; 4]),
        Memory::uncompared("in", bytes_of(&tree.inputs)),
    ];
    let launch = Launch::new(vec![items], vec![tree.group_size], memories, tree.number);
    Case { seed, text: tree.source(&kernel_name(seed)), launch, family: Family::Rounds(tree) }
}

pub struct Tree {
    group_size: usize,
    /// Each work-item's first `v`, whose low bits are its `key`.
    inputs: Vec<u32>,
    /// The argument `n`.
    number: u32,
    /// Whether each sub-group first draws a ticket under a lock, and keeps it across a barrier.
    draws_tickets: bool,
    /// Whether any statement may be [`Statement::Locked`].
    pub has_locks: bool,
    body: Vec<Statement>,
    helper: Option<Helper>,
}

/// A function that takes `v` and gives the next.
struct Helper {
    is_noinline: bool,
    body: Vec<Statement>,
}

/// Numbers a loop or a label.
type Id = usize;

enum Statement {
    /// Mixes a constant into `v`.
    Mix(u32),
    /// Mixes the result of an operation across the active lanes into `v`.
    Across(Operation),
    /// Adds `v` to the total, under the lock.
    Locked(Id, Lock),
    Call,
    If(Condition, Vec<Statement>, Vec<Statement>),
    Loop(Id, Form, Vec<Statement>),
    /// Statements with a label after them.
    Labelled(Id, Vec<Statement>),
    Break,
    Continue,
    Return,
    Goto(Id),
    /// Makes this round the last of a [`Form::UntilFlag`] loop.
    SetFlag(Id),
}

#[derive(Clone, Copy)]
enum Operation {
    Count,
    Sum,
    Maximum,
    InclusiveSum,
    First,
    Ballot,
}

#[derive(Clone, Copy)]
enum Condition {
    /// `v` has this bit.
    Bit(u32),
    /// `n` has this bit, so all lanes agree.
    UniformBit(u32),
    /// The loop's round is the lane's `key`.
    RoundIsKey(Id),
    /// `v` is odd, in one of the loop's first two rounds. So it cannot keep a loop going for ever.
    EarlyAndOdd(Id),
    Elected,
    /// The lane has the first active lane's `key`, as in a waterfall loop.
    HasFirstKey,
    LacksFirstKey,
}

#[derive(Clone, Copy)]
enum Form {
    /// A constant number of rounds, which can be unrolled.
    Counted {
        rounds: u32,
        asks_to_unroll: bool,
    },
    /// `key` rounds, tested at the top.
    WhileBelowKey,
    /// `key` rounds but at least one, tested at the bottom.
    DoWhileBelowKey,
    Endless,
    /// Endless, with no increment after the body. The text is the loop's head.
    Bare(&'static str),
    UntilFlag,
}
