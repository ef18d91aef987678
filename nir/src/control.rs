//! Basic blocks and the edges between them.

use std::slice;

use cranelift_entity::entity_impl;
use thin_vec::ThinVec;

use crate::{Loc, Value, Values};

/// A basic block of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    /// Where every function starts. No edge leads here; its phis are the function's parameters.
    pub const ENTRY: Self = Self(0);
}

/// What a block holds.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    /// The values that each incoming edge passes.
    pub phis: ThinVec<Value>,
    /// The instructions, in order.
    pub insts: Vec<Value>,
    /// Where control goes next.
    pub terminator: Terminator,
    /// The terminator's place in the source.
    pub loc: Loc,
}

// Most blocks have no phis and most edges no arguments, and an empty `ThinVec` is one word.
const _: () = assert!(size_of::<BlockData>() <= 80);

/// A way to another block, with a value for each of its phis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The destination.
    pub target: Block,
    /// The values of the destination's phis.
    pub args: ThinVec<Value>,
}

impl Edge {
    /// An edge that passes `args`.
    pub fn new(target: Block, args: &[Value]) -> Self {
        Self { target, args: args.into() }
    }
}

impl From<Block> for Edge {
    fn from(target: Block) -> Self {
        Self::new(target, &[])
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    /// Always takes this edge.
    Jump(Edge),
    /// Takes the first edge if the condition is true, and the second if not.
    Branch(Value, [Edge; 2]),
    /// Takes the edge of the case that equals the selector.
    Switch {
        /// An integer scalar.
        selector: Value,
        /// Distinct values, zero-extended.
        cases: ThinVec<u64>,
        /// An edge for each case, and then the default one.
        edges: ThinVec<Edge>,
    },
    /// Leaves the function with its results.
    Return(Values),
    /// The program promises not to come here.
    #[default]
    Unreachable,
}

impl Terminator {
    /// The outgoing edges.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch { edges, .. } => edges,
            Self::Return(_) | Self::Unreachable => &[],
        }
    }

    /// The outgoing edges.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        self.parts_mut().1
    }

    /// The edges that lead to `target`.
    pub fn edges_to_mut(&mut self, target: Block) -> impl Iterator<Item = &mut Edge> {
        self.edges_mut().iter_mut().filter(move |edge| edge.target == target)
    }

    /// The targets of the edges, with repeats.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + '_ {
        self.edges().iter().map(|edge| edge.target)
    }

    /// The value that chooses among the edges.
    pub fn selector(&self) -> Option<Value> {
        match *self {
            Self::Branch(selector, _) | Self::Switch { selector, .. } => Some(selector),
            _ => None,
        }
    }

    /// The index of the edge taken when the selector has these bits.
    pub fn edge_taken(&self, selector: u64) -> usize {
        match self {
            Self::Branch(..) => usize::from(selector == 0),
            Self::Switch { cases, .. } => {
                cases.iter().position(|&case| case == selector).unwrap_or(cases.len())
            }
            _ => 0,
        }
    }

    /// The values used, apart from those passed along edges.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Branch(selector, _) | Self::Switch { selector, .. } => slice::from_ref(selector),
            Self::Return(results) => results,
            Self::Jump(_) | Self::Unreachable => &[],
        }
    }

    /// Every value used.
    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        let passed = self.edges().iter().flat_map(|edge| &edge.args);
        self.operands().iter().chain(passed).copied()
    }

    /// Every value used.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (operands, edges) = self.parts_mut();
        operands.iter_mut().chain(edges.iter_mut().flat_map(|edge| &mut edge.args))
    }

    fn parts_mut(&mut self) -> (&mut [Value], &mut [Edge]) {
        match self {
            Self::Jump(edge) => (&mut [], slice::from_mut(edge)),
            Self::Branch(condition, edges) => (slice::from_mut(condition), edges),
            Self::Switch { selector, edges, .. } => (slice::from_mut(selector), edges),
            Self::Return(results) => (results, &mut []),
            Self::Unreachable => (&mut [], &mut []),
        }
    }
}
