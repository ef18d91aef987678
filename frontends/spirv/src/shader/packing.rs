//! The functions that pack a vector into an integer, and unpack it.

use spirv::GlslStd450Op as Std;
use trefoil_nir::{Type, Value};

use crate::binary::Instruction;
use crate::error::{Result, invalid};
use crate::function::Body;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Snorm,
    Unorm,
    Half,
    /// The bits as they are.
    Plain,
}

/// Whether a function packs, how it encodes each component, and in how many bits.
fn packing(op: Std) -> Option<(bool, Encoding, u32)> {
    use Encoding::{Half, Plain, Snorm, Unorm};
    Some(match op {
        Std::PackSnorm4x8 => (true, Snorm, 8),
        Std::PackUnorm4x8 => (true, Unorm, 8),
        Std::PackSnorm2x16 => (true, Snorm, 16),
        Std::PackUnorm2x16 => (true, Unorm, 16),
        Std::PackHalf2x16 => (true, Half, 16),
        Std::PackDouble2x32 => (true, Plain, 32),
        Std::UnpackSnorm4x8 => (false, Snorm, 8),
        Std::UnpackUnorm4x8 => (false, Unorm, 8),
        Std::UnpackSnorm2x16 => (false, Snorm, 16),
        Std::UnpackUnorm2x16 => (false, Unorm, 16),
        Std::UnpackHalf2x16 => (false, Half, 16),
        Std::UnpackDouble2x32 => (false, Plain, 32),
        _ => return None,
    })
}

impl Body<'_, '_, '_> {
    /// Gives `None` for a function of another family.
    pub(super) fn packing_function(&self, op: Std, inst: &Instruction) -> Result<Option<Value>> {
        let Some((packs, encoding, bits)) = packing(op) else { return Ok(None) };
        let (b, x) = (self.b, self.single(inst.words::<3>()?[2])?);
        let packed = if encoding == Encoding::Plain { Type::B64 } else { Type::B32 };
        let fields = Type::scalar(bits).with_components((packed.bits() / bits) as usize);
        if b.ty(x) != if packs { fields.with_bits(32) } else { packed } {
            return Err(invalid!("it cannot take the type {}", b.ty(x)));
        }
        let (lowest, steps) = match encoding {
            Encoding::Snorm => (-1.0, (fields.mask() >> 1) as f64),
            _ => (0.0, fields.mask() as f64),
        };
        if packs {
            let encoded = match encoding {
                Encoding::Plain => x,
                Encoding::Half => b.f2f(16, x),
                _ => {
                    let scaled = b.fmul(b.fmin(b.fmax(x, lowest), 1.0), steps);
                    b.u2u(bits, b.f2i(32, b.fround_even(scaled)))
                }
            };
            return Ok(Some(b.bitcast(packed, encoded)));
        }
        let encoded = b.bitcast(fields, x);
        Ok(Some(match encoding {
            Encoding::Plain => encoded,
            Encoding::Half => b.f2f(32, encoded),
            Encoding::Snorm => b.fmax(b.fdiv(b.i2f(32, b.i2i(32, encoded)), steps), lowest),
            Encoding::Unorm => b.fdiv(b.i2f(32, b.u2u(32, encoded)), steps),
        }))
    }
}
