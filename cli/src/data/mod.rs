//! The data that kernels read and write, as text and in files.

mod contents;
mod format;
pub mod image;
pub mod layout;
pub mod npy;
mod place;
pub mod records;
mod scalar;
pub mod texture;
mod value;
mod view;

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use trefoil::nir::{ArgKind, KernelArg};

pub use self::contents::{Contents, Setting};
pub use self::npy::Npy;
pub use self::place::Place;
pub use self::scalar::Scalar;
pub use self::value::{Generator, Reader, count, seed, split_list, stated_type, untyped};
pub use self::view::View;

/// A scalar or vector type of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub scalar: Scalar,
    pub components: usize,
}

impl Element {
    pub const BYTE: Self = Self { scalar: Scalar::UCHAR, components: 1 };

    /// The type of the argument or of what it points to, if the module says.
    pub fn of(argument: &KernelArg) -> Option<Self> {
        let number = argument.element?;
        let scalar = Scalar::new(number.kind, number.ty.bits())?;
        let is_struct = matches!(argument.kind, ArgKind::Struct { .. });
        (!is_struct).then_some(Self { scalar, components: number.ty.components() })
    }

    /// The type that OpenCL C spells this way.
    pub fn named(name: &str) -> Option<Self> {
        let (scalar, width) = name.split_at(name.trim_end_matches(char::is_numeric).len());
        let components = match width {
            "" => 1,
            "2" | "3" | "4" | "8" | "16" => width.parse().ok()?,
            _ => return None,
        };
        Some(Self { scalar: Scalar::named(scalar)?, components })
    }

    /// Its size in memory, where a vector of three takes the room of four.
    pub fn size(self) -> usize {
        self.scalar.size() * self.components.next_power_of_two()
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.components {
            1 => write!(f, "{}", self.scalar),
            components => write!(f, "{}{components}", self.scalar),
        }
    }
}

/// Elements, laid out as a kernel sees them.
#[derive(Clone, Debug)]
pub struct Array {
    pub element: Element,
    pub bytes: Vec<u8>,
    /// The sides of the file that the array came from, outermost first and counted in scalars.
    pub shape: Option<Vec<usize>>,
    /// The type of that file's items, if they are `bool`, complex or structured.
    pub file_type: Option<npyz::DType>,
}

impl Array {
    pub fn new(element: Element, bytes: Vec<u8>) -> Self {
        Self { element, bytes, shape: None, file_type: None }
    }

    pub fn zeroed(element: Element, len: usize) -> Result<Self> {
        let size = len.saturating_mul(element.size());
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(size)
            .ok()
            .with_context(|| format!("cannot allocate {size} bytes"))?;
        bytes.resize(size, 0);
        Ok(Self::new(element, bytes))
    }

    /// An array of `count` scalars, each given by its bits.
    pub fn from_scalars(
        element: Element,
        count: usize,
        scalars: impl Iterator<Item = u64>,
    ) -> Result<Self> {
        if !count.is_multiple_of(element.components) {
            bail!("{count} numbers do not make a whole number of {element} values");
        }
        let mut array = Self::zeroed(element, count / element.components)?;
        let size = element.scalar.size();
        let elements = array.bytes.chunks_exact_mut(element.size());
        let slots =
            elements.flat_map(|bytes| bytes.chunks_exact_mut(size).take(element.components));
        for (slot, bits) in slots.zip(scalars) {
            element.scalar.write(slot, bits);
        }
        Ok(array)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.element.size()
    }

    /// The bits of each component of each element, without padding.
    pub fn scalars(&self) -> impl Iterator<Item = u64> {
        let Element { scalar, components } = self.element;
        let elements = self.bytes.chunks_exact(self.element.size());
        elements.flat_map(move |bytes| scalar.read_all(bytes).take(components))
    }

    /// The array as a file of this kind. `range` is the launch's, which gives an image its size.
    pub fn encode(&self, kind: FileKind, range: &[usize]) -> Result<Vec<u8>> {
        match kind {
            FileKind::Npy => Npy::of(self)?.encode(),
            FileKind::Png => image::encode(self, range),
            FileKind::Raw => Ok(self.bytes.clone()),
        }
    }
}

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Element { scalar, components } = self.element;
        let (open, close) = if components > 1 { ("(", ")") } else { ("", "") };
        for (index, bits) in self.scalars().enumerate() {
            let separator = if index > 0 { ", " } else { "" };
            let open = if index.is_multiple_of(components) { open } else { "" };
            let close = if (index + 1).is_multiple_of(components) { close } else { "" };
            write!(f, "{separator}{open}{}{close}", scalar.format(bits))?;
        }
        Ok(())
    }
}

/// A format that arrays are read from and saved in.
#[derive(Clone, Copy)]
pub enum FileKind {
    Npy,
    Png,
    Raw,
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "npy" => Some(Self::Npy),
            "png" => Some(Self::Png),
            "bin" => Some(Self::Raw),
            _ => None,
        }
    }
}
