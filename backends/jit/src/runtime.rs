//! What compiled code reads, and the functions that it calls for the cases it has no code for.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::ptr;

use trefoil_abi::{
    AccessSite, CallStack, Extent, Geometry, Launch, OutOfMemory, Scratch, Site, WorkGroup,
    WorkItem, apply_atomic, lanes_of,
};
use trefoil_nir::{AluOp, AtomicOp, Probe, Space, Type};

use crate::plan::{MAX_WIDTH, Plan};
use crate::recent_objects::RecentObjects;

/// Private memory is interleaved in words of this size: word `w` of all lanes, then word `w + 1`.
pub const PRIVATE_WORD: usize = 4;

/// The bytes of the widest type.
const WIDEST: usize = 128;

/// The bytes after local memory that a load may read: the gap after the last of evenly spaced lanes.
const LOCAL_SLACK: usize = 2 * WIDEST;

/// What the code refers to by number, and the memory that it needs for each step.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Tables {
    pub accesses: Vec<AccessInfo>,
    /// The sites of barriers, loops and unreachable code.
    pub sites: Vec<Site>,
    pub probes: Vec<(Probe, Site)>,
    /// The ALU operations that the code leaves to the table, each with its size in bits.
    pub operations: Vec<(AluOp, u32)>,
    /// The private memory of one lane.
    pub private_bytes: usize,
    /// What one step keeps from region to region.
    pub saved_bytes: usize,
    /// Whether all steps are in flight at once, rather than one after the other.
    pub has_regions: bool,
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct AccessInfo {
    pub site: AccessSite,
    pub ty: Type,
    pub atomic: Option<AtomicOp>,
    pub is_checked: bool,
    pub is_shadow: bool,
    /// Whether the objects are in the [`Exchange`], rather than one for all lanes.
    pub has_object_per_lane: bool,
    pub offsets: Offsets,
    /// In a bundle: the bytes of the members before this one, and how many come after it.
    pub skipped: usize,
    pub followers: usize,
    /// In a bundle, if this member's index could wrap where the first's does not.
    pub wrap: Option<Wrap>,
    /// The bytes that the bounds check judges as one.
    pub chunk_bytes: u32,
}

/// How a member's 32-bit index follows from the offset of its bundle's first.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Wrap {
    /// The first's offset is its index times `scale`, plus `rest`.
    pub scale: u64,
    pub rest: u64,
    pub is_signed: bool,
    /// What this member's index adds.
    pub ahead: i64,
}

impl AccessInfo {
    /// This member's offset, given that of the first.
    fn offset(&self, first: u64) -> u64 {
        let neighbour = first.wrapping_add(self.skipped as u64);
        let Some(Wrap { scale, rest, is_signed, ahead }) = self.wrap else { return neighbour };
        let index = first.wrapping_sub(rest) as i64 / scale as i64 + ahead;
        let wrapped = if is_signed { i64::from(index as i32) } else { i64::from(index as u32) };
        neighbour.wrapping_add_signed((wrapped - index) * scale as i64)
    }
}

/// How the lanes' offsets follow from the indices in the [`Exchange`].
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Offsets {
    /// The type of an index, and whether it is extended with its sign.
    pub ty: Type,
    pub signed: bool,
    pub scale: u64,
    /// If only the first lane's index is there, what each further lane adds.
    pub step: Option<i64>,
}

impl Offsets {
    /// For an access that passes its one offset itself.
    pub const NONE: Self = Self { ty: Type::B64, signed: false, scale: 0, step: Some(0) };

    fn of_lane(self, indices: &[Cell<u64>], lane: usize) -> u64 {
        let bit = self.step.map_or(lane, |_| 0) * self.ty.bits() as usize;
        let index = (indices[bit / 64].get() >> (bit % 64))
            .wrapping_add_signed(self.step.unwrap_or(0).wrapping_mul(lane as i64))
            & self.ty.mask();
        self.scale.wrapping_mul(if self.signed { self.ty.sign_extend(index) as u64 } else { index })
    }
}

/// The only argument of a compiled kernel.
#[repr(C)]
pub struct Context<'a> {
    pub group: WorkGroup,
    pub geometry: Geometry,
    pub arguments: *const u8,
    pub global_addresses: *const u64,
    pub local: *mut u8,
    pub private: *mut u8,
    pub saved: *mut u8,
    pub exchange: *mut Exchange,
    /// The rounds of loops left until the next look at the time. Zero once the launch is stopped.
    pub fuel: u32,
    pub calls: &'a CallStack,
    launch: &'a Launch<'a>,
    tables: &'a Tables,
    width: usize,
    /// The accesses that compiled code has left to the functions here.
    pub slow_accesses: Cell<u64>,
    recent_objects: RefCell<RecentObjects>,
}

/// Where vectors are passed to and from the functions here.
#[repr(C)]
pub struct Exchange {
    /// For an access: indices, bases and sizes. Otherwise operands, and results over them.
    pub lanes: [[Cell<u64>; MAX_WIDTH]; 3],
    /// A vector as wide as the step for each component, or for each operand of an atomic.
    pub data: [u8; WIDEST * MAX_WIDTH],
}

impl<'a> Context<'a> {
    pub fn new(
        launch: &'a Launch<'a>,
        calls: &'a CallStack,
        plan: &Plan,
        tables: &'a Tables,
        scratch: &'a mut Scratch,
    ) -> Result<Self, OutOfMemory> {
        let width = plan.width as usize;
        let steps = if tables.has_regions {
            plan.step_count(launch.geometry.local_size) as usize
        } else {
            1
        };
        let [exchange, local, saved, private] = scratch.parts([
            size_of::<Exchange>(),
            launch.arguments.memory().bytes(Space::Local) + LOCAL_SLACK,
            steps * tables.saved_bytes,
            steps * width * tables.private_bytes,
        ])?;
        Ok(Self {
            group: WorkGroup { id: [0; 3], size: launch.geometry.local_size },
            geometry: launch.geometry,
            arguments: launch.arguments.block().as_ptr(),
            global_addresses: launch.global_addresses.as_ptr(),
            exchange: exchange.cast(),
            fuel: 1,
            local,
            private,
            saved,
            calls,
            launch,
            tables,
            width,
            slow_accesses: Cell::new(0),
            recent_objects: RefCell::default(),
        })
    }

    fn item(&self, index: u32) -> WorkItem {
        WorkItem { group: self.group, index }
    }

    fn lanes(&self) -> &[[Cell<u64>; MAX_WIDTH]; 3] {
        // SAFETY: the exchange is in the scratch memory that `new` borrowed, and these are cells.
        unsafe { &(*self.exchange).lanes }
    }

    fn data(&self) -> *mut u8 {
        // SAFETY: as in `lanes`; no reference is made.
        unsafe { (&raw mut (*self.exchange).data).cast() }
    }

    /// A bit for each byte of an access that may go ahead.
    fn admitted_bytes(&self, info: &AccessInfo, object: Extent, address: u64, item: u32) -> u128 {
        if !info.is_checked {
            return u128::MAX;
        }
        if info.is_shadow {
            return self.launch.admit_shadow(&info.site, info.chunk_bytes, object, address);
        }
        self.launch.admit_chunks(&info.site, info.chunk_bytes, object, address, || self.item(item))
    }

    /// The same for lanes that access one place. Each is judged, so that a report counts them all.
    fn admitted_to_all(
        &self,
        info: &AccessInfo,
        object: Extent,
        address: u64,
        first_item: u32,
        mask: u64,
    ) -> u128 {
        let mut admitted = 0;
        for lane in lanes_of(mask) {
            admitted = self.admitted_bytes(info, object, address, first_item + lane as u32);
            if admitted.trailing_ones() >= info.site.bytes {
                break;
            }
        }
        admitted
    }

    /// Where a work-item's stray access is staged. Paired steps have one in flight each.
    fn stand_in(&self, item: u32) -> *mut u8 {
        self.data().wrapping_add(item as usize % 2 * WIDEST)
    }

    /// The host's address for one byte that a lane accesses.
    fn host_address(&self, space: Space, address: u64, private: *mut u8, lane: usize) -> *mut u8 {
        let address = address as usize;
        match space {
            Space::Global | Space::Constant => ptr::with_exposed_provenance_mut(address),
            Space::Local => self.local.wrapping_add(address),
            Space::Private => {
                let (word, byte) = (address / PRIVATE_WORD, address % PRIVATE_WORD);
                private.wrapping_add((word * self.width + lane) * PRIVATE_WORD + byte)
            }
        }
    }
}

pub const ACCESS_LANES: &CStr = c"trefoil_access_lanes";

/// Does any access, lane by lane and byte by byte.
unsafe extern "C" fn access_lanes(
    cx: &Context<'_>,
    access: u32,
    first_item: u32,
    mask: u64,
    base: u64,
    common_offset: u64,
    size: u64,
    private: *mut u8,
) {
    cx.slow_accesses.update(|count| count + 1);
    let members = &cx.tables.accesses[access as usize..];
    let members = members[..=members[0].followers].iter();
    let [indices, bases, sizes] = cx.lanes();
    for (info, lane) in members.flat_map(|info| lanes_of(mask).map(move |lane| (info, lane))) {
        let object = if info.has_object_per_lane {
            Extent { address: bases[lane].get(), size: sizes[lane].get() }
        } else {
            Extent { address: base, size }
        };
        let offset = common_offset.wrapping_add(info.offsets.of_lane(indices, lane));
        let address = object.address.wrapping_add(info.offset(offset));
        // Mostly a guess about the lanes' addresses has failed, and the access itself is fine.
        let is_plain = info.atomic.is_none() && info.site.space != Space::Private;
        if is_plain && object.contains(address, info.ty.bytes().into()) {
            let place = cx.host_address(info.site.space, address, private, lane);
            // SAFETY: the access lies inside its object.
            unsafe { move_components(cx, info, lane, place) };
            continue;
        }
        let admitted = cx.admitted_bytes(info, object, address, first_item + lane as u32);
        let place = |byte: usize| {
            cx.host_address(info.site.space, address.wrapping_add(byte as u64), private, lane)
        };
        // SAFETY: the access was admitted, or the kernel's caller vouched for it.
        unsafe { access_lane(cx, info, lane, admitted, place) };
    }
}

/// # Safety
///
/// The whole of a load or a store must be valid at `place`.
unsafe fn move_components(cx: &Context<'_>, info: &AccessInfo, lane: usize, place: *mut u8) {
    let size = info.ty.element().bytes() as usize;
    let data = cx.data().wrapping_add(info.skipped * cx.width);
    for component in 0..info.ty.components() {
        let datum = data.wrapping_add((component * cx.width + lane) * size);
        let in_memory = place.wrapping_add(component * size);
        let (from, to) = if info.site.writes { (datum, in_memory) } else { (in_memory, datum) };
        // SAFETY: by the contract, and the datum lies inside the exchange.
        unsafe {
            // With a constant size, the usual copy is one instruction.
            if size == 4 {
                from.copy_to_nonoverlapping(to, 4)
            } else {
                from.copy_to_nonoverlapping(to, size)
            }
        }
    }
}

/// # Safety
///
/// `place` must give a valid address for each byte that has a bit in `admitted`.
unsafe fn access_lane(
    cx: &Context<'_>,
    info: &AccessInfo,
    lane: usize,
    admitted: u128,
    place: impl Fn(usize) -> *mut u8,
) {
    let (bytes, size) = (info.ty.bytes() as usize, info.ty.element().bytes() as usize);
    let data = cx.data().wrapping_add(info.skipped * cx.width);
    let datum =
        |byte: usize| data.wrapping_add((byte / size * cx.width + lane) * size + byte % size);
    let gather = |from: &dyn Fn(usize) -> *mut u8| {
        // SAFETY: `from` is `datum`, which stays inside the exchange, or `place`.
        (0..bytes).rev().fold(0, |bits, byte| bits << 8 | u64::from(unsafe { *from(byte) }))
    };
    let scatter = |to: &dyn Fn(usize) -> *mut u8, bits: u64| {
        // SAFETY: as above.
        (0..bytes).for_each(|byte| unsafe { *to(byte) = (bits >> (8 * byte)) as u8 });
    };
    let is_admitted = |byte: usize| admitted >> byte & 1 == 1;
    // SAFETY: as above.
    unsafe {
        match info.atomic {
            None if info.site.writes => {
                for byte in (0..bytes).filter(|&byte| is_admitted(byte)) {
                    *place(byte) = *datum(byte);
                }
            }
            None => {
                for byte in 0..bytes {
                    *datum(byte) = if is_admitted(byte) { *place(byte) } else { 0 };
                }
            }
            Some(_) if admitted == 0 => scatter(&datum, 0),
            Some(op) => {
                let operands = [gather(&datum), gather(&|byte| datum(bytes + byte))];
                let apply = |at| apply_atomic(op, info.ty.bits(), at, operands);
                if info.site.space == Space::Private {
                    let mut copy = gather(&place).to_le_bytes();
                    scatter(&datum, apply(copy.as_mut_ptr()));
                    scatter(&place, u64::from_le_bytes(copy));
                } else {
                    scatter(&datum, apply(place(0)));
                }
            }
        }
    }
}

pub const REDIRECT_STRAY: &CStr = c"trefoil_redirect_stray";

/// The host's address for an access to one place that failed its quick check. That is a stand-in,
/// which holds what a load should give. What a store leaves there is for [`finish_stray_store`].
unsafe extern "C" fn redirect_stray(
    cx: &Context<'_>,
    access: u32,
    first_item: u32,
    mask: u64,
    base: u64,
    offset: u64,
    size: u64,
    private: *mut u8,
) -> *mut u8 {
    cx.slow_accesses.update(|count| count + 1);
    let (info, stand_in) = (&cx.tables.accesses[access as usize], cx.stand_in(first_item));
    let (site, address) = (&info.site, base.wrapping_add(offset));
    if site.writes && info.chunk_bytes < site.bytes {
        return stand_in;
    }
    let admitted =
        cx.admitted_to_all(info, Extent { address: base, size }, address, first_item, mask);
    let place = cx.host_address(site.space, address, private, 0);
    if admitted.trailing_ones() >= site.bytes {
        return place;
    }
    for byte in 0..site.bytes as usize {
        // SAFETY: the exchange has room for the widest type, and only admitted bytes are read.
        unsafe {
            let is_admitted = admitted >> byte & 1 == 1;
            *stand_in.add(byte) = if is_admitted { *place.wrapping_add(byte) } else { 0 };
        }
    }
    stand_in
}

pub const FINISH_STRAY_STORE: &CStr = c"trefoil_finish_stray_store";

/// Copies those chunks of a store from its stand-in that are inside the object.
unsafe extern "C" fn finish_stray_store(
    cx: &Context<'_>,
    access: u32,
    first_item: u32,
    mask: u64,
    base: u64,
    offset: u64,
    size: u64,
    private: *mut u8,
) {
    let (info, address) = (&cx.tables.accesses[access as usize], base.wrapping_add(offset));
    let admitted =
        cx.admitted_to_all(info, Extent { address: base, size }, address, first_item, mask);
    let place = cx.host_address(info.site.space, address, private, 0);
    for byte in (0..info.site.bytes as usize).filter(|byte| admitted >> byte & 1 == 1) {
        // SAFETY: the byte was admitted, and the stand-in has room for the widest type.
        unsafe { *place.wrapping_add(byte) = *cx.stand_in(first_item).add(byte) };
    }
}

pub const FIND_OBJECTS: &CStr = c"trefoil_find_objects";

/// Turns addresses and spaces into bases and sizes.
extern "C" fn find_objects(cx: &Context<'_>, mask: u64) {
    let [addresses, spaces, _] = cx.lanes();
    let mut recent = cx.recent_objects.borrow_mut();
    for lane in lanes_of(mask) {
        let (space, address) = (Space::from_number(spaces[lane].get()), addresses[lane].get());
        let found = recent.find(cx.launch, space, address);
        addresses[lane].set(found.address);
        spaces[lane].set(found.size);
    }
}

pub const FIND_SHADOWS: &CStr = c"trefoil_find_shadows";

/// Turns the bases and sizes of objects into those of their shadows.
extern "C" fn find_shadows(cx: &Context<'_>, mask: u64) {
    let [bases, sizes, _] = cx.lanes();
    cx.launch.find_shadows(mask, [bases, sizes], [bases, sizes]);
}

pub const APPLY_OPERATION: &CStr = c"trefoil_apply_operation";

extern "C" fn apply_operation(cx: &Context<'_>, operation: u32, mask: u64) {
    let (op, bits) = cx.tables.operations[operation as usize];
    let Some(run) = op.lane_fn(bits) else { return };
    for lane in lanes_of(mask) {
        let operands = cx.lanes().each_ref().map(|operand| &operand[lane..=lane]);
        run(operands[0], operands);
    }
}

pub const PRINT: &CStr = c"trefoil_print";

/// Turns the addresses of records into the results of printing them.
unsafe extern "C" fn print(cx: &Context<'_>, private: *mut u8, mask: u64) {
    let [records, ..] = cx.lanes();
    for lane in lanes_of(mask) {
        // SAFETY: the kernel's caller vouches for the launch, and its variables lie in `private`.
        let status = unsafe {
            let byte = |address| *cx.host_address(Space::Private, address, private, lane);
            cx.launch.print(records[lane].get(), byte)
        };
        records[lane].set(status.into());
    }
}

pub const REPORT_ASSERT: &CStr = c"trefoil_report_assert";

/// Takes the addresses of records.
unsafe extern "C" fn report_assert(
    cx: &Context<'_>,
    site: u32,
    first_item: u32,
    private: *mut u8,
    mask: u64,
) {
    let [records, ..] = cx.lanes();
    for lane in lanes_of(mask) {
        let culprit = (cx.tables.sites[site as usize], cx.item(first_item + lane as u32));
        // SAFETY: the kernel's caller vouches for the launch, and its variables lie in `private`.
        unsafe {
            let byte = |address| *cx.host_address(Space::Private, address, private, lane);
            cx.launch.report_assert(culprit, records[lane].get(), byte);
        }
    }
}

pub const CLOCK: &CStr = c"trefoil_clock";

extern "C" fn clock(_: &Context<'_>) -> u64 {
    trefoil_abi::clock().as_nanos() as u64
}

pub const PROBE: &CStr = c"trefoil_probe";

extern "C" fn probe(cx: &Context<'_>, number: u32, first_item: u32, mask: u64) {
    let ((probe, site), [first, second, third]) = (cx.tables.probes[number as usize], cx.lanes());
    // A result goes over the first operand.
    let last = if let Probe::Misaligned(_) = probe { third } else { first };
    cx.launch.probe(probe, site, cx.item(first_item), mask, [first, second, last]);
}

pub const WATCH_EVENLY: &CStr = c"trefoil_watch_evenly";

extern "C" fn watch_evenly(
    cx: &Context<'_>,
    number: u32,
    first_item: u32,
    mask: u64,
    base: u64,
    size: u64,
    offset: u64,
    stride: i64,
) {
    if let (Probe::Watch(watch), site) = cx.tables.probes[number as usize]
        && mask != 0
    {
        let object = Extent { address: base, size };
        cx.launch.watch_evenly((site, watch), cx.item(first_item), mask, object, (offset, stride));
    }
}

pub const WATCH_EACH: &CStr = c"trefoil_watch_each";

/// Takes the lanes' addresses.
extern "C" fn watch_each(cx: &Context<'_>, number: u32, first_item: u32, mask: u64) {
    if let (Probe::Watch(watch), site) = cx.tables.probes[number as usize] {
        cx.launch.watch_each((site, watch), cx.item(first_item), mask, &cx.lanes()[0]);
    }
}

pub const POLL: &CStr = c"trefoil_poll";

extern "C" fn poll(cx: &Context<'_>, site: u32, item: u32) -> u32 {
    cx.launch.poll(cx.tables.sites[site as usize], cx.item(item))
}

pub const REPORT_UNREACHABLE: &CStr = c"trefoil_report_unreachable";

extern "C" fn report_unreachable(cx: &Context<'_>, site: u32, item: u32) {
    cx.launch.report_unreachable(cx.tables.sites[site as usize], cx.item(item));
}

pub const REPORT_BARRIER: &CStr = c"trefoil_report_barrier";

extern "C" fn report_barrier(cx: &Context<'_>, site: u32) {
    cx.launch.report_divergent_barrier(cx.tables.sites[site as usize], cx.group);
}

/// The functions that correct kernels seldom call.
pub const RARE: [&CStr; 6] =
    [ACCESS_LANES, REDIRECT_STRAY, FINISH_STRAY_STORE, POLL, REPORT_UNREACHABLE, REPORT_BARRIER];

/// Every function that compiled code may call, by name.
pub fn symbols() -> Vec<(&'static CStr, *const ())> {
    let own = [
        (ACCESS_LANES, access_lanes as *const ()),
        (REDIRECT_STRAY, redirect_stray as *const ()),
        (FINISH_STRAY_STORE, finish_stray_store as *const ()),
        (FIND_OBJECTS, find_objects as *const ()),
        (FIND_SHADOWS, find_shadows as *const ()),
        (APPLY_OPERATION, apply_operation as *const ()),
        (PROBE, probe as *const ()),
        (WATCH_EVENLY, watch_evenly as *const ()),
        (WATCH_EACH, watch_each as *const ()),
        (POLL, poll as *const ()),
        (PRINT, print as *const ()),
        (REPORT_ASSERT, report_assert as *const ()),
        (CLOCK, clock as *const ()),
        (REPORT_UNREACHABLE, report_unreachable as *const ()),
        (REPORT_BARRIER, report_barrier as *const ()),
    ];
    own.into_iter().chain(crate::llvm::library_calls()).collect()
}
