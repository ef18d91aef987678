//! The module being written, with its capabilities, types and constants.

use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{
    AddressingModel, BuiltIn, Capability, MemoryModel, Op, SourceLanguage, StorageClass, Word,
};
use trefoil_nir::{FuncId, GlobalId, Module, PrimaryMap, Target, Type};

use crate::forms::Form;

pub struct Writer<'m> {
    pub module: &'m Module,
    pub target: &'m Target,
    pub builder: Builder,
    pub opencl_std: Word,
    pub functions: PrimaryMap<FuncId, Word>,
    /// The variables declared so far. `None` marks one whose initializer is being written.
    pub globals: FxHashMap<GlobalId, Option<Word>>,
    pub inputs: Vec<(BuiltIn, Word)>,
    capabilities: FxHashSet<Capability>,
    types: FxHashMap<Form, Word>,
    constants: FxHashMap<(Form, u64), Word>,
}

pub fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

impl<'m> Writer<'m> {
    pub fn new(module: &'m Module, target: &'m Target) -> Self {
        let mut builder = Builder::new();
        builder.set_version(1, 0);
        builder.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
        // Intel's runtime offers the linear ids only to a module that claims OpenCL C 2.0 or later.
        builder.source(SourceLanguage::OpenCL_C, 300_000, None, None::<String>);
        let mut writer = Self {
            module,
            target,
            opencl_std: builder.ext_inst_import("OpenCL.std"),
            functions: module.functions.keys().map(|_| builder.id()).collect(),
            builder,
            globals: FxHashMap::default(),
            inputs: Vec::new(),
            capabilities: FxHashSet::default(),
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
        };
        writer.require(Capability::Addresses);
        writer.require(Capability::Kernel);
        writer
    }

    pub fn require(&mut self, capability: Capability) {
        if self.capabilities.insert(capability) {
            self.builder.capability(capability);
        }
    }

    pub fn require_extension(&mut self, name: &str) {
        let declared = &self.builder.module_ref().extensions;
        if !declared.iter().any(|inst| inst.operands == [Operand::from(name)]) {
            self.builder.extension(name);
        }
    }

    pub fn name(&mut self, id: Word, name: &str) {
        if !name.is_empty() {
            self.builder.name(id, name);
        }
    }

    pub fn ty(&mut self, form: Form) -> Word {
        if let Some(&known) = self.types.get(&form) {
            return known;
        }
        needed_for(form).into_iter().for_each(|capability| self.require(capability));
        let id = match form {
            Form::Void => self.builder.type_void(),
            Form::Pointer(class) => self.pointer_type(class, Form::Int(Type::B8)),
            Form::Int(ty) | Form::Float(ty) if ty.is_vector() => {
                let element = self.ty(form.reshaped(ty.element()));
                self.builder.type_vector(element, ty.components() as u32)
            }
            Form::Int(Type::BOOL) => self.builder.type_bool(),
            Form::Int(ty) => self.builder.type_int(ty.bits(), 0),
            Form::Float(ty) => self.builder.type_float(ty.bits(), None),
        };
        self.types.insert(form, id);
        id
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Form) -> Word {
        let pointee = self.ty(pointee);
        self.builder.type_pointer(None, class, pointee)
    }

    /// SPIR-V has no empty array, so there is always one element.
    pub fn array_type(&mut self, element: Type, count: u64) -> Word {
        let length = self.constant(Form::Int(Type::B64), count.max(1));
        let element = self.ty(Form::Int(element));
        self.builder.type_array(element, length)
    }

    /// The constant with `bits` in every component. A pointer is always null.
    pub fn constant(&mut self, form: Form, bits: u64) -> Word {
        if let Some(&known) = self.constants.get(&(form, bits)) {
            return known;
        }
        let (op, operands) = match form {
            Form::Void | Form::Pointer(_) => (Op::ConstantNull, vec![]),
            Form::Int(ty) | Form::Float(ty) if ty.is_vector() => {
                let component = self.constant(form.reshaped(ty.element()), bits);
                (Op::ConstantComposite, ids(vec![component; ty.components()]))
            }
            Form::Int(Type::BOOL) if bits == 0 => (Op::ConstantFalse, vec![]),
            Form::Int(Type::BOOL) => (Op::ConstantTrue, vec![]),
            Form::Int(ty) | Form::Float(ty) => (Op::Constant, vec![literal(ty, bits)]),
        };
        let ty = self.ty(form);
        let id = self.declare(op, ty, operands);
        self.constants.insert((form, bits), id);
        id
    }

    /// A 32-bit constant.
    pub fn word(&mut self, value: u32) -> Word {
        self.constant(Form::Int(Type::B32), value.into())
    }

    /// Adds an instruction to those outside all functions.
    pub fn declare(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.builder.id();
        let inst = Instruction::new(op, Some(ty), Some(id), operands);
        self.builder.insert_types_global_values(InsertPoint::End, inst);
        id
    }
}

pub fn literal(ty: Type, bits: u64) -> Operand {
    if ty.bits() == 64 { Operand::LiteralBit64(bits) } else { Operand::LiteralBit32(bits as u32) }
}

fn needed_for(form: Form) -> Option<Capability> {
    Some(match form {
        Form::Pointer(StorageClass::Generic) => Capability::GenericPointer,
        Form::Int(ty) | Form::Float(ty) if ty.components() > 4 => Capability::Vector16,
        Form::Int(Type::B8) => Capability::Int8,
        Form::Int(Type::B16) => Capability::Int16,
        Form::Int(Type::B64) => Capability::Int64,
        Form::Float(Type::B16) => Capability::Float16,
        Form::Float(Type::B64) => Capability::Float64,
        _ => return None,
    })
}
