//! The forms of a value: all its lanes, or just the first with a guard that the rest follow.

use smallvec::smallvec;
use trefoil_nir::{AluOp, NumberKind, Op, SystemValue, Value};

use super::function::{Parts, Translator};
use crate::analysis::{Certainty, Guard, Stride};
use crate::llvm::{Ir, Val};

/// A value that has a stride, as scalars.
#[derive(Clone, Copy)]
pub struct FirstLane {
    pub value: Val,
    /// Whether the other lanes follow by the stride. `None` if they always do.
    pub guard: Option<Val>,
}

/// Whether both hold, where `None` always does.
pub fn both(ir: &Ir, a: Option<Val>, b: Option<Val>) -> Option<Val> {
    a.into_iter().chain(b).reduce(|a, b| ir.and(a, b))
}

impl Translator<'_> {
    /// A scalar of the IR, in all lanes.
    pub fn get(&mut self, value: Value) -> Val {
        self.parts(value)[0]
    }

    pub fn get_int(&mut self, value: Value) -> Val {
        self.ir.as_int(self.get(value))
    }

    pub fn parts(&mut self, value: Value) -> Parts {
        let ty = self.func.ty(value);
        if let Some(bits) = self.func.as_const(value) {
            return smallvec![self.ir.int(ty.bits()).int(bits); ty.components()];
        }
        if !self.values[value].is_empty() {
            return self.values[value].clone();
        }
        let key = (value, self.ir.here());
        if !self.deferred.contains_key(&key) {
            let vector = match (self.stride(value), self.first_lanes[value]) {
                (Some(Stride { step, certainty: Certainty::Always }), Some(first)) => {
                    self.count_up(first.value, step)
                }
                _ => self.compute(value),
            };
            self.deferred.insert(key, vector);
        }
        smallvec![self.deferred[&key]]
    }

    /// An integer in 32 bits. Wider arithmetic that nothing else needs is done in those.
    pub fn get_narrow(&mut self, value: Value, extends_sign: bool) -> Val {
        let (func, args) = (self.func, self.func.args(value));
        if func.ty(value).bits() == 64 && self.demand.is_deferred(value) {
            match func.op(value) {
                Op::Convert(how) if how.is_resize() => {
                    return self.get_narrow(args[0], how.from == NumberKind::Int);
                }
                Op::Alu(op @ (AluOp::IAdd | AluOp::ISub | AluOp::IMul)) => {
                    let operands = [args[0], args[1]].map(|arg| self.get_narrow(arg, false));
                    return self.alu(op, &operands);
                }
                _ => {}
            }
        }
        self.ir.resize(self.get_int(value), 32, extends_sign)
    }

    /// `first`, `first + step`, and so on.
    pub fn count_up(&self, first: Val, step: i64) -> Val {
        let offsets = (0..u64::from(self.width())).map(|lane| lane.wrapping_mul(step as u64));
        self.ir.add(first, first.ty().ints(offsets))
    }

    pub fn stride(&self, value: Value) -> Option<Stride> {
        self.strides.of(&self.code, value)
    }

    /// Of a uniform value, or of one whose first lane is in demand.
    pub fn first_lane(&mut self, value: Value) -> FirstLane {
        self.first_lanes[value]
            .unwrap_or_else(|| FirstLane { value: self.get_int(value), guard: None })
    }

    pub fn derive_first_lane(&mut self, inst: Value) -> FirstLane {
        let (ir, args) = (self.ir, self.func.args(inst));
        if let Op::System(which) = self.func.op(inst) {
            let value = match which {
                SystemValue::LocalId(axis) => self.step.first_id[axis as usize],
                _ => ir.int(32).zero(),
            };
            return FirstLane { value, guard: None };
        }
        let operands: Vec<_> = args.iter().map(|&arg| self.first_lane(arg)).collect();
        let firsts: Parts = operands.iter().map(|operand| operand.value).collect();
        let value = ir.as_int(self.apply(inst, &firsts));
        let own = self.own_guard(inst, &firsts, value);
        FirstLane {
            value,
            guard: operands.iter().fold(own, |all, operand| both(ir, all, operand.guard)),
        }
    }

    fn own_guard(&self, inst: Value, firsts: &[Val], result: Val) -> Option<Val> {
        let ir = self.ir;
        let position = |operand| usize::from(self.func.args(inst)[0] != operand);
        let span = |value| {
            self.stride(value).map_or(0, |stride| stride.step) * i64::from(self.width() - 1)
        };
        let no_wrap = |operand, signed| {
            let (first, span) = (firsts[position(operand)], span(operand));
            let ty = self.func.ty(operand);
            let least = if signed { ty.sign_bit() } else { 0 };
            let [low, high] = match span {
                0.. => [first, first.ty().int(least.wrapping_sub(1).wrapping_sub(span as u64))],
                _ => [first.ty().int(least.wrapping_sub(span as u64)), first],
            };
            if signed { ir.sle(low, high) } else { ir.ule(low, high) }
        };
        Some(match self.strides.guard(inst) {
            Guard::None => return None,
            Guard::NoWrap { operand, signed } => no_wrap(operand, signed),
            Guard::Ends { operand, signed } => {
                let mut lasts = Parts::from(firsts);
                lasts[position(operand)] = ir.add(firsts[position(operand)], span(operand) as u64);
                let distance = ir.sub(self.apply(inst, &lasts), result);
                ir.and(no_wrap(operand, signed), ir.eq(distance, span(inst) as u64))
            }
            Guard::Field { operand, field, other } => {
                let mismatch = ir.xor(firsts[1 - position(operand)], other);
                ir.eq(ir.and(ir.or(firsts[position(operand)], mismatch), field), 0)
            }
        })
    }
}
