//! The GLSL.std.450 extended instructions.

use spirv::GlslStd450Op as Std;
use trefoil_nir::{Access, AluOp, Builtin, Type, Value, Values};

use super::fragment::{ACROSS, DOWN};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};
use crate::function::{Body, rounded, store_parts};

pub const NAME: &str = "GLSL.std.450";

/// The built-in that an instruction is, with the same operands.
fn same_builtin(op: Std) -> Option<Builtin> {
    use Builtin as B;
    Some(match op {
        Std::Round | Std::RoundEven => B::Rint,
        Std::FSign => B::Sign,
        Std::SAbs => B::SAbs,
        Std::InverseSqrt => B::Rsqrt,
        Std::SmoothStep => B::Smoothstep,
        Std::NMin => B::Fmin,
        Std::NMax => B::Fmax,
        Std::NClamp => B::Fclamp,
        Std::UMin => B::UMin,
        Std::UMax => B::UMax,
        Std::SMin => B::SMin,
        Std::SMax => B::SMax,
        Std::UClamp => B::UClamp,
        Std::SClamp => B::SClamp,
        // GLSL gives these the precision of their formulas, so they need not avoid overflow.
        Std::Length => B::FastLength,
        Std::Distance => B::FastDistance,
        Std::Normalize => B::FastNormalize,
        Std::Fract | Std::Modf | Std::Frexp | Std::Ldexp | Std::Pow => return None,
        _ => return Builtin::from_std_name(&format!("{op:?}").to_lowercase()),
    })
}

impl Body<'_, '_, '_> {
    pub(super) fn glsl_std(&self, inst: &Instruction) -> Result<Values> {
        let ([_, number], operands) = (inst.words()?, inst.words_from(2));
        let op =
            Std::from_u32(number).ok_or_else(|| invalid!("{NAME} has no instruction {number}"))?;
        let result = match op {
            Std::MatrixInverse => return self.inverse(inst),
            Std::ModfStruct | Std::FrexpStruct => {
                return Ok(self.split_float(op, operands)?.into_iter().collect());
            }
            Std::InterpolateAtCentroid | Std::InterpolateAtSample | Std::InterpolateAtOffset => {
                self.interpolate(op, inst)?
            }
            Std::Determinant => self.determinant(inst)?,
            Std::Modf | Std::Frexp => {
                let ([result, second], [.., pointer]) =
                    (self.split_float(op, operands)?, inst.words::<4>()?);
                let pointee = self.pointee(pointer)?;
                let second = self.b.i2i(self.unit.types.number(pointee)?.bits(), second);
                let access = Access::aligned(self.unit.types.get(pointee)?.align);
                store_parts(
                    self.b,
                    &self.unit.types.parts(pointee)?,
                    self.place(pointer)?,
                    &[second],
                    access,
                );
                result
            }
            _ if let Some(result) = self.common_function(op, inst)? => result,
            _ if let Some(result) = self.integer_function(op, inst)? => result,
            _ if let Some(result) = self.geometric_function(op, inst)? => result,
            _ if let Some(result) = self.packing_function(op, inst)? => result,
            _ if let Some(builtin) = same_builtin(op) => self.builtin(inst, builtin, operands)?,
            _ => return Err(unsupported!("`{op:?}`")),
        };
        Ok(Values::from_slice(&[result]))
    }

    fn common_function(&self, op: Std, inst: &Instruction) -> Result<Option<Value>> {
        let (b, math, operands) = (self.b, self.math(inst), inst.words_from(2));
        let extremum = |op, x: Value, y: Value| math.alu(op, &[x.into(), y.into()]);
        Ok(Some(match op {
            Std::FMin => self.floats(operands).map(|[x, y]| extremum(AluOp::FMin, x, y))?,
            Std::FMax => self.floats(operands).map(|[x, y]| extremum(AluOp::FMax, x, y))?,
            Std::FClamp => {
                let [x, low, high] = self.floats(operands)?;
                extremum(AluOp::FMin, extremum(AluOp::FMax, x, low), high)
            }
            Std::Fract => {
                let [x] = self.floats(operands)?;
                rounded(b, math.rounding, AluOp::FSub, &[x.into(), b.ffloor(x).into()])
            }
            Std::FMix => match self.floats(operands)? {
                [x, y, share] if math.is_relaxed && b.ty(x).bits() > 16 => b.flrp(x, y, share),
                [x, y, share] => math.add(math.mul(x, math.sub(1.0, share)), math.mul(y, share)),
            },
            // GLSL gives it the precision of this formula, which costs a third of an exact power.
            Std::Pow => {
                let [x, y] = self.floats(operands)?;
                let [wide_x, wide_y] = [x, y].map(|it| b.f2f(b.ty(it).bits().max(32), it));
                let of = |function, x| b.checked_builtin(function, b.ty(x), &[x]);
                b.f2f(
                    b.ty(x).bits(),
                    of(Builtin::Exp2, b.fmul(of(Builtin::Log2, wide_x)?, wide_y))?,
                )
            }
            Std::Ldexp => {
                let ([x], [.., exponent]) = (self.floats(operands)?, inst.words::<4>()?);
                let exponent = b.i2i(32, self.single(exponent)?);
                let call = b.checked_builtin(Builtin::Ldexp, b.ty(x), &[x, exponent])?;
                math.round_builtin(Builtin::Ldexp, call)?
            }
            _ => return Ok(None),
        }))
    }

    fn integer_function(&self, op: Std, inst: &Instruction) -> Result<Option<Value>> {
        if !matches!(op, Std::SSign | Std::FindILsb | Std::FindSMsb | Std::FindUMsb) {
            return Ok(None);
        }
        let (b, x) = (self.b, self.single(inst.words::<3>()?[2])?);
        let last = b.ty(x).bits() - 1;
        let result = match op {
            Std::SSign => b.imax(b.imin(x, 1), -1),
            Std::FindILsb => b.select(b.ieq(x, 0), -1, b.ctz(x)),
            Std::FindSMsb => b.isub(last, b.clz(b.ixor(x, b.ishr(x, last)))),
            _ => b.isub(last, b.clz(x)),
        };
        Ok(Some(b.i2i(self.unit.types.number(inst.result_type)?.bits(), result)))
    }

    /// Both results of `modf` or `frexp`.
    fn split_float(&self, op: Std, operands: &[Id]) -> Result<[Value; 2]> {
        let (b, [x]) = (self.b, self.floats(operands)?);
        let (function, second) = match op {
            Std::Modf | Std::ModfStruct => (Builtin::Modf, b.ty(x)),
            _ => (Builtin::Frexp, b.ty(x).with_bits(32)),
        };
        let size = second.bytes().next_power_of_two();
        let place = b.deref_var(b.add_variable(function.to_string(), size, size));
        let first = b.checked_builtin(function, b.ty(x), &[x, b.address_from_deref(place)])?;
        Ok([first, b.load_deref(second, place, Access::aligned(size))])
    }

    /// A pixel has one sample, at its centre.
    fn interpolate(&self, op: Std, inst: &Instruction) -> Result<Value> {
        let (b, [_, _, input]) = (self.b, inst.words()?);
        let [value] = self.load_through(input, self.pointee(input)?, &[])?[..] else {
            return Err(invalid!("%{input} does not point to a scalar or vector"));
        };
        if op != Std::InterpolateAtOffset {
            return Ok(value);
        }
        let [offset] = self.floats(inst.words_from(3))?;
        if b.ty(offset).components() != 2 || b.ty(value).element() < Type::B16 {
            return Err(invalid!("its operands have the wrong types"));
        }
        let distances = b.components(b.f2f(b.ty(value).bits(), offset));
        [ACROSS, DOWN].into_iter().zip(distances).try_fold(value, |sum, (direction, distance)| {
            Ok(b.ffma(self.slope(value, direction, false)?, distance, sum))
        })
    }
}
