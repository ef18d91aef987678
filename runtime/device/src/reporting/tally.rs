//! The count of reports by class, which is the last thing that a process prints.

use std::io::{self, Write};
use std::process;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use strum::VariantArray;

use crate::ReportClass;

const CLASSES: &[ReportClass] = ReportClass::VARIANTS;

static COUNTS: [AtomicU64; CLASSES.len()] = [const { AtomicU64::new(0) }; CLASSES.len()];
/// The process that the counts are of. A forked child starts with its parent's.
static OWNER: AtomicU32 = AtomicU32::new(0);

// With a priority, this runs after the plain entries, of which the `leak` check is one.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".fini_array.00200"))]
static AT_EXIT: extern "C" fn() = print;

pub(super) fn count(class: ReportClass) {
    let owner = OWNER.swap(process::id(), Relaxed);
    if owner != 0 && owner != process::id() {
        COUNTS.iter().for_each(|count| count.store(0, Relaxed));
    }
    COUNTS[class as usize].fetch_add(1, Relaxed);
}

extern "C" fn print() {
    if OWNER.load(Relaxed) != process::id() {
        return;
    }
    let counts = COUNTS.iter().map(|count| count.load(Relaxed)).zip(CLASSES);
    let mut counts: Vec<_> = counts.filter(|&(count, _)| count > 0).collect();
    counts.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
    let total: u64 = counts.iter().map(|&(count, _)| count).sum();
    let noun = if total == 1 { "report" } else { "reports" };
    let list = Vec::from_iter(counts.iter().map(|(count, class)| format!("{count} {class}")));
    let line = format!("trefoil: {total} {noun}: {}\n", list.join(", "));
    let _ = io::stderr().write_all(line.as_bytes());
}
