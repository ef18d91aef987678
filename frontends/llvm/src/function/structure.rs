//! Which blocks the source wrote inside each loop.
//!
//! clang lays out blocks in the order of the source, so a loop runs from its header to its last
//! latch. It may go on past that, as in `while (1) { if (busy) continue; work(); break; }`, and
//! then the names of the blocks tell where it ends. Lines and columns only settle where a label
//! is, since all of a macro has the same. An optimiser merges and moves blocks, so nothing is read
//! from its output.

use std::ops::Range;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Loop, LoopData};
use trefoil_nir::{Block, Function};

use crate::llvm;

/// `blocks` has the block of `func` at which each reachable one of `source` starts.
pub(super) fn mark_source_loops<'m>(
    func: &mut Function,
    source: llvm::Value<'m>,
    blocks: &FxHashMap<llvm::Value<'m>, Block>,
) {
    let is_from_clang = source.has_attribute("optnone") || source.entry_block().name() == "entry";
    if blocks.len() < 2 || !is_from_clang || source.has_unnamed_address() {
        return;
    }
    let describe = |source: llvm::Value<'m>| {
        Some(Written { block: *blocks.get(&source)?, name: source.name(), source })
    };
    let written: Vec<_> = source.blocks().filter_map(describe).collect();
    let positions = written.iter().enumerate().map(|(at, it)| (it.block, at)).collect();
    let layout = Layout { flow: ControlFlow::new(func), written, positions, blocks };

    let mut extents: FxHashMap<Loop, Range<usize>> = FxHashMap::default();
    for (id, data) in layout.flow.loops.iter() {
        // clang keeps variables in memory, so a phi is another sign of an optimiser.
        if func.blocks[data.header].phis.is_empty() {
            extents.extend(layout.extent(data).map(|extent| (id, extent)));
        }
    }
    func.mark_source_loops(&layout.flow, |id, block| {
        let Some(extent) = extents.get(&id) else { return true };
        // A block with no position continues the one before it.
        layout.positions.get(&block).is_some_and(|at| !extent.contains(at))
    });
}

struct Written<'m> {
    source: llvm::Value<'m>,
    name: String,
    block: Block,
}

struct Layout<'a, 'm> {
    flow: ControlFlow,
    /// The reachable blocks, in the module's order.
    written: Vec<Written<'m>>,
    positions: FxHashMap<Block, usize>,
    blocks: &'a FxHashMap<llvm::Value<'m>, Block>,
}

impl<'m> Layout<'_, 'm> {
    /// The positions of the blocks that are written inside a loop.
    fn extent(&self, data: &LoopData) -> Option<Range<usize>> {
        let first = *self.positions.get(&data.header)?;
        let last_latch = *data.blocks.iter().filter_map(|block| self.positions.get(block)).max()?;
        let Some(keyword) = starts_statement(&self.written[first].name) else {
            return Some(first..last_latch + 1);
        };
        // A label may follow a loop that has no end of its own, as only `goto` leaves it.
        let statement = self.written[last_latch].source.terminator().loop_statement();
        if let Some([start, end]) = statement.filter(|[start, end]| start < end) {
            let is_outside = |label: &Written| {
                let place = label.source.instructions().find_map(llvm::Value::debug_location);
                !place.is_some_and(|it| (start..=end).contains(&(it.line, it.column)))
            };
            return Some(first..self.statement_end(data.header, last_latch + 1, is_outside).0);
        }

        // With no places to go by, labels are inside if the loop's own end follows them.
        let (end, ending) = self.statement_end(data.header, last_latch + 1, |_| false);
        let (label, _) = self.statement_end(data.header, last_latch + 1, |_| true);
        let is_own_end = ending == Some(keyword)
            && keyword != "do"
            && !self.written[label..end].iter().any(|it| self.leads_before(it, first));
        Some(first..if is_own_end { end } else { label })
    }

    /// The first position from `start` on that cannot be inside the statement of `header`, and the
    /// keyword of the statement that ends there, if one does.
    ///
    /// No inner statement is open at `start`, since a `continue` in it would be its own.
    fn statement_end(
        &self,
        header: Block,
        start: usize,
        is_label_outside: impl Fn(&Written) -> bool,
    ) -> (usize, Option<&str>) {
        let dominates = |a, b| self.flow.dominators.dominates(a, b);
        let mut open: Vec<(&str, Block)> = Vec::new();
        for (at, written @ Written { block, name, .. }) in
            self.written.iter().enumerate().skip(start)
        {
            // Of clang's names only `return` lacks a dot, as every label does.
            let is_elsewhere =
                name == "return" || (!name.contains('.') && is_label_outside(written));
            if is_elsewhere || !dominates(header, *block) {
                return (at, None);
            }
            let follows_condition = without_number(&self.written[at - 1].name) == "while.cond";
            if let Some(keyword) = starts_statement(name).filter(|_| !follows_condition) {
                open.push((keyword, *block));
            }
            if let Some(keyword) = ends_statement(name) {
                let ended = open.iter().rposition(|it| it.0 == keyword && dominates(it.1, *block));
                match ended {
                    Some(depth) => open.truncate(depth),
                    None => return (at, Some(keyword)),
                }
            }
        }
        (self.written.len(), None)
    }

    fn leads_before(&self, from: &Written<'m>, position: usize) -> bool {
        let mut targets = from.source.terminator().successors();
        targets.any(|target| self.positions[&self.blocks[&target]] < position)
    }
}

/// The keyword of the loop statement that a block of this name may be the first of.
fn starts_statement(name: &str) -> Option<&'static str> {
    match without_number(name) {
        "for.cond" => Some("for"),
        // `while (1)` has no block for its condition.
        "while.cond" | "while.body" => Some("while"),
        "do.body" => Some("do"),
        _ => None,
    }
}

/// The keyword of the loop statement that a block of this name follows.
fn ends_statement(name: &str) -> Option<&str> {
    without_number(name).strip_suffix(".end").filter(|word| matches!(*word, "for" | "while" | "do"))
}

fn without_number(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}
