//! The calls that hand work to a queue.

use ash::vk;

use crate::commands::CommandBuffer;
use crate::error::{Error, Result, status};
use crate::ffi::{array, find};
use crate::object::{Kind, Ref};
use crate::queue::{Batch, Queue};
use crate::sync::{Fence, Semaphore};

unsafe fn submit(
    queue: vk::Queue,
    fence: vk::Fence,
    batches: impl Iterator<Item = Result<Batch>>,
) -> vk::Result {
    status(|| {
        let mut batches = batches.collect::<Result<Vec<_>>>()?;
        if let Some(fence) = Fence::keep_unless_null(fence) {
            let last = batches.pop().unwrap_or_default();
            batches.push(Batch { fence: Some(fence), ..last });
        }
        Queue::get(queue).submit(batches)
    })
}

/// Binary semaphores need no values.
unsafe fn with_values(semaphores: &[vk::Semaphore], values: &[u64]) -> Vec<(Ref<Semaphore>, u64)> {
    let values = values.iter().copied().chain(std::iter::repeat(0));
    semaphores.iter().map(|&semaphore| Semaphore::keep(semaphore)).zip(values).collect()
}

pub unsafe extern "system" fn queue_submit(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> vk::Result {
    let batch = |info: &vk::SubmitInfo| {
        let values =
            find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
        let commands = array(info.p_command_buffers, info.command_buffer_count).iter();
        Ok(Batch {
            waits: with_values(
                array(info.p_wait_semaphores, info.wait_semaphore_count),
                array(values.p_wait_semaphore_values, values.wait_semaphore_value_count),
            ),
            commands: commands
                .map(|&it| CommandBuffer::get(it).finished())
                .collect::<Result<_>>()?,
            signals: with_values(
                array(info.p_signal_semaphores, info.signal_semaphore_count),
                array(values.p_signal_semaphore_values, values.signal_semaphore_value_count),
            ),
            ..Batch::default()
        })
    };
    submit(queue, fence, array(infos, count).iter().map(batch))
}

pub unsafe extern "system" fn queue_submit2(
    queue: vk::Queue,
    count: u32,
    infos: *const vk::SubmitInfo2,
    fence: vk::Fence,
) -> vk::Result {
    let semaphores = |infos: &[vk::SemaphoreSubmitInfo]| {
        infos.iter().map(|info| (Semaphore::keep(info.semaphore), info.value)).collect()
    };
    let batch = |info: &vk::SubmitInfo2| {
        let commands = array(info.p_command_buffer_infos, info.command_buffer_info_count).iter();
        Ok(Batch {
            waits: semaphores(array(info.p_wait_semaphore_infos, info.wait_semaphore_info_count)),
            commands: commands
                .map(|it| CommandBuffer::get(it.command_buffer).finished())
                .collect::<Result<_>>()?,
            signals: semaphores(array(
                info.p_signal_semaphore_infos,
                info.signal_semaphore_info_count,
            )),
            ..Batch::default()
        })
    };
    submit(queue, fence, array(infos, count).iter().map(batch))
}

pub unsafe extern "system" fn queue_wait_idle(queue: vk::Queue) -> vk::Result {
    status(|| Queue::get(queue).wait_idle())
}

pub unsafe extern "system" fn queue_bind_sparse(
    _: vk::Queue,
    _: u32,
    _: *const vk::BindSparseInfo,
    _: vk::Fence,
) -> vk::Result {
    Error::refused("no queue can bind sparse memory").tell()
}
