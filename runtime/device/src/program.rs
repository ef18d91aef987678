//! A unit that has been checked and given its variables, on a device.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use trefoil_abi::Reports;
use trefoil_lower::Pass;
use trefoil_nir::{Global, Module, Space};

use crate::entry::{Entry, may_exceed_limits};
use crate::guest::{self, COMPILER_STACK};
use crate::resident::Resident;
use crate::sources::{Sources, hide_calls_of_bodies};
use crate::tiers::{Recipe, Workshop};
use crate::variables::Variables;
use crate::{Buffer, Checks, Device, Error, Kernel, Unit, reporting, target_limits};

/// Kernels that are ready to launch, and the variables that they share. Clones refer to the same
/// program.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<Built>);

pub(crate) struct Built {
    pub(crate) device: Device,
    /// The whole program, not lowered.
    pub(crate) module: Arc<Module>,
    pub(crate) variables: Variables,
    pub(crate) sources: Arc<Sources>,
    pub(crate) reports: Reports,
    /// One for each of the module's kernels.
    pub(crate) entries: Vec<Entry>,
    /// The indices of those that are not constructors.
    visible: Vec<usize>,
    constructed: OnceLock<Result<(), Error>>,
    /// The kernels whose source is already in the profile log.
    pub(crate) profiled: Mutex<BTreeSet<usize>>,
    fingerprint: OnceLock<u32>,
    /// Last, so that the rest is free when it is dropped.
    _resident: Resident,
}

impl Built {
    /// The same for programs that have the same code.
    pub(crate) fn fingerprint(&self) -> u32 {
        *self.fingerprint.get_or_init(|| crc32fast::hash(self.module.to_string().as_bytes()))
    }
}

impl Program {
    pub(crate) fn new(device: Device, unit: &Unit) -> Result<Self, Error> {
        let settings = device.settings();
        let mut options = unit.lowering(settings);
        options.keeps_calls = settings.checks != Checks::OFF || settings.timeout.is_some();
        let (module, sources) = guest::isolated(COMPILER_STACK, || link(unit, &options))?;
        target_limits::check_program(&module, &settings.target)?;
        let variables = guest::contained(|| Variables::new(&module))??;
        // The JIT loads whole vectors and transposes them, which parts would not allow. But a
        // target's limits count its own accesses.
        if !device.settings().is_simulated() && options.target.pass.are_none() {
            options.target.memory_width = 16;
        }
        let mut bounds_only = options.clone();
        bounds_only.checks &= trefoil_lower::Checks::BOUNDS;
        let [checked, unchecked] = [options, bounds_only]
            .map(|options| Workshop::new(device.shared_settings(), Arc::clone(&module), options));
        let entry = |index: usize| {
            let checks = settings.checks_of(&module.kernels[index].name);
            let workshop = if checks == settings.checks { &checked } else { &unchecked };
            Entry::new(Recipe::new(workshop, index), checks)
        };
        let indices = 0..module.kernels.len();
        let entries: Vec<_> = indices.clone().map(entry).collect();
        let is_doubtful = may_exceed_limits(&module, &device.settings().target);
        for (entry, _) in entries.iter().zip(is_doubtful).filter(|&(_, is_doubtful)| is_doubtful) {
            entry.prepared()?;
        }

        // A program from a binary was never compiled in this process.
        if let Some(folder) = &settings.keep_sources {
            for (name, text) in &unit.texts {
                reporting::keep(folder, name, text.as_bytes());
            }
        }
        let (listener, quoted) = (device.clone(), Arc::clone(&sources));
        let reports = Reports::new(settings.checks, move |report| {
            listener.reporter().of_kernel(report, &quoted);
        });
        let is_visible = |&index: &usize| module.kernels[index].constructor_priority.is_none();
        Ok(Self(Arc::new(Built {
            device,
            visible: indices.filter(is_visible).collect(),
            module,
            variables,
            sources,
            reports,
            entries,
            constructed: OnceLock::new(),
            profiled: Mutex::default(),
            fingerprint: OnceLock::new(),
            _resident: Resident::new(),
        })))
    }

    /// Runs the constructors on this thread, unless they have run.
    pub(crate) fn construct(&self) -> Result<(), Error> {
        let run_all = || {
            let kernels = self.0.module.kernels.iter().enumerate();
            let mut constructors: Vec<_> = kernels
                .filter_map(|(index, kernel)| Some((kernel.constructor_priority?, index)))
                .collect();
            constructors.sort_unstable();
            constructors
                .iter()
                .try_for_each(|&(_, index)| Kernel::new(self.clone(), index).run_once())
        };
        self.0.constructed.get_or_init(run_all).clone()
    }

    /// Every kernel, in the order of the source.
    pub fn kernels(&self) -> impl ExactSizeIterator<Item = Kernel> {
        self.0.visible.iter().map(|&index| Kernel::new(self.clone(), index))
    }

    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let found = self.kernels().find(|kernel| kernel.declaration().name == name);
        found.ok_or_else(|| Error::NoSuchKernel(name.to_owned()))
    }

    /// The memory of the global or constant variable of this name.
    pub fn variable(&self, name: &str) -> Option<Buffer> {
        let named = |pick: fn(&Global) -> &str| {
            self.0
                .module
                .globals
                .iter()
                .find(|(_, global)| pick(global) == name && !name.is_empty())
        };
        let (id, _) = named(|global| &global.host_name).or_else(|| named(|global| &global.name))?;
        self.0.variables.memory(id).cloned()
    }

    /// The bytes that the program's variables take in global memory.
    pub fn global_variable_bytes(&self) -> u64 {
        let variables = self.0.module.globals.values();
        variables.filter(|global| global.space == Space::Global).map(|global| global.size).sum()
    }
}

/// The unit's module, once it is known to be a whole program, and the text that it points into.
fn link(
    unit: &Unit,
    options: &trefoil_lower::Options,
) -> Result<(Arc<Module>, Arc<Sources>), Error> {
    let mut module = unit.module().clone();
    let sources = Sources::locate(unit, &mut module);
    let has_hidden = hide_calls_of_bodies(&mut module);
    let link = Pass::named("link").expect("it is the first pass");
    let has_shrunk =
        link.run(&mut module, options).map_err(|error| Error::Build(error.to_string()))?;
    if options.is_debugged {
        let mark_lines = Pass::named("debug_lines").expect("it is a pass");
        mark_lines.run(&mut module, options).map_err(|error| Error::Build(error.to_string()))?;
    }
    let is_same = !has_shrunk
        && !has_hidden
        && !options.is_debugged
        && module.files == unit.module.files
        && unit.interfaces.is_empty();
    Ok((if is_same { Arc::clone(&unit.module) } else { Arc::new(module) }, Arc::new(sources)))
}
