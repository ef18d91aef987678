//! The intrinsics of floats.

use trefoil_nir::{
    Access, AluOp, Builder, Builtin, Conversion, NumberKind, Rounding, Type, Value, Values,
    float_bits,
};

use crate::error::{Cause, Result};
use crate::function::arithmetic::{compare_floats, float_predicate};
use crate::function::{Body, Width, wide};
use crate::llvm::{self, Kind};
use crate::types::unsupported_type;

/// Which of two floats is wanted. Negative zero counts as less than positive zero.
#[derive(Clone, Copy)]
pub(in crate::function) enum Extreme {
    Least,
    Greatest,
}

impl Extreme {
    /// Ignores a NaN.
    fn of_numbers(self, b: &Builder, x: Value, y: Value) -> Value {
        // Equal floats differ at most in the sign of zero.
        match self {
            Self::Least => b.select(b.feq(x, y), b.ior(x, y), b.fmin(x, y)),
            Self::Greatest => b.select(b.feq(x, y), b.iand(x, y), b.fmax(x, y)),
        }
    }

    /// Gives a NaN if either is one.
    pub fn or_nan(self, b: &Builder, x: Value, y: Value) -> Value {
        let has_nan = b.ior(b.fne(x, x), b.fne(y, y));
        b.select(has_nan, b.fadd(x, y), self.of_numbers(b, x, y))
    }
}

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn float_intrinsic(
        &mut self,
        inst: llvm::Value<'m>,
        words: &[&str],
    ) -> Option<Result<Values>> {
        let bits = Width::of(inst).container();
        Some(match *words {
            ["is", "fpclass", ..] => self.classify(inst),
            ["fmuladd", ..] if !self.unit.requirements.allows_contraction() => {
                self.map(inst, |b, [x, y, z]| b.fadd(b.fmul(x, y), z))
            }
            ["fma" | "fmuladd", ..] => self.map(inst, |b, [x, y, z]| b.ffma(x, y, z)),
            ["minimum", ..] => self.map(inst, |b, [x, y]| Extreme::Least.or_nan(b, x, y)),
            ["maximum", ..] => self.map(inst, |b, [x, y]| Extreme::Greatest.or_nan(b, x, y)),
            ["minimumnum", ..] => self.map(inst, |b, [x, y]| Extreme::Least.of_numbers(b, x, y)),
            ["maximumnum", ..] => self.map(inst, |b, [x, y]| Extreme::Greatest.of_numbers(b, x, y)),

            ["fptosi", "sat", ..] => self.saturating_cast(inst, NumberKind::Int),
            ["fptoui", "sat", ..] => self.saturating_cast(inst, NumberKind::Uint),
            ["lround" | "llround", ..] => self.round_to_integer(inst, Builtin::Round),
            ["lrint" | "llrint", ..] => self.round_to_integer(inst, Builtin::Rint),
            ["convert", "to" | "from", "fp16", ..] => self.map(inst, |b, [x]| b.f2f(bits, x)),
            ["fptrunc", "round", ..] => stated_rounding(inst)
                .and_then(|rounding| self.convert(inst, Conversion::FLOAT.rounded(rounding))),

            ["ldexp", ..] => self.with_exponent(inst, Builtin::Ldexp),
            ["powi", ..] => self.with_exponent(inst, Builtin::Pown),
            [name @ ("frexp" | "modf" | "sincos" | "sincospi"), ..] => self.two_results(inst, name),
            [name, ..] if let Some(builtin) = unary_function(name) => {
                self.map(inst, |b, [x]| b.builtin(builtin, b.ty(x), &[x]))
            }
            [name, ..] if let Some(builtin) = binary_function(name) => {
                self.map(inst, |b, [x, y]| b.builtin(builtin, b.ty(x), &[x, y]))
            }
            _ => return None,
        })
    }

    /// An operation that also states a rounding mode, and whether exceptions matter. A kernel can
    /// neither change the mode nor see an exception.
    pub(super) fn constrained(
        &mut self,
        inst: llvm::Value<'m>,
        words: &[&str],
    ) -> Option<Result<Values>> {
        use NumberKind::{Float, Int, Uint};
        let rounding = match stated_rounding(inst) {
            Ok(rounding) => rounding,
            Err(cause) => return Some(Err(cause)),
        };
        let name = *words.first()?;
        Some(match name {
            "fptrunc" | "fpext" => self.convert(inst, Conversion::FLOAT.rounded(rounding)),
            "sitofp" => self.convert(inst, Conversion::new(Int, Float).rounded(rounding)),
            "uitofp" => self.convert(inst, Conversion::new(Uint, Float).rounded(rounding)),
            "fptosi" => self.convert(inst, Conversion::new(Float, Int)),
            "fptoui" => self.convert(inst, Conversion::new(Float, Uint)),
            _ if rounding != Rounding::NearestEven => {
                Err(Cause::unsupported(format!("`{name}` in the rounding mode `{rounding}`")))
            }
            "fadd" => self.binary(inst, AluOp::FAdd),
            "fsub" => self.binary(inst, AluOp::FSub),
            "fmul" => self.binary(inst, AluOp::FMul),
            "fdiv" => self.binary(inst, AluOp::FDiv),
            "frem" => self.binary(inst, AluOp::FRem),
            "fcmp" | "fcmps" => {
                let predicate = float_predicate(&inst.operand(2).metadata_string()?)?;
                self.map(inst, |b, [x, y]| compare_floats(b, predicate, x, y))
            }
            _ => return self.float_intrinsic(inst, words),
        })
    }

    /// Each class is one interval of the bit patterns of a magnitude, for one sign or both.
    fn classify(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let wanted = inst.operand(1).constant_bits().unwrap_or(0);
        let bits = Width::of(inst.operand(0)).0;
        let (sign, infinity) = (1 << (bits - 1), float_bits(bits, f64::INFINITY));
        let normal = infinity & infinity.wrapping_neg();
        let quiet = infinity | normal >> 1;
        let finite = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let negative =
            finite.iter().rev().map(|range| (sign + range.start, range.end - range.start));
        let positive = finite.iter().map(|range| (range.start, range.end - range.start));
        let nans = [(infinity + 1, quiet - infinity - 1), (quiet, sign - quiet)];
        let classes: Vec<_> = nans.into_iter().chain(negative).chain(positive).collect();
        self.map(inst, |b, [x]| {
            let chosen = classes.iter().enumerate().filter(|(class, _)| wanted >> class & 1 == 1);
            chosen.fold(b.constant(b.ty(x).with_bits(1), 0), |found, (class, &(start, count))| {
                let pattern = if class < nans.len() { b.iand(x, sign - 1) } else { x };
                b.ior(found, b.ult(b.isub(pattern, start), count))
            })
        })
    }

    fn saturating_cast(&mut self, inst: llvm::Value<'m>, to: NumberKind) -> Result<Values> {
        let how = Conversion::new(NumberKind::Float, to);
        if wide::is_wide(inst.ty()) {
            return self.wide_convert(inst, how);
        }
        let width = Width::of(inst);
        let (least, greatest) = to.integer_range(width.0);
        self.map(inst, |b, [x]| {
            let full = b.convert(how, width.container().max(8), x);
            let clamped = match to {
                NumberKind::Int => b.imax(b.imin(full, greatest as i64), least as i64),
                _ => b.umin(full, greatest as u64),
            };
            width.fit(b, clamped)
        })
    }

    fn round_to_integer(&mut self, inst: llvm::Value<'m>, round: Builtin) -> Result<Values> {
        let width = Width::of(inst);
        if wide::is_wide(inst.ty()) {
            let (b, lanes) = (self.b, self.lanes(inst.operand(0))?);
            let rounded = lanes.iter().map(|&x| b.builtin(round, b.ty(x), &[x])).collect();
            return Ok(self.floats_to_wide(inst.ty(), rounded, true));
        }
        self.map(inst, |b, [x]| {
            width.fit(b, b.f2i(width.container().max(8), b.builtin(round, b.ty(x), &[x])))
        })
    }

    /// A function of a float and an integer, which may have any width and serve a whole vector.
    fn with_exponent(&mut self, inst: llvm::Value<'m>, builtin: Builtin) -> Result<Values> {
        let (b, width) = (self.b, Width::of(inst.operand(1)));
        if wide::is_wide(inst.operand(1).ty()) {
            return Err(Cause::unsupported("an exponent of more than 64 bits"));
        }
        let (floats, exponents) = (self.parts(inst.operand(0))?, self.parts(inst.operand(1))?);
        let apply = |(&x, &exponent): (&Value, &Value)| {
            let exponent = width.widen(b, exponent, true);
            let exponent = if width.0 > 32 {
                b.convert(Conversion::SIGNED.saturated(), 32, exponent)
            } else {
                b.i2i(32, exponent)
            };
            Ok(b.checked_builtin(builtin, b.ty(x), &[x, exponent])?)
        };
        floats.iter().zip(exponents.iter().cycle()).map(apply).collect()
    }

    fn two_results(&mut self, inst: llvm::Value<'m>, name: &str) -> Result<Values> {
        let (b, second_type) = (self.b, inst.ty().field(1));
        if wide::is_wide(second_type) {
            return Err(unsupported_type(inst.ty()));
        }
        let (mut firsts, mut seconds) = (Values::new(), Values::new());
        for x in self.parts(inst.operand(0))? {
            let ty = b.ty(x);
            // OpenCL's functions give the second result through a pointer.
            let through_pointer = |builtin, second: Type| {
                let size = second.bytes().next_power_of_two();
                let place = b.deref_var(b.add_variable(name, size, size));
                let first = b.builtin(builtin, ty, &[x, b.address_from_deref(place)]);
                (first, b.load_deref(second, place, Access::aligned(size)))
            };
            let (first, second) = match name {
                "frexp" => {
                    let (fraction, exponent) = through_pointer(Builtin::Frexp, ty.with_bits(32));
                    (fraction, Width::of_type(second_type).fit(b, b.i2i(64, exponent)))
                }
                "modf" => through_pointer(Builtin::Modf, ty),
                "sincos" => through_pointer(Builtin::Sincos, ty),
                _ => (b.builtin(Builtin::Sinpi, ty, &[x]), b.builtin(Builtin::Cospi, ty, &[x])),
            };
            firsts.push(first);
            seconds.push(second);
        }
        firsts.extend(seconds);
        Ok(firsts)
    }
}

/// The rounding mode among a call's arguments. The dynamic one is always to nearest.
fn stated_rounding(call: llvm::Value) -> Result<Rounding> {
    let notes = call.arguments().filter(|argument| argument.ty().kind() == Kind::Other);
    let mode = notes.filter_map(llvm::Value::metadata_string).find(|n| n.starts_with("round."));
    match mode.as_deref() {
        None | Some("round.dynamic" | "round.tonearest") => Ok(Rounding::NearestEven),
        Some("round.towardzero") => Ok(Rounding::TowardZero),
        Some("round.upward") => Ok(Rounding::Up),
        Some("round.downward") => Ok(Rounding::Down),
        Some(other) => Err(Cause::unsupported(format!("the rounding mode `{other}`"))),
    }
}

fn unary_function(name: &str) -> Option<Builtin> {
    match name {
        "nearbyint" | "roundeven" => Some(Builtin::Rint),
        "acos" | "asin" | "atan" | "ceil" | "cos" | "cosh" | "exp" | "exp10" | "exp2" | "fabs"
        | "floor" | "log" | "log10" | "log2" | "rint" | "round" | "sin" | "sinh" | "sqrt"
        | "tan" | "tanh" | "trunc" => name.parse().ok(),
        _ => None,
    }
}

fn binary_function(name: &str) -> Option<Builtin> {
    match name {
        "minnum" => Some(Builtin::Fmin),
        "maxnum" => Some(Builtin::Fmax),
        "atan2" | "copysign" | "pow" => name.parse().ok(),
        _ => None,
    }
}
