//! Branches, phis and calls.

use rspirv::dr::{InsertPoint, Instruction};
use spirv::{Op as Spv, Word};
use trefoil_nir::{Block, FuncId, Op, Terminator, Type, Value};

use super::Body;
use crate::error::{Cause, Result};
use crate::forms::Form;
use crate::writer::{ids, literal};

impl Body<'_, '_> {
    pub(super) fn terminator(&mut self, block: Block) -> Result<()> {
        let func = self.func;
        let terminator = &func.blocks[block].terminator;
        for edge in terminator.edges() {
            for (&arg, &phi) in edge.args.iter().zip(&func.blocks[edge.target].phis) {
                let value = self.value(arg, self.form(phi))?;
                self.incoming[phi].extend([value, self.labels[block]]);
            }
        }
        let mut targets: Vec<_> = terminator.successors().map(|to| self.labels[to]).collect();
        match terminator {
            Terminator::Jump(_) => self.w.builder.branch(targets[0])?,
            &Terminator::Branch(condition, _) => {
                let condition = self.value(condition, Form::Int(Type::BOOL))?;
                self.w.builder.branch_conditional(condition, targets[0], targets[1], [])?;
            }
            &Terminator::Switch { selector, ref cases, .. } => {
                let ty = func.ty(selector);
                let selector = self.value(selector, Form::Int(ty))?;
                if ty == Type::BOOL {
                    let [no, yes] = [0, 1].map(|truth| targets[terminator.edge_taken(truth)]);
                    return Ok(self.w.builder.branch_conditional(selector, yes, no, [])?);
                }
                let default = targets.remove(cases.len());
                let cases = cases.iter().map(|&case| literal(ty, case));
                self.w.builder.switch(selector, default, cases.zip(targets))?;
            }
            Terminator::Return(results) => self.ret(results)?,
            Terminator::Unreachable => self.w.builder.unreachable()?,
        }
        Ok(())
    }

    fn ret(&mut self, results: &[Value]) -> Result<()> {
        let forms = &self.forms.results[self.id];
        let results = self.all_as(results, |index| forms[index])?;
        let result = match results[..] {
            [] => return Ok(self.w.builder.ret()?),
            [only] => only,
            _ => {
                let ty = self.result_type(self.id);
                self.emit_typed(Spv::CompositeConstruct, ty, ids(results))?
            }
        };
        Ok(self.w.builder.ret_value(result)?)
    }

    /// Comes last, when every edge has passed its values.
    pub(super) fn insert_phis(&mut self) -> Result<()> {
        for (index, block) in self.func.blocks.values().enumerate().skip(1) {
            self.w.builder.select_block(Some(index))?;
            for &phi in block.phis.iter().rev() {
                let (ty, operands) = (self.w.ty(self.form(phi)), self.incoming[phi].drain(..));
                let inst =
                    Instruction::new(Spv::Phi, Some(ty), Some(self.values[phi]), ids(operands));
                self.w.builder.insert_into_block(InsertPoint::Begin, inst)?;
            }
        }
        Ok(self.w.builder.select_block(None)?)
    }

    pub(super) fn call(&mut self, callee: FuncId, args: &[Value]) -> Result<Word> {
        let module = self.w.module;
        if let Some(kernel) = module.kernels.iter().find(|kernel| kernel.function == callee) {
            return Err(Cause(format!("the entry point `{}` is called", kernel.name)));
        }
        let (params, forms) = (module.functions[callee].params(), &self.forms.values[callee]);
        let args = self.all_as(args, |index| forms[params[index]])?;
        let ty = self.result_type(callee);
        Ok(self.w.builder.function_call(ty, None, self.w.functions[callee], args)?)
    }

    pub(super) fn call_result(&mut self, call: Value, index: u32, form: Form) -> Result<Word> {
        let Op::Call(callee) = self.func.op(call) else { unreachable!("the module is valid") };
        let (returned, mut result) = (&self.forms.results[callee], self.values[call]);
        if returned.len() > 1 {
            result = self.extract(returned[index as usize], result, index)?;
        }
        self.cast(result, returned[index as usize], form)
    }
}
