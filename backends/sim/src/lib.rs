//! Runs Trefoil's IR on a SIMT simulator.
