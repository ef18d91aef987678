//! Runs kernels built from IR on the JIT and on the simulator, against plain Rust.

mod accesses;
mod arithmetic;
mod harness;
