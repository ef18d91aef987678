//! The `leak` check: the objects that the program still holds when it exits.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use trefoil::{Activity, ReportClass};

use crate::context::Context;
use crate::device::gpu;
use crate::object::{self, Held};

/// The sizes that a report lists.
const MOST_SIZES: usize = 8;

/// The allocations of contexts that are gone.
static ABANDONED: Mutex<Vec<Held>> = Mutex::new(Vec::new());

pub fn note_abandoned(allocations: Vec<Held>) {
    if IS_WANTED.load(Ordering::Relaxed) {
        ABANDONED.lock().extend(allocations);
    }
}

static IS_WANTED: AtomicBool = AtomicBool::new(false);

pub fn report_at_exit() {
    IS_WANTED.store(true, Ordering::Relaxed);
}

// This runs after the host's own handlers and destructors, which may still release objects.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".fini_array"))]
static AT_EXIT: extern "C" fn() = report;

extern "C" fn report() {
    if !IS_WANTED.load(Ordering::Relaxed) {
        return;
    }
    // The child of a fork has its parent's objects, which are not its own to release.
    let (Ok(_activity), Ok(gpu)) = (Activity::begin(), gpu()) else { return };
    let mut held = object::held_by_application();
    held.append(&mut ABANDONED.lock());
    for context in object::all::<Context>() {
        held.extend(context.allocations.held());
    }
    let mut by_kind: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for Held { noun, bytes } in held {
        by_kind.entry(noun).or_default().push(bytes);
    }
    for (noun, sizes) in by_kind {
        gpu.report_host(ReportClass::Leak, describe(noun, sizes));
    }
}

fn describe(noun: &str, mut sizes: Vec<usize>) -> String {
    let mut text = match sizes.len() {
        1 => format!("1 {noun} was never released"),
        count => format!("{count} {noun}s were never released"),
    };
    let total: usize = sizes.iter().sum();
    if total > 0 {
        text += &format!(": {total} bytes");
    }
    if total > 0 && sizes.len() > 1 {
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        let runs = sizes.chunk_by(|a, b| a == b).map(|run| format!("{} of {}", run.len(), run[0]));
        let mut runs: Vec<_> = runs.take(MOST_SIZES + 1).collect();
        if let Some(last) = runs.get_mut(MOST_SIZES) {
            *last = "and smaller ones".into();
        }
        text += &format!(" ({})", runs.join(", "));
    }
    text
}
