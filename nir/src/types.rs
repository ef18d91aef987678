//! The shapes of values.

use std::fmt;
use std::str::FromStr;

use strum::{Display, EnumString};

/// The shape of a value: 1, 2, 3, 4, 8 or 16 components of 1, 8, 16, 32 or 64 bits.
///
/// A type does not say whether its bits are integers or floats: operations do.
#[derive(
    Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Type {
    bits: u8,
    components: u8,
}

impl Type {
    /// The type of an instruction that gives no value.
    pub const VOID: Self = Self { bits: 0, components: 0 };
    /// The type of a deref, which only memory operations and other derefs may use.
    pub const DEREF: Self = Self { bits: 0, components: 1 };
    /// One truth value.
    pub const BOOL: Self = Self::scalar(1);
    /// One 8-bit value.
    pub const B8: Self = Self::scalar(8);
    /// One 16-bit value.
    pub const B16: Self = Self::scalar(16);
    /// One 32-bit value.
    pub const B32: Self = Self::scalar(32);
    /// One 64-bit value.
    pub const B64: Self = Self::scalar(64);
    /// A fat pointer: the address, then the number of its [`Space`](crate::Space).
    pub const POINTER: Self = Self::B64.with_components(2);

    /// The type of this shape, if the IR has one.
    pub fn new(bits: u32, components: usize) -> Option<Self> {
        let valid = matches!(bits, 1 | 8 | 16 | 32 | 64) && matches!(components, 1..=4 | 8 | 16);
        valid.then(|| Self::scalar(bits).with_components(components))
    }

    /// One component of `bits` bits.
    pub const fn scalar(bits: u32) -> Self {
        Self { bits: bits as u8, components: 1 }
    }

    /// The size of one component, in bits.
    pub const fn bits(self) -> u32 {
        self.bits as u32
    }

    /// The number of components.
    pub const fn components(self) -> usize {
        self.components as usize
    }

    /// The type of one component.
    pub const fn element(self) -> Self {
        self.with_components(1)
    }

    /// As many components, of another size.
    pub const fn with_bits(self, bits: u32) -> Self {
        Self { bits: bits as u8, ..self }
    }

    /// Another number of the same components.
    pub const fn with_components(self, components: usize) -> Self {
        Self { components: components as u8, ..self }
    }

    /// The bytes that a load or store of this type touches. Three components have no padding.
    pub const fn bytes(self) -> u32 {
        self.bits() / 8 * self.components as u32
    }

    /// The 32-bit registers that a value takes. A narrower component takes a whole one.
    pub const fn words(self) -> u32 {
        self.bits().div_ceil(32) * self.components as u32
    }

    /// All the bits of one component.
    pub const fn mask(self) -> u64 {
        if self.bits >= 64 { u64::MAX } else { (1 << self.bits) - 1 }
    }

    /// The top bit of one component.
    pub const fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// One component's bits, read as a signed number.
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }

    /// Whether this is a shape of data, rather than [`Self::VOID`] or [`Self::DEREF`].
    pub fn is_data(self) -> bool {
        Self::new(self.bits(), self.components()).is_some()
    }

    /// Whether there is more than one component.
    pub const fn is_vector(self) -> bool {
        self.components > 1
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::VOID => f.write_str("void"),
            Self::DEREF => f.write_str("deref"),
            Self { bits, components: 1 } => write!(f, "{bits}"),
            Self { bits, components } => write!(f, "{bits}x{components}"),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Type {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        if text == "deref" {
            return Ok(Self::DEREF);
        }
        let (bits, components) = text.split_once('x').unwrap_or((text, "1"));
        Self::new(bits.parse().map_err(drop)?, components.parse().map_err(drop)?).ok_or(())
    }
}

/// How bits are read as a number.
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
pub enum NumberKind {
    /// Two's complement.
    #[strum(serialize = "i")]
    Int,
    /// Unsigned.
    #[strum(serialize = "u")]
    Uint,
    /// IEEE 754 binary16, binary32 or binary64.
    #[strum(serialize = "f")]
    Float,
}

/// A [`Type`] with a reading, written like `f32x4`: what a kernel's caller sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NumberType {
    /// How each component is read.
    pub kind: NumberKind,
    /// The shape.
    pub ty: Type,
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.kind, self.ty)
    }
}

impl FromStr for NumberType {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (kind, ty) = text.split_at_checked(1).ok_or(())?;
        Ok(Self { kind: kind.parse().map_err(drop)?, ty: ty.parse()? })
    }
}
