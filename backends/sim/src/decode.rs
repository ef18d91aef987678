//! Decodes a kernel's functions into steps.

use std::ops::Range;

use rustc_hash::FxHashMap;
use trefoil_abi::{AccessSite, Site};
use trefoil_nir::analysis::{Scalar, origin};
use trefoil_nir::{
    AccessFlags, AluOp, EntityRef, FuncId, Function, Intermediate, Kernel, MemoryAccess, Module,
    Op, Probe, Target, Terminator, Value,
};

use crate::Error;
use crate::cross_lane::CrossLane;
use crate::profile::is_issued;
use crate::program::{Address, Block, Edge, Exit, Move, Program, Register, Step};
use crate::registers::allocate;

/// What a caller needs to know of a decoded function.
struct Callee {
    blocks: Range<usize>,
    params: Vec<Register>,
    results: Vec<Vec<Register>>,
}

pub fn decode(module: &Module, kernel: &Kernel, target: Target) -> Result<Program, Error> {
    let mut decoder = Decoder::default();
    decoder.program.target = target;
    let refuse = |id: FuncId, construct: String| Error::NotLowered {
        function: module.functions[id].name.to_string(),
        construct,
    };
    if !module.functions[kernel.function].params().is_empty() {
        return Err(refuse(kernel.function, "parameters".into()));
    }
    let order = module.call_order([kernel.function]);
    for id in order.map_err(|cycle| refuse(cycle[0], "a recursive call".into()))? {
        let func = &module.functions[id];
        func.validate_engine_form()?;
        let may_wait = id == kernel.function;
        let callee = decoder
            .function(func, may_wait)
            .map_err(|op| refuse(id, format!("`{}`", op.name())))?;
        decoder.program.entry = callee.blocks.clone();
        decoder.callees.insert(id, callee);
    }
    Ok(decoder.program)
}

#[derive(Default)]
struct Decoder {
    program: Program,
    callees: FxHashMap<FuncId, Callee>,
    constants: FxHashMap<u64, Register>,
    /// The register for each word of the buffers that passes share.
    intermediates: FxHashMap<u32, Register>,
    /// For edges whose phis are set from one another.
    temporaries: Vec<Register>,
    /// Of the current function.
    registers: FxHashMap<Scalar, Register>,
}

impl Decoder {
    /// Fails with an operation that the simulator does not run.
    fn function(&mut self, func: &Function, may_wait: bool) -> Result<Callee, Op> {
        self.registers = allocate(func, &mut self.program.register_count);
        let first = self.program.blocks.len();
        let mut results = Vec::new();
        for (block, data) in &func.blocks {
            let mut steps = Vec::new();
            for &inst in &data.insts {
                if func.op(inst).is_group_barrier() && !may_wait {
                    return Err(func.op(inst));
                }
                self.instruction(func, inst, &mut steps)?;
            }
            if let Terminator::Return(values) = &data.terminator {
                results = values.iter().map(|&value| self.components(func, &[value])).collect();
            }
            let exit = self.exit(func, &data.terminator, first);
            let is_latch = data.terminator.successors().any(|target| target <= block);
            let site = if is_latch { Site::of_loop(func, block) } else { data.loc.into() };
            let issued = data.insts.iter().filter(|&&inst| is_issued(func.op(inst)));
            let issued = issued.map(|&inst| func.loc(inst)).collect();
            self.program.blocks.push(Block { steps, exit, site, issued });
        }
        let params = self.components(func, func.params());
        Ok(Callee { blocks: first..self.program.blocks.len(), params, results })
    }

    fn new_register(&mut self) -> Register {
        self.program.register_count += 1;
        self.program.register_count - 1
    }

    fn constant(&mut self, bits: u64) -> Register {
        if let Some(&known) = self.constants.get(&bits) {
            return known;
        }
        let register = self.new_register();
        self.program.constants.push((register, bits));
        self.constants.insert(bits, register);
        register
    }

    fn intermediate(&mut self, Intermediate { word, .. }: Intermediate) -> Register {
        let count = &mut self.program.register_count;
        *self.intermediates.entry(word).or_insert_with(|| std::mem::replace(count, *count + 1))
    }

    fn register(&mut self, func: &Function, scalar: Scalar) -> Register {
        let scalar = origin(func, scalar);
        match func.as_const(scalar.0) {
            Some(bits) => self.constant(bits),
            None => self.registers[&scalar],
        }
    }

    /// The registers of all components of some values.
    fn components(&mut self, func: &Function, values: &[Value]) -> Vec<Register> {
        let scalars = |&value: &Value| (0..func.ty(value).components()).map(move |at| (value, at));
        values.iter().flat_map(scalars).map(|scalar| self.register(func, scalar)).collect()
    }

    /// One component of each operand, and zero for those that there are not.
    fn operands<const N: usize>(
        &mut self,
        func: &Function,
        values: &[Value],
        component: usize,
    ) -> [Register; N] {
        std::array::from_fn(|index| match values.get(index) {
            Some(&value) => self.register(func, (value, component)),
            None => self.constant(0),
        })
    }

    fn instruction(
        &mut self,
        func: &Function,
        inst: Value,
        steps: &mut Vec<Step>,
    ) -> Result<(), Op> {
        let (op, args, results) = (func.op(inst), func.args(inst), self.components(func, &[inst]));
        if let Some(access) = func.memory_access(inst) {
            steps.push(self.memory_step(func, inst, access, results));
            return Ok(());
        }
        match op {
            Op::Vec | Op::Extract(_) => {}
            Op::FindObject => {
                let [address, space] = self.operands(func, args, 0);
                steps.push(Step::FindObject { address, space, results: [results[0], results[1]] });
            }
            Op::FindShadow => {
                let object = self.operands(func, args, 0);
                steps.push(Step::FindShadow { object, results: [results[0], results[1]] });
            }
            Op::Barrier(..) if op.is_group_barrier() => {
                self.program.has_barriers = true;
                steps.push(Step::Barrier(Site::of(func, inst)));
            }
            // The lanes of a sub-group are always in step.
            Op::Barrier(..) | Op::Fence(_) => steps.push(Step::Fence),
            Op::ReportUnreachable => steps.push(Step::ReportUnreachable(Site::of(func, inst))),
            Op::ReportAssert => {
                let record = self.register(func, (args[0], 0));
                steps.push(Step::ReportAssert { site: Site::of(func, inst), record });
            }
            Op::Probe(Probe::Use(_)) => return Err(op),
            Op::Probe(probe) => {
                let [a, b, none] = self.operands(func, args, 0);
                let operands_and_result =
                    Box::new([a, b, results.first().copied().unwrap_or(none)]);
                steps.push(Step::Probe { probe, site: Site::of(func, inst), operands_and_result });
            }
            Op::SaveIntermediate(at) => {
                let from = self.register(func, (args[0], 0));
                steps.push(Step::Copy(Move { to: self.intermediate(at), from }));
            }
            Op::Call(id) => {
                let args = self.components(func, args);
                let callee = &self.callees[&id];
                steps.extend(moves(&callee.params, &args).map(Step::Copy));
                steps.push(Step::Call { blocks: callee.blocks.clone(), loc: func.loc(inst) });
            }
            Op::CallResult(index) => {
                let Op::Call(id) = func.op(args[0]) else { return Err(op) };
                steps.extend(
                    moves(&results, &self.callees[&id].results[index as usize]).map(Step::Copy),
                );
            }
            _ if results.is_empty() => return Err(op),
            _ => {
                for (component, result) in results.into_iter().enumerate() {
                    steps.push(self.scalar_step(func, inst, component, result).ok_or(op)?);
                }
            }
        }
        Ok(())
    }

    fn scalar_step(
        &mut self,
        func: &Function,
        inst: Value,
        component: usize,
        result: Register,
    ) -> Option<Step> {
        let (ty, args) = (func.ty(inst), func.args(inst));
        Some(match func.op(inst) {
            Op::Alu(op) => {
                let run = op.lane_fn(func.ty(args[op.sizing_operand()]).bits())?;
                Step::Alu { run, result, operands: self.operands(func, args, component) }
            }
            Op::Convert(conversion) => {
                let (bits, operands) =
                    ([func.ty(args[0]).bits(), ty.bits()], self.operands(func, args, component));
                match crate::convert::host_conversion(conversion, bits) {
                    Some(run) => Step::Alu { run, result, operands },
                    None => Step::Convert { conversion, bits, result, operand: operands[0] },
                }
            }
            Op::LoadArg(offset) => {
                let size = ty.element().bytes() as usize;
                let start = offset as usize + component * size;
                Step::Argument { bytes: start..start + size, result }
            }
            Op::GlobalAddress(global) => Step::GlobalAddress { index: global.index(), result },
            Op::Clock => Step::Clock { result },
            Op::Print => Step::Print { record: self.register(func, (args[0], 0)), result },
            Op::SubGroup(op) => {
                let operands = self.operands(func, args, 0);
                Step::CrossLane(Box::new(CrossLane::new(op, ty, result, operands)))
            }
            // In the idle lanes the word may still hold a wider scalar.
            Op::RestoreIntermediate(at) => {
                let mask = self.constant(ty.mask());
                let operands = [self.intermediate(at), mask, mask];
                Step::Alu { run: AluOp::IAnd.lane_fn(64)?, result, operands }
            }
            Op::System(which) => Step::System { which, result },
            _ => return None,
        })
    }

    fn memory_step(
        &mut self,
        func: &Function,
        inst: Value,
        at: MemoryAccess<'_>,
        results: Vec<Register>,
    ) -> Step {
        let [base, offset] = self.operands(func, &[at.base, at.offset], 0);
        let size = at.size.map(|size| self.register(func, (size, 0)));
        let (access, is_arm) =
            (AccessSite::of(func, inst, &at), at.access.flags.contains(AccessFlags::GENERIC));
        let chunk_bytes = at.chunk_bytes(self.program.target.memory_width);
        let is_shadow = at.access.is_shadow();
        let address =
            Box::new(Address { access, chunk_bytes, base, offset, size, is_arm, is_shadow });
        match func.op(inst) {
            Op::Atomic(_, _, atomic) => {
                let data = self.operands(func, at.data, 0);
                Step::Atomic { address, op: atomic.op, result: results.first().copied(), data }
            }
            Op::Store(..) => Step::Store { address, values: self.components(func, at.data).into() },
            _ => Step::Load { address, results: results.into() },
        }
    }

    fn exit(&mut self, func: &Function, terminator: &Terminator, first_block: usize) -> Exit {
        let [selector] = self.operands(func, terminator.selector().as_slice(), 0);
        let mut edge = |edge: &trefoil_nir::Edge| {
            let phis = self.components(func, &func.blocks[edge.target].phis);
            let args = self.components(func, &edge.args);
            Edge {
                target: first_block + edge.target.index(),
                moves: self.parallel_moves(&phis, &args),
            }
        };
        match terminator {
            Terminator::Jump(only) => Exit::Jump(edge(only)),
            Terminator::Branch(_, edges) => Exit::Branch(selector, edges.each_ref().map(edge)),
            Terminator::Switch { cases, edges, .. } => {
                let mut cases: Vec<_> = cases.iter().copied().zip(0..).collect();
                cases.sort_unstable();
                Exit::Switch(selector, cases, edges.iter().map(edge).collect())
            }
            Terminator::Return(_) | Terminator::Unreachable => Exit::Return,
        }
    }

    /// Moves that, done in order, have the effect of all being done at once.
    fn parallel_moves(&mut self, to: &[Register], from: &[Register]) -> Vec<Move> {
        let mut wanted: Vec<_> = moves(to, from).filter(|copy| copy.to != copy.from).collect();
        let written: FxHashMap<_, _> =
            wanted.iter().enumerate().map(|(at, copy)| (copy.to, at)).collect();
        let mut saves = Vec::new();
        for (position, copy) in wanted.iter_mut().enumerate() {
            if written.get(&copy.from).is_some_and(|&at| at < position) {
                if saves.len() == self.temporaries.len() {
                    let temporary = self.new_register();
                    self.temporaries.push(temporary);
                }
                let temporary = self.temporaries[saves.len()];
                saves.push(Move {
                    to: temporary,
                    from: std::mem::replace(&mut copy.from, temporary),
                });
            }
        }
        [saves, wanted].concat()
    }
}

fn moves(to: &[Register], from: &[Register]) -> impl Iterator<Item = Move> {
    to.iter().zip(from).map(|(&to, &from)| Move { to, from })
}
