//! Fences, semaphores and events.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::{Condvar, Mutex};

use crate::device::Device;
use crate::error::{Result, status};
use crate::ffi::{Allocator, array, find};
use crate::object::{Kind, created};

pub const FOREVER: u64 = u64::MAX;

/// Where all threads of a device wait, since one wait may be for any of several objects.
#[derive(Default)]
pub struct Monitor {
    lock: Mutex<()>,
    changed: Condvar,
    is_lost: AtomicBool,
    /// How often the host has learnt that some work has finished.
    sightings: AtomicU64,
    /// The last command that each queue's thread has seen finish, until another party learns of it.
    finished: Mutex<HashMap<ThreadId, trefoil::Event>>,
}

impl Monitor {
    /// Call this after each change that a thread could be waiting for.
    pub fn notify(&self) {
        let _held = self.lock.lock();
        self.changed.notify_all();
    }

    /// Ends every wait, now and from now on.
    pub fn lose(&self) {
        self.is_lost.store(true, SeqCst);
        self.notify();
    }

    pub fn check(&self) -> Result {
        if self.is_lost.load(SeqCst) { Err(vk::Result::ERROR_DEVICE_LOST.into()) } else { Ok(()) }
    }

    /// A queue's wait.
    pub fn wait_until(&self, nanoseconds: u64, is_done: impl Fn() -> bool) -> Result {
        let deadline = Instant::now().checked_add(Duration::from_nanos(nanoseconds));
        let mut held = self.lock.lock();
        loop {
            self.check()?;
            if is_done() {
                return Ok(());
            }
            match deadline {
                Some(deadline) if Instant::now() >= deadline => {
                    return Err(vk::Result::TIMEOUT.into());
                }
                Some(deadline) => _ = self.changed.wait_until(&mut held, deadline),
                None => self.changed.wait(&mut held),
            }
        }
    }

    /// The host's wait. What it submits afterwards is ordered after what it has seen finish.
    pub fn host_wait(&self, nanoseconds: u64, is_done: impl Fn() -> bool) -> Result {
        self.wait_until(nanoseconds, is_done).map(|()| self.note_sighting())
    }

    /// Called by a queue's thread, before it signals anything.
    pub fn note_finished(&self, last: trefoil::Event) {
        self.finished.lock().insert(thread::current().id(), last);
    }

    /// Orders all that has finished before whatever any queue runs from now on. Without this, the
    /// check of commands holds those of different queues to be unordered.
    pub fn order_queues(&self) {
        for (_, event) in self.finished.lock().drain() {
            let _ = event.wait();
        }
    }

    pub fn note_sighting(&self) {
        self.order_queues();
        self.sightings.fetch_add(1, SeqCst);
    }

    pub fn sightings(&self) -> u64 {
        self.sightings.load(SeqCst)
    }
}

unsafe fn monitor<'a>(device: vk::Device) -> &'a Monitor {
    &Device::get(device).monitor
}

pub struct Fence(pub AtomicBool);

impl Kind for Fence {
    type Handle = vk::Fence;
}

pub unsafe extern "system" fn create_fence(
    _: vk::Device,
    info: *const vk::FenceCreateInfo,
    _: Allocator,
    out: *mut vk::Fence,
) -> vk::Result {
    created(out, || Ok(Fence((*info).flags.contains(vk::FenceCreateFlags::SIGNALED).into())))
}

pub unsafe extern "system" fn reset_fences(
    _: vk::Device,
    count: u32,
    fences: *const vk::Fence,
) -> vk::Result {
    for &fence in array(fences, count) {
        Fence::get(fence).0.store(false, SeqCst);
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn get_fence_status(device: vk::Device, fence: vk::Fence) -> vk::Result {
    match wait_for_fences(device, 1, &raw const fence, vk::TRUE, 0) {
        vk::Result::TIMEOUT => {
            // Some programs spin on this, and would take a core from their own shaders.
            thread::sleep(Duration::from_micros(1));
            vk::Result::NOT_READY
        }
        other => other,
    }
}

pub unsafe extern "system" fn wait_for_fences(
    device: vk::Device,
    count: u32,
    fences: *const vk::Fence,
    wants_all: vk::Bool32,
    timeout: u64,
) -> vk::Result {
    let is_done = || {
        let mut states = array(fences, count).iter().map(|&fence| Fence::get(fence).0.load(SeqCst));
        if wants_all == vk::FALSE {
            states.any(|is_set| is_set)
        } else {
            states.all(|is_set| is_set)
        }
    };
    status(|| monitor(device).host_wait(timeout, is_done))
}

pub struct Semaphore {
    is_timeline: bool,
    /// For a binary one, the signals that no wait has taken.
    value: AtomicU64,
}

impl Kind for Semaphore {
    type Handle = vk::Semaphore;
}

impl Semaphore {
    /// Whether a wait for `value` is over. If so, it takes a binary semaphore's signal.
    pub fn try_wait(&self, value: u64) -> bool {
        if self.is_timeline {
            return self.value.load(SeqCst) >= value;
        }
        self.value.fetch_update(SeqCst, SeqCst, |signals| signals.checked_sub(1)).is_ok()
    }

    pub fn signal(&self, value: u64) {
        if self.is_timeline {
            self.value.fetch_max(value, SeqCst);
        } else {
            self.value.fetch_add(1, SeqCst);
        }
    }
}

pub unsafe extern "system" fn create_semaphore(
    _: vk::Device,
    info: *const vk::SemaphoreCreateInfo,
    _: Allocator,
    out: *mut vk::Semaphore,
) -> vk::Result {
    let timeline = find::<vk::SemaphoreTypeCreateInfo>((*info).p_next)
        .filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
    let value = timeline.map_or(0, |timeline| timeline.initial_value).into();
    created(out, || Ok(Semaphore { is_timeline: timeline.is_some(), value }))
}

pub unsafe extern "system" fn get_semaphore_counter_value(
    device: vk::Device,
    semaphore: vk::Semaphore,
    out: *mut u64,
) -> vk::Result {
    out.write(Semaphore::get(semaphore).value.load(SeqCst));
    monitor(device).note_sighting();
    status(|| monitor(device).check())
}

pub unsafe extern "system" fn wait_semaphores(
    device: vk::Device,
    info: *const vk::SemaphoreWaitInfo,
    timeout: u64,
) -> vk::Result {
    let info = &*info;
    let is_done = || {
        let awaited = array(info.p_semaphores, info.semaphore_count).iter();
        let mut states = awaited
            .zip(array(info.p_values, info.semaphore_count))
            .map(|(&semaphore, &value)| Semaphore::get(semaphore).try_wait(value));
        match info.flags.contains(vk::SemaphoreWaitFlags::ANY) {
            true => states.any(|is_reached| is_reached),
            false => states.all(|is_reached| is_reached),
        }
    };
    status(|| monitor(device).host_wait(timeout, is_done))
}

pub unsafe extern "system" fn signal_semaphore(
    device: vk::Device,
    info: *const vk::SemaphoreSignalInfo,
) -> vk::Result {
    Semaphore::get((*info).semaphore).signal((*info).value);
    monitor(device).notify();
    vk::Result::SUCCESS
}

pub struct Event(pub AtomicBool);

impl Kind for Event {
    type Handle = vk::Event;
}

pub unsafe extern "system" fn create_event(
    _: vk::Device,
    _: *const vk::EventCreateInfo,
    _: Allocator,
    out: *mut vk::Event,
) -> vk::Result {
    created(out, || Ok(Event(false.into())))
}

pub unsafe extern "system" fn get_event_status(device: vk::Device, event: vk::Event) -> vk::Result {
    match status(|| monitor(device).host_wait(0, || Event::get(event).0.load(SeqCst))) {
        vk::Result::SUCCESS => vk::Result::EVENT_SET,
        vk::Result::TIMEOUT => vk::Result::EVENT_RESET,
        other => other,
    }
}

/// Sets or resets.
pub unsafe extern "system" fn change_event<const IS_SET: bool>(
    device: vk::Device,
    event: vk::Event,
) -> vk::Result {
    Event::get(event).0.store(IS_SET, SeqCst);
    monitor(device).notify();
    vk::Result::SUCCESS
}
