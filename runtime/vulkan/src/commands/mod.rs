//! Command pools and command buffers. Recording resolves every handle, so that a queue only has to
//! make each [`Op`] a command of the device.

pub mod barrier;
pub mod bind;
pub mod dispatch;
pub mod transfer;

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use trefoil::Command;

use self::barrier::Scopes;
use self::bind::Bound;
use self::dispatch::Dispatch;
use crate::device::Device;
use crate::error::{Error, Result, contained, status};
use crate::ffi::{Allocator, array};
use crate::object::{Kind, Ref, created};
use crate::sync::Monitor;

type MakeTransfer = dyn Fn() -> std::result::Result<Command, trefoil::Error> + Send + Sync;
type HostWork = dyn Fn(&Monitor) -> Result + Send + Sync;

/// One thing for a queue to do. A command buffer may be submitted any number of times.
pub enum Op {
    Dispatch(Dispatch),
    Transfer(Box<MakeTransfer>),
    /// Only the check of barriers needs these, since a queue runs its commands in order.
    Barriers(Scopes),
    /// The queue's own thread does this, once all earlier commands have finished.
    OnHost(Box<HostWork>),
    Secondary(Arc<[Op]>),
}

impl Op {
    pub fn on_host(work: impl Fn(&Monitor) -> Result + Send + Sync + 'static) -> Self {
        Self::OnHost(Box::new(work))
    }

    pub fn count_dispatches(ops: &[Self]) -> usize {
        let count = |op: &Self| match op {
            Self::Dispatch(_) => 1,
            Self::Secondary(ops) => Self::count_dispatches(ops),
            _ => 0,
        };
        ops.iter().map(count).sum()
    }
}

#[derive(Default)]
pub struct Recording {
    ops: Vec<Op>,
    bound: Bound,
    /// The first command that could not be recorded fails the whole buffer.
    failure: Option<vk::Result>,
    /// Once it has ended without a failure.
    finished: Option<Arc<[Op]>>,
}

impl Recording {
    pub fn push(&mut self, op: Op) -> Result {
        self.ops.push(op);
        Ok(())
    }
}

pub struct CommandBuffer {
    is_robust: bool,
    recording: Mutex<Recording>,
}

impl Kind for CommandBuffer {
    type Handle = vk::CommandBuffer;
}

impl CommandBuffer {
    pub fn finished(&self) -> Result<Arc<[Op]>> {
        let ops = self.recording.lock().finished.clone();
        ops.ok_or_else(|| {
            Error::refused("a command buffer is used that has not ended, or that failed to")
        })
    }

    fn reset(&self) {
        *self.recording.lock() = Recording::default();
    }
}

/// The body of a `vkCmd…`.
pub unsafe fn record(commands: vk::CommandBuffer, work: impl FnOnce(&mut Recording) -> Result) {
    let recording = &mut *CommandBuffer::get(commands).recording.lock();
    if recording.failure.is_none() {
        recording.failure = contained(|| work(recording)).err().map(|error| error.tell());
    }
}

#[derive(Default)]
pub struct CommandPool(Mutex<HashMap<vk::CommandBuffer, Ref<CommandBuffer>>>);

impl Kind for CommandPool {
    type Handle = vk::CommandPool;
}

pub unsafe extern "system" fn create_command_pool(
    _: vk::Device,
    _: *const vk::CommandPoolCreateInfo,
    _: Allocator,
    out: *mut vk::CommandPool,
) -> vk::Result {
    created(out, || Ok(CommandPool::default()))
}

pub unsafe extern "system" fn reset_command_pool(
    _: vk::Device,
    pool: vk::CommandPool,
    _: vk::CommandPoolResetFlags,
) -> vk::Result {
    for commands in CommandPool::get(pool).0.lock().values() {
        commands.reset();
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn trim_command_pool(
    _: vk::Device,
    _: vk::CommandPool,
    _: vk::CommandPoolTrimFlags,
) {
}

pub unsafe extern "system" fn allocate_command_buffers(
    device: vk::Device,
    info: *const vk::CommandBufferAllocateInfo,
    out: *mut vk::CommandBuffer,
) -> vk::Result {
    let mut pool = CommandPool::get((*info).command_pool).0.lock();
    let is_robust = Device::get(device).is_robust;
    for index in 0..(*info).command_buffer_count as usize {
        let commands = CommandBuffer { is_robust, recording: Mutex::default() }.into_ref();
        out.add(index).write(CommandBuffer::handle(&commands));
        pool.insert(CommandBuffer::handle(&commands), commands);
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn free_command_buffers(
    _: vk::Device,
    pool: vk::CommandPool,
    count: u32,
    freed: *const vk::CommandBuffer,
) {
    let mut pool = CommandPool::get(pool).0.lock();
    for commands in array(freed, count) {
        pool.remove(commands);
    }
}

pub unsafe extern "system" fn begin_command_buffer(
    commands: vk::CommandBuffer,
    _: *const vk::CommandBufferBeginInfo,
) -> vk::Result {
    reset_command_buffer(commands, vk::CommandBufferResetFlags::empty())
}

pub unsafe extern "system" fn reset_command_buffer(
    commands: vk::CommandBuffer,
    _: vk::CommandBufferResetFlags,
) -> vk::Result {
    CommandBuffer::get(commands).reset();
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn end_command_buffer(commands: vk::CommandBuffer) -> vk::Result {
    status(|| {
        let recording = &mut *CommandBuffer::get(commands).recording.lock();
        let Recording { ops, failure, .. } = std::mem::take(recording);
        if let Some(code) = failure {
            return Err(code.into());
        }
        recording.finished = Some(ops.into());
        Ok(())
    })
}

pub unsafe extern "system" fn cmd_execute_commands(
    commands: vk::CommandBuffer,
    count: u32,
    secondaries: *const vk::CommandBuffer,
) {
    record(commands, |recording| {
        for &secondary in array(secondaries, count) {
            if secondary == commands {
                return Err(Error::refused("a command buffer cannot execute itself"));
            }
            recording.push(Op::Secondary(CommandBuffer::get(secondary).finished()?))?;
        }
        Ok(())
    });
}

pub unsafe extern "system" fn cmd_set_device_mask(_: vk::CommandBuffer, _: u32) {}
