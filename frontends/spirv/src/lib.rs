//! Translates SPIR-V to Trefoil's IR.
