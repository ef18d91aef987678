//! Descriptors, and the sets that hold them.

pub mod layout;
pub mod pool;
pub mod update;

use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use trefoil::ShaderSampler;

use self::layout::SetLayout;
use crate::buffer::{Buffer, BufferView};
use crate::image::ImageView;
use crate::object::{Kind, Ref};

#[derive(Clone, Default)]
pub enum Descriptor {
    /// Never written.
    #[default]
    Empty,
    Buffer {
        buffer: Ref<Buffer>,
        offset: u64,
        size: u64,
    },
    /// An image, a sampler, or both.
    Texture {
        view: Option<Ref<ImageView>>,
        sampler: Option<ShaderSampler>,
    },
    Texels(Ref<BufferView>),
    /// The bytes of an inline uniform block.
    Inline(Vec<u8>),
}

/// What a set holds. A command buffer keeps the contents that a set had when it was bound,
/// unless its layout lets it change between then and its use.
#[derive(Clone)]
pub struct Contents {
    pub layout: Ref<SetLayout>,
    /// In the order of the layout's slots.
    pub descriptors: Vec<Descriptor>,
}

impl Contents {
    pub fn new(layout: Ref<SetLayout>) -> Self {
        Self { descriptors: layout.initial.clone(), layout }
    }
}

pub struct DescriptorSet(pub Mutex<Arc<Contents>>);

impl Kind for DescriptorSet {
    type Handle = vk::DescriptorSet;
}
