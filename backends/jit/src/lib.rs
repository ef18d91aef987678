//! Compiles Trefoil's IR to SIMD code for the host.
//!
//! The vectoriser here turns a work-group into a loop of *steps*, each of which runs several
//! work-items in the lanes of vectors. LLVM only cleans up and selects instructions.
//!
//! A [`JitKernel`] runs as any [`Engine`] does. Its code can also be read:
//!
//! ```
//! use trefoil_jit::{JitKernel, Listing, Options};
//! use trefoil_lower::{Specialization, lower, specialize};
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
//! lower(&mut module, &Default::default())?;
//! let module = specialize(&module, 0, &Specialization::for_local_size(None))?;
//! assert!(JitKernel::listing(&module, &Options::default(), Listing::Llvm)?.contains("i32 7"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
mod host;
mod llvm;
mod plan;
mod recent_objects;
mod runtime;
mod vectorize;

use std::ops::Range;
use std::sync::atomic::Ordering;

use thiserror::Error;
use trefoil_abi::{Engine, Launch, OutOfMemory, Scratch};
use trefoil_nir::{Module, Space, Target, TargetError, ValidationError};

pub use host::Cpu;
use host::Host;
use llvm::{Ir, LoadedCode, Machine};
use plan::Plan;
use runtime::Tables;

/// Why a kernel cannot be compiled.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
pub enum Error {
    /// A function is not in engine form.
    #[error("the kernel has not been specialised: {0}")]
    Form(#[from] ValidationError),
    /// A function holds this, which lowering or specialisation removes.
    #[error("the kernel has not been specialised: it has {0}")]
    NotSpecialized(String),
    /// A field of the target is out of its range.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// The bytes are not a compiled kernel.
    #[error("the compiled kernel is damaged")]
    Damaged,
    /// LLVM failed.
    #[error("LLVM: {0}")]
    Llvm(String),
}

/// What to compile for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The size of every work-group, if the module was specialised for one.
    pub local_size: Option<[u32; 3]>,
    /// Whether no two pointer arguments share a byte.
    pub are_buffers_disjoint: bool,
    /// Whether a buffer may have a GiB or more. If not, code is quicker, but slow past that much.
    pub has_huge_buffers: bool,
    /// The GPU that the module was lowered for.
    pub target: Target,
    /// The instructions that may be used.
    pub cpu: Cpu,
    /// Whether a launch's watchdog can stop the code in a loop.
    pub is_stoppable: bool,
    /// How many threads [`JitKernel::compile`] may start to share the work of a large kernel.
    pub extra_threads: usize,
}

/// A form in which compiled code can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// LLVM IR, as it goes to instruction selection.
    Llvm,
    /// The host's assembly language.
    Assembly,
}

/// Somewhere to keep machine code from one process to the next.
///
/// # Safety
///
/// What [`Self::get`] gives is run. It must be exactly what this build of Trefoil gave to
/// [`Self::put`] with the same key.
pub unsafe trait CodeCache {
    /// The code that was kept under `key`, if it still is.
    fn get(&self, key: &[u8]) -> Option<Vec<u8>>;
    /// May keep `code`.
    fn put(&self, key: &[u8], code: &[u8]);
}

/// More than one lane of one value of the IR can come to in spills, if none shares its place.
const STACK_PER_LANE: usize = 64;

/// A kernel in machine code.
pub struct JitKernel {
    code: LoadedCode,
    facts: CodeFacts,
}

/// What it takes to run some machine code.
#[derive(serde::Serialize, serde::Deserialize)]
struct CodeFacts {
    plan: Plan,
    tables: Tables,
    stack_bytes: usize,
}

impl JitKernel {
    /// Compiles the only kernel of a module that `trefoil_lower::specialize` made.
    pub fn new(module: &Module, options: &Options) -> Result<Self, Error> {
        Self::with_cache(module, options, None)
    }

    /// Like [`Self::new`], but leaves out LLVM's work, which is most, if `cache` has its result.
    pub fn with_cache(
        module: &Module,
        options: &Options,
        cache: Option<&dyn CodeCache>,
    ) -> Result<Self, Error> {
        let translation = Translation::new(module, options)?;
        let entry = cache.map(|cache| (cache, translation.key()));
        let object = match entry.as_ref().and_then(|(cache, key)| cache.get(key)) {
            Some(object) => object,
            None => {
                let object = translation.optimized()?.object(&translation.ir)?;
                if let Some((cache, key)) = entry {
                    cache.put(&key, &object);
                }
                object
            }
        };
        Self::link(&[&object], translation.facts(module))
    }

    /// Compiles as [`Self::new`] does, to bytes that can be kept and given to [`Self::load`].
    pub fn compile(module: &Module, options: &Options) -> Result<Vec<u8>, Error> {
        let translation = Translation::new(module, options)?;
        let machine = translation.optimized()?;
        let objects =
            llvm::objects(&translation.ir, &machine, &translation.host, 1 + options.extra_threads)?;
        postcard::to_stdvec(&(translation.facts(module), objects)).map_err(|_| Error::Damaged)
    }

    /// The kernel that was compiled to `bytes`.
    ///
    /// # Safety
    ///
    /// The bytes are run. They must be what [`Self::compile`] gave, in this build of Trefoil and
    /// with the same [`Cpu::description`].
    pub unsafe fn load(bytes: &[u8]) -> Result<Self, Error> {
        let (facts, objects): (_, Vec<_>) =
            postcard::from_bytes(bytes).map_err(|_| Error::Damaged)?;
        Self::link(&objects, facts)
    }

    fn link(objects: &[&[u8]], facts: CodeFacts) -> Result<Self, Error> {
        Ok(Self { code: LoadedCode::new(objects, vectorize::ENTRY, &runtime::symbols())?, facts })
    }

    /// The code that [`Self::new`] would make, as text.
    pub fn listing(module: &Module, options: &Options, form: Listing) -> Result<String, Error> {
        let translation = Translation::new(module, options)?;
        let machine = translation.optimized()?;
        match form {
            Listing::Llvm => Ok(translation.ir.to_text()),
            Listing::Assembly => machine.assembly(&translation.ir),
        }
    }
}

struct Translation {
    ir: Ir,
    host: Host,
    plan: Plan,
    tables: Tables,
}

impl Translation {
    fn new(module: &Module, options: &Options) -> Result<Self, Error> {
        let [kernel] = &module.kernels[..] else {
            return Err(Error::NotSpecialized(format!("{} kernels", module.kernels.len())));
        };
        options.target.check()?;
        module.functions.values().try_for_each(|func| func.validate_engine_form())?;
        let (ir, host) = (Ir::new(), Host::new(options.cpu));
        let plan = Plan::new(module, kernel, options, &host);
        let tables = vectorize::translate(&ir, module, kernel, &plan, &host)?;
        // LLVM crashes on a malformed module, and the host must not.
        ir.verify()?;
        Ok(Self { ir, host, plan, tables })
    }

    fn facts(self, module: &Module) -> CodeFacts {
        let values: usize = module.functions.values().map(|func| func.value_count()).sum();
        let stack_bytes = values * self.plan.width as usize * STACK_PER_LANE;
        CodeFacts { plan: self.plan, tables: self.tables, stack_bytes }
    }

    /// All that LLVM is given, and so all that the machine code depends on.
    fn key(&self) -> Vec<u8> {
        let (Host { name, features, .. }, Plan { width, size, .. }) = (&self.host, &self.plan);
        [format!("{name} {features} {width} {size:?}\n").into_bytes(), self.ir.to_bitcode()]
            .concat()
    }

    /// Optimises the module, and gives what turns it into machine code.
    fn optimized(&self) -> Result<Machine, Error> {
        let machine = Machine::new(&self.host)?;
        machine.adopt(&self.ir);
        machine.optimize(&self.ir, &self.host, self.plan.width == 1)?;
        Ok(machine)
    }
}

impl Engine for JitKernel {
    fn stack_bytes(&self) -> usize {
        self.facts.stack_bytes
    }

    unsafe fn run(
        &self,
        launch: &Launch<'_>,
        groups: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<(), OutOfMemory> {
        // SAFETY: the caller vouches for the launch.
        unsafe { launch.read_image_descriptors() };
        let (calls, mut launch) = (trefoil_abi::CallStack::default(), *launch);
        launch.calls = Some(&calls);
        let mut context =
            runtime::Context::new(&launch, &calls, &self.facts.plan, &self.facts.tables, scratch)?;
        // SAFETY: `vectorize::ENTRY` has this type, and the code lives as long as `self`.
        let run_groups: unsafe extern "C" fn(&mut runtime::Context<'_>, u64) =
            unsafe { std::mem::transmute(self.code.entry()) };
        let shadow = launch.arguments.memory().shadow(Space::Local);
        let mut run = |first, count| {
            context.group = first;
            // SAFETY: the context is laid out as the plan says, with room for the shadow, and the
            // caller vouches for the launch.
            unsafe {
                context.local.add(shadow.start).write_bytes(u8::MAX, shadow.len());
                run_groups(&mut context, count);
            }
        };
        if shadow.is_empty() {
            let runs = launch.geometry.runs(groups).take_while(|_| !launch.is_stopped());
            runs.for_each(|(first, count)| run(first, count));
        } else {
            // Each group starts with its local memory uninitialised.
            let groups = launch.geometry.groups(groups).take_while(|_| !launch.is_stopped());
            groups.for_each(|group| run(group, 1));
        }
        if let Some(total) = launch.slow_accesses {
            total.fetch_add(context.slow_accesses.get(), Ordering::Relaxed);
        }
        Ok(())
    }
}
