//! Compiles kernels and runs them on Trefoil's simulated GPU.
//!
//! A [`Source`] compiles to a [`Unit`], and units link to one. A [`Device`] builds a unit into a
//! [`Program`], whose [`Kernel`]s make [`Command`]s for a [`Queue`].
//!
//! ```
//! # #[cfg(feature = "llvm")] {
//! use trefoil::{Argument, Buffer, Device, Format, NdRange, Settings, Source, Unit};
//!
//! let text = b"kernel void twice(global uchar *x) { x[get_global_id(0)] *= 2; }";
//! let unit = Unit::compile(&Source::new("twice.cl", Format::OpenClC, text))?;
//! let device = Device::new(Settings::default());
//! let kernel = device.build(&unit)?.kernel("twice")?;
//!
//! let x = Buffer::from_bytes(&[1, 2, 3, 4])?;
//! let queue = device.queue();
//! let launch = kernel.launch(&[Argument::Buffer(x.clone())], &NdRange::new(&[4])?)?;
//! queue.submit(launch, &[]).wait()?;
//! assert_eq!(queue.read(&x)?, [2, 4, 6, 8]);
//! # }
//! # Ok::<(), trefoil::Error>(())
//! ```
//!
//! With [`Checks::OFF`], nothing stops a faulty kernel from touching any memory of the process.

mod binary;
mod cache;
mod command;
mod compute;
mod device;
mod entry;
mod error;
mod event;
pub mod features;
mod fork;
mod frontend;
mod guest;
mod image;
mod isa;
mod job;
mod kernel;
mod launch;
pub mod layout;
mod levels;
pub mod limits;
mod log;
mod mapped;
mod memory;
mod patterns;
mod profile;
mod program;
mod queue;
mod range;
mod recording;
mod reporting;
mod resident;
mod settings;
mod shader;
mod sources;
mod suppressions;
mod svm;
mod target_limits;
mod tiers;
mod transfer;
mod unit;
mod unordered;
mod variables;
mod workers;

// For the fuzzer, and no part of the interface.
#[doc(hidden)]
pub use cache::unit_if_current;
pub use command::Command;
pub use compute::{ComputeShader, ComputeSource, Descriptors, Groups};
pub use device::Device;
pub use error::Error;
pub use event::{Event, Stage, UserEvent, clock};
pub use fork::Activity;
pub use frontend::{Format, Header, Source};
pub use image::{ChannelOrder, ChannelType, Image, ImageFormat, ImageLayout, ImageView, Swizzle};
pub use kernel::{Argument, Kernel};
pub use log::Log;
pub use mapped::Mapping;
pub use memory::Buffer;
pub use patterns::KernelPatterns;
pub use profile::Profile;
pub use program::Program;
pub use queue::{Partition, Queue};
pub use range::{NdRange, RangeError};
pub use recording::Step;
pub use settings::{Cpu, DeviceType, Engine, Setting, Settings, VulkanChoices};
pub use suppressions::Suppressions;
pub use svm::SharedMemory;
pub use transfer::Rect;
pub use trefoil_abi::{
    Checks, Counts, Estimate, MacroDefinition, OtherAccess, Place, Report, ReportClass,
    ReportedLaunch, ReportedObject, Resources, Schedule, forget_reports,
};
#[cfg(feature = "llvm")]
pub use trefoil_jit::Listing;
pub use trefoil_nir as nir;
pub use trefoil_nir::{Border, DepthComparison, ShaderAddressing, ShaderSampler};
pub use trefoil_spirv::interface;
pub use unit::{Unit, UnitKind};
pub use unordered::{Barrier, BarrierCheck, CommandKind};
