//! The ways to write a critical section. Each releases the lock in the round that took it, so each
//! ends if lanes meet where the source says, and may hang otherwise.

use super::{Id, LARGEST_GROUP};

#[derive(Clone, Copy, PartialEq)]
pub enum Lock {
    Break,
    ContinueThenBreak,
    Flag,
    Goto,
    /// Leaves an inner loop that can be unrolled, and the outer one, at once.
    Nested,
    /// Returns from a function of its own.
    Return {
        is_noinline: bool,
    },
}

const TAKE: &str = "!atomic_exchange_explicit(lock, 1, memory_order_acquire, memory_scope_device)";
const ADD_AND_RELEASE: &str =
    "totals[0] += v; atomic_store_explicit(lock, 0, memory_order_release, memory_scope_device);";

impl Lock {
    /// The function that [`Self::statement`] calls, if it calls one.
    pub fn function(self, kernel: &str, id: Id) -> Option<String> {
        let Self::Return { is_noinline } = self else { return None };
        let mark = if is_noinline { "NOINLINE " } else { "" };
        Some(format!(
            "{mark}void {kernel}_add{id}(global uint *totals, global atomic_uint *lock, uint v) {{
    for (;;) if ({TAKE}) {{ {ADD_AND_RELEASE} return; }}
}}"
        ))
    }

    pub fn statement(self, kernel: &str, id: Id) -> String {
        let section = |exit: &str| format!("if ({TAKE}) {{ {ADD_AND_RELEASE} {exit} }}");
        let goto = section(&format!("goto added{id};"));
        match self {
            Self::Break => format!("while (true) {}", section("break;")),
            Self::ContinueThenBreak => {
                format!("for (;;) {{ if (!{TAKE}) continue; {ADD_AND_RELEASE} break; }}")
            }
            Self::Flag => format!("for (bool added = false; !added;) {}", section("added = true;")),
            Self::Goto => format!("for (;;) {goto}\nadded{id}:;"),
            Self::Nested => format!("for (;;) for (int t = 0; t < 2; t++) {goto}\nadded{id}:;"),
            Self::Return { .. } => format!("{kernel}_add{id}(totals, lock, v);"),
        }
    }
}

/// All lanes of a sub-group read `next` while its first holds a lock. The order of the sub-groups
/// is open, but each ticket is drawn once in each work-group.
pub fn tickets() -> String {
    format!(
        "local atomic_uint turn;
local uint next;
const bool leads = get_sub_group_local_id() == 0;
if (get_local_id(0) == 0) {{ atomic_init(&turn, 0); next = 0; }}
barrier(CLK_LOCAL_MEM_FENCE);
if (leads) while (atomic_exchange_explicit(&turn, 1, memory_order_acquire, memory_scope_work_group)) {{}}
sub_group_barrier(CLK_LOCAL_MEM_FENCE);
const uint ticket = next;
sub_group_barrier(CLK_LOCAL_MEM_FENCE);
if (leads) {{
    next = ticket + 1;
    atomic_store_explicit(&turn, 0, memory_order_release, memory_scope_work_group);
}}
barrier(CLK_LOCAL_MEM_FENCE);
if (leads) atomic_inc(totals + 1 + ticket % {LARGEST_GROUP});"
    )
}
