//! A whole module: the declarations at its top, then its functions.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, FunctionParameterAttribute, Op, SourceLanguage, StorageClass};
use trefoil_nir::{FuncId, Global, GlobalId, ImageType, Module, NumberKind, Space};

use crate::annotations::Annotations;
use crate::binary::{Binary, Id, Instruction};
use crate::callees::Callee;
use crate::constants::{Constant, Contents, Lane};
use crate::error::{Error, Fault, Result, invalid, unsupported};
use crate::float_controls::FloatControls;
use crate::inlined::InlinedFiles;
use crate::interface::Interface;
use crate::modes::Modes;
use crate::shader::{self, Shader};
use crate::specialization::declared_constants;
use crate::symbols::SymbolTable;
use crate::types::{Kind, Types};
use crate::{Options, kernel};

/// The number of `DebugLine` in the debug information for shaders.
pub(crate) const DEBUG_LINE: u32 = 103;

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
    let shader =
        has_shaders.then(|| Shader::survey(declarations, code, &annotations)).transpose()?;
    let entry_points = declarations.iter().filter(|inst| inst.op == Op::EntryPoint);
    let entries: Vec<Id> = entry_points.filter_map(|inst| inst.operands.get(1).copied()).collect();

    let mut unit = Unit {
        module: Module::default(),
        options,
        generator: binary.generator(),
        is_from_opencl_c: declarations.iter().any(|inst| {
            let languages = [SourceLanguage::OpenCL_C, SourceLanguage::CPP_for_OpenCL];
            let is_named = |language| inst.operands.first() == Some(&(language as u32));
            inst.op == Op::Source && languages.into_iter().any(is_named)
        }),
        annotations,
        modes: Modes::collect(declarations)?,
        overriding_group_size: None,
        controls: FloatControls::EXACT,
        shader,
        types: Types::new(has_shaders),
        constants: FxHashMap::default(),
        undefined: FxHashSet::default(),
        large_constants: FxHashMap::default(),
        zeroed: Vec::new(),
        refused: FxHashMap::default(),
        entries: FxHashMap::default(),
        inputs: FxHashMap::default(),
        callees: FxHashMap::default(),
        files: FxHashMap::default(),
        inlined_files: InlinedFiles::default(),
        symbols: None,
    };
    // Constants are shared, so only a sole entry point can say how to compute them.
    if let [only] = entries[..] {
        unit.controls = unit.literal_controls(only)?;
    }
    for inst in declarations {
        let outcome = unit.declare(inst);
        unit.refuse_if_used(inst.result, outcome).map_err(|fault| fault.at(inst))?;
    }
    for inst in &instructions {
        unit.add_file(inst).map_err(|fault| fault.at(inst))?;
    }
    unit.add_inlined_calls(&instructions);
    if has_shaders {
        for inst in &instructions {
            let outcome = unit.declare_late(inst);
            unit.refuse_if_used(inst.result, outcome).map_err(|fault| fault.at(inst))?;
        }
    }
    for inst in if has_shaders { &instructions } else { code } {
        unit.add_large_constants(inst).map_err(|fault| fault.at(inst))?;
    }
    if options.wants_symbols {
        unit.symbols = Some(RefCell::new(SymbolTable::new(&unit, declarations, &instructions)));
    }
    unit.add_functions(code, &entries)?;
    let interfaces = if has_shaders {
        shader::add_entry_points(&mut unit, declarations, specializable)?
    } else {
        kernel::add_entry_points(&mut unit, declarations).map(|()| Vec::new())?
    };
    unit.module.symbols = unit.symbols.map(|table| table.into_inner().symbols).unwrap_or_default();
    unit.module.validate().map_err(|error| invalid!("{error}").at_place("module".into()))?;
    Ok((unit.module, interfaces))
}

/// The module being made, and what the ids outside its functions stand for.
pub(crate) struct Unit<'a> {
    pub module: Module,
    pub options: &'a Options,
    pub generator: u32,
    pub is_from_opencl_c: bool,
    pub annotations: Annotations<'a>,
    pub modes: Modes<'a>,
    /// The constant that is decorated as `WorkgroupSize`, which overrides every entry point's modes.
    pub overriding_group_size: Option<[u64; 3]>,
    /// Those of the code that is being translated.
    pub controls: FloatControls,
    pub shader: Option<Shader>,
    pub types: Types,
    /// Constants, and variables as their addresses.
    pub constants: FxHashMap<Id, Constant<'a>>,
    /// The constants that are `OpUndef`.
    pub undefined: FxHashSet<Id>,
    /// Where the large constants lie that functions use as values.
    pub large_constants: FxHashMap<Id, GlobalId>,
    /// The variables in local memory that start as zero.
    pub zeroed: Vec<GlobalId>,
    /// The declarations that are not supported, with the reason to give if one is used.
    pub refused: FxHashMap<Id, Fault>,
    /// For the function of each entry point, the version that has its float controls.
    pub entries: FxHashMap<Id, FuncId>,
    /// The pointer type of each built-in variable.
    pub inputs: FxHashMap<Id, Id>,
    pub callees: FxHashMap<Id, Callee<'a>>,
    /// The module's number for each string that names a source file.
    pub files: FxHashMap<Id, u16>,
    pub inlined_files: InlinedFiles,
    /// If they are wanted.
    pub symbols: Option<RefCell<SymbolTable<'a>>>,
}

impl<'a> Unit<'a> {
    /// Fails if `id` was declared as something that is not supported.
    pub fn check_usable(&self, id: Id) -> Result<()> {
        self.refused.get(&id).map_or(Ok(()), |fault| Err(fault.clone()))
    }

    /// Keeps back the failure to declare `id` until something uses it: modules are made from
    /// libraries and shared headers, and hold much that no entry point needs.
    pub fn refuse_if_used(&mut self, id: Id, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(fault @ Fault::Unsupported(_)) if id != 0 => {
                self.constants.remove(&id);
                self.types.add(id, Kind::Unusable(fault.clone()));
                self.refused.insert(id, fault);
                Ok(())
            }
            _ => outcome,
        }
    }

    fn declare(&mut self, inst: &Instruction<'a>) -> Result<()> {
        self.annotations.check(inst)?;
        match inst.op {
            Op::Variable if self.shader.is_some() => self.add_shader_variable(inst),
            Op::Variable => self.add_variable(inst),
            Op::TypeForwardPointer => {
                let [pointer, class] = inst.words()?;
                if !self.types.contains(pointer) {
                    let class = storage_class(class)?;
                    self.types.add(pointer, Kind::Pointer { class, pointee: 0 });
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
            _ if self.is_debug_information(inst) || is_hint(inst.op) => Ok(()),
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
            // The Khronos translator names the file's string, not its `DebugSource`.
            _ if let Some(&[name, ..]) = self.as_debug(inst, DEBUG_LINE)
                && self.annotations.strings.contains_key(&name) =>
            {
                (name, name)
            }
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
                let stride = self.annotations.operand(id, Decoration::ArrayStride);
                return self.types.add_array(id, element, self.required_bits(length)?, stride);
            }
            (Op::TypeStruct, members) => {
                let packed = self.annotations.has(id, Decoration::CPacked);
                let offset = |index| self.annotations.member_operand(id, index, Decoration::Offset);
                let members = (0..).zip(members).map(|(index, &ty)| (ty, offset(index)));
                return self.types.add_struct(id, members, packed);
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
                None => Kind::Unusable(unsupported!("a multi-sampled or graphics image")),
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
        let id = self.module.globals.push(Global::new(name, space, size.into(), align));

        self.module.globals[id].host_name = self.annotations.host_name(inst.result)?.into();

        let contents = Contents::Lanes(vec![Lane { base: Some(id), bits: 0 }]);
        self.constants.insert(inst.result, Constant { ty: inst.result_type, contents });
        match inst.operands.get(1) {
            Some(&initializer) if space == Space::Local => {
                self.initialize_local(id, initializer)?
            }
            Some(&initializer) => self.initialize(id, initializer)?,
            None => {}
        }
        // Last, so that no other module links to a variable whose initializer was refused.
        self.module.globals[id].linkage = linkage;
        Ok(())
    }

    pub fn initialize_local(&mut self, variable: GlobalId, initializer: Id) -> Result<()> {
        // OpenCL C has no such initializers, so from LLVM's back end one stands for `undef`.
        if self.is_from_llvm_back_end() {
            return Ok(());
        }
        let (mut pending, mut seen) = (vec![initializer], FxHashSet::default());
        let mut has_zeros = false;
        while let Some(id) = pending.pop() {
            match &self.constant(id)?.contents {
                _ if self.undefined.contains(&id) || !seen.insert(id) => {}
                Contents::Members(members) => pending.extend(*members),
                Contents::Zero => has_zeros = true,
                Contents::Lanes(lanes)
                    if lanes.iter().all(|lane| lane.base.is_none() && lane.bits == 0) =>
                {
                    has_zeros = true
                }
                Contents::Lanes(_) => {
                    return Err(unsupported!("a shared variable that starts as anything but zero"));
                }
            }
        }
        if has_zeros {
            self.zeroed.push(variable);
        }
        Ok(())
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
}

/// Whether an instruction only makes a promise, or gives advice on speed.
pub(crate) fn is_hint(op: Op) -> bool {
    matches!(
        op,
        Op::LifetimeStart
            | Op::LifetimeStop
            | Op::AssumeTrueKHR
            | Op::AliasDomainDeclINTEL
            | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL
            | Op::LoopControlINTEL
            | Op::SubgroupBlockPrefetchINTEL
            | Op::UntypedPrefetchKHR
    )
}

pub(crate) fn storage_class(number: u32) -> Result<StorageClass> {
    StorageClass::from_u32(number).ok_or_else(|| unsupported!("the storage class {number}"))
}
