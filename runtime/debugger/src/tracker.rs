//! Where each work-item of the running group is, and where its variables are.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use trefoil_abi::{GroupMemory, Launch, WorkGroup, lanes_of};
use trefoil_nir::{Loc, Progress};

use crate::protocol::Id;

pub struct Tracker {
    pub group: WorkGroup,
    pub memory: GroupMemory,
    pub items: Vec<ItemState>,
    /// For each variable that has been declared, each work-item's packed pointer to it, or zero.
    pub addresses: FxHashMap<u64, Vec<u64>>,
    /// The lanes that ran the latest line of each sub-group, by its first work-item.
    pub active: FxHashMap<u32, u64>,
    /// The first work-item of the sub-group that runs.
    pub running: u32,
}

#[derive(Clone, Default)]
pub struct ItemState {
    /// The outermost first. That one stays when the work-item ends.
    pub frames: SmallVec<[Frame; 2]>,
    pub has_ended: bool,
}

#[derive(Clone, Copy)]
pub struct Frame {
    /// The number of its symbol, or zero.
    pub function: u64,
    pub loc: Loc,
    /// Whether it has come to a line of its body.
    has_begun: bool,
    /// Whether it has come to the head of a loop on this line.
    is_looping: bool,
}

/// What some lanes of a sub-group have just done.
#[derive(Clone, Copy)]
pub struct Change {
    pub progress: Progress,
    /// The work-item in lane zero.
    pub first: u32,
    pub mask: u64,
    /// Those that have come to another line than they were on, and to the first of their function.
    pub on_new_line: u64,
    pub on_first_line: u64,
    /// Those that have gone round a loop without leaving their line.
    pub on_new_round: u64,
}

impl Change {
    /// Whether the work-item numbered `index` is among the lanes of `mask`.
    pub fn has(self, mask: u64, index: u32) -> bool {
        has_lane((self.first, mask), index)
    }
}

pub fn has_lane((first, mask): (u32, u64), index: u32) -> bool {
    mask.checked_shr(index.wrapping_sub(first)).is_some_and(|rest| rest & 1 == 1)
}

/// The number in `group` of the work-item with this global id, if it is there.
pub fn index_in(launch: &Launch<'_>, group: WorkGroup, id: Id) -> Option<u32> {
    let first = launch.geometry.global_id(trefoil_abi::WorkItem { group, index: 0 });
    (0..3).rev().try_fold(0, |index, axis| {
        let local = u32::try_from(id[axis].checked_sub(first[axis])?).ok()?;
        (local < group.size[axis]).then(|| index * group.size[axis] + local)
    })
}

impl Tracker {
    pub fn new(group: WorkGroup, memory: GroupMemory) -> Self {
        let items = vec![ItemState::default(); group.item_count() as usize];
        let (addresses, active) = Default::default();
        Self { group, memory, items, addresses, active, running: 0 }
    }

    pub fn advance(
        &mut self,
        (progress, loc): (Progress, Loc),
        (first, mask): (u32, u64),
        [numbers, pointers]: [&[Cell<u64>]; 2],
    ) -> Change {
        let mut change =
            Change { progress, first, mask, on_new_line: 0, on_first_line: 0, on_new_round: 0 };
        let (number, count) = (numbers[mask.trailing_zeros() as usize].get(), self.items.len());
        self.running = first;
        self.active.insert(first, mask);
        if progress == Progress::Declare {
            let addresses = self.addresses.entry(number).or_insert_with(|| vec![0; count]);
            lanes_of(mask).for_each(|lane| addresses[first as usize + lane] = pointers[lane].get());
            return change;
        }
        for lane in lanes_of(mask) {
            let item = &mut self.items[first as usize + lane];
            let depth = item.frames.len();
            match (progress, item.frames.last_mut()) {
                (Progress::Enter, _) => {
                    // A kernel without symbols may call one function that has them after another.
                    if std::mem::take(&mut item.has_ended) {
                        item.frames.clear();
                    }
                    item.frames.push(Frame {
                        function: number,
                        loc,
                        has_begun: false,
                        is_looping: false,
                    });
                }
                (Progress::Leave, _) if depth <= 1 => item.has_ended = true,
                (Progress::Leave, _) => _ = item.frames.pop(),
                (_, Some(frame)) => {
                    let is_first = !std::mem::replace(&mut frame.has_begun, true);
                    let is_new =
                        is_first || (frame.loc.file, frame.loc.line) != (loc.file, loc.line);
                    change.on_first_line |= u64::from(is_first) << lane;
                    change.on_new_line |= u64::from(is_new) << lane;
                    let (is_head, was_looping) = (number == 1, frame.is_looping && !is_new);
                    change.on_new_round |= u64::from(is_head && was_looping) << lane;
                    (frame.loc, frame.is_looping) = (loc, is_head || was_looping);
                }
                (_, None) => {}
            }
        }
        change
    }
}
