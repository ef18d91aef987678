//! Runs Trefoil's IR on a simulated GPU: each sub-group in lockstep, under a mask.
//!
//! A kernel is decoded once into steps over registers that hold a value for each lane. Of the
//! blocks where lanes wait, the earliest runs next, which brings them together again.
//!
//! ```
//! use trefoil_abi::{ArgValue, Arguments, Checks, Engine, Extent, Geometry, Launch, Reports};
//!
//! let mut module: trefoil_nir::Module = "nir 1
//!     kernel set = @set
//!         arg out [pointer=global]
//!     fn @set {
//!     b0(%out: 64x2):
//!         %place: deref = deref_ptr_as_array %out, 0:64 [stride=4]
//!         store_deref 7:32, %place [align=4]
//!         return
//!     }"
//! .parse()?;
//! let options = trefoil_lower::Options::default();
//! trefoil_lower::lower(&mut module, &options)?;
//! let engine = trefoil_sim::SimKernel::new(&module, 0, &options.target)?;
//!
//! let (kernel, mut out) = (&module.kernels[0], 0_u32);
//! let extent = Extent { address: (&raw mut out).expose_provenance() as u64, size: 4 };
//! let arguments = Arguments::new(kernel, &[ArgValue::Pointer(extent)])?;
//! let reports = Reports::new(Checks::BOUNDS, |report| eprintln!("{report}"));
//! let geometry = Geometry::new(1, [0; 3], [1; 3], [1; 3]);
//! let launch = Launch::new(&module, kernel, geometry, &arguments, &[], &reports);
//! // SAFETY: the engine is this kernel's, and `out` outlives the call.
//! unsafe { engine.run(&launch, 0..1, &mut Default::default()) }?;
//! assert_eq!(out, 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assembler;
mod caches;
mod convert;
mod costs;
mod cross_lane;
mod decode;
mod displacements;
mod estimate;
mod group;
mod intervals;
mod memory;
mod mnemonics;
mod profile;
mod program;
mod registers;
mod subgroup;
mod widths;

use std::cell::RefCell;
use std::ops::Range;

use thiserror::Error;
use trefoil_abi::{CallStack, Engine, Launch, OutOfMemory, Resources, Schedule, Scratch};
use trefoil_nir::{MemoryLayout, Module, Target, TargetError, ValidationError};

pub use assembler::IsaLine;
use profile::Tally;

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
        Self::decode(module, index, target, false).map(|(kernel, _)| kernel)
    }

    /// The same, with the instructions that it runs as text.
    pub fn with_listing(
        module: &Module,
        index: usize,
        target: &Target,
    ) -> Result<(Self, Vec<IsaLine>), Error> {
        Self::decode(module, index, target, true)
    }

    fn decode(
        module: &Module,
        index: usize,
        target: &Target,
        lists: bool,
    ) -> Result<(Self, Vec<IsaLine>), Error> {
        let kernel = &module.kernels[index];
        let mut target = target.clone();
        target.subgroup_size = kernel.sub_group_size(&target);
        target.check()?;
        let (program, listing) = decode::decode(module, kernel, &target, lists)?;
        Ok((Self { program }, listing))
    }

    /// What it takes of a compute unit, with this memory and in groups of this size.
    pub fn resources(&self, memory: &MemoryLayout, group_size: u32) -> Resources {
        self.program.resources(memory, group_size)
    }
}

impl Engine for SimKernel {
    unsafe fn run(
        &self,
        launch: &Launch<'_>,
        groups: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<(), OutOfMemory> {
        let (calls, mut launch) = (CallStack::default(), *launch);
        launch.calls = Some(&calls);
        let launch = &launch;
        let tally = launch.profiler.map(|_| RefCell::new(Tally::new(&self.program, launch)));
        // SAFETY: the caller vouches for the launch.
        let mut machine = unsafe {
            launch.read_image_descriptors();
            group::Machine::new(&self.program, launch, scratch, tally.as_ref())
        }?;
        if launch.schedule == Schedule::Order {
            let groups = launch.geometry.groups(groups).take_while(|_| !launch.is_stopped());
            groups.for_each(|group| machine.run(group));
        } else {
            let count = launch.geometry.group_count();
            for position in groups.take_while(|_| !launch.is_stopped()) {
                machine.run(launch.geometry.group(launch.schedule.nth(position, count, 0)));
            }
        }
        if let Some((tally, profiler)) = tally.zip(launch.profiler) {
            tally.into_inner().hand_in(&self.program, launch, profiler);
        }
        Ok(())
    }
}
