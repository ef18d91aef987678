//! What a command has done to memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use trefoil_nir::Touch;

use crate::memory::Allocation;
use crate::sources::Sources;
use crate::{Buffer, Checks, Place, ReportClass};

/// A command's ranges of one kind beyond this many are not compared.
pub(crate) const MOST_RANGES: usize = 1 << 12;

/// Following every access of a launch is slow, so it is done for this many of a kernel's first ones,
/// and for as many again whenever one shares a buffer with a command that it is not ordered with.
const FOLLOWED_LAUNCHES: u32 = 4;

const FEW_ITEMS: u64 = 1 << 12;

pub(crate) struct Deed {
    /// Such as "kernel `k`".
    pub(crate) doer: String,
    pub(crate) uses: Vec<Use>,
    /// For a launch: the buffers that it may use at all, whole, and its kernel's allowance.
    pub(crate) possible: Option<(Vec<Use>, Arc<Allowance>)>,
    /// For a dispatch of a shader.
    pub(crate) origin: Option<Origin>,
}

/// Where in its source a kernel has touched which bytes.
pub(crate) struct Origin {
    pub(crate) kernel: String,
    pub(crate) sources: Arc<Sources>,
    pub(crate) accesses: Vec<(Touch, Place, Vec<Range<u64>>)>,
}

impl Deed {
    /// The first place that has touched `address` in this way, if that is known.
    pub(super) fn place_of(&self, touch: Touch, address: u64) -> Option<(&Origin, &Place)> {
        let origin = self.origin.as_ref()?;
        let (_, place, _) = origin.accesses.iter().find(|(own, _, ranges)| {
            *own == touch && ranges.iter().any(|range| range.contains(&address))
        })?;
        Some((origin, place))
    }
}

/// Some bytes of one buffer, all touched in one way.
pub(crate) struct Use {
    allocation: Allocation,
    /// The argument that the buffer was.
    pub(super) name: Option<String>,
    /// What its driver says of it.
    pub(super) description: Option<String>,
    pub(super) buffer: Range<u64>,
    pub(super) touch: Touch,
    /// Addresses, in order.
    ranges: Vec<Range<u64>>,
}

impl Use {
    pub(crate) fn new(buffer: &Buffer, touch: Touch, ranges: Vec<Range<u64>>) -> Self {
        Self {
            allocation: buffer.allocation(),
            name: None,
            description: None,
            buffer: addresses(buffer),
            touch,
            ranges,
        }
    }

    pub(crate) fn whole(buffer: &Buffer, touch: Touch) -> Self {
        Self::new(buffer, touch, vec![addresses(buffer)])
    }

    pub(crate) fn named(self, name: &str, description: Option<String>) -> Self {
        Self { name: (!name.is_empty()).then(|| name.to_owned()), description, ..self }
    }

    /// The first bytes on which this conflicts with the use of a command that finished before.
    pub(super) fn conflict_with(&self, earlier: &Self) -> Option<Range<u64>> {
        let conflicts = (self.touch.writes() || earlier.touch.writes())
            && !(self.touch.is_atomic() && earlier.touch.is_atomic());
        // The addresses of one that was freed may be another's by now.
        if !conflicts
            || shared(&self.buffer, &earlier.buffer).is_none()
            || !earlier.allocation.is_live()
        {
            return None;
        }
        self.ranges.iter().find_map(|own| {
            let next = earlier.ranges.partition_point(|theirs| theirs.end <= own.start);
            shared(own, earlier.ranges.get(next)?)
        })
    }
}

pub(crate) fn addresses(buffer: &Buffer) -> Range<u64> {
    let Range { start, end } = buffer.addresses();
    start as u64..end as u64
}

pub(crate) fn shared(a: &Range<u64>, b: &Range<u64>) -> Option<Range<u64>> {
    Some(a.start.max(b.start)..a.end.min(b.end)).filter(|both| !both.is_empty())
}

/// Which accesses of a launch make up its deed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Following {
    Nothing,
    /// Those that the other checks see anyway.
    WhatIsProbed,
    EveryAccess,
}

/// How many more launches of a kernel have their accesses followed.
pub(crate) struct Allowance(AtomicU32);

impl Allowance {
    pub(crate) fn new() -> Self {
        Self(AtomicU32::new(FOLLOWED_LAUNCHES))
    }

    /// For the next launch, which has so many work-items.
    pub(crate) fn following(&self, checks: Checks, items: u64) -> Following {
        let following = match () {
            () if !checks.contains(ReportClass::UnorderedCommands) => return Following::Nothing,
            () if super::is_possible() => Following::EveryAccess,
            // The program may yet make a second queue, and a launch this small is mostly simulated.
            () if items <= FEW_ITEMS => Following::WhatIsProbed,
            () => return Following::Nothing,
        };
        let spend = |left: u32| left.checked_sub(1);
        let spent = self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend);
        if spent.is_ok() { following } else { Following::Nothing }
    }

    pub(super) fn renew(&self) {
        self.0.store(FOLLOWED_LAUNCHES, Ordering::Relaxed);
    }
}
