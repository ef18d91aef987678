//! Dot products of integer vectors, as products and sums at the width of the result.

use super::mangling::Symbol;
use crate::{Builder, Type, Value, Values};

/// A function of `cl_khr_integer_dot_product`, or its instruction in SPIR-V.
#[derive(Clone, Copy, Debug)]
pub struct IntegerDot {
    signed: [bool; 2],
    accumulates: bool,
}

impl IntegerDot {
    /// `signed` says how each vector is extended. One that `accumulates` takes a third operand,
    /// and adds it with saturation: signed, unless both vectors are unsigned.
    pub fn new(signed: [bool; 2], accumulates: bool) -> Self {
        Self { signed, accumulates }
    }

    pub(super) fn parse(symbol: Symbol) -> Option<Self> {
        let form = symbol.name.strip_prefix("dot")?;
        let plain = form.strip_prefix("_acc_sat");
        let signed = match (plain.unwrap_or(form), symbol.parameters.trim_end_matches(['i', 'j'])) {
            ("", "Dv4_hS_") | ("_4x8packed_uu_uint", _) => [false, false],
            ("", "Dv4_hDv4_c") | ("_4x8packed_us_int", _) => [false, true],
            ("", "Dv4_cDv4_h") | ("_4x8packed_su_int", _) => [true, false],
            ("", "Dv4_cS_") | ("_4x8packed_ss_int", _) => [true, true],
            _ => return None,
        };
        Some(Self::new(signed, plain.is_some()))
    }

    /// A 32-bit scalar stands for its four bytes. Gives `None` if the arguments do not fit.
    pub fn build(self, b: &Builder, result: Type, args: &[Value]) -> Option<Value> {
        let (&[x, y], rest) = args.split_first_chunk()?;
        let ty = b.ty(x);
        let packed = ty == Type::B32;
        let fits = result.is_data()
            && result.bits() >= 8
            && !result.is_vector()
            && b.ty(y) == ty
            && (packed || ty.is_vector() && (8..=result.bits()).contains(&ty.bits()));
        if !fits {
            return None;
        }
        let extended = |vector: Value, signed: bool| -> Values {
            let byte = |index: u32| b.u2u(8, b.ushr(vector, 8 * index));
            let parts = if packed { (0..4).map(byte).collect() } else { b.components(vector) };
            let extend = if signed { Builder::i2i } else { Builder::u2u };
            parts.into_iter().map(|part| extend(b, result.bits(), part)).collect()
        };
        let pairs = extended(x, self.signed[0]).into_iter().zip(extended(y, self.signed[1]));
        let sum = pairs.map(|(x, y)| b.imul(x, y)).reduce(|sum, product| b.iadd(sum, product))?;
        match (self.accumulates, rest) {
            (false, []) => Some(sum),
            (true, &[total]) if b.ty(total) == result => Some(match self.signed {
                [false, false] => b.uadd_sat(sum, total),
                _ => b.iadd_sat(sum, total),
            }),
            _ => None,
        }
    }
}
