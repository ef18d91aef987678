//! Rules for conversions.

use trefoil_nir::AluOp::{IAdd, IAnd, IMul, IOr, IShl, ISub, IXor};
use trefoil_nir::NumberKind::{Float, Int, Uint};
use trefoil_nir::{Builder, Conversion, Op, Type, Value};

use crate::opt::Facts;

pub fn convert(
    b: &Builder<'_>,
    conversion: Conversion,
    ty: Type,
    x: Value,
    facts: &Facts<'_>,
) -> Option<Value> {
    let (from_bits, bits) = (b.ty(x).bits(), ty.bits());
    if !conversion.is_resize() {
        // Signed conversions are the ones that every host has.
        let signed = Conversion { from: Int, ..conversion };
        let same = conversion.from == Uint && conversion.to == Float && facts.is_non_negative(b, x);
        return same.then(|| b.convert(signed, bits, x));
    }
    let extends_sign = conversion.from == Int && bits > from_bits && !facts.is_non_negative(b, x);
    let usual = if extends_sign { Conversion::SIGNED } else { Conversion::UNSIGNED };
    if conversion != usual || bits == from_bits {
        return Some(b.convert(usual, bits, x));
    }
    if let Some((inner, original)) = resized(b, x) {
        let was_extended = b.ty(original).bits() < from_bits;
        let lost_nothing = || !extends_sign && facts.upper_bound(b, original) <= b.ty(x).mask();
        if bits < from_bits || if was_extended { inner == usual } else { lost_nothing() } {
            return Some(b.convert(inner, bits, original));
        }
    }
    (bits < from_bits && bits >= 8).then(|| narrow_arithmetic(b, x, bits)).flatten()
}

fn resized(b: &Builder<'_>, value: Value) -> Option<(Conversion, Value)> {
    match b.op(value) {
        Op::Convert(conversion) if conversion.is_resize() => Some((conversion, b.arg(value, 0))),
        _ => None,
    }
}

/// Does in few bits what C does in more and then cuts: `int` indices from `size_t` ids, and bytes.
fn narrow_arithmetic(b: &Builder<'_>, wide: Value, bits: u32) -> Option<Value> {
    let (Op::Alu(op), &[x, y]) = (b.op(wide), &b.args(wide)[..]) else { return None };
    let keeps_low_bits = match op {
        IAdd | ISub | IMul | IAnd | IOr | IXor => true,
        IShl => b.as_const(y).is_some_and(|count| count < bits.into()),
        _ => false,
    };
    let is_narrow = |value| resized(b, value).is_some_and(|(_, was)| b.ty(was).bits() <= bits);
    let pays = is_narrow(x) || is_narrow(y) || (bits == 32 && b.as_const(y).is_some());
    (keeps_low_bits && pays).then(|| b.alu(op, &[b.u2u(bits, x).into(), b.u2u(bits, y).into()]))
}
