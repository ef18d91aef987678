//! What a command buffer has bound: the pipeline, descriptor sets and push constants.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;
use trefoil::ComputeShader;

use super::record;
use crate::descriptors::layout::PipelineLayout;
use crate::descriptors::update::Template;
use crate::descriptors::{Contents, DescriptorSet};
use crate::error::{Error, Result};
use crate::ffi::array;
use crate::object::{Kind, Ref};
use crate::physical::limits::{MOST_PUSH_CONSTANT_BYTES, MOST_SETS};
use crate::pipeline::Pipeline;

#[derive(Clone, Default)]
pub struct Bound {
    pub shader: Option<Arc<ComputeShader>>,
    pub sets: [Option<BoundSet>; MOST_SETS],
    /// As far as any have been pushed.
    pub push_constants: Vec<u8>,
}

#[derive(Clone)]
pub struct BoundSet {
    pub contents: Arc<Contents>,
    pub dynamic_offsets: Vec<u32>,
    /// The set itself, if it may be written after it has been bound.
    changing: Option<Ref<DescriptorSet>>,
}

impl Bound {
    pub fn may_change(&self) -> bool {
        self.sets.iter().flatten().any(|set| set.changing.is_some())
    }

    /// The same, with what the sets hold now.
    pub fn refreshed(&self) -> Self {
        let mut fresh = self.clone();
        for set in fresh.sets.iter_mut().flatten() {
            if let Some(changing) = &set.changing {
                set.contents = Arc::clone(&changing.0.lock());
            }
        }
        fresh
    }

    fn set(&mut self, number: u32) -> Result<&mut Option<BoundSet>> {
        let beyond = || {
            Error::refused(format!("there are {MOST_SETS} sets, so none has the number {number}"))
        };
        self.sets.get_mut(number as usize).ok_or_else(beyond)
    }

    /// The set that push descriptors go to. Those that were pushed before stay, if they still fit.
    unsafe fn pushed_set(
        &mut self,
        layout: vk::PipelineLayout,
        number: u32,
    ) -> Result<&mut Contents> {
        let (layout, set) = (PipelineLayout::get(layout).set(number)?, self.set(number)?);
        set.take_if(|set| set.changing.is_some() || !set.contents.layout.is_like(&layout));
        let empty = || BoundSet {
            contents: Arc::new(Contents::new(Arc::clone(&layout))),
            dynamic_offsets: Vec::new(),
            changing: None,
        };
        let contents = Arc::make_mut(&mut set.get_or_insert_with(empty).contents);
        // Its immutable samplers may differ.
        contents.layout = layout;
        Ok(contents)
    }
}

pub unsafe extern "system" fn cmd_bind_pipeline(
    commands: vk::CommandBuffer,
    _: vk::PipelineBindPoint,
    pipeline: vk::Pipeline,
) {
    record(commands, |recording| {
        let pipeline = Pipeline::keep_unless_null(pipeline);
        let pipeline = pipeline.ok_or_else(|| Error::refused("a null pipeline is bound"))?;
        recording.bound.shader = Some(pipeline.shader()?);
        Ok(())
    });
}

pub unsafe extern "system" fn cmd_bind_descriptor_sets(
    commands: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    if point != vk::PipelineBindPoint::COMPUTE {
        return;
    }
    record(commands, |recording| {
        let mut offsets = array(offsets, offset_count);
        for (number, &set) in (first..).zip(array(sets, count)) {
            let contents = Arc::clone(&DescriptorSet::get(set).0.lock());
            let own = offsets.split_off(..contents.layout.dynamic_count);
            let own =
                own.ok_or_else(|| Error::refused(format!("set {number} lacks a dynamic offset")))?;
            let changing = contents.layout.is_updated_late.then(|| DescriptorSet::keep(set));
            *recording.bound.set(number)? =
                Some(BoundSet { contents, dynamic_offsets: own.to_vec(), changing });
        }
        Ok(())
    });
}

pub unsafe extern "system" fn cmd_push_descriptor_set(
    commands: vk::CommandBuffer,
    point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    number: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet,
) {
    if point != vk::PipelineBindPoint::COMPUTE {
        return;
    }
    record(commands, |recording| {
        let contents = recording.bound.pushed_set(layout, number)?;
        array(writes, count).iter().try_for_each(|write| contents.write(write))
    });
}

pub unsafe extern "system" fn cmd_push_descriptor_set_with_template(
    commands: vk::CommandBuffer,
    template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    number: u32,
    data: *const c_void,
) {
    record(commands, |recording| {
        recording.bound.pushed_set(layout, number)?.write_template(Template::get(template), data)
    });
}

pub unsafe extern "system" fn cmd_push_constants(
    commands: vk::CommandBuffer,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    values: *const c_void,
) {
    if !stages.contains(vk::ShaderStageFlags::COMPUTE) {
        return;
    }
    record(commands, |recording| {
        let (start, end) = (offset as usize, offset as usize + size as usize);
        if end > MOST_PUSH_CONSTANT_BYTES {
            return Err(Error::refused(format!(
                "push constants end at byte {end}, past {MOST_PUSH_CONSTANT_BYTES}"
            )));
        }
        let constants = &mut recording.bound.push_constants;
        constants.resize(constants.len().max(end), 0);
        constants[start..end].copy_from_slice(array(values.cast(), size));
        Ok(())
    });
}
