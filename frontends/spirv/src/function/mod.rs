//! A function's body: operands, and the choice of a translation for each instruction.

mod arithmetic;
mod atomics;
mod calls;
mod composites;
mod control;
mod conversions;
mod floats;
mod intel;
mod large;
mod memory;
mod notes;
mod packed_integers;
mod rounding;
mod structure;
mod sub_groups;
mod symbols;

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;
use trefoil_nir::{Builder, Builtin, Type, Value, Values};

use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};
use crate::kernel;
use crate::module::{Unit, is_hint};
pub(crate) use atomics::{GLOBAL_MEMORY, atomic_op};
pub(crate) use control::translate_body;
pub(crate) use conversions::rounding_mode;
pub(crate) use floats::{Math, flushed};
use large::{ResultHome, Stored};
pub(crate) use memory::{load_parts, store_parts};
pub(crate) use rounding::rounded;
pub(crate) use sub_groups::sub_group_input;

pub(crate) struct Body<'u, 'f, 'a> {
    pub unit: &'u Unit<'a>,
    pub b: &'u Builder<'f>,
    /// The type and the parts of each result so far.
    values: FxHashMap<Id, (Id, Values)>,
    /// The types that pointers really point to, where a shader's layout is not in their own.
    pointees: RefCell<FxHashMap<Id, Id>>,
    /// The pointers into a block or member that is `volatile`.
    volatile: RefCell<FxHashSet<Id>>,
    /// The base, offset and size that each pointer to a texel stands for.
    pub texels: FxHashMap<Id, Value>,
    /// See [`large::passing_values`].
    passing: FxHashSet<Id>,
    /// Where each of those is read from.
    left_in_place: RefCell<FxHashMap<Id, Stored>>,
    result_home: Option<ResultHome>,
    /// Set while an instruction is translated that reads a denormal as zero.
    flushes_operands: Cell<bool>,
}

impl<'u, 'f, 'a> Body<'u, 'f, 'a> {
    pub fn new(unit: &'u Unit<'a>, b: &'u Builder<'f>) -> Self {
        let (values, pointees, volatile, texels) = Default::default();
        let (passing, left_in_place, result_home, flushes_operands) = Default::default();
        Self {
            unit,
            b,
            values,
            pointees,
            volatile,
            texels,
            passing,
            left_in_place,
            result_home,
            flushes_operands,
        }
    }

    /// Gives a variable of the module its address in this function.
    pub fn capture(&mut self, variable: Id, address: Value) {
        if self.unit.check_usable(variable).is_ok() {
            let ty = self.unit.variable_type(variable);
            self.values.insert(variable, (ty, Values::from_slice(&[address])));
        }
    }

    fn define(&mut self, inst: &Instruction, parts: Values) {
        self.values.insert(inst.result, (inst.result_type, parts));
    }

    /// Translates an instruction that does not end a block.
    fn instruction(&mut self, inst: &Instruction) -> Result<()> {
        self.unit.annotations.check(inst)?;
        self.require_nearest(inst)?;
        if self.unit.shader.is_some() && self.shader_instruction(inst)? {
            return Ok(());
        }
        match inst.op {
            Op::Store => self.store(inst),
            Op::CopyMemory | Op::CopyMemorySized => self.copy(inst),
            Op::AtomicStore | Op::AtomicFlagClear => self.atomic(inst).map(drop),
            // The work-items of a split barrier have all arrived once all wait.
            Op::ControlBarrierArriveINTEL => Ok(()),
            Op::ControlBarrier | Op::ControlBarrierWaitINTEL => self.control_barrier(inst),
            Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL => {
                self.block_write(inst)
            }
            Op::MemoryBarrier => self.memory_barrier(inst),
            Op::GroupWaitEvents => self.wait_for_group_copies(inst),
            Op::ImageWrite => self.write_image(inst),
            Op::LifetimeStart => {
                let [pointer] = inst.words()?;
                self.single(pointer).into_iter().for_each(|it| self.b.note_declaration(it));
                Ok(())
            }
            // The controls of loops and selections are all advice.
            Op::Nop | Op::LoopMerge | Op::SelectionMerge => Ok(()),
            op if is_hint(op) || self.unit.is_debug_information(inst) => Ok(()),
            op if inst.result_type == 0 => Err(unsupported!("Op{op:?}")),
            _ => {
                let start = self.b.bookmark();
                let parts = self.result_of(inst)?;
                self.note_arithmetic(inst, start, &parts);
                self.define(inst, parts);
                Ok(())
            }
        }
    }

    /// Translates an instruction that has a result, and gives parts of the declared type.
    pub fn result_of(&self, inst: &Instruction) -> Result<Values> {
        let declared = self.unit.types.part_types(inst.result_type)?;
        let flushes = self.flushes(inst);
        self.flushes_operands.set(flushes);
        let parts = self.unchecked_result_of(inst, &declared);
        self.flushes_operands.set(false);
        let parts = parts?;
        let given = self.b.func().types_of(&parts);
        if given != declared {
            return Err(invalid!("it gives {given:?}, but its type is {declared:?}"));
        }
        if flushes { self.parts_as_controlled(inst.result_type, parts) } else { Ok(parts) }
    }

    fn unchecked_result_of(&self, inst: &Instruction, declared: &[Type]) -> Result<Values> {
        Ok(match inst.op {
            _ if let Some(parts) = self.large_result(inst)? => parts,
            _ if self.unit.shader.is_some()
                && let Some(parts) = self.shader_result(inst)? =>
            {
                parts
            }
            Op::Undef => declared.iter().map(|&ty| self.b.constant(ty, 0)).collect(),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                self.parts(inst.words::<1>()?[0])?
            }
            // Nothing is merged or reordered in a kernel, with or without a fence.
            Op::ArithmeticFenceEXT if self.unit.shader.is_none() => {
                self.parts(inst.words::<1>()?[0])?
            }
            Op::Load => self.load(inst)?,
            Op::Select => self.select(inst)?,
            Op::CompositeConstruct => self.construct(inst)?,
            Op::CompositeExtract => self.extract(inst)?,
            Op::CompositeInsert => self.insert(inst)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.extended_arithmetic(inst)?.into_iter().collect()
            }
            Op::SampledImage => self.singles(inst.operands)?,
            Op::Image => Values::from_slice(&self.image(inst.words::<1>()?[0])?.1[..1]),
            Op::FunctionCall => self.call(inst)?,
            Op::ExtInst => self.extended_instruction(inst)?.into_iter().collect(),
            _ => Values::from_slice(&[self.single_result_of(inst)?]),
        })
    }

    fn single_result_of(&self, inst: &Instruction) -> Result<Value> {
        match inst.op {
            Op::Variable => self.variable(inst),
            Op::AccessChain | Op::InBoundsAccessChain => self.access_chain(inst, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => self.access_chain(inst, true),
            Op::VectorShuffle => self.shuffle(inst),
            Op::VectorExtractDynamic => {
                self.operands(inst).map(|[v, i]| self.b.extract_dynamic(v, i))
            }
            Op::VectorInsertDynamic => {
                self.operands(inst).map(|[v, new, i]| self.b.insert_dynamic(v, i, new))
            }
            Op::Bitcast => self.bitcast(inst),
            Op::GroupAsyncCopy => self.group_copy(inst),
            Op::ReadClockKHR => {
                let ty = self.unit.types.number(inst.result_type)?;
                self.b.clock(ty).ok_or_else(|| invalid!("a clock has 64 bits"))
            }
            _ if let Some(result) = self.intel_result(inst)? => Ok(result),
            _ if self.is_of_sub_group(inst) => self.sub_group(inst),
            Op::GroupBroadcast => self.broadcast(inst),
            op if let Some(combiner) = kernel::combiner(op) => self.combine(inst, combiner),
            Op::ImageRead | Op::ImageSampleExplicitLod => self.read_image(inst),
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryOrder
            | Op::ImageQueryFormat => self.query_image(inst),
            op if let Some(which) = packed_integers::bit_function(op) => {
                self.bit_field(inst, which)
            }
            op if let Some(form) = packed_integers::dot_product(op) => self.integer_dot(inst, form),
            op if atomics::atomic_op(op).is_some() => self.atomic(inst),
            op if let Some(how) = conversions::conversion(op) => self.numeric_conversion(inst, how),
            op => match self.pointer_operation(inst)? {
                Some(result) => Ok(result),
                None => self.arithmetic(inst)?.ok_or_else(|| unsupported!("Op{op:?}")),
            },
        }
    }

    fn extended_instruction(&self, inst: &Instruction) -> Result<Option<Value>> {
        let [set] = inst.words()?;
        match self.unit.annotations.string(set)? {
            "OpenCL.std" => self.opencl_std(inst),
            other => Err(unsupported!("the instruction set `{other}`")),
        }
    }

    /// A built-in function of some operands, with the result type of `inst`.
    pub fn builtin(&self, inst: &Instruction, builtin: Builtin, operands: &[Id]) -> Result<Value> {
        let result = self.unit.types.number(inst.result_type)?;
        let call = self.b.checked_builtin(builtin, result, &self.singles(operands)?)?;
        self.math(inst).round_builtin(builtin, call)
    }

    pub fn type_of(&self, id: Id) -> Result<Id> {
        match self.values.get(&id).map(|(ty, _)| ty).or_else(|| self.unit.inputs.get(&id)) {
            Some(&ty) => Ok(ty),
            None => Ok(self.unit.constant(id)?.ty),
        }
    }

    /// The parts of an operand. A constant is built anew at each use, so that it dominates it.
    pub fn parts(&self, id: Id) -> Result<Values> {
        let parts = match (self.values.get(&id), self.unit.inputs.get(&id)) {
            (Some((_, parts)), _) => parts.clone(),
            (_, Some(&ty)) => Values::from_slice(&[self.input_variable(id, ty)?]),
            _ if self.is_large(id) => self.large_constant(id)?,
            _ => self.unit.build_constant(self.b, id)?,
        };
        if self.flushes_operands.get() {
            return self.parts_as_controlled(self.type_of(id)?, parts);
        }
        Ok(parts)
    }

    /// An operand that has one part.
    pub fn single(&self, id: Id) -> Result<Value> {
        match self.parts(id)?[..] {
            [part] => Ok(part),
            _ => Err(invalid!("%{id} is not a scalar, vector or pointer")),
        }
    }

    pub fn singles(&self, ids: &[Id]) -> Result<Values> {
        ids.iter().map(|&id| self.single(id)).collect()
    }

    /// The first `N` operands, each of one part.
    pub fn operands<const N: usize>(&self, inst: &Instruction) -> Result<[Value; N]> {
        let values = self.singles(&inst.words::<N>()?)?;
        Ok(std::array::from_fn(|index| values[index]))
    }

    /// An unsigned operand of any width, in 64 bits.
    pub fn size(&self, id: Id) -> Result<Value> {
        Ok(self.b.u2u(64, self.single(id)?))
    }
}
