//! The `async-copy` check.
//!
//! Every work-item of a group must make the same copies and waits, in the same order. So a group has
//! one list of those *calls*, which the first work-item to come extends and the others are compared
//! with. For each work-item, a copy is in flight from its own call up to its own wait for the event.

use std::cell::Cell;
use std::collections::VecDeque;

use trefoil_nir::{CopyStep, Space, Touch};

use crate::report::Finding;
use crate::{Extent, Launch, ReportClass, Site, WorkItem, lanes_of};

/// With more calls than this that not all have made, or copies in flight, a group is given up on.
const MOST_OPEN: usize = 1 << 12;

/// The operands of a copy's first four steps, but for the last zero.
type Arguments = [u64; 7];

const ARGUMENT_NAMES: [&str; 7] =
    ["destination", "source", "length", "element size", "stride", "stride", "event"];

#[derive(Clone, Copy, PartialEq)]
enum Call {
    Copy(Arguments),
    Wait(u64),
}

/// A call that only some work-items have made so far.
struct OpenCall {
    call: Call,
    site: Site,
    first: WorkItem,
    callers: u32,
}

/// Evenly spaced elements, at a packed pointer.
#[derive(Clone, Copy)]
struct Elements {
    start: u64,
    count: u64,
    size: u64,
    pitch: u64,
}

impl Elements {
    fn overlap(self, first: u64, last: u64) -> bool {
        let (Some(reach), Some(highest)) =
            (last.checked_sub(self.start), self.count.checked_sub(1))
        else {
            return false;
        };
        // The last element that starts no later than the bytes end.
        let index = reach.checked_div(self.pitch).unwrap_or(0).min(highest);
        (self.start + index * self.pitch).saturating_add(self.size) > first
    }
}

/// A copy that some work-item has yet to wait for.
struct InFlight {
    site: Site,
    destination: Elements,
    source: Elements,
    event: u64,
    /// The numbers of its call, and of the wait for it.
    started: u64,
    awaited: Option<u64>,
}

impl InFlight {
    /// For a work-item that has made this many calls.
    fn is_pending_after(&self, calls: u64) -> bool {
        self.started < calls && self.awaited.is_none_or(|wait| wait >= calls)
    }

    /// The end of the copy that an access must not touch, if it does.
    fn end_at(&self, touch: Touch, first: u64, last: u64) -> Option<&'static str> {
        if self.destination.overlap(first, last) {
            return Some("destination");
        }
        (touch.writes() && self.source.overlap(first, last)).then_some("source")
    }
}

#[derive(Clone, Copy, Default)]
struct Item {
    calls: u64,
    /// Of the copy that it is about to start.
    arguments: Arguments,
}

/// The copies of one work-group.
#[derive(Default)]
pub(super) struct Copies {
    group: Option<[u64; 3]>,
    items: Vec<Item>,
    /// How many calls all work-items have made. They come before the open ones.
    closed: u64,
    open: VecDeque<OpenCall>,
    in_flight: Vec<InFlight>,
    ended: u32,
    /// Once work-items disagree, their calls can no longer be matched.
    is_given_up: bool,
}

impl Copies {
    /// Does a probe for the lanes of `mask`, where lane zero is the work-item `first`.
    pub fn step(
        &mut self,
        launch: &Launch<'_>,
        (step, site): (CopyStep, Site),
        (first, mask): (WorkItem, u64),
        [xs, ys, results]: [&[Cell<u64>]; 3],
    ) {
        if self.group != Some(first.group.id) {
            let items = vec![Item::default(); first.group.item_count() as usize];
            *self = Self { group: Some(first.group.id), items, ..Self::default() };
        }
        let touch = if step == CopyStep::Read { Touch::Read } else { Touch::Write };
        if matches!(step, CopyStep::Read | CopyStep::Write) && !self.is_near(touch, mask, [xs, ys])
        {
            return;
        }
        for lane in lanes_of(mask) {
            let item = WorkItem { index: first.index + lane as u32, ..first };
            let (x, y) = (xs[lane].get(), ys[lane].get());
            let Item { calls, arguments } = &mut self.items[item.index as usize];
            match step {
                CopyStep::Ends => arguments[..2].copy_from_slice(&[x, y]),
                CopyStep::Length => arguments[2..4].copy_from_slice(&[x, y]),
                CopyStep::Strides => arguments[4..6].copy_from_slice(&[x, y]),
                CopyStep::Start => {
                    arguments[6] = x;
                    results[lane].set(event_of(x, *calls));
                    let call = Call::Copy(*arguments);
                    self.call(launch, site, item, call);
                }
                CopyStep::Wait => self.call(launch, site, item, Call::Wait(x)),
                CopyStep::Exit => self.exit(launch, item),
                _ => self.access(launch, site, item, touch, Extent { address: x, size: y }),
            }
        }
    }

    /// Whether a copy has bytes anywhere between the lowest and the highest that the lanes access.
    fn is_near(&self, touch: Touch, mask: u64, [pointers, sizes]: [&[Cell<u64>]; 2]) -> bool {
        if self.in_flight.is_empty() || mask == 0 {
            return false;
        }
        let (lowest, highest) = lanes_of(mask)
            .map(|lane| pointers[lane].get())
            .fold((u64::MAX, 0), |(low, high), pointer| (low.min(pointer), high.max(pointer)));
        let last = highest.saturating_add(sizes[mask.trailing_zeros() as usize].get()) - 1;
        self.in_flight.iter().any(|copy| copy.end_at(touch, lowest, last).is_some())
    }

    fn call(&mut self, launch: &Launch<'_>, site: Site, item: WorkItem, call: Call) {
        let number = self.items[item.index as usize].calls;
        self.items[item.index as usize].calls += 1;
        if self.is_given_up {
            return;
        }
        let position = (number - self.closed) as usize;
        if position == self.open.len() {
            self.open.push_back(OpenCall { call, site, first: item, callers: 0 });
            self.begin(call, site, number);
        }
        let open = &mut self.open[position];
        if open.call != call {
            report_difference(launch, open, site, item, call);
            return self.give_up();
        }
        open.callers += 1;
        if open.callers as usize == self.items.len() {
            self.open.pop_front();
            self.closed += 1;
            self.in_flight.retain(|copy| copy.awaited != Some(number));
        }
        if self.open.len().max(self.in_flight.len()) > MOST_OPEN {
            self.give_up();
        }
    }

    fn give_up(&mut self) {
        self.is_given_up = true;
        self.open.clear();
        self.in_flight.clear();
    }

    /// For the first work-item to make the call with this number.
    fn begin(&mut self, call: Call, site: Site, number: u64) {
        match call {
            Call::Copy([to, from, count, size, to_stride, from_stride, event]) => {
                let [destination, source] =
                    [(to, to_stride), (from, from_stride)].map(|(start, stride)| Elements {
                        start,
                        count,
                        size,
                        pitch: size.saturating_mul(stride),
                    });
                let (event, started, awaited) = (event_of(event, number), number, None);
                self.in_flight.push(InFlight {
                    site,
                    destination,
                    source,
                    event,
                    started,
                    awaited,
                });
            }
            Call::Wait(event) => {
                for copy in self.in_flight.iter_mut().filter(|copy| copy.event == event) {
                    copy.awaited.get_or_insert(number);
                }
            }
        }
    }

    fn pending_for(&self, item: WorkItem) -> impl Iterator<Item = &InFlight> {
        let calls = self.items[item.index as usize].calls;
        self.in_flight.iter().filter(move |copy| copy.is_pending_after(calls))
    }

    /// The address of `bytes` is a packed pointer.
    fn access(&self, launch: &Launch<'_>, site: Site, item: WorkItem, touch: Touch, bytes: Extent) {
        let last = bytes.address.saturating_add(bytes.size) - 1;
        let conflict =
            |copy: &InFlight| Some((copy.site, copy.end_at(touch, bytes.address, last)?));
        let Some((copy, end)) = self.pending_for(item).find_map(conflict) else { return };
        launch.report(ReportClass::AsyncCopy, site, || {
            let is_local = bytes.address >> Space::TAG_SHIFT == Space::Local as u64;
            let space = if is_local { Space::Local } else { Space::Global };
            let address = bytes.address & ((1 << Space::TAG_SHIFT) - 1);
            let (bytes, object) = (Extent { address, ..bytes }, launch.find_object(space, address));
            launch.that_item_touches(item, touch, (space, bytes), object).followed_by(format_args!(
                ", in the {end} of the copy at {}, before it has waited for that",
                launch.place(copy)
            ))
        });
    }

    fn exit(&mut self, launch: &Launch<'_>, item: WorkItem) {
        for copy in self.pending_for(item) {
            launch.report(ReportClass::AsyncCopy, copy.site, || {
                launch.that_item(item, "ends without having waited for this copy")
            });
        }
        self.ended += 1;
        if self.ended as usize == self.items.len()
            && let Some(open) = self.open.front()
        {
            report_absence(launch, open.site, open.first, open.call);
        }
    }
}

/// A copy that is given an event shares it. Any other gets one of its own.
fn event_of(given: u64, number: u64) -> u64 {
    if given == 0 { number + 1 } else { given }
}

fn report_absence(launch: &Launch<'_>, site: Site, item: WorkItem, call: Call) {
    let noun = if let Call::Copy(_) = call { "copy" } else { "wait" };
    launch.report(ReportClass::AsyncCopy, site, || {
        launch
            .that_item(item, format_args!("reaches this {noun} without the rest of its work-group"))
    });
}

/// For a work-item whose next call is not the one that another has made.
fn report_difference(launch: &Launch<'_>, open: &OpenCall, site: Site, item: WorkItem, call: Call) {
    let other = || launch.describe_id(launch.geometry.global_id(open.first));
    let differs =
        |finding: &dyn Fn() -> Finding| launch.report(ReportClass::AsyncCopy, site, finding);
    match (open.call, call) {
        (Call::Copy(_), Call::Wait(_)) => report_absence(launch, open.site, open.first, open.call),
        (Call::Wait(_), Call::Copy(_)) => report_absence(launch, site, item, call),
        _ if open.site != site => report_absence(launch, open.site, open.first, open.call),
        (Call::Wait(_), Call::Wait(_)) => differs(&|| {
            launch
                .that_item(item, format_args!("waits for another event than work-item {}", other()))
        }),
        (Call::Copy(theirs), Call::Copy(own)) => differs(&|| {
            let at = (0..own.len()).find(|&at| own[at] != theirs[at]).unwrap_or(0);
            let (name, other) = (ARGUMENT_NAMES[at], other());
            let predicate = if (2..6).contains(&at) {
                format!(
                    "gives this copy a {name} of {}, and work-item {other} one of {}",
                    own[at], theirs[at]
                )
            } else {
                format!("gives this copy another {name} than work-item {other}")
            };
            launch.that_item(item, predicate)
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gaps_of_a_strided_copy_are_no_part_of_it() {
        let elements = Elements { start: 100, count: 3, size: 4, pitch: 12 };
        let inside: Vec<_> = (90..140).filter(|&byte| elements.overlap(byte, byte)).collect();
        assert_eq!(inside, [100, 101, 102, 103, 112, 113, 114, 115, 124, 125, 126, 127]);
        assert!(elements.overlap(104, 112) && !elements.overlap(104, 111));
        assert!(!Elements { count: 0, ..elements }.overlap(0, u64::MAX));
    }
}
