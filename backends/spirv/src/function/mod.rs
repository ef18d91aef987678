//! One function: its signature, its values, and the casts between their forms.

mod arithmetic;
mod builtins;
mod control;
mod memory;

use rspirv::dr::{InsertPoint, Instruction, Operand};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionControl, Op as Spv, StorageClass, Word};
use trefoil_nir::{
    ArgKind, Block, FuncId, Function, Inlining, Kernel, Loc, Op, PrimaryMap, SecondaryMap, Type,
    Value, Var,
};

use crate::error::{Cause, Error, Result};
use crate::forms::{Form, Forms, reads_float};
use crate::kernels::value_form;
use crate::writer::{Writer, ids};

const NO_IMAGES: &str = "images and samplers are not supported";

pub fn write(writer: &mut Writer, forms: &Forms, id: FuncId) -> Result<(), Error> {
    let module = writer.module;
    let func = &module.functions[id];
    let mut body = Body {
        labels: func.blocks.keys().map(|_| writer.builder.id()).collect(),
        w: writer,
        forms,
        id,
        func,
        values: SecondaryMap::new(),
        variables: SecondaryMap::new(),
        casts: FxHashMap::default(),
        incoming: SecondaryMap::new(),
        loc: Loc::NONE,
    };
    body.write().map_err(|cause| cause.in_code(module, func, body.loc))
}

struct Body<'a, 'm> {
    w: &'a mut Writer<'m>,
    forms: &'a Forms,
    id: FuncId,
    func: &'m Function,
    labels: PrimaryMap<Block, Word>,
    /// Each value, in its own form.
    values: SecondaryMap<Value, Word>,
    variables: SecondaryMap<Var, Word>,
    /// The other forms that the current block has made.
    casts: FxHashMap<(Value, Form), Word>,
    /// The operands of each phi: pairs of a value and a block.
    incoming: SecondaryMap<Value, Vec<Word>>,
    loc: Loc,
}

impl Body<'_, '_> {
    fn write(&mut self) -> Result<()> {
        let func = self.func;
        let kernel = self.w.module.kernels.iter().find(|kernel| kernel.function == self.id);
        let parameters = self.begin(kernel)?;
        for (block, data) in &func.blocks {
            self.w.builder.begin_block(Some(self.labels[block]))?;
            self.casts.clear();
            if block == Block::ENTRY {
                self.declare_variables();
                self.receive(kernel, &parameters)?;
            } else {
                data.phis.iter().for_each(|&phi| self.values[phi] = self.w.builder.id());
            }
            for &inst in &data.insts {
                self.loc = func.loc(inst);
                self.values[inst] = self.instruction(inst)?;
            }
            self.loc = data.loc;
            self.terminator(block)?;
        }
        self.insert_phis()?;
        Ok(self.w.builder.end_function()?)
    }

    /// Gives the parameters.
    fn begin(&mut self, kernel: Option<&Kernel>) -> Result<Vec<Word>> {
        let (func, id) = (self.func, self.w.functions[self.id]);
        let types: Vec<_> = match kernel {
            Some(kernel) => kernel.args.iter().map(|arg| self.w.argument_type(arg)).collect(),
            None => func.params().iter().map(|&param| self.w.ty(self.form(param))).collect(),
        };
        let result = self.result_type(self.id);
        let signature = self.w.builder.type_function(result, types.clone());
        let control = match func.inlining {
            Inlining::Never => FunctionControl::DONT_INLINE,
            _ => FunctionControl::NONE,
        };
        self.w.builder.begin_function(result, Some(id), control, signature)?;
        self.w.name(id, kernel.map_or(&func.name, |kernel| &kernel.name));
        types.into_iter().map(|ty| Ok(self.w.builder.function_parameter(ty)?)).collect()
    }

    /// Several results make a struct.
    fn result_type(&mut self, id: FuncId) -> Word {
        let types: Vec<_> = self.forms.results[id].iter().map(|&form| self.w.ty(form)).collect();
        match types[..] {
            [] => self.w.ty(Form::Void),
            [only] => only,
            _ => self.w.builder.type_struct(types),
        }
    }

    fn declare_variables(&mut self) {
        for (var, variable) in &self.func.variables {
            let bytes = self.w.array_type(Type::B8, variable.size.into());
            let pointer = self.w.builder.type_pointer(None, StorageClass::Function, bytes);
            let id = self.w.builder.variable(pointer, None, StorageClass::Function, None);
            self.w.builder.decorate(id, Decoration::Alignment, [variable.align.into()]);
            self.w.name(id, &variable.name);
            self.variables[var] = id;
        }
    }

    /// A kernel's parameters have the source's types, which may not be their forms.
    fn receive(&mut self, kernel: Option<&Kernel>, parameters: &[Word]) -> Result<()> {
        for (index, (&param, &id)) in self.func.params().iter().zip(parameters).enumerate() {
            self.values[param] = match kernel.map(|kernel| &kernel.args[index]) {
                None => id,
                Some(arg) => {
                    self.w.describe_argument(id, arg);
                    let form = self.form(param);
                    match arg.kind {
                        ArgKind::Value(ty) => self.cast(id, value_form(arg, ty), form)?,
                        ArgKind::Image(_) | ArgKind::Sampler => {
                            return Err(Cause(NO_IMAGES.to_owned()));
                        }
                        _ if self.w.argument_type(arg) == self.w.ty(form) => id,
                        _ => self.emit(Spv::Bitcast, form, [id])?,
                    }
                }
            };
        }
        Ok(())
    }

    /// Gives the result, which means nothing if the instruction has none.
    fn instruction(&mut self, inst: Value) -> Result<Word> {
        let (form, args) = (self.form(inst), self.func.args(inst));
        match self.func.op(inst) {
            Op::Alu(op) => self.alu(inst, op),
            Op::Convert(conversion) => self.convert(inst, conversion),
            Op::Builtin(builtin) => self.builtin(inst, builtin),
            op if op.concerns_sub_group() => Err(Cause("sub-groups are not supported".to_owned())),
            Op::System(_) => self.load_input(spirv::BuiltIn::WorkDim, Type::B32),
            Op::Vec => {
                let element = form.reshaped(self.func.ty(inst).element());
                let components = self.all_as(args, |_| element)?;
                self.emit(Spv::CompositeConstruct, form, components)
            }
            // The optimiser tests for null by the address alone.
            Op::Extract(0) if matches!(self.form(args[0]), Form::Pointer(_)) => self.pack(args[0]),
            Op::Extract(index) => {
                let vector = self.value(args[0], form.reshaped(self.func.ty(args[0])))?;
                self.extract(form, vector, index.into())
            }
            Op::Print => Err(Cause("`printf` is not supported".to_owned())),
            Op::ReportAssert => Err(Cause("`assert` is not supported".to_owned())),
            Op::Clock => Err(Cause("reading the clock is not supported".to_owned())),
            Op::Image(..) | Op::Texture(_) => Err(Cause(NO_IMAGES.to_owned())),
            Op::Call(callee) => self.call(callee, args),
            Op::CallResult(index) => self.call_result(args[0], index, form),
            _ => self.memory(inst),
        }
    }

    fn form(&self, value: Value) -> Form {
        match self.func.as_const(value) {
            Some(_) => Form::Int(self.func.ty(value)),
            None => self.forms.values[self.id][value],
        }
    }

    /// `value` in the form that its user needs.
    fn value(&mut self, value: Value, form: Form) -> Result<Word> {
        if let Some(bits) = self.func.as_const(value) {
            return Ok(self.w.constant(form, bits));
        }
        if let Some(&known) = self.casts.get(&(value, form)) {
            return Ok(known);
        }
        let id = self.cast(self.values[value], self.form(value), form)?;
        self.casts.insert((value, form), id);
        Ok(id)
    }

    fn all_as(&mut self, values: &[Value], form: impl Fn(usize) -> Form) -> Result<Vec<Word>> {
        values.iter().enumerate().map(|(index, &value)| self.value(value, form(index))).collect()
    }

    /// The operands of arithmetic, each as the kind of number that it reads.
    fn numbers(&mut self, inst: Value) -> Result<Vec<Word>> {
        let (func, args) = (self.func, self.func.args(inst));
        self.all_as(args, |index| {
            Form::number(reads_float(func.op(inst), index), func.ty(args[index]))
        })
    }

    fn cast(&mut self, id: Word, from: Form, to: Form) -> Result<Word> {
        use StorageClass::{Generic, UniformConstant};
        match (from, to) {
            _ if from == to => Ok(id),
            (Form::Pointer(class), Form::Pointer(Generic)) if class != UniformConstant => {
                self.emit(Spv::PtrCastToGeneric, to, [id])
            }
            // Only what is derived from null comes here: all else has a form that fits its users.
            (Form::Pointer(_), Form::Pointer(_)) => {
                let bits = self.emit(Spv::ConvertPtrToU, Form::Int(Type::B64), [id])?;
                self.emit(Spv::ConvertUToPtr, to, [bits])
            }
            (_, Form::Pointer(_)) => Ok(self.w.constant(to, 0)),
            (Form::Pointer(_), _) => Err(Cause("a pointer is used as two numbers".to_owned())),
            _ => self.emit(Spv::Bitcast, to, [id]),
        }
    }

    fn extract(&mut self, form: Form, composite: Word, index: u32) -> Result<Word> {
        let ty = self.w.ty(form);
        Ok(self.w.builder.composite_extract(ty, None, composite, [index])?)
    }

    fn emit(&mut self, op: Spv, form: Form, args: impl IntoIterator<Item = Word>) -> Result<Word> {
        let ty = self.w.ty(form);
        self.emit_typed(op, ty, ids(args))
    }

    fn emit_typed(&mut self, op: Spv, ty: Word, operands: Vec<Operand>) -> Result<Word> {
        let id = self.w.builder.id();
        let inst = Instruction::new(op, Some(ty), Some(id), operands);
        self.w.builder.insert_into_block(InsertPoint::End, inst)?;
        Ok(id)
    }

    /// An instruction that has no result.
    fn emit_statement(&mut self, op: Spv, operands: Vec<Operand>) -> Result<Word> {
        let inst = Instruction::new(op, None, None, operands);
        self.w.builder.insert_into_block(InsertPoint::End, inst)?;
        Ok(Word::default())
    }
}
