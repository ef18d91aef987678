//! Finds the branches and loops that fit a pass.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Scalar, defining_blocks};
use trefoil_nir::{Block, EntityRef, PassLimits, SecondaryMap, Value};

use super::node::Node;
use super::scalar_map::ScalarMap;
use crate::resources::counted::{Cost, Counted, is_given, words};
use crate::resources::{Usage, vectors};

/// Control flow with one way in and one way out: the terminator of `start`, the blocks after it up
/// to `last`, and the phis of `exit`.
#[derive(Clone, Copy, Debug)]
pub struct Construct {
    pub start: Block,
    pub last: Block,
    pub exit: Block,
    /// Whether `exit` comes next, and nothing else leads there.
    pub is_closed: bool,
    /// No fewer than the words that its own values take at any one time.
    pub registers: u32,
}

impl Construct {
    pub fn inner(self) -> impl Iterator<Item = Block> {
        (self.start.index() + 1..=self.last.index()).map(Block::new)
    }
}

pub struct Finder<'a> {
    counted: &'a Counted<'a>,
    flow: &'a ControlFlow,
    limits: &'a PassLimits,
    homes: SecondaryMap<Value, Block>,
    /// For the instructions of each block. `None` where there is a barrier, which only a kernel's
    /// own function can wait at.
    costs: SecondaryMap<Block, Option<Cost>>,
    /// The last block whose own work reads each scalar.
    last_user: ScalarMap<Option<Block>>,
}

impl<'a> Finder<'a> {
    /// The blocks must be in execution order.
    pub fn new(counted: &'a Counted<'a>, flow: &'a ControlFlow, limits: &'a PassLimits) -> Self {
        let func = counted.func;
        let (mut costs, mut last_user) = (SecondaryMap::new(), ScalarMap::new(func));
        // The entry is inside no construct, and comes after none.
        for (block, data) in func.blocks.iter().skip(1) {
            let mut cost = Cost::default();
            data.insts.iter().for_each(|&inst| cost += counted.cost(inst));
            let waits = data.insts.iter().any(|&inst| func.op(inst).is_group_barrier());
            costs[block] = (!waits).then_some(cost);
            let operands = data.insts.iter().flat_map(|&inst| counted.operands(inst));
            for operand in operands.chain(counted.operands_of_leaving(block)) {
                if operand.is_counted {
                    last_user[operand.scalar] = Some(block);
                }
            }
        }
        Self { counted, flow, limits, homes: defining_blocks(func), costs, last_user }
    }

    /// The smallest construct that starts with the terminator of `start`, if a pass can hold it.
    pub fn fitting_at(&self, start: Block) -> Option<Construct> {
        let mut construct = self.scan(start)?;
        let (registers, result_words) = self.pressure(construct);
        construct.registers = registers;
        let node = Node::of_construct(self.counted, construct);
        // Where the operands will have been saved is not known yet: at worst, each on its own.
        let buffers = node.operands.iter().filter(|operand| operand.is_counted).count() as u32;
        let usage = Usage {
            instructions: node.cost.instructions,
            registers,
            reads: node.cost.reads,
            inputs: buffers + vectors(node.arguments.iter().map(|argument| argument.1).sum()),
            outputs: node.cost.stores + vectors(result_words),
        };
        usage.excess(self.limits).is_none().then_some(construct)
    }

    /// Whether some blocks are within the limits on what simply adds up.
    pub fn may_fit(&self, blocks: &[Block]) -> bool {
        blocks.iter().try_fold(Cost::default(), |sum, &block| self.with_block(sum, block)).is_some()
    }

    fn with_block(&self, mut sum: Cost, block: Block) -> Option<Cost> {
        sum += self.costs[block]?;
        sum += self.counted.cost_of_leaving(block);
        let Cost { instructions, reads, stores: outputs } = sum;
        let usage = Usage { instructions, reads, outputs, ..Usage::default() };
        usage.excess(self.limits).is_none().then_some(sum)
    }

    /// For a loop's header, the block that goes back to it.
    fn latch(&self, block: Block) -> Option<Block> {
        self.flow.loops.headed_by(block)?;
        self.flow.cfg.predecessors(block).iter().copied().max()
    }

    /// Takes blocks in order until all ways have come together. Giving up at the limits keeps this short.
    fn scan(&self, start: Block) -> Option<Construct> {
        let (blocks, ControlFlow { cfg, dominators, .. }) = (&self.counted.func.blocks, self.flow);
        let mut ahead = BTreeSet::new();
        let (mut last, mut loops_end) = (start, start);
        let mut cost = self.counted.cost_of_leaving(start);
        loop {
            for target in blocks[last].terminator.successors() {
                if target <= start {
                    return None;
                }
                ahead.extend((target > last).then_some(target));
            }
            let next = ahead.pop_first()?;
            let follows = next.index() == last.index() + 1;
            if ahead.is_empty() && last >= loops_end && self.latch(next).is_none() {
                let is_closed = follows
                    && dominators.dominates(start, next)
                    && cfg.predecessors(next).iter().all(|from| (start..=last).contains(from));
                let is_plain_jump = last == start && blocks[start].terminator.selector().is_none();
                let construct = Construct { start, last, exit: next, is_closed, registers: 0 };
                return (!is_plain_jump).then_some(construct);
            }
            if !follows || !dominators.dominates(start, next) {
                return None;
            }
            cost = self.with_block(cost, next)?;
            (last, loops_end) = (next, loops_end.max(self.latch(next).unwrap_or(start)));
        }
    }

    /// A bound on the words live inside, and the words that are still needed afterwards. As in a
    /// linear scan, a scalar is live from its definition to its last use, and through any loop that
    /// uses it from outside.
    fn pressure(&self, construct: Construct) -> (u32, u32) {
        let (counted, func, loops) = (self.counted, self.counted.func, &self.flow.loops);
        let is_inner = |block: Block| construct.start < block && block <= construct.last;
        let mut until: FxHashMap<Scalar, (Block, usize)> = FxHashMap::default();
        for block in construct.inner() {
            let insts = func.blocks[block].insts.iter().zip(1..);
            let reads =
                insts.flat_map(|(&inst, at)| counted.operands(inst).map(move |it| (it, at)));
            let leaving = counted.operands_of_leaving(block).map(|it| (it, usize::MAX));
            for (operand, at) in reads.chain(leaving).filter(|read| read.0.is_counted) {
                let (value, home) = (operand.scalar.0, self.homes[operand.scalar.0]);
                if is_inner(home) && !is_given(func.op(value)) {
                    let entered = loops.entered_after(home, block);
                    let latch = entered.and_then(|id| self.latch(loops[id].header));
                    let end = latch.map_or((block, at), |latch| (latch, usize::MAX));
                    until
                        .entry(operand.scalar)
                        .and_modify(|known| *known = end.max(*known))
                        .or_insert(end);
                }
            }
        }

        let (mut changes, mut result_words) = (Vec::new(), 0);
        for block in construct.inner() {
            let data = &func.blocks[block];
            let phis = data.phis.iter().map(|phi| (phi, 0));
            for (&value, at) in phis.chain(data.insts.iter().zip(1..)) {
                let components =
                    if is_given(func.op(value)) { 0 } else { func.ty(value).components() };
                for scalar in (0..components).map(|component| (value, component)) {
                    let size = words(func, scalar);
                    if self.last_user[scalar] > Some(construct.last) {
                        result_words += size;
                        changes.push(((block, at), i64::from(size)));
                    } else if let Some(&end) = until.get(&scalar) {
                        changes.extend([((block, at), i64::from(size)), (end, -i64::from(size))]);
                    }
                }
            }
        }
        // At one place, what ends sorts before what begins.
        changes.sort_unstable();
        let sums = changes.iter().scan(0, |sum, change| {
            *sum += change.1;
            Some(*sum as u32)
        });
        let phis = func.blocks[construct.exit].phis.iter().filter(|&&phi| counted.contains(phi));
        result_words += phis.map(|&phi| func.ty(phi).words()).sum::<u32>();
        (sums.fold(result_words, u32::max), result_words)
    }
}
