//! Links, optimises and lowers Trefoil's IR.

mod builtins;

pub use builtins::expand_builtins;
