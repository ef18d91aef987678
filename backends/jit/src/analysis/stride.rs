//! Which integers count up evenly from lane to lane.
//!
//! Many only do so most of the time: an `int` index unless it wraps, a clamped one away from the
//! edges. They get a stride too, and a [`Guard`]: a scalar test that says when the stride holds.
//!
//! The invariant: where a value's guard and those of its operands hold, lane `n` has the first lane's
//! value plus `n * step`, whether or not that lane is active. With 16 lanes:
//!
//! ```text
//! id   = local_id.x         step 1, always
//! i    = id + start         step 1, always: 32 bits wrap alike in every lane
//! near = imin(i, last)      step 1, if lanes 0 and 15 end up 15 apart
//! wide = i2i(near)          step 1, if that holds and near <= INT_MAX - 15
//! at   = wide * 4           step 4, likewise
//! ```
//!
//! So a load at `at` is one vector load behind scalar tests, and a gather only at the edge.

use trefoil_nir::AluOp::{
    IAdd, IAnd, IDiv, IMax, IMin, IMul, IOr, IRem, IShl, IShr, ISub, IXor, Select, UDiv, UMax,
    UMin, URem, UShr,
};
use trefoil_nir::{AluFlags, AluOp, NumberKind, Op, SecondaryMap, SystemValue, Value};

use super::Stepped;
use crate::plan::Layout;

/// How often a stride holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Always,
    /// Unless an integer wraps between the first lane and the last.
    AlmostAlways,
    /// Often enough to test for.
    Often,
}

/// Lane `n` holds the first lane's value plus `n * step`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stride {
    pub step: i64,
    pub certainty: Certainty,
}

/// What must be true, besides the guards of its operands, for a result to have its stride.
#[derive(Clone, Copy)]
pub enum Guard {
    None,
    /// The operand does not wrap across the lanes.
    NoWrap {
        operand: Value,
        signed: bool,
    },
    /// Nor that, and the first and last result are as far apart as the stride says. The operation
    /// is one where the lanes between them then follow.
    Ends {
        operand: Value,
        signed: bool,
    },
    /// The operand's lanes count up in just the bits of `field`, and the other operand has `other`
    /// in those bits.
    Field {
        operand: Value,
        field: u64,
        other: u64,
    },
}

pub struct Strides(SecondaryMap<Value, Option<(Stride, Guard)>>);

impl Strides {
    /// Starts from the best guess for each phi, and weakens it until every edge agrees.
    pub fn new(code: &Stepped<'_>) -> Self {
        let func = code.func;
        let mut this = Self(SecondaryMap::new());
        let mut is_guessed: SecondaryMap<Value, bool> = SecondaryMap::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (block, data) in &func.blocks {
                for &inst in data.insts.iter().filter(|&&inst| code.is_varying(inst)) {
                    this.0[inst] = this.derive(code, inst);
                }
                for edge in data
                    .terminator
                    .edges()
                    .iter()
                    .filter(|edge| !code.divergence.is_join(edge.target))
                {
                    for (&phi, &arg) in func.blocks[edge.target].phis.iter().zip(&edge.args) {
                        let (old, incoming) = (this.of(code, phi), this.of(code, arg));
                        let was_guessed = std::mem::replace(&mut is_guessed[phi], true);
                        let new = if was_guessed { meet(old, incoming) } else { incoming };
                        changed |= code.is_varying(phi) && edge.target <= block && new != old;
                        this.0[phi] = new.map(|stride| (stride, Guard::None));
                    }
                }
            }
        }
        this
    }

    /// A uniform value has a step of zero.
    pub fn of(&self, code: &Stepped<'_>, value: Value) -> Option<Stride> {
        if !code.is_varying(value) {
            return Some(Stride { step: 0, certainty: Certainty::Always });
        }
        self.0[value].map(|known| known.0)
    }

    pub fn guard(&self, value: Value) -> Guard {
        self.0[value].map_or(Guard::None, |known| known.1)
    }

    fn derive(&self, code: &Stepped<'_>, inst: Value) -> Option<(Stride, Guard)> {
        let (func, args) = (code.func, code.func.args(inst));
        let mut certainty = Certainty::Always;
        let mut steps = [0; 3];
        for (step, &arg) in steps.iter_mut().zip(args) {
            let stride = self.of(code, arg)?;
            (*step, certainty) = (stride.step, certainty.max(stride.certainty));
        }
        let ty = Some(func.ty(inst)).filter(|ty| ty.bits() >= 8 && !ty.is_vector())?;
        let all_lanes = u64::from(code.plan.width - 1);
        let (step, guard) = match func.op(inst) {
            Op::System(SystemValue::LocalId(_)) if code.plan.layout != Layout::Packed => {
                (1, Guard::None)
            }
            Op::System(SystemValue::SubGroupLane) => (1, Guard::None),
            Op::Convert(conversion) if conversion.is_resize() => {
                let (operand, signed) = (args[0], conversion.from == NumberKind::Int);
                let extends = ty.bits() > func.ty(operand).bits();
                let is_safe = !extends || cannot_wrap(code, operand, steps[0], signed);
                (steps[0], if is_safe { Guard::None } else { Guard::NoWrap { operand, signed } })
            }
            Op::Alu(_) if code.plan.lane_bits_kept(func, inst) == Some(all_lanes) => {
                (1, Guard::None)
            }
            Op::Alu(op) => arithmetic(code, op, args, steps)?,
            _ => return None,
        };
        let (operand, own) = match guard {
            Guard::None => (inst, Certainty::Always),
            Guard::NoWrap { operand, .. } => (operand, Certainty::AlmostAlways),
            Guard::Ends { operand, .. } | Guard::Field { operand, .. } => {
                (operand, Certainty::Often)
            }
        };
        // A guard can only see one wrap, so the lanes must span less than the type.
        let span = steps
            .iter()
            .map(|step| step.unsigned_abs())
            .max()?
            .checked_mul(code.plan.width.into())?;
        let stride = Stride { step: ty.sign_extend(step as u64), certainty: certainty.max(own) };
        (own == Certainty::Always || span <= func.ty(operand).sign_bit()).then_some((stride, guard))
    }
}

fn meet(a: Option<Stride>, b: Option<Stride>) -> Option<Stride> {
    let (a, b) = a.zip(b).filter(|(a, b)| a.step == b.step)?;
    Some(Stride { certainty: a.certainty.max(b.certainty), ..a })
}

fn cannot_wrap(code: &Stepped<'_>, value: Value, step: i64, signed: bool) -> bool {
    let greatest = code.func.ty(value).mask() >> u32::from(signed);
    let last = || {
        code.upper_bound(value).saturating_add((step as u64).saturating_mul(code.plan.width.into()))
    };
    step == 0 || (step > 0 && last() < greatest)
}

fn arithmetic(
    code: &Stepped<'_>,
    op: AluOp,
    args: &[Value],
    steps: [i64; 3],
) -> Option<(i64, Guard)> {
    let func = code.func;
    let exactly = |step| Some((step, Guard::None));
    let constant = args.get(1).and_then(|&second| func.as_const(second));
    // The one operand that moves, for the operations where it may be either.
    let (operand, other, step) = match (args, steps) {
        (&[_, _, _], [0, a, b]) if op == Select && a == b => return exactly(a),
        (&[_, _], [a, b, _]) if op == IAdd => return exactly(a.wrapping_add(b)),
        (&[_, _], [a, b, _]) if op == ISub => return exactly(a.wrapping_sub(b)),
        (_, [0, 0, 0]) if !op.flags().contains(AluFlags::EXPENSIVE) => return exactly(0),
        (&[first, second], [step, 0, _]) => (first, second, step),
        (&[first, second], [0, step, _]) if op.flags().contains(AluFlags::COMMUTATIVE) => {
            (second, first, step)
        }
        _ => return None,
    };
    let ends = |result| {
        Some((
            result,
            Guard::Ends { operand, signed: matches!(op, IMin | IMax | IDiv | IRem | IShr) },
        ))
    };
    let width = u64::from(code.plan.width);
    let span = step.unsigned_abs().saturating_mul(width);
    match op {
        IMul => exactly(step.wrapping_mul(constant? as i64)),
        IShl => exactly(step.wrapping_shl(constant? as u32 % func.ty(operand).bits())),
        IMin | IMax | UMin | UMax => ends(step),
        IRem | URem if constant.is_none_or(|divisor| divisor >= span) => ends(step),
        IDiv | UDiv if constant.is_none_or(|divisor| divisor >= span) => ends(0),
        IShr | UShr if constant.is_none_or(|count| count >= u64::from(span.max(1).ilog2())) => {
            ends(0)
        }
        IAnd | IOr | IXor if step > 0 && step.unsigned_abs().is_power_of_two() => {
            let field = (width - 1).checked_mul(step as u64)?;
            let keeps = if op == IAnd { field } else { 0 };
            match func.as_const(other).map(|bits| bits & field) {
                Some(0) if op == IAnd => Some((0, Guard::Field { operand, field, other: 0 })),
                _ if op != IAnd && code.upper_bound(other) < step as u64 => exactly(step),
                Some(bits) if bits != keeps => None,
                _ => Some((step, Guard::Field { operand, field, other: keeps })),
            }
        }
        _ => None,
    }
}
