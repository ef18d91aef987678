//! Preparing a kernel for the simulator or the JIT.

use std::sync::Arc;

#[cfg(feature = "llvm")]
use trefoil_jit::{JitKernel, Listing};
use trefoil_lower::Specialization;
use trefoil_nir::Module;
use trefoil_sim::SimKernel;

use crate::guest::{self, COMPILER_STACK};
use crate::{Error, Settings};

/// A kernel in a form that runs.
pub(crate) struct Variant {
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

/// One kernel of a lowered module, with all that it takes to make a variant. It does not keep the
/// program or the device alive.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) settings: Arc<Settings>,
    pub(crate) module: Arc<Module>,
    pub(crate) kernel: usize,
}

impl Recipe {
    pub(crate) fn simulated(&self) -> Result<Variant, Error> {
        let Self { settings, module, kernel } = self;
        let decode = || SimKernel::new(module, *kernel, &settings.target).map_err(internal);
        let engine = Box::new(guest::isolated(COMPILER_STACK, decode)?);
        Ok(Variant { module: Arc::clone(module), kernel: *kernel, engine })
    }
}

#[cfg(feature = "llvm")]
impl Recipe {
    pub(crate) fn compiled(&self, known: &Specialization) -> Result<Variant, Error> {
        guest::isolated(COMPILER_STACK, || {
            let (module, options) = self.jit_input(known)?;
            let cache = crate::cache::Cache::of(&self.settings);
            let code =
                JitKernel::with_cache(&module, &options, cache.as_ref().map(|cache| cache as _));
            Ok(Variant {
                engine: Box::new(code.map_err(internal)?),
                module: Arc::new(module),
                kernel: 0,
            })
        })
    }

    pub(crate) fn listing(&self, known: &Specialization, form: Listing) -> Result<String, Error> {
        guest::isolated(COMPILER_STACK, || {
            let (module, options) = self.jit_input(known)?;
            JitKernel::listing(&module, &options, form).map_err(internal)
        })
    }

    fn jit_input(&self, known: &Specialization) -> Result<(Module, trefoil_jit::Options), Error> {
        let module = trefoil_lower::specialize(&self.module, self.kernel, known);
        let mut options = trefoil_jit::Options::default();
        options.local_size = known.local_size;
        options.are_buffers_disjoint = known.are_buffers_disjoint;
        options.target = self.settings.target.clone();
        options.is_stoppable = self.settings.timeout.is_some();
        options.cpu = match self.settings.cpu {
            crate::Cpu::Host => trefoil_jit::Cpu::Host,
            crate::Cpu::Avx2 => trefoil_jit::Cpu::Avx2,
            crate::Cpu::Sse2 => trefoil_jit::Cpu::Sse2,
        };
        Ok((module.map_err(|error| Error::Build(error.to_string()))?, options))
    }
}

#[cfg(not(feature = "llvm"))]
impl Recipe {
    pub(crate) fn compiled(&self, _: &Specialization) -> Result<Variant, Error> {
        Err(no_jit())
    }
}

pub(crate) fn no_jit() -> Error {
    Error::Setting("this Trefoil was built without LLVM, so it has no JIT".into())
}

/// An engine runs whatever lowering gives it, so a refusal is Trefoil's own fault.
fn internal(error: impl ToString) -> Error {
    Error::Internal(error.to_string())
}
