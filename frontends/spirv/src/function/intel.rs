//! The instructions of Intel's extensions, which SYCL compilers write.

use spirv::Op;
use trefoil_nir::{Builder, SubGroupFunction, Value};

use super::Body;
use crate::binary::Instruction;
use crate::error::{Fault, Result, invalid};

fn misfit() -> Fault {
    invalid!("its operands have the wrong types")
}

impl Body<'_, '_, '_> {
    /// Gives `None` for any other instruction.
    pub(super) fn intel_result(&self, inst: &Instruction) -> Result<Option<Value>> {
        let b = self.b;
        let shuffle = |function| -> Result<Value> {
            let args = self.singles(inst.operands)?;
            let result = b.sub_group(function, &args).ok_or_else(misfit)?;
            b.note_shuffle(function, &args, result);
            Ok(result)
        };
        let of_bits = |bits| {
            let [x] = self.operands(inst)?;
            if b.ty(x).bits() == bits { Ok(x) } else { Err(misfit()) }
        };
        Ok(Some(match inst.op {
            Op::SubgroupShuffleINTEL => shuffle(SubGroupFunction::Shuffle)?,
            Op::SubgroupShuffleXorINTEL => shuffle(SubGroupFunction::ShuffleXor)?,
            Op::SubgroupShuffleUpINTEL => shuffle(SubGroupFunction::ShuffleUpFromPrevious)?,
            Op::SubgroupShuffleDownINTEL => shuffle(SubGroupFunction::ShuffleDownFromNext)?,
            Op::SubgroupBlockReadINTEL | Op::SubgroupImageBlockReadINTEL => {
                let ty = self.unit.types.number(inst.result_type)?;
                b.sub_group_block_read(ty, &self.singles(inst.operands)?).ok_or_else(misfit)?
            }
            Op::ConvertFToBF16INTEL => b.u2u(16, b.ushr(without_low_bits(b, of_bits(32)?, 16), 16)),
            Op::ConvertBF16ToFINTEL => b.ishl(b.u2u(32, of_bits(16)?), 16),
            Op::RoundFToTF32INTEL => without_low_bits(b, of_bits(32)?, 13),
            _ => return Ok(None),
        }))
    }

    pub(super) fn block_write(&self, inst: &Instruction) -> Result<()> {
        let operands = self.singles(inst.operands)?;
        let (&data, place) = operands.split_last().ok_or_else(misfit)?;
        self.b.sub_group_block_write(place, data).ok_or_else(misfit)
    }
}

/// A 32-bit float, rounded to the nearest whose lowest `dropped` bits are zero. A NaN stays one.
fn without_low_bits(b: &Builder, x: Value, dropped: u32) -> Value {
    const QUIET: u64 = 1 << 22;
    let last_kept = b.iand(b.ushr(x, dropped), 1);
    let rounded = b.iadd(b.iadd(x, (1_u64 << (dropped - 1)) - 1), last_kept);
    b.iand(b.select(b.fne(x, x), b.ior(x, QUIET), rounded), u32::MAX << dropped)
}
