//! What the table and the page say of a line.

use trefoil::{Counts, Profile};

/// The heading of each column, and what it means.
pub const COLUMNS: [(&str, &str); 6] = [
    ("instructions", "Instructions issued, each once for a whole sub-group"),
    ("lanes", "The share of lanes that were active"),
    ("divergent", "Branches at which lanes parted, of all branches"),
    ("global/ideal", "Transactions of global memory, and the fewest that would do"),
    ("conflicts", "Cycles that local accesses lost to bank conflicts"),
    ("arms g/l/p", "Generic accesses that took the global, local and private arm"),
];

/// A cell is empty where the line has nothing of its kind.
pub fn cells(profile: &Profile, counts: &Counts) -> [String; 6] {
    let when = |present: u64, text: String| if present > 0 { text } else { String::new() };
    let lanes = counts.instructions as f64 * f64::from(profile.subgroup_size);
    let arms = [counts.global_arms, counts.local_arms, counts.private_arms];
    [
        counts.instructions.to_string(),
        when(counts.instructions, format!("{:.0}%", 100.0 * counts.active_lanes as f64 / lanes)),
        when(counts.branches, format!("{}/{}", counts.divergent_branches, counts.branches)),
        when(
            counts.global_transactions,
            format!("{}/{}", counts.global_transactions, counts.ideal_transactions),
        ),
        when(counts.local_accesses, counts.bank_conflicts.to_string()),
        when(arms.iter().sum(), arms.map(|count| count.to_string()).join("/")),
    ]
}

/// Which cells show a cost that could be avoided.
pub fn warnings(counts: &Counts) -> [bool; 6] {
    let is_uncoalesced = counts.global_transactions > counts.ideal_transactions;
    [false, false, counts.divergent_branches > 0, is_uncoalesced, counts.bank_conflicts > 0, false]
}

/// What was run, and on what.
pub fn summary(Profile { launches, target, subgroup_size, .. }: &Profile) -> String {
    let plural = if *launches == 1 { "" } else { "es" };
    format!("{launches} launch{plural} on {target}, in sub-groups of {subgroup_size}")
}

/// What stands for the source of the instructions that belong to no line.
pub const NO_LINE: &str = "(arguments, and code of no line)";
