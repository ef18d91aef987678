//! Decodes a kernel's functions into the target's instructions.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_abi::{AccessSite, Site};
use trefoil_nir::analysis::{Divergence, Scalar, Uses, origin};
use trefoil_nir::{
    AccessFlags, AluOp, EntityRef, FuncId, Function, Kernel, Loc, MemoryAccess, Module, Op, Probe,
    Target, Terminator, Value,
};

use crate::Error;
use crate::assembler::{Assembler, IsaLine, Operand, RELOAD_PAIRS};
use crate::costs::Issued;
use crate::cross_lane::CrossLane;
use crate::displacements::Displacements;
use crate::mnemonics::mnemonic;
use crate::program::{Address, Block, Edge, Exit, Move, Program, Register, Step};
use crate::registers::{File, Home, Tops, allocate, divergence_in_sub_group};
use crate::widths::Widths;

/// What a caller needs to know of a decoded function.
struct Callee {
    name: String,
    blocks: Range<usize>,
    params: Vec<Operand>,
    results: Vec<Vec<Operand>>,
    /// The registers that it and its own callees use.
    tops: Tops,
}

/// With its listing, if that is wanted.
pub fn decode(
    module: &Module,
    kernel: &Kernel,
    target: &Target,
    lists: bool,
) -> Result<(Program, Vec<IsaLine>), Error> {
    let attempt = |may_spill| {
        let mut decoder = Decoder { may_spill, ..Decoder::default() };
        (decoder.out.program.target, decoder.out.listing) = (target.clone(), lists.then(Vec::new));
        decoder
            .kernel(module, kernel)
            .map(|()| (decoder.out.program, decoder.out.listing.unwrap_or_default()))
    };
    // Spilling takes registers of its own, so it is first tried without.
    let unspilled = attempt(false)?;
    let fits = target.machine.registers.is_none_or(|most| unspilled.0.tops.of(File::Lane) <= most);
    if fits { Ok(unspilled) } else { attempt(true) }
}

#[derive(Default)]
struct Decoder {
    out: Assembler,
    may_spill: bool,
    callees: FxHashMap<FuncId, Callee>,
    /// Of the current function.
    homes: FxHashMap<Scalar, Home>,
    displacements: Displacements,
    widths: Widths,
}

impl Decoder {
    fn kernel(&mut self, module: &Module, kernel: &Kernel) -> Result<(), Error> {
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
            let callee = self
                .function(func, id == kernel.function)
                .map_err(|op| refuse(id, format!("`{}`", op.name())))?;
            (self.out.program.entry, self.out.program.tops) = (callee.blocks.clone(), callee.tops);
            self.callees.insert(id, callee);
        }
        Ok(())
    }

    /// Gives the registers that the function and its callees use.
    fn allocate(&mut self, func: &Function, divergence: &Divergence, is_kernel: bool) -> Tops {
        let (mut tops, machine) = (Tops::default(), &self.out.program.target.machine);
        for _ in (0..RELOAD_PAIRS).filter(|_| self.may_spill) {
            tops.take(File::Lane, true);
        }
        tops = func.callees().fold(tops, |tops, callee| tops.max(self.callees[&callee].tops));
        let most = match machine.registers.filter(|_| self.may_spill) {
            None => u32::MAX,
            Some(most) if is_kernel => most,
            // The rest is left to its callers.
            Some(most) => most.midpoint(tops.of(File::Lane)),
        };
        let uses = Uses::new(func);
        (self.displacements, self.widths) =
            (Displacements::new(func, &uses), Widths::new(func, &uses));
        self.homes =
            allocate(func, divergence, &self.displacements, &self.widths, &mut tops, machine, most);
        tops
    }

    /// Fails with an operation that the simulator does not run.
    fn function(&mut self, func: &Function, is_kernel: bool) -> Result<Callee, Op> {
        let divergence = divergence_in_sub_group(func);
        let (tops, first) =
            (self.allocate(func, &divergence, is_kernel), self.out.program.blocks.len());
        let mut results = Vec::new();
        self.out.loc = Loc::NONE;
        self.out.list(|| format!("{}:", func.name));
        for (block, data) in &func.blocks {
            self.out.loc = Loc::NONE;
            self.out.list(|| format!(".b{}:", first + block.index()));
            for &inst in &data.insts {
                if func.op(inst).is_group_barrier() && !is_kernel {
                    return Err(func.op(inst));
                }
                if self.displacements.is_folded(inst) {
                    continue;
                }
                self.out.loc = func.loc(inst);
                self.out.issued.extend(Issued::of(
                    func,
                    inst,
                    &self.widths,
                    &self.out.program.target,
                ));
                match func.memory_access(inst) {
                    Some(access) => self.access(func, inst, access, !divergence.is_varying(inst)),
                    None => self.instruction(func, inst)?,
                }
            }
            if let Terminator::Return(values) = &data.terminator {
                results = values.iter().map(|&value| self.components(func, &[value])).collect();
            }
            self.out.loc = data.loc;
            let exit = self.exit(func, &data.terminator, first);
            let is_latch = data.terminator.successors().any(|target| target <= block);
            let site = if is_latch { Site::of_loop(func, block) } else { data.loc.into() };
            let (steps, issued) =
                (std::mem::take(&mut self.out.steps), std::mem::take(&mut self.out.issued));
            self.out.program.blocks.push(Block { steps, exit, site, issued });
        }
        let (name, blocks) = (func.name.to_string(), first..self.out.program.blocks.len());
        Ok(Callee { name, blocks, params: self.components(func, func.params()), results, tops })
    }

    fn operand(&self, func: &Function, scalar: Scalar) -> Operand {
        let scalar = origin(func, scalar);
        func.as_const(scalar.0)
            .map_or_else(|| Operand::Home(self.homes[&scalar]), Operand::Constant)
    }

    /// All components of some values.
    fn components(&self, func: &Function, values: &[Value]) -> Vec<Operand> {
        let scalars = |&value: &Value| (0..func.ty(value).components()).map(move |at| (value, at));
        values.iter().flat_map(scalars).map(|scalar| self.operand(func, scalar)).collect()
    }

    /// One component of each operand, and zero for those that there are not.
    fn read<const N: usize>(
        &mut self,
        func: &Function,
        values: &[Value],
        component: usize,
    ) -> [Register; N] {
        std::array::from_fn(|index| match values.get(index) {
            Some(&value) => self.out.read(self.operand(func, (value, component))),
            None => self.out.row(Operand::Constant(0)),
        })
    }

    fn write_all(&mut self, func: &Function, inst: Value) -> Vec<Register> {
        self.components(func, &[inst]).into_iter().map(|result| self.out.write(result)).collect()
    }

    fn instruction(&mut self, func: &Function, inst: Value) -> Result<(), Op> {
        let (op, args, site) = (func.op(inst), func.args(inst), Site::of(func, inst));
        let step = match op {
            Op::Vec | Op::Extract(_) => return Ok(()),
            Op::FindObject => {
                let ([address, space], results) =
                    (self.read(func, args, 0), self.write_all(func, inst));
                Step::FindObject { address, space, results: [results[0], results[1]] }
            }
            Op::FindShadow => {
                let (object, results) = (self.read(func, args, 0), self.write_all(func, inst));
                Step::FindShadow { object, results: [results[0], results[1]] }
            }
            Op::Barrier(..) if op.is_group_barrier() => {
                self.out.program.has_barriers = true;
                Step::Barrier(site)
            }
            // The lanes of a sub-group are always in step.
            Op::Barrier(..) | Op::Fence(_) => Step::Fence,
            Op::ReportUnreachable => Step::ReportUnreachable(site),
            Op::ReportAssert => {
                Step::ReportAssert { site, record: self.read::<1>(func, args, 0)[0] }
            }
            Op::Probe(Probe::Use(_)) => return Err(op),
            Op::Probe(probe) => {
                let [first, second, third] = self.read(func, args, 0);
                let last = self.write_all(func, inst).first().copied().unwrap_or(third);
                Step::Probe { probe, site, operands_and_result: Box::new([first, second, last]) }
            }
            Op::SaveIntermediate(at) => {
                self.out.copy(at.into(), self.operand(func, (args[0], 0)));
                return Ok(());
            }
            Op::Call(id) => {
                let (args, callee) = (self.components(func, args), &self.callees[&id]);
                callee.params.iter().zip(args).for_each(|(&param, arg)| self.out.copy(param, arg));
                let step = Step::Call { blocks: callee.blocks.clone(), loc: func.loc(inst) };
                self.out.finish(Some(step), || format!("{:<24} {}", "call", callee.name));
                return Ok(());
            }
            Op::CallResult(index) => {
                let Op::Call(id) = func.op(args[0]) else { return Err(op) };
                let (own, given) =
                    (self.components(func, &[inst]), &self.callees[&id].results[index as usize]);
                own.into_iter().zip(given).for_each(|(own, &given)| self.out.copy(own, given));
                return Ok(());
            }
            _ if !func.ty(inst).is_data() => return Err(op),
            _ => {
                for component in 0..func.ty(inst).components() {
                    let step = self.scalar_step(func, inst, component).ok_or(op)?;
                    self.out.finish(Some(step), || mnemonic(func, inst, component));
                }
                return Ok(());
            }
        };
        self.out.finish(Some(step), || mnemonic(func, inst, 0));
        Ok(())
    }

    fn scalar_step(&mut self, func: &Function, inst: Value, component: usize) -> Option<Step> {
        let (ty, args) = (func.ty(inst), func.args(inst));
        let result = self.out.write(self.operand(func, (inst, component)));
        Some(match func.op(inst) {
            Op::Alu(op) => {
                let run = op.lane_fn(func.ty(args[op.sizing_operand()]).bits())?;
                Step::Alu { run, result, operands: self.read(func, args, component) }
            }
            Op::Convert(conversion) => {
                let (bits, operands) =
                    ([func.ty(args[0]).bits(), ty.bits()], self.read(func, args, component));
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
            Op::Print => Step::Print { record: self.read::<1>(func, args, 0)[0], result },
            Op::SubGroup(op) => {
                Step::CrossLane(Box::new(CrossLane::new(op, ty, result, self.read(func, args, 0))))
            }
            // In the idle lanes the word may still hold a wider scalar.
            Op::RestoreIntermediate(at) => {
                let mask = self.out.row(Operand::Constant(ty.mask()));
                Step::Alu {
                    run: AluOp::IAnd.lane_fn(64)?,
                    result,
                    operands: [self.out.read(at.into()), mask, mask],
                }
            }
            Op::System(which) => Step::System { which, result },
            _ => return None,
        })
    }

    fn access(&mut self, func: &Function, inst: Value, at: MemoryAccess<'_>, is_uniform: bool) {
        let (offset, displacement) = self.displacements.split(at.offset);
        let [base, offset] = self.read(func, &[at.base, offset], 0);
        let size = at.size.map(|size| self.read::<1>(func, &[size], 0)[0]);
        let (access, is_arm) =
            (AccessSite::of(func, inst, &at), at.access.flags.contains(AccessFlags::GENERIC));
        let (chunk_bytes, is_shadow) =
            (at.chunk_bytes(self.out.program.target.memory_width), at.access.is_shadow());
        let address = Box::new(Address {
            access,
            chunk_bytes,
            base,
            offset,
            displacement: displacement.into(),
            size,
            is_arm,
            is_shadow,
        });
        let step = match func.op(inst) {
            Op::Atomic(_, _, atomic) => {
                let data = self.read(func, at.data, 0);
                Step::Atomic {
                    address,
                    op: atomic.op,
                    result: self.write_all(func, inst).first().copied(),
                    data,
                }
            }
            Op::Store(..) => {
                let values =
                    self.components(func, at.data).into_iter().map(|value| self.out.read(value));
                Step::Store { address, values: values.collect() }
            }
            _ => Step::Load { address, results: self.write_all(func, inst).into(), is_uniform },
        };
        self.out.finish(Some(step), || match displacement {
            0 => mnemonic(func, inst, 0),
            _ => format!("{}[{displacement:+}]", mnemonic(func, inst, 0)),
        });
    }

    fn exit(&mut self, func: &Function, terminator: &Terminator, first_block: usize) -> Exit {
        let [selector] = self.read(func, terminator.selector().as_slice(), 0);
        self.out.finish(None, || match terminator {
            Terminator::Jump(_) => "jump".to_owned(),
            Terminator::Branch(..) => "branch".to_owned(),
            Terminator::Switch { .. } => "switch".to_owned(),
            Terminator::Return(_) | Terminator::Unreachable => "return".to_owned(),
        });
        let mut edge = |edge: &trefoil_nir::Edge, lanes: &dyn std::fmt::Display| {
            let target = first_block + edge.target.index();
            self.out.list(|| format!("  {lanes} lanes to .b{target}"));
            let (phis, args) = (
                self.components(func, &func.blocks[edge.target].phis),
                self.components(func, &edge.args),
            );
            Edge { target, moves: self.parallel_moves(&phis, &args) }
        };
        match terminator {
            Terminator::Jump(only) => Exit::Jump(edge(only, &"all")),
            Terminator::Branch(_, [then, otherwise]) => {
                Exit::Branch(selector, [edge(then, &"true"), edge(otherwise, &"false")])
            }
            Terminator::Switch { cases, edges, .. } => {
                let labels =
                    cases.iter().map(|case| format!("case {case}")).chain(["other".to_owned()]);
                let edges =
                    edges.iter().zip(labels).map(|(one, lanes)| edge(one, &lanes)).collect();
                let mut cases: Vec<_> = cases.iter().copied().zip(0..).collect();
                cases.sort_unstable();
                Exit::Switch(selector, cases, edges)
            }
            Terminator::Return(_) | Terminator::Unreachable => Exit::Return,
        }
    }

    /// Moves that, done in order, have the effect of all being done at once.
    fn parallel_moves(&mut self, to: &[Operand], from: &[Operand]) -> Vec<Move> {
        let mut wanted: Vec<_> =
            to.iter().copied().zip(from.iter().copied()).filter(|(to, from)| to != from).collect();
        let words = |operand| {
            match operand {
                Operand::Home(home) => Some(home.words()),
                _ => None,
            }
            .into_iter()
            .flatten()
        };
        let (mut written, mut saves) = (FxHashSet::default(), Vec::new());
        for (to, from) in &mut wanted {
            if words(*from).any(|word| written.contains(&word)) {
                let swap = Operand::Swap(saves.len());
                saves.push((swap, std::mem::replace(from, swap)));
            }
            written.extend(words(*to));
        }
        saves.into_iter().chain(wanted).map(|(to, from)| self.out.move_between(to, from)).collect()
    }
}
