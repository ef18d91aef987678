//! Constants whose values are chosen when a module is built.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{Decoration, MemoryModel, Op};

use crate::annotations::Annotations;
use crate::binary::{Binary, Instruction, number};
use crate::error::{Error, invalid};
use crate::interface::{Constant, Scalar, ScalarKind};

/// What decides how a module is translated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub(crate) specializations: BTreeMap<u32, u64>,
    /// Each after the id or the name of its constant.
    texts: Vec<(String, String)>,
    /// By set and binding.
    pub(crate) descriptor_counts: BTreeMap<(u32, u32), u32>,
    pub(crate) has_automatic_bindings: bool,
    pub(crate) locates_errors: bool,
    pub(crate) wants_symbols: bool,
}

impl Options {
    /// Gives the constant with this `SpecId` a value, as up to eight little-endian bytes.
    /// A truth value is false if all of them are zero. An id that the module lacks has no effect.
    pub fn specialize(&mut self, id: u32, value: &[u8]) {
        let bits = value.iter().take(8).rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        self.specializations.insert(id, bits);
    }

    /// Gives the constant with this `SpecId` or name a value such as `64`, `0.5` or `true`.
    /// It is an error if the module lacks the constant, or the value does not fit its type.
    pub fn specialize_from_text(&mut self, id_or_name: &str, value: &str) {
        self.texts.push((id_or_name.to_owned(), value.to_owned()));
    }

    /// Gives the array of descriptors at this set and binding its length, if it states none.
    pub fn count_descriptors(&mut self, place: (u32, u32), count: u32) {
        self.descriptor_counts.insert(place, count);
    }

    /// Says that the compiler chose the bindings, and left at zero those that are not used.
    pub fn assume_automatic_bindings(&mut self) {
        self.has_automatic_bindings = true;
    }

    /// Asks for the [symbols](trefoil_nir::Module::symbols) that a debugger needs.
    pub fn keep_symbols(&mut self) {
        self.wants_symbols = true;
    }

    /// Asks for [`Error::Located`] wherever the module tells an error's source line. Otherwise that
    /// is only text, at the start of the error's place.
    pub fn locate_errors(&mut self) {
        self.locates_errors = true;
    }

    /// The same options, with the texts read as the module's types say.
    pub(crate) fn resolved(&self, declared: &[Constant]) -> Result<Self, Error> {
        let mut resolved = self.clone();
        for (key, text) in &self.texts {
            let is_meant = |constant: &&Constant| {
                key.parse() == Ok(constant.id) || (!key.is_empty() && constant.name == *key)
            };
            let Some(constant) = declared.iter().find(is_meant) else {
                let all: Vec<_> = declared.iter().map(Constant::label).collect();
                let all = if all.is_empty() { "none".to_owned() } else { all.join(", ") };
                return Err(Error::Specialization(format!(
                    "there is no specialisation constant `{key}`; the module has {all}"
                )));
            };
            let bits = constant.scalar.parse(text).ok_or_else(|| {
                Error::Specialization(format!(
                    "`{text}` is not a value of type {} for the specialisation constant {}",
                    constant.scalar,
                    constant.label()
                ))
            })?;
            resolved.specializations.insert(constant.id, bits);
        }
        Ok(resolved)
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
    let declared = declared_constants(&instructions, &annotations)?;
    let sized = |constant: &Constant| SpecializationConstant {
        id: constant.id,
        size: constant.scalar.bits as usize / 8,
    };
    Ok(declared.iter().map(sized).collect())
}

/// The constants that have a `SpecId`, with their default values.
pub(crate) fn declared_constants(
    instructions: &[Instruction],
    annotations: &Annotations,
) -> Result<Vec<Constant>, Error> {
    let is_kernel = |inst: &Instruction| {
        inst.op == Op::MemoryModel && inst.operands.get(1) == Some(&(MemoryModel::OpenCL as u32))
    };
    // A kernel's integer types all say that they are unsigned, and mean nothing by it.
    let has_signs = !instructions.iter().any(is_kernel);
    let mut scalars = FxHashMap::default();
    let mut constants = Vec::new();
    for inst in instructions {
        let (kind, bits) = match (inst.op, inst.operands) {
            (Op::TypeBool, _) => (ScalarKind::Bool, 8),
            (Op::TypeInt, &[bits, 0]) if has_signs => (ScalarKind::Uint, bits),
            (Op::TypeInt, &[bits, ..]) => (ScalarKind::Int, bits),
            (Op::TypeFloat, &[bits, ..]) => (ScalarKind::Float, bits),
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, words) => {
                let scalar = scalars.get(&inst.result_type);
                let &scalar =
                    scalar.ok_or_else(|| invalid!("the type is not a scalar").at(inst))?;
                let value = number(words).unwrap_or((inst.op == Op::SpecConstantTrue).into());
                let name = annotations.name(inst.result).to_owned();
                let id = annotations.operand(inst.result, Decoration::SpecId);
                constants.extend(id.map(|id| Constant { id, name, scalar, value }));
                continue;
            }
            _ => continue,
        };
        scalars.extend(Scalar::new(kind, bits).map(|scalar| (inst.result, scalar)));
    }
    Ok(constants)
}
