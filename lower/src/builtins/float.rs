//! Which definition each math, common and relational function has.

use std::f64::consts::{FRAC_1_PI, PI};

use trefoil_nir::{AluOp, Builder, Builtin, Value};

use super::expr::{Float, Mask};
use super::math::{exact, exponential, hyperbolic, inverse_trig, logarithm, power, trig};
use super::memory::store_result;

pub fn expand(b: &Builder, builtin: Builtin, args: &[Value]) -> Option<Value> {
    let args: Vec<_> = args.iter().map(|&arg| Float::new(b, arg)).collect();
    test(builtin, &args)
        .map(|passed| passed.value)
        .or_else(|| in_own_precision(builtin, &args).map(|result| result.value))
        .or_else(|| with_second_result(b, builtin, &args).map(|result| result.value))
        .or_else(|| approximated(builtin, &args).map(|result| result.value))
}

fn test<'a>(builtin: Builtin, args: &[Float<'a>]) -> Option<Mask<'a>> {
    Some(match (builtin, args) {
        (Builtin::Isfinite, &[x]) => x.is_finite(),
        (Builtin::Isinf, &[x]) => x.is_infinite(),
        (Builtin::Isnan, &[x]) => x.is_nan(),
        (Builtin::Isnormal, &[x]) => x.is_finite() & x.abs().ge(x.format().min_normal()),
        (Builtin::Signbit, &[x]) => x.bits().is_negative(),
        (Builtin::Islessgreater, &[x, y]) => x.lt(y) | x.gt(y),
        (Builtin::Isunordered, &[x, y]) => x.is_nan() | y.is_nan(),
        _ => return None,
    })
}

/// The functions that are exact, or are defined as a formula. `ilogb` gives an integer's bits.
fn in_own_precision<'a>(builtin: Builtin, args: &[Float<'a>]) -> Option<Float<'a>> {
    use Builtin as B;
    Some(match (builtin, args) {
        (B::Fabs, &[x]) => x.abs(),
        (B::Floor, &[x]) => x.floor(),
        (B::Ceil, &[x]) => x.unary(AluOp::FCeil),
        (B::Trunc, &[x]) => x.trunc(),
        (B::Rint, &[x]) => x.round_even(),
        (B::Round, &[x]) => exact::round(x),
        (B::Sqrt | B::NativeSqrt, &[x]) => x.sqrt(),
        (B::NativeRecip, &[x]) => 1.0 / x,
        (B::NativeDivide, &[x, y]) => x / y,
        (B::Fma | B::Mad, &[x, y, z]) => x.fma(y, z),

        (B::Copysign, &[x, y]) => x.binary(AluOp::FCopySign, y),
        (B::Fmod, &[x, y]) => x.binary(AluOp::FRem, y),
        (B::Remainder, &[x, y]) => x.binary(AluOp::FRemainder, y),
        (B::Fdim, &[x, y]) => exact::fdim(x, y),
        (B::Nextafter, &[x, y]) => exact::nextafter(x, y),
        (B::Logb, &[x]) => exact::logb(x),
        (B::Ilogb, &[x]) => exact::ilogb(x).as_float(),
        (B::Nan, &[code]) => exact::nan(code.bits()),

        (B::Fmax | B::FmaxCommon, &[x, y]) => x.max(y),
        (B::Fmin | B::FminCommon, &[x, y]) => x.min(y),
        (B::Maxmag, &[x, y]) => exact::maxmag(x, y),
        (B::Minmag, &[x, y]) => exact::minmag(x, y),
        (B::Fclamp, &[x, low, high]) => x.max(low).min(high),
        (B::Mix, &[x, y, share]) => (y - x).fma(share, x),
        (B::Step, &[edge, x]) => x.constant(1.0).replace_if(x.lt(edge), 0.0),
        (B::Sign, &[x]) => {
            x.replace_if(x.is_nan(), 0.0).replace_if(x.gt(0.0), 1.0).replace_if(x.lt(0.0), -1.0)
        }
        _ => return None,
    })
}

/// The functions whose last operand points to where a second result goes.
fn with_second_result<'a>(b: &Builder, builtin: Builtin, args: &[Float<'a>]) -> Option<Float<'a>> {
    let (pointer, args) = args.split_last()?;
    let (result, second) = match (builtin, args) {
        (Builtin::Fract, &[x]) => exact::fract(x),
        (Builtin::Modf, &[x]) => exact::modf(x),
        (Builtin::Frexp, &[x]) => {
            let (significand, exponent) = exact::frexp(x);
            (significand, exponent.as_float())
        }
        (Builtin::Sincos, _) => {
            (approximated(Builtin::Sin, args)?, approximated(Builtin::Cos, args)?)
        }
        (Builtin::LgammaR, &[x]) => (x.unary(AluOp::FLogGamma), exact::gamma_sign(x).as_float()),
        (Builtin::Remquo, &[x, y]) => {
            (x.binary(AluOp::FRemainder, y), x.binary(AluOp::FRemQuotient, y))
        }
        _ => return None,
    };
    store_result(b, pointer.value, second.value);
    Some(result)
}

/// The functions that need more precision or range than `half` has.
fn approximated<'a>(builtin: Builtin, args: &[Float<'a>]) -> Option<Float<'a>> {
    use Builtin as B;
    let bits = args.first()?.ty().bits();
    let arg = |index: usize| args[index].resize(bits.max(32));
    let x = arg(0);
    let result = match builtin {
        B::Exp | B::NativeExp => exponential::exp(x),
        B::Exp2 | B::NativeExp2 => exponential::exp2(x),
        B::Exp10 | B::NativeExp10 => exponential::exp10(x),
        B::Expm1 => exponential::expm1(x),
        B::Ldexp => exact::ldexp(x, args[1].bits()),
        B::Log | B::NativeLog => logarithm::log(x),
        B::Log2 | B::NativeLog2 => logarithm::log2(x),
        B::Log10 | B::NativeLog10 => logarithm::log10(x),
        B::Log1p => logarithm::log1p(x),

        B::Pow => power::pow(x, arg(1)),
        B::Powr | B::NativePowr => power::powr(x, arg(1)),
        B::Pown => power::pown(x, args[1].bits()),
        B::Rootn => power::rootn(x, args[1].bits()),
        B::Hypot => power::hypot(x, arg(1)),
        B::Rsqrt | B::NativeRsqrt => 1.0 / x.sqrt(),

        B::Sin => trig::sin(x),
        B::Cos => trig::cos(x),
        B::Tan => trig::tan(x),
        B::NativeSin => trig::moderate_sin(x),
        B::NativeCos => trig::moderate_cos(x),
        B::NativeTan => trig::moderate_tan(x),
        B::Sinpi => trig::sinpi(x),
        B::Cospi => trig::cospi(x),
        B::Tanpi => trig::tanpi(x),
        B::Asin => inverse_trig::asin(x),
        B::Acos => inverse_trig::acos(x),
        B::Atan => inverse_trig::atan(x),
        B::Atan2 => inverse_trig::atan2(x, arg(1)),
        B::Asinpi => inverse_trig::asin(x) * FRAC_1_PI,
        B::Acospi => inverse_trig::acos(x) * FRAC_1_PI,
        B::Atanpi => inverse_trig::atan(x) * FRAC_1_PI,
        B::Atan2pi => inverse_trig::atan2(x, arg(1)) * FRAC_1_PI,
        B::Degrees => x * (180.0 / PI),
        B::Radians => x * (PI / 180.0),

        B::Sinh => hyperbolic::sinh(x),
        B::Cosh => hyperbolic::cosh(x),
        B::Tanh => hyperbolic::tanh(x),
        B::Asinh => hyperbolic::asinh(x),
        B::Acosh => hyperbolic::acosh(x),
        B::Atanh => hyperbolic::atanh(x),

        B::Cbrt => x.unary(AluOp::FCbrt),
        B::Erf => x.unary(AluOp::FErf),
        B::Erfc => x.unary(AluOp::FErfc),
        B::Tgamma => x.unary(AluOp::FGamma),
        B::Lgamma => x.unary(AluOp::FLogGamma),
        B::Smoothstep => {
            let t = ((arg(2) - x) / (arg(1) - x)).max(0.0).min(1.0);
            t * t * t.fma(-2.0, 3.0)
        }
        _ => return None,
    };
    Some(result.resize(bits))
}
