//! Descriptor pools. A pool limits only its number of sets.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;

use super::layout::SetLayout;
use super::{Contents, DescriptorSet};
use crate::error::status;
use crate::ffi::{Allocator, array, write_all};
use crate::object::{Kind, Ref, created};

pub struct DescriptorPool {
    most_sets: usize,
    sets: Mutex<HashMap<vk::DescriptorSet, Ref<DescriptorSet>>>,
}

impl Kind for DescriptorPool {
    type Handle = vk::DescriptorPool;
}

pub unsafe extern "system" fn create_descriptor_pool(
    _: vk::Device,
    info: *const vk::DescriptorPoolCreateInfo,
    _: Allocator,
    out: *mut vk::DescriptorPool,
) -> vk::Result {
    created(out, || {
        Ok(DescriptorPool { most_sets: (*info).max_sets as usize, sets: Mutex::default() })
    })
}

pub unsafe extern "system" fn reset_descriptor_pool(
    _: vk::Device,
    pool: vk::DescriptorPool,
    _: vk::DescriptorPoolResetFlags,
) -> vk::Result {
    DescriptorPool::get(pool).sets.lock().clear();
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn allocate_descriptor_sets(
    _: vk::Device,
    info: *const vk::DescriptorSetAllocateInfo,
    out: *mut vk::DescriptorSet,
) -> vk::Result {
    status(|| {
        let pool = DescriptorPool::get((*info).descriptor_pool);
        let layouts = array((*info).p_set_layouts, (*info).descriptor_set_count);
        let mut sets = pool.sets.lock();
        if sets.len() + layouts.len() > pool.most_sets {
            write_all(out, layouts.iter().map(|_| vk::DescriptorSet::null()));
            return Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY.into());
        }
        for (index, &layout) in layouts.iter().enumerate() {
            let contents = Arc::new(Contents::new(SetLayout::keep(layout)));
            let set = DescriptorSet(Mutex::new(contents)).into_ref();
            out.add(index).write(DescriptorSet::handle(&set));
            sets.insert(DescriptorSet::handle(&set), set);
        }
        Ok(())
    })
}

pub unsafe extern "system" fn free_descriptor_sets(
    _: vk::Device,
    pool: vk::DescriptorPool,
    count: u32,
    freed: *const vk::DescriptorSet,
) -> vk::Result {
    let mut sets = DescriptorPool::get(pool).sets.lock();
    for set in array(freed, count) {
        sets.remove(set);
    }
    vk::Result::SUCCESS
}
