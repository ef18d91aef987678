//! Runs a work-group: its sub-groups in turn, each as far as the next barrier.

use std::cell::{Cell, RefCell};

use trefoil_abi::{GroupMemory, Launch, OutOfMemory, Scratch, WorkGroup};
use trefoil_nir::Space;

use crate::memory::Memory;
use crate::profile::Tally;
use crate::program::Program;
use crate::subgroup::{Pause, SubGroup};

/// A number for the group, from which its random orders follow, whichever thread runs it.
pub fn occasion_of(group: WorkGroup) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    group.id.iter().fold(1, |sum: u64, &id| sum.wrapping_add(id).wrapping_mul(ODD))
}

/// The state for running work-groups of one launch on one thread.
pub struct Machine<'a> {
    launch: &'a Launch<'a>,
    width: u32,
    memory: GroupMemory,
    tally: Option<&'a RefCell<Tally>>,
    /// One for each sub-group if they have to wait for each other, and otherwise one for all.
    slots: Vec<SubGroup<'a>>,
    pauses: Vec<Option<Pause>>,
    /// The shadow of local memory, if the `uninit` check keeps one.
    local_shadow: &'a [Cell<u8>],
}

impl<'a> Machine<'a> {
    /// # Safety
    ///
    /// As for [`trefoil_abi::Engine::run`].
    pub unsafe fn new(
        program: &'a Program,
        launch: &'a Launch<'a>,
        scratch: &'a mut Scratch,
        tally: Option<&'a RefCell<Tally>>,
    ) -> Result<Self, OutOfMemory> {
        let group_size = launch.geometry.group_size();
        let width = program.target.subgroup_size.min(group_size);
        // A debugger can look at any work-item's variables.
        let are_all_kept = program.has_barriers || launch.observer.is_some();
        let count = if are_all_kept { group_size.div_ceil(width) as usize } else { 1 };
        let lanes = width as usize;
        let [local_bytes, frame] = [Space::Local, Space::Private]
            .map(|space| launch.arguments.memory().bytes(space).next_multiple_of(16));
        let file = (program.register_count * lanes).max(1);
        let [local, private, registers] =
            scratch.parts([local_bytes, count * lanes * frame, count * file * size_of::<u64>()])?;

        // SAFETY: the part is aligned, initialised, this long, and borrowed from `scratch` for 'a.
        let registers: &[Cell<u64>] =
            unsafe { std::slice::from_raw_parts(registers.cast(), count * file) };
        let memory = GroupMemory::new(local, private, frame);
        let slot = |(index, registers)| {
            let private = private.wrapping_add(index * lanes * frame);
            // SAFETY: both parts hold the launch's layout, and the caller vouches for the rest.
            let memory = unsafe { Memory::new(local, private, frame) };
            SubGroup::new(program, launch, memory, registers, lanes, tally)
        };
        let slots = registers.chunks(file).enumerate().map(slot).collect();
        // SAFETY: as for the registers.
        let local: &[Cell<u8>] = unsafe { std::slice::from_raw_parts(local.cast(), local_bytes) };
        let local_shadow = &local[launch.arguments.memory().shadow(Space::Local)];
        Ok(Self { launch, width, memory, tally, slots, pauses: Vec::new(), local_shadow })
    }

    pub fn run(&mut self, group: WorkGroup) {
        if let Some(tally) = self.tally {
            tally.borrow_mut().begin_group();
        }
        let Some(observer) = self.launch.observer else { return self.run_sub_groups(group) };
        observer.begin_group(self.launch, group, self.memory);
        self.run_sub_groups(group);
        observer.end_group(self.launch);
    }

    fn run_sub_groups(&mut self, group: WorkGroup) {
        let count = group.item_count().div_ceil(self.width);
        let (schedule, mut occasion) = (self.launch.schedule, occasion_of(group));
        let mut next_order = || {
            occasion = occasion.wrapping_add(1);
            let (count, occasion) = (count.into(), occasion);
            (0..count).map(move |position| schedule.nth(position, count, occasion) as usize)
        };
        self.pauses.clear();
        self.local_shadow.iter().for_each(|byte| byte.set(u8::MAX));
        self.pauses.resize(count as usize, None);
        for index in next_order() {
            let slot = index % self.slots.len();
            self.pauses[index] = self.slots[slot].start(group, index as u32 * self.width);
            if self.launch.is_stopped() {
                return;
            }
        }
        while let Some(first) = self.pauses.iter().flatten().next().copied() {
            let is_with_first =
                |pause: &Option<Pause>| pause.is_some_and(|pause| pause.meets(first));
            if !self.pauses.iter().all(is_with_first) {
                self.launch.report_divergent_barrier(first.barrier, group);
            }
            for index in next_order() {
                self.pauses[index] =
                    self.pauses[index].and_then(|pause| self.slots[index].resume(pause));
                if self.launch.is_stopped() {
                    return;
                }
            }
        }
    }
}
