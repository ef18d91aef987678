//! Compiles Trefoil's IR to SIMD code for the host.
//!
//! The vectoriser here turns a work-group into a loop of *steps*, each of which runs several
//! work-items in the lanes of vectors. LLVM only cleans up and selects instructions.

mod analysis;
mod host;
mod llvm;
mod plan;
mod runtime;
mod vectorize;

use std::ops::Range;

use thiserror::Error;
use trefoil_abi::{Engine, Launch, OutOfMemory, Scratch};
use trefoil_nir::{Function, Module, Target, ValidationError};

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
    /// The GPU that the module was lowered for.
    pub target: Target,
    /// The instructions that may be used.
    pub cpu: Cpu,
    /// Whether a launch's watchdog can stop the code in a loop.
    pub is_stoppable: bool,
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

/// A kernel in machine code.
pub struct JitKernel {
    code: LoadedCode,
    plan: Plan,
    tables: Tables,
}

impl JitKernel {
    /// Compiles the only kernel of a module that `trefoil_lower::specialize` made.
    pub fn new(module: &Module, options: &Options) -> Result<Self, Error> {
        let Translation { ir, machine, plan, tables } = translate(module, options)?;
        let code = LoadedCode::new(machine.object(&ir)?, vectorize::ENTRY, &runtime::symbols())?;
        Ok(Self { code, plan, tables })
    }

    /// The code that [`Self::new`] would make, as text.
    pub fn listing(module: &Module, options: &Options, form: Listing) -> Result<String, Error> {
        let Translation { ir, machine, .. } = translate(module, options)?;
        match form {
            Listing::Llvm => Ok(ir.to_text()),
            Listing::Assembly => machine.assembly(&ir),
        }
    }
}

/// LLVM's good register allocator is quadratic in branches, of which each access adds some. Past
/// this many in a function, it would take the better part of a minute.
const MOST_BRANCHES: usize = 1200;

fn is_moderate(func: &Function) -> bool {
    let accesses = func.insts().filter(|&inst| func.memory_access(inst).is_some());
    accesses.count() + func.blocks.len() <= MOST_BRANCHES
}

struct Translation {
    ir: Ir,
    machine: Machine,
    plan: Plan,
    tables: Tables,
}

fn translate(module: &Module, options: &Options) -> Result<Translation, Error> {
    let [kernel] = &module.kernels[..] else {
        return Err(Error::NotSpecialized(format!("{} kernels", module.kernels.len())));
    };
    module.functions.values().try_for_each(|func| func.validate_engine_form())?;
    let host = Host::new(options.cpu);
    let plan = Plan::new(module, kernel, options, &host);
    let (ir, machine) =
        (Ir::new(), Machine::new(&host, module.functions.values().all(is_moderate))?);
    let tables = vectorize::translate(&ir, module, kernel, &plan, &host)?;
    machine.optimize(&ir, &host)?;
    Ok(Translation { ir, machine, plan, tables })
}

impl Engine for JitKernel {
    unsafe fn run(
        &self,
        launch: &Launch<'_>,
        groups: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<(), OutOfMemory> {
        let mut context = runtime::Context::new(launch, &self.plan, &self.tables, scratch)?;
        // SAFETY: `vectorize::ENTRY` has this type, and the code lives as long as `self`.
        let run_groups: unsafe extern "C" fn(&mut runtime::Context<'_>, u64) =
            unsafe { std::mem::transmute(self.code.entry()) };
        for (first, count) in launch.geometry.runs(groups).take_while(|_| !launch.is_stopped()) {
            context.group = first;
            // SAFETY: the context is laid out as the plan says, and the caller vouches for the launch.
            unsafe { run_groups(&mut context, count) };
        }
        Ok(())
    }
}
