//! Derefs, pointers, accesses and barriers.

use rspirv::dr::Operand;
use spirv::{Capability, MemoryAccess, MemorySemantics, Op as Spv, StorageClass, Word};
use trefoil_nir::{Access, Atomic, AtomicOp, Fence, MemoryOrder, Op, Scope, Spaces, Type, Value};

use super::Body;
use crate::error::{Cause, Result};
use crate::forms::{Form, reads_float};
use crate::writer::ids;

const BITS: Form = Form::Int(Type::B64);
const GENERIC: Form = Form::Pointer(StorageClass::Generic);

impl Body<'_, '_> {
    pub(super) fn memory(&mut self, inst: Value) -> Result<Word> {
        let (op, form) = (self.func.op(inst), self.form(inst));
        match (op, self.func.args(inst)) {
            (Op::DerefVar(var), _) => self.emit(Spv::Bitcast, form, [self.variables[var]]),
            (Op::DerefGlobal(global), _) => {
                let variable = self.w.global(global)?;
                self.emit(Spv::Bitcast, form, [variable])
            }
            (Op::DerefPtrAsArray(stride) | Op::DerefArray(stride), &[base, index]) => {
                if let Some(index) = self.func.as_const(index) {
                    return self.step(form, base, index.wrapping_mul(stride.into()));
                }
                let factors = [self.value(index, BITS)?, self.w.constant(BITS, stride.into())];
                let operands = [self.value(base, form)?, self.emit(Spv::IMul, BITS, factors)?];
                self.emit(Spv::PtrAccessChain, form, operands)
            }
            (Op::DerefStruct(offset), &[base]) => self.step(form, base, offset.into()),
            (Op::AddressFromDeref, &[place]) => self.value(place, form),
            (Op::PackPointer, &[pointer]) => self.pack(pointer),
            (Op::UnpackPointer(_), &[bits]) => self.unpack(bits, self.class_of(inst)),
            (Op::LoadDeref(access), &[place]) => {
                let (ty, pointer) = (self.w.ty(form), self.pointer_to(form, place)?);
                self.emit_typed(Spv::Load, ty, with_access(&[pointer], access))
            }
            (Op::StoreDeref(access), &[value, place]) => {
                let form = self.form(value);
                let operands = [self.pointer_to(form, place)?, self.value(value, form)?];
                self.emit_statement(Spv::Store, with_access(&operands, access))
            }
            (Op::AtomicDeref(_, atomic), &[ref data @ .., place]) => {
                let ty = self.func.ty(data.first().copied().unwrap_or(inst));
                self.atomic(atomic, Form::number(reads_float(op, 0), ty), data, place)
            }
            (Op::Barrier(waiting, fence), _) => {
                let operands =
                    [self.scope(waiting), self.scope(fence.scope), self.semantics(fence)];
                self.emit_statement(Spv::ControlBarrier, ids(operands))
            }
            (Op::Fence(fence), _) => {
                let operands = [self.scope(fence.scope), self.semantics(fence)];
                self.emit_statement(Spv::MemoryBarrier, ids(operands))
            }
            _ => Err(Cause(format!("`{}` belongs to another stage of lowering", op.name()))),
        }
    }

    fn step(&mut self, form: Form, base: Value, bytes: u64) -> Result<Word> {
        let base = self.value(base, form)?;
        if bytes == 0 {
            return Ok(base);
        }
        let bytes = self.w.constant(BITS, bytes);
        self.emit(Spv::PtrAccessChain, form, [base, bytes])
    }

    /// Null has no class, so any will do for it.
    fn class_of(&self, pointer: Value) -> StorageClass {
        match self.form(pointer) {
            Form::Pointer(class) => class,
            _ => StorageClass::CrossWorkgroup,
        }
    }

    pub(super) fn pack(&mut self, pointer: Value) -> Result<Word> {
        let pointer = self.value(pointer, self.packed_as(self.class_of(pointer)))?;
        self.emit(Spv::ConvertPtrToU, BITS, [pointer])
    }

    fn unpack(&mut self, bits: Value, class: StorageClass) -> Result<Word> {
        let (packed, bits) = (self.packed_as(class), self.value(bits, BITS)?);
        let pointer = self.emit(Spv::ConvertUToPtr, packed, [bits])?;
        match Form::Pointer(class) {
            wanted if wanted == packed => Ok(pointer),
            wanted => self.emit(Spv::GenericCastToPtr, wanted, [pointer]),
        }
    }

    /// Bits that were packed from a local or private pointer may be unpacked as a generic one.
    fn packed_as(&self, class: StorageClass) -> Form {
        let is_on_chip = matches!(class, StorageClass::Workgroup | StorageClass::Function);
        if is_on_chip && self.w.target.generic_pointers { GENERIC } else { Form::Pointer(class) }
    }

    pub(super) fn pointer_to(&mut self, pointee: Form, place: Value) -> Result<Word> {
        let class = self.class_of(place);
        let bytes = self.value(place, Form::Pointer(class))?;
        if pointee == Form::Int(Type::B8) {
            return Ok(bytes);
        }
        let ty = self.w.pointer_type(class, pointee);
        self.emit_typed(Spv::Bitcast, ty, ids([bytes]))
    }

    fn atomic(&mut self, atomic: Atomic, form: Form, data: &[Value], place: Value) -> Result<Word> {
        let Atomic { op, order, scope } = atomic;
        self.require_atomic(op, form);
        let fence = Fence { spaces: Spaces::GLOBAL | Spaces::LOCAL, order, scope };
        let mut operands =
            vec![self.pointer_to(form, place)?, self.scope(scope), self.semantics(fence)];
        if op == AtomicOp::CompareExchange {
            // A failed exchange writes nothing, so it cannot release.
            let order = match order {
                MemoryOrder::Release => MemoryOrder::Relaxed,
                MemoryOrder::AcqRel => MemoryOrder::Acquire,
                other => other,
            };
            operands.push(self.semantics(Fence { order, ..fence }));
        }
        operands.extend(self.all_as(data, |_| form)?);
        match op {
            AtomicOp::Store => self.emit_statement(atomic_opcode(op)?, ids(operands)),
            _ => self.emit(atomic_opcode(op)?, form, operands),
        }
    }

    fn require_atomic(&mut self, op: AtomicOp, form: Form) {
        const ADD: &str = "SPV_EXT_shader_atomic_float_add";
        const MIN_MAX: &str = "SPV_EXT_shader_atomic_float_min_max";
        let (capability, extension) = match (form, op) {
            (BITS, _) => return self.w.require(Capability::Int64Atomics),
            (Form::Float(Type::B32), AtomicOp::FAdd) => (Capability::AtomicFloat32AddEXT, ADD),
            (Form::Float(_), AtomicOp::FAdd) => (Capability::AtomicFloat64AddEXT, ADD),
            (Form::Float(Type::B32), _) => (Capability::AtomicFloat32MinMaxEXT, MIN_MAX),
            (Form::Float(_), _) => (Capability::AtomicFloat64MinMaxEXT, MIN_MAX),
            _ => return,
        };
        self.w.require(capability);
        self.w.require_extension(extension);
    }

    fn scope(&mut self, scope: Scope) -> Word {
        let scope = match scope {
            Scope::WorkItem => spirv::Scope::Invocation,
            Scope::SubGroup => spirv::Scope::Subgroup,
            Scope::WorkGroup => spirv::Scope::Workgroup,
            Scope::Device => spirv::Scope::Device,
            Scope::AllDevices => spirv::Scope::CrossDevice,
        };
        self.w.word(scope as u32)
    }

    fn semantics(&mut self, Fence { spaces, order, .. }: Fence) -> Word {
        let mut semantics = match order {
            MemoryOrder::Relaxed => return self.w.word(0),
            MemoryOrder::Acquire => MemorySemantics::ACQUIRE,
            MemoryOrder::Release => MemorySemantics::RELEASE,
            MemoryOrder::AcqRel => MemorySemantics::ACQUIRE_RELEASE,
            MemoryOrder::SeqCst => MemorySemantics::SEQUENTIALLY_CONSISTENT,
        };
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, spaces.contains(Spaces::LOCAL));
        semantics.set(MemorySemantics::CROSS_WORKGROUP_MEMORY, spaces.contains(Spaces::GLOBAL));
        self.w.word(semantics.bits())
    }
}

fn with_access(operands: &[Word], access: Access) -> Vec<Operand> {
    let mut mask = MemoryAccess::ALIGNED;
    mask.set(MemoryAccess::VOLATILE, access.is_volatile());
    [ids(operands.to_vec()), vec![mask.into(), access.align().into()]].concat()
}

fn atomic_opcode(op: AtomicOp) -> Result<Spv> {
    Ok(match op {
        AtomicOp::Load => Spv::AtomicLoad,
        AtomicOp::Store => Spv::AtomicStore,
        AtomicOp::Exchange => Spv::AtomicExchange,
        AtomicOp::CompareExchange => Spv::AtomicCompareExchange,
        AtomicOp::IAdd => Spv::AtomicIAdd,
        AtomicOp::IAnd => Spv::AtomicAnd,
        AtomicOp::IOr => Spv::AtomicOr,
        AtomicOp::IXor => Spv::AtomicXor,
        AtomicOp::IMin => Spv::AtomicSMin,
        AtomicOp::IMax => Spv::AtomicSMax,
        AtomicOp::UMin => Spv::AtomicUMin,
        AtomicOp::UMax => Spv::AtomicUMax,
        AtomicOp::FAdd => Spv::AtomicFAddEXT,
        AtomicOp::FMin => Spv::AtomicFMinEXT,
        AtomicOp::FMax => Spv::AtomicFMaxEXT,
        _ => return Err(Cause(format!("the atomic operation {op:?} cannot be written"))),
    })
}
