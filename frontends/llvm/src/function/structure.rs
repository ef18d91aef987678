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
    let written: Vec<_> =
        source.blocks().filter_map(|block| Some((*blocks.get(&block)?, block.name()))).collect();
    let positions = written.iter().enumerate().map(|(at, (block, _))| (*block, at)).collect();
    let layout = Layout { flow: ControlFlow::new(func), written, positions };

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
}

impl Layout {
    /// The positions of the blocks that are written inside a loop.
    fn extent(&self, data: &LoopData) -> Option<Range<usize>> {
        let first = *self.positions.get(&data.header)?;
        let last_latch = *data.blocks.iter().filter_map(|block| self.positions.get(block)).max()?;
        if starts_statement(&self.written[first].1).is_none() {
            return Some(first..last_latch + 1);
        }
        let dominates = |a, b| self.flow.dominators.dominates(a, b);
        let mut inner: Vec<(&str, Block)> = Vec::new();
        for (at, (block, name)) in self.written.iter().enumerate().skip(first + 1) {
            inner.extend(starts_statement(name).map(|keyword| (keyword, *block)));
            let mut ends_loop = false;
            if let Some(keyword) = ends_statement(name) {
                match inner.iter().rposition(|open| open.0 == keyword && dominates(open.1, *block))
                {
                    Some(depth) => inner.truncate(depth),
                    None => ends_loop = true,
                }
            }
            // Of clang's names only `return` lacks a dot, as every label does.
            let is_elsewhere = !name.contains('.') || !dominates(data.header, *block);
            if at > last_latch && (ends_loop || is_elsewhere) {
                return Some(first..at);
            }
        }
        Some(first..self.written.len())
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
