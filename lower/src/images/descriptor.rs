//! Reading the fields of an [`ImageDescriptor`].

use std::mem::offset_of;

use trefoil_nir::{Access, Builder, ImageDescriptor, Type, Value};

use super::COLOUR;

#[derive(Clone, Copy)]
pub struct Descriptor<'b, 'f> {
    b: &'b Builder<'f>,
    pub pointer: Value,
}

macro_rules! fields {
    ($($field:ident: $ty:expr,)*) => {$(
        pub fn $field(self) -> Value {
            self.load(offset_of!(ImageDescriptor, $field), $ty)
        }
    )*};
}

impl<'b, 'f> Descriptor<'b, 'f> {
    pub fn new(b: &'b Builder<'f>, pointer: Value) -> Self {
        Self { b, pointer }
    }

    fields! {
        address: Type::B64,
        size: Type::B64,
        channel_order: Type::B32,
        channel_type: Type::B32,
        levels: Type::B32,
        encoding: Type::B32,
        first_bits: COLOUR,
        read_masks: COLOUR,
        write_masks: COLOUR,
        defaults: COLOUR,
    }

    pub fn pitches(self, axes: usize) -> Value {
        self.load(offset_of!(ImageDescriptor, pitches), Type::B64.with_components(axes))
    }

    pub fn extent(self, axes: usize) -> Value {
        self.load(offset_of!(ImageDescriptor, extent), Type::B32.with_components(axes))
    }

    /// `level` must be one that the image has.
    pub fn level_offset(self, level: Value) -> Value {
        let (b, field) = (self.b, offset_of!(ImageDescriptor, level_offsets));
        let entry = b.deref_array(b.deref_struct(b.deref(self.pointer), field as u32), level, 8);
        b.load_deref(Type::B64, entry, Access::aligned(8))
    }

    fn load(self, offset: usize, ty: Type) -> Value {
        let field = self.b.deref_struct(self.b.deref(self.pointer), offset as u32);
        self.b.load_deref(ty, field, Access::aligned(ty.element().bytes()))
    }
}
