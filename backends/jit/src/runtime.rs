//! What compiled code reads, and the functions that it calls for the cases it has no code for.

use std::cell::Cell;
use std::ffi::CStr;
use std::ptr;

use trefoil_abi::{
    AccessSite, Extent, Geometry, Launch, OutOfMemory, Scratch, Site, WorkGroup, WorkItem,
    apply_atomic, lanes_of,
};
use trefoil_nir::{AtomicOp, LaneFn, Probe, Space, Type};

use crate::plan::{MAX_WIDTH, Plan};

/// Private memory is interleaved in words of this size: word `w` of all lanes, then word `w + 1`.
pub const PRIVATE_WORD: usize = 4;

/// The bytes of the widest type.
const WIDEST: usize = 128;

/// What the code refers to by number, and the memory that it needs for each step.
#[derive(Default)]
pub struct Tables {
    pub accesses: Vec<AccessInfo>,
    /// The sites of barriers, loops and unreachable code.
    pub sites: Vec<Site>,
    pub probes: Vec<(Probe, Site)>,
    /// The ALU operations that the code leaves to the table.
    pub operations: Vec<LaneFn>,
    /// The private memory of one lane.
    pub private_bytes: usize,
    /// What one step keeps from region to region.
    pub saved_bytes: usize,
    /// Whether all steps are in flight at once, rather than one after the other.
    pub has_regions: bool,
}

#[derive(Clone, Copy)]
pub struct AccessInfo {
    pub site: AccessSite,
    pub ty: Type,
    pub atomic: Option<AtomicOp>,
    pub is_checked: bool,
    /// Whether the objects are in the [`Exchange`], rather than one for all lanes.
    pub has_object_per_lane: bool,
    pub offsets: Offsets,
    /// In a bundle: the bytes of the members before this one, and how many come after it.
    pub skipped: usize,
    pub followers: usize,
}

/// How the lanes' offsets follow from the indices in the [`Exchange`].
#[derive(Clone, Copy)]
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
    launch: &'a Launch<'a>,
    tables: &'a Tables,
    width: usize,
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
            launch.arguments.memory().end(Space::Local) as usize,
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
            launch,
            tables,
            width,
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
        let address = object.address.wrapping_add(offset).wrapping_add(info.skipped as u64);
        let is_admitted = !info.is_checked
            || cx.launch.admit(&info.site, object, address, || cx.item(first_item + lane as u32));
        let place =
            |byte: usize| cx.host_address(info.site.space, address + byte as u64, private, lane);
        // SAFETY: the access was admitted, or the kernel's caller vouched for it.
        unsafe { access_lane(cx, info, lane, is_admitted.then_some(place)) };
    }
}

/// # Safety
///
/// `place` must give a valid address for each byte of the access.
unsafe fn access_lane(
    cx: &Context<'_>,
    info: &AccessInfo,
    lane: usize,
    place: Option<impl Fn(usize) -> *mut u8>,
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
    // SAFETY: as above.
    unsafe {
        match (place, info.atomic) {
            (None, None) if info.site.writes => {}
            (None, _) => (0..bytes).for_each(|byte| *datum(byte) = 0),
            (Some(place), None) if info.site.writes => {
                (0..bytes).for_each(|byte| *place(byte) = *datum(byte))
            }
            (Some(place), None) => (0..bytes).for_each(|byte| *datum(byte) = *place(byte)),
            (Some(place), Some(op)) => {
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

/// The host's address for an access that failed its quick check: its own, or one that holds zeros.
extern "C" fn redirect_stray(
    cx: &Context<'_>,
    access: u32,
    item: u32,
    base: u64,
    offset: u64,
    size: u64,
    private: *mut u8,
) -> *mut u8 {
    let site = &cx.tables.accesses[access as usize].site;
    let address = base.wrapping_add(offset);
    if cx.launch.admit(site, Extent { address: base, size }, address, || cx.item(item)) {
        return cx.host_address(site.space, address, private, 0);
    }
    // SAFETY: the exchange has room for the widest type.
    unsafe { cx.data().write_bytes(0, WIDEST) };
    cx.data()
}

pub const FIND_OBJECTS: &CStr = c"trefoil_find_objects";

/// Turns addresses and spaces into bases and sizes.
extern "C" fn find_objects(cx: &Context<'_>, mask: u64) {
    let [addresses, spaces, _] = cx.lanes();
    let mut last: Option<(Space, Extent)> = None;
    for lane in lanes_of(mask) {
        let (space, address) = (Space::from_number(spaces[lane].get()), addresses[lane].get());
        let again = last.filter(|last| last.0 == space && last.1.contains(address, 1));
        let (_, object) =
            *last.insert(again.unwrap_or_else(|| (space, cx.launch.find_object(space, address))));
        addresses[lane].set(object.address);
        spaces[lane].set(object.size);
    }
}

pub const APPLY_OPERATION: &CStr = c"trefoil_apply_operation";

extern "C" fn apply_operation(cx: &Context<'_>, operation: u32, mask: u64) {
    let run = cx.tables.operations[operation as usize];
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

pub const PROBE: &CStr = c"trefoil_probe";

extern "C" fn probe(cx: &Context<'_>, number: u32, first_item: u32, mask: u64) {
    let ((probe, site), [first, second, _]) = (cx.tables.probes[number as usize], cx.lanes());
    cx.launch.probe(probe, site, cx.item(first_item), mask, [first, second, first]);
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
pub const RARE: [&CStr; 5] =
    [ACCESS_LANES, REDIRECT_STRAY, POLL, REPORT_UNREACHABLE, REPORT_BARRIER];

/// Every function that compiled code may call, by name.
pub fn symbols() -> Vec<(&'static CStr, *const ())> {
    let own = [
        (ACCESS_LANES, access_lanes as *const ()),
        (REDIRECT_STRAY, redirect_stray as *const ()),
        (FIND_OBJECTS, find_objects as *const ()),
        (APPLY_OPERATION, apply_operation as *const ()),
        (PROBE, probe as *const ()),
        (POLL, poll as *const ()),
        (PRINT, print as *const ()),
        (REPORT_UNREACHABLE, report_unreachable as *const ()),
        (REPORT_BARRIER, report_barrier as *const ()),
    ];
    own.into_iter().chain(crate::llvm::library_calls()).collect()
}
