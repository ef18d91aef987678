//! The kinds of fault, and sets of them.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use strum::{Display, EnumString, VariantArray};

/// The kind of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ReportClass {
    /// A read outside its object.
    OobRead,
    /// A write or an atomic outside its object.
    OobWrite,
    /// A barrier that only some work-items of a group reach.
    BarrierDivergence,
    /// Code marked unreachable was reached.
    Unreachable,
    /// Two accesses to one byte, not both reads or both atomic, with nothing to order them.
    Race,
    /// A use of an uninitialised value.
    Uninit,
    /// An access that lacks the alignment of its type.
    Misaligned,
    /// A write to a read-only buffer or a constant variable.
    WriteToReadOnly,
    /// A launch was stopped at its time limit. No set of checks leaves this out.
    Timeout,
    /// An assertion of a kernel failed. No set of checks leaves this out.
    Assert,
    /// A call of the host program failed.
    Api,
    /// The host program never released some objects.
    Leak,
    /// An index past an array that lies inside a larger object.
    Index,
    /// A misuse of an asynchronous copy.
    AsyncCopy,
    /// An operation of a group that not all of it reaches, or that names an absent lane.
    SubGroupDivergence,
    /// A read of a write-only buffer.
    ReadFromWriteOnly,
    /// A kernel uses bytes that the host has mapped.
    Mapped,
    /// Two commands use the same bytes, not both only reading, with nothing to order them.
    UnorderedCommands,
    /// An operation makes a NaN or an infinity of operands that were neither.
    Nan,
    /// An integer is divided by zero.
    DivideByZero,
    /// Signed arithmetic overflows.
    Overflow,
    /// A float is converted to an integer type that cannot hold it.
    Conversion,
}

/// The classes of fault that are looked for. With any of them, a kernel is kept inside its objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Checks(u32);

impl Checks {
    /// None: the kernel is trusted.
    pub const OFF: Self = Self(0);
    /// The faults that could harm or hang the host. These are the default.
    pub const BOUNDS: Self = Self::OFF
        .with(ReportClass::OobRead)
        .with(ReportClass::OobWrite)
        .with(ReportClass::BarrierDivergence)
        .with(ReportClass::Unreachable);
    /// Every class that a correct program never draws.
    pub const ALL: Self = Self::BOUNDS
        .with(ReportClass::Race)
        .with(ReportClass::Uninit)
        .with(ReportClass::Misaligned)
        .with(ReportClass::WriteToReadOnly)
        .with(ReportClass::Index)
        .with(ReportClass::AsyncCopy)
        .with(ReportClass::SubGroupDivergence)
        .with(ReportClass::ReadFromWriteOnly)
        .with(ReportClass::Mapped)
        .with(ReportClass::UnorderedCommands);
    /// The classes about arithmetic, which working programs draw too.
    pub const NUMBERS: Self = Self::OFF
        .with(ReportClass::Nan)
        .with(ReportClass::DivideByZero)
        .with(ReportClass::Overflow)
        .with(ReportClass::Conversion);

    /// The classes that are about the host program's calls.
    const OF_CALLS: Self =
        Self::OFF.with(ReportClass::Api).with(ReportClass::Leak).with(ReportClass::Mapped);
    /// The classes that a kernel finds with tests of its own.
    const STATELESS: Self =
        Self::NUMBERS.with(ReportClass::Index).with(ReportClass::SubGroupDivergence);
    const EVERY: Self = Self(Self::ALL.0 | Self::NUMBERS.0 | Self::OF_CALLS.0);

    const NAMED: [(&str, Self); 4] = [
        ("bounds", Self::BOUNDS),
        ("off", Self::OFF),
        ("all", Self::ALL),
        ("numbers", Self::NUMBERS),
    ];

    /// These, and `class` too.
    #[must_use]
    pub const fn with(self, class: ReportClass) -> Self {
        Self(self.0 | 1 << class as u32)
    }

    /// Whether `class` is reported.
    pub fn contains(self, class: ReportClass) -> bool {
        matches!(class, ReportClass::Timeout | ReportClass::Assert) || self.with(class) == self
    }

    /// Whether any class needs a [`Checker`](crate::Checker) to follow the launch.
    pub fn needs_checker(self) -> bool {
        self.0 & !(Self::BOUNDS.0 | Self::OF_CALLS.0 | Self::STATELESS.0) != 0
    }

    fn classes(self) -> impl Iterator<Item = ReportClass> {
        ReportClass::VARIANTS.iter().copied().filter(move |&class| self.with(class) == self)
    }
}

impl Default for Checks {
    fn default() -> Self {
        Self::BOUNDS
    }
}

/// Reads a list of `bounds`, `off`, `all`, `numbers` and classes, with commas between them.
impl FromStr for Checks {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        list.split(',').map(str::trim).try_fold(Self::OFF, |checks, word| {
            let named = Self::NAMED.iter().find(|named| named.0 == word).map(|named| named.1);
            let class = Self::EVERY.classes().find(|class| class.to_string() == word);
            let more = named.or(class.map(|class| Self::OFF.with(class))).ok_or_else(|| {
                let classes = Self::EVERY.classes().map(|class| format!(", {class}"));
                format!(
                    "`{word}` is not one of bounds, off, all, numbers{}",
                    classes.collect::<String>()
                )
            })?;
            Ok(Self(checks.0 | more.0))
        })
    }
}

impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::NAMED.iter().find(|named| named.1 == *self) {
            Some((name, _)) => f.write_str(name),
            None => f.write_str(
                &Vec::from_iter(self.classes().map(|class| class.to_string())).join(","),
            ),
        }
    }
}
