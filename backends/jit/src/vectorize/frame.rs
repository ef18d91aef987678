//! One LLVM function's view of the launch.

use std::cell::RefCell;
use std::ffi::CStr;
use std::mem::offset_of;

use rustc_hash::FxHashMap;
use trefoil_abi::{CallStack, Geometry, WorkGroup};
use trefoil_nir::{Loc, SystemValue};

use super::Unit;
use super::mask::Mask;
use crate::host::Host;
use crate::llvm::{Ir, Label, Odds, Ty, Val};
use crate::runtime::{self, Context, Exchange};

/// The function being built. What does not change while it runs is read once, in its prologue.
pub struct Frame<'a> {
    pub ir: &'a Ir,
    host: &'a Host,
    context: Val,
    result: Ty,
    prologue: Label,
    constants: RefCell<FxHashMap<(Val, usize, u32), Val>>,
    local_size: Option<[u32; 3]>,
}

/// The work-items that are being run together.
#[derive(Clone, Copy)]
pub struct Step {
    /// The linear local id of the first.
    pub first_item: Val,
    /// The local id of the first, if the plan lays work-items out in rows.
    pub first_id: [Val; 3],
    /// Their private memory.
    pub private: Val,
}

impl Step {
    /// The first arguments of any function that runs a step.
    pub fn pass(self, frame: &Frame<'_>, mask: Mask) -> [Val; 7] {
        let Self { first_item, first_id: [x, y, z], private } = self;
        [frame.context, first_item, x, y, z, private, mask.lanes]
    }

    /// What [`Self::pass`] passed, and the parameters after that.
    pub fn receive(params: &[Val]) -> (Self, Mask, &[Val]) {
        let (&[_, first_item, x, y, z, private, lanes], rest) =
            params.split_first_chunk().expect("it was declared with them");
        // A lone lane is active, or there would be no call. Its bit must not be read: LLVM passes
        // that on the stack with others beside it, and does not clear them.
        let mask = match Mask::of(lanes) {
            lone if lone.width() == 1 => Mask { lanes: lanes.ty().int(1), is_full: true },
            mask => mask,
        };
        (Self { first_item, first_id: [x, y, z], private }, mask, rest)
    }
}

impl<'a> Frame<'a> {
    /// Starts the body of a function whose first parameter is the context.
    pub fn begin(unit: &Unit<'a>, function: Val) -> Self {
        let ir = unit.ir;
        ir.begin(function);
        let (prologue, body) = (ir.here(), ir.label());
        ir.jump(body);
        ir.go_to(body);
        let (context, local_size) = (function.params()[0], unit.plan.local_size);
        Self {
            ir,
            host: unit.host,
            context,
            result: function.result_type(),
            prologue,
            constants: RefCell::default(),
            local_size,
        }
    }

    pub fn variable(&self, ty: Ty) -> Val {
        self.ir.at(self.prologue, || self.ir.variable(ty))
    }

    pub fn zeroed_variable(&self, ty: Ty) -> Val {
        let variable = self.variable(ty);
        self.ir.at(self.prologue, || self.ir.write(variable, ty.zero()));
        variable
    }

    /// A constant vector that LLVM keeps in a register, and does not optimise with.
    pub fn opaque(&self, constant: Val) -> Val {
        let hide = || self.ir.at(self.prologue, || self.ir.opaque(constant));
        *self.constants.borrow_mut().entry((constant, 0, 0)).or_insert_with(hide)
    }

    /// `pointer` must itself come from the prologue.
    fn constant(&self, pointer: Val, offset: usize, ty: Ty) -> Val {
        let ir = self.ir;
        let read = || ir.at(self.prologue, || ir.load(ty, ir.offset(pointer, offset as u64)));
        *self.constants.borrow_mut().entry((pointer, offset, ty.bits())).or_insert_with(read)
    }

    fn pointer(&self, field: usize) -> Val {
        self.constant(self.context, field, self.ir.pointer())
    }

    pub fn argument(&self, offset: usize, bits: u32) -> Val {
        self.constant(self.pointer(offset_of!(Context, arguments)), offset, self.ir.int(bits))
    }

    pub fn global_address(&self, index: usize) -> Val {
        self.constant(
            self.pointer(offset_of!(Context, global_addresses)),
            8 * index,
            self.ir.int(64),
        )
    }

    pub fn local_memory(&self) -> Val {
        self.pointer(offset_of!(Context, local))
    }

    pub fn private_memory(&self) -> Val {
        self.pointer(offset_of!(Context, private))
    }

    pub fn saved_memory(&self) -> Val {
        self.pointer(offset_of!(Context, saved))
    }

    /// Moves on along x, for this function and for those that it calls.
    pub fn enter_group(&self, id: Val) {
        let offset = offset_of!(Context, group) + offset_of!(WorkGroup, id);
        self.ir.store(id, self.ir.offset(self.context, offset as u64));
        self.constants.borrow_mut().insert((self.context, offset, 64), id);
    }

    /// One row of [`Exchange::lanes`].
    pub fn exchange_lanes(&self, row: usize) -> Val {
        let offset = offset_of!(Exchange, lanes) + row * 8 * crate::plan::MAX_WIDTH;
        self.exchange(offset)
    }

    /// The vector at `index` in [`Exchange::data`], where all have the type `ty`.
    pub fn exchange_data(&self, index: usize, ty: Ty) -> Val {
        let bytes = ty.lanes().unwrap_or(1) * ty.bits() / 8;
        self.exchange(offset_of!(Exchange, data) + index * bytes as usize)
    }

    /// Mostly rare paths want this, so it is read there and takes no register elsewhere.
    fn exchange(&self, offset: usize) -> Val {
        let ir = self.ir;
        let start =
            ir.load(ir.pointer(), ir.offset(self.context, offset_of!(Context, exchange) as u64));
        ir.offset(start, offset as u64)
    }

    /// Any system value but a local id.
    pub fn system_value(&self, which: SystemValue) -> Option<Val> {
        let (group, geometry) = (offset_of!(Context, group), offset_of!(Context, geometry));
        let (field, axis) = match which {
            SystemValue::LocalSize(axis) if self.local_size.is_some() => {
                return self.local_size.map(|size| self.ir.int(32).int(size[axis as usize].into()));
            }
            SystemValue::LocalSize(axis) => (group + offset_of!(WorkGroup, size), axis as usize),
            SystemValue::GroupId(axis) => (group + offset_of!(WorkGroup, id), axis as usize),
            SystemValue::EnqueuedLocalSize(axis) => {
                (geometry + offset_of!(Geometry, local_size), axis as usize)
            }
            SystemValue::NumGroups(axis) => {
                (geometry + offset_of!(Geometry, num_groups), axis as usize)
            }
            SystemValue::GlobalSize(axis) => {
                (geometry + offset_of!(Geometry, global_size), axis as usize)
            }
            SystemValue::GlobalOffset(axis) => {
                (geometry + offset_of!(Geometry, global_offset), axis as usize)
            }
            SystemValue::WorkDim => (geometry + offset_of!(Geometry, work_dim), 0),
            _ => return None,
        };
        let ty = which.ty();
        Some(self.constant(
            self.context,
            field + axis * ty.bytes() as usize,
            self.ir.int(ty.bits()),
        ))
    }

    pub fn group_size(&self) -> [Val; 3] {
        trefoil_nir::Axis::ALL
            .map(|axis| self.system_value(SystemValue::LocalSize(axis)).expect("a size"))
    }

    /// Builds `call`, with its place on the [`CallStack`] while it runs.
    pub fn within_call(&self, loc: Loc, call: impl FnOnce() -> Val) -> Val {
        let ir = self.ir;
        let stack =
            ir.load(ir.pointer(), ir.offset(self.context, offset_of!(Context, calls) as u64));
        let [depth, calls] =
            [CallStack::DEPTH, CallStack::CALLS].map(|at| ir.offset(stack, at as u64));
        let outer = ir.load(ir.int(64), depth);
        let top = ir.index(calls, ir.and(outer, CallStack::CAPACITY as u64 - 1), 8);
        ir.store(ir.int(64).int(CallStack::pack(loc)), top);
        ir.store(ir.add(outer, 1), depth);
        let results = call();
        ir.store(outer, depth);
        results
    }

    /// Counts a round of the loop at `site`, and now and then asks whether to go on.
    pub fn go_round(&self, site: Val, item: Val) {
        let (ir, fuel) = (self.ir, self.fuel());
        let left = ir.sub(ir.load(ir.int(32), fuel), 1);
        ir.store(left, fuel);
        ir.unless(ir.ne(left, 0), Odds::AlmostSure, || {
            ir.store(self.call_runtime(runtime::POLL, ir.int(32), &[site, item]), fuel);
            self.return_if_stopped();
        });
    }

    pub fn return_if_stopped(&self) {
        let ir = self.ir;
        let (going_on, stopped) = (ir.label(), ir.label());
        ir.branch(ir.ne(ir.load(ir.int(32), self.fuel()), 0), Odds::AlmostSure, going_on, stopped);
        ir.at(stopped, || ir.ret(Some(self.result).filter(|&ty| ty != ir.void()).map(Ty::zero)));
        ir.go_to(going_on);
    }

    fn fuel(&self) -> Val {
        self.ir.offset(self.context, offset_of!(Context, fuel) as u64)
    }

    /// Calls a function of [`runtime`], with the context before `args`.
    pub fn call_runtime(&self, name: &CStr, result: Ty, args: &[Val]) -> Val {
        let args = [&[self.context], args].concat();
        let params: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        let function = self.ir.function(name, &params, result);
        if self.host.can_preserve_registers && runtime::RARE.contains(&name) {
            return self.ir.call_preserving(function, name, &self.host.features, &args);
        }
        self.ir.call(function, &args)
    }
}
