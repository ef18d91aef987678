//! The functions that pack a vector into an integer, and unpack it.

use spirv::GlslStd450Op as Std;
use trefoil_nir::{Conversion, Type, Value};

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

/// What a function does.
struct Packing {
    /// Otherwise it unpacks.
    packs: bool,
    encoding: Encoding,
    /// The size of each component when it is packed.
    bits: u32,
}

fn packing(op: Std) -> Option<Packing> {
    use Encoding::{Half, Plain, Snorm, Unorm};
    let pack = |encoding, bits| Packing { packs: true, encoding, bits };
    let unpack = |encoding, bits| Packing { packs: false, encoding, bits };
    Some(match op {
        Std::PackSnorm4x8 => pack(Snorm, 8),
        Std::PackUnorm4x8 => pack(Unorm, 8),
        Std::PackSnorm2x16 => pack(Snorm, 16),
        Std::PackUnorm2x16 => pack(Unorm, 16),
        Std::PackHalf2x16 => pack(Half, 16),
        Std::PackDouble2x32 => pack(Plain, 32),
        Std::UnpackSnorm4x8 => unpack(Snorm, 8),
        Std::UnpackUnorm4x8 => unpack(Unorm, 8),
        Std::UnpackSnorm2x16 => unpack(Snorm, 16),
        Std::UnpackUnorm2x16 => unpack(Unorm, 16),
        Std::UnpackHalf2x16 => unpack(Half, 16),
        Std::UnpackDouble2x32 => unpack(Plain, 32),
        _ => return None,
    })
}

impl Body<'_, '_, '_> {
    /// Gives `None` for a function of another family.
    pub(super) fn packing_function(&self, op: Std, inst: &Instruction) -> Result<Option<Value>> {
        let Some(Packing { packs, encoding, bits }) = packing(op) else { return Ok(None) };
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
                Encoding::Half => {
                    let how = Conversion::FLOAT.rounded(self.unit.controls.of(16).rounding);
                    self.as_controlled(b.convert(how, 16, x))
                }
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
            Encoding::Half => b.f2f(32, self.as_controlled(encoded)),
            Encoding::Snorm => b.fmax(b.fdiv(b.i2f(32, b.i2i(32, encoded)), steps), lowest),
            Encoding::Unorm => b.fdiv(b.i2f(32, b.u2u(32, encoded)), steps),
        }))
    }
}
