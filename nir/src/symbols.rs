//! The source's own variables, types and functions, for a debugger.
//!
//! A frontend only gives them when it is asked to. Code names a symbol by a number that is the same
//! in whatever module it is linked into, so no pass has to know of this table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{Builder, Loc, NumberKind, Probe, Type, Value};

/// A module's symbols, by their numbers.
pub type Symbols = BTreeMap<u64, Symbol>;

/// Something that the source has declared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Symbol {
    /// A variable or a parameter.
    Variable(SourceVariable),
    /// A struct or a union, with its name and its size in bytes.
    Struct(String, u32, Vec<SourceMember>),
    /// A function, with its name.
    Function(String),
    /// Another name for a type.
    Alias(String, SourceType),
    /// An enumerator, with its value.
    Enumerator(String, i64),
}

/// A variable of the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceVariable {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: SourceType,
    /// The number of its function, unless it is the whole program's.
    pub function: Option<u64>,
    /// The first and the last line on which its name means it.
    pub lines: [u32; 2],
    /// Whether those are only the lines between its first use and its last.
    pub has_guessed_scope: bool,
    /// Whether it is a parameter.
    pub is_parameter: bool,
}

impl SourceVariable {
    /// One that the whole program can see.
    pub fn new(name: impl Into<String>, ty: SourceType) -> Self {
        let (name, lines) = (name.into(), [0, u32::MAX]);
        Self { name, ty, function: None, lines, has_guessed_scope: false, is_parameter: false }
    }
}

/// A member of a struct: its name, its offset in bytes, and its type.
pub type SourceMember = (String, u32, SourceType);

/// A type of the source, as its values lie in memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SourceType {
    /// A truth value of so many bytes.
    Bool(u32),
    /// A number of so many bytes.
    Number(NumberKind, u32),
    /// The stride is in bytes.
    Vector { element: Box<Self>, count: u32, stride: u32 },
    /// With a count of zero it goes on to the end of its object.
    Array { element: Box<Self>, count: u32, stride: u32 },
    /// A [packed](crate::Op::PackPointer) pointer.
    Pointer(Box<Self>),
    /// The number of a [`Symbol::Struct`].
    Struct(u64),
    /// One whose bytes mean nothing to the source, such as `void` or a sampler.
    Opaque(String),
}

impl SourceType {
    /// The bytes from one value to the next in an array.
    pub fn size(&self, symbols: &Symbols) -> u32 {
        match *self {
            Self::Bool(bytes) | Self::Number(_, bytes) => bytes,
            Self::Vector { count, stride, .. } => {
                stride.saturating_mul(if count == 3 { 4 } else { count })
            }
            Self::Array { count, stride, .. } => stride.saturating_mul(count),
            Self::Pointer(_) => 8,
            Self::Struct(number) => match symbols.get(&number) {
                Some(&Symbol::Struct(_, size, _)) => size,
                _ => 0,
            },
            Self::Opaque(_) => 0,
        }
    }
}

/// What a work-item tells a debugger. The operands are in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Progress {
    /// `[variable, pointer]`: the variable of this number is now at this packed pointer.
    Declare,
    /// `[function, 0]`: it has come into the function of this number, whose parameters are set.
    Enter,
    /// `[0, 0]`: it is about to return from that.
    Leave,
    /// `[round, 0]`: it is about to run code of the probe's line. `round` is 1 at the head of a loop.
    Line,
}

impl Builder<'_> {
    /// Says where the variable of this number is from here on.
    pub fn declare(&self, variable: u64, pointer: Value) {
        // This is no code of the line that happened to be translated last.
        let loc = self.loc();
        self.set_loc(Loc::NONE);
        let operands = [self.constant(Type::B64, variable), self.pack_pointer(pointer)];
        self.probe(Probe::Debug(Progress::Declare), &operands);
        self.set_loc(loc);
    }

    /// Tells of any other progress, with the number of the function if it is an entry.
    pub fn tell_debugger(&self, progress: Progress, function: u64) {
        let operands = [function, 0].map(|bits| self.constant(Type::B64, bits));
        self.probe(Probe::Debug(progress), &operands);
    }
}
