//! Loads, stores and atomics, lane by lane.

use std::ptr;

use trefoil_abi::{Extent, Schedule, Site, apply_atomic, lanes_of};
use trefoil_nir::{AtomicOp, Space};

use crate::program::{Address, Register, Step};
use crate::subgroup::{Mask, SubGroup};

/// Where a sub-group's local and private addresses lie in the host's memory.
pub struct Memory {
    local: *mut u8,
    private: *mut u8,
    /// The bytes from one lane's private memory to the next one's.
    frame: usize,
}

impl Memory {
    /// # Safety
    ///
    /// Every access that the kernel makes, and that its checks admit, must be to valid memory.
    pub unsafe fn new(local: *mut u8, private: *mut u8, frame: usize) -> Self {
        Self { local, private, frame }
    }

    /// The host's address for address zero of lane zero, and the step from lane to lane.
    fn window(&self, space: Space) -> (usize, usize) {
        match space {
            Space::Global | Space::Constant => (0, 0),
            Space::Local => (self.local.expose_provenance(), 0),
            Space::Private => (self.private.expose_provenance(), self.frame),
        }
    }
}

/// Runs the code with `$word` as the unsigned type of `$bytes` bytes.
macro_rules! with_word {
    ($bytes:expr, $word:ident => $code:expr) => {
        with_word!($bytes, $word => $code, 1: u8, 2: u16, 4: u32, _: u64)
    };
    ($bytes:expr, $word:ident => $code:expr, $($size:tt: $ty:ty),*) => {
        match $bytes {$(
            $size => {
                type $word = $ty;
                #[allow(clippy::useless_conversion, clippy::unnecessary_cast)]
                $code
            }
        )*}
    };
}

impl SubGroup<'_> {
    /// Whether a change to this place is left out.
    fn is_rehearsed(&self, at: &Address) -> bool {
        self.launch.is_rehearsal && at.access.space.has_host_addresses()
    }

    pub fn report_assert(&self, site: Site, record: Register, active: Mask) {
        for lane in lanes_of(active).filter(|_| !self.launch.is_rehearsal) {
            let frame = self.memory.private.wrapping_add(lane * self.memory.frame);
            let address = self.lanes(record)[lane].get();
            // SAFETY: as in `print`.
            unsafe {
                self.launch
                    .report_assert((site, self.item(lane)), address, |at| *frame.add(at as usize))
            };
        }
    }

    pub fn print(&self, record: Register, result: Register, active: Mask) {
        if self.launch.is_rehearsal {
            return self.fill(result, 0);
        }
        for lane in lanes_of(active) {
            let frame = self.memory.private.wrapping_add(lane * self.memory.frame);
            // SAFETY: the engine's caller vouches for the launch, and a lane's variables lie in
            // its frame.
            let status = unsafe {
                self.launch.print(self.lanes(record)[lane].get(), |at| *frame.add(at as usize))
            };
            self.lanes(result)[lane].set(status.into());
        }
    }

    /// Calls `visit` with each active lane and its place.
    #[inline(always)]
    fn for_each_place(&self, at: &Address, active: Mask, mut visit: impl FnMut(usize, Place)) {
        let (bases, offsets) = (self.lanes(at.base), self.lanes(at.offset));
        let sizes = at.size.map(|size| self.lanes(size));
        let (start, step) = self.memory.window(at.access.space);
        for lane in lanes_of(active) {
            let base = bases[lane].get();
            let address = at.of(base, offsets[lane].get());
            let object = sizes.map(|sizes| Extent { address: base, size: sizes[lane].get() });
            let host = (start + lane * step).wrapping_add(address as usize);
            let start = ptr::with_exposed_provenance_mut(host);
            match object.filter(|object| !object.contains(address, at.access.bytes.into())) {
                // Two calls, so that the usual one tests no bits.
                None => visit(lane, Place { start, admitted: u128::MAX }),
                Some(shadow) if at.is_shadow => {
                    let admitted =
                        self.launch.admit_shadow(&at.access, at.chunk_bytes, shadow, address);
                    visit(lane, Place { start, admitted });
                }
                Some(object) => {
                    let item = || self.item(lane);
                    let admitted =
                        self.launch.admit_chunks(&at.access, at.chunk_bytes, object, address, item);
                    visit(lane, Place { start, admitted });
                }
            }
        }
    }

    /// A lane's address, and the object that it must stay in, if that is checked.
    fn aim(&self, at: &Address, lane: usize) -> (u64, Option<Extent>) {
        let base = self.lanes(at.base)[lane].get();
        let object =
            at.size.map(|size| Extent { address: base, size: self.lanes(size)[lane].get() });
        (at.of(base, self.lanes(at.offset)[lane].get()), object)
    }

    pub fn check_mapped(&self, step: &Step, at: &Address, active: Mask) {
        if !at.access.space.has_host_addresses() {
            return;
        }
        let mut access = at.access;
        access.writes &= !matches!(step, Step::Atomic { op: AtomicOp::Load, .. });
        for lane in lanes_of(active) {
            let (address, object) = self.aim(at, lane);
            // A stray access never happens.
            if object.is_none_or(|it| it.size == 0 || it.contains(address, access.bytes.into())) {
                self.launch.check_mapped(&access, address, self.item(lane));
            }
        }
    }

    pub fn load(&self, at: &Address, results: &[Register], active: Mask) {
        with_word!(at.access.bytes as usize / results.len(), Word => {
            self.for_each_place(at, active, |lane, place| {
                for (index, &result) in results.iter().enumerate() {
                    // SAFETY: the component was admitted; see `Memory::new`.
                    let read = |word: *mut Word| unsafe { word.read_unaligned() };
                    self.lanes(result)[lane].set(place.component(index).map_or(0, read).into());
                }
            });
        });
    }

    /// The lanes must agree, as the registers were given out for that, even while another thread
    /// writes there.
    pub fn load_once(&self, at: &Address, results: &[Register], active: Mask) {
        let first = active.trailing_zeros() as usize;
        let (address, object) = self.aim(at, first);
        let is_inside = object.is_none_or(|it| it.contains(address, at.access.bytes.into()));
        // A fault counts for each work-item.
        self.load(at, results, if is_inside { 1 << first } else { active });
        results.iter().for_each(|&result| self.fill(result, self.lanes(result)[first].get()));
    }

    pub fn store(&self, at: &Address, values: &[Register], active: Mask) {
        if self.is_rehearsed(at) {
            return;
        }
        with_word!(at.access.bytes as usize / values.len(), Word => {
            self.for_each_place(at, active, |lane, place| {
                for (index, &value) in values.iter().enumerate() {
                    if let Some(word) = place.component::<Word>(index) {
                        // SAFETY: the component was admitted; see `Memory::new`.
                        unsafe { word.write_unaligned(self.lanes(value)[lane].get() as Word) };
                    }
                }
            });
        });
        self.tell_of_store(at, active);
    }

    fn tell_of_store(&self, at: &Address, active: Mask) {
        let Some(observer) = self.launch.observer else { return };
        for lane in lanes_of(active) {
            let (address, _) = self.aim(at, lane);
            let bytes = Extent { address, size: at.access.bytes.into() };
            observer.stored(self.launch, self.item(lane), at.access.space, bytes);
        }
    }

    pub fn atomic(
        &self,
        at: &Address,
        op: AtomicOp,
        result: Option<Register>,
        data: [Register; 2],
        active: Mask,
    ) {
        let op = if self.is_rehearsed(at) { AtomicOp::Load } else { op };
        let apply = |lane: usize, place: Place| {
            let data = data.map(|operand| self.lanes(operand)[lane].get());
            // SAFETY: the place was admitted, and a scalar is one chunk; see `Memory::new`.
            let update = |start| unsafe { apply_atomic(op, 8 * at.access.bytes, start, data) };
            let old = place.component(0).map_or(0, update);
            if let Some(result) = result {
                self.lanes(result)[lane].set(old);
            }
        };
        if self.launch.schedule == Schedule::Order && self.launch.observer.is_none() {
            return self.for_each_place(at, active, apply);
        }
        let lanes = Vec::from_iter(lanes_of(active));
        let (count, occasion) = (lanes.len() as u64, self.occasion.get());
        self.occasion.set(occasion.wrapping_add(1));
        for position in 0..count {
            let lane = lanes[self.launch.schedule.nth(position, count, occasion) as usize];
            self.for_each_place(at, 1 << lane, apply);
            if op != AtomicOp::Load {
                self.tell_of_store(at, 1 << lane);
            }
        }
    }
}

/// Where one lane's access is on the host.
#[derive(Clone, Copy)]
struct Place {
    start: *mut u8,
    /// A bit for each byte that may be accessed.
    admitted: u128,
}

impl Place {
    #[inline(always)]
    fn component<Word>(self, index: usize) -> Option<*mut Word> {
        let is_admitted = self.admitted >> (index * size_of::<Word>()) & 1 == 1;
        is_admitted.then(|| self.start.cast::<Word>().wrapping_add(index))
    }
}
