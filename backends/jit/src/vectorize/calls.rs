//! Calls under a mask. A callee is translated once for each pattern of uniform arguments.

use std::ffi::CString;

use rustc_hash::FxHashMap;
use trefoil_nir::{FuncId, Loc, Value};

use super::Unit;
use super::frame::{Frame, Step};
use super::function::Translator;
use crate::Error;
use crate::llvm::Val;

/// A function that would have more variants takes vectors for everything in the last.
const MOST_VARIANTS: usize = 3;

#[derive(Default)]
pub struct Callees {
    /// For each function, which parameters are vectors in each variant.
    variants: FxHashMap<FuncId, Vec<(Vec<bool>, Val)>>,
    untranslated: Vec<(FuncId, Val)>,
}

impl Translator<'_> {
    /// Gives a tuple of vectors.
    pub fn call(&mut self, id: FuncId, args: &[Value], loc: Loc) -> Val {
        let (ir, width, callee) = (self.ir, self.width(), &self.unit.module.functions[id]);
        let mut args: Vec<_> = args.iter().map(|&arg| self.get_int(arg)).collect();
        let pattern = |args: &[Val]| args.iter().map(|arg| arg.is_vector()).collect::<Vec<_>>();
        let Callees { variants, untranslated } = &mut *self.unit.callees.borrow_mut();
        let variants = variants.entry(id).or_default();
        let find = |variants: &[(Vec<bool>, Val)], args: &[Val]| {
            variants.iter().find(|variant| variant.0 == pattern(args)).map(|variant| variant.1)
        };
        if variants.len() >= MOST_VARIANTS && find(variants, &args).is_none() {
            args.iter_mut().for_each(|arg| *arg = ir.splat(*arg, width));
        }

        let all = [&self.step.pass(self.frame, self.mask)[..], &args].concat();
        let function = find(variants, &args).unwrap_or_else(|| {
            let params: Vec<_> = all.iter().map(|arg| arg.ty()).collect();
            let results: Vec<_> =
                callee.results.iter().map(|ty| ir.int(ty.bits()).vector(width)).collect();
            let name = CString::new(format!("call.{}", callee.name)).unwrap_or_default();
            let function = ir.internal_function(&name, &params, ir.tuple(&results));
            variants.push((pattern(&args), function));
            untranslated.push((id, function));
            function
        });
        let results = self.frame.within_call(loc, || ir.call(function, &all));
        if self.unit.plan.is_stoppable {
            self.frame.return_if_stopped();
        }
        results
    }
}

/// Gives a body to every function that has been called, and to those that they call.
pub fn translate_callees(unit: &Unit<'_>) -> Result<(), Error> {
    let ir = unit.ir;
    while let Some((id, function)) = { unit.callees.borrow_mut().untranslated.pop() } {
        let (frame, params) = (Frame::begin(unit, function), function.params());
        let (step, mask, args) = Step::receive(&params);
        let results =
            Translator::new(unit, &frame, step, mask, &unit.module.functions[id], args).run()?;
        let results: Vec<_> =
            results.into_iter().map(|result| ir.splat(result, unit.plan.width)).collect();
        ir.ret(Some(ir.make_tuple(&results)));
    }
    Ok(())
}
