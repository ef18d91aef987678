//! A whole module: the declarations at its top, then its functions.

use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute, Op, StorageClass};
use trefoil_nir::{
    FuncId, Function, Global, ImageType, Inlining, Linkage, Module, NumberKind, OpenClFunction,
    Space, Type,
};

use crate::annotations::Annotations;
use crate::binary::{Binary, Id, Instruction};
use crate::constants::{Constant, Contents, Lane};
use crate::error::{Error, Result, invalid, unsupported};
use crate::interface::Interface;
use crate::shader::{self, Shader};
use crate::specialization::declared_constants;
use crate::types::{Kind, Types};
use crate::{Options, function, kernel};

pub(crate) fn translate(
    binary: &Binary,
    options: &Options,
) -> Result<(Module, Vec<Interface>), Error> {
    let instructions = binary.instructions()?;
    let first_function = instructions.iter().position(|inst| inst.op == Op::Function);
    let (declarations, code) = instructions.split_at(first_function.unwrap_or(instructions.len()));
    let has_shaders = kernel::has_shaders(declarations)?;
    let annotations = Annotations::collect(declarations)?;
    let specializable = declared_constants(declarations, &annotations)?;
    let options = &options.resolved(&specializable)?;
    let shader = has_shaders.then(|| Shader::survey(declarations, code, &annotations));

    let mut unit = Unit {
        module: Module::default(),
        options,
        generator: binary.generator(),
        annotations,
        shader: shader.transpose()?,
        types: Types::new(has_shaders),
        constants: FxHashMap::default(),
        inputs: FxHashMap::default(),
        callees: FxHashMap::default(),
        files: FxHashMap::default(),
    };
    for inst in declarations {
        unit.declare(inst).map_err(|fault| fault.at(inst))?;
    }
    for inst in &instructions {
        unit.add_file(inst).map_err(|fault| fault.at(inst))?;
    }
    if has_shaders {
        for inst in &instructions {
            unit.declare_late(inst).map_err(|fault| fault.at(inst))?;
        }
    }
    unit.add_functions(code)?;
    let interfaces = if has_shaders {
        shader::add_entry_points(&mut unit, declarations, specializable)?
    } else {
        kernel::add_entry_points(&mut unit, declarations).map(|()| Vec::new())?
    };
    unit.module.validate().map_err(|error| invalid!("{error}").at_place("module".into()))?;
    Ok((unit.module, interfaces))
}

/// The module being made, and what the ids outside its functions stand for.
pub(crate) struct Unit<'a> {
    pub module: Module,
    pub options: &'a Options,
    pub generator: u32,
    pub annotations: Annotations<'a>,
    pub shader: Option<Shader>,
    pub types: Types,
    /// Constants, and variables as their addresses.
    pub constants: FxHashMap<Id, Constant<'a>>,
    /// The pointer type of each built-in variable.
    pub inputs: FxHashMap<Id, Id>,
    pub callees: FxHashMap<Id, Callee<'a>>,
    /// The module's number for each string that names a source file.
    pub files: FxHashMap<Id, u16>,
}

pub(crate) enum Callee<'a> {
    Function {
        id: FuncId,
        parameters: Vec<Instruction<'a>>,
    },
    /// An imported symbol that names one of OpenCL C's built-in functions.
    Builtin(String),
}

impl<'a> Unit<'a> {
    fn declare(&mut self, inst: &Instruction<'a>) -> Result<()> {
        match inst.op {
            Op::Variable if self.shader.is_some() => self.add_shader_variable(inst),
            Op::Variable => self.add_variable(inst),
            Op::TypeForwardPointer => {
                let [pointer, class] = inst.words()?;
                if !self.types.contains(pointer) {
                    self.types
                        .add(pointer, Kind::Pointer { class: storage_class(class)?, pointee: 0 });
                }
                Ok(())
            }
            Op::Undef => self.add_constant(inst),
            op if op.is_constant() => self.add_constant(inst),
            op if op.is_type() => self.add_type(inst),
            op if op.is_annotation() || op.is_debug() => Ok(()),
            // What a module declares that it needs matters only where it is used.
            Op::Capability | Op::Extension | Op::ExtInstImport | Op::MemoryModel | Op::Nop => {
                Ok(())
            }
            Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId => Ok(()),
            _ if self.is_debug_information(inst) => Ok(()),
            op => Err(unsupported!("Op{op:?} outside a function")),
        }
    }

    /// Whether this is an extended instruction that has no effect on the program.
    pub fn is_debug_information(&self, inst: &Instruction) -> bool {
        let set = inst.operands.first().and_then(|&set| self.annotations.string(set).ok());
        matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            && set.is_some_and(|set| {
                set.starts_with("NonSemantic.")
                    || matches!(set, "DebugInfo" | "OpenCL.DebugInfo.100" | "SPIRV.debug")
            })
    }

    /// The operands of `inst`, if it is this instruction of the debug information for shaders.
    pub fn as_debug<'w>(&self, inst: &Instruction<'w>, number: u32) -> Option<&'w [Id]> {
        let (Op::ExtInst, [set, found, operands @ ..]) = (inst.op, inst.operands) else {
            return None;
        };
        let is_for_shaders = || {
            self.annotations
                .string(*set)
                .is_ok_and(|set| set.starts_with("NonSemantic.Shader.DebugInfo."))
        };
        (*found == number && is_for_shaders()).then_some(operands)
    }

    fn add_file(&mut self, inst: &Instruction) -> Result<()> {
        const DEBUG_SOURCE: u32 = 35;
        let (file, name) = match self.as_debug(inst, DEBUG_SOURCE) {
            Some(&[name, ..]) => (inst.result, name),
            _ if inst.op == Op::Line => inst.words().map(|[name]| (name, name))?,
            _ => return Ok(()),
        };
        if !self.files.contains_key(&file) {
            self.files.insert(file, self.module.intern_file(self.annotations.string(name)?));
        }
        Ok(())
    }

    fn add_type(&mut self, inst: &Instruction) -> Result<()> {
        let id = inst.result;
        if self.types.contains(id) && inst.op != Op::TypePointer {
            return Err(invalid!("%{id} was announced as a pointer type"));
        }
        if self.shader.is_some() && self.add_shader_type(inst)? {
            return Ok(());
        }
        let kind = match (inst.op, inst.operands) {
            (Op::TypeVoid, _) => Kind::Void,
            (Op::TypeBool, _) => Kind::number(NumberKind::Int, 1, 1),
            (Op::TypeInt, &[bits @ (2..), _]) => Kind::number(NumberKind::Int, bits, 1),
            (Op::TypeFloat, &[bits]) => Kind::number(NumberKind::Float, bits, 1),
            (Op::TypeVector, &[element, count]) => match self.types.get(element)?.kind {
                Kind::Number(scalar) if !scalar.ty.is_vector() => {
                    Kind::number(scalar.kind, scalar.ty.bits(), count)
                }
                _ => return Err(invalid!("a vector's components must be scalars")),
            },
            (Op::TypeArray, &[element, length]) => {
                return self.types.add_array(id, element, self.required_bits(length)?, None);
            }
            (Op::TypeStruct, members) => {
                let packed = self.annotations.has(id, Decoration::CPacked);
                return self.types.add_struct(id, members.iter().map(|&ty| (ty, None)), packed);
            }
            (Op::TypePointer, &[class, pointee]) => {
                Kind::Pointer { class: storage_class(class)?, pointee }
            }
            (Op::TypeEvent, _) => Kind::number(NumberKind::Uint, 64, 1),
            (Op::TypeFunction | Op::TypeOpaque, _) => {
                Kind::Unusable(invalid!("%{id} has no values"))
            }
            (Op::TypeImage, [_, operands @ ..]) => match ImageType::from_spirv_operands(operands) {
                Some(image) => Kind::Image(image),
                None => Kind::Unusable(unsupported!("a depth, multi-sampled or graphics image")),
            },
            (Op::TypeSampler, _) => Kind::Sampler,
            (Op::TypeSampledImage, &[image]) => match self.types.get(image).map(|ty| &ty.kind) {
                Ok(&Kind::Image(image)) => Kind::SampledImage(image),
                Ok(_) => return Err(invalid!("%{image} is not an image type")),
                Err(fault) => Kind::Unusable(fault),
            },
            (Op::TypeFloat, _) => Kind::Unusable(unsupported!("`bfloat16` or an 8-bit float")),
            (Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV, _) => {
                Kind::Unusable(unsupported!("a cooperative matrix"))
            }
            (Op::TypeAccelerationStructureKHR | Op::TypeRayQueryKHR, _) => {
                Kind::Unusable(unsupported!("ray tracing"))
            }
            (op, _) => Kind::Unusable(unsupported!("this Op{op:?}")),
        };
        self.types.add(id, kind);
        Ok(())
    }

    fn add_variable(&mut self, inst: &Instruction) -> Result<()> {
        if self.annotations.has(inst.result, Decoration::BuiltIn) {
            self.inputs.insert(inst.result, inst.result_type);
            return Ok(());
        }
        let (class, pointee) = self.types.pointer(inst.result_type)?;
        let space = kernel::spaces(class)?.single().filter(|&space| space != Space::Private);
        let space = space.ok_or_else(|| unsupported!("a {class:?} variable outside a function"))?;
        let (name, linkage) = self.annotations.symbol(inst.result)?;
        let (size, align) = self.object_layout(inst.result, pointee)?;
        let mut global = Global::new(name, space, size.into(), align);
        global.linkage = linkage;
        let id = self.module.globals.push(global);

        let contents = Contents::Lanes(vec![Lane { base: Some(id), bits: 0 }]);
        self.constants.insert(inst.result, Constant { ty: inst.result_type, contents });
        inst.operands.get(1).map_or(Ok(()), |&initializer| self.initialize(id, initializer))
    }

    /// The size and alignment of the object that `pointer` points to.
    pub fn object_layout(&self, pointer: Id, pointee: Id) -> Result<(u32, u32)> {
        let ty = self.types.get(pointee)?;
        let stated = self.annotations.operand(pointer, Decoration::Alignment).or_else(|| {
            let constant = self.annotations.operand(pointer, Decoration::AlignmentId)?;
            self.known_bits(constant)?.try_into().ok()
        });
        Ok((ty.size, stated.filter(|align| align.is_power_of_two()).unwrap_or(1).max(ty.align)))
    }

    /// The size and alignment of the object that a pointer parameter passes by value, if it does.
    pub fn by_value(&self, parameter: &Instruction) -> Result<Option<(u32, u32)>> {
        if !self.annotations.has_attribute(parameter.result, FunctionParameterAttribute::ByVal) {
            return Ok(None);
        }
        self.object_layout(parameter.result, self.types.pointee(parameter.result_type)?).map(Some)
    }

    fn add_functions(&mut self, code: &[Instruction<'a>]) -> Result<(), Error> {
        let mut definitions = Vec::new();
        for run in code.split_inclusive(|inst| inst.op == Op::FunctionEnd) {
            // Debug information can stand between functions.
            let is_code =
                |inst: &Instruction| !inst.op.is_debug() && !self.is_debug_information(inst);
            let Some(start) = run.iter().position(is_code) else { continue };
            let header = &run[start];
            let id = self.declare_function(&run[start..]).map_err(|fault| fault.at(header))?;
            definitions.extend(id.map(|id| (id, header, run)));
        }

        // `-O0` marks whatever it can `DontInline`, and then the mark says nothing.
        let control =
            |header: &Instruction| FunctionControl::from_bits_truncate(header.operands[0]);
        let marks = FunctionControl::DONT_INLINE | FunctionControl::INLINE;
        let marks_are_meant =
            definitions.iter().any(|(_, header, _)| !control(header).intersects(marks));
        for (id, header, run) in definitions {
            let mut func = self.module.functions[id].clone();
            if marks_are_meant && control(header).contains(FunctionControl::DONT_INLINE) {
                func.inlining = Inlining::Never;
            }
            function::translate_body(self, run, &mut func)?;
            self.module.functions[id] = func;
        }
        Ok(())
    }

    /// Gives the function's id if it has a body.
    fn declare_function(&mut self, code: &[Instruction<'a>]) -> Result<Option<FuncId>> {
        let [header @ Instruction { op: Op::Function, operands: [_, _], .. }, rest @ .., end] =
            code
        else {
            return Err(invalid!("a whole function was expected"));
        };
        if end.op != Op::FunctionEnd {
            return Err(invalid!("the function has no end"));
        }
        let (name, linkage) = self.annotations.symbol(header.result)?;
        let has_body = rest.iter().any(|inst| inst.op == Op::Label);
        if has_body == (linkage == Linkage::Import) {
            return Err(invalid!("`{name}` must either have a body or be imported"));
        }
        if !has_body && !matches!(OpenClFunction::from_symbol(&name), Ok(None)) {
            self.callees.insert(header.result, Callee::Builtin(name));
            return Ok(None);
        }

        let parameters: Vec<_> =
            rest.iter().filter(|inst| inst.op == Op::FunctionParameter).copied().collect();
        let mut params = Vec::new();
        for parameter in &parameters {
            params.extend(self.types.part_types(parameter.result_type)?);
            if params.len() > Function::MAX_OPERANDS {
                return Err(unsupported!("a function with so many parameters"));
            }
        }
        params.extend(self.captures(header.result).iter().map(|_| Type::POINTER));
        if params.len() > Function::MAX_OPERANDS {
            return Err(unsupported!("a function that uses so many variables"));
        }
        let mut func = Function::new(name, &params, &self.types.part_types(header.result_type)?);
        func.linkage = linkage;
        let id = self.module.functions.push(func);
        self.callees.insert(header.result, Callee::Function { id, parameters });
        Ok(has_body.then_some(id))
    }
}

pub(crate) fn storage_class(number: u32) -> Result<StorageClass> {
    StorageClass::from_u32(number).ok_or_else(|| invalid!("unknown storage class {number}"))
}
