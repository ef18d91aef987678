//! Declaring a shader's variables.

use spirv::{BuiltIn, Decoration, Op, StorageClass};
use trefoil_nir::{Global, GlobalId, Space, Spaces};

use super::Variable;
use super::inputs::is_provided;
use super::instructions::printf_format;
use crate::binary::{Id, Instruction};
use crate::constants::{Constant, Contents, Lane};
use crate::error::Result;
use crate::module::{Unit, storage_class};
use crate::types::Kind;

/// The elements that an array of descriptors has if neither it nor the options state a length.
const UNSIZED_DESCRIPTORS: u32 = 16;

impl Unit<'_> {
    pub fn add_shader_variable(&mut self, inst: &Instruction) -> Result<()> {
        let (id, class) = (inst.result, storage_class(inst.words::<1>()?[0])?);
        let ty = self.types.pointee(inst.result_type)?;
        let initializer = inst.operands.get(1).copied();
        match class {
            _ if self.dialect()?.usage.tables.contains_key(&id) => return Ok(()),
            StorageClass::Workgroup => return self.add_shared(inst, ty),
            StorageClass::Input if self.built_in(id).is_some_and(is_provided) => {
                self.inputs.insert(id, inst.result_type);
                return Ok(());
            }
            _ => {}
        }
        let is_descriptor = matches!(
            class,
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant
        );
        let mut pointer = inst.result_type;
        if is_descriptor && self.types.get(ty).is_ok() {
            let pointee = self.as_held(class, ty, self.unsized_length(id), false)?;
            pointer = self.types.unused_id();
            self.types.add(pointer, Kind::Pointer { class, pointee });
        }
        let shader = self.dialect_mut();
        shader.variable_types.insert(id, pointer);
        shader.variables.push(Variable { id, class, ty, initializer });
        Ok(())
    }

    pub fn built_in(&self, id: Id) -> Option<BuiltIn> {
        self.annotations.operand(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32)
    }

    /// The length of a variable that is an array of descriptors and states none.
    fn unsized_length(&self, variable: Id) -> u32 {
        let place = [Decoration::DescriptorSet, Decoration::Binding]
            .map(|what| self.annotations.operand(variable, what).unwrap_or(0));
        let given = self.options.descriptor_counts.get(&place.into());
        given.copied().filter(|&count| count > 0).unwrap_or(UNSIZED_DESCRIPTORS)
    }

    /// The type in which the entry point holds descriptors: every array has a length, and an array
    /// of blocks holds their addresses.
    fn as_held(
        &mut self,
        class: StorageClass,
        ty: Id,
        unsized_length: u32,
        is_element: bool,
    ) -> Result<Id> {
        let is_block = class != StorageClass::UniformConstant;
        match self.types.get(ty)?.kind {
            Kind::Array { element, length } if is_block || length == 0 => {
                let element = self.as_held(class, element, unsized_length, true)?;
                let length = if length == 0 { unsized_length } else { length };
                let id = self.types.unused_id();
                self.types.add_array(id, element, length.into(), None).map(|()| id)
            }
            Kind::Struct(_) if is_block && is_element => {
                let (id, spaces) =
                    (self.types.unused_id(), Spaces::from(self.block_space(class, ty)));
                self.types.add(id, Kind::Pointer { class, pointee: ty });
                self.dialect_mut().block_addresses.insert(id, (ty, spaces));
                Ok(id)
            }
            _ => Ok(ty),
        }
    }

    pub(super) fn block_space(&self, class: StorageClass, block: Id) -> Space {
        let is_storage = class == StorageClass::StorageBuffer
            || self.annotations.has(block, Decoration::BufferBlock);
        if is_storage { Space::Global } else { Space::Constant }
    }

    /// Declares what needs every constant to be known: the constant tables, and formats.
    pub fn declare_late(&mut self, inst: &Instruction) -> Result<()> {
        if inst.op == Op::Variable && self.dialect()?.usage.tables.contains_key(&inst.result) {
            return self.add_table(inst);
        }
        if let Some(string) = printf_format(self, inst) {
            // Each call is a message of its own.
            let text = self.annotations.string(string)?.trim_end_matches('\n').to_owned() + "\n\0";
            let mut format = Global::new("format", Space::Constant, text.len() as u64, 1);
            format.initializer = text.into_bytes();
            let format = self.module.globals.push(format);
            self.dialect_mut().formats.insert(string, format);
        }
        Ok(())
    }

    fn add_table(&mut self, inst: &Instruction) -> Result<()> {
        let constant = self.dialect()?.usage.tables[&inst.result];
        let table = self.add_global(inst, Space::Constant, self.constant(constant)?.ty)?;
        self.initialize(table, constant)
    }

    fn add_shared(&mut self, inst: &Instruction, ty: Id) -> Result<()> {
        let is_block = self.annotations.has(ty, Decoration::Block);
        let variable = match self.dialect()?.shared_blocks.filter(|_| is_block) {
            Some(overlaid) => {
                let (size, align) = self.object_layout(inst.result, ty)?;
                let global = &mut self.module.globals[overlaid];
                (global.size, global.align) =
                    (global.size.max(size.into()), global.align.max(align));
                self.stand_for(inst, overlaid)
            }
            None => self.add_global(inst, Space::Local, ty)?,
        };
        if is_block {
            self.dialect_mut().shared_blocks = Some(variable);
        }
        if let Some(&initializer) = inst.operands.get(1) {
            self.initialize_local(variable, initializer)?;
        }
        Ok(())
    }

    fn add_global(&mut self, inst: &Instruction, space: Space, ty: Id) -> Result<GlobalId> {
        let (size, align) = self.object_layout(inst.result, ty)?;
        let (name, _) = self.annotations.symbol(inst.result)?;
        let global = self.module.globals.push(Global::new(name, space, size.into(), align));
        Ok(self.stand_for(inst, global))
    }

    fn stand_for(&mut self, inst: &Instruction, global: GlobalId) -> GlobalId {
        let contents = Contents::Lanes(vec![Lane { base: Some(global), bits: 0 }]);
        self.constants.insert(inst.result, Constant { ty: inst.result_type, contents });
        global
    }
}
