//! The sub-group instructions that only shaders have: quads, and those of OpenGL's extensions.

use spirv::Op;
use trefoil_nir::{SubGroupFunction as F, SystemValue, Type, Value};

use super::fragment::{ACROSS, DOWN};
use crate::binary::Instruction;
use crate::error::{Result, invalid};
use crate::function::Body;

const WITHIN_QUAD: u32 = ACROSS | DOWN;

impl Body<'_, '_, '_> {
    pub(super) fn across_lanes(&self, function: F, args: &[Value]) -> Result<Value> {
        self.b
            .sub_group(function, args)
            .ok_or_else(|| invalid!("its operands have the wrong types"))
    }

    /// Gives `None` for an instruction of another family.
    pub(super) fn shader_sub_group(&self, inst: &Instruction) -> Result<Option<Value>> {
        let b = self.b;
        let plain = |function| self.across_lanes(function, &self.singles(inst.operands)?);
        let result = match inst.op {
            Op::SubgroupBallotKHR => plain(F::Ballot),
            Op::SubgroupFirstInvocationKHR => plain(F::BroadcastFirst),
            Op::SubgroupReadInvocationKHR => plain(F::Shuffle),
            Op::SubgroupAllKHR => plain(F::All),
            Op::SubgroupAnyKHR => plain(F::Any),
            Op::SubgroupAllEqualKHR => plain(F::AllEqual),
            Op::GroupNonUniformQuadBroadcast => {
                let [_, value, index] = self.operands(inst)?;
                let first = b.iand(b.system(SystemValue::SubGroupLane), !WITHIN_QUAD);
                self.across_lanes(F::Shuffle, &[value, b.ior(first, b.u2u(32, index))])
            }
            // The directions are numbered horizontal, vertical, diagonal.
            Op::GroupNonUniformQuadSwap => {
                let [_, value, direction] = self.operands(inst)?;
                self.across_lanes(F::ShuffleXor, &[value, b.iadd(direction, 1)])
            }
            Op::GroupNonUniformQuadAnyKHR => self.any_in_quad(self.operands::<1>(inst)?[0]),
            Op::GroupNonUniformQuadAllKHR => {
                Ok(b.inot(self.any_in_quad(b.inot(self.operands::<1>(inst)?[0]))?))
            }
            _ => return Ok(None),
        };
        result.map(Some)
    }

    fn any_in_quad(&self, truth: Value) -> Result<Value> {
        (1..=WITHIN_QUAD).try_fold(truth, |any, mask| {
            let mask = self.b.constant(Type::B32, mask.into());
            Ok(self.b.ior(any, self.across_lanes(F::ShuffleXor, &[truth, mask])?))
        })
    }
}
