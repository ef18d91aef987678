//! What the limits count: the kernel's own work, without that of the checks.

use std::ops::AddAssign;

use trefoil_nir::analysis::{Scalar, origin};
use trefoil_nir::{
    Access, Block, Edge, Function, Intermediate, Op, SecondaryMap, Space, Terminator, Value, Values,
};

/// What operations take of the resources that simply add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub instructions: u32,
    pub reads: u32,
    /// The outputs that stores to global memory take.
    pub stores: u32,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, more: Self) {
        self.instructions += more.instructions;
        self.reads += more.reads;
        self.stores += more.stores;
    }
}

/// A scalar that is read, and whether the kernel's own work needs it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operand {
    pub scalar: Scalar,
    pub is_counted: bool,
}

/// Tells the two kinds of work apart. What only probes and bounds need is the checks'.
pub struct Counted<'f> {
    pub func: &'f Function,
    values: SecondaryMap<Value, bool>,
    guards: SecondaryMap<Block, bool>,
}

impl<'f> Counted<'f> {
    pub fn new(func: &'f Function) -> Self {
        let mut this = Self { func, values: SecondaryMap::new(), guards: SecondaryMap::new() };
        let mut sources: SecondaryMap<Value, Values> = SecondaryMap::new();
        let mut needed: Vec<_> =
            func.insts().filter(|&inst| is_own_effect(func.op(inst))).collect();
        for (block, data) in &func.blocks {
            this.guards[block] = only_guards_probes(func, &data.terminator);
            let operands = data.terminator.operands().iter().filter(|_| !this.guards[block]);
            needed.extend(operands.flat_map(|&value| scalars(func, value)).map(|scalar| scalar.0));
            for edge in data.terminator.edges() {
                let passed = func.blocks[edge.target].phis.iter().zip(&edge.args);
                passed.for_each(|(&phi, &arg)| sources[phi].push(arg));
            }
        }
        while let Some(value) = needed.pop() {
            if !std::mem::replace(&mut this.values[value], true) {
                let passed = sources.get(value).into_iter().flatten();
                let passed = passed.flat_map(|&arg| scalars(func, arg));
                let read = this.operands(value).filter(|it| it.is_counted).map(|it| it.scalar);
                needed.extend(passed.chain(read).map(|scalar| scalar.0));
            }
        }
        this
    }

    /// Whether an instruction or phi is the kernel's own. Never true of `vec` or `extract`.
    pub fn contains(&self, value: Value) -> bool {
        self.values[value]
    }

    pub fn cost(&self, inst: Value) -> Cost {
        let (instructions, reads, stores) = match self.func.op(inst) {
            _ if !self.contains(inst) => (0, 0, 0),
            Op::Load(..) => (0, 1, 0),
            Op::Atomic(..) => (1, 1, 0),
            Op::Store(Space::Global, _) => {
                let bytes = self.func.ty(self.func.args(inst)[0]).bytes();
                (0, 0, bytes.div_ceil(4 * Intermediate::BUFFER_WORDS))
            }
            Op::Alu(_)
            | Op::Convert(_)
            | Op::SubGroup(_)
            | Op::Store(..)
            | Op::Print
            | Op::Clock => (1, 0, 0),
            _ => (0, 0, 0),
        };
        Cost { instructions, reads, stores }
    }

    pub fn cost_of_leaving(&self, block: Block) -> Cost {
        let chooses = self.func.blocks[block].terminator.selector().is_some();
        Cost { instructions: (chooses && !self.guards[block]).into(), ..Cost::default() }
    }

    /// The scalars that an instruction reads. None for `vec` and `extract`, whose users read them.
    pub fn operands(&self, inst: Value) -> impl Iterator<Item = Operand> {
        let (func, op) = (self.func, self.func.op(inst));
        let args = if is_renaming(op) { &[] } else { func.args(inst) };
        let size = op.access().filter(|access| access.is_checked()).map(|_| args.len() - 1);
        args.iter().enumerate().flat_map(move |(index, &arg)| {
            self.read(arg, self.contains(inst) && Some(index) != size)
        })
    }

    /// The scalars that a block's terminator reads, apart from those that it passes along edges.
    pub fn steering(&self, block: Block) -> impl Iterator<Item = Operand> {
        let operands = self.func.blocks[block].terminator.operands().iter();
        operands.flat_map(move |&value| self.read(value, !self.guards[block]))
    }

    /// All the scalars that a block's terminator reads.
    pub fn operands_of_leaving(&self, block: Block) -> impl Iterator<Item = Operand> {
        let blocks = &self.func.blocks;
        let edges = blocks[block].terminator.edges().iter();
        let passed = edges.flat_map(|edge| blocks[edge.target].phis.iter().zip(&edge.args));
        let passed = passed.flat_map(|(&phi, &arg)| self.read(arg, self.contains(phi)));
        self.steering(block).chain(passed)
    }

    pub fn read(&self, value: Value, is_counted: bool) -> impl Iterator<Item = Operand> {
        scalars(self.func, value).map(move |scalar| Operand { scalar, is_counted })
    }
}

/// Where each component of `value` really is.
pub fn scalars(func: &Function, value: Value) -> impl Iterator<Item = Scalar> {
    (0..func.ty(value).components()).map(move |component| origin(func, (value, component)))
}

pub fn words(func: &Function, (value, _): Scalar) -> u32 {
    func.ty(value).element().words()
}

pub fn is_renaming(op: Op) -> bool {
    matches!(op, Op::Vec | Op::Extract(_))
}

/// Whether every pass has this for the asking, so that it is never saved and takes no register.
pub fn is_given(op: Op) -> bool {
    matches!(op, Op::Const | Op::System(_) | Op::LoadArg(_) | Op::GlobalAddress(_))
}

/// For a component of an argument: where it is in the argument block, and its words.
pub fn argument(func: &Function, scalar @ (value, component): Scalar) -> Option<(u32, u32)> {
    let Op::LoadArg(offset) = func.op(value) else { return None };
    let skipped = func.ty(value).with_components(component).bytes();
    Some((offset.wrapping_add(skipped), words(func, scalar)))
}

fn is_own_effect(op: Op) -> bool {
    match op {
        _ if is_for_checks(op) => false,
        Op::SaveIntermediate(at) => !at.is_for_checks,
        _ => op.has_side_effects(),
    }
}

fn is_for_checks(op: Op) -> bool {
    matches!(op, Op::Probe(_)) || op.access().is_some_and(Access::is_shadow)
}

/// Whether the two ways of a branch differ only in that one makes probes.
fn only_guards_probes(func: &Function, terminator: &Terminator) -> bool {
    let Terminator::Branch(_, [first, second]) = terminator else { return false };
    let is_probe = |inst: &Value| matches!(func.op(*inst), Op::Probe(_));
    let beyond = |edge: &Edge| {
        let arm = &func.blocks[edge.target];
        let is_idle = |inst| is_probe(inst) || func.op(*inst).is_pure();
        let Terminator::Jump(onward) = &arm.terminator else { return None };
        (arm.phis.is_empty() && arm.insts.iter().all(is_idle)).then_some(onward)
    };
    let are_alike = |a: &Edge, b: &Edge| {
        let same = |(&a, &b)| scalars(func, a).eq(scalars(func, b));
        a.target == b.target && a.args.iter().zip(&b.args).all(same)
    };
    [(first, second), (second, first)].into_iter().any(|(arm, other)| {
        beyond(arm).is_some_and(|onward| {
            func.blocks[arm.target].insts.iter().any(is_probe)
                && [other].into_iter().chain(beyond(other)).any(|edge| are_alike(onward, edge))
        })
    })
}
