//! Constants whose values are chosen when a module is built.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::annotations::Annotations;
use crate::binary::Binary;
use crate::error::{Error, invalid};

/// What decides how a module is translated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub(crate) specializations: BTreeMap<u32, u64>,
}

impl Options {
    /// Gives the constant with this `SpecId` a value, as up to eight little-endian bytes.
    /// A truth value is false if all of them are zero. An id that the module lacks has no effect.
    pub fn specialize(&mut self, id: u32, value: &[u8]) {
        let bits = value.iter().take(8).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.specializations.insert(id, bits);
    }
}

/// A constant that [`Options::specialize`] can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// Its size in bytes. A truth value takes one.
    pub size: usize,
}

/// Lists a module's specialisation constants, without translating it.
pub fn specialization_constants(bytes: &[u8]) -> Result<Vec<SpecializationConstant>, Error> {
    let binary = Binary::new(bytes)?;
    let instructions = binary.instructions()?;
    let annotations = Annotations::collect(&instructions)?;
    let mut sizes = FxHashMap::default();
    let mut constants = Vec::new();
    for inst in &instructions {
        match (inst.op, inst.operands) {
            (Op::TypeBool, _) => drop(sizes.insert(inst.result, 1)),
            (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => {
                sizes.insert(inst.result, bits as usize / 8);
            }
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, _) => {
                let size = sizes.get(&inst.result_type);
                let &size = size.ok_or_else(|| invalid!("the type is not a scalar").at(inst))?;
                let id = annotations.operand(inst.result, Decoration::SpecId);
                constants.extend(id.map(|id| SpecializationConstant { id, size }));
            }
            _ => {}
        }
    }
    Ok(constants)
}
