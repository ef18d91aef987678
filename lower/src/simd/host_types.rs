//! Rewrites for the types that a CPU's vector unit is poor at.

use trefoil_nir::AluOp::{FAbs, FCopySign, FFma, FLrp, FNeg};
use trefoil_nir::{
    AccessFlags, AluFlags, AluOp, Builder, Class, Conversion, Function, MemoryAccess, NumberKind,
    Op, Operand, Rewrite, Rounding, Space, Type, Value, rewrite,
};

use crate::conversions::narrow_float;

/// Leaves only conversions between half and float. Each result is still rounded just once.
pub fn widen_halves(func: &mut Function) -> bool {
    rewrite(func, |b, inst| match b.op(inst) {
        Op::Alu(op) => {
            let sizing = op.sizing_operand();
            let is_half =
                op.operands()[sizing] == Class::Float && b.ty(b.arg(inst, sizing)).bits() == 16;
            is_half.then(|| half_arithmetic(b, op, &b.args(inst)))
        }
        Op::Convert(conversion) => {
            half_conversion(b, conversion, b.ty(inst).bits(), b.arg(inst, 0))
        }
        _ => None,
    })
}

fn half_arithmetic(b: &Builder<'_>, op: AluOp, args: &[Value]) -> Value {
    let sign = Type::B16.sign_bit();
    match (op, args) {
        (FNeg, &[x]) => return b.ixor(x, sign),
        (FAbs, &[x]) => return b.iand(x, !sign),
        (FCopySign, &[x, y]) => return b.ior(b.iand(x, !sign), b.iand(y, sign)),
        (FFma, &[x, y, z]) => return half_fma(b, [x, y, z].map(|half| b.f2f(32, half))),
        _ => {}
    }
    // A float has over twice the digits of a half, so rounding a basic operation twice is harmless.
    let bits = if op.flags().contains(AluFlags::EXPENSIVE) || op == FLrp { 64 } else { 32 };
    let widen = |(class, &arg): (&Class, &Value)| {
        Operand::from(if *class == Class::Float { b.f2f(bits, b.f2f(32, arg)) } else { arg })
    };
    let result = b.alu(op, &op.operands().iter().zip(args).map(widen).collect::<Vec<_>>());
    if op.result() == Class::Float { float_to_half(b, result) } else { result }
}

/// The product is exact in a float. The sum is rounded to odd, by its error (Knuth's two-sum), so
/// that rounding it again gives what rounding once would.
fn half_fma(b: &Builder<'_>, [x, y, z]: [Value; 3]) -> Value {
    let product = b.fmul(x, y);
    let sum = b.fadd(product, z);
    let of_z = b.fsub(sum, product);
    let error = b.fadd(b.fsub(product, b.fsub(sum, of_z)), b.fsub(z, of_z));
    let towards_zero = b.isub(sum, b.ushr(b.ixor(sum, error), 31));
    b.f2f(16, b.select(b.flt(0.0, b.fabs(error)), b.ior(towards_zero, 1), sum))
}

fn half_conversion(b: &Builder<'_>, conversion: Conversion, bits: u32, x: Value) -> Option<Value> {
    use NumberKind::Float;
    match ((conversion.from, b.ty(x).bits()), (conversion.to, bits)) {
        ((Float, 16), (Float, 32)) | ((Float, 32), (Float, 16)) => None,
        ((Float, 16), _) => Some(b.convert(conversion, bits, b.f2f(32, x))),
        ((Float, _), (Float, 16)) => Some(float_to_half(b, x)),
        // An integer that a float has to round is far beyond the halves anyway.
        (_, (Float, 16)) => Some(b.f2f(16, b.convert(conversion, 32, x))),
        _ => None,
    }
}

/// A double goes by way of the float that rounds to odd, which remembers that digits were lost.
fn float_to_half(b: &Builder<'_>, x: Value) -> Value {
    if b.ty(x).bits() == 32 {
        return b.f2f(16, x);
    }
    let cut = narrow_float(b, x, 32, Rounding::TowardZero);
    b.f2f(16, b.ior(cut, b.u2u(32, b.fne(b.f2f(64, cut), x))))
}

/// Accesses vectors of bytes and shorts as words, which shifts take apart faster than shuffles.
pub fn access_words(func: &mut Function) -> bool {
    rewrite(func, |b, inst| {
        // Private memory is interleaved in words, so there a word must not straddle two.
        let may_straddle = |at: &MemoryAccess<'_>| {
            at.space == Space::Private && at.access.align() < at.ty.bytes().min(4)
        };
        let accessed = b.func().memory_access(inst).filter(|at| !may_straddle(at)).map(|at| at.ty);
        let Some(ty) = accessed.filter(|ty| ty.bits() < 32 && ty.is_vector()) else {
            return Rewrite::Keep;
        };
        let total = 8 * ty.bytes();
        let Some(words) = Type::new(total.min(32), total.div_ceil(32) as usize)
            .filter(|words| words.bytes() == ty.bytes())
        else {
            return Rewrite::Keep;
        };
        let (mut op, mut args) = (b.op(inst), b.args(inst));
        if let Some(access) = op.access_mut() {
            access.flags |=
                if ty.bits() == 8 { AccessFlags::OF_BYTES } else { AccessFlags::OF_SHORTS };
        }
        if let Op::Load(..) = op {
            return Rewrite::Replace(b.bitcast(ty, b.emit(op, words, &args)));
        }
        args[0] = b.bitcast(words, args[0]);
        b.emit(op, Type::VOID, &args);
        Rewrite::Remove
    })
}
