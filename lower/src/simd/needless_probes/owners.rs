//! Proves that two accesses can only meet in one work-item, as `x[id]` and `x[id]` do.
//!
//! Offsets are taken modulo 2^32, so that `int` indices need no care about wrapping: two that differ
//! there differ.

use smallvec::SmallVec;
use trefoil_nir::{AluOp, Axis, Function, Op, Space, SystemValue, Value};

use super::Watching;

/// How many operations deep an offset is followed.
const DEPTH: u32 = 12;

/// `constant` plus the sum of ids, sizes and arguments, each times a factor.
#[derive(Clone, Default)]
pub struct Sum {
    terms: SmallVec<[(Op, i32); 4]>,
    constant: i32,
}

impl Sum {
    pub fn of(func: &Function, value: Value) -> Option<Self> {
        Self::within(func, value, DEPTH)
    }

    fn within(func: &Function, value: Value, depth: u32) -> Option<Self> {
        let ty = func.ty(value);
        if ty.bits() < 32 || ty.is_vector() {
            return None;
        }
        if let Some(bits) = func.as_const(value) {
            return Some(Self { constant: bits as i32, ..Self::default() });
        }
        let depth = depth.checked_sub(1)?;
        let operand = |position: usize| Self::within(func, func.args(value)[position], depth);
        Some(match func.op(value) {
            Op::System(SystemValue::SubGroupId | SystemValue::SubGroupLane) => return None,
            op @ (Op::System(_) | Op::LoadArg(_)) => {
                Self { terms: [(op, 1)][..].into(), constant: 0 }
            }
            Op::Convert(conversion) if conversion.is_resize() => operand(0)?,
            Op::Alu(AluOp::IAdd) => operand(0)?.plus(operand(1)?),
            Op::Alu(AluOp::ISub) => operand(0)?.plus(operand(1)?.times(-1)),
            Op::Alu(AluOp::IMul) => {
                let (first, second) = (operand(0)?, operand(1)?);
                match (first.as_constant(), second.as_constant()) {
                    (Some(factor), _) => second.times(factor),
                    (_, factor) => first.times(factor?),
                }
            }
            Op::Alu(AluOp::IShl) => {
                let count = func.as_const(func.args(value)[1]).filter(|&count| count < 32)?;
                operand(0)?.times(1 << count)
            }
            _ => return None,
        })
    }

    fn as_constant(&self) -> Option<i32> {
        self.terms.is_empty().then_some(self.constant)
    }

    fn times(mut self, factor: i32) -> Self {
        self.terms.iter_mut().for_each(|term| term.1 = term.1.wrapping_mul(factor));
        self.constant = self.constant.wrapping_mul(factor);
        self
    }

    fn plus(mut self, other: Self) -> Self {
        for (op, factor) in other.terms {
            match self.terms.iter_mut().find(|term| term.0 == op) {
                Some(term) => term.1 = term.1.wrapping_add(factor),
                None => self.terms.push((op, factor)),
            }
        }
        self.constant = self.constant.wrapping_add(other.constant);
        self
    }

    fn factor_of(&self, op: Op) -> i32 {
        self.terms.iter().find(|term| term.0 == op).map_or(0, |term| term.1)
    }

    fn has_same_terms(&self, other: &Self) -> bool {
        let mut terms = self.terms.iter().chain(&other.terms);
        terms.all(|&(op, _)| self.factor_of(op) == other.factor_of(op))
    }

    /// How far apart the offsets of any two work-items that share `space` are at least, if that is known.
    pub fn spacing(&self, space: Space, local_size: [u32; 3], watching: &Watching) -> Option<u64> {
        let factor = |which| self.factor_of(Op::System(which));
        let distance = |which| u64::from(factor(which).unsigned_abs());
        // Each id that differs between them, as its factor and how many values it has.
        let mut ids: SmallVec<[(u64, u64); 3]> = SmallVec::new();
        if space == Space::Local {
            for (axis, count) in
                Axis::ALL.into_iter().zip(local_size).filter(|&(_, count)| count > 1)
            {
                ids.push((distance(SystemValue::LocalId(axis)), count.into()));
            }
        } else {
            let (local, group) = (SystemValue::LocalId(Axis::X), SystemValue::GroupId(Axis::X));
            let is_global_id = factor(group) == factor(local).wrapping_mul(local_size[0] as i32);
            if !watching.is_one_row || !is_global_id {
                return None;
            }
            ids.push((distance(local), Watching::LONGEST_ROW));
        }
        // They must be the digits of one number, the next beginning where the last ends.
        ids.sort_unstable();
        let mut reach = 0;
        for &(distance, count) in &ids {
            if distance < reach {
                return None;
            }
            reach = distance * count;
        }
        (reach <= 1 << 32).then(|| ids.first().map_or(u64::MAX, |id| id.0))
    }

    /// With the other's accesses and its own of so many bytes: how wide a work-item's two are together.
    pub fn width_with(&self, bytes: u8, other: &Self, other_bytes: u8) -> Option<u64> {
        let ahead = i64::from(other.constant.wrapping_sub(self.constant));
        let width = i64::from(bytes).max(ahead + i64::from(other_bytes)) - ahead.min(0);
        self.has_same_terms(other).then_some(width as u64)
    }
}
