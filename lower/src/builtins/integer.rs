//! The integer functions.

use trefoil_nir::{Builder, Builtin, Value};

pub fn expand(b: &Builder, builtin: Builtin, args: &[Value]) -> Option<Value> {
    use Builtin as B;
    Some(match (builtin, args) {
        (B::SAbs, &[x]) => b.iabs(x),
        (B::UAbs, &[x]) => x,
        (B::Clz, &[x]) => b.clz(x),
        (B::Ctz, &[x]) => b.ctz(x),
        (B::Popcount, &[x]) => b.popcount(x),
        (B::Rotate, &[x, distance]) => b.rotl(x, distance),

        (B::SMax, &[x, y]) => b.imax(x, y),
        (B::UMax, &[x, y]) => b.umax(x, y),
        (B::SMin, &[x, y]) => b.imin(x, y),
        (B::UMin, &[x, y]) => b.umin(x, y),
        (B::SClamp, &[x, low, high]) => b.imin(b.imax(x, low), high),
        (B::UClamp, &[x, low, high]) => b.umin(b.umax(x, low), high),
        (B::SAbsDiff, &[x, y]) => b.isub(b.imax(x, y), b.imin(x, y)),
        (B::UAbsDiff, &[x, y]) => b.isub(b.umax(x, y), b.umin(x, y)),

        (B::SAddSat, &[x, y]) => b.iadd_sat(x, y),
        (B::UAddSat, &[x, y]) => b.uadd_sat(x, y),
        (B::SSubSat, &[x, y]) => b.isub_sat(x, y),
        (B::USubSat, &[x, y]) => b.usub_sat(x, y),
        // The shared bits count fully and the differing ones half, so nothing overflows.
        (B::SHadd, &[x, y]) => b.iadd(b.iand(x, y), b.ishr(b.ixor(x, y), 1)),
        (B::UHadd, &[x, y]) => b.iadd(b.iand(x, y), b.ushr(b.ixor(x, y), 1)),
        (B::SRhadd, &[x, y]) => b.isub(b.ior(x, y), b.ishr(b.ixor(x, y), 1)),
        (B::URhadd, &[x, y]) => b.isub(b.ior(x, y), b.ushr(b.ixor(x, y), 1)),

        (B::SMul24 | B::UMul24, &[x, y]) => b.imul(x, y),
        (B::SMad24 | B::UMad24, &[x, y, z]) => b.iadd(b.imul(x, y), z),
        (B::SMulHi, &[x, y]) => b.imul_high(x, y),
        (B::UMulHi, &[x, y]) => b.umul_high(x, y),
        (B::SMadHi, &[x, y, z]) => b.iadd(b.imul_high(x, y), z),
        (B::UMadHi, &[x, y, z]) => b.iadd(b.umul_high(x, y), z),
        (B::SMadSat, &[x, y, z]) => signed_mad_sat(b, x, y, z),
        (B::UMadSat, &[x, y, z]) => {
            b.select(b.ieq(b.umul_high(x, y), 0), b.uadd_sat(b.imul(x, y), z), u64::MAX)
        }
        (B::SUpsample | B::UUpsample, &[high, low]) => {
            let bits = b.ty(low).bits();
            b.ior(b.ishl(b.u2u(2 * bits, high), bits), b.u2u(2 * bits, low))
        }
        _ => return None,
    })
}

/// Sums in two words. The result fits one if the high word only repeats the low word's sign.
fn signed_mad_sat(b: &Builder, x: Value, y: Value, z: Value) -> Value {
    let ty = b.ty(x);
    let sign_of = |word| b.ishr(word, ty.bits() - 1);
    let low = b.iadd(b.imul(x, y), z);
    let carry = b.u2u(ty.bits(), b.ult(low, z));
    let high = b.iadd(b.iadd(b.imul_high(x, y), sign_of(z)), carry);
    let limit = b.ixor(sign_of(high), ty.mask() >> 1);
    b.select(b.ieq(high, sign_of(low)), low, limit)
}
