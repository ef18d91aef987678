//! A function's body: blocks, operands, and the choice of a translation for each instruction.

mod aggregates;
mod arithmetic;
mod atomics;
mod calls;
mod casts;
mod intrinsics;
mod large;
mod memory;
mod spirv;
mod structure;
mod symbols;
mod wide;

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::{
    Block, Builder, Diagnostic, Edge, Function, Loc, Spaces, Terminator, Type, Value, Values,
};

use crate::error::{Cause, Result};
use crate::llvm::{self, Kind, Opcode};
use crate::module::{Unit, function_address};
use crate::types::container_bits;
pub(crate) use calls::plain_name;
pub(crate) use spirv::spirv_variable_name;

/// Fills `func`, which has its signature already, with the body of `source`.
pub(crate) fn translate_body<'m>(
    unit: &mut Unit<'m>,
    source: llvm::Value<'m>,
    func: &mut Function,
) -> Result<(), Box<Diagnostic>> {
    let params = func.params().to_vec();
    let b = Builder::new(func);
    let start = unit.loc(source).unwrap_or(Loc::NONE);
    b.set_loc(start);
    let (values, blocks, incoming) = Default::default();
    let result = params.last().copied().filter(|_| unit.types.is_large(source.return_type()));
    let mut body = Body {
        unit,
        b: &b,
        source,
        values,
        blocks,
        incoming,
        result,
        current: None,
        described: None,
        has_entered: false,
    };
    body.described = body.described_function();
    body.translate(&params).map_err(|cause| {
        Box::new(cause.at(&body.unit.module, b.loc(), || {
            let instruction = body.current.map(|inst| format!(", at `{inst}`")).unwrap_or_default();
            format!("function `{}`{instruction}", source.name())
        }))
    })
}

struct Body<'a, 'f, 'm> {
    unit: &'a mut Unit<'m>,
    b: &'a Builder<'f>,
    source: llvm::Value<'m>,
    /// The parts of each parameter and instruction.
    values: FxHashMap<llvm::Value<'m>, Values>,
    blocks: FxHashMap<llvm::Value<'m>, Block>,
    /// What each phi is given by each block.
    incoming: FxHashMap<(llvm::Value<'m>, llvm::Value<'m>), llvm::Value<'m>>,
    /// Where a large result goes.
    result: Option<Value>,
    /// The instruction being translated, for messages.
    current: Option<llvm::Value<'m>>,
    /// The function's debug information, if a debugger is told of it.
    described: Option<llvm::Node<'m>>,
    has_entered: bool,
}

impl<'m> Body<'_, '_, 'm> {
    fn translate(&mut self, params: &[Value]) -> Result<()> {
        let mut params = params.iter().copied();
        for parameter in self.source.parameters() {
            let count = self.unit.types.parts(parameter.ty())?.len();
            self.values.insert(parameter, params.by_ref().take(count).collect());
        }

        let order = reverse_postorder(self.source.entry_block());
        self.blocks.insert(order[0], Block::ENTRY);
        for &source in &order[1..] {
            let block = self.b.add_block();
            self.blocks.insert(source, block);
            for phi in phis(source) {
                self.current = Some(phi);
                self.incoming.extend(phi.incoming().map(|(from, value)| ((phi, from), value)));
                let types = self.unit.types.part_types(phi.ty())?;
                self.values
                    .insert(phi, types.iter().map(|&ty| self.b.add_phi(block, ty)).collect());
            }
        }
        order.into_iter().try_for_each(|block| self.block(block))?;
        self.b.edit(|func| structure::mark_source_loops(func, self.source, &self.blocks));
        Ok(())
    }

    fn block(&mut self, block: llvm::Value<'m>) -> Result<()> {
        self.b.switch_to(self.blocks[&block]);
        // A debugger would take the line of the block that was translated last for one that runs.
        if self.has_entered {
            self.b.set_loc(trefoil_nir::Loc::NONE);
        }
        self.detach_large_phis(block)?;
        let terminator = block.terminator();
        for inst in block.instructions().skip(phis(block).count()) {
            self.current = Some(inst);
            if let Some(function) = self.described {
                self.describe_before(function, inst, inst == terminator);
            }
            // An instruction with no location of its own keeps the previous one.
            if let Some(loc) = self.unit.loc(inst) {
                self.b.set_loc(loc);
            }
            if inst == terminator {
                let terminator = self.terminator(block)?;
                self.b.terminate(terminator);
            } else if let Some(pointer) = self.cleared_at_declaration(inst) {
                self.note_declaration(pointer);
            } else {
                let parts = self.operation(inst)?;
                self.values.insert(inst, parts);
            }
        }
        Ok(())
    }

    fn terminator(&mut self, block: llvm::Value<'m>) -> Result<Terminator> {
        let inst = block.terminator();
        let edges = inst.successors().map(|target| self.edge(block, target));
        let mut edges = edges.collect::<Result<Vec<_>>>()?;
        Ok(match (inst.opcode(), &edges[..]) {
            (Some(Opcode::LLVMBr), [edge]) => Terminator::Jump(edge.clone()),
            (Some(Opcode::LLVMBr), [then, otherwise]) => {
                Terminator::Branch(self.single(inst.operand(0))?, [then.clone(), otherwise.clone()])
            }
            (Some(Opcode::LLVMSwitch), _) => {
                edges.rotate_left(1);
                let (selector, cases) = if wide::is_wide(inst.operand(0).ty()) {
                    (self.wide_case_number(inst)?, (0..edges.len() as u64 - 1).collect())
                } else {
                    let cases = inst.cases().filter_map(|case| Some(case.constant_bits()? as u64));
                    (self.single(inst.operand(0))?, cases.collect())
                };
                Terminator::Switch { selector, cases, edges: edges.into() }
            }
            (Some(Opcode::LLVMRet), _) if let Some(result) = self.result => {
                let value = inst.operand(0);
                self.store_value(value, self.b.deref(result), self.natural_access(value.ty())?)?;
                Terminator::Return(Values::new())
            }
            (Some(Opcode::LLVMRet), _) => Terminator::Return(self.flatten(inst.operands())?),
            (Some(Opcode::LLVMUnreachable), _) => Terminator::Unreachable,
            _ => return Err(unsupported(inst)),
        })
    }

    fn edge(&mut self, from: llvm::Value<'m>, to: llvm::Value<'m>) -> Result<Edge> {
        // The verifier wants a value for each predecessor.
        let passed: Vec<_> = phis(to).map(|phi| self.incoming[&(phi, from)]).collect();
        let args = self.flatten(passed.into_iter())?;
        Ok(Edge::new(self.blocks[&to], &args))
    }

    /// Translates an instruction or a constant expression, and gives the parts of its result.
    fn operation(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        use Opcode as O;
        // Refusing the result's type first lets the code below rely on it.
        self.unit.types.parts(inst.ty())?;
        match inst.opcode().ok_or_else(|| unsupported(inst))? {
            O::LLVMFreeze | O::LLVMAddrSpaceCast => self.parts(inst.operand(0)),
            O::LLVMFNeg => self.map(inst, |b, [x]| b.fneg(x)),
            O::LLVMICmp => self.compare_integers(inst),
            O::LLVMFCmp => self.compare_floats(inst),
            O::LLVMSelect => self.select(inst),
            O::LLVMCall => self.call(inst),

            O::LLVMBitCast => self.bitcast(inst),
            O::LLVMPtrToInt => self.pointer_to_integer(inst),
            #[cfg(not(feature = "llvm-19"))]
            O::LLVMPtrToAddr => self.pointer_to_integer(inst),
            O::LLVMIntToPtr => self.integer_to_pointer(inst),

            O::LLVMExtractElement => self.extract_element(inst),
            O::LLVMInsertElement => self.insert_element(inst),
            O::LLVMShuffleVector => self.shuffle(inst),
            O::LLVMExtractValue => self.extract_value(inst),
            O::LLVMInsertValue => self.insert_value(inst),

            O::LLVMAlloca => self.alloca(inst),
            O::LLVMGetElementPtr => self.element_address(inst),
            O::LLVMLoad => self.load(inst),
            O::LLVMStore => self.store(inst),
            O::LLVMAtomicRMW => self.read_modify_write(inst),
            O::LLVMAtomicCmpXchg => self.compare_exchange(inst),
            O::LLVMFence => self.fence(inst),

            opcode if let Some(op) = arithmetic::binary_op(opcode) => self.binary(inst, op),
            opcode if let Some(kinds) = casts::conversion(opcode) => self.convert(inst, kinds),
            _ => Err(unsupported(inst)),
        }
    }

    /// The parts of an operand. A constant is built anew at each use, so that it dominates it.
    fn parts(&mut self, value: llvm::Value<'m>) -> Result<Values> {
        if let Some(parts) = self.values.get(&value) {
            return Ok(parts.clone());
        }
        let b = self.b;
        let types = self.unit.types.part_types(value.ty())?;
        if self.unit.types.is_large(value.ty()) {
            self.large_constant(value).map(one)
        } else if value.is_zero_or_undefined() {
            Ok(types.iter().map(|&ty| b.constant(ty, 0)).collect())
        } else if let Some(bits) = value.constant_bits() {
            let halves = [bits as u64, (bits >> 64) as u64];
            Ok(types.iter().zip(halves).map(|(&ty, half)| b.constant(ty, half)).collect())
        } else if let Some(name) = spirv_variable_name(value) {
            self.spirv_variable(value, &name).map(one)
        } else if value.is_variable() {
            Ok(one(b.address_from_deref(b.deref_global(self.unit.variable(value)?))))
        } else if value.is_alias() {
            self.parts(value.aliasee())
        } else if value.is_function() {
            Ok(
                one(b.unpack_pointer(
                    Spaces::GLOBAL,
                    b.constant(Type::B64, function_address(value)),
                )),
            )
        } else if value.opcode().is_some() {
            self.operation(value)
        } else {
            self.constant_aggregate(value)
        }
    }

    /// An operand that has one part.
    fn single(&mut self, value: llvm::Value<'m>) -> Result<Value> {
        match self.parts(value)?[..] {
            [part] => Ok(part),
            _ => Err(Cause::unsupported(format!("this use of the type `{}`", value.ty()))),
        }
    }

    /// An integer operand, or its low 64 bits if it has more.
    fn low_part(&mut self, value: llvm::Value<'m>) -> Result<Value> {
        Ok(self.parts(value)?[0])
    }

    /// The parts of several operands, one after another.
    fn flatten(&mut self, values: impl Iterator<Item = llvm::Value<'m>>) -> Result<Values> {
        let mut parts = Values::new();
        for value in values {
            parts.extend(self.parts(value)?);
        }
        Ok(parts)
    }

    /// Applies an operation on numbers to the first `N` operands, part by part.
    fn map<const N: usize>(
        &mut self,
        inst: llvm::Value<'m>,
        apply: impl Fn(&Builder, [Value; N]) -> Value,
    ) -> Result<Values> {
        if inst.operands().chain([inst]).any(|value| wide::is_wide(value.ty())) {
            return Err(Cause::unsupported("this operation on an integer of more than 64 bits"));
        }
        let parts = self.flatten(inst.operands().take(N))?;
        let count = parts.len() / N;
        let operands = |part: usize| std::array::from_fn(|index| parts[index * count + part]);
        Ok((0..count).map(|part| apply(self.b, operands(part))).collect())
    }
}

/// The width of an integer, which may be less than that of the value that holds it.
#[derive(Clone, Copy)]
struct Width(u32);

impl Width {
    /// Of a number, or of each number in a vector. A pointer counts as 64 bits.
    fn of(value: llvm::Value) -> Self {
        Self::of_type(value.ty())
    }

    fn of_type(ty: llvm::Type) -> Self {
        match ty.scalar().kind() {
            Kind::Int(bits) | Kind::Float(bits) => Self(bits),
            _ => Self(64),
        }
    }

    fn container(self) -> u32 {
        container_bits(self.0)
    }

    /// Clears the bits above the width.
    fn cut(self, b: &Builder, value: Value) -> Value {
        if b.ty(value).bits() > self.0 { b.iand(value, (1u64 << self.0) - 1) } else { value }
    }

    /// Copies the sign into the bits above the width.
    fn sign_extend(self, b: &Builder, value: Value) -> Value {
        match b.ty(value).bits().saturating_sub(self.0) {
            0 => value,
            spare => b.ishr(b.ishl(value, spare), spare),
        }
    }

    /// Fills a container of at least eight bits, for operations that single bits lack.
    fn widen(self, b: &Builder, value: Value, signed: bool) -> Value {
        let bits = self.container().max(8);
        if signed { b.i2i(bits, self.sign_extend(b, value)) } else { b.u2u(bits, value) }
    }

    /// Cuts or zero-extends an integer of any size to this width.
    fn fit(self, b: &Builder, value: Value) -> Value {
        self.cut(b, b.u2u(self.container(), value))
    }
}

fn one(part: Value) -> Values {
    Values::from_slice(&[part])
}

fn unsupported(inst: llvm::Value) -> Cause {
    Cause::unsupported(format!("`{inst}`"))
}

fn phis(block: llvm::Value) -> impl Iterator<Item = llvm::Value> {
    block.instructions().take_while(|inst| inst.opcode() == Some(Opcode::LLVMPHI))
}

/// The reachable blocks, each after those that dominate it.
fn reverse_postorder(entry: llvm::Value) -> Vec<llvm::Value> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::default();
    let mut path = vec![(entry, entry.terminator().successors())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.next_back() {
            Some(next) if seen.insert(next) => path.push((next, next.terminator().successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
