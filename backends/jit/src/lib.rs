//! Compiles Trefoil's IR to SIMD code for the host.
