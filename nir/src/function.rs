//! Functions and the tables that hold their instructions.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use strum::{Display, EnumString};

use crate::footprint::{Footprint, bytes_of};
use crate::locations::Locations;
use crate::{AluOp, Block, BlockData, Diagnostic, Edge, FuncId, Linkage, Loc, Name, Op, Reg, Type};

/// An instruction, phi or constant, and the value that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// A short list of values.
pub type Values = SmallVec<[Value; 4]>;

/// A variable of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "$");

/// Private memory that lives for one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name in the source, if known.
    pub name: Name,
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment in bytes.
    pub align: u32,
}

/// What the source asks of the inliner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Inlining {
    /// The inliner decides.
    #[default]
    Auto,
    /// Calls stay calls, unless the function reaches a barrier.
    Never,
}

const INLINE_ARGS: usize = 2;

#[derive(Clone, Copy, Debug)]
struct Inst {
    op: Op,
    ty: Type,
    arg_count: u16,
    /// The operands, or with more than fit, the index in the pool at which they start. A constant
    /// keeps its bits here.
    args: [Value; INLINE_ARGS],
}

const _: () = assert!(size_of::<Inst>() == 20);

impl Inst {
    fn as_const(&self) -> Option<u64> {
        let [Value(low), Value(high)] = self.args;
        matches!(self.op, Op::Const).then(|| u64::from(high) << 32 | u64::from(low))
    }

    fn pool_range(&self) -> Option<std::ops::Range<usize>> {
        let (start, count) = (self.args[0].0 as usize, usize::from(self.arg_count));
        (count > INLINE_ARGS).then_some(start..start + count)
    }
}

/// A function: a graph of blocks that starts at [`Block::ENTRY`].
///
/// An instruction exists from [`Self::create`] on, but only runs once a block lists it.
#[derive(Clone, Debug)]
pub struct Function {
    /// The name that links it, and that messages use.
    pub name: Name,
    /// Who can see it. An imported function has an empty entry block.
    pub linkage: Linkage,
    /// What the source asks of the inliner.
    pub inlining: Inlining,
    /// Why a frontend could not translate its body. That is an error only if a kernel reaches it.
    pub unsupported: Option<Box<Diagnostic>>,
    /// The types that it returns.
    pub results: Vec<Type>,
    /// Its private variables.
    pub variables: PrimaryMap<Var, Variable>,
    /// The types of its registers.
    pub registers: PrimaryMap<Reg, Type>,
    /// Its blocks.
    pub blocks: PrimaryMap<Block, BlockData>,
    insts: Vec<Inst>,
    locs: Locations,
    arg_pool: Vec<Value>,
    /// Only needed while the function is being changed, and made again when it next is.
    constants: Option<Box<ConstantIndex>>,
}

type ConstantIndex = FxHashMap<(Type, u64), Value>;

impl Function {
    /// The most operands that one instruction can have.
    pub const MAX_OPERANDS: usize = u16::MAX as usize;

    /// An internal function with an empty entry block.
    pub fn new(name: impl Into<Name>, params: &[Type], results: &[Type]) -> Self {
        let mut func = Self {
            name: name.into(),
            linkage: Linkage::Internal,
            inlining: Inlining::Auto,
            unsupported: None,
            results: results.to_vec(),
            variables: PrimaryMap::new(),
            registers: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            insts: Vec::new(),
            locs: Locations::default(),
            arg_pool: Vec::new(),
            constants: None,
        };
        let entry = func.add_block();
        for &ty in params {
            func.add_phi(entry, ty);
        }
        func
    }

    /// The parameters.
    pub fn params(&self) -> &[Value] {
        &self.blocks[Block::ENTRY].phis
    }

    /// The types of some values.
    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Adds an empty block that ends in `unreachable`.
    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Adds a phi to `block`. Each edge into the block then needs one more argument.
    pub fn add_phi(&mut self, block: Block, ty: Type) -> Value {
        let phi = self.create(Op::Phi, ty, &[], Loc::NONE);
        self.blocks[block].phis.push(phi);
        phi
    }

    /// The constant with `bits` in every component. Equal constants are the same value.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        let Self { insts, locs, constants, .. } = self;
        let index = constants.get_or_insert_with(|| {
            let entry =
                |(at, inst): (_, &Inst)| Some(((inst.ty, inst.as_const()?), Value::new(at)));
            Box::new(insts.iter().enumerate().filter_map(entry).collect())
        });
        *index.entry((ty, bits)).or_insert_with(|| {
            let args = [bits as u32, (bits >> 32) as u32].map(Value);
            insts.push(Inst { op: Op::Const, ty, arg_count: 0, args });
            locs.push(Loc::NONE);
            Value::new(insts.len() - 1)
        })
    }

    /// Makes an instruction that is in no block yet.
    pub fn create(&mut self, op: Op, ty: Type, args: &[Value], loc: Loc) -> Value {
        let inst = self.pack(op, ty, args);
        self.locs.push(loc);
        self.insts.push(inst);
        Value::new(self.insts.len() - 1)
    }

    /// Changes an instruction in place, keeping its uses.
    pub fn redefine(&mut self, inst: Value, op: Op, ty: Type, args: &[Value]) {
        self.insts[inst.index()] = self.pack(op, ty, args);
    }

    fn pack(&mut self, op: Op, ty: Type, args: &[Value]) -> Inst {
        let arg_count = args.len().try_into().expect("at most MAX_OPERANDS operands");
        let mut inline = [Value(0); INLINE_ARGS];
        if let Some(room) = inline.get_mut(..args.len()) {
            room.copy_from_slice(args);
        } else {
            inline[0] = Value(self.arg_pool.len() as u32);
            self.arg_pool.extend_from_slice(args);
        }
        Inst { op, ty, arg_count, args: inline }
    }

    /// The operation that gives `value`.
    pub fn op(&self, value: Value) -> Op {
        self.insts[value.index()].op
    }

    /// The operation of an instruction.
    pub fn op_mut(&mut self, inst: Value) -> &mut Op {
        &mut self.insts[inst.index()].op
    }

    /// The type of `value`.
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value.index()].ty
    }

    /// The operands of an instruction.
    pub fn args(&self, inst: Value) -> &[Value] {
        let inst = &self.insts[inst.index()];
        match inst.pool_range() {
            Some(range) => &self.arg_pool[range],
            None => &inst.args[..usize::from(inst.arg_count)],
        }
    }

    /// The operands of an instruction.
    pub fn args_mut(&mut self, inst: Value) -> &mut [Value] {
        let inst = &mut self.insts[inst.index()];
        match inst.pool_range() {
            Some(range) => &mut self.arg_pool[range],
            None => &mut inst.args[..usize::from(inst.arg_count)],
        }
    }

    /// Where in the source an instruction came from.
    pub fn loc(&self, inst: Value) -> Loc {
        self.locs.get(inst.index())
    }

    /// Says where in the source an instruction came from.
    pub fn set_loc(&mut self, inst: Value, loc: Loc) {
        self.locs.set(inst.index(), loc);
    }

    /// The bits that every component of `value` has, if it is a constant.
    pub fn as_const(&self, value: Value) -> Option<u64> {
        self.insts[value.index()].as_const()
    }

    /// The operands of `value`, if `op` gives it.
    pub fn as_alu<const N: usize>(&self, value: Value, op: AluOp) -> Option<[Value; N]> {
        (self.op(value) == Op::Alu(op)).then(|| self.args(value).try_into().ok()).flatten()
    }

    /// How many values have been created, in use or not: a size for tables indexed by value.
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// The instructions of every block.
    pub fn insts(&self) -> impl Iterator<Item = Value> + '_ {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }

    /// How many instructions the blocks hold.
    pub fn inst_count(&self) -> usize {
        self.blocks.values().map(|block| block.insts.len()).sum()
    }

    /// Every edge.
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        self.blocks.values().flat_map(|block| block.terminator.edges())
    }

    /// Every edge.
    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        self.blocks.values_mut().flat_map(|block| block.terminator.edges_mut())
    }

    /// The function that each call calls.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> + '_ {
        self.insts().filter_map(|inst| match self.op(inst) {
            Op::Call(callee) => Some(callee),
            _ => None,
        })
    }

    /// Calls `edit` on the operation of every instruction in a block.
    pub fn edit_ops(&mut self, mut edit: impl FnMut(&mut Op)) {
        for &inst in self.blocks.values().flat_map(|block| &block.insts) {
            edit(&mut self.insts[inst.index()].op);
        }
    }

    /// Calls `edit` on every source location.
    pub fn edit_locs(&mut self, mut edit: impl FnMut(&mut Loc)) {
        self.locs.edit(&mut edit);
        self.blocks.values_mut().for_each(|block| edit(&mut block.loc));
    }

    /// Replaces every use of a value with `replacement(value)`.
    pub fn replace_uses(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        for block in self.blocks.keys() {
            self.replace_uses_in(block, &mut replacement);
        }
    }

    /// Replaces every use of a value in one block with `replacement(value)`.
    pub fn replace_uses_in(&mut self, block: Block, mut replacement: impl FnMut(Value) -> Value) {
        for index in 0..self.blocks[block].insts.len() {
            let inst = self.blocks[block].insts[index];
            self.args_mut(inst).iter_mut().for_each(|arg| *arg = replacement(*arg));
        }
        self.blocks[block].terminator.values_mut().for_each(|arg| *arg = replacement(*arg));
    }

    /// Every value that a block's instructions and terminator use, with repeats.
    pub fn uses_in(&self, block: Block) -> impl Iterator<Item = Value> + '_ {
        let block = &self.blocks[block];
        let operands = block.insts.iter().flat_map(|&inst| self.args(inst));
        operands.copied().chain(block.terminator.values())
    }

    /// Every value that a block defines: its phis, then its instructions.
    pub fn definitions_in(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> + '_ {
        self.blocks[block].phis.iter().chain(&self.blocks[block].insts).copied()
    }

    /// Gives back the room that the tables of instructions keep for growing.
    pub(crate) fn shrink_instructions(&mut self) {
        self.insts.shrink_to_fit();
        self.locs.shrink_to_fit();
        self.arg_pool.shrink_to_fit();
        self.constants = None;
    }

    /// Adds the tables of instructions to `footprint`.
    pub(crate) fn measure_instructions(&self, footprint: &mut Footprint) {
        let phis = self.blocks.values().map(|block| block.phis.len()).sum();
        let constants = self.insts.iter().filter(|inst| inst.op == Op::Const).count();
        let kinds = [("operations", self.inst_count()), ("phis", phis), ("constants", constants)];
        kinds
            .iter()
            .for_each(|&(kind, count)| footprint.add(kind, count, count * size_of::<Inst>()));
        let used: usize = kinds.iter().map(|kind| kind.1).sum();
        let spare = (self.insts.capacity() - used) * size_of::<Inst>();
        footprint.add("unused", self.insts.len() - used, spare);
        footprint.add("locations", self.insts.len(), self.locs.bytes());
        footprint.add("long operand lists", self.arg_pool.len(), bytes_of(&self.arg_pool));
        if let Some(index) = &self.constants {
            // A hash table is at most seven eighths full, and has a control byte for each entry.
            let entries = index.capacity() * 8 / 7 * (size_of::<((Type, u64), Value)>() + 1);
            footprint.add("constants", 0, size_of::<ConstantIndex>() + entries);
        }
    }
}
