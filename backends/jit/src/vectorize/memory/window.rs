//! Loads whose lanes lie close together in any order, as with `i ^ 1`, `i / 4` or a clamp at an
//! edge: two vectors are loaded and permuted, which is several times faster than a gather.

use trefoil_nir::{AluOp, Op, Value};

use super::Access;
use super::attempts::Attempts;
use super::scattered::Places;
use crate::llvm::{Odds, Val};
use crate::vectorize::function::Translator;

/// The bytes of the only elements that are permuted.
const WORD: u64 = 4;

/// How many operations deep an offset is followed.
const DEPTH: u32 = 8;

impl Translator<'_> {
    /// Indices below `limit` are inside the object.
    pub(super) fn try_window(
        &self,
        at: &Access,
        places: Places,
        limit: Val,
        attempts: &mut Attempts<'_>,
    ) {
        let (ir, lanes) = (self.ir, self.unit.host.lanes);
        let applies = self.unit.host.has_permutes
            && self.width() >= lanes
            && at.is_load()
            && at.bytes() == WORD
            && at.element_bytes() == WORD
            && u64::from(places.scale) <= WORD
            && self.likely_step(at.offset, DEPTH).is_some_and(|step| step <= WORD);
        if !applies {
            return;
        }
        // In units of the index.
        let word = WORD / u64::from(places.scale);
        let vector = word * u64::from(lanes);
        let last_word = 2 * vector - word;
        let last_start = ir.and(ir.saturating_sub(limit, last_word + 1), !(word - 1));

        let window = |first_lane: u32| {
            let indices =
                ir.shuffle(places.indices, places.indices, first_lane..first_lane + lanes);
            let start = ir.umin(ir.and(ir.lane(indices, 0), !(vector - 1)), last_start);
            (start, ir.sub(indices, start))
        };
        let (starts, positions): (Vec<_>, Vec<_>) =
            (0..self.width()).step_by(lanes as usize).map(window).unzip();
        let strays = ir.and(ir.concatenate(&positions), !last_word);
        let fits = ir
            .and(ir.ult(limit.ty().int(last_word), limit), self.mask.implies(ir, ir.eq(strays, 0)));
        attempts.attempt(Some(fits), Odds::Likely, || {
            let permute = |(&start, &positions): (&Val, &Val)| {
                let first = ir.index(places.start, start, places.scale);
                let halves = [0, u64::from(lanes) * WORD]
                    .map(|offset| ir.load(ir.int(32).vector(lanes), ir.offset(first, offset)));
                self.permute(halves, ir.udiv(ir.resize(positions, 32, false), word))
            };
            [ir.concatenate(&starts.iter().zip(&positions).map(permute).collect::<Vec<_>>())]
                .into_iter()
                .collect()
        });
    }

    /// Chooses each lane from two host vectors.
    pub fn permute(&self, [low, high]: [Val; 2], positions: Val) -> Val {
        let ir = self.ir;
        if self.unit.host.has_mask_registers {
            return ir.intrinsic("llvm.x86.avx512.vpermi2var.d.512", &[], &[low, positions, high]);
        }
        let [low, high] =
            [low, high].map(|half| ir.intrinsic("llvm.x86.avx2.permd", &[], &[half, positions]));
        ir.select(ir.slt(positions, u64::from(self.unit.host.lanes)), low, high)
    }

    /// A guess at how far apart neighbouring lanes' values are on average, if they come from ids.
    fn likely_step(&self, value: Value, depth: u32) -> Option<u64> {
        if let Some(stride) = self.stride(value) {
            return Some(stride.step.unsigned_abs());
        }
        let (args, depth) = (self.func.args(value), depth.checked_sub(1)?);
        let step = |index: usize| self.likely_step(args[index], depth);
        let constant = || self.func.as_const(args[1]);
        match self.func.op(value) {
            Op::Convert(conversion) if conversion.is_resize() => step(0),
            Op::Alu(AluOp::IMul) => step(0)?.checked_mul(constant()?),
            Op::Alu(AluOp::IShl) => step(0)?.checked_mul(1 << (constant()? % 64)),
            Op::Alu(AluOp::IAdd | AluOp::ISub) => step(0)?.checked_add(step(1)?),
            Op::Alu(AluOp::Select) => Some(step(1)?.max(step(2)?)),
            Op::Alu(
                AluOp::IAnd
                | AluOp::IOr
                | AluOp::IXor
                | AluOp::IShr
                | AluOp::UShr
                | AluOp::IDiv
                | AluOp::UDiv
                | AluOp::IRem
                | AluOp::URem
                | AluOp::IMin
                | AluOp::IMax
                | AluOp::UMin
                | AluOp::UMax,
            ) => Some(step(0)?.max(step(1)?)),
            _ => None,
        }
    }
}
