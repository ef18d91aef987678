//! What the simulator counted in some launches of a kernel.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Counts, Estimate};

/// The counts of one kernel, by source line. As JSON, it is one line of a profile log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// The version of this format.
    pub version: u32,
    /// The same for programs with the same code.
    pub program: u32,
    /// The kernel's name.
    pub kernel: String,
    /// The target's name.
    pub target: String,
    /// The lanes in a sub-group of the target.
    pub subgroup_size: u32,
    /// How many launches were counted.
    pub launches: u64,
    /// The lines that ran, by file and number. Line zero has what belongs to no line.
    pub lines: BTreeMap<String, BTreeMap<u32, Counts>>,
    /// The text of the files. A log has it only with the first launch of each kernel.
    pub sources: BTreeMap<String, String>,
    /// The instructions of each line, likewise.
    #[serde(default)]
    pub isa: BTreeMap<String, BTreeMap<u32, Vec<String>>>,
    /// What bounds the launches' time.
    #[serde(default)]
    pub estimate: Estimate,
}

impl Profile {
    /// The version that this Trefoil writes.
    pub const VERSION: u32 = 1;

    /// Adds the launches of `other`, if it is of the same kernel, and says whether it was.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let is_same = (self.program, &self.kernel, &self.target)
            == (other.program, &other.kernel, &other.target);
        if is_same {
            self.launches += other.launches;
            self.estimate.absorb(&other.estimate);
            self.isa.extend(other.isa.clone());
            self.sources.extend(other.sources.clone());
            for (file, lines) in &other.lines {
                let own = self.lines.entry(file.clone()).or_default();
                lines.iter().for_each(|(&line, &counts)| *own.entry(line).or_default() += counts);
            }
        }
        is_same
    }

    /// The counts of all lines together.
    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.lines.values().flat_map(BTreeMap::values).for_each(|&counts| total += counts);
        total
    }
}
