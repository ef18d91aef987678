//! Bit fields and integer dot products.

use spirv::Op;
use trefoil_nir::{BitFunction, IntegerDot, Value};

use super::Body;
use crate::binary::Instruction;
use crate::error::{Result, invalid};

pub(super) fn bit_function(op: Op) -> Option<BitFunction> {
    Some(match op {
        Op::BitFieldInsert => BitFunction::Insert,
        Op::BitFieldSExtract => BitFunction::ExtractSigned,
        Op::BitFieldUExtract => BitFunction::ExtractUnsigned,
        _ => return None,
    })
}

/// Which vectors of a dot product are signed, and whether it accumulates.
pub(super) fn dot_product(op: Op) -> Option<([bool; 2], bool)> {
    Some(match op {
        Op::SDot => ([true, true], false),
        Op::UDot => ([false, false], false),
        Op::SUDot => ([true, false], false),
        Op::SDotAccSat => ([true, true], true),
        Op::UDotAccSat => ([false, false], true),
        Op::SUDotAccSat => ([true, false], true),
        _ => return None,
    })
}

impl Body<'_, '_, '_> {
    pub(super) fn bit_field(&self, inst: &Instruction, function: BitFunction) -> Result<Value> {
        let args = self.singles(inst.operands)?;
        self.fitting(function.build(self.b, &args), &args)
    }

    /// The optional last word names a packed format, of which there is only one.
    pub(super) fn integer_dot(
        &self,
        inst: &Instruction,
        (signed, accumulates): ([bool; 2], bool),
    ) -> Result<Value> {
        let count = 2 + usize::from(accumulates);
        let (operands, format) = inst.operands.split_at(count.min(inst.operands.len()));
        if !matches!(format, [] | [0]) {
            return Err(invalid!("{format:?} is not a packed vector format"));
        }
        let (args, result) = (self.singles(operands)?, self.unit.types.number(inst.result_type)?);
        self.fitting(IntegerDot::new(signed, accumulates).build(self.b, result, &args), &args)
    }

    fn fitting(&self, built: Option<Value>, args: &[Value]) -> Result<Value> {
        built.ok_or_else(|| invalid!("it cannot take {:?}", self.b.func().types_of(args)))
    }
}
