//! Making the variants of one kernel, or finding them on disk.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use trefoil_lower::{Options, Specialization};
use trefoil_nir::{Kernel, Module};
use trefoil_sim::SimKernel;
use xxhash_rust::xxh3::Xxh3;

use super::Record;
use crate::cache::{Cache, Key};
use crate::guest::{self, COMPILER_STACK};
use crate::log::{Step, Tier};
use crate::{Error, Settings};

/// A kernel in a form that runs.
pub(crate) struct Variant {
    pub(crate) tier: Tier,
    pub(crate) engine: Box<dyn trefoil_abi::Engine>,
}

/// What the recipes of one program share. It does not keep the program or the device alive.
pub(crate) struct Workshop {
    settings: Arc<Settings>,
    program: Arc<Module>,
    options: Options,
}

impl Workshop {
    pub(crate) fn new(
        settings: Arc<Settings>,
        program: Arc<Module>,
        options: Options,
    ) -> Arc<Self> {
        Arc::new(Self { settings, program, options })
    }
}

/// All that it takes to make a variant of one kernel.
pub(crate) struct Recipe {
    workshop: Arc<Workshop>,
    index: usize,
    /// Of the kernel's record. Its machine code has keys that follow from this one.
    key: OnceLock<Option<Key>>,
    lowered: OnceLock<Result<Box<Module>, Error>>,
}

impl Recipe {
    pub(crate) fn new(workshop: &Arc<Workshop>, index: usize) -> Self {
        Self {
            workshop: Arc::clone(workshop),
            index,
            key: OnceLock::new(),
            lowered: OnceLock::new(),
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.workshop.settings
    }

    pub(crate) fn program(&self) -> &Module {
        &self.workshop.program
    }

    /// The kernel as its frontend made it.
    pub(crate) fn declaration(&self) -> &Kernel {
        &self.program().kernels[self.index]
    }

    /// A module with this kernel alone.
    pub(crate) fn lowered(&self) -> Result<&Module, Error> {
        let lower = || {
            let start = Instant::now();
            let mut module =
                trefoil_lower::extract_kernel(self.program(), self.index).map_err(refusal)?;
            trefoil_lower::lower(&mut module, &self.workshop.options).map_err(refusal)?;
            let name = &self.declaration().name;
            self.settings().log.step(name, format_args!(""), Step::Lowered, start.elapsed());
            Ok(Box::new(module))
        };
        let lowered = self.lowered.get_or_init(|| guest::isolated(COMPILER_STACK, lower));
        lowered.as_deref().map_err(Error::clone)
    }

    /// The cache, and the kernel's key in it. The key covers the kernel's own IR, before lowering,
    /// and every setting that changes its code, so another program's equal kernel shares it.
    pub(super) fn on_disk(&self) -> Option<(Cache, Key)> {
        let settings = self.settings();
        let cache = Cache::of(settings).filter(|_| !settings.is_simulated())?;
        let key = self.key.get_or_init(|| {
            let mut hasher = Xxh3::new();
            trefoil_lower::extract_kernel(self.program(), self.index)
                .ok()?
                .hash_contents(&mut hasher);
            (&self.workshop.options, &settings.target, settings.timeout.is_some())
                .hash(&mut hasher);
            let processor = super::machine_code::processor(settings.cpu);
            Key::of([b"kernel", &hasher.digest128().to_le_bytes()[..], processor.as_bytes()])
        });
        Some((cache, (*key)?))
    }

    pub(crate) fn record(&self) -> Result<Record, Error> {
        match self.stored_record() {
            Some(record) => Ok(record),
            None => Ok(Record::of(self.lowered()?)),
        }
    }

    fn stored_record(&self) -> Option<Record> {
        let (cache, key) = self.on_disk()?;
        postcard::from_bytes(&cache.read(key)?).ok()
    }

    /// Makes sure that the record on disk leads a later run to the code for `known`.
    #[cfg_attr(not(feature = "llvm"), expect(dead_code))]
    pub(super) fn remember(&self, known: &Specialization) -> Option<()> {
        let (cache, key) = self.on_disk()?;
        let mut record = match self.stored_record() {
            Some(_) if known.arguments.is_empty() => return Some(()),
            Some(record) => record,
            None => Record::of(self.lowered().ok()?),
        };
        if !known.arguments.is_empty() && !record.with_arguments.contains(known) {
            record.with_arguments.insert(0, known.clone());
            record.with_arguments.truncate(super::MOST_REMEMBERED);
        }
        cache.write(key, &postcard::to_stdvec(&record).ok()?).ok()
    }

    pub(crate) fn simulated(&self) -> Result<Variant, Error> {
        let lowered = self.lowered()?;
        let decode = || SimKernel::new(lowered, 0, &self.settings().target).map_err(internal);
        Ok(Variant {
            tier: Tier::Simulator,
            engine: Box::new(guest::isolated(COMPILER_STACK, decode)?),
        })
    }
}

pub(super) fn refusal(error: trefoil_lower::Error) -> Error {
    Error::Build(error.to_string())
}

/// An engine runs whatever lowering gives it, so a refusal is Trefoil's own fault.
pub(super) fn internal(error: impl ToString) -> Error {
    Error::Internal(error.to_string())
}
