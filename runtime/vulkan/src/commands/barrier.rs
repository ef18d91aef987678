//! Barriers and events. The flags of the first version are the low bits of the second's.

use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use trefoil::{Barrier, BarrierCheck, Command, CommandKind};

use super::{Op, Recording, record};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::ffi::array;
use crate::image::Image;
use crate::object::Kind;
use crate::sync::{Event, FOREVER};

const ALL_MEMORY: Range<usize> = 0..usize::MAX;
const TRANSFERS: Stage =
    Stage::from_raw(Stage::ALL_TRANSFER.as_raw() | Stage::COPY.as_raw() | Stage::CLEAR.as_raw());

/// What the barriers of one command order.
#[derive(Default)]
pub struct Scopes {
    first: Vec<Barrier>,
    /// The destination stages of them all.
    second: Stage,
}

impl Scopes {
    pub fn command(&self, check: &BarrierCheck) -> Command {
        let every_stage = Stage::ALL_COMMANDS | Stage::TOP_OF_PIPE;
        // What waits before it reads its counts also waits before its shader.
        let counts = Stage::DRAW_INDIRECT | Stage::ALL_GRAPHICS;
        let kinds = [
            (CommandKind::Dispatch, Stage::COMPUTE_SHADER | counts),
            (CommandKind::Transfer, TRANSFERS),
            (CommandKind::Indirect, counts),
        ];
        let waiting = kinds.iter().filter(|(_, own)| self.second.intersects(*own | every_stage));
        check.pass(self.first.clone(), waiting.map(|&(kind, _)| kind).collect())
    }

    fn add(&mut self, stages: Stage, access: Access, addresses: Range<usize>) {
        let every_stage = Stage::ALL_COMMANDS | Stage::BOTTOM_OF_PIPE;
        let kinds = [
            (
                CommandKind::Dispatch,
                Stage::COMPUTE_SHADER,
                Access::SHADER_WRITE | Access::SHADER_STORAGE_WRITE,
            ),
            (CommandKind::Transfer, TRANSFERS, Access::TRANSFER_WRITE),
            // Reading the counts is the stage before the shader.
            (
                CommandKind::Indirect,
                Stage::DRAW_INDIRECT | Stage::ALL_GRAPHICS | Stage::COMPUTE_SHADER,
                Access::NONE,
            ),
        ];
        for (kind, own_stages, writes) in kinds {
            if stages.intersects(own_stages | every_stage) {
                let flushes = access.intersects(writes | Access::MEMORY_WRITE);
                self.first.push(Barrier::new(kind, if flushes { addresses.clone() } else { 0..0 }));
            }
        }
    }

    unsafe fn add_buffer(
        &mut self,
        stages: Stage,
        access: Access,
        buffer: vk::Buffer,
        offset: u64,
        size: u64,
    ) {
        // A wrong range changes nothing that runs, so it only makes the check more lenient.
        let part = Buffer::get(buffer).part(offset, size);
        self.add(stages, access, part.map_or(ALL_MEMORY, |part| part.addresses()));
    }

    unsafe fn add_image(&mut self, stages: Stage, access: Access, image: vk::Image) {
        let bound = Image::get(image).bound();
        self.add(stages, access, bound.map_or(ALL_MEMORY, |image| image.texels().addresses()));
    }

    unsafe fn of_dependency(info: &vk::DependencyInfo) -> Self {
        let mut scopes = Self::default();
        for it in array(info.p_memory_barriers, info.memory_barrier_count) {
            scopes.second |= it.dst_stage_mask;
            scopes.add(it.src_stage_mask, it.src_access_mask, ALL_MEMORY);
        }
        for it in array(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count) {
            scopes.second |= it.dst_stage_mask;
            scopes.add_buffer(it.src_stage_mask, it.src_access_mask, it.buffer, it.offset, it.size);
        }
        for it in array(info.p_image_memory_barriers, info.image_memory_barrier_count) {
            scopes.second |= it.dst_stage_mask;
            scopes.add_image(it.src_stage_mask, it.src_access_mask, it.image);
        }
        scopes
    }
}

pub unsafe extern "system" fn cmd_pipeline_barrier(
    commands: vk::CommandBuffer,
    stages: vk::PipelineStageFlags,
    later_stages: vk::PipelineStageFlags,
    _: vk::DependencyFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    record(commands, |recording| {
        let (mut scopes, stages) = (Scopes::default(), Stage::from_raw(stages.as_raw().into()));
        let widened = |access: vk::AccessFlags| Access::from_raw(access.as_raw().into());
        scopes.second = Stage::from_raw(later_stages.as_raw().into());
        scopes.add(stages, Access::NONE, ALL_MEMORY);
        for it in array(memory, memory_count) {
            scopes.add(stages, widened(it.src_access_mask), ALL_MEMORY);
        }
        for it in array(buffers, buffer_count) {
            scopes.add_buffer(stages, widened(it.src_access_mask), it.buffer, it.offset, it.size);
        }
        for it in array(images, image_count) {
            scopes.add_image(stages, widened(it.src_access_mask), it.image);
        }
        recording.push(Op::Barriers(scopes))
    });
}

pub unsafe extern "system" fn cmd_pipeline_barrier2(
    commands: vk::CommandBuffer,
    info: *const vk::DependencyInfo,
) {
    record(commands, |recording| recording.push(Op::Barriers(Scopes::of_dependency(&*info))));
}

/// Sets or resets, once all earlier commands have finished, whatever the scope.
pub unsafe extern "system" fn cmd_change_event<const IS_SET: bool, Scope>(
    commands: vk::CommandBuffer,
    event: vk::Event,
    _: Scope,
) {
    record(commands, |recording| {
        let event = Event::keep(event);
        recording.push(Op::on_host(move |monitor| {
            event.0.store(IS_SET, SeqCst);
            monitor.notify();
            Ok(())
        }))
    });
}

unsafe fn wait_for(recording: &mut Recording, event: vk::Event) -> Result {
    let event = Event::keep(event);
    recording.push(Op::on_host(move |monitor| monitor.wait_until(FOREVER, || event.0.load(SeqCst))))
}

pub unsafe extern "system" fn cmd_wait_events(
    commands: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    before: vk::PipelineStageFlags,
    after: vk::PipelineStageFlags,
    memory_count: u32,
    memory: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    image_count: u32,
    images: *const vk::ImageMemoryBarrier,
) {
    record(commands, |recording| {
        array(events, count).iter().try_for_each(|&event| wait_for(recording, event))
    });
    let flags = vk::DependencyFlags::empty();
    cmd_pipeline_barrier(
        commands,
        before,
        after,
        flags,
        memory_count,
        memory,
        buffer_count,
        buffers,
        image_count,
        images,
    );
}

pub unsafe extern "system" fn cmd_wait_events2(
    commands: vk::CommandBuffer,
    count: u32,
    events: *const vk::Event,
    infos: *const vk::DependencyInfo,
) {
    for (&event, info) in array(events, count).iter().zip(array(infos, count)) {
        record(commands, |recording| wait_for(recording, event));
        cmd_pipeline_barrier2(commands, info);
    }
}
