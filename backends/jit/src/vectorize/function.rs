//! Translates the instructions of one function for one step.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use trefoil_abi::Site;
use trefoil_nir::analysis::Uses;
use trefoil_nir::{EntityRef, Function, Op, Probe, Scope, SecondaryMap, SystemValue, Value};

use super::Unit;
use super::frame::{Frame, Step};
use super::group::Slots;
use super::lanes::FirstLane;
use super::mask::Mask;
use super::memory::Access;
use crate::Error;
use crate::analysis::{Bundles, Demand, Stepped, Strides, leaping_accesses};
use crate::llvm::{Ir, Label, Val};
use crate::plan::Layout;
use crate::runtime;

/// An LLVM value for each component: a scalar if it is uniform, and a vector if it varies. Each
/// is an integer or a float, whichever the operation that made it gave.
pub type Parts = SmallVec<[Val; 2]>;

pub struct Translator<'a> {
    pub ir: &'a Ir,
    pub unit: &'a Unit<'a>,
    pub frame: &'a Frame<'a>,
    pub step: Step,
    /// Where a region saves and restores values.
    pub slots: Option<&'a Slots<'a>>,
    pub func: &'a Function,
    pub code: Stepped<'a>,
    pub strides: Strides,
    pub demand: Demand,
    pub bundles: Bundles,
    pub uses: Uses,
    /// The accesses that are worth fetching ahead for.
    pub leaps: Vec<Value>,
    /// The lanes that run the current block.
    pub mask: Mask,
    /// Whether the current block's accesses get [lean code](crate::plan::Plan::is_lean).
    pub is_lean: bool,
    pub values: SecondaryMap<Value, Parts>,
    pub first_lanes: SecondaryMap<Value, Option<FirstLane>>,
    /// The deferred vectors that each LLVM block has computed.
    pub deferred: FxHashMap<(Value, Label), Val>,
    /// Values, and the places that [`Self::release_stores`] puts them in.
    pub held_stores: Vec<(Val, Val)>,
    /// A store that may have gone to a stand-in, and whether it did not.
    pub unfinished_store: Option<(Access, Val)>,
}

impl<'a> Translator<'a> {
    pub fn new(
        unit: &'a Unit<'a>,
        frame: &'a Frame<'a>,
        step: Step,
        mask: Mask,
        func: &'a Function,
        args: &[Val],
    ) -> Self {
        let code = Stepped::new(
            func,
            unit.plan,
            &args.iter().map(|arg| arg.is_vector()).collect::<Vec<_>>(),
        );
        let strides = Strides::new(&code);
        let demand = Demand::new(&code, &strides);
        let bundles = Bundles::new(&code, &strides);
        let leaps = leaping_accesses(&code);
        let mut values = SecondaryMap::new();
        func.params().iter().zip(args).for_each(|(&param, &arg)| values[param] = smallvec![arg]);
        let (first_lanes, deferred) = (SecondaryMap::new(), FxHashMap::default());
        Self {
            ir: unit.ir,
            unit,
            frame,
            step,
            slots: None,
            func,
            code,
            strides,
            demand,
            bundles,
            uses: Uses::new(func),
            leaps,
            mask,
            is_lean: unit.plan.is_lean,
            values,
            first_lanes,
            deferred,
            held_stores: Vec::new(),
            unfinished_store: None,
        }
    }

    pub fn width(&self) -> u32 {
        self.unit.plan.width
    }

    pub fn instruction(&mut self, inst: Value) -> Result<(), Error> {
        let (ir, func) = (self.ir, self.func);
        let (op, args) = (func.op(inst), func.args(inst));
        let refuse = || Error::NotSpecialized(format!("`{}` of type {}", op.name(), func.ty(inst)));
        if self.demand.needs_first_lane(inst) {
            self.first_lanes[inst] = Some(self.derive_first_lane(inst));
        }
        self.values[inst] = match op {
            Op::Alu(_) | Op::Convert(_) | Op::LoadArg(_) if func.ty(inst).is_vector() => {
                return Err(refuse());
            }
            _ if self.demand.is_deferred(inst) => return Ok(()),
            Op::Alu(_)
            | Op::Convert(_)
            | Op::System(SystemValue::LocalId(_) | SystemValue::SubGroupLane) => {
                smallvec![self.compute(inst)]
            }
            Op::Vec => args.iter().map(|&arg| self.get(arg)).collect(),
            Op::Extract(index) => smallvec![self.parts(args[0])[usize::from(index)]],
            Op::Load(..) | Op::Store(..) | Op::Atomic(..) => self.access(inst),
            Op::SubGroup(op) => smallvec![self.cross_lane(inst, op).ok_or_else(refuse)?],
            Op::System(SystemValue::SubGroupId) => {
                smallvec![ir.udiv(self.step.first_item, u64::from(self.width()))]
            }
            Op::System(which) => smallvec![self.frame.system_value(which).ok_or_else(refuse)?],
            Op::LoadArg(offset) => {
                smallvec![self.frame.argument(offset as usize, func.ty(inst).bits())]
            }
            Op::GlobalAddress(global) => smallvec![self.frame.global_address(global.index())],
            Op::FindObject => {
                let operands = [args[0], args[1]].map(|arg| self.get(arg));
                self.exchange_lanes(runtime::FIND_OBJECTS, &[], &operands, 2)
            }
            Op::FindShadow => {
                let operands = [args[0], args[1]].map(|arg| self.get(arg));
                self.exchange_lanes(runtime::FIND_SHADOWS, &[], &operands, 2)
            }
            Op::Print => {
                let records = [ir.splat(self.get(args[0]), self.width())];
                let results =
                    self.exchange_lanes(runtime::PRINT, &[self.step.private], &records, 1);
                smallvec![ir.resize(results[0], 32, false)]
            }
            Op::Clock => smallvec![
                ir.splat(self.frame.call_runtime(runtime::CLOCK, ir.int(64), &[]), self.width())
            ],
            Op::Probe(Probe::Use(_)) => return Err(refuse()),
            Op::Probe(Probe::Watch(watch)) => self.watch(inst, watch),
            Op::Probe(probe) => self.probe(inst, probe),
            Op::Call(callee) => smallvec![self.call(callee, args, func.loc(inst))],
            Op::CallResult(index) => smallvec![ir.member(self.values[args[0]][0], index)],
            Op::Restore(slot) => {
                smallvec![self.slots.ok_or_else(refuse)?.restore(slot, func.ty(inst))]
            }
            _ => return self.effect(inst).ok_or_else(refuse),
        };
        if self.width() == 1 && func.ty(inst).is_data() {
            self.values[inst].iter_mut().for_each(|part| *part = ir.lane(*part, 0));
        }
        Ok(())
    }

    /// The instructions that give no value.
    fn effect(&mut self, inst: Value) -> Option<()> {
        let ir = self.ir;
        match self.func.op(inst) {
            Op::Save(slot) => self.slots?.save(slot, self.get(self.func.args(inst)[0]), self.mask),
            // A work-group runs on one thread.
            Op::Fence(fence) | Op::Barrier(Scope::WorkItem | Scope::SubGroup, fence) => {
                ir.fence(fence.scope > Scope::WorkGroup);
            }
            Op::ReportAssert => {
                let site =
                    self.unit.register(|tables| &mut tables.sites, Site::of(self.func, inst));
                let records = [ir.splat(self.get(self.func.args(inst)[0]), self.width())];
                self.exchange_lanes(
                    runtime::REPORT_ASSERT,
                    &[site, self.step.first_item, self.step.private],
                    &records,
                    0,
                );
            }
            Op::ReportUnreachable => {
                let site =
                    self.unit.register(|tables| &mut tables.sites, Site::of(self.func, inst));
                self.frame.call_runtime(
                    runtime::REPORT_UNREACHABLE,
                    ir.void(),
                    &[site, self.first_active_item()],
                );
            }
            _ => return None,
        }
        Some(())
    }

    fn probe(&mut self, inst: Value, probe: Probe) -> Parts {
        let (ir, func, width) = (self.ir, self.func, self.width());
        let number = self.unit.register(|tables| &mut tables.probes, (probe, Site::of(func, inst)));
        for (row, &operand) in func.args(inst).iter().enumerate() {
            ir.store(ir.splat(self.get_int(operand), width), self.frame.exchange_lanes(row));
        }
        let args = [number, self.step.first_item, self.mask.bits(ir)];
        self.frame.call_runtime(runtime::PROBE, ir.void(), &args);
        let result = || ir.load(ir.int(64).vector(width), self.frame.exchange_lanes(0));
        func.ty(inst).is_data().then(result).into_iter().collect()
    }

    /// The result of arithmetic or of a local id, in all lanes.
    pub fn compute(&mut self, inst: Value) -> Val {
        match self.func.op(inst) {
            Op::System(SystemValue::LocalId(axis)) => return self.local_id(axis as usize),
            Op::System(SystemValue::SubGroupLane) => {
                return self.count_up(self.ir.int(32).zero(), 1);
            }
            _ => {}
        }
        if let (Some(0), Layout::Rows(axis)) =
            (self.unit.plan.lane_bits_kept(self.func, inst), self.unit.plan.layout)
        {
            return self
                .ir
                .and(self.step.first_id[axis as usize], self.get(self.func.args(inst)[1]));
        }
        let operands: Parts = self.func.args(inst).iter().map(|&arg| self.get(arg)).collect();
        self.apply(inst, &operands)
    }

    /// The operation of `inst` on other operands.
    pub fn apply(&self, inst: Value, operands: &[Val]) -> Val {
        match self.func.op(inst) {
            Op::Alu(op) => self.alu(op, operands),
            Op::Convert(conversion) => {
                super::convert::convert(self.ir, conversion, operands[0], self.func.ty(inst).bits())
            }
            op => unreachable!("`{}` is not arithmetic", op.name()),
        }
    }

    fn local_id(&self, axis: usize) -> Val {
        let ir = self.ir;
        match self.unit.plan.layout {
            Layout::Rows(along) if along as usize == axis => {
                self.count_up(self.step.first_id[axis], 1)
            }
            Layout::Rows(_) => self.step.first_id[axis],
            Layout::Packed => {
                let size = self.frame.group_size();
                let linear = self.count_up(self.step.first_item, 1);
                ir.urem(
                    size[..axis].iter().fold(linear, |rest, &size| ir.udiv(rest, size)),
                    size[axis],
                )
            }
        }
    }

    pub fn first_active_item(&self) -> Val {
        self.ir.add(self.step.first_item, self.mask.first(self.ir))
    }

    /// Has the runtime work on the active lanes of `operands`, or on one lane if all are scalars.
    /// It leaves `results` rows of 64-bit lanes in their place.
    pub fn exchange_lanes(
        &self,
        function: &std::ffi::CStr,
        args: &[Val],
        operands: &[Val],
        results: usize,
    ) -> Parts {
        let ir = self.ir;
        let varies = operands.iter().any(|operand| operand.is_vector());
        let (ty, mask) = if varies {
            (ir.int(64).vector(self.width()), self.mask.bits(ir))
        } else {
            (ir.int(64), ir.int(64).int(1))
        };
        for (row, &operand) in operands.iter().enumerate() {
            let wide = ir.resize(ir.as_int(operand), 64, false);
            ir.store(
                if varies { ir.splat(wide, self.width()) } else { wide },
                self.frame.exchange_lanes(row),
            );
        }
        self.frame.call_runtime(function, ir.void(), &[args, &[mask]].concat());
        (0..results).map(|row| ir.load(ty, self.frame.exchange_lanes(row))).collect()
    }
}
