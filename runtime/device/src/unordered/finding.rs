//! From a conflict between two commands to its report.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use trefoil_nir::Touch;

use super::{Deed, Use};
use crate::sources::Sources;
use crate::{Device, Report, ReportClass};

/// A doer, its argument, and its program if that is known. Most shaders are called `main`.
type Party = (String, Option<String>, Option<String>);

/// The parties of each conflict that has been reported, with the count of forgettings then.
#[derive(Default)]
pub(super) struct Reported(HashMap<[Party; 2], u64>);

impl Reported {
    pub(super) fn is_new(&mut self, both: [(&Deed, &Use); 2]) -> bool {
        let mut key = both.map(|(deed, used)| {
            let program = deed.origin.as_ref().map(|origin| origin.sources.id().to_string());
            (deed.doer.clone(), used.name.clone(), program)
        });
        key.sort();
        let now = trefoil_abi::forgettings();
        self.0.insert(key, now) != Some(now)
    }
}

/// A report that waits until no lock is held.
pub(super) struct Finding {
    report: Report,
    /// Those of its place, if it has one.
    sources: Option<Arc<Sources>>,
}

impl Finding {
    /// `queue` says where the other command is, and `lack` what does not order them.
    pub(super) fn new(
        mut both: [(&Deed, &Use); 2],
        bytes: Range<u64>,
        queue: &str,
        lack: &str,
    ) -> Self {
        // A kernel knows its buffer's name and its line, so it comes first.
        both.sort_by_key(|(deed, used)| (deed.origin.is_none(), used.name.is_none()));
        let [here, there] = both.map(|(deed, used)| deed.place_of(used.touch, bytes.start));
        let [(deed, own), (other, theirs)] = both;
        let message = format!(
            "{} {} {} bytes at offset {} of {}, which {} {queue} {}{}, {lack}",
            if here.is_some() { "a dispatch" } else { &deed.doer },
            verb(own.touch),
            bytes.end - bytes.start,
            bytes.start - own.buffer.start,
            buffer_of(own),
            other.doer,
            verb(theirs.touch),
            there.map(|(_, place)| format!(" at {place}")).unwrap_or_default(),
        );
        let mut report = Report::of_host(ReportClass::UnorderedCommands, message);
        let Some((origin, place)) = here else { return Self { report, sources: None } };
        report.kernel.clone_from(&origin.kernel);
        report.place.clone_from(place);
        Self { report, sources: Some(Arc::clone(&origin.sources)) }
    }

    pub(super) fn report(self, device: &Device) {
        match self.sources {
            Some(sources) => device.reporter().of_kernel(self.report, &sources),
            None => device.report_host(self.report.class, self.report.message),
        }
    }
}

fn verb(touch: Touch) -> String {
    let how = if touch.is_atomic() { "atomically " } else { "" };
    format!("{how}{}", if touch.writes() { "writes" } else { "reads" })
}

fn buffer_of(used: &Use) -> String {
    let size = used.buffer.end - used.buffer.start;
    let more = used.description.as_ref().map(|words| format!("; {words}")).unwrap_or_default();
    match &used.name {
        Some(name) => format!("`{name}` ({size} bytes{more})"),
        None => format!("a region of {size} bytes{more}"),
    }
}
