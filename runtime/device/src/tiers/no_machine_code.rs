//! What stands for the JIT in a build without LLVM, where every launch is simulated.

use trefoil_lower::Specialization;

use super::{Recipe, Variant, no_jit};
use crate::{Cpu, Error};

pub(super) fn processor(cpu: Cpu) -> String {
    cpu.to_string()
}

impl Recipe {
    pub(super) fn stored(&self, _: &Specialization) -> Option<Variant> {
        None
    }

    pub(super) fn compiled(&self, _: &Specialization) -> Result<Variant, Error> {
        Err(no_jit())
    }
}
