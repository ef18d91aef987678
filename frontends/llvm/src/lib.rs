//! Translates LLVM IR and OpenCL C to Trefoil's IR.
