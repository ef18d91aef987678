//! The variants that the JIT makes.

use std::sync::LazyLock;
use std::time::Instant;

use trefoil_jit::{JitKernel, Listing};
use trefoil_lower::{HostShadows, Specialization};
use trefoil_nir::Module;

use super::recipe::{Recipe, Variant, internal, refusal};
use crate::cache::{Cache, Key};
use crate::guest::{self, COMPILER_STACK};
use crate::log::{Step, Tier};
use crate::{Cpu, Error};

/// Differs between machines that cannot share code.
pub(super) fn processor(cpu: Cpu) -> String {
    static HOST: LazyLock<String> = LazyLock::new(|| trefoil_jit::Cpu::Host.description());
    format!("{cpu} of {}", *HOST)
}

impl Recipe {
    /// The machine code that an earlier run left on disk.
    pub(super) fn stored(&self, known: &Specialization) -> Option<Variant> {
        let start = Instant::now();
        let (cache, key) = self.code_on_disk(known)?;
        let bytes = cache.read(key)?;
        // SAFETY: an entry's name and checksum cover the build, the processor and the kernel, and
        // only the user's own are read.
        let load = || unsafe { JitKernel::load(&bytes) }.map_err(internal);
        let code = guest::isolated(COMPILER_STACK, load).ok()?;
        Some(self.variant(code, known, Step::Loaded, start))
    }

    pub(super) fn compiled(&self, known: &Specialization) -> Result<Variant, Error> {
        let lowered = self.lowered()?;
        let start = Instant::now();
        guest::isolated(COMPILER_STACK, || {
            let (module, options) = self.jit_input(lowered, known)?;
            let bytes = JitKernel::compile(&module, &options).map_err(internal)?;
            // SAFETY: the bytes have just been compiled.
            let code = unsafe { JitKernel::load(&bytes) }.map_err(internal)?;
            if let Some((cache, key)) = self.code_on_disk(known)
                && cache.write(key, &bytes).is_ok()
            {
                self.remember(known);
            }
            Ok(self.variant(code, known, Step::Compiled, start))
        })
    }

    pub(crate) fn listing(&self, known: &Specialization, form: Listing) -> Result<String, Error> {
        let lowered = self.lowered()?;
        guest::isolated(COMPILER_STACK, || {
            let (module, options) = self.jit_input(lowered, known)?;
            JitKernel::listing(&module, &options, form).map_err(internal)
        })
    }

    fn code_on_disk(&self, known: &Specialization) -> Option<(Cache, Key)> {
        let (cache, key) = self.on_disk()?;
        Some((cache, key.and(&postcard::to_stdvec(known).ok()?)))
    }

    fn variant(
        &self,
        code: JitKernel,
        known: &Specialization,
        step: Step,
        start: Instant,
    ) -> Variant {
        let tier = if known.arguments.is_empty() { Tier::MachineCode } else { Tier::WithArguments };
        let groups = known.local_size.map_or("any size".to_owned(), |size| format!("{size:?}"));
        let overlap = if known.are_buffers_disjoint { "" } else { ", buffers may overlap" };
        let offset = if known.has_no_offset { "" } else { ", any offset" };
        let shadows = match known.host_shadows {
            HostShadows::Stored => ", writing unfinished buffers",
            HostShadows::Loaded => ", reading unfinished buffers",
            _ => "",
        };
        let what = format_args!(" for groups of {groups}{overlap}{offset}{shadows} ({tier})");
        self.settings().log.step(&self.declaration().name, what, step, start.elapsed());
        Variant { tier, engine: Box::new(code) }
    }

    fn jit_input(
        &self,
        lowered: &Module,
        known: &Specialization,
    ) -> Result<(Module, trefoil_jit::Options), Error> {
        let settings = self.settings();
        let mut options = trefoil_jit::Options::default();
        options.local_size = known.local_size;
        options.are_buffers_disjoint = known.are_buffers_disjoint;
        options.has_huge_buffers = known.has_huge_buffers;
        options.target = settings.target.clone();
        options.is_stoppable = settings.timeout.is_some();
        options.extra_threads = settings.threads.get() - 1;
        options.cpu = match settings.cpu {
            Cpu::Host => trefoil_jit::Cpu::Host,
            Cpu::Avx2 => trefoil_jit::Cpu::Avx2,
            Cpu::Sse2 => trefoil_jit::Cpu::Sse2,
        };
        Ok((trefoil_lower::specialize(lowered, 0, known).map_err(refusal)?, options))
    }
}
