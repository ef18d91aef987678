//! Bit fields, as shifts and masks.
//!
//! `offset` and `count` are unsigned scalars of any width. A field that leaves the word is
//! undefined in OpenCL; here it gives some value, the same on both engines.

use crate::{Builder, Type, Value};

/// A function of `cl_khr_extended_bit_ops`, or its instruction in SPIR-V.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum BitFunction {
    /// `[base, insert, offset, count]`
    Insert,
    /// `[base, offset, count]`, extended with the field's top bit.
    ExtractSigned,
    /// `[base, offset, count]`, extended with zeros.
    ExtractUnsigned,
    /// `[base]`
    Reverse,
}

impl BitFunction {
    pub(super) fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "bitfield_insert" => Self::Insert,
            "bitfield_extract_signed" => Self::ExtractSigned,
            "bitfield_extract_unsigned" => Self::ExtractUnsigned,
            "bit_reverse" => Self::Reverse,
            _ => return None,
        })
    }

    /// Gives `None` if the arguments do not fit.
    pub fn build(self, b: &Builder, args: &[Value]) -> Option<Value> {
        let is_integer = |ty: Type| ty.is_data() && ty.bits() >= 8;
        let ty = Some(b.ty(*args.first()?)).filter(|&ty| is_integer(ty))?;
        let distance = |bits: Value| {
            (is_integer(b.ty(bits)) && !b.ty(bits).is_vector()).then(|| b.u2u(ty.bits(), bits))
        };
        Some(match (self, args) {
            (Self::Insert, &[base, insert, offset, count]) if b.ty(insert) == ty => {
                let offset = distance(offset)?;
                let field = b.ishl(low_bits(b, distance(count)?), offset);
                // Not by exclusive or, through which the old bits would seem to live on.
                b.ior(b.iand(base, b.inot(field)), b.iand(b.ishl(insert, offset), field))
            }
            (Self::ExtractSigned | Self::ExtractUnsigned, &[base, offset, count]) => {
                let mask = low_bits(b, distance(count)?);
                let field = b.iand(b.ushr(base, distance(offset)?), mask);
                if matches!(self, Self::ExtractUnsigned) {
                    return Some(field);
                }
                let top = b.ixor(mask, b.ushr(mask, 1));
                b.isub(b.ixor(field, top), top)
            }
            (Self::Reverse, &[base]) => b.bit_reverse(base),
            _ => return None,
        })
    }
}

/// A word whose lowest `count` bits are set. A shift alone cannot give both none and all.
fn low_bits(b: &Builder, count: Value) -> Value {
    let ty = b.ty(count);
    let all = b.constant(ty, ty.mask());
    b.select(b.ult(count, ty.bits()), b.inot(b.ishl(all, count)), all)
}
