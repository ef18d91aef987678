//! Writing descriptors: one by one, by copying, and through templates.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};

use super::{Contents, Descriptor, DescriptorSet};
use crate::buffer::{Buffer, BufferView};
use crate::error::{Error, Result, guarded};
use crate::ffi::{Allocator, array, find};
use crate::image::ImageView;
use crate::object::{Kind, created};
use crate::sampler::Sampler;

type Entry = vk::DescriptorUpdateTemplateEntry;

impl Contents {
    /// Does one `VkWriteDescriptorSet`.
    pub unsafe fn write(&mut self, write: &vk::WriteDescriptorSet) -> Result {
        let (data, stride): (*const c_void, _) = match write.descriptor_type {
            Type::INLINE_UNIFORM_BLOCK => {
                let block = find::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next);
                (
                    block
                        .ok_or_else(|| Error::refused("a write of an inline block has no data"))?
                        .p_data,
                    1,
                )
            }
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
                (write.p_texel_buffer_view.cast(), size_of::<vk::BufferView>())
            }
            ty if is_buffer(ty) => {
                (write.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>())
            }
            _ => (write.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
        };
        let entry = Entry {
            dst_binding: write.dst_binding,
            dst_array_element: write.dst_array_element,
            descriptor_count: write.descriptor_count,
            descriptor_type: write.descriptor_type,
            offset: 0,
            stride,
        };
        self.write_entry(&entry, data)
    }

    pub unsafe fn write_template(&mut self, template: &Template, data: *const c_void) -> Result {
        template.0.iter().try_for_each(|entry| self.write_entry(entry, data))
    }

    unsafe fn write_entry(&mut self, entry: &Entry, data: *const c_void) -> Result {
        let Entry { dst_binding, dst_array_element: first, descriptor_count: count, .. } = *entry;
        let data = data.byte_add(entry.offset);
        if entry.descriptor_type == Type::INLINE_UNIFORM_BLOCK {
            return self.write_inline(dst_binding, first, array(data.cast(), count));
        }
        for (index, slot) in self.slots(dst_binding, first, count)?.enumerate() {
            self.put(
                slot,
                read(
                    entry.descriptor_type,
                    data.byte_add(index * entry.stride),
                    self.immutable(slot),
                )?,
            );
        }
        Ok(())
    }

    /// What does not fit a binding goes on in the next ones.
    fn slots(&self, binding: u32, first: u32, count: u32) -> Result<Range<usize>> {
        let start = self.layout.binding(binding)?.first_slot + first as usize;
        let slots = start..start + count as usize;
        if slots.end > self.descriptors.len() {
            return Err(Error::refused(format!(
                "{count} descriptors from element {first} of binding {binding} do not fit the set"
            )));
        }
        Ok(slots)
    }

    /// The sampler that the layout fixes for a slot.
    fn immutable(&self, slot: usize) -> Option<trefoil::ShaderSampler> {
        match self.layout.initial[slot] {
            Descriptor::Texture { sampler, .. } => sampler,
            _ => None,
        }
    }

    fn put(&mut self, slot: usize, mut descriptor: Descriptor) {
        if let Descriptor::Texture { sampler, .. } = &mut descriptor {
            *sampler = self.immutable(slot).or(*sampler);
        }
        self.descriptors[slot] = descriptor;
    }

    /// The bytes of the inline blocks from a binding's on, if it is one.
    fn inline_bytes(&mut self, binding: u32) -> Result<impl Iterator<Item = &mut u8>> {
        let first = self.layout.binding(binding)?.first_slot;
        let blocks =
            self.descriptors[first..].iter_mut().map_while(|descriptor| match descriptor {
                Descriptor::Inline(bytes) => Some(bytes),
                _ => None,
            });
        Ok(blocks.flatten())
    }

    fn write_inline(&mut self, binding: u32, offset: u32, bytes: &[u8]) -> Result {
        let places = self.inline_bytes(binding)?.skip(offset as usize);
        let written = places.zip(bytes).map(|(place, &byte)| *place = byte).count();
        if written < bytes.len() {
            return Err(Error::refused(format!(
                "a write does not fit the inline block of binding {binding}"
            )));
        }
        Ok(())
    }

    fn copy(&mut self, mut source: Self, copy: &vk::CopyDescriptorSet) -> Result {
        let count = copy.descriptor_count;
        let inline = source.inline_bytes(copy.src_binding)?.skip(copy.src_array_element as usize);
        let inline: Vec<u8> = inline.take(count as usize).map(|byte| *byte).collect();
        if !inline.is_empty() {
            return self.write_inline(copy.dst_binding, copy.dst_array_element, &inline);
        }
        let from = source.slots(copy.src_binding, copy.src_array_element, count)?;
        for (to, from) in self.slots(copy.dst_binding, copy.dst_array_element, count)?.zip(from) {
            self.put(to, source.descriptors[from].clone());
        }
        Ok(())
    }
}

fn is_buffer(ty: Type) -> bool {
    matches!(
        ty,
        Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC
    )
}

/// Reads the structure that describes one descriptor. Handles that its type has no use for may be
/// anything, and so may a sampler's if the slot has an `immutable` one.
unsafe fn read(
    ty: Type,
    data: *const c_void,
    immutable: Option<trefoil::ShaderSampler>,
) -> Result<Descriptor> {
    if is_buffer(ty) {
        let vk::DescriptorBufferInfo { buffer, offset, range } =
            data.cast::<vk::DescriptorBufferInfo>().read_unaligned();
        let Some(buffer) = Buffer::keep_unless_null(buffer) else { return Ok(Descriptor::Empty) };
        let size = buffer.part(offset, range)?.len() as u64;
        return Ok(Descriptor::Buffer { buffer, offset, size });
    }
    if matches!(ty, Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER) {
        let view = BufferView::keep_unless_null(data.cast::<vk::BufferView>().read_unaligned());
        return Ok(view.map_or(Descriptor::Empty, Descriptor::Texels));
    }
    let info = data.cast::<vk::DescriptorImageInfo>().read_unaligned();
    let view =
        if ty == Type::SAMPLER { None } else { ImageView::keep_unless_null(info.image_view) };
    let sampler = match ty {
        Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER if immutable.is_none() => {
            Sampler::keep_unless_null(info.sampler).map(|sampler| sampler.0)
        }
        _ => immutable,
    };
    Ok(Descriptor::Texture { view, sampler })
}

unsafe fn edit(set: vk::DescriptorSet, change: impl FnOnce(&mut Contents) -> Result) {
    guarded(|| change(Arc::make_mut(&mut DescriptorSet::get(set).0.lock())));
}

pub unsafe extern "system" fn update_descriptor_sets(
    _: vk::Device,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) {
    for write in array(writes, write_count) {
        edit(write.dst_set, |contents| contents.write(write));
    }
    for copy in array(copies, copy_count) {
        let source = Contents::clone(&DescriptorSet::get(copy.src_set).0.lock());
        edit(copy.dst_set, |contents| contents.copy(source, copy));
    }
}

pub struct Template(Vec<Entry>);

impl Kind for Template {
    type Handle = vk::DescriptorUpdateTemplate;
}

pub unsafe extern "system" fn create_descriptor_update_template(
    _: vk::Device,
    info: *const vk::DescriptorUpdateTemplateCreateInfo,
    _: Allocator,
    out: *mut vk::DescriptorUpdateTemplate,
) -> vk::Result {
    let entries = array((*info).p_descriptor_update_entries, (*info).descriptor_update_entry_count);
    created(out, || Ok(Template(entries.to_vec())))
}

pub unsafe extern "system" fn update_descriptor_set_with_template(
    _: vk::Device,
    set: vk::DescriptorSet,
    template: vk::DescriptorUpdateTemplate,
    data: *const c_void,
) {
    edit(set, |contents| contents.write_template(Template::get(template), data));
}
