//! Which bits of memory are uninitialised.
//!
//! Local and private memory have a shadow bit for each bit. A buffer has a bit for each byte, which
//! says whether anything was ever stored there: a kernel that stores a bad value to one is reported.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use trefoil_nir::{Space, Span};

use super::Call;
use crate::{Extent, Site, WorkItem, lanes_of};

/// Which bytes of an allocation have been written, by the host or by a kernel.
pub struct Written {
    extent: Extent,
    bits: Box<[AtomicU64]>,
}

impl Written {
    /// With none written, if the host has the memory.
    pub fn new(extent: Extent) -> Option<Self> {
        let (mut bits, words) = (Vec::new(), extent.size.div_ceil(64) as usize);
        bits.try_reserve_exact(words).ok()?;
        bits.resize_with(words, AtomicU64::default);
        Some(Self { extent, bits: bits.into() })
    }

    /// Notes that these bytes have values. Any outside the allocation are ignored.
    pub fn mark(&self, bytes: Extent) {
        for (word, bits, _) in self.words(bytes) {
            if word.load(Relaxed) & bits != bits {
                word.fetch_or(bits, Relaxed);
            }
        }
    }

    /// The shadow of up to 8 bytes.
    fn shadow(&self, bytes: Extent) -> u64 {
        self.words(bytes).fold(0, |shadow, (word, bits, first)| {
            lanes_of(bits & !word.load(Relaxed)).fold(shadow, |shadow, bit| {
                shadow | 0xff << (8 * (first + bit as u64 - bytes.address))
            })
        })
    }

    /// Each word that has bits for `bytes`, those bits, and the address that its first bit is for.
    fn words(&self, bytes: Extent) -> impl Iterator<Item = (&AtomicU64, u64, u64)> {
        let offset =
            |address: u64| address.saturating_sub(self.extent.address).min(self.extent.size);
        let (start, end) =
            (offset(bytes.address), offset(bytes.address.saturating_add(bytes.size)));
        (start / 64..if start < end { end.div_ceil(64) } else { 0 }).map(move |index| {
            let first = 64 * index;
            let bits = u64::MAX << start.saturating_sub(first)
                & u64::MAX >> (first + 64).saturating_sub(end);
            (&self.bits[index as usize], bits, self.extent.address + first)
        })
    }
}

/// Lets a whole word be read at the last byte.
const SLACK: usize = 8;

/// The shadows of one work-group.
#[derive(Default)]
pub(super) struct Shadows {
    local: Vec<u8>,
    items: Vec<Item>,
    private_bytes: usize,
}

#[derive(Clone, Default)]
struct Item {
    /// Empty until it is needed. The kernel itself marks each variable as it comes to life.
    private: Vec<u8>,
    last_bad_read: Option<(Site, Space, u64)>,
}

impl Shadows {
    pub fn begin_group(&mut self, call: &Call<'_>) {
        let memory = call.launch.arguments.memory();
        self.local.clear();
        self.local.resize(memory.end(Space::Local) as usize + SLACK, u8::MAX);
        self.private_bytes = memory.end(Space::Private) as usize + SLACK;
        self.items.resize(call.launch.geometry.group_size() as usize, Item::default());
        self.items.iter_mut().for_each(|item| item.last_bad_read = None);
    }

    /// Where the work-item last read uninitialised memory: likely where a bad value came from.
    pub fn last_bad_read(&self, item: WorkItem) -> Option<(Site, Space, u64)> {
        self.items.get(item.index as usize)?.last_bad_read
    }

    pub fn load(&mut self, call: &Call<'_>, span: Span, results: &[Cell<u64>]) {
        if is_all_written(call, span) {
            return results.iter().for_each(|result| result.set(0));
        }
        for lane in lanes_of(call.mask) {
            let (address, index) = (call.addresses[lane].get(), call.item(lane).index as usize);
            let shadow = match span.space {
                _ if address == 0 => 0,
                Space::Global | Space::Constant => written(call, address)
                    .map_or(0, |written| written.shadow(extent(address, span))),
                _ => self
                    .word(index, span.space, address)
                    .map_or(0, |word| u64::from_le_bytes(*word) & bits_of(span)),
            };
            if let Some(item) = self.items.get_mut(index).filter(|_| shadow != 0) {
                item.last_bad_read = Some((call.site, span.space, address));
            }
            results[lane].set(shadow);
        }
    }

    pub fn store(&mut self, call: &Call<'_>, span: Span, shadows: &[Cell<u64>]) {
        if is_all_written(call, span) {
            return;
        }
        for (lane, address) in call.accesses() {
            if span.space.has_host_addresses() {
                if let Some(written) = written(call, address) {
                    written.mark(extent(address, span));
                }
            } else if let Some(word) =
                self.word(call.item(lane).index as usize, span.space, address)
            {
                let kept = u64::from_le_bytes(*word) & !bits_of(span);
                *word = (kept | shadows[lane].get() & bits_of(span)).to_le_bytes();
            }
        }
    }

    /// The shadow of 8 bytes of local or private memory.
    #[inline]
    fn word(&mut self, item: usize, space: Space, address: u64) -> Option<&mut [u8; 8]> {
        let shadow = if space == Space::Local {
            &mut self.local
        } else {
            &mut self.items.get_mut(item)?.private
        };
        if shadow.is_empty() {
            shadow.resize(self.private_bytes, 0);
        }
        shadow.get_mut(address as usize..)?.first_chunk_mut()
    }
}

fn bits_of(span: Span) -> u64 {
    u64::MAX >> (64 - 8 * u32::from(span.bytes))
}

fn is_all_written(call: &Call<'_>, span: Span) -> bool {
    span.space.has_host_addresses()
        && call.shared.objects.iter().all(|object| object.written.is_none())
}

fn extent(address: u64, span: Span) -> Extent {
    Extent { address, size: span.bytes.into() }
}

fn written<'a>(call: &Call<'a>, address: u64) -> Option<&'a Written> {
    let mut tracked = call.shared.objects.iter().filter_map(|object| object.written.as_deref());
    tracked.find(|written| written.extent.contains(address, 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unwritten_bytes_show_in_the_shadow_across_words() {
        let at = |address, size| Extent { address, size };
        let written = Written::new(at(1000, 130)).unwrap();
        written.mark(at(1062, 3));
        written.mark(at(1128, 500));
        assert_eq!(written.shadow(at(1060, 8)), 0xffff_ff00_0000_ffff);
        assert_eq!(written.shadow(at(1127, 4)), 0xff);
    }
}
