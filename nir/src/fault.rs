//! The faults that a kernel finds with tests of its own, and only has the runtime put into words.

use strum::{Display, EnumString};

/// What a [`Probe::Fault`](crate::Probe::Fault) reports. Its two operands are listed in brackets.
/// Integers among them are extended to 64 bits, and floats are doubles.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// `[index, length]`: an element outside its array is accessed.
    Index,
    /// `[coordinate, axis << 32 | extent]`: a texel outside its image is read.
    TexelRead,
    /// The same, for a write.
    TexelWrite,
    /// `[lanes that came, lanes]`: an operation needs the whole sub-group.
    PartOfSubGroup,
    /// `[lane, lanes]`: a shuffle names a lane that is not there, or not active.
    AbsentLane,
    /// `[local id, local size]`: a broadcast names a work-item that is not there.
    AbsentItem,
    /// `[0, 0]`: an integer is divided by zero.
    DivideByZero,
    /// `[x, y]`: the result does not fit its signed type.
    Overflow,
    /// `[x, y]`: the result is a NaN, and no operand is.
    Nan,
    /// `[x, y]`: the result is infinite, and every operand is finite.
    Infinity,
    /// `[x, bits]`: a float does not fit the signed type that it is converted to.
    ToSigned,
    /// The same, for an unsigned type.
    ToUnsigned,
}

/// How the operands of a [`Fault`] of arithmetic were combined.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Formula {
    /// In a way that two numbers do not tell.
    #[default]
    Other,
    /// By a function of the first alone.
    Unary,
    /// `x + y`.
    Sum,
    /// `x - y`.
    Difference,
    /// `x * y`.
    Product,
    /// `x / y`.
    Quotient,
}
