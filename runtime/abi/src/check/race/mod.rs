//! The race check: each access is compared with those that its page remembers.
//!
//! Order comes only from the kernel's own synchronisation, never from how an engine happened to run
//! it. So lanes in lockstep race like any others, and so do groups that one thread runs in turn.
//!
//! Until a group releases or acquires across the device, nothing orders it with another. Each thread
//! can then keep a shadow of global memory to itself, with no lock, and they are compared at the end.

mod cell;
mod crowds;
mod history;
mod log;
mod order;
mod owners;
mod page;
mod releases;
mod run;
mod shadow;

use rustc_hash::FxHashMap;
use trefoil_nir::{Loc, Probe, Scope, Space, Spaces, Watch};

use super::places::{Addresses, Places};
use super::{Call, LaunchChecks};
use crate::{Extent, Launch, ReportClass, Site, WorkGroup, WorkItem};
use cell::{Distance, Packing, Record};
use crowds::{Crowds, Occasion};
pub use history::History;
use history::{Party, report};
use log::{Entry, Log};
use order::Order;
use owners::Owners;
use page::Epoch;
use shadow::{Judge, Shadow, Step};

/// The pages that all threads together keep to themselves, and the least that one does.
const PRIVATE_PAGES: usize = 1 << 22;
const LEAST_PRIVATE_PAGES: usize = 1 << 17;

const RECENT: usize = 32;

/// The race check of one work-group at a time.
#[derive(Default)]
pub struct Detector {
    group: Group,
    /// The position of each instruction in the group's `accesses`.
    positions: FxHashMap<(Site, Watch), u32>,
    /// The same for the latest ones, by a quick hash of their places.
    recent: [u32; RECENT],
    local: Shadow,
    log: Log,
    owners: Owners,
    /// Whether accesses to local memory go to the log.
    is_logging: bool,
    global: Shadow,
    /// Whether accesses to global memory go to the launch's shadow instead.
    is_sharing: bool,
}

/// What it takes to judge the running group's accesses.
#[derive(Default)]
struct Group {
    ids: Option<WorkGroup>,
    order: Order,
    packing: Packing,
    accesses: Vec<Access>,
    /// The races that have been reported lately, by the numbers of their sites.
    repeats: FxHashMap<[u16; 2], Repeats>,
    repeat_count: u64,
    /// Once races have come so often that an exact count is not worth its time.
    crowds: Option<Crowds>,
    /// Whether some access to local memory has less than a word.
    has_short_local_access: bool,
}

/// A race that a kernel has on purpose may come millions of times, so each thread counts by itself.
struct Repeats {
    sites: [Site; 2],
    count: u64,
}

impl Repeats {
    /// A report that comes while its launch goes on is this far behind at most, for each thread.
    const MOST: u64 = 1 << 12;

    fn hand_in(&mut self, launch: &Launch<'_>) {
        launch.count_again(ReportClass::Race, self.sites, std::mem::take(&mut self.count));
    }
}

#[derive(Clone, Copy)]
struct Access {
    site: Site,
    watch: Watch,
    /// The site's number in records.
    number: u16,
}

/// The launch, and what its threads share.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub launch: &'a Launch<'a>,
    pub shared: &'a LaunchChecks,
}

impl Detector {
    #[inline]
    fn enter(&mut self, scene: Scene<'_>, group: &WorkGroup) {
        let [x, y, z] = group.id;
        if !self
            .group
            .ids
            .as_ref()
            .is_some_and(|WorkGroup { id, .. }| id[0] == x && id[1] == y && id[2] == z)
        {
            self.begin_group(scene, *group);
        }
    }

    #[inline(never)]
    fn begin_group(&mut self, scene: Scene<'_>, group: WorkGroup) {
        self.end_local_epoch(scene);
        match scene.shared.threads {
            None => self.is_sharing = true,
            Some(threads) => {
                if self.global.page_count() > (PRIVATE_PAGES / threads).max(LEAST_PRIVATE_PAGES) {
                    self.hand_in(scene);
                }
            }
        }
        let geometry = &scene.launch.geometry;
        let packing = Packing::new(geometry.group_size(), geometry.group_count());
        let number = packing.cut_group(geometry.number_of(group));
        self.group.order.begin_group(number, geometry.group_size(), scene.shared.subgroup_size);
        (self.group.ids, self.group.packing) = (Some(group), packing);
    }

    /// Ends the work of the groups so far, but for their shadow of global memory.
    pub fn pause(&mut self, scene: Scene<'_>) {
        self.end_local_epoch(scene);
        for (_, mut repeats) in self.group.repeats.drain() {
            repeats.hand_in(scene.launch);
        }
    }

    /// Judges the accesses to local memory so far, which race with no later one.
    fn end_local_epoch(&mut self, scene: Scene<'_>) {
        let Self { log, local, group, owners, .. } = self;
        log.close(|log| {
            owners.keep_apart(log, group.has_short_local_access, |access| {
                group.accesses[access as usize].watch
            }) || !group.add_log(scene, log, local)
        });
        local.clear();
        self.is_logging = scene.shared.threads.is_some();
    }

    /// Compares the thread's own shadow with the launch's, and adds it to that.
    pub fn hand_in(&mut self, scene: Scene<'_>) {
        let epoch = self.group.epoch(Space::Global);
        scene.shared.history.absorb(scene.launch, &mut self.global, epoch);
    }

    fn stop_logging(&mut self, scene: Scene<'_>) {
        if std::mem::take(&mut self.is_logging) {
            self.group.add_log(scene, &self.log, &mut self.local);
            self.log.clear();
        }
    }

    /// Counts a work-group barrier for one step, and says whether it must be [told](Self::synchronise).
    #[inline]
    pub fn is_first_past_barrier(&mut self, scene: Scene<'_>, first: &WorkItem) -> bool {
        self.enter(scene, &first.group);
        self.group.order.is_first_past_barrier(first.index)
    }

    pub fn synchronise(&mut self, call: &Call<'_>, mut probe: Probe) {
        let scene = Scene { launch: call.launch, shared: call.shared };
        self.enter(scene, &call.first.group);
        match probe {
            Probe::Barrier(waiting, spaces) if waiting >= Scope::WorkGroup => {
                if spaces.contains(Spaces::LOCAL) {
                    self.end_local_epoch(scene);
                }
            }
            // What it orders in local memory waits in the log, among the accesses.
            Probe::Barrier(waiting, spaces)
                if self.is_logging && !self.group.order.has_acquired() =>
            {
                if spaces.contains(Spaces::LOCAL)
                    && !self.log.add_sub_group_barrier(call.first.index)
                {
                    self.stop_logging(scene);
                }
                probe = Probe::Barrier(waiting, spaces - Spaces::LOCAL);
            }
            // Until the group releases, its relaxed atomics pass nothing on.
            Probe::Publish(_, None) | Probe::Observe(Space::Local, _)
                if !self.group.order.has_released() =>
            {
                return;
            }
            Probe::Publish(_, None) | Probe::Observe(_, None) => {}
            _ => self.stop_logging(scene),
        }
        if let Probe::Release(scope)
        | Probe::Acquire(scope)
        | Probe::Publish(_, Some(scope))
        | Probe::Observe(_, Some(scope)) = probe
            && scope > Scope::WorkGroup
            && !self.is_sharing
        {
            self.hand_in(scene);
            self.is_sharing = true;
        }
        self.group.order.synchronise(call, probe, &call.shared.history.releases);
    }

    #[inline]
    pub fn access(
        &mut self,
        scene: Scene<'_>,
        (site, watch): (Site, Watch),
        first: &WorkItem,
        places: Places<'_>,
    ) {
        self.enter(scene, &first.group);
        let (position, first_index) = (self.position_of(scene, site, watch), first.index);
        if watch.span.space == Space::Local && self.is_logging {
            if !self.log.add(position, first_index, places) {
                self.stop_logging(scene);
            }
        } else if watch.span.space == Space::Local {
            self.group.add(scene, &mut self.local, position, first_index, places);
        } else if self.is_sharing {
            let shadow = &mut scene.shared.history.shadow.lock();
            self.group.add(scene, shadow, position, first_index, places);
        } else {
            self.group.add(scene, &mut self.global, position, first_index, places);
        }
    }

    #[inline]
    fn position_of(&mut self, scene: Scene<'_>, site: Site, watch: Watch) -> u32 {
        let Loc { file, line, column } = site.loc();
        let slot = (line as usize * 5 + usize::from(column) + usize::from(file)) * 2;
        let slot = (slot + usize::from(watch.touch.writes())) % RECENT;
        let recent = self.group.accesses.get(self.recent[slot] as usize);
        if !recent.is_some_and(|access| access.site == site && access.watch == watch) {
            self.recent[slot] = self.look_up(scene, site, watch);
        }
        self.recent[slot]
    }

    #[inline(never)]
    fn look_up(&mut self, scene: Scene<'_>, site: Site, watch: Watch) -> u32 {
        if let Some(&position) = self.positions.get(&(site, watch)) {
            return position;
        }
        let position = self.group.accesses.len() as u32;
        let number = scene.shared.history.number(site, watch.scope);
        self.group.accesses.push(Access { site, watch, number });
        self.group.has_short_local_access |=
            watch.span.space == Space::Local && watch.span.bytes < 4;
        self.positions.insert((site, watch), position);
        position
    }
}

impl Group {
    fn epoch(&self, space: Space) -> Epoch {
        let start = self.order.last_barrier(space);
        Epoch { packing: self.packing, group: self.order.now().0, start }
    }

    /// Says whether there was a race.
    fn add(
        &mut self,
        scene: Scene<'_>,
        shadow: &mut Shadow,
        position: u32,
        first_index: u32,
        mut places: Places<'_>,
    ) -> bool {
        let access = self.accesses[position as usize];
        let (span, (group, time)) = (access.watch.span, self.order.now());
        let may_use_runs = self.order.is_by_barriers_alone(span.space);
        // Evenly spaced accesses are quick as they are, unless they are to one place.
        let is_spaced = matches!(places.addresses, Addresses::Even { stride, .. } if stride != 0)
            && places.mask.count_ones() > 1;
        if let Some(crowds) = self.crowds.as_mut().filter(|_| may_use_runs && !is_spaced) {
            places.mask =
                crowds.newcomers(Occasion { group, time, access: position }, first_index, places);
            if places.mask == 0 {
                return false;
            }
        }
        let step = Step {
            record: self.packing.record(access.watch, access.number, group, time),
            bytes: span.bytes,
            first_index,
            epoch: self.epoch(span.space),
            may_use_runs,
        };
        let mut hearing = Hearing { group: self, scene, access, has_race: false };
        shadow.add(step, places, &mut hearing);
        hearing.has_race
    }

    fn add_log(&mut self, scene: Scene<'_>, log: &Log, shadow: &mut Shadow) -> bool {
        let mut has_race = false;
        log.replay(|entry| match entry {
            Entry::Access { access, first_index, places } => {
                has_race |= self.add(scene, shadow, access, first_index, places)
            }
            Entry::SubGroupBarrier { first_index } => {
                self.order.pass_sub_group_barrier(first_index, Spaces::LOCAL)
            }
        });
        has_race
    }
}

/// The judge of one step's accesses.
struct Hearing<'a> {
    group: &'a mut Group,
    scene: Scene<'a>,
    access: Access,
    has_race: bool,
}

impl Judge for Hearing<'_> {
    #[inline]
    fn distance(&mut self, old: Record, index: u32) -> Distance {
        let Watch { span, scope, .. } = self.access.watch;
        // Two such atomics never race, so it is not worth a search whether one came first.
        let are_atomic = scope >= Scope::Device && old.is_atomic_across_device();
        let releases = (!are_atomic).then_some(&self.scene.shared.history.releases);
        self.group.order.distance(self.group.packing.moment(old), index, span.space, releases)
    }

    #[inline(never)]
    fn race(&mut self, index: u32, address: u64, rival: Record) {
        self.has_race = true;
        let (Scene { launch, shared }, Access { site, watch, number }) = (self.scene, self.access);
        let numbers = [number, rival.site()];
        if let Some(repeats) = self.group.repeats.get_mut(&numbers) {
            repeats.count += 1;
            if repeats.count == Repeats::MOST {
                repeats.hand_in(launch);
            }
            self.group.repeat_count += 1;
            if self.group.repeat_count == Repeats::MOST {
                self.group.crowds = Some(Crowds::new());
            }
            return;
        }
        let Some(group) = self.group.ids else { return };
        let own =
            Party { site, touch: watch.touch, scope: watch.scope, item: WorkItem { group, index } };
        let bytes = Extent { address, size: watch.span.bytes.into() };
        let rival = shared.history.party(launch, self.group.packing, rival);
        report(launch, own, (watch.span.space, bytes), rival);
        self.group.repeats.insert(numbers, Repeats { sites: [site, rival.site], count: 0 });
    }
}
