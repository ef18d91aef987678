//! An interface as text, with types spelt as in GLSL.

use std::fmt::{self, Display, Formatter};

use trefoil_nir::{Type, float_value};

use super::{
    Binding, BindingKind, Constant, DataType, Dimension, ImageType, Interface, Scalar, ScalarKind,
    Stage,
};

const VERSION: u32 = 1;

impl Display for Interface {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "interface {VERSION}\n{} shader {}", self.stage, self.name)?;
        if let Some([x, y, z]) = self.local_size {
            write!(f, " [local_size={x}x{y}x{z}]")?;
        }
        writeln!(f)?;
        self.constants.iter().try_for_each(|constant| writeln!(f, "{constant}"))?;
        self.bindings.iter().try_for_each(|binding| {
            writeln!(f, "{binding}")?;
            write_members(f, &binding.ty, 1)
        })
    }
}

fn write_members(f: &mut Formatter<'_>, ty: &DataType, depth: usize) -> fmt::Result {
    match ty {
        DataType::Array { element: inner, .. }
        | DataType::Reference { pointee: Some(inner), .. } => write_members(f, inner, depth),
        DataType::Struct { members, .. } => members.iter().try_for_each(|member| {
            let mut notes = vec![format!("offset={}", member.offset)];
            note_strides(&member.ty, &mut notes);
            notes.extend((!member.is_used).then(|| "unused".into()));
            let (indent, notes) = ("    ".repeat(depth), notes.join(", "));
            writeln!(f, "{indent}{}: {} [{notes}]", member.name, member.ty)?;
            write_members(f, &member.ty, depth + 1)
        }),
        _ => Ok(()),
    }
}

fn note_strides(ty: &DataType, notes: &mut Vec<String>) {
    match ty {
        DataType::Array { element, stride, .. } => {
            notes.push(format!("stride={stride}"));
            note_strides(element, notes);
        }
        DataType::Matrix { stride, is_row_major, .. } => {
            notes.push(format!("matrix_stride={stride}"));
            notes.extend(is_row_major.then(|| "row_major".into()));
        }
        _ => {}
    }
}

/// One line, without the members.
impl Display for Binding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut notes = Vec::new();
        notes.extend(self.descriptor.map(|(set, binding)| format!("set={set}, binding={binding}")));
        notes.extend(self.location.map(|location| format!("location={location}")));
        notes.extend(
            matches!(self.ty, DataType::Struct { .. }).then(|| format!("size={}", self.ty.size())),
        );
        note_strides(&self.ty, &mut notes);
        let could_be_written = match &self.ty {
            DataType::Image(image) => {
                notes.extend(image.format.clone());
                image.is_storage
            }
            _ => self.kind == BindingKind::StorageBlock,
        };
        let flags = [
            ("readonly", could_be_written && !self.is_writable),
            ("optional", self.is_optional || self.default.is_some()),
            ("unused", !self.is_used),
        ];
        notes.extend(flags.iter().filter(|flag| flag.1).map(|flag| flag.0.to_owned()));
        write!(f, "{} {}: {}", self.kind, self.name, self.ty)?;
        if notes.is_empty() { Ok(()) } else { write!(f, " [{}]", notes.join(", ")) }
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { id, ref name, scalar, value } = *self;
        let space = if name.is_empty() { "" } else { " " };
        write!(f, "constant {id}{space}{name}: {scalar} = ")?;
        let ty = Type::scalar(scalar.bits);
        let value = value & ty.mask();
        match scalar.kind {
            ScalarKind::Bool => write!(f, "{}", value != 0),
            ScalarKind::Int => write!(f, "{}", ty.sign_extend(value)),
            ScalarKind::Uint => write!(f, "{value}"),
            ScalarKind::Float if scalar.bits == 64 => write!(f, "{:?}", f64::from_bits(value)),
            ScalarKind::Float => write!(f, "{:?}", float_value(scalar.bits, value) as f32),
        }
    }
}

impl Display for Stage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Compute => "compute",
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
        })
    }
}

impl Display for BindingKind {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StorageBlock => "buffer",
            Self::UniformBlock => "uniform_block",
            Self::PushConstants => "push_constant",
            Self::Uniform => "uniform",
            Self::AtomicCounter => "atomic_counter",
            Self::Image => "image",
            Self::Sampler => "sampler",
            Self::Input => "in",
            Self::Output => "out",
        })
    }
}

impl Scalar {
    /// What comes before `vec` or `mat`.
    fn prefix(self) -> String {
        match (self.kind, self.bits) {
            (ScalarKind::Bool, _) => "b".into(),
            (ScalarKind::Float, 32) => String::new(),
            (ScalarKind::Float, 64) => "d".into(),
            (ScalarKind::Int, 32) => "i".into(),
            (ScalarKind::Uint, 32) => "u".into(),
            (ScalarKind::Float, bits) => format!("f{bits}"),
            (ScalarKind::Int, bits) => format!("i{bits}"),
            (ScalarKind::Uint, bits) => format!("u{bits}"),
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = match self.kind {
            ScalarKind::Bool => return f.write_str("bool"),
            ScalarKind::Float if self.bits == 64 => return f.write_str("double"),
            ScalarKind::Float => "float",
            ScalarKind::Int => "int",
            ScalarKind::Uint => "uint",
        };
        if self.bits == 32 { f.write_str(name) } else { write!(f, "{name}{}_t", self.bits) }
    }
}

impl Display for DataType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let or = |name: &'_ str, other| if name.is_empty() { other } else { name }.to_owned();
        match self {
            Self::Number { scalar, components: 1 } => scalar.fmt(f),
            Self::Number { scalar, components } => write!(f, "{}vec{components}", scalar.prefix()),
            Self::Matrix { scalar, columns, rows, .. } if columns == rows => {
                write!(f, "{}mat{columns}", scalar.prefix())
            }
            Self::Matrix { scalar, columns, rows, .. } => {
                write!(f, "{}mat{columns}x{rows}", scalar.prefix())
            }
            Self::Array { .. } => {
                let (mut inner, mut sides) = (self, String::new());
                while let Self::Array { element, length, .. } = inner {
                    sides += &length.map_or("[]".into(), |length| format!("[{length}]"));
                    inner = element;
                }
                write!(f, "{inner}{sides}")
            }
            Self::Struct { name, .. } => f.write_str(&or(name, "struct")),
            Self::Reference { name, .. } => write!(f, "reference to {}", or(name, "a block")),
            Self::Image(image) => image.fmt(f),
            Self::Sampler => f.write_str("sampler"),
        }
    }
}

impl Display for ImageType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let family = match (self.has_sampler, self.is_storage) {
            (true, _) => "sampler",
            (_, true) => "image",
            _ => "texture",
        };
        let (family, axes) = match self.dimension {
            Dimension::Line => (family, "1D"),
            Dimension::Plane => (family, "2D"),
            Dimension::Volume => (family, "3D"),
            Dimension::Cube => (family, "Cube"),
            Dimension::Rectangle => (family, "2DRect"),
            Dimension::Buffer => (family, "Buffer"),
            Dimension::Attachment => ("subpassInput", ""),
        };
        write!(f, "{}{family}{axes}", self.channel.prefix())?;
        let suffixes =
            [("MS", self.is_multisampled), ("Array", self.is_array), ("Shadow", self.is_shadow)];
        suffixes.iter().filter(|suffix| suffix.1).try_for_each(|suffix| f.write_str(suffix.0))
    }
}
