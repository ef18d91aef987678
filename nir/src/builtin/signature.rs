//! The families of overloads that built-in functions have.

use crate::Type;

/// A number in brackets counts the leading operands, which all have one type.
#[derive(Clone, Copy)]
pub(super) enum Signature {
    Floats(usize),
    Integers(usize),
    /// A float and a 32-bit integer give a float.
    FloatAndInt,
    FloatToInt,
    /// The pointer receives a second result.
    FloatsAndPointer(usize),
    FloatsToScalar(usize),
    FloatTest(usize),
    CodeToFloat,
    CrossProduct,
    /// Two integers give one of twice the size.
    Widening,
    /// Vectors, and a mask that picks from them.
    Permutation(usize),
    Vote,
    /// An offset and a pointer give the data.
    VectorLoad,
    /// The data, an offset and a pointer.
    VectorStore,
    /// A format and any numbers give a status.
    Formatted,
    Fixed(&'static [Type], Type),
}

impl Signature {
    pub fn is_componentwise(self) -> bool {
        matches!(self, Self::Floats(_) | Self::Integers(_) | Self::FloatAndInt)
    }

    /// How many of the leading operands are floats.
    pub fn float_operands(self) -> usize {
        match self {
            Self::Floats(count)
            | Self::FloatsAndPointer(count)
            | Self::FloatsToScalar(count)
            | Self::FloatTest(count) => count,
            Self::FloatAndInt | Self::FloatToInt => 1,
            Self::CrossProduct => 2,
            _ => 0,
        }
    }

    pub fn gives_float(self) -> bool {
        match self {
            Self::FloatToInt | Self::FloatTest(_) => false,
            Self::CodeToFloat => true,
            _ => self.float_operands() > 0,
        }
    }

    pub fn accepts(self, operands: &[Type], result: Type) -> bool {
        let first = operands.first().copied().unwrap_or(Type::VOID);
        let is_number = |ty: Type| ty.is_data() && ty.bits() >= 8;
        let (integer, float) = (is_number(first), is_number(first) && first.bits() >= 16);
        let is = |count: usize, rest: &[Type], gives: Type| {
            result == gives
                && operands.split_at_checked(count).is_some_and(|(leading, trailing)| {
                    leading.iter().all(|&ty| ty == first) && trailing == rest
                })
        };
        match self {
            Self::Floats(count) => float && is(count, &[], first),
            Self::Integers(count) => integer && is(count, &[], first),
            Self::FloatAndInt => float && is(1, &[first.with_bits(32)], first),
            Self::FloatToInt => float && is(1, &[], first.with_bits(32)),
            Self::FloatsAndPointer(count) => float && is(count, &[Type::POINTER], first),
            Self::FloatsToScalar(count) => float && is(count, &[], first.element()),
            Self::FloatTest(count) => float && is(count, &[], first.with_bits(1)),
            Self::CodeToFloat => float && is(1, &[], first),
            Self::CrossProduct => float && matches!(first.components(), 3 | 4) && is(2, &[], first),
            Self::Widening => {
                is_number(result) && integer && is(2, &[], first.with_bits(2 * first.bits()))
            }
            Self::Permutation(count) => {
                let picks = first.components().is_power_of_two() && result.bits() == first.bits();
                integer && picks && is_number(result) && is(count, &[result], result)
            }
            Self::Vote => first.is_data() && first.bits() == 1 && is(1, &[], Type::BOOL),
            Self::VectorLoad => is_number(result) && operands == [Type::B64, Type::POINTER],
            Self::VectorStore => integer && is(1, &[Type::B64, Type::POINTER], Type::VOID),
            Self::Formatted => {
                first == Type::POINTER
                    && operands.iter().all(|ty| ty.is_data())
                    && result == Type::B32
            }
            Self::Fixed(takes, gives) => is(0, takes, gives),
        }
    }
}
