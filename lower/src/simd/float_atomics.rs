//! Turns the compare-and-exchange by which OpenCL C adds floats into one atomic addition.
//!
//! ```text
//! do { old = seen; seen = cmpxchg(p, old, old + x); } while (seen != old)   =>   old = atomic_fadd(p, x)
//! ```
//!
//! In a step, all lanes read before any writes, so of those with one address only one a round would
//! succeed. The addition is the order of events in which each succeeds at its first attempt.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Uses};
use trefoil_nir::{AluOp, AtomicOp, Block, Function, MemoryOrder, Op, Terminator, Value, Values};

/// How many instructions back an attempt is followed, which keeps the pass linear.
const MOST_LENGTH: usize = 64;

pub fn fuse_float_additions(func: &mut Function) -> bool {
    if !func.insts().any(|inst| is_compare_exchange(func, inst)) {
        return false;
    }
    let (flow, uses) = (ControlFlow::new(func), Uses::new(func));
    let mut replaced = FxHashMap::default();
    for block in func.blocks.keys() {
        let attempts: Vec<_> = (0..func.blocks[block].insts.len())
            .filter_map(|position| Attempt::at(func, &uses, block, position))
            .filter(|attempt| attempt.follows_its_load(func) || attempt.is_retried(func, &flow))
            .collect();
        for Attempt { exchange, expected, sum, addend, .. } in attempts {
            let mut op = func.op(exchange);
            if let Op::Atomic(_, _, atomic) = &mut op {
                atomic.op = AtomicOp::FAdd;
            }
            let mut args = Values::from_elem(addend, 1);
            args.extend_from_slice(&func.args(exchange)[2..]);
            func.redefine(exchange, op, func.ty(exchange), &args);
            // The addition is now what reads the old value.
            func.blocks[block].insts.retain(|&inst| inst != sum && inst != expected);
            replaced.insert(expected, exchange);
        }
    }
    func.replace_uses(|value| replaced.get(&value).copied().unwrap_or(value));
    !replaced.is_empty()
}

fn is_compare_exchange(func: &Function, inst: Value) -> bool {
    matches!(func.op(inst), Op::Atomic(_, _, atomic) if atomic.op == AtomicOp::CompareExchange)
}

/// `exchange = cmpxchg(place, expected, expected + addend)`, before which nothing else needs `expected`.
struct Attempt {
    block: Block,
    exchange: Value,
    expected: Value,
    sum: Value,
    addend: Value,
}

impl Attempt {
    fn at(func: &Function, uses: &Uses, block: Block, position: usize) -> Option<Self> {
        let insts = &func.blocks[block].insts;
        let exchange = insts[position];
        let &[sum, expected, ref place @ ..] = func.args(exchange) else { return None };
        if !is_compare_exchange(func, exchange) || place.contains(&expected) {
            return None;
        }
        let addend = match func.as_alu(sum, AluOp::FAdd)? {
            [first, second] if first == second => return None,
            [own, other] | [other, own] if own == expected => other,
            _ => return None,
        };
        // What runs from where `expected` is read, or else from the top of the block.
        let earlier = insts[..position].iter().rev().take_while(|&&inst| inst != expected);
        let between: Vec<_> = earlier.take(MOST_LENGTH).copied().collect();
        let is_harmless = |&inst: &Value| {
            inst == sum || !(has_effect(func, inst) || func.args(inst).contains(&expected))
        };
        let is_alone = between.len() < MOST_LENGTH
            && between.contains(&sum)
            && between.iter().all(is_harmless)
            && uses.users(sum) == [exchange]
            && !uses.steers_or_is_returned(sum);
        is_alone.then_some(Self { block, exchange, expected, sum, addend })
    }

    /// Whether `expected` has just been read from the same place.
    fn follows_its_load(&self, func: &Function) -> bool {
        let place =
            |inst| func.memory_access(inst).map(|at| (at.space, at.base, at.offset, at.size));
        let reads = match func.op(self.expected) {
            Op::Load(..) => true,
            Op::Atomic(_, _, atomic) => {
                atomic.op == AtomicOp::Load && atomic.order == MemoryOrder::Relaxed
            }
            _ => false,
        };
        reads
            && place(self.expected) == place(self.exchange)
            && func.blocks[self.block].insts.contains(&self.expected)
    }

    /// Whether the block is a loop that does nothing but try again with what the exchange saw.
    fn is_retried(&self, func: &Function, flow: &ControlFlow) -> bool {
        let data = &func.blocks[self.block];
        let (Some(id), Terminator::Branch(test, edges)) =
            (flow.loops.headed_by(self.block), &data.terminator)
        else {
            return false;
        };
        let (on_success, mut on_failure) = match func.op(*test) {
            Op::Alu(AluOp::IEq) => (&edges[0], &edges[1]),
            Op::Alu(AluOp::INe) => (&edges[1], &edges[0]),
            _ => return false,
        };
        let latch = &func.blocks[on_failure.target];
        if let (Terminator::Jump(back), true) = (&latch.terminator, latch.insts.is_empty()) {
            on_failure = back;
        }
        data.phis[..] == [self.expected]
            && [self.expected, self.exchange].iter().all(|value| func.args(*test).contains(value))
            && !flow.loops.contains(id, on_success.target)
            && on_failure.target == self.block
            && on_failure.args[..] == [self.exchange]
            && data.insts.iter().all(|&inst| inst == self.exchange || !has_effect(func, inst))
    }
}

/// Whether `inst` does more than compute, or read memory that stays the same.
fn has_effect(func: &Function, inst: Value) -> bool {
    match func.op(inst) {
        Op::Load(_, access) => access.is_volatile(),
        op => !op.is_pure(),
    }
}
