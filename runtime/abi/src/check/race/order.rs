//! Which earlier accesses happen before a work-item's next one.
//!
//! A group has one clock, which ticks at each barrier and release, and each access remembers its
//! group, work-item and time. Barriers are then a few times to compare with; only acquires need the
//! launch's [graph of releases](super::releases).
//!
//! The invariant: an access happens before a work-item's next one exactly if it lies within that
//! work-item's [`Horizon`], or within the horizon of a release that the work-item has acquired,
//! directly or through others. A horizon holds the work-item's own earlier accesses, its
//! sub-group's from before their last barrier, and the group's from before the group's. A barrier
//! only counts for the spaces that it fences.
//!
//! Take work-items A and B, in different sub-groups of one group:
//!
//! | Clock | A | B | What B's read comes after |
//! |--:|---|---|---|
//! | 0 | writes `x` | | |
//! | 1 | barrier | barrier | |
//! | 1 | writes `y` | reads `x` | `x`: time 0 is before the barrier's 1 |
//! | 2 | releases `flag` | | |
//! | 2 | writes `z` | acquires `flag` | |
//! | 2 | | reads `y` | `y`: not by the barrier, but time 1 is before the release's 2 |
//! | 2 | | reads `z` | Not `z`, whose time is before neither. That is a race |

use parking_lot::Mutex;
use trefoil_nir::{Probe, Scope, Space, Spaces};

use super::cell::{Distance, Moment};
use super::releases::{Ancestry, Location, Node, Releases};
use crate::check::Call;

/// A time for global memory, and one for local.
type Times = [u32; 2];

/// The accesses of a group that are known to happen before some point of one of its work-items.
#[derive(Clone, Copy)]
pub struct Horizon {
    pub group: u64,
    index: u32,
    /// The numbers of the work-items in its sub-group differ only in these bits.
    lane_bits: u32,
    /// Accesses before these times: the work-item's own, its sub-group's, and the whole group's.
    own: u32,
    sub_group: Times,
    whole_group: Times,
}

impl Horizon {
    /// For an access of the same group.
    #[inline]
    pub fn includes(&self, old: Moment, space: Space) -> bool {
        let (space, difference) = (usize::from(space == Space::Local), old.index ^ self.index);
        old.time < self.whole_group[space]
            || (difference == 0 && old.time < self.own)
            || (difference <= self.lane_bits && old.time < self.sub_group[space])
    }
}

#[derive(Clone, Copy, Default)]
struct Item {
    /// All that it has acquired.
    known: Node,
    /// Its last release fence, within its group and across the device.
    fenced: [Node; 2],
    /// What its relaxed atomic reads would acquire after a fence, likewise.
    observed: [Node; 2],
}

#[derive(Default)]
pub struct Order {
    group: u64,
    clock: u32,
    subgroup_size: u32,
    /// The barriers that the group has passed, and that the step which starts at each work-item has.
    barriers: u32,
    barriers_by_step: Vec<u32>,
    last_barrier: Times,
    /// When a sub-group last passed a barrier of its own, or a work-item last acquired something.
    /// For global memory, and for local.
    last_finer_order: [Option<u32>; 2],
    last_sub_group_barriers: Vec<Times>,
    /// Empty until the group has a release or an acquire.
    items: Vec<Item>,
    has_released: bool,
    has_acquired: bool,
    ancestry: Ancestry,
}

impl Order {
    pub fn begin_group(&mut self, group: u64, group_size: u32, subgroup_size: u32) {
        (self.group, self.subgroup_size) = (group, subgroup_size);
        (self.clock, self.barriers, self.last_barrier) = Default::default();
        (self.last_finer_order, self.has_released, self.has_acquired) = Default::default();
        self.last_sub_group_barriers.clear();
        self.last_sub_group_barriers.resize(group_size.div_ceil(subgroup_size) as usize, [0; 2]);
        self.barriers_by_step.clear();
        self.barriers_by_step.resize(group_size as usize, 0);
        self.items.clear();
    }

    /// The time of the group's last barrier for a space.
    pub fn last_barrier(&self, space: Space) -> u32 {
        self.last_barrier[usize::from(space == Space::Local)]
    }

    /// Whether nothing but the group's barriers orders the accesses that are remembered.
    pub fn is_by_barriers_alone(&self, space: Space) -> bool {
        // Local memory is forgotten at each barrier.
        self.last_finer_order[usize::from(space == Space::Local)]
            .is_none_or(|time| space == Space::Local && time < self.last_barrier(space))
    }

    pub fn has_released(&self) -> bool {
        self.has_released
    }

    pub fn has_acquired(&self) -> bool {
        self.has_acquired
    }

    /// The running group, and the time on its clock.
    pub fn now(&self) -> (u64, u32) {
        (self.group, self.clock)
    }

    /// How `old` stands to what the work-item `index` does now. Without `releases`, by barriers alone.
    #[inline]
    pub fn distance(
        &mut self,
        old: Moment,
        index: u32,
        space: Space,
        releases: Option<&Mutex<Releases>>,
    ) -> Distance {
        let is_own = old.group == self.group;
        if (is_own && (old.index == index || self.horizon(index).includes(old, space)))
            || (self.has_acquired
                && releases
                    .is_some_and(|releases| self.has_acquired_it(old, index, space, releases)))
        {
            Distance::Ordered
        } else if !is_own {
            Distance::Device
        } else if old.index ^ index < self.subgroup_size {
            Distance::SubGroup
        } else {
            Distance::WorkGroup
        }
    }

    #[inline(never)]
    fn has_acquired_it(
        &mut self,
        old: Moment,
        index: u32,
        space: Space,
        releases: &Mutex<Releases>,
    ) -> bool {
        let known = self.items[index as usize].known;
        known != Node::NONE && self.ancestry.includes(&mut releases.lock(), known, old, space)
    }

    #[inline]
    fn horizon(&self, index: u32) -> Horizon {
        Horizon {
            group: self.group,
            index,
            lane_bits: self.subgroup_size - 1,
            own: self.clock,
            sub_group: self.last_sub_group_barriers
                [(index >> self.subgroup_size.trailing_zeros()) as usize],
            whole_group: self.last_barrier,
        }
    }

    pub fn synchronise(&mut self, call: &Call<'_>, probe: Probe, releases: &Mutex<Releases>) {
        if let Probe::Barrier(waiting, spaces) = probe {
            return self.pass_barrier(call, waiting, spaces, releases);
        }
        if let Probe::Release(_) | Probe::Publish(_, Some(_)) = probe {
            (self.clock, self.has_released) = (self.clock.saturating_add(1), true);
        }
        self.items.resize(self.barriers_by_step.len(), Item::default());
        let releases = &mut *releases.lock();
        match probe {
            Probe::Release(scope) => call.indices().for_each(|index| {
                let release = releases.release(self.items[index].known, self.horizon(index as u32));
                self.items[index].fenced[..=reach(scope)].fill(release);
            }),
            Probe::Acquire(scope) => call.indices().for_each(|index| {
                let observed = self.items[index].observed;
                observed[..=reach(scope)]
                    .iter()
                    .for_each(|&node| self.acquire(index, node, releases));
            }),
            Probe::Publish(space, scope) => {
                for (lane, address) in call.accesses() {
                    self.publish(call.item(lane).index as usize, space, address, scope, releases);
                }
            }
            Probe::Observe(space, scope) => {
                for (lane, address) in call.accesses() {
                    self.observe(call.item(lane).index as usize, space, address, scope, releases);
                }
            }
            _ => {}
        }
    }

    /// Where releases to an address gather: those for this group, and those for the device.
    fn locations(&self, space: Space, address: u64) -> [Location; 2] {
        let narrow = Location { space, address, group: Some(self.group) };
        [narrow, if space == Space::Local { narrow } else { Location { group: None, ..narrow } }]
    }

    fn publish(
        &mut self,
        index: usize,
        space: Space,
        address: u64,
        scope: Option<Scope>,
        releases: &mut Releases,
    ) {
        let Item { known, mut fenced, .. } = self.items[index];
        if let Some(scope) = scope {
            fenced[..=reach(scope)].fill(releases.release(known, self.horizon(index as u32)));
        }
        let [narrow, wide] = self.locations(space, address);
        releases.publish(narrow, fenced[0]);
        releases.publish(wide, fenced[1]);
    }

    fn observe(
        &mut self,
        index: usize,
        space: Space,
        address: u64,
        scope: Option<Scope>,
        releases: &mut Releases,
    ) {
        for (level, location) in self.locations(space, address).into_iter().enumerate() {
            let published = releases.published(location);
            if scope.is_some_and(|scope| level <= reach(scope)) {
                self.acquire(index, published, releases);
            } else {
                let observed = &mut self.items[index].observed[level];
                *observed = releases.join(*observed, published);
            }
        }
    }

    fn acquire(&mut self, index: usize, node: Node, releases: &mut Releases) {
        self.items[index].known = releases.join(self.items[index].known, node);
        if node != Node::NONE {
            (self.has_acquired, self.last_finer_order) = (true, [Some(self.clock); 2]);
        }
    }

    /// Counts a barrier of the group for the step that starts at `index`. The first step past it
    /// moves the clock for all, since all have come to it.
    pub fn is_first_past_barrier(&mut self, index: u32) -> bool {
        let passed = &mut self.barriers_by_step[index as usize];
        *passed = passed.wrapping_add(1);
        std::mem::replace(&mut self.barriers, *passed) != *passed
    }

    /// For the sub-group of the work-item `index`, but for what its members have acquired.
    pub fn pass_sub_group_barrier(&mut self, index: u32, spaces: Spaces) {
        self.clock = self.clock.saturating_add(1);
        for space in fenced(spaces) {
            self.last_sub_group_barriers[(index / self.subgroup_size) as usize][space] = self.clock;
            self.last_finer_order[space] = Some(self.clock);
        }
    }

    fn pass_barrier(
        &mut self,
        call: &Call<'_>,
        waiting: Scope,
        spaces: Spaces,
        releases: &Mutex<Releases>,
    ) {
        let members = if waiting >= Scope::WorkGroup {
            self.clock = self.clock.saturating_add(1);
            fenced(spaces).for_each(|space| self.last_barrier[space] = self.clock);
            // What was acquired only matters to global memory now, as local memory is forgotten.
            Some(&mut self.items[..]).filter(|_| spaces.contains(Spaces::GLOBAL))
        } else if !spaces.is_empty() {
            self.pass_sub_group_barrier(call.first.index, spaces);
            let sub_group = (call.first.index / self.subgroup_size) as usize;
            self.items.chunks_mut(self.subgroup_size as usize).nth(sub_group)
        } else {
            None
        };
        if let Some(members) = members.filter(|_| self.has_acquired) {
            let releases = &mut *releases.lock();
            let shared =
                members.iter().fold(Node::NONE, |all, item| releases.join(all, item.known));
            members.iter_mut().for_each(|item| item.known = shared);
        }
    }
}

/// Zero for a scope within a work-group, and one for a wider one.
fn reach(scope: Scope) -> usize {
    usize::from(scope > Scope::WorkGroup)
}

/// The positions of these spaces in [`Times`].
fn fenced(spaces: Spaces) -> impl Iterator<Item = usize> {
    (0..2).filter(move |&position| spaces.contains([Spaces::GLOBAL, Spaces::LOCAL][position]))
}
