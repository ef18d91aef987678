//! What the checks of arithmetic need to know of an instruction that has been translated.

use spirv::{Decoration, Op};
use trefoil_nir::{Bookmark, Note, Value, Values};

use super::{Body, arithmetic};
use crate::binary::{Id, Instruction};

impl Body<'_, '_, '_> {
    /// `parts` are the result of `inst`, and all since `start` was built for it.
    pub(super) fn note_arithmetic(&self, inst: &Instruction, start: Bookmark, parts: &[Value]) {
        let has = |decoration| self.unit.annotations.has(inst.result, decoration);
        let operands = match inst.op {
            Op::IAdd | Op::ISub | Op::IMul | Op::SNegate => {
                if has(Decoration::NoSignedWrap) {
                    self.b.note(Note::Signed, parts);
                }
                return;
            }
            Op::ConvertFToS | Op::ConvertFToU => {
                if has(Decoration::SaturatedConversion) {
                    self.b.note(Note::Unchecked, parts);
                }
                return;
            }
            // Every step of these counts towards the result, so a fault in one is the source's.
            Op::SMod | Op::Dot | Op::OuterProduct | Op::MatrixTimesScalar => return,
            Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix => return,
            Op::ExtInst => inst.words_from(2),
            op if op == Op::FMod || arithmetic::is_plain(op) => inst.operands,
            _ => &[],
        };
        if !self.b.note_steps(start, parts) || !self.holds_floats(inst.result_type) {
            return;
        }
        let is_float = |&&id: &&Id| self.type_of(id).is_ok_and(|ty| self.holds_floats(ty));
        let floats = operands.iter().filter(is_float).flat_map(|&id| self.parts(id));
        let floats: Values = floats.flatten().collect();
        for &part in parts {
            // The last step's operands are not the source's.
            if self.b.op(part).can_leave_finite_floats() {
                self.b.note(Note::Unchecked, &[part]);
            }
            self.b.note(Note::Computed, &[&[part], &floats[..]].concat());
        }
    }

    fn holds_floats(&self, ty: Id) -> bool {
        let parts = self.unit.types.parts(ty);
        parts.is_ok_and(|parts| parts.iter().all(|part| part.is_float))
    }
}
