//! Runs one sub-group in lockstep.

use std::cell::{Cell, RefCell};
use std::mem;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use trefoil_abi::{Launch, Site, WorkGroup, WorkItem, lanes_of};
use trefoil_nir::{Lanes, Space, SystemValue};

use crate::group::occasion_of;
use crate::memory::Memory;
use crate::profile::Tally;
use crate::program::{Edge, Exit, Move, Program, Register, Step};

/// A bit for each lane.
pub type Mask = u64;

/// Lanes that wait at a barrier.
#[derive(Clone, Copy)]
pub struct Pause {
    pub barrier: Site,
    block: usize,
    next_step: usize,
    active: Mask,
    is_whole_subgroup: bool,
}

impl Pause {
    /// Whether the whole sub-group is at the barrier where `other` is.
    pub fn meets(self, other: Self) -> bool {
        self.is_whole_subgroup && (self.block, self.next_step) == (other.block, other.next_step)
    }
}

pub struct SubGroup<'a> {
    pub program: &'a Program,
    pub launch: &'a Launch<'a>,
    pub memory: Memory,
    registers: &'a [Cell<u64>],
    width: usize,
    /// The lanes that wait to run each block.
    pub waiting: Vec<Mask>,
    first_item: WorkItem,
    /// The lanes that have a work-item.
    present: Mask,
    /// The rounds of loops left until the next look at the time. Zero once the launch is stopped.
    fuel: u32,
    /// All the sub-groups of a thread count together.
    tally: Option<&'a RefCell<Tally>>,
    /// Whether accesses are counted, or tested against mapped memory.
    is_watched: bool,
    /// Differs for each atomic that a launch runs, so that each has its own order of lanes.
    pub occasion: Cell<u64>,
}

impl<'a> SubGroup<'a> {
    pub fn new(
        program: &'a Program,
        launch: &'a Launch<'a>,
        memory: Memory,
        registers: &'a [Cell<u64>],
        width: usize,
        tally: Option<&'a RefCell<Tally>>,
    ) -> Self {
        let waiting = vec![0; program.blocks.len()];
        let first_item = WorkItem { group: launch.geometry.group(0), index: 0 };
        let this = Self {
            program,
            launch,
            memory,
            registers,
            width,
            waiting,
            first_item,
            present: 0,
            fuel: 1,
            tally,
            is_watched: launch.profiler.is_some() || !launch.mapped.is_empty(),
            occasion: Cell::new(0),
        };
        program.constants.iter().for_each(|&(register, bits)| this.fill(register, bits));
        this
    }

    /// Runs the work-items from number `index` on, to their end or to a barrier.
    pub fn start(&mut self, group: WorkGroup, index: u32) -> Option<Pause> {
        self.first_item = WorkItem { group, index };
        self.occasion.set(occasion_of(group).wrapping_add(u64::from(index + 1) << 32));
        self.present =
            Mask::MAX >> (Mask::BITS - (group.item_count() - index).min(self.width as u32));
        self.run(self.program.entry.clone(), 0, self.present)
    }

    pub fn resume(&mut self, pause: Pause) -> Option<Pause> {
        self.run(pause.block..self.program.entry.end, pause.next_step, pause.active)
    }

    #[inline]
    pub fn lanes(&self, register: Register) -> Lanes<'a> {
        &self.registers[register * self.width..][..self.width]
    }

    pub fn item(&self, lane: usize) -> WorkItem {
        WorkItem { index: self.first_item.index + lane as u32, ..self.first_item }
    }

    /// Runs a function from a step of the first of `blocks`, which end where the function does.
    fn run(
        &mut self,
        blocks: Range<usize>,
        mut first_step: usize,
        mut active: Mask,
    ) -> Option<Pause> {
        let mut block = blocks.start;
        loop {
            let code = &self.program.blocks[block];
            for (index, step) in code.steps.iter().enumerate().skip(mem::take(&mut first_step)) {
                if let Step::Barrier(barrier) = *step {
                    if let Some(tally) = self.tally {
                        self.count_barrier(&mut tally.borrow_mut(), barrier.loc());
                    }
                    let is_whole_subgroup = active == self.present;
                    return Some(Pause {
                        barrier,
                        block,
                        next_step: index + 1,
                        active,
                        is_whole_subgroup,
                    });
                }
                self.step(step, active);
                if self.fuel == 0 {
                    return None;
                }
            }
            self.leave(&code.exit, active);
            if let Some(tally) = self.tally {
                self.count_block(&mut tally.borrow_mut(), block, active);
            }
            let earliest = match &code.exit {
                Exit::Jump(edge) if edge.target <= block => {
                    self.go_round(code.site, active)?;
                    edge.target
                }
                _ => block + 1,
            };
            block = (earliest..blocks.end).find(|&next| self.waiting[next] != 0)?;
            active = mem::take(&mut self.waiting[block]);
        }
    }

    /// Gives `None` if the launch has been stopped.
    fn go_round(&mut self, site: Site, active: Mask) -> Option<()> {
        self.fuel -= 1;
        if self.fuel == 0 {
            self.fuel = self.launch.poll(site, self.item(active.trailing_zeros() as usize));
        }
        (self.fuel > 0).then_some(())
    }

    fn step(&mut self, step: &Step, active: Mask) {
        if self.is_watched
            && let Step::Load { address, .. }
            | Step::Store { address, .. }
            | Step::Atomic { address, .. } = step
        {
            if let Some(tally) = self.tally {
                self.count_access(&mut tally.borrow_mut(), step, address, active);
            }
            self.check_mapped(step, address, active);
        }
        match *step {
            Step::Alu { run, result, operands: [a, b, c] } => {
                run(self.lanes(result), [self.lanes(a), self.lanes(b), self.lanes(c)]);
            }
            Step::Convert { conversion, bits: [from, to], result, operand } => {
                let (result, operand) = (self.lanes(result), self.lanes(operand));
                lanes_of(active).for_each(|lane| {
                    result[lane].set(conversion.eval(from, to, operand[lane].get()))
                });
            }
            Step::Load { ref address, ref results, is_uniform: false } => {
                self.load(address, results, active)
            }
            Step::Load { ref address, ref results, is_uniform: true } => {
                self.load_once(address, results, active)
            }
            Step::Store { ref address, ref values } => self.store(address, values, active),
            Step::Atomic { ref address, op, result, data } => {
                self.atomic(address, op, result, data, active)
            }
            Step::FindObject { address, space, results: [base, size] } => {
                for lane in lanes_of(active) {
                    let space = Space::from_number(self.lanes(space)[lane].get());
                    let object =
                        self.launch.find_reach(space, self.lanes(address)[lane].get()).bytes;
                    self.lanes(base)[lane].set(object.address);
                    self.lanes(size)[lane].set(object.size);
                }
            }
            Step::FindShadow { object, results } => {
                let [objects, results] =
                    [object, results].map(|pair| pair.map(|it| self.lanes(it)));
                self.launch.find_shadows(active, objects, results);
            }
            Step::GlobalAddress { index, result } => {
                self.fill(result, self.launch.global_addresses[index])
            }
            Step::Argument { ref bytes, result } => {
                let bytes = self.launch.arguments.block().get(bytes.clone()).unwrap_or_default();
                self.fill(
                    result,
                    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                );
            }
            Step::System { which, result } => self.system_value(which, result),
            Step::Print { record, result } => self.print(record, result, active),
            Step::ReportAssert { site, record } => self.report_assert(site, record, active),
            Step::Clock { result } => self.fill(result, trefoil_abi::clock().as_nanos() as u64),
            Step::Probe { probe, site, ref operands_and_result } => {
                let rows = operands_and_result.map(|register| self.lanes(register));
                self.launch.probe(probe, site, self.first_item, active, rows);
            }
            Step::CrossLane(ref step) => self.cross_lane(step, active),
            Step::Copy(copy) => self.copy(copy, active),
            Step::Call { ref blocks, loc } => {
                let calls = self.launch.calls.expect("the engine sets it");
                calls.within(loc, || _ = self.run(blocks.clone(), 0, active));
            }
            Step::Barrier(_) | Step::Fence => fence(Ordering::SeqCst),
            Step::ReportUnreachable(site) => {
                self.launch.report_unreachable(site, self.item(active.trailing_zeros() as usize));
            }
        }
    }

    fn system_value(&self, which: SystemValue, result: Register) {
        let (geometry, group) = (&self.launch.geometry, &self.first_item.group);
        let shared = match which {
            SystemValue::LocalId(axis) => {
                let ids = self.first_item.local_ids_from_here();
                return self
                    .lanes(result)
                    .iter()
                    .zip(ids)
                    .for_each(|(lane, id)| lane.set(id[axis as usize].into()));
            }
            SystemValue::SubGroupLane => {
                return self.lanes(result).iter().zip(0..).for_each(|(lane, id)| lane.set(id));
            }
            SystemValue::SubGroupId => {
                (self.first_item.index / self.program.target.subgroup_size).into()
            }
            SystemValue::SubGroupSize => self.program.target.subgroup_size.into(),
            SystemValue::LocalSize(axis) => group.size[axis as usize].into(),
            SystemValue::EnqueuedLocalSize(axis) => geometry.local_size[axis as usize].into(),
            SystemValue::GroupId(axis) => group.id[axis as usize],
            SystemValue::NumGroups(axis) => geometry.num_groups[axis as usize],
            SystemValue::GlobalSize(axis) => geometry.global_size[axis as usize],
            SystemValue::GlobalOffset(axis) => geometry.global_offset[axis as usize],
            SystemValue::WorkDim => geometry.work_dim.into(),
            _ => unreachable!("the simulator provides every system value"),
        };
        self.fill(result, shared);
    }

    pub fn fill(&self, register: Register, bits: u64) {
        self.lanes(register).iter().for_each(|lane| lane.set(bits));
    }

    fn copy(&self, Move { to, from }: Move, active: Mask) {
        let (to, from) = (self.lanes(to), self.lanes(from));
        if active == self.present {
            to.iter().zip(from).for_each(|(to, from)| to.set(from.get()));
        } else {
            lanes_of(active).for_each(|lane| to[lane].set(from[lane].get()));
        }
    }

    fn leave(&mut self, exit: &Exit, active: Mask) {
        match exit {
            Exit::Jump(edge) => self.take(edge, active),
            Exit::Branch(condition, [then, otherwise]) => {
                let holds = self.lanes_equal(*condition, 1);
                self.take(then, active & holds);
                self.take(otherwise, active & !holds);
            }
            Exit::Switch(selector, cases, edges) => {
                let mut left = active;
                while let Some(lane) = lanes_of(left).next() {
                    let value = self.lanes(*selector)[lane].get();
                    let case = cases.binary_search_by_key(&value, |case| case.0);
                    let alike = left & self.lanes_equal(*selector, value);
                    self.take(&edges[case.map_or(cases.len(), |found| cases[found].1)], alike);
                    left &= !alike;
                }
            }
            Exit::Return => {}
        }
    }

    fn lanes_equal(&self, register: Register, bits: u64) -> Mask {
        self.lanes(register)
            .iter()
            .rev()
            .fold(0, |mask, lane| mask << 1 | Mask::from(lane.get() == bits))
    }

    fn take(&mut self, edge: &Edge, lanes: Mask) {
        if lanes != 0 {
            edge.moves.iter().for_each(|&copy| self.copy(copy, lanes));
            self.waiting[edge.target] |= lanes;
        }
    }
}
