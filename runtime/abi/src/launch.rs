//! One run of a kernel, and the faults that engines find in it.

use trefoil_nir::{Function, Kernel, MemoryAccess, Module, Space, Value};

use crate::{Arguments, Extent, Geometry, Report, ReportClass, Reports, Site, WorkGroup, WorkItem};

/// Everything that an engine needs to run work-groups of a kernel.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The lowered module.
    pub module: &'a Module,
    /// One of its kernels.
    pub kernel: &'a Kernel,
    /// The sizes.
    pub geometry: Geometry,
    /// The arguments.
    pub arguments: &'a Arguments,
    /// The host address of each of the module's variables, by id. Local ones have any.
    pub global_addresses: &'a [u64],
    /// The live blocks of shared virtual memory, by address. Empty at first.
    pub allocations: &'a [Extent],
    /// Where faults go.
    pub reports: &'a Reports,
}

/// A checked memory access in the code.
#[derive(Clone, Copy, Debug)]
pub struct AccessSite {
    /// Where it is.
    pub site: Site,
    /// The space that it accesses.
    pub space: Space,
    /// How many bytes it touches.
    pub bytes: u32,
    /// Whether it changes them.
    pub writes: bool,
}

impl AccessSite {
    /// The site of a memory intrinsic, whose operands are `at`.
    pub fn of(func: &Function, inst: Value, at: &MemoryAccess<'_>) -> Self {
        let (site, writes) = (Site::of(func, inst), !at.data.is_empty());
        Self { site, space: at.space, bytes: at.ty.bytes(), writes }
    }
}

impl<'a> Launch<'a> {
    /// A launch with no shared virtual memory.
    pub fn new(
        module: &'a Module,
        kernel: &'a Kernel,
        geometry: Geometry,
        arguments: &'a Arguments,
        global_addresses: &'a [u64],
        reports: &'a Reports,
    ) -> Self {
        Self { module, kernel, geometry, arguments, global_addresses, allocations: &[], reports }
    }

    /// Whether an access to `address`, by a pointer that came from `object`, may go ahead.
    /// If not, it is reported.
    #[inline]
    pub fn admit(
        &self,
        access: &AccessSite,
        object: Extent,
        address: u64,
        item: impl FnOnce() -> WorkItem,
    ) -> bool {
        object.contains(address, access.bytes.into())
            || self.admit_stray(access, object, address, item())
    }

    /// Compiled code only knows an argument's bytes from its address on, and knows no object for a
    /// pointer that was outside its own when it was loaded. Neither need be a fault.
    #[cold]
    fn admit_stray(
        &self,
        access: &AccessSite,
        object: Extent,
        address: u64,
        item: WorkItem,
    ) -> bool {
        let AccessSite { site, space, bytes, writes } = *access;
        let object = match self.allocation_at(space, object.address) {
            Some(allocation) => allocation,
            None if object.size == 0 && object.address != 0 => self.find_object(space, address),
            None => object,
        };
        if object.contains(address, bytes.into()) {
            return true;
        }
        let (class, verb) = if writes {
            (ReportClass::OobWrite, "writes")
        } else {
            (ReportClass::OobRead, "reads")
        };
        self.report(class, site, || {
            let amount = if bytes == 1 { "1 byte".to_owned() } else { format!("{bytes} bytes") };
            let place = self.describe_place(space, object, address);
            format!("{} {verb} {amount} {place}", self.describe_item(item))
        });
        false
    }

    /// Reports that the work-items of a group did not all come to the barrier at `site`.
    #[cold]
    pub fn report_divergent_barrier(&self, site: Site, group: WorkGroup) {
        self.report(ReportClass::BarrierDivergence, site, || {
            let id = self.describe_id(group.id);
            format!("only some work-items of work-group {id} reach this barrier")
        });
    }

    /// Reports that a work-item came to code marked unreachable.
    #[cold]
    pub fn report_unreachable(&self, site: Site, item: WorkItem) {
        self.report(ReportClass::Unreachable, site, || {
            format!("{} reaches code that is marked unreachable", self.describe_item(item))
        });
    }

    fn report(&self, class: ReportClass, site: Site, detail: impl FnOnce() -> String) {
        self.reports.submit(class, site, || Report {
            class,
            place: self.module.describe(site.loc()).unwrap_or_else(|| "<unknown>:0:0".to_owned()),
            line: site.loc().line,
            kernel: self.kernel.name.clone(),
            detail: detail(),
        });
    }

    fn describe_id(&self, id: [u64; 3]) -> String {
        match (self.geometry.work_dim, id) {
            (1, [x, ..]) => x.to_string(),
            (2, [x, y, _]) => format!("({x}, {y})"),
            (_, [x, y, z]) => format!("({x}, {y}, {z})"),
        }
    }

    fn describe_item(&self, item: WorkItem) -> String {
        format!("work-item {}", self.describe_id(self.geometry.global_id(item)))
    }

    fn describe_place(&self, space: Space, object: Extent, address: u64) -> String {
        let (offset, size) = (address.wrapping_sub(object.address) as i64, object.size);
        let named = self.named_objects(space).find(|&(name, at)| at == object && !name.is_empty());
        match named {
            _ if object.address == 0 => format!("at offset {offset} of a null pointer"),
            Some((name, _)) => format!("at offset {offset} of `{name}` ({space}, {size} bytes)"),
            None if size == 0 => format!("at {space} address {address:#x}, which is in no object"),
            None => format!("at offset {offset} of a {space} object of {size} bytes"),
        }
    }
}
