//! Trefoil's SSA intermediate representation.
