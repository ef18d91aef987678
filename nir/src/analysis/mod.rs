//! Facts computed from a function. Each holds until the part that it describes is changed.

mod alias;
mod block_sets;
mod cfg;
mod divergence;
mod dominators;
mod loops;
mod order;
mod ordered_writes;
mod range;
mod scalars;
mod spaces;
mod uses;

pub use alias::{Place, Reach};
pub use cfg::{Cfg, reverse_postorder, reverse_postorder_from};
pub use divergence::{Divergence, Handover};
pub use dominators::Dominators;
pub use loops::{Loop, LoopData, Loops};
pub use order::execution_order;
pub use range::upper_bound;
pub use scalars::{Scalar, origin};
pub use spaces::PointerSpaces;
pub use uses::{Uses, defining_blocks};

/// The graph, its dominator tree and its loop forest, which are mostly needed together.
#[derive(Clone, Debug)]
pub struct ControlFlow {
    /// Predecessors and order.
    pub cfg: Cfg,
    /// The dominator tree.
    pub dominators: Dominators,
    /// The loop forest.
    pub loops: Loops,
}

impl ControlFlow {
    /// Analyses `func`.
    pub fn new(func: &crate::Function) -> Self {
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        Self { cfg, dominators, loops }
    }
}
