//! Runs Trefoil's IR on a simulated GPU: each sub-group in lockstep, under a mask.
//!
//! A kernel is decoded once into steps over registers that hold a value for each lane. Of the
//! blocks where lanes wait, the earliest runs next, which brings them together again.

mod convert;
mod cross_lane;
mod decode;
mod group;
mod memory;
mod profile;
mod program;
mod registers;
mod subgroup;

use std::ops::Range;

use thiserror::Error;
use trefoil_abi::{Engine, Launch, OutOfMemory, Scratch};
use trefoil_nir::{Module, Target, TargetError, ValidationError};

/// Why the simulator cannot run a kernel.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
pub enum Error {
    /// A function is not in engine form.
    #[error("the kernel has not been lowered: {0}")]
    Form(#[from] ValidationError),
    /// The target is not one that can be simulated.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// A function holds something that lowering removes.
    #[error("the kernel has not been lowered: function `{function}` has {construct}")]
    NotLowered {
        /// The function's name.
        function: String,
        /// What it holds.
        construct: String,
    },
}

/// A kernel decoded for the simulator.
pub struct SimKernel {
    program: program::Program,
}

impl SimKernel {
    /// Decodes the kernel at `index` of a valid, lowered module.
    pub fn new(module: &Module, index: usize, target: &Target) -> Result<Self, Error> {
        let mut program = decode::decode(module, &module.kernels[index])?;
        target.check()?;
        program.target = target.clone();
        Ok(Self { program })
    }
}

impl Engine for SimKernel {
    unsafe fn run(
        &self,
        launch: &Launch<'_>,
        groups: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<(), OutOfMemory> {
        // SAFETY: the caller vouches for the launch.
        let mut machine = unsafe { group::Machine::new(&self.program, launch, scratch) }?;
        let groups = launch.geometry.groups(groups).take_while(|_| !launch.is_stopped());
        groups.for_each(|group| machine.run(group));
        machine.hand_in_counts();
        Ok(())
    }
}
