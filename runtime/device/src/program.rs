//! A unit that has been lowered for a device.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use trefoil_abi::Reports;
use trefoil_nir::{Module, Space};

use crate::guest::{self, COMPILER_STACK};
use crate::resident::Resident;
use crate::sources::Sources;
use crate::tiers::Tiers;
use crate::variables::Variables;
use crate::{Device, Error, Kernel, Unit};

/// Kernels that are ready to launch, and the variables that they share. Clones refer to the same
/// program.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Built>);

pub(crate) struct Built {
    pub(crate) device: Device,
    pub(crate) module: Arc<Module>,
    pub(crate) variables: Variables,
    pub(crate) sources: Arc<Sources>,
    pub(crate) reports: Reports,
    /// One for each of the module's kernels, made at its first launch.
    pub(crate) tiers: Vec<OnceLock<Mutex<Tiers>>>,
    /// The kernels whose source is already in the profile log.
    pub(crate) profiled: Mutex<BTreeSet<usize>>,
    fingerprint: OnceLock<u32>,
    /// Last, so that the rest is free when it is dropped.
    _resident: Resident,
}

impl Built {
    /// The same for programs that were lowered to the same code.
    pub(crate) fn fingerprint(&self) -> u32 {
        *self.fingerprint.get_or_init(|| crc32fast::hash(self.module.to_string().as_bytes()))
    }
}

impl Program {
    pub(crate) fn new(device: Device, unit: &Unit) -> Result<Self, Error> {
        let (module, variables, sources) = guest::isolated(COMPILER_STACK, || {
            let mut module = unit.module().clone();
            let sources = Arc::new(Sources::locate(unit, &mut module));
            let mut options = unit.lowering(device.settings());
            // The JIT loads whole vectors and transposes them, which parts would not allow. But a
            // target's limits count its own accesses.
            if !device.settings().is_simulated() && options.target.pass.are_none() {
                options.target.memory_width = 16;
            }
            trefoil_lower::lower(&mut module, &options)
                .map_err(|error| Error::Build(error.to_string()))?;
            let variables = Variables::new(&module)?;
            Ok((Arc::new(module), variables, sources))
        })?;
        let (reporter, quoted) = (device.clone(), Arc::clone(&sources));
        let reports = Reports::new(device.settings().checks, move |mut report| {
            quoted.complete(&mut report.place);
            report.other.iter_mut().for_each(|other| quoted.complete(&mut other.place));
            reporter.report(report);
        });
        let tiers = module.kernels.iter().map(|_| OnceLock::new()).collect();
        let (profiled, fingerprint) = Default::default();
        Ok(Self(Arc::new(Built {
            device,
            module,
            variables,
            sources,
            reports,
            tiers,
            profiled,
            fingerprint,
            _resident: Resident::new(),
        })))
    }

    /// Every kernel, in the order of the source.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel> {
        (0..self.0.tiers.len()).map(|index| Kernel::new(self.clone(), index))
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let found = self.kernels().find(|kernel| kernel.signature().name == name);
        found.ok_or_else(|| Error::NoSuchKernel(name.to_owned()))
    }

    /// The bytes that the program's variables take in global memory.
    pub fn global_variable_bytes(&self) -> u64 {
        let variables = self.0.module.globals.values();
        variables.filter(|global| global.space == Space::Global).map(|global| global.size).sum()
    }
}
