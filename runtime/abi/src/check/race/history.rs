//! What the threads of a launch share of the race check, and the wording of its reports.

use parking_lot::Mutex;
use trefoil_nir::{Loc, Scope, Space, Touch};

use super::cell::{Packing, Record, SITE_BITS, WORD};
use super::page::Epoch;
use super::releases::Releases;
use super::shadow::Shadow;
use crate::report::Finding;
use crate::{Extent, Launch, OtherAccess, ReportClass, Site, WorkItem};

#[derive(Default)]
pub struct History {
    /// Of global memory.
    pub shadow: Mutex<Shadow>,
    pub releases: Mutex<Releases>,
    sites: Mutex<Vec<(Site, Scope)>>,
}

/// One of the two accesses of a race.
#[derive(Clone, Copy)]
pub struct Party {
    pub site: Site,
    pub touch: Touch,
    pub scope: Scope,
    pub item: WorkItem,
}

impl History {
    /// Sites beyond those that a record can tell apart share the last number, which has no place.
    pub fn number(&self, site: Site, scope: Scope) -> u16 {
        let mut sites = self.sites.lock();
        let number = sites.iter().position(|&known| known == (site, scope)).unwrap_or(sites.len());
        if number == sites.len() && number + 1 < 1 << SITE_BITS {
            sites.push((site, scope));
        }
        number as u16
    }

    pub fn party(&self, launch: &Launch<'_>, packing: Packing, record: Record) -> Party {
        let known = self.sites.lock().get(usize::from(record.site())).copied();
        let (site, scope) = known.unwrap_or((Loc::NONE.into(), Scope::Device));
        let touch = match (record.is_atomic(), record.writes()) {
            (false, false) => Touch::Read,
            (false, true) => Touch::Write,
            (true, false) => Touch::AtomicRead,
            (true, true) => Touch::AtomicWrite,
        };
        let moment = packing.moment(record);
        let item = WorkItem { group: launch.geometry.group(moment.group), index: moment.index };
        Party { site, touch, scope, item }
    }

    /// Takes in what one thread has remembered by itself, and reports the races between the two.
    pub fn absorb(&self, launch: &Launch<'_>, own: &mut Shadow, epoch: Epoch) {
        if own.page_count() == 0 {
            return;
        }
        let report_bytes = |([later, earlier], bytes): ([Record; 2], Extent)| {
            let party = |record| self.party(launch, epoch.packing, record);
            report(launch, party(later), (Space::Global, bytes), party(earlier));
        };
        // The words of one access make one race.
        let mut open: Option<([Record; 2], Extent)> = None;
        self.shadow.lock().absorb(own, epoch, |word, new, rival| {
            let shared = new.bytes() & rival.bytes();
            let address = word + u64::from(shared.trailing_zeros());
            let size = u64::from(shared.count_ones()).min(WORD);
            let mut pair = [new, rival].map(|record| record.to_bytes(0));
            pair.sort_by_key(|&record| std::cmp::Reverse(epoch.packing.moment(record).group));
            match &mut open {
                Some((known, bytes)) if *known == pair && bytes.address + bytes.size == address => {
                    bytes.size += size;
                }
                _ => open
                    .replace((pair, Extent { address, size }))
                    .into_iter()
                    .for_each(report_bytes),
            }
        });
        open.into_iter().for_each(report_bytes);
    }
}

#[cold]
pub fn report(launch: &Launch<'_>, own: Party, (space, bytes): (Space, Extent), rival: Party) {
    launch.report_pair(ReportClass::Race, [own.site, rival.site], || {
        let work_item = launch.geometry.global_id(rival.item);
        let other =
            OtherAccess { place: launch.place(rival.site), work_item, writes: rival.touch.writes() };
        let narrowest = match own.scope.min(rival.scope) {
            _ if !own.touch.is_atomic() || !rival.touch.is_atomic() => "",
            Scope::WorkGroup => "; a scope of the work-group is too narrow for them",
            Scope::SubGroup => "; a scope of the sub-group is too narrow for them",
            _ => "; a scope of the work-item is too narrow for them",
        };
        let text = format!(
            ", which work-item {} of {} work-group {}{} at {}, with nothing to order the two{narrowest}",
            launch.describe_id(work_item),
            if own.item.group == rival.item.group { "the same" } else { "another" },
            if rival.touch.is_atomic() { "atomically " } else { "" },
            if other.writes { "writes" } else { "reads" },
            other.place,
        );
        let object = launch.find_object(space, bytes.address);
        let finding = launch.that_item_touches(own.item, own.touch, (space, bytes), object);
        Finding { other: Some(other), ..finding }.followed_by(text)
    });
}
