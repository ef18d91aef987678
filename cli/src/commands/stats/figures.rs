//! The figures of some programs, as `--json` writes them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use trefoil::Settings;
use trefoil::nir::Footprint;

use crate::input;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Statistics {
    version: u64,
    pub target: String,
    pub checks: String,
    /// By path.
    pub programs: BTreeMap<String, Figures>,
    /// Why each of the others could not be built.
    pub failures: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Figures {
    pub kernels: u64,
    /// By kind.
    pub instructions: BTreeMap<String, u64>,
    pub ladders: u64,
    pub peak_live_values: u64,
    pub passes: u64,
    pub intermediates: Intermediates,
    pub ir: Footprint,
    pub peak_heap_bytes: u64,
    /// By compiler pass.
    pub microseconds: BTreeMap<String, u64>,
}

/// Summed over a program's kernels.
#[derive(Default, Serialize, Deserialize)]
pub struct Intermediates {
    pub saved: u64,
    pub saved_in_source_order: u64,
    pub bytes: u64,
    pub bytes_without_reuse: u64,
}

/// One number of a program, of which less is better.
pub struct Metric {
    pub name: &'static str,
    pub of: fn(&Figures) -> u64,
    /// Whether several programs give the largest, rather than the sum.
    pub is_peak: bool,
    /// Whether two runs of one compiler agree on it.
    pub is_steady: bool,
}

const fn sum(name: &'static str, of: fn(&Figures) -> u64) -> Metric {
    Metric { name, of, is_peak: false, is_steady: true }
}

pub const METRICS: &[Metric] = &[
    sum("instructions", Figures::instruction_count),
    sum("loads", |figures| figures.instructions_of("load")),
    sum("stores", |figures| figures.instructions_of("store")),
    sum("ladders", |figures| figures.ladders),
    Metric { is_peak: true, ..sum("peak live values", |figures| figures.peak_live_values) },
    sum("passes", |figures| figures.passes),
    sum("intermediates saved", |figures| figures.intermediates.saved),
    sum("intermediate bytes", |figures| figures.intermediates.bytes),
    sum("IR bytes", |figures| figures.ir.bytes() as u64),
    Metric {
        name: "peak heap bytes",
        of: |it| it.peak_heap_bytes,
        is_peak: true,
        is_steady: false,
    },
    Metric {
        is_steady: false,
        ..sum("microseconds", |it| total(it.microseconds.values().copied()))
    },
];

/// The numbers of an earlier run come from a file, so they may be anything.
pub fn total(numbers: impl Iterator<Item = u64>) -> u64 {
    numbers.fold(0, u64::saturating_add)
}

impl Metric {
    pub fn over<'a>(&self, programs: impl Iterator<Item = &'a Figures>) -> u64 {
        let numbers = programs.map(self.of);
        if self.is_peak { numbers.max().unwrap_or(0) } else { total(numbers) }
    }
}

impl Figures {
    pub fn instruction_count(&self) -> u64 {
        total(self.instructions.values().copied())
    }

    fn instructions_of(&self, kind: &str) -> u64 {
        self.instructions.get(kind).copied().unwrap_or(0)
    }
}

impl Statistics {
    pub fn new(settings: &Settings) -> Self {
        let (target, checks) = (settings.target.name.clone(), settings.checks.to_string());
        let (programs, failures) = Default::default();
        Self { version: VERSION, target, checks, programs, failures }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let wrong = || format!("{} is not the output of `trefoil stats --json`", path.display());
        let bytes = input::read(path)?;
        let any: serde_json::Value = serde_json::from_slice(&bytes).with_context(wrong)?;
        let version = any["version"].as_u64().with_context(wrong)?;
        ensure!(
            version == VERSION,
            "{} is of version {version}, but only {VERSION} is known",
            path.display()
        );
        serde_json::from_slice(&bytes).with_context(wrong)
    }
}
