//! Putting a fault of a launch into words.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering;

use rustc_hash::FxHasher;
use trefoil_nir::{Loc, Space, Touch};

use super::{OtherAccess, Place, Report, ReportClass, ReportedLaunch, ReportedObject, Site};
use crate::{Extent, Launch, WorkItem};

/// What a report says, beyond its class and its place.
#[derive(Default)]
pub(crate) struct Finding {
    pub message: String,
    pub item: Option<WorkItem>,
    pub object: Option<ReportedObject>,
    pub other: Option<OtherAccess>,
}

impl Finding {
    pub fn followed_by(mut self, text: impl fmt::Display) -> Self {
        self.message += &text.to_string();
        self
    }
}

impl Launch<'_> {
    pub(crate) fn report(&self, class: ReportClass, site: Site, finding: impl FnOnce() -> Finding) {
        self.report_pair(class, [site; 2], finding);
    }

    /// The report is placed at the first site.
    pub(crate) fn report_pair(
        &self,
        class: ReportClass,
        sites: [Site; 2],
        finding: impl FnOnce() -> Finding,
    ) {
        // Work-items that were stopped half-way leave others waiting, and memory unwritten.
        let has_failed = self.has_failed.is_some_and(|flag| flag.load(Ordering::Relaxed));
        if self.is_stopped() || (has_failed && class != ReportClass::Assert) {
            return;
        }
        let mut culprit = None;
        self.reports.submit(class, sites, self.way_to(class), || {
            let Finding { message, item, object, other } = finding();
            culprit = Some(item);
            let (kernel, mut place) = (self.kernel.name.to_string(), self.place(sites[0]));
            for call in self.calls_to(class) {
                let mut caller = self.place(call.into());
                let further = std::mem::take(&mut caller.callers);
                place.callers.extend([caller].into_iter().chain(further));
            }
            let work_item = item.map(|item| self.geometry.global_id(item));
            let (launch, program, suppression) = (Some(self.as_reported()), None, String::new());
            Report {
                class,
                kernel,
                place,
                message,
                count: 1,
                work_item,
                object,
                other,
                launch,
                program,
                suppression,
            }
        });
        if let Some((observer, item)) = self.observer.zip(culprit) {
            observer.found_fault(self, item);
        }
    }

    /// Counts a fault that has been reported so many times more.
    pub(crate) fn count_again(&self, class: ReportClass, sites: [Site; 2], more: u64) {
        self.reports.count_again(class, sites, self.way_to(class), more);
    }

    /// A race may be found long after its accesses, in the middle of other calls.
    fn calls_to(&self, class: ReportClass) -> impl Iterator<Item = Loc> {
        self.calls_under_way().filter(move |_| class != ReportClass::Race)
    }

    /// Stands for the kernel too, since each numbers its own inlined calls.
    fn way_to(&self, class: ReportClass) -> u64 {
        let mut way = FxHasher::default();
        self.kernel.function.hash(&mut way);
        self.calls_to(class).for_each(|call| call.hash(&mut way));
        way.finish()
    }

    fn as_reported(&self) -> ReportedLaunch {
        let axes = ..self.geometry.work_dim as usize;
        ReportedLaunch {
            number: self.number,
            global_size: self.geometry.global_size[axes].to_vec(),
            local_size: self.geometry.local_size[axes].to_vec(),
        }
    }

    fn calls_under_way(&self) -> impl Iterator<Item = Loc> {
        self.calls.into_iter().flat_map(|stack| stack.calls())
    }

    pub(crate) fn place(&self, site: Site) -> Place {
        let callers = self.inlined.callers(site.loc()).map(|call| self.place_in_file(call));
        Place { callers: callers.collect(), ..self.place_in_file(self.inlined.in_file(site.loc())) }
    }

    fn place_in_file(&self, loc: Loc) -> Place {
        let file = self.module.file_of(loc).map_or("<unknown>", |file| file.as_str()).to_owned();
        Place { file, line: loc.line, column: loc.column.into(), ..Place::default() }
    }

    pub(crate) fn describe_id(&self, id: [u64; 3]) -> String {
        match (self.geometry.work_dim, id) {
            (1, [x, ..]) => x.to_string(),
            (2, [x, y, _]) => format!("({x}, {y})"),
            (_, [x, y, z]) => format!("({x}, {y}, {z})"),
        }
    }

    /// A finding whose message is the work-item, followed by `predicate`.
    pub(crate) fn that_item(&self, item: WorkItem, predicate: impl fmt::Display) -> Finding {
        let id = self.describe_id(self.geometry.global_id(item));
        Finding {
            message: format!("work-item {id} {predicate}"),
            item: Some(item),
            ..Finding::default()
        }
    }

    /// A finding that says what a work-item does to some bytes, by a pointer into `object`.
    pub(crate) fn that_item_touches(
        &self,
        item: WorkItem,
        touch: Touch,
        (space, bytes): (Space, Extent),
        object: Extent,
    ) -> Finding {
        let how = if touch.is_atomic() { "atomically " } else { "" };
        let verb = if touch.writes() { "writes" } else { "reads" };
        let amount =
            if bytes.size == 1 { "1 byte".to_owned() } else { format!("{} bytes", bytes.size) };
        let (place, object) = self.describe_address(space, object, bytes.address);
        Finding { object, ..self.that_item(item, format_args!("{how}{verb} {amount} {place}")) }
    }

    /// The freed block that a pointer with no live object came from.
    fn freed_block(&self, space: Space, object: Extent, address: u64) -> Option<Extent> {
        let blocks =
            self.shared_blocks.filter(|_| space.has_host_addresses() && object.size == 0)?;
        blocks.freed_at(object.address).or_else(|| blocks.freed_at(address))
    }

    pub(crate) fn describe_address(
        &self,
        space: Space,
        object: Extent,
        address: u64,
    ) -> (String, Option<ReportedObject>) {
        if let Some(block) = self.freed_block(space, object, address) {
            let (offset, size) = (address.wrapping_sub(block.address) as i64, block.size);
            let text = format!(
                "at offset {offset} of a block of {size} bytes that was freed: a use after free"
            );
            return (
                text,
                Some(ReportedObject { name: None, space: space.to_string(), size, offset }),
            );
        }
        let (offset, size) = (address.wrapping_sub(object.address) as i64, object.size);
        let named = self.named_objects(space).find(|&(name, at)| at == object && !name.is_empty());
        let name = named.map(|(name, _)| as_in_source(name).to_owned());
        let descriptors = self.descriptors.filter(|_| space.has_host_addresses());
        let described = descriptors.and_then(|descriptors| descriptors.describe(object));
        let more = described.map(|words| format!("; {words}")).unwrap_or_default();
        let text = match &name {
            _ if object.address == 0 => {
                return (format!("at offset {offset} of a null pointer"), None);
            }
            Some(name) => format!("at offset {offset} of `{name}` ({space}, {size} bytes{more})"),
            None if size == 0 => {
                return (format!("at {space} address {address:#x}, which is in no object"), None);
            }
            None => format!("at offset {offset} of a {space} object of {size} bytes{more}"),
        };
        (text, Some(ReportedObject { name, space: space.to_string(), size, offset }))
    }
}

/// clang puts a function's name before those of its static variables, and suffixes after others.
fn as_in_source(name: &str) -> &str {
    let is_own = |part: &&str| *part != "addr" && !part.starts_with(|c: char| c.is_ascii_digit());
    name.rsplit('.').find(is_own).unwrap_or(name)
}
