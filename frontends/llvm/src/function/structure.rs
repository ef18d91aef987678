//! Which blocks the source wrote inside each loop.
//!
//! clang lays out blocks in the order of the source, so a loop runs from its header to its last
//! latch. It may go on past that, as in `while (1) { if (busy) continue; work(); break; }`, and
//! then the names of the blocks tell where it ends. An optimiser merges and moves blocks, so
//! nothing is read from its output.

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
    let reachable = || source.blocks().filter(|block| blocks.contains_key(block));
    let written: Vec<_> = reachable().map(|block| (blocks[&block], block.name())).collect();
    let positions: FxHashMap<_, _> =
        written.iter().enumerate().map(|(at, (block, _))| (*block, at)).collect();
    let earliest_target = |block: llvm::Value<'m>| {
        let targets = block.terminator().successors().map(|target| positions[&blocks[&target]]);
        targets.min().unwrap_or(usize::MAX)
    };
    let earliest_targets = reachable().map(earliest_target).collect();
    let layout = Layout { flow: ControlFlow::new(func), written, positions, earliest_targets };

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

struct Layout {
    flow: ControlFlow,
    /// The blocks and their names, in the module's order.
    written: Vec<(Block, String)>,
    positions: FxHashMap<Block, usize>,
    /// For each position, the least one that its block leads to.
    earliest_targets: Vec<usize>,
}

impl Layout {
    /// The positions of the blocks that are written inside a loop.
    fn extent(&self, data: &LoopData) -> Option<Range<usize>> {
        let first = *self.positions.get(&data.header)?;
        let last_latch = *data.blocks.iter().filter_map(|block| self.positions.get(block)).max()?;
        let after_latches = last_latch + 1;
        let Some(keyword) = starts_statement(&self.written[first].1) else {
            return Some(first..after_latches);
        };
        let (end, ending) = self.statement_end(data.header, after_latches);
        // Of clang's names only `return` lacks a dot, as every label does.
        let Some(label) = (after_latches..end).find(|&at| !self.written[at].1.contains('.')) else {
            return Some(first..end);
        };
        // A label may follow a loop that has no end of its own, and then that end is another's.
        let is_own_end = ending == Some(keyword)
            && keyword != "do"
            && self.earliest_targets[label..end].iter().all(|&target| target >= first);
        Some(first..if is_own_end { end } else { label })
    }

    /// The first position from `start` on that cannot be inside the statement of `header`, and the
    /// keyword of the statement that ends there, if one does.
    ///
    /// No inner statement is open at `start`, since a `continue` in it would be its own.
    fn statement_end(&self, header: Block, start: usize) -> (usize, Option<&str>) {
        let dominates = |a, b| self.flow.dominators.dominates(a, b);
        let mut open: Vec<(&str, Block)> = Vec::new();
        for (at, (block, name)) in self.written.iter().enumerate().skip(start) {
            if !dominates(header, *block) {
                return (at, None);
            }
            let follows_condition = without_number(&self.written[at - 1].1) == "while.cond";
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
