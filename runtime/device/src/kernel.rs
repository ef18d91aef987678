//! Kernels and their launches.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use trefoil_abi::{ArgValue, ArgumentError, Arguments, Extent, Watched};
use trefoil_lower::Specialization;
use trefoil_nir::{ArgKind, Sampler, ShaderSampler, Space};

use crate::command::Work;
use crate::entry::{Entry, Prepared};
use crate::guest::{self, KERNEL_STACK};
use crate::launch::{KernelRun, watching};
use crate::limits::MAX_WORK_GROUP_SIZE;
use crate::svm::Snapshot;
use crate::tiers::{Choice, Variant};
use crate::unordered::Following;
use crate::{Buffer, Command, Descriptors, Engine, Error, Image, NdRange, Program, Settings};

/// From this many bytes on, machine code checks offsets in 64 bits.
const HUGE_BUFFER: u64 = 1 << 30;

/// The value of one of a kernel's arguments.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Argument {
    /// The bytes of a scalar, a vector or a struct.
    Value(Vec<u8>),
    /// A global or constant pointer to the start of a buffer.
    Buffer(Buffer),
    /// A null global or constant pointer.
    Null,
    /// A pointer to this many bytes of local memory.
    Local(usize),
    /// An image, which must have the shape that the kernel declares.
    Image(Image),
    /// A sampler.
    Sampler(Sampler),
    /// A global or constant pointer with this address. The kernel may follow it if it points into
    /// a block of the device's [shared memory](crate::SharedMemory).
    Address(usize),
    /// A sampler with all that a shader's can have.
    ShaderSampler(ShaderSampler),
}

impl Argument {
    fn as_value(&self) -> ArgValue<'_> {
        match self {
            Self::Value(bytes) => ArgValue::Bytes(bytes),
            Self::Buffer(buffer) => ArgValue::Pointer(buffer.extent()),
            Self::Null => ArgValue::Pointer(Extent::default()),
            Self::Local(size) => ArgValue::Local(*size as u64),
            Self::Image(image) => ArgValue::Image(image.descriptor()),
            Self::Sampler(sampler) => ArgValue::Sampler(sampler.bits()),
            Self::ShaderSampler(sampler) => ArgValue::Sampler(sampler.bits()),
            Self::Address(address) => {
                ArgValue::Pointer(Extent { address: *address as u64, size: 0 })
            }
        }
    }

    /// What the checkers have to know of the bytes that it lets a kernel reach.
    pub(crate) fn watched(&self) -> Option<Watched> {
        match self {
            Self::Buffer(buffer) => Some(buffer.watched()),
            // What a kernel may do to an image is in its type.
            Self::Image(image) => {
                let mut texels = Watched::new(image.texels().extent());
                texels.written = Some(image.texels().watched().written?);
                Some(texels)
            }
            _ => None,
        }
    }

    /// Whether the `uninit` check has yet to see all those written.
    fn is_unfinished(&self) -> bool {
        self.watched().and_then(|bytes| bytes.written).is_some_and(|written| !written.is_complete())
    }

    /// The shadow of what it points to, if it is a global or constant pointer.
    fn shadow(&self) -> Option<Extent> {
        match self {
            Self::Buffer(buffer) => Some(buffer.watched().shadow()),
            Self::Null | Self::Address(_) => Some(Extent::default()),
            _ => None,
        }
    }

    /// An address inside a shared block becomes the rest of that block.
    fn resolved(&self, blocks: &Snapshot) -> Result<Self, Error> {
        if let &Self::Address(address) = self
            && let Some(block) = blocks.find(address)
        {
            let Range { start, end } = block.addresses();
            return Ok(Self::Buffer(block.slice(address - start, end - address)?));
        }
        Ok(self.clone())
    }
}

/// An entry point of a [`Program`], which it keeps alive.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Program,
    pub(crate) index: usize,
}

impl Kernel {
    pub(crate) fn new(program: Program, index: usize) -> Self {
        Self { program, index }
    }

    /// Its name, arguments and attributes.
    pub fn declaration(&self) -> &trefoil_nir::Kernel {
        &self.program.0.module.kernels[self.index]
    }

    /// Its [declaration](Self::declaration) and its use of memory, for which it may be lowered now.
    pub fn signature(&self) -> &trefoil_nir::Kernel {
        // If that fails, so will every launch, with the reason.
        self.entry().prepared().map_or(self.declaration(), |prepared| &prepared.signature)
    }

    /// The code that the JIT makes for work-groups of `local` work-items, or with `None` for any,
    /// for buffers that do not overlap, and for no global offset.
    #[cfg(feature = "llvm")]
    pub fn listing(&self, local: Option<&[usize]>, form: crate::Listing) -> Result<String, Error> {
        let required = self.declaration().required_group_size;
        let one_group = |local| {
            NdRange::new(local)?.with_local(local)?.geometry(self.declaration(), self.settings())
        };
        let local_size = local.map(one_group).transpose()?.map(|geometry| geometry.local_size);
        let mut known = Specialization::for_local_size(local_size.or(required));
        known.are_buffers_disjoint = true;
        known.has_no_offset = true;
        self.entry().recipe.listing(&known, form)
    }

    /// The work-group size that a launch over `range` would have, with 1 for each unused side.
    pub fn local_size(&self, range: &NdRange) -> Result<[usize; 3], Error> {
        let geometry = range.geometry(self.declaration(), self.settings())?;
        Ok(geometry.local_size.map(|side| side as usize))
    }

    /// A command that runs the kernel over `range`. With [`Engine::Jit`], code for this launch is
    /// compiled now if there is none yet.
    pub fn launch(&self, arguments: &[Argument], range: &NdRange) -> Result<Command, Error> {
        let run = self.prepare_run(arguments, range)?;
        self.program.construct()?;
        Ok(Command::new(run))
    }

    /// Runs one work-item with no arguments, on this thread.
    pub(crate) fn run_once(&self) -> Result<(), Error> {
        let sides =
            self.declaration().required_group_size.unwrap_or([1; 3]).map(|side| side as usize);
        let run = self.prepare_run(&[], &NdRange::new(&sides)?.with_local(&sides)?)?;
        guest::isolated(KERNEL_STACK, || {
            run.prepare();
            let result = run.run(0..1);
            run.finish();
            result
        })
    }

    pub(crate) fn prepare_run(
        &self,
        arguments: &[Argument],
        range: &NdRange,
    ) -> Result<KernelRun, Error> {
        self.prepare_run_with(arguments, range, None, false)
    }

    pub(crate) fn prepare_run_with(
        &self,
        arguments: &[Argument],
        range: &NdRange,
        descriptors: Option<Arc<dyn Descriptors>>,
        is_lone: bool,
    ) -> Result<KernelRun, Error> {
        self.check_image_shapes(arguments)?;
        let shared_memory = self.program.0.device.shared_memory().snapshot();
        let arguments = &*with_blocks(arguments, &shared_memory)?;
        let settings = self.settings();
        crate::target_limits::check_arguments(self.declaration(), arguments, &settings.target)?;
        let mut geometry = range.geometry(self.declaration(), settings)?;
        let Prepared { signature, sees_groups, shadow_uses, tiers, uses, allowance, .. } =
            self.prepared()?;
        // Its rows could be longer than a real device's groups.
        if !sees_groups && settings.target.device.work_group_size as usize == MAX_WORK_GROUP_SIZE {
            geometry = range.regrouped(geometry, self.declaration());
        }
        let values: Vec<_> = arguments.iter().map(Argument::as_value).collect();
        let mut block = Arguments::new(signature, &values).map_err(|error| match error {
            ArgumentError::Mismatch(_) => Error::Argument(error.to_string()),
            _ => Error::Resources(error.to_string()),
        })?;
        let (needed, limit) = (block.memory().size(Space::Local), settings.target.local_memory);
        if needed > limit.into() {
            let name = &signature.name;
            return Err(Error::Resources(format!(
                "kernel `{name}` needs {needed} bytes of local memory, but the device has {limit}"
            )));
        }

        let mut shape =
            Specialization::for_local_size(geometry.is_uniform().then_some(geometry.local_size));
        let reach = if descriptors.is_some() { Buffer::addresses } else { Buffer::reach };
        shape.are_buffers_disjoint = are_disjoint(arguments, reach);
        shape.has_no_offset = geometry.global_offset == [0; 3];
        let (checks, items) = (self.entry().checks, geometry.global_size.iter().product());
        let following = match self.program.0.device.follows_every_launch() {
            true if checks.needs_checker() => Following::EveryAccess,
            _ => allowance.following(checks, items),
        };
        if checks.needs_checker() && following != Following::EveryAccess {
            shape.watching = Some(watching(arguments, uses, &geometry));
        }
        if signature.memory.shadows.is_some() {
            let is_unfinished: Vec<_> = arguments.iter().map(Argument::is_unfinished).collect();
            shape.host_shadows =
                shadow_uses.needed(&is_unfinished, shared_memory.may_have_unfinished_blocks());
            arguments.iter().filter_map(Argument::shadow).for_each(|it| block.push_extent(it));
        }

        for (position, argument) in arguments.iter().enumerate() {
            let Argument::Buffer(buffer) = argument else { continue };
            let mut object = buffer.extent();
            if let Some(whole) =
                shared_memory.block_around(object).filter(|_| descriptors.is_none())
            {
                shape.interior_pointers.push(signature.arg_offsets()[position]);
                block.push_extent(whole);
                object = whole;
            }
            shape.has_huge_buffers |= object.size >= HUGE_BUFFER;
        }
        let mut tiers = tiers.lock();
        let habits = self.program.0.device.habits();
        let choice = tiers.choose(&shape, items, block.block(), habits, is_lone)?;
        let quick_items = tiers.quick_items();
        drop(tiers);
        match &choice {
            Choice::Compile(upgrade) if settings.engine == Engine::Jit => {
                _ = upgrade.compile().clone()?
            }
            // The host may go on to other kernels meanwhile.
            Choice::Compile(upgrade) => self.program.0.device.compilers().order(upgrade),
            _ => {}
        }
        let run = KernelRun::new(
            self.clone(),
            (choice, quick_items),
            geometry,
            block,
            arguments,
            shared_memory,
            following != Following::Nothing,
        );
        Ok(run.into_dispatch(descriptors, is_lone))
    }

    pub(crate) fn simulated(&self) -> Result<Arc<Variant>, Error> {
        self.entry().prepared()?.tiers.lock().simulated()
    }

    pub(crate) fn prepared(&self) -> Result<&Prepared, Error> {
        self.entry().prepared()
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.program.0.entries[self.index]
    }

    fn settings(&self) -> &Settings {
        self.program.0.device.settings()
    }

    fn check_image_shapes(&self, arguments: &[Argument]) -> Result<(), Error> {
        for (position, (argument, parameter)) in
            arguments.iter().zip(&self.declaration().args).enumerate()
        {
            if let (Argument::Image(image), ArgKind::Image(wanted)) = (argument, parameter.kind)
                && image.layout().shape() != wanted.shape
            {
                return Err(Error::Argument(format!(
                    "argument {position} must be an {}",
                    wanted.shape
                )));
            }
        }
        Ok(())
    }
}

fn with_blocks<'a>(
    arguments: &'a [Argument],
    blocks: &Snapshot,
) -> Result<Cow<'a, [Argument]>, Error> {
    if !arguments.iter().any(|argument| matches!(argument, Argument::Address(_))) {
        return Ok(Cow::Borrowed(arguments));
    }
    arguments.iter().map(|argument| argument.resolved(blocks)).collect()
}

fn are_disjoint(arguments: &[Argument], reach: fn(&Buffer) -> Range<usize>) -> bool {
    let reach = |argument: &Argument| match argument {
        Argument::Buffer(buffer) => Some(reach(buffer)),
        _ => None,
    };
    arguments.iter().enumerate().all(|(index, argument)| {
        reach(argument).is_none_or(|own| {
            let mut earlier = arguments[..index].iter().filter_map(reach);
            earlier.all(|other| other.end <= own.start || own.end <= other.start)
        })
    })
}
