//! How a colour's component becomes the bits of a texel's channel, and back.
//!
//! Each rule is written once, in ALU operations, which are either built into a kernel or evaluated
//! at once for the host. So a fill and a kernel's write cannot come to differ.
//!
//! A component is the 32 bits of a float or an integer. A mask has as many low bits set as the
//! channel has bits.

use crate::AluOp::{FDiv, FMax, FMul, FRoundEven, IAnd, IMax, IMin, ISub, IXor, UMin, UShr};
use crate::NumberKind::{Float, Int};
use crate::{AluOp, Builder, ChannelEncoding, Conversion, Operand, Type, Value};

impl ChannelEncoding {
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
    /// [`ChannelEncoding::encode`] for each component of a vector.
    pub fn encode_channels(&self, encoding: ChannelEncoding, colour: Value, masks: Value) -> Value {
        encode(&Emitter { b: self, ty: self.ty(masks) }, encoding, colour, masks)
    }

    /// [`ChannelEncoding::decode`] for each component of a vector.
    pub fn decode_channels(&self, encoding: ChannelEncoding, bits: Value, masks: Value) -> Value {
        decode(&Emitter { b: self, ty: self.ty(masks) }, encoding, bits, masks)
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
        ChannelEncoding::Snorm => clamp_signed(steps(highest_signed())),
        ChannelEncoding::Half => {
            let half = a.convert(Conversion::FLOAT, 32, 16, component);
            a.apply(IAnd, &[a.convert(Conversion::UNSIGNED, 16, 32, half), mask])
        }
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
        // The lowest two numbers both stand for -1.
        ChannelEncoding::Snorm => {
            let minus_one = a.number((-1_f32).to_bits());
            a.apply(FMax, &[ratio(sign_extended(), highest_signed()), minus_one])
        }
        ChannelEncoding::Half => {
            a.convert(Conversion::FLOAT, 16, 32, a.convert(Conversion::UNSIGNED, 32, 16, bits))
        }
    }
}

trait Arithmetic {
    type Word: Copy;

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
