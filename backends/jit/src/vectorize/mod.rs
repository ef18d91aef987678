//! Translates a kernel to LLVM IR in which every varying value is a vector.

mod alu;
mod calls;
mod control;
mod convert;
mod cross_lane;
mod frame;
mod function;
mod group;
mod lanes;
mod mask;
mod memory;
mod parts;

use std::cell::{RefCell, RefMut};
use std::ffi::CStr;

use trefoil_nir::{Kernel, Module, Space};

use crate::Error;
use crate::host::Host;
use crate::llvm::Ir;
use crate::plan::Plan;
use crate::runtime::{PRIVATE_WORD, Tables};

/// The function that runs work-groups along x, given a [`Context`](crate::runtime::Context) at the
/// first, and how many there are.
pub const ENTRY: &CStr = c"trefoil_run_groups";

/// What all the functions of one translation share.
struct Unit<'a> {
    ir: &'a Ir,
    module: &'a Module,
    plan: &'a Plan,
    host: &'a Host,
    tables: RefCell<Tables>,
    callees: RefCell<calls::Callees>,
}

impl Unit<'_> {
    /// Adds an entry to one of the tables, and gives its number as a constant.
    fn register<T>(
        &self,
        table: impl FnOnce(&mut Tables) -> &mut Vec<T>,
        entry: T,
    ) -> crate::llvm::Val {
        let mut table = RefMut::map(self.tables.borrow_mut(), table);
        table.push(entry);
        self.ir.int(32).int(table.len() as u64 - 1)
    }
}

pub fn translate(
    ir: &Ir,
    module: &Module,
    kernel: &Kernel,
    plan: &Plan,
    host: &Host,
) -> Result<Tables, Error> {
    let tables = Tables {
        private_bytes: kernel.memory.bytes(Space::Private).next_multiple_of(PRIVATE_WORD),
        has_regions: !kernel.regions.is_empty(),
        ..Tables::default()
    };
    let unit =
        Unit { ir, module, plan, host, tables: RefCell::new(tables), callees: RefCell::default() };
    group::translate_kernel(&unit, kernel)?;
    calls::translate_callees(&unit)?;
    Ok(unit.tables.into_inner())
}
