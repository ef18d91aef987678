//! The host's half of `printf` and `assert`: reading a call's record and writing its text.

mod conversion;
mod float;
mod format;

use std::io::{self, Write};
use std::ptr;
use std::sync::atomic::Ordering;

use trefoil_nir::{Space, Type};

use crate::{Launch, ReportClass, Site, WorkItem};

/// The most bytes that one call prints.
pub const PRINTF_LIMIT: usize = 1 << 20;

const FAILED: u32 = -1_i32 as u32;

/// One argument of a call.
#[derive(Clone, Copy)]
struct Argument<'a> {
    ty: Type,
    components: &'a [u64],
}

impl Launch<'_> {
    /// Does [`Op::Print`](trefoil_nir::Op::Print) for one work-item. `private_byte` reads that
    /// work-item's memory, and is only given addresses inside its variables.
    ///
    /// # Safety
    ///
    /// Every address in the launch must be valid for its stated size.
    pub unsafe fn print(&self, address: u64, private_byte: impl Fn(u64) -> u8) -> u32 {
        let words = self.record_at(address, private_byte);
        // SAFETY: the caller vouches for the launch.
        let string = |address| unsafe { self.string_at(address) };
        let text = words.split_first().and_then(|(&format, rest)| {
            format::format(&string(format)?, &arguments(rest)?, &string)
        });
        // The lock keeps the text of one call together.
        let write = |text: Vec<u8>| {
            if let Some(printed) = self.printed {
                printed.lock().ok()?.extend(text);
                return Some(());
            }
            let mut output = io::stdout().lock();
            output.write_all(&text).and_then(|()| output.flush()).ok()
        };
        text.and_then(write).map_or(FAILED, |()| 0)
    }

    /// Does [`Op::ReportAssert`](trefoil_nir::Op::ReportAssert) for one work-item.
    ///
    /// # Safety
    ///
    /// As for [`Self::print`].
    pub unsafe fn report_assert(
        &self,
        (site, item): (Site, WorkItem),
        address: u64,
        private_byte: impl Fn(u64) -> u8,
    ) {
        let words = self.record_at(address, private_byte);
        let string = |address: u64| {
            // SAFETY: the caller vouches for the launch.
            let bytes = unsafe { self.string_at(address) };
            bytes.map_or("?".into(), |bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        // Each operand but the first comes after its bits and its number of components.
        let [condition, _, _, file, _, _, line, _, _, function] = words[..] else { return };
        // Without source lines, all calls of one helper would be one site.
        let site = if site.loc().is_known() { site } else { Site::numbered((file + line) as u32) };
        self.report(ReportClass::Assert, site, || {
            let [condition, file, function] = [condition, file, function].map(string);
            self.that_item(
                item,
                format_args!("fails `assert({condition})` at {file}:{line}, in `{function}`"),
            )
        });
        self.has_failed.inspect(|flag| flag.store(true, Ordering::Relaxed));
    }

    fn record_at(&self, address: u64, private_byte: impl Fn(u64) -> u8) -> Vec<u64> {
        let record = self.find_object(Space::Private, address);
        let word = |index: u64| {
            let start = record.address + 8 * index;
            u64::from_le_bytes(std::array::from_fn(|byte| private_byte(start + byte as u64)))
        };
        (0..record.size / 8).map(word).collect()
    }

    /// The bytes up to a zero or to the end of their object, if `address` is in one.
    unsafe fn string_at(&self, address: u64) -> Option<Vec<u8>> {
        let object = Some(self.find_object(Space::Constant, address));
        let object = object.filter(|object| object.contains(address, 1))?;
        // SAFETY: the address is inside one of the launch's objects.
        let read = |at| unsafe { ptr::with_exposed_provenance::<u8>(at as usize).read_volatile() };
        let bytes = (address..object.address + object.size).map(read);
        Some(bytes.take_while(|&byte| byte != 0).take(PRINTF_LIMIT + 1).collect())
    }
}

fn arguments(mut words: &[u64]) -> Option<Vec<Argument<'_>>> {
    let mut arguments = Vec::new();
    while let [bits, count, ref rest @ ..] = *words {
        let ty = Type::new(bits.try_into().ok()?, count as usize)?;
        let components;
        (components, words) = rest.split_at_checked(ty.components())?;
        arguments.push(Argument { ty, components });
    }
    Some(arguments)
}
