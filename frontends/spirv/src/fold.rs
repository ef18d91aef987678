//! `OpSpecConstantOp`. Its operation is translated as it would be in a function, and the few
//! instructions that result are evaluated, so the two forms cannot disagree.

use rustc_hash::FxHashMap;
use trefoil_nir::{AluOp, Builder, Function, Op, Type, Value};

use crate::binary::Instruction;
use crate::constants::Lane;
use crate::error::{Result, invalid, unsupported};
use crate::function::Body;
use crate::module::Unit;

/// The number of LLVM's SPIR-V back end in the registry of generators.
const LLVM_BACK_END: u32 = 43;

impl Unit<'_> {
    pub fn is_from_llvm_back_end(&self) -> bool {
        self.generator == LLVM_BACK_END
    }

    pub fn fold(&self, constant: &Instruction) -> Result<Vec<Lane>> {
        let [opcode] = constant.words()?;
        let op = spirv::Op::from_u32(opcode).ok_or_else(|| invalid!("unknown opcode {opcode}"))?;
        let inst = Instruction { op, operands: constant.words_from(1), ..*constant };
        if let Some(address) = self.byte_offset(&inst) {
            return Ok(vec![address]);
        }

        let mut scratch = Function::new("", &[], &[]);
        let values = Body::new(self, &Builder::new(&mut scratch)).result_of(&inst)?;
        let mut folder = Folder { func: &scratch, known: FxHashMap::default() };
        for inst in scratch.insts() {
            let lanes =
                folder.evaluate(inst).ok_or_else(|| unsupported!("this constant Op{op:?}"))?;
            folder.known.insert(inst, lanes);
        }
        let parts = self.types.parts(inst.result_type)?;
        let lanes = values
            .iter()
            .zip(parts)
            .map(|(&value, part)| folder.lanes(value).into_iter().take(part.lane_count()));
        Ok(lanes.flatten().collect())
    }

    /// LLVM's back end writes `variable + bytes` as an access chain with the indices zero and
    /// `bytes`, whatever the variable's type. Only the result type, a pointer to bytes, tells.
    fn byte_offset(&self, inst: &Instruction) -> Option<Lane> {
        use spirv::Op::{InBoundsPtrAccessChain, PtrAccessChain};
        let (InBoundsPtrAccessChain | PtrAccessChain, &[base, zero, bytes]) =
            (inst.op, inst.operands)
        else {
            return None;
        };
        let is = |ty, wanted: Type| self.types.number(ty).is_ok_and(|ty| ty == wanted);
        let matches = self.is_from_llvm_back_end()
            && is(self.types.pointee(inst.result_type).ok()?, Type::B8)
            && is(self.constant(bytes).ok()?.ty, Type::B64)
            && self.known_bits(zero)? == 0;
        matches.then_some(self.scalar_lane(base)?.plus(self.known_bits(bytes)?))
    }
}

impl Lane {
    fn plus(self, bits: u64) -> Self {
        Self { bits: self.bits.wrapping_add(bits), ..self }
    }

    fn number(self) -> Option<u64> {
        self.base.is_none().then_some(self.bits)
    }
}

struct Folder<'f> {
    func: &'f Function,
    known: FxHashMap<Value, Vec<Lane>>,
}

impl Folder<'_> {
    /// A pointer or deref has its address in the first lane.
    fn lanes(&self, value: Value) -> Vec<Lane> {
        match self.func.as_const(value) {
            Some(bits) => vec![bits.into(); self.func.ty(value).components()],
            None => self.known.get(&value).cloned().unwrap_or_default(),
        }
    }

    fn evaluate(&self, inst: Value) -> Option<Vec<Lane>> {
        let (func, args) = (self.func, self.func.args(inst));
        let operands: Vec<_> = args.iter().map(|&arg| self.lanes(arg)).collect();
        let lane = |operand: usize, index: usize| operands.get(operand)?.get(index).copied();
        let bits_of = |operand: usize| Some(func.ty(*args.get(operand)?).bits());
        let component = |index: usize| match func.op(inst) {
            Op::Vec => lane(index, 0),
            Op::Extract(from) => lane(0, from.into()),
            Op::DerefGlobal(variable) => Some(Lane { base: Some(variable), bits: 0 }),
            Op::DerefStruct(offset) => Some(lane(0, 0)?.plus(offset.into())),
            Op::DerefArray(stride) | Op::DerefPtrAsArray(stride) => {
                Some(lane(0, 0)?.plus(lane(1, 0)?.number()?.wrapping_mul(stride.into())))
            }
            Op::AddressFromDeref | Op::PackPointer | Op::UnpackPointer(_) => lane(0, 0),
            Op::Convert(how) => {
                Some(how.eval(bits_of(0)?, func.ty(inst).bits(), lane(0, index)?.number()?).into())
            }
            Op::Alu(op) => {
                let lanes = (0..args.len()).map(|operand| lane(operand, index));
                alu(op, bits_of(op.sizing_operand())?, &lanes.collect::<Option<Vec<_>>>()?)
            }
            _ => None,
        };
        (0..func.ty(inst).components().max(1)).map(component).collect()
    }
}

fn alu(op: AluOp, bits: u32, lanes: &[Lane]) -> Option<Lane> {
    if let Some(numbers) = lanes.iter().map(|lane| lane.number()).collect::<Option<Vec<_>>>() {
        return op.eval(bits, &numbers).map(Lane::from);
    }
    match (op, lanes) {
        (AluOp::Select, &[condition, x, y]) => Some(if condition.number()? != 0 { x } else { y }),
        (AluOp::IAdd, &[x, y]) if x.base.is_none() => Some(y.plus(x.bits)),
        (AluOp::IAdd, &[x, y]) => Some(x.plus(y.number()?)),
        (AluOp::ISub, &[x, y]) if x.base == y.base => Some(x.bits.wrapping_sub(y.bits).into()),
        (AluOp::ISub, &[x, y]) => Some(x.plus(y.number()?.wrapping_neg())),
        _ => None,
    }
}
