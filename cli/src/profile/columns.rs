//! What the table and the page say of a line, and of a kernel.

use trefoil::{Counts, Profile, Resources};

/// The heading of each column, and what it means.
pub const COLUMNS: [(&str, &str); 10] = [
    ("cycles", "The line's share of the estimated time"),
    ("instructions", "Instructions issued, each once for a whole sub-group"),
    ("lanes", "The share of lanes that were active"),
    ("divergent", "Branches at which lanes parted, of all branches"),
    ("conflicts", "Cycles that local accesses lost to bank conflicts"),
    ("collisions", "Lanes of atomics that waited for another lane with the same address"),
    ("spills", "Registers that were stored to memory or loaded back, for want of more"),
    ("arms g/l/p", "Generic accesses that took the global, local and private arm"),
    ("L2/memory", "Transactions that went past the first-level cache, and past the second"),
    ("global/ideal", "Transactions of global memory, and the fewest that would do"),
];

#[derive(Clone, Default)]
pub struct Cell {
    /// Empty where the line has nothing of its kind.
    pub text: String,
    /// Whether it shows a cost that could be avoided.
    pub is_waste: bool,
}

pub type Cells = [Cell; COLUMNS.len()];

pub fn cells(profile: &Profile, counts: &Counts) -> Cells {
    let cell = |present: u64, text: String, waste: u64| match present {
        0 => Cell::default(),
        _ => Cell { text, is_waste: waste > 0 },
    };
    let loss = |present: u64, count: u64| cell(present, count.to_string(), count);
    let lanes = counts.instructions as f64 * f64::from(profile.subgroup_size);
    let arms = [counts.global_arms, counts.local_arms, counts.private_arms];
    let (global, ideal) = (counts.global_transactions, counts.ideal_transactions);
    [
        cell(1, counts.cycles.to_string(), 0),
        cell(1, counts.instructions.to_string(), 0),
        cell(counts.instructions, format!("{:.0}%", 100.0 * counts.active_lanes as f64 / lanes), 0),
        cell(
            counts.branches,
            format!("{}/{}", counts.divergent_branches, counts.branches),
            counts.divergent_branches,
        ),
        loss(counts.local_accesses, counts.bank_conflicts),
        loss(counts.atomic_collisions, counts.atomic_collisions),
        loss(counts.spills, counts.spills),
        cell(arms.iter().sum(), arms.map(|count| count.to_string()).join("/"), 0),
        cell(global, format!("{}/{}", counts.l2_transactions, counts.memory_transactions), 0),
        cell(global, format!("{global}/{ideal}"), global.saturating_sub(ideal)),
    ]
}

/// The columns in which a kernel has anything.
pub fn used_columns(profile: &Profile) -> Vec<usize> {
    let total = cells(profile, &profile.total());
    (0..COLUMNS.len()).filter(|&column| !total[column].text.is_empty()).collect()
}

/// What was run, and on what.
pub fn summary(Profile { launches, target, subgroup_size, .. }: &Profile) -> String {
    let plural = if *launches == 1 { "" } else { "es" };
    format!("{launches} launch{plural} on {target}, in sub-groups of {subgroup_size}")
}

/// How long it would take, and why.
pub fn verdict(profile: &Profile) -> String {
    let Resources { registers, spills, local, occupancy, limit, .. } = &profile.estimate.resources;
    format!(
        "About {} cycles, bound by {}. {registers} registers, {spills} spilled, {local} local bytes: occupancy {occupancy}%, limited by {limit}",
        profile.total().cycles,
        profile.estimate.bound().unwrap_or("nothing"),
    )
}

/// What stands for the source of the instructions that belong to no line.
pub const NO_LINE: &str = "(arguments, and code of no line)";
