//! The instructions in which a whole work-group takes part.

use spirv::{GroupOperation, Op};
use trefoil_nir::{AluOp, Collective, Value};

use crate::binary::Instruction;
use crate::error::{Result, invalid, unsupported};
use crate::function::Body;

/// What combines two values, for an instruction that reduces or scans.
pub(crate) fn combiner(op: Op) -> Option<AluOp> {
    Some(match op {
        Op::GroupAll | Op::GroupBitwiseAndKHR | Op::GroupLogicalAndKHR => AluOp::IAnd,
        Op::GroupAny | Op::GroupBitwiseOrKHR | Op::GroupLogicalOrKHR => AluOp::IOr,
        Op::GroupBitwiseXorKHR | Op::GroupLogicalXorKHR => AluOp::IXor,
        Op::GroupIMulKHR => AluOp::IMul,
        Op::GroupFMulKHR => AluOp::FMul,
        Op::GroupIAdd => AluOp::IAdd,
        Op::GroupFAdd => AluOp::FAdd,
        Op::GroupSMin => AluOp::IMin,
        Op::GroupUMin => AluOp::UMin,
        Op::GroupFMin => AluOp::FMin,
        Op::GroupSMax => AluOp::IMax,
        Op::GroupUMax => AluOp::UMax,
        Op::GroupFMax => AluOp::FMax,
        _ => return None,
    })
}

impl Body<'_, '_, '_> {
    pub fn broadcast(&self, inst: &Instruction) -> Result<Value> {
        let [_, value, id] = inst.words()?;
        let id = self.b.components(self.single(id)?);
        self.collective(inst, Collective::Broadcast, self.single(value)?, &id)
    }

    pub fn combine(&self, inst: &Instruction, op: AluOp) -> Result<Value> {
        let (which, value) = match *inst.operands {
            [_, predicate] => (Collective::Reduce(op), predicate),
            [_, operation, value] => match GroupOperation::from_u32(operation) {
                Some(GroupOperation::Reduce) => (Collective::Reduce(op), value),
                Some(GroupOperation::InclusiveScan) => (Collective::InclusiveScan(op), value),
                Some(GroupOperation::ExclusiveScan) => (Collective::ExclusiveScan(op), value),
                _ => return Err(unsupported!("the group operation {operation}")),
            },
            _ => return Err(invalid!("it has the wrong number of operands")),
        };
        self.collective(inst, which, self.single(value)?, &[])
    }

    fn collective(
        &self,
        inst: &Instruction,
        which: Collective,
        value: Value,
        id: &[Value],
    ) -> Result<Value> {
        self.require_work_group(inst.words::<1>()?[0])?;
        self.b
            .collective(which, value, id)
            .ok_or_else(|| invalid!("its operands have the wrong types"))
    }
}
