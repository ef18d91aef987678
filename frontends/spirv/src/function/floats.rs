//! Arithmetic on floats, as the entry point's controls and the instruction's decorations want it.

use spirv::{Decoration, GlslStd450Op, Op, OpenclStd100Op};
use trefoil_nir::{AluOp, Builder, Builtin, Operand, Rounding, Value, Values, float_value};

use super::rounding::{rounded, scaled};
use super::{Body, arithmetic, conversions, rounding_mode, sub_groups};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};
use crate::float_controls::allows_relaxing;

/// Builds the operations that one instruction is made of.
#[derive(Clone, Copy)]
pub(crate) struct Math<'b, 'f> {
    pub b: &'b Builder<'f>,
    /// Whether `lower` may merge them with their neighbours.
    pub is_relaxed: bool,
    pub rounding: Rounding,
}

impl Math<'_, '_> {
    pub fn alu(self, op: AluOp, operands: &[Operand]) -> Value {
        match AluOp::RELAXED.into_iter().find(|&(exact, _)| exact == op) {
            Some((_, relaxed)) if self.is_relaxed => self.b.alu(relaxed, operands),
            _ => rounded(self.b, self.rounding, op, operands),
        }
    }

    pub fn add(self, x: Value, y: Value) -> Value {
        self.alu(AluOp::FAdd, &[x.into(), y.into()])
    }

    pub fn sub(self, x: impl Into<Operand>, y: Value) -> Value {
        self.alu(AluOp::FSub, &[x.into(), y.into()])
    }

    pub fn mul(self, x: Value, y: impl Into<Operand>) -> Value {
        self.alu(AluOp::FMul, &[x.into(), y.into()])
    }

    /// The sum of `terms`, each times its component of `weights`.
    pub fn combine(self, terms: &[Value], weights: Value) -> Result<Value> {
        let weights = self.b.components(weights);
        let products = terms.iter().zip(&weights).map(|(&term, &weight)| self.mul(term, weight));
        let sum = products.reduce(|sum, product| self.add(sum, product));
        sum.filter(|_| terms.len() == weights.len())
            .ok_or_else(|| invalid!("its operands differ in size"))
    }

    pub fn dot(self, x: Value, y: Value) -> Result<Value> {
        self.combine(&self.b.components(x), y)
    }

    /// `call`, a call of a built-in, in this rounding mode. Most built-ins are allowed an error of
    /// some ulps whatever the mode, so only those that round correctly are made anew.
    pub fn round_builtin(self, builtin: Builtin, call: Value) -> Result<Value> {
        if self.rounding == Rounding::NearestEven {
            return Ok(call);
        }
        let b = self.b;
        Ok(match (builtin, &b.args(call)[..]) {
            (Builtin::Fma | Builtin::Mad, &[x, y, z]) => {
                self.alu(AluOp::FFma, &[x.into(), y.into(), z.into()])
            }
            (Builtin::Sqrt, &[x]) => self.alu(AluOp::FSqrt, &[x.into()]),
            (Builtin::Dot, &[x, y]) => self.dot(x, y)?,
            (Builtin::Fdim, &[x, y]) => b.select(b.fle(x, y), 0, self.sub(x, y)),
            (Builtin::Ldexp, &[x, power]) => scaled(b, self.rounding, [x, power], call),
            _ => call,
        })
    }
}

/// Turns a denormal into the zero of its sign.
pub(crate) fn flushed(b: &Builder, value: Value) -> Value {
    let bits = b.ty(value).bits();
    let fraction_bits = match bits {
        16 => 10,
        32 => 23,
        _ => 52,
    };
    let is_denormal = b.flt(b.fabs(value), float_value(bits, 1 << fraction_bits));
    b.select(is_denormal, b.fcopysign(0.0, value), value)
}

impl<'u, 'f> Body<'u, 'f, '_> {
    pub fn math(&self, inst: &Instruction) -> Math<'u, 'f> {
        let (unit, id) = (self.unit, inst.result);
        let controls = unit.controls.of(unit.types.float_bits(inst.result_type).unwrap_or(0));
        let stated = unit.annotations.operand(id, Decoration::FPRoundingMode);
        let rounding =
            stated.and_then(|mode| rounding_mode(mode).ok()).unwrap_or(controls.rounding);
        let is_relaxed = controls.is_relaxed
            && rounding == Rounding::NearestEven
            && !controls.flushes_denormals
            && !unit.annotations.has(id, Decoration::NoContraction)
            && unit.annotations.operand(id, Decoration::FPFastMathMode).is_none_or(allows_relaxing);
        Math { b: self.b, is_relaxed, rounding }
    }

    /// The engines' own sums and products, across lanes or in memory, only round to nearest.
    pub fn require_nearest(&self, inst: &Instruction) -> Result<()> {
        let rounds = matches!(
            inst.op,
            Op::GroupFAdd | Op::GroupNonUniformFAdd | Op::GroupNonUniformFMul | Op::AtomicFAddEXT
        );
        if rounds && self.math(inst).rounding != Rounding::NearestEven {
            return Err(unsupported!("Op{:?} in any rounding mode but RTE", inst.op));
        }
        Ok(())
    }

    /// Whether `inst` flushes its operands and results. One that only moves bits does not.
    pub(super) fn flushes(&self, inst: &Instruction) -> bool {
        use {GlslStd450Op as Glsl, OpenclStd100Op as Cl};
        match (inst.op, inst.operands) {
            _ if !self.unit.controls.flushes_any() => false,
            (Op::ExtInst, &[_, number, ..]) if self.unit.shader.is_some() => !matches!(
                Glsl::from_u32(number),
                Some(Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32)
            ),
            (Op::ExtInst, &[_, number, ..]) => !matches!(
                Cl::from_u32(number),
                Some(Cl::vloadn | Cl::vstoren | Cl::shuffle | Cl::shuffle2)
                    | Some(Cl::select | Cl::bitselect | Cl::printf)
            ),
            (Op::FMod | Op::OuterProduct | Op::MatrixTimesScalar, _) => true,
            (Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix, _) => true,
            (op, _) => {
                arithmetic::is_plain(op)
                    || conversions::conversion(op).is_some()
                    || sub_groups::combiner(op).is_some()
                    || crate::shader::derivative(op).is_some()
            }
        }
    }

    /// A float, flushed if the controls of its width say so.
    pub fn as_controlled(&self, value: Value) -> Value {
        let flushes = self.unit.controls.of(self.b.ty(value).bits()).flushes_denormals;
        if flushes { flushed(self.b, value) } else { value }
    }

    /// The same for each float among the parts of a value of type `ty`.
    pub(super) fn parts_as_controlled(&self, ty: Id, mut values: Values) -> Result<Values> {
        for (value, part) in values.iter_mut().zip(self.unit.types.parts(ty)?) {
            if part.is_float {
                *value = self.as_controlled(*value);
            }
        }
        Ok(values)
    }
}
