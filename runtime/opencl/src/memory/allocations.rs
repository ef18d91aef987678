//! The blocks of shared virtual memory and of unified shared memory that a context owns.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, Weak};

use opencl_sys::{self as cl, cl_mem_alloc_flags_intel, cl_unified_shared_memory_type_intel};
use parking_lot::Mutex;
use smallvec::SmallVec;
use trefoil::limits::BUFFER_ALIGNMENT;
use trefoil::{Event, ReportClass, Stage};

use super::Memory;
use crate::device::{Device, Gpu, max_allocation};
use crate::error::{ClResult, require};
use crate::object::{Held, Object, Ref};

/// What an allocation was asked to be. They are all the same memory.
#[derive(Clone)]
pub struct Terms {
    /// Unknown for a block of shared virtual memory.
    pub kind: cl_unified_shared_memory_type_intel,
    pub device: Option<Ref<Device>>,
    pub flags: cl_mem_alloc_flags_intel,
}

impl Terms {
    pub const SVM: Self = Self { kind: cl::CL_MEM_TYPE_UNKNOWN_INTEL, device: None, flags: 0 };

    pub fn is_unified(&self) -> bool {
        self.kind != Self::SVM.kind
    }
}

/// The allocations that a command may use.
#[derive(Clone, Default)]
pub struct Reach {
    /// An address in each.
    addresses: SmallVec<[usize; 4]>,
    is_all: bool,
}

impl Reach {
    pub fn add(&mut self, address: usize) {
        self.addresses.push(address);
    }

    pub fn add_all(&mut self) {
        self.is_all = true;
    }

    pub fn extend(&mut self, other: &Self) {
        self.is_all |= other.is_all;
        self.addresses.extend_from_slice(&other.addresses);
    }

    pub fn addresses(&self) -> &[usize] {
        &self.addresses
    }

    pub fn is_empty(&self) -> bool {
        !self.is_all && self.addresses.is_empty()
    }

    fn meets(&self, block: &Range<usize>) -> bool {
        self.is_all || self.addresses.iter().any(|at| (block.start..=block.end).contains(at))
    }
}

pub struct Allocations {
    gpu: &'static Gpu,
    /// The size and terms of each, by its first address.
    blocks: Mutex<BTreeMap<usize, (usize, Terms)>>,
    /// The commands that use some and may not have finished, oldest first.
    users: Mutex<VecDeque<(Reach, Event)>>,
    /// The buffers whose addresses may be asked for, by their first.
    buffers: Mutex<BTreeMap<usize, Weak<Object<Memory>>>>,
}

impl Allocations {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self { gpu, blocks: Mutex::default(), users: Mutex::default(), buffers: Mutex::default() }
    }

    /// `is_open_to_host` says that the host may write it without a command, which no check can see.
    pub fn allocate(
        &self,
        terms: Terms,
        is_open_to_host: bool,
        size: usize,
        alignment: usize,
    ) -> ClResult<*mut c_void> {
        let is_met = alignment == 0 || BUFFER_ALIGNMENT.is_multiple_of(alignment);
        require!(
            is_met,
            InvalidValue,
            "an alignment is a power of two up to {BUFFER_ALIGNMENT}, not {alignment}"
        )?;
        let most = max_allocation();
        require!(
            (1..=most).contains(&size),
            InvalidBufferSize,
            "an allocation has 1 to {most} bytes, not {size}"
        )?;
        let shared = self.gpu.shared_memory();
        let block = if !is_open_to_host && self.gpu.settings().checks.contains(ReportClass::Uninit)
        {
            let block = self.gpu.uninitialized_buffer(size)?;
            shared.share(&block);
            block
        } else if terms.is_unified() {
            shared.allocate_unzeroed(size)?
        } else {
            shared.allocate(size)?
        };
        self.blocks.lock().insert(block.addresses().start, (size, terms));
        Ok(block.as_ptr().cast())
    }

    /// The allocation that `address` points into.
    pub fn find(&self, address: usize) -> Option<(Range<usize>, Terms)> {
        let blocks = self.blocks.lock();
        let (&start, (size, terms)) = blocks.range(..=address).next_back()?;
        (address - start < *size).then(|| (start..start + size, terms.clone()))
    }

    pub fn note_address(&self, memory: &Ref<Memory>) {
        let (Range { start, end }, mut buffers) = (memory.buffer.addresses(), self.buffers.lock());
        // Those that have been released would hide it.
        buffers.extract_if(start..end, |_, other| other.strong_count() == 0).for_each(drop);
        buffers.insert(start, Arc::downgrade(memory));
    }

    /// The live buffer that a device address points into.
    pub fn buffer_at(&self, address: usize) -> Option<Ref<Memory>> {
        let nearest = self.buffers.lock().range(..=address).next_back()?.1.clone();
        nearest.upgrade().filter(|memory| memory.buffer.addresses().contains(&address))
    }

    /// As [`Self::free`], for the functions of unified shared memory.
    pub fn free_unified(&self, start: *mut c_void) -> ClResult {
        let is_svm = self.find(start.addr()).is_some_and(|(_, terms)| !terms.is_unified());
        require!(!is_svm, InvalidValue, "{start:?} is from clSVMAlloc, so clSVMFree must free it")?;
        self.free(start)
    }

    /// Does nothing for a null pointer. Commands already enqueued keep the bytes.
    pub fn free(&self, start: *mut c_void) -> ClResult {
        let shared = self.gpu.shared_memory();
        if self.blocks.lock().remove(&start.addr()).is_some() {
            shared.free(start.addr());
            return Ok(());
        }
        require!(!shared.is_freed(start.addr()), InvalidValue, "{start:?} was freed before")?;
        require!(start.is_null(), InvalidValue, "no allocation of this context starts at {start:?}")
    }

    pub fn note_use(&self, reach: Reach, command: &Event) {
        if !reach.is_empty() {
            let mut users = self.users.lock();
            while users.pop_front_if(|(_, user)| user.unseen().stage() == Stage::Finished).is_some()
            {
            }
            users.push_back((reach, command.clone()));
        }
    }

    /// Waits for the commands that may use the allocation at `address`, and for no others.
    pub fn wait_for_users(&self, address: usize) {
        let Some((block, _)) = self.find(address) else { return };
        let users = self.users.lock();
        let awaited = users.iter().filter(|(reach, _)| reach.meets(&block));
        let awaited: Vec<_> = awaited.map(|(_, user)| user.clone()).collect();
        drop(users);
        for user in awaited {
            // A failure is left in its event.
            let _ = user.wait();
        }
    }

    pub fn held(&self) -> Vec<Held> {
        let held = |&(bytes, ref terms): &(usize, Terms)| Held {
            noun: if terms.is_unified() { "USM allocation" } else { "SVM allocation" },
            bytes,
        };
        self.blocks.lock().values().map(held).collect()
    }
}

impl Drop for Allocations {
    fn drop(&mut self) {
        // The host may still use what it never freed, so that stays.
        crate::leaks::note_abandoned(self.held());
    }
}
