//! The pieces of work that are placed whole in a pass.

use bitflags::bitflags;
use smallvec::SmallVec;
use trefoil_nir::analysis::Scalar;
use trefoil_nir::{Effects, Function, Loc, Op, Space, Value, Values};

use super::constructs::Construct;
use crate::resources::counted::{Cost, Counted, Operand, argument, is_given, is_renaming};

#[derive(Clone, Copy, Debug)]
pub enum Work {
    Instruction(Value),
    Construct(Construct),
    /// Saves what an edge of the sequencer passes, in the place of the phi.
    Assign {
        phi: Value,
        arg: Value,
    },
}

bitflags! {
    /// The states within each of which accesses keep their order.
    #[derive(Clone, Copy, Debug, Default)]
    pub struct States: u8 {
        const HOST = 1;
        const LOCAL = 2;
        const PRIVATE = 4;
        /// That of the checkers, which plain accesses do not touch.
        const CHECKERS = 8;
    }
}

pub struct Node {
    pub work: Work,
    pub loc: Loc,
    pub cost: Cost,
    /// Whether any of it is the kernel's own work.
    pub is_counted: bool,
    /// What it needs from other nodes and from phis, each once.
    pub operands: SmallVec<[Operand; 3]>,
    /// The arguments that its own work reads, each once: see [`argument`].
    pub arguments: SmallVec<[(u32, u32); 2]>,
    /// What it computes, in order.
    pub results: Values,
    pub reads: States,
    pub writes: States,
}

/// Whether an instruction is a node, rather than being made again wherever it is used.
pub fn is_scheduled(op: Op) -> bool {
    !is_given(op) && !is_renaming(op)
}

impl Node {
    fn new(work: Work, loc: Loc) -> Self {
        let (cost, is_counted, operands, arguments, results, reads, writes) = Default::default();
        Self { work, loc, cost, is_counted, operands, arguments, results, reads, writes }
    }

    pub fn of_instruction(counted: &Counted<'_>, inst: Value) -> Self {
        let mut node = Self::new(Work::Instruction(inst), counted.func.loc(inst));
        node.add(counted, inst);
        node.finish(counted.func)
    }

    pub fn of_assignment(counted: &Counted<'_>, phi: Value, arg: Value, loc: Loc) -> Self {
        let mut node = Self::new(Work::Assign { phi, arg }, loc);
        node.is_counted = counted.contains(phi);
        node.operands.extend(counted.read(arg, node.is_counted));
        node.finish(counted.func)
    }

    pub fn of_construct(counted: &Counted<'_>, construct: Construct) -> Self {
        let (func, start) = (counted.func, construct.start);
        let mut node = Self::new(Work::Construct(construct), func.blocks[start].loc);
        for block in construct.inner() {
            node.results.extend_from_slice(&func.blocks[block].phis);
            let insts = func.blocks[block].insts.iter();
            insts
                .filter(|&&inst| is_scheduled(func.op(inst)))
                .for_each(|&inst| node.add(counted, inst));
        }
        for block in [start].into_iter().chain(construct.inner()) {
            node.cost += counted.cost_of_leaving(block);
            node.operands.extend(counted.operands_of_leaving(block));
        }
        let mut inner = node.results.clone();
        inner.sort_unstable();
        node.operands.retain(|operand| inner.binary_search(&operand.scalar.0).is_err());
        node.results.extend_from_slice(&func.blocks[construct.exit].phis);
        node.is_counted |= node.cost != Cost::default();
        node.finish(func)
    }

    fn add(&mut self, counted: &Counted<'_>, inst: Value) {
        self.cost += counted.cost(inst);
        self.is_counted |= counted.contains(inst);
        self.operands.extend(counted.operands(inst));
        self.results.push(inst);
        let of_space = |space| match space {
            Space::Global | Space::Constant => States::HOST,
            Space::Local => States::LOCAL,
            Space::Private => States::PRIVATE,
        };
        match counted.func.op(inst) {
            Op::Load(space, access) if !access.is_volatile() => self.reads |= of_space(space),
            Op::Load(space, _) | Op::Store(space, _) => self.writes |= of_space(space),
            Op::Probe(_) | Op::ReportUnreachable => self.writes |= States::CHECKERS,
            op if op.effects().intersects(Effects::READS | Effects::WRITES) => {
                self.writes = States::all();
            }
            _ => {}
        }
    }

    fn finish(mut self, func: &Function) -> Self {
        let own = self.operands.iter().filter(|operand| operand.is_counted);
        self.arguments = own.filter_map(|operand| argument(func, operand.scalar)).collect();
        self.arguments.sort_unstable();
        self.arguments.dedup();
        self.operands.retain(|operand| !is_given(func.op(operand.scalar.0)));
        self.operands.sort_unstable_by_key(|operand| (operand.scalar, !operand.is_counted));
        self.operands.dedup_by_key(|operand| operand.scalar);
        self
    }

    pub fn result_scalars<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Scalar> + 'a {
        self.results.iter().flat_map(|&value| components(func, value))
    }
}

pub fn components(func: &Function, value: Value) -> impl Iterator<Item = Scalar> + use<> {
    (0..func.ty(value).components()).map(move |component| (value, component))
}
