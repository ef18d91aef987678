//! A run beside an earlier one.

use trefoil::{Counts, Profile};

type Measure = fn(&Counts) -> u64;

const MEASURES: [(&str, Measure); 8] = [
    ("cycles", |counts| counts.cycles),
    ("instructions", |counts| counts.instructions),
    ("divergent branches", |counts| counts.divergent_branches),
    ("global transactions", |counts| counts.global_transactions),
    ("memory transactions", |counts| counts.memory_transactions),
    ("bank conflicts", |counts| counts.bank_conflicts),
    ("atomic collisions", |counts| counts.atomic_collisions),
    ("spills", |counts| counts.spills),
];

/// The kernel of the same name, or the only one where both runs have one.
pub fn counterpart<'a>(
    profile: &Profile,
    run: &[Profile],
    earlier: &'a [Profile],
) -> Option<&'a Profile> {
    match (run, earlier) {
        ([_], [only]) => Some(only),
        _ => earlier.iter().find(|other| other.kernel == profile.kernel),
    }
}

/// The headings, then for each measure that either has: its name, both values and the change.
pub fn rows(earlier: &Profile, now: &Profile) -> Vec<[String; 4]> {
    let totals = [earlier.total(), now.total()];
    let row = |(name, measure): (&str, Measure)| {
        let [before, after] = totals.each_ref().map(measure);
        let change = match (before, after) {
            (0, 0) => return None,
            (0, _) => String::new(),
            _ => format!("{:+.0}%", 100.0 * (after as f64 / before as f64 - 1.0)),
        };
        Some([name.to_owned(), before.to_string(), after.to_string(), change])
    };
    let headings = ["", "before", "now", "change"].map(str::to_owned);
    std::iter::once(headings).chain(MEASURES.into_iter().filter_map(row)).collect()
}

pub fn table(earlier: &Profile, now: &Profile) -> String {
    let line = |[name, before, after, change]: [String; 4]| {
        format!("{name:<20} {before:>12} {after:>12} {change:>8}\n")
    };
    rows(earlier, now).into_iter().map(line).collect()
}
