//! The layouts of descriptor sets and of pipelines.

use ash::vk;

use super::Descriptor;
use crate::error::{Error, Result};
use crate::ffi::{Allocator, array, find, find_mut};
use crate::object::{Kind, Ref, created};
use crate::physical::limits::{MOST_DESCRIPTORS, MOST_INLINE_BYTES};
use crate::sampler::Sampler;

/// The most descriptors in one set, of all types.
const MOST_SLOTS: u64 = 1 << 20;

/// Gives each descriptor of a set a *slot*, in the order of the bindings' numbers. An inline
/// uniform block has one.
pub struct SetLayout {
    bindings: Vec<Binding>,
    /// A new set's descriptors, which are empty but for immutable samplers and inline blocks.
    pub initial: Vec<Descriptor>,
    pub dynamic_count: usize,
    /// Whether a set may be written after it has been bound.
    pub is_updated_late: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Binding {
    number: u32,
    pub first_slot: usize,
    pub slot_count: usize,
    /// For dynamic buffers, where their offsets start among those of the set.
    pub first_dynamic: Option<usize>,
}

impl Kind for SetLayout {
    type Handle = vk::DescriptorSetLayout;
}

impl SetLayout {
    pub fn binding(&self, number: u32) -> Result<Binding> {
        let found = self.bindings.binary_search_by_key(&number, |binding| binding.number);
        let absent = |_| Error::refused(format!("the set's layout has no binding {number}"));
        found.map(|index| self.bindings[index]).map_err(absent)
    }

    /// Whether its descriptors have the same slots.
    pub fn is_like(&self, other: &Self) -> bool {
        self.bindings == other.bindings
    }

    unsafe fn new(info: &vk::DescriptorSetLayoutCreateInfo) -> Result<Self> {
        use vk::DescriptorType as Type;
        if !is_supported(info) {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into());
        }
        let mut given = array(info.p_bindings, info.binding_count).to_vec();
        given.sort_by_key(|binding| binding.binding);
        let mut layout = Self {
            bindings: Vec::new(),
            initial: Vec::new(),
            dynamic_count: 0,
            is_updated_late: is_updated_late(info),
        };
        for binding in given {
            let (first_slot, count) = (layout.initial.len(), binding.descriptor_count as usize);
            let mut first_dynamic = None;
            match binding.descriptor_type {
                _ if count == 0 => {}
                Type::INLINE_UNIFORM_BLOCK => {
                    layout.initial.push(Descriptor::Inline(vec![0; count]))
                }
                Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER
                    if !binding.p_immutable_samplers.is_null() =>
                {
                    for &sampler in array(binding.p_immutable_samplers, count) {
                        let sampler = Some(Sampler::get(sampler).0);
                        layout.initial.push(Descriptor::Texture { view: None, sampler });
                    }
                }
                ty => {
                    layout.initial.resize(first_slot + count, Descriptor::Empty);
                    if matches!(ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC) {
                        first_dynamic = Some(layout.dynamic_count);
                        layout.dynamic_count += count;
                    }
                }
            }
            let slot_count = layout.initial.len() - first_slot;
            layout.bindings.push(Binding {
                number: binding.binding,
                first_slot,
                slot_count,
                first_dynamic,
            });
        }
        Ok(layout)
    }
}

unsafe fn is_updated_late(info: &vk::DescriptorSetLayoutCreateInfo) -> bool {
    use vk::DescriptorBindingFlags as Flags;
    let late = Flags::UPDATE_AFTER_BIND | Flags::UPDATE_UNUSED_WHILE_PENDING;
    let given = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let flags = given.map_or(&[][..], |given| array(given.p_binding_flags, given.binding_count));
    flags.iter().any(|flags| flags.intersects(late))
}

unsafe fn is_supported(info: &vk::DescriptorSetLayoutCreateInfo) -> bool {
    let slots = |binding: &vk::DescriptorSetLayoutBinding| match binding.descriptor_count {
        ..=MOST_INLINE_BYTES
            if binding.descriptor_type == vk::DescriptorType::INLINE_UNIFORM_BLOCK =>
        {
            1
        }
        count => u64::from(count),
    };
    array(info.p_bindings, info.binding_count).iter().map(slots).sum::<u64>() <= MOST_SLOTS
}

pub unsafe extern "system" fn create_descriptor_set_layout(
    _: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    _: Allocator,
    out: *mut vk::DescriptorSetLayout,
) -> vk::Result {
    created(out, || SetLayout::new(&*info))
}

pub unsafe extern "system" fn get_descriptor_set_layout_support(
    _: vk::Device,
    info: *const vk::DescriptorSetLayoutCreateInfo,
    out: *mut vk::DescriptorSetLayoutSupport,
) {
    (*out).supported = is_supported(&*info).into();
    let variable = find_mut::<vk::DescriptorSetVariableDescriptorCountLayoutSupport>((*out).p_next);
    if let Some(variable) = variable {
        variable.max_variable_descriptor_count = MOST_DESCRIPTORS;
    }
}

pub struct PipelineLayout {
    sets: Vec<Option<Ref<SetLayout>>>,
}

impl Kind for PipelineLayout {
    type Handle = vk::PipelineLayout;
}

impl PipelineLayout {
    /// The set, the binding and the length of each array of descriptors.
    pub fn array_lengths(&self) -> Vec<((u32, u32), u32)> {
        let mut lengths = Vec::new();
        for (number, set) in (0..).zip(&self.sets) {
            let bindings = set.iter().flat_map(|set| &set.bindings);
            for binding in bindings.filter(|binding| binding.slot_count > 1) {
                lengths.push(((number, binding.number), binding.slot_count as u32));
            }
        }
        lengths
    }

    pub fn set(&self, number: u32) -> Result<Ref<SetLayout>> {
        let found = self.sets.get(number as usize).cloned().flatten();
        found.ok_or_else(|| Error::refused(format!("the pipeline's layout has no set {number}")))
    }
}

pub unsafe extern "system" fn create_pipeline_layout(
    _: vk::Device,
    info: *const vk::PipelineLayoutCreateInfo,
    _: Allocator,
    out: *mut vk::PipelineLayout,
) -> vk::Result {
    created(out, || {
        let sets = array((*info).p_set_layouts, (*info).set_layout_count);
        Ok(PipelineLayout {
            sets: sets.iter().map(|&set| SetLayout::keep_unless_null(set)).collect(),
        })
    })
}
