//! How a colour's component becomes the bits of a texel's channel, and back.
//!
//! Each rule is written once, in ALU operations, which are either built into a kernel or evaluated
//! at once for the host. So a fill and a kernel's write cannot come to differ.
//!
//! A component is the 32 bits of a float or an integer. A mask has as many low bits set as the
//! channel has bits.

use crate::AluOp::{
    FAdd, FDiv, FMax, FMin, FMul, FRoundEven, FSqrt, IAdd, IAnd, IMax, IMin, IShl, ISub, IXor,
    UMin, UShr,
};
use crate::NumberKind::{Float, Int};
use crate::{AluOp, Builder, ChannelEncoding, Conversion, Operand, Type, Value};

impl ChannelEncoding {
    /// How alpha is encoded beside colours that are encoded in this way.
    #[must_use]
    pub fn of_alpha(self) -> Self {
        if self == Self::Srgb { Self::Unorm } else { self }
    }
    /// The channel's bits for a component, rounded to nearest and saturated.
    pub fn encode(self, component: u32, mask: u32) -> u32 {
        encode(&Evaluator, self, component, mask)
    }

    /// The component that a channel's bits stand for.
    pub fn decode(self, bits: u32, mask: u32) -> u32 {
        decode(&Evaluator, self, bits, mask)
    }
}

impl Builder<'_> {
    /// [`ChannelEncoding::encode`] for each component of a vector. The fourth is alpha.
    pub fn encode_channels(&self, encoding: ChannelEncoding, colour: Value, masks: Value) -> Value {
        self.with_own_alpha(encoding, |how| {
            encode(&Emitter { b: self, ty: self.ty(masks) }, how, colour, masks)
        })
    }

    /// [`ChannelEncoding::decode`] for each component of a vector.
    pub fn decode_channels(&self, encoding: ChannelEncoding, bits: Value, masks: Value) -> Value {
        self.with_own_alpha(encoding, |how| {
            decode(&Emitter { b: self, ty: self.ty(masks) }, how, bits, masks)
        })
    }

    fn with_own_alpha(
        &self,
        encoding: ChannelEncoding,
        convert: impl Fn(ChannelEncoding) -> Value,
    ) -> Value {
        let all = convert(encoding);
        if encoding.of_alpha() == encoding || self.ty(all).components() < 4 {
            return all;
        }
        self.insert(all, 3, self.extract(convert(encoding.of_alpha()), 3))
    }
}

const TO_FLOAT: Conversion = Conversion::new(Int, Float);
const TO_INTEGER: Conversion = Conversion::new(Float, Int);

fn encode<A: Arithmetic>(
    a: &A,
    encoding: ChannelEncoding,
    component: A::Word,
    mask: A::Word,
) -> A::Word {
    let highest_signed = || a.apply(UShr, &[mask, a.number(1)]);
    let clamp =
        |number, lowest, highest| a.apply(IMin, &[a.apply(IMax, &[number, lowest]), highest]);
    let clamp_signed = |number| {
        let highest = highest_signed();
        let clamped = clamp(number, a.apply(IXor, &[highest, a.number(u32::MAX)]), highest);
        a.apply(IAnd, &[clamped, mask])
    };
    let steps = |in_one| {
        let scaled = a.apply(FMul, &[component, a.convert(TO_FLOAT, 32, 32, in_one)]);
        a.convert(TO_INTEGER, 32, 32, a.apply(FRoundEven, &[scaled]))
    };
    match encoding {
        ChannelEncoding::Plain => a.apply(UMin, &[component, mask]),
        ChannelEncoding::Signed => clamp_signed(component),
        ChannelEncoding::Unorm => clamp(steps(mask), a.number(0), mask),
        ChannelEncoding::Srgb => encode(a, ChannelEncoding::Unorm, to_srgb(a, component), mask),
        ChannelEncoding::Snorm => clamp_signed(steps(highest_signed())),
        ChannelEncoding::Half => {
            let half = a.convert(Conversion::FLOAT, 32, 16, component);
            a.apply(IAnd, &[a.convert(Conversion::UNSIGNED, 16, 32, half), mask])
        }
        ChannelEncoding::UnsignedFloat => to_unsigned_float(a, component, mask),
    }
}

fn decode<A: Arithmetic>(
    a: &A,
    encoding: ChannelEncoding,
    bits: A::Word,
    mask: A::Word,
) -> A::Word {
    let highest_signed = || a.apply(UShr, &[mask, a.number(1)]);
    let sign_extended = || {
        let sign_bit = a.apply(IXor, &[mask, highest_signed()]);
        a.apply(ISub, &[a.apply(IXor, &[bits, sign_bit]), sign_bit])
    };
    let ratio = |steps, in_one| {
        a.apply(FDiv, &[steps, in_one].map(|number| a.convert(TO_FLOAT, 32, 32, number)))
    };
    match encoding {
        ChannelEncoding::Plain => bits,
        ChannelEncoding::Signed => sign_extended(),
        ChannelEncoding::Unorm => ratio(bits, mask),
        ChannelEncoding::Srgb => from_srgb(a, ratio(bits, mask)),
        // The lowest two numbers both stand for -1.
        ChannelEncoding::Snorm => {
            let minus_one = a.number((-1_f32).to_bits());
            a.apply(FMax, &[ratio(sign_extended(), highest_signed()), minus_one])
        }
        ChannelEncoding::Half => {
            a.convert(Conversion::FLOAT, 16, 32, a.convert(Conversion::UNSIGNED, 32, 16, bits))
        }
        ChannelEncoding::UnsignedFloat => {
            let half = a.apply(IShl, &[bits, bits_short_of_half(a, mask)]);
            decode(a, ChannelEncoding::Half, half, mask)
        }
    }
}

/// How many of a 16-bit float's last bits an unsigned float lacks: 4 with 11 bits, and 5 with 10.
fn bits_short_of_half<A: Arithmetic>(a: &A, mask: A::Word) -> A::Word {
    a.apply(ISub, &[a.number(5), a.apply(UShr, &[mask, a.number(10)])])
}

/// A negative number gives zero, and a finite one stays finite.
fn to_unsigned_float<A: Arithmetic>(a: &A, component: A::Word, mask: A::Word) -> A::Word {
    /// 2^-112, which turns the bias of an exponent from 127 into 15.
    const REBIAS: u32 = 15 << 23;
    let infinity = a.apply(IXor, &[mask, a.apply(UShr, &[mask, a.number(5)])]);
    let positive = a.if_less([a.float(0.0), component], component, a.float(0.0));
    let rebiased = a.apply(FMul, &[positive, a.number(REBIAS)]);
    // Of the 13 bits that a 16-bit float would lose, one stays to round with.
    let kept =
        a.apply(UShr, &[rebiased, a.apply(IAdd, &[bits_short_of_half(a, mask), a.number(12)])]);
    let rounded = a.apply(UShr, &[a.apply(IAdd, &[kept, a.number(1)]), a.number(1)]);
    let finite = a.apply(UMin, &[rounded, a.apply(ISub, &[infinity, a.number(1)])]);
    let infinity_or_nan = a.if_less([a.float(0.0), component], infinity, mask);
    a.apply(IAnd, &[a.if_less([component, a.float(f32::INFINITY)], finite, infinity_or_nan), mask])
}

/// `1.055 * linear^(1/2.4) - 0.055`, as a curve over the fourth root. It is off by 3e-6 at most.
fn to_srgb<A: Arithmetic>(a: &A, linear: A::Word) -> A::Word {
    const CURVE: [f32; 6] =
        [1.0598505, 0.916444, -0.43070123, 0.37533203, -0.21902458, 0.056462597];
    // The maximum also turns a NaN into zero.
    let linear = a.apply(FMin, &[a.apply(FMax, &[linear, a.float(0.0)]), a.float(1.0)]);
    let root = a.apply(FSqrt, &[a.apply(FSqrt, &[linear])]);
    let dark = a.apply(FMul, &[linear, a.float(12.92)]);
    a.if_less([linear, a.float(0.0031308)], dark, curve(a, &CURVE, root))
}

/// `y^2.4` for `y = (stored + 0.055) / 1.055`, as `y^2` times a curve over the square root. It is
/// off by 1e-6 at most.
fn from_srgb<A: Arithmetic>(a: &A, stored: A::Word) -> A::Word {
    const CURVE: [f32; 7] =
        [0.9712439, -0.44942924, 0.7691967, -1.0800482, 0.98702866, -0.5114137, 0.113428846];
    let y = a.apply(FDiv, &[a.apply(FAdd, &[stored, a.float(0.055)]), a.float(1.0 + 0.055)]);
    let bright = a.apply(FMul, &[a.apply(FMul, &[y, y]), curve(a, &CURVE, a.apply(FSqrt, &[y]))]);
    a.if_less([stored, a.float(0.04045)], a.apply(FDiv, &[stored, a.float(12.92)]), bright)
}

/// `1 + (x - 1) * P(x)`, which keeps white exact. The constant of `P` comes first.
fn curve<A: Arithmetic>(a: &A, coefficients: &[f32], x: A::Word) -> A::Word {
    let mut sum = a.float(0.0);
    for &coefficient in coefficients.iter().rev() {
        sum = a.apply(FAdd, &[a.apply(FMul, &[sum, x]), a.float(coefficient)]);
    }
    a.apply(FAdd, &[a.apply(FMul, &[a.apply(FAdd, &[x, a.float(-1.0)]), sum]), a.float(1.0)])
}

trait Arithmetic {
    type Word: Copy;

    fn float(&self, value: f32) -> Self::Word {
        self.number(value.to_bits())
    }

    /// Chooses by whether the first of two floats is less.
    fn if_less(&self, pair: [Self::Word; 2], then: Self::Word, otherwise: Self::Word)
    -> Self::Word;

    fn number(&self, bits: u32) -> Self::Word;
    /// An operation on 32 bits.
    fn apply(&self, op: AluOp, operands: &[Self::Word]) -> Self::Word;
    fn convert(
        &self,
        how: Conversion,
        from_bits: u32,
        to_bits: u32,
        word: Self::Word,
    ) -> Self::Word;
}

struct Evaluator;

impl Arithmetic for Evaluator {
    type Word = u32;

    fn if_less(&self, [a, b]: [u32; 2], then: u32, otherwise: u32) -> u32 {
        if f32::from_bits(a) < f32::from_bits(b) { then } else { otherwise }
    }

    fn number(&self, bits: u32) -> u32 {
        bits
    }

    fn apply(&self, op: AluOp, operands: &[u32]) -> u32 {
        let operands = [0, 1].map(|at| operands.get(at).copied().unwrap_or(0).into());
        op.eval(32, &operands).expect("every operation has 32 bits") as u32
    }

    fn convert(&self, how: Conversion, from_bits: u32, to_bits: u32, word: u32) -> u32 {
        how.eval(from_bits, to_bits, word.into()) as u32
    }
}

struct Emitter<'b, 'f> {
    b: &'b Builder<'f>,
    ty: Type,
}

impl Arithmetic for Emitter<'_, '_> {
    type Word = Value;

    fn if_less(&self, [a, b]: [Value; 2], then: Value, otherwise: Value) -> Value {
        self.b.select(self.b.flt(a, b), then, otherwise)
    }

    fn number(&self, bits: u32) -> Value {
        self.b.constant(self.ty, bits.into())
    }

    fn apply(&self, op: AluOp, operands: &[Value]) -> Value {
        self.b.alu(op, &operands.iter().copied().map(Operand::Value).collect::<Vec<_>>())
    }

    fn convert(&self, how: Conversion, _: u32, to_bits: u32, word: Value) -> Value {
        self.b.convert(how, to_bits, word)
    }
}
