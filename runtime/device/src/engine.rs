//! Preparing a kernel for the simulator or the JIT, and keeping the results.

use std::sync::Arc;

use parking_lot::Mutex;
#[cfg(feature = "llvm")]
use trefoil_jit::{JitKernel, Listing};
use trefoil_nir::Module;
use trefoil_sim::SimKernel;

use crate::guest::{self, COMPILER_STACK};
use crate::{Error, Settings};

/// The most local sizes that get machine code of their own, for one kernel.
const MAX_SPECIALIZED: usize = 8;

/// A kernel in a form that runs.
pub(crate) struct Variant {
    /// The one local size that it is good for, or `None` for any.
    local_size: Option<[u32; 3]>,
    /// What the engine was made from.
    pub(crate) module: Arc<Module>,
    kernel: usize,
    pub(crate) engine: Box<dyn trefoil_abi::Engine>,
}

impl Variant {
    pub(crate) fn kernel(&self) -> &trefoil_nir::Kernel {
        &self.module.kernels[self.kernel]
    }
}

/// The variants of one kernel.
#[derive(Default)]
pub(crate) struct Variants(Mutex<Vec<Arc<Variant>>>);

impl Variants {
    /// A variant that runs kernel number `kernel` of `module` with this local size, or with any.
    pub(crate) fn get(
        &self,
        settings: &Settings,
        module: &Arc<Module>,
        kernel: usize,
        local_size: Option<[u32; 3]>,
    ) -> Result<Arc<Variant>, Error> {
        // Held while compiling, so that threads which need the same variant compile it once.
        let mut variants = self.0.lock();
        let is_simulated = settings.is_simulated();
        let find = |size| variants.iter().find(|variant| variant.local_size == size);
        let wanted = local_size.filter(|_| !is_simulated && variants.len() < MAX_SPECIALIZED);
        if let Some(variant) = find(local_size).or_else(|| find(wanted)) {
            return Ok(Arc::clone(variant));
        }
        let variant = guest::isolated(COMPILER_STACK, || {
            if is_simulated {
                simulated(settings, module, kernel)
            } else {
                compiled(settings, module, kernel, wanted)
            }
        })?;
        Ok(Arc::clone(variants.push_mut(Arc::new(variant))))
    }
}

fn simulated(settings: &Settings, module: &Arc<Module>, kernel: usize) -> Result<Variant, Error> {
    let engine = Box::new(SimKernel::new(module, kernel, &settings.target).map_err(internal)?);
    Ok(Variant { local_size: None, module: Arc::clone(module), kernel, engine })
}

#[cfg(feature = "llvm")]
fn compiled(
    settings: &Settings,
    lowered: &Module,
    kernel: usize,
    local_size: Option<[u32; 3]>,
) -> Result<Variant, Error> {
    let (module, options) = jit_input(settings, lowered, kernel, local_size)?;
    let engine = Box::new(JitKernel::new(&module, &options).map_err(internal)?);
    Ok(Variant { local_size, module: Arc::new(module), kernel: 0, engine })
}

#[cfg(feature = "llvm")]
pub(crate) fn listing(
    settings: &Settings,
    lowered: &Module,
    kernel: usize,
    local_size: Option<[u32; 3]>,
    form: Listing,
) -> Result<String, Error> {
    guest::isolated(COMPILER_STACK, || {
        let (module, options) = jit_input(settings, lowered, kernel, local_size)?;
        JitKernel::listing(&module, &options, form).map_err(internal)
    })
}

#[cfg(feature = "llvm")]
fn jit_input(
    settings: &Settings,
    lowered: &Module,
    kernel: usize,
    local_size: Option<[u32; 3]>,
) -> Result<(Module, trefoil_jit::Options), Error> {
    let known = trefoil_lower::Specialization::for_local_size(local_size);
    let module = trefoil_lower::specialize(lowered, kernel, &known);
    let mut options = trefoil_jit::Options::default();
    options.local_size = local_size;
    options.target = settings.target.clone();
    options.is_stoppable = settings.timeout.is_some();
    options.cpu = match settings.cpu {
        crate::Cpu::Host => trefoil_jit::Cpu::Host,
        crate::Cpu::Avx2 => trefoil_jit::Cpu::Avx2,
        crate::Cpu::Sse2 => trefoil_jit::Cpu::Sse2,
    };
    Ok((module.map_err(|error| Error::Build(error.to_string()))?, options))
}

#[cfg(not(feature = "llvm"))]
fn compiled(_: &Settings, _: &Module, _: usize, _: Option<[u32; 3]>) -> Result<Variant, Error> {
    Err(no_jit())
}

pub(crate) fn no_jit() -> Error {
    Error::Setting("this Trefoil was built without LLVM, so it has no JIT".into())
}

/// An engine runs whatever lowering gives it, so a refusal is Trefoil's own fault.
fn internal(error: impl ToString) -> Error {
    Error::Internal(error.to_string())
}
