//! How much a function gives LLVM to do, and where to cut one that would give it too much at once.

use rustc_hash::FxHashSet;
use trefoil_nir::analysis::ControlFlow;
use trefoil_nir::{Block, Function, Op, Value};

/// What an access or a block costs LLVM, in operations of plain arithmetic: each is several blocks.
const BRANCH_WEIGHT: usize = 20;

/// The weight of a part: small enough for LLVM's time to be linear, large enough to make calls rare.
const PART_WEIGHT: usize = 64 * BRANCH_WEIGHT;

/// In operations of plain arithmetic.
pub fn weight(func: &Function) -> usize {
    func.blocks.keys().map(|block| weight_of_block(func, block)).sum()
}

fn weight_of_block(func: &Function, block: Block) -> usize {
    BRANCH_WEIGHT
        + func.blocks[block].insts.iter().map(|&inst| weight_of(func, inst)).sum::<usize>()
}

fn weight_of(func: &Function, inst: Value) -> usize {
    match func.op(inst) {
        Op::Vec | Op::Extract(_) => 0,
        Op::Load(..) | Op::Store(..) | Op::Atomic(..) | Op::Probe(_) | Op::Call(_) => BRANCH_WEIGHT,
        _ => 1,
    }
}

/// In order, the blocks whose innermost loop fits a part. They are worth more code than the rest.
pub fn blocks_of_small_loops(func: &Function) -> Vec<Block> {
    let loops = ControlFlow::new(func).loops;
    let small: FxHashSet<_> = (loops.iter())
        .filter(|(_, data)| weight_of_blocks(func, &data.blocks) <= PART_WEIGHT)
        .map(|(id, _)| id)
        .collect();
    let is_hot = |&block: &Block| loops.innermost(block).is_some_and(|id| small.contains(&id));
    func.blocks.keys().filter(is_hot).collect()
}

fn weight_of_blocks(func: &Function, blocks: &[Block]) -> usize {
    blocks.iter().map(|&block| weight_of_block(func, block)).sum()
}

/// Where parts begin: each a block and the position of an instruction in it.
///
/// A loop that fits a part is never cut. One that does not has parts of its own, as
/// [`split_function`](crate::llvm::split_function) needs.
pub fn cuts(func: &Function) -> FxHashSet<(Block, usize)> {
    let mut cuts = FxHashSet::default();
    if weight(func) <= 2 * PART_WEIGHT {
        return cuts;
    }
    let loops = ControlFlow::new(func).loops;
    let is_large = |blocks: &[Block]| weight_of_blocks(func, blocks) > 2 * PART_WEIGHT;
    let large: FxHashSet<_> =
        loops.iter().filter(|(_, data)| is_large(&data.blocks)).map(|(id, _)| id).collect();

    let (mut filled, mut large_around) = (0, None);
    for (block, data) in &func.blocks {
        let around = loops.around(block).find(|id| large.contains(id));
        let may_cut_inside = loops.innermost(block) == around;
        let starts_loop = loops.headed_by(block).is_some_and(|id| loops[id].parent == around);
        let changes_loop = std::mem::replace(&mut large_around, around) != around;
        if changes_loop || (filled >= PART_WEIGHT && (may_cut_inside || starts_loop)) {
            cuts.insert((block, 0));
            filled = 0;
        }
        filled += BRANCH_WEIGHT;
        for (position, &inst) in data.insts.iter().enumerate() {
            let is_result = matches!(func.op(inst), Op::CallResult(_));
            if filled >= PART_WEIGHT && may_cut_inside && position > 0 && !is_result {
                cuts.insert((block, position));
                filled = 0;
            }
            filled += weight_of(func, inst);
        }
    }
    cuts
}
