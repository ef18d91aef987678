//! Entry points, with their arguments as the source has them.

use spirv::{
    Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, StorageClass, Word,
};
use trefoil_nir::{ArgKind, Kernel, KernelArg, NumberKind, NumberType, Qualifiers, Type};

use crate::forms::{Form, storage_class};
use crate::writer::Writer;

/// The form of an argument that is passed by value.
pub fn value_form(arg: &KernelArg, ty: Type) -> Form {
    Form::number(arg.element.is_some_and(|element| element.kind == NumberKind::Float), ty)
}

impl Writer<'_> {
    pub fn argument_type(&mut self, arg: &KernelArg) -> Word {
        match arg.kind {
            ArgKind::Pointer(space) => {
                let ty = arg.element.map_or(Type::B8, |NumberType { ty, .. }| ty);
                self.pointer_type(storage_class(space), value_form(arg, ty))
            }
            // Drivers go by a struct's size and alignment, which an array of the right units has.
            ArgKind::Struct { size, align } => {
                let unit = Type::new(8 * align.min(8), align.div_ceil(8) as usize);
                let unit =
                    unit.filter(|unit| size.is_multiple_of(unit.bytes())).unwrap_or(Type::B8);
                let array = self.array_type(unit, (size / unit.bytes()).into());
                let members = self.builder.type_struct([array]);
                self.builder.type_pointer(None, StorageClass::Function, members)
            }
            kind => self.ty(value_form(arg, kind.param_type())),
        }
    }

    pub fn describe_argument(&mut self, parameter: Word, arg: &KernelArg) {
        self.name(parameter, &arg.name);
        let mut decorate = |decoration, operand: Option<_>| {
            self.builder.decorate(parameter, decoration, operand);
        };
        if let ArgKind::Struct { align, .. } = arg.kind {
            decorate(Decoration::FuncParamAttr, Some(FunctionParameterAttribute::ByVal.into()));
            decorate(Decoration::Alignment, Some(align.into()));
        }
        if arg.qualifiers.contains(Qualifiers::RESTRICT) {
            decorate(Decoration::FuncParamAttr, Some(FunctionParameterAttribute::NoAlias.into()));
        }
    }

    /// Comes after all functions, when it is known which built-in variables are in use.
    pub fn entry_point(&mut self, kernel: &Kernel) {
        let function = self.functions[kernel.function];
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.1).collect();
        self.builder.entry_point(ExecutionModel::Kernel, function, kernel.name.as_str(), inputs);
        // Whatever the source allowed to be fused is already an `fma`.
        self.builder.execution_mode(function, ExecutionMode::ContractionOff, []);
        if let Some(size) = kernel.required_group_size {
            self.builder.execution_mode(function, ExecutionMode::LocalSize, size);
        }

        // SPIR-V's types have no names, signs or `const`, so llvm-spirv keeps those in strings.
        if kernel.args.iter().all(|arg| !arg.type_name.is_empty()) {
            self.list_arguments(kernel, "type", |arg| arg.type_name.to_string());
        }
        self.list_arguments(kernel, "type_qual", |arg| {
            let words = arg.qualifiers.iter_names().map(|(word, _)| word.to_lowercase());
            words.collect::<Vec<_>>().join(" ")
        });
    }

    fn list_arguments(&mut self, kernel: &Kernel, what: &str, entry: fn(&KernelArg) -> String) {
        let entries: String = kernel.args.iter().map(|arg| entry(arg) + ",").collect();
        if !entries.is_empty() {
            self.builder.string(format!("kernel_arg_{what}.{}.{entries}", kernel.name));
        }
    }
}
