//! What a shader needs from its caller: each binding, with its type and layout.
//!
//! A shader becomes a kernel whose arguments stand for its bindings. An [`Interface`] prints as
//! the text of `trefoil compile --emit interface`.

mod data;
mod text;

use serde::{Deserialize, Serialize};

pub use data::{DataType, Dimension, ImageType, Member, Scalar, ScalarKind};

/// One entry point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interface {
    /// The name of its kernel.
    pub name: String,
    /// What kind of shader it is.
    pub stage: Stage,
    /// The size of its work-groups, unless any will do.
    pub local_size: Option<[u32; 3]>,
    /// Everything that it declares, in order, whether it uses it or not.
    pub bindings: Vec<Binding>,
    /// Its specialisation constants.
    pub constants: Vec<Constant>,
    /// For a fragment shader that runs in quads: the kernel's argument that takes the grid's width
    /// and height, as two 32-bit numbers. The launch is then rounded up to whole work-groups.
    pub grid_argument: Option<usize>,
}

impl Interface {
    /// The binding of this name.
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        self.bindings.iter().find(|binding| binding.name == name)
    }
}

/// A kind of shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Stage {
    /// Runs in work-groups.
    Compute,
    /// Runs for each vertex along the launch's first side, and each instance along its second.
    Vertex,
    /// Runs for each pixel of a grid.
    Fragment,
}

/// Something that the caller provides or receives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// Its name, which no other binding has. A block without an instance name has its type's.
    pub name: String,
    /// What it is.
    pub kind: BindingKind,
    /// Its descriptor set and binding number.
    pub descriptor: Option<(u32, u32)>,
    /// Its place in its array of descriptors, or zero.
    #[serde(default)]
    pub element: u32,
    /// The location of an input or output.
    pub location: Option<u32>,
    /// Its type. An input or output is an array with an element for each invocation.
    pub ty: DataType,
    /// Whether the shader's code uses it.
    pub is_used: bool,
    /// Whether the shader may write it.
    pub is_writable: bool,
    /// Whether it is an element of an array of descriptors that states no length.
    pub is_optional: bool,
    /// The bytes that a loose uniform has unless it is given others.
    pub default: Option<Vec<u8>>,
    /// The position of the kernel's argument, unless nothing uses it. Bindings with one descriptor
    /// share theirs. A combined image and sampler has the next one too.
    pub argument: Option<usize>,
}

/// What a [`Binding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BindingKind {
    /// A `buffer` block.
    StorageBlock,
    /// A `uniform` block.
    UniformBlock,
    /// The block of push constants.
    PushConstants,
    /// One of OpenGL's uniforms outside a block.
    Uniform,
    /// An `atomic_uint`.
    AtomicCounter,
    /// An image, with or without a sampler.
    Image,
    /// A sampler on its own.
    Sampler,
    /// An input of the stage.
    Input,
    /// An output of the stage.
    Output,
}

/// A specialisation constant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Constant {
    /// Its `constant_id`.
    pub id: u32,
    /// Its name, or empty.
    pub name: String,
    /// Its type.
    pub scalar: Scalar,
    /// The bits that it has in this translation.
    pub value: u64,
}

impl Constant {
    pub(crate) fn label(&self) -> String {
        match self.name.as_str() {
            "" => self.id.to_string(),
            name => format!("{} (`{name}`)", self.id),
        }
    }
}
