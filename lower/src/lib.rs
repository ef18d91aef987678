//! Links, optimises and lowers Trefoil's IR.
