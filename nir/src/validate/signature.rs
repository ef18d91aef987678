//! The operand and result types of each operation.

use super::{Check, Checker, require};
use crate::{AtomicOp, Intermediate, NumberKind, Op, Space, Type, Value};

impl Checker<'_> {
    /// `previous` is the instruction just before `inst` in its block.
    pub(super) fn check_signature(&self, inst: Value, previous: Option<Value>) -> Check {
        let func = self.func;
        let (op, result, operands) = (func.op(inst), func.ty(inst), func.types_of(func.args(inst)));
        let valid = match op {
            Op::CallResult(index) => self.is_call_result(inst, index, previous),
            _ => self.signature(op, result, &operands) == Some((operands.clone(), result)),
        };
        require(valid, || format!("`{}` cannot take {operands:?} and give {result}", op.name()))
    }

    /// The types that `op` asks for, taking those that it leaves open from the instruction.
    fn signature(&self, op: Op, result: Type, operands: &[Type]) -> Option<(Vec<Type>, Type)> {
        use Type as T;
        let data = |ty: Type| ty.is_data().then_some(ty);
        let operand = |index: usize| data(*operands.get(index)?);
        let stored = |ty: Type| data(ty).filter(|ty| ty.bits() >= 8);
        let address = || vec![T::B64; 2 + usize::from(op.access().is_some_and(|a| a.is_checked()))];
        let atomic = |op: AtomicOp, place: Vec<Type>| {
            let ty = if op == AtomicOp::Load { result } else { operand(0)? };
            let gives = if op == AtomicOp::Store { T::VOID } else { ty };
            matches!(ty, T::B32 | T::B64).then(|| ([vec![ty; op.arity()], place].concat(), gives))
        };
        Some(match op {
            Op::Alu(alu) => {
                let ty = operand(alu.sizing_operand()).filter(|ty| alu.supports(ty.bits()))?;
                let operands = alu.operands().iter().map(|class| class.resolve(ty));
                (operands.collect(), alu.result().resolve(ty))
            }
            Op::Convert(conversion) => {
                let fits = |kind, ty: &Type| kind != NumberKind::Float || ty.bits() >= 16;
                let from = operand(0).filter(|ty| fits(conversion.from, ty))?;
                let to = data(result).filter(|ty| fits(conversion.to, ty))?;
                (vec![from], from.with_bits(to.bits()))
            }
            Op::Vec => {
                let ty = data(result).filter(|ty| ty.is_vector())?;
                (vec![ty.element(); ty.components()], ty)
            }
            Op::Extract(index) => {
                let ty = operand(0).filter(|ty| usize::from(index) < ty.components())?;
                (vec![ty], ty.is_vector().then(|| ty.element())?)
            }
            Op::Builtin(builtin) => {
                builtin.accepts(operands, result).then(|| (operands.to_vec(), result))?
            }
            Op::Collective(which) => (which.operands(data(result)?)?, result),
            Op::SubGroup(which) => (which.operands(result)?, result),
            Op::Image(op, shape) => op.signature(shape),
            Op::Texture(lookup) => lookup.signature(),

            Op::DerefVar(var) => self.func.variables.get(var).map(|_| (vec![], T::DEREF))?,
            Op::DerefGlobal(id) => self.module.globals.get(id).map(|_| (vec![], T::DEREF))?,
            Op::DerefPtrAsArray(_) => (vec![T::POINTER, T::B64], T::DEREF),
            Op::DerefArray(_) => (vec![T::DEREF, T::B64], T::DEREF),
            Op::DerefStruct(_) => (vec![T::DEREF], T::DEREF),
            Op::DerefBounded => (vec![T::DEREF, T::POINTER], T::DEREF),
            Op::AddressFromDeref => (vec![T::DEREF], T::POINTER),
            Op::PackPointer => (vec![T::POINTER], T::B64),
            Op::UnpackPointer(spaces) => {
                (!spaces.is_empty()).then(|| (vec![T::B64], T::POINTER))?
            }
            Op::LoadDeref(_) => (vec![T::DEREF], stored(result)?),
            Op::StoreDeref(_) => (vec![stored(operand(0)?)?, T::DEREF], T::VOID),
            Op::AtomicDeref(_, kind) => atomic(kind.op, vec![T::DEREF])?,
            Op::CopyDeref(_) => (vec![T::DEREF, T::DEREF, T::B64], T::VOID),
            Op::FillDeref(_) => (vec![T::B8, T::DEREF, T::B64], T::VOID),

            Op::Store(Space::Constant, _) | Op::Atomic(Space::Constant, ..) => return None,
            Op::Load(..) => (address(), stored(result)?),
            Op::Store(..) => ([vec![stored(operand(0)?)?], address()].concat(), T::VOID),
            Op::Atomic(_, _, kind) => atomic(kind.op, address())?,
            Op::GlobalAddress(id) => {
                self.module.globals.get(id)?.space.has_host_addresses().then(|| (vec![], T::B64))?
            }
            Op::FindObject | Op::FindShadow => (vec![T::B64, T::B64], T::POINTER),

            Op::LoadArg(_) => (vec![], stored(result)?),
            Op::ArgPointer(..) => (vec![], T::POINTER),
            Op::System(which) => (vec![], which.ty()),
            Op::Barrier(..) | Op::Fence(_) | Op::ReportUnreachable => (vec![], T::VOID),
            Op::LoopHeader => (vec![], T::BOOL),
            Op::InLoop => (vec![T::BOOL], T::VOID),
            Op::Undefined(_) => (vec![], T::B8),
            Op::Probe(probe) => probe.signature(operand(0))?,
            Op::Note(note) => note.accepts(operands).then(|| (operands.to_vec(), T::VOID))?,
            Op::Print => (vec![T::B64], T::B32),
            Op::ReportAssert => (vec![T::B64], T::VOID),
            Op::Clock => (vec![], T::B64),
            Op::Call(id) => {
                let callee = self.module.functions.get(id)?;
                (callee.types_of(callee.params()), T::VOID)
            }
            Op::LoadReg(reg) => (vec![], data(*self.func.registers.get(reg)?)?),
            Op::StoreReg(reg) => (vec![data(*self.func.registers.get(reg)?)?], T::VOID),
            Op::Save(_) => (vec![operand(0)?.element()], T::VOID),
            Op::Restore(_) => (vec![], data(result)?.element()),
            Op::SaveIntermediate(at) | Op::RestoreIntermediate(at)
                if at.buffer() >= Intermediate::MAX_BUFFERS =>
            {
                return None;
            }
            Op::SaveIntermediate(_) => (vec![operand(0)?.element()], T::VOID),
            Op::RestoreIntermediate(_) => (vec![], data(result)?.element()),
            Op::Const | Op::Phi | Op::CallResult(_) => return None,
        })
    }

    fn is_call_result(&self, inst: Value, index: u32, previous: Option<Value>) -> bool {
        let func = self.func;
        let (&[call], Some(previous)) = (func.args(inst), previous) else { return false };
        let Op::Call(callee) = func.op(call) else { return false };
        let follows = previous == call
            || (matches!(func.op(previous), Op::CallResult(_)) && func.args(previous) == [call]);
        follows && self.module.functions[callee].results.get(index as usize) == Some(&func.ty(inst))
    }
}
