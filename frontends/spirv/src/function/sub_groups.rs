//! The instructions in which the lanes of a sub-group take part.

use spirv::{BuiltIn, GroupOperation, Op, Scope};
use trefoil_nir::{AluOp, Note, NumberKind, SubGroupFunction as F, SubGroupOp, Value};

use super::Body;
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};
use crate::kernel;
use crate::types::Kind;

/// The function that a built-in variable stands for.
pub(crate) fn sub_group_input(which: BuiltIn) -> Option<F> {
    Some(match which {
        BuiltIn::SubgroupSize => F::GetSize,
        BuiltIn::SubgroupMaxSize => F::GetMaxSize,
        BuiltIn::NumSubgroups => F::GetCount,
        BuiltIn::NumEnqueuedSubgroups => F::GetEnqueuedCount,
        BuiltIn::SubgroupId => F::GetId,
        BuiltIn::SubgroupLocalInvocationId => F::GetLocalId,
        BuiltIn::SubgroupEqMask => F::GetEqMask,
        BuiltIn::SubgroupGeMask => F::GetGeMask,
        BuiltIn::SubgroupGtMask => F::GetGtMask,
        BuiltIn::SubgroupLeMask => F::GetLeMask,
        BuiltIn::SubgroupLtMask => F::GetLtMask,
        _ => return None,
    })
}

fn plain_function(op: Op) -> Option<F> {
    Some(match op {
        Op::GroupNonUniformElect => F::Elect,
        Op::GroupAll | Op::GroupNonUniformAll => F::All,
        Op::GroupAny | Op::GroupNonUniformAny => F::Any,
        Op::GroupNonUniformAllEqual => F::AllEqual,
        Op::GroupBroadcast | Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle => {
            F::Shuffle
        }
        Op::GroupNonUniformBroadcastFirst => F::BroadcastFirst,
        Op::GroupNonUniformBallot => F::Ballot,
        Op::GroupNonUniformInverseBallot => F::InverseBallot,
        Op::GroupNonUniformBallotBitExtract => F::BallotBitExtract,
        Op::GroupNonUniformBallotBitCount => F::BallotBitCount,
        Op::GroupNonUniformBallotFindLSB => F::BallotFindLsb,
        Op::GroupNonUniformBallotFindMSB => F::BallotFindMsb,
        Op::GroupNonUniformShuffleXor => F::ShuffleXor,
        Op::GroupNonUniformShuffleUp => F::ShuffleUp,
        Op::GroupNonUniformShuffleDown => F::ShuffleDown,
        Op::GroupNonUniformRotateKHR => F::Rotate,
        _ => return None,
    })
}

pub(super) fn combiner(op: Op) -> Option<AluOp> {
    Some(match op {
        Op::GroupNonUniformIAdd => AluOp::IAdd,
        Op::GroupNonUniformFAdd => AluOp::FAdd,
        Op::GroupNonUniformIMul => AluOp::IMul,
        Op::GroupNonUniformFMul => AluOp::FMul,
        Op::GroupNonUniformSMin => AluOp::IMin,
        Op::GroupNonUniformUMin => AluOp::UMin,
        Op::GroupNonUniformFMin => AluOp::FMin,
        Op::GroupNonUniformSMax => AluOp::IMax,
        Op::GroupNonUniformUMax => AluOp::UMax,
        Op::GroupNonUniformFMax => AluOp::FMax,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => AluOp::IAnd,
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => AluOp::IOr,
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => AluOp::IXor,
        _ => return kernel::combiner(op),
    })
}

impl Body<'_, '_, '_> {
    /// Whether `inst` is an instruction of a group, and that group is a sub-group.
    pub(super) fn is_of_sub_group(&self, inst: &Instruction) -> bool {
        let scope = || self.unit.known_bits(*inst.operands.first()?);
        (plain_function(inst.op).is_some() || combiner(inst.op).is_some())
            && scope() == Some(Scope::Subgroup as u64)
    }

    pub(super) fn sub_group(&self, inst: &Instruction) -> Result<Value> {
        let (function, operands) = match plain_function(inst.op) {
            None | Some(F::BallotBitCount) => (accumulation(inst)?, inst.words_from(2)),
            Some(F::AllEqual) if self.is_float(inst.words::<2>()?[1])? => {
                (F::AllEqualFloats, inst.words_from(1))
            }
            Some(function) => (function, inst.words_from(1)),
        };
        let needs_all = matches!(inst.op, Op::GroupAll | Op::GroupAny | Op::GroupBroadcast)
            || kernel::combiner(inst.op).is_some();
        if needs_all && self.unit.shader.is_none() {
            self.b.note(Note::WholeSubGroup, &[]);
        }
        let args = self.singles(operands)?;
        let result = self.b.sub_group(function, &args);
        let result = result.ok_or_else(|| invalid!("its operands have the wrong types"))?;
        self.b.note_shuffle(function, &args, result);
        Ok(result)
    }

    fn is_float(&self, id: Id) -> Result<bool> {
        let kind = &self.unit.types.get(self.type_of(id)?)?.kind;
        Ok(matches!(kind, Kind::Number(number) if number.kind == NumberKind::Float))
    }
}

/// The function for an instruction that names a group operation.
fn accumulation(inst: &Instruction) -> Result<F> {
    use GroupOperation::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
    let [_, operation] = inst.words()?;
    Ok(match (GroupOperation::from_u32(operation), combiner(inst.op)) {
        (Some(Reduce), Some(op)) => F::Combine(SubGroupOp::Reduce(op)),
        (Some(ClusteredReduce), Some(op)) => F::Combine(SubGroupOp::ClusteredReduce(op)),
        (Some(InclusiveScan), Some(op)) => F::Combine(SubGroupOp::InclusiveScan(op)),
        (Some(ExclusiveScan), Some(op)) => F::Combine(SubGroupOp::ExclusiveScan(op)),
        (Some(Reduce), None) => F::BallotBitCount,
        (Some(InclusiveScan), None) => F::BallotInclusiveScan,
        (Some(ExclusiveScan), None) => F::BallotExclusiveScan,
        _ => return Err(unsupported!("the group operation {operation}")),
    })
}
