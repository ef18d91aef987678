//! Takes a 64-bit offset apart into a 32-bit index and the rest, since checking and gathering by
//! the index needs half the vectors.

use trefoil_nir::{AluOp, NumberKind, Op, Value};

use super::Stepped;

/// How many operations deep an offset is followed.
const DEPTH: u32 = 8;

/// The largest scale that leaves room for a useful index.
const MOST_SCALE: i64 = 1 << 16;

/// An integer that fits 32 bits, times a positive constant.
#[derive(Clone, Copy)]
pub struct Index {
    pub value: Value,
    /// Whether `value` is extended with its sign.
    pub extends_sign: bool,
    /// Whether it is below 2^31, so that its 32 bits may be read as signed.
    pub fits_signed: bool,
    pub scale: u64,
}

/// `offset = index + constant + the sum of uniform values, each times a constant`.
pub struct Terms {
    pub index: Index,
    pub constant: u64,
    pub uniform: Vec<(Value, u64)>,
}

impl Terms {
    /// An offset of several indices, as into `tile[y][x]`, is itself the index if it is small.
    pub fn of(code: &Stepped<'_>, offset: Value) -> Option<Self> {
        Self::with_one_index(code, offset).or_else(|| {
            Some(Self { index: Index::of(code, offset, 1)?, constant: 0, uniform: Vec::new() })
        })
    }

    /// Fails unless just one term is an index. If the offset varies, that must be the term that does.
    fn with_one_index(code: &Stepped<'_>, offset: Value) -> Option<Self> {
        let (func, varies) = (code.func, code.is_varying(offset));
        let (mut index, mut constant, mut uniform) = (None, 0_u64, Vec::new());
        let mut pending = vec![(offset, 1_u64, DEPTH)];
        while let Some((value, scale, depth)) = pending.pop() {
            let args = func.args(value);
            let factor = args.get(1).and_then(|&second| func.as_const(second));
            let mut follow =
                |at: usize, by: u64| pending.push((args[at], scale.wrapping_mul(by), depth - 1));
            match (func.op(value), factor) {
                _ if let Some(bits) = func.as_const(value) => {
                    constant = constant.wrapping_add(scale.wrapping_mul(bits))
                }
                _ if varies && !code.is_varying(value) => uniform.push((value, scale)),
                _ if depth == 0 => return None,
                (Op::Alu(op @ (AluOp::IAdd | AluOp::ISub)), _) => {
                    follow(0, 1);
                    follow(1, if op == AluOp::IAdd { 1 } else { u64::MAX });
                }
                (Op::Alu(AluOp::IMul), Some(factor)) => follow(0, factor),
                (Op::Alu(AluOp::IShl), Some(count)) => follow(0, 1 << (count % 64)),
                _ if index.is_none() => index = Some(Index::of(code, value, scale)?),
                _ => return None,
            }
        }
        Some(Self { index: index?, constant, uniform })
    }
}

impl Index {
    fn of(code: &Stepped<'_>, wide: Value, scale: u64) -> Option<Self> {
        let is_small = code.upper_bound(wide) <= i32::MAX as u64;
        let (value, extends_sign) = match code.func.op(wide) {
            Op::Convert(conversion) if conversion.is_resize() => {
                (code.func.args(wide)[0], conversion.from == NumberKind::Int)
            }
            _ => (wide, false),
        };
        let fits = is_small || code.func.ty(value).bits() <= 32;
        let index = Self { value, extends_sign, fits_signed: is_small || extends_sign, scale };
        (fits && (1..=MOST_SCALE).contains(&(scale as i64))).then_some(index)
    }
}
