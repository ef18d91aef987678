//! Weak definitions of declared functions, which serve unless a linked module has its own.
//!
//! A call of a built-in is usually expanded in place. But a program that declares an overload with a
//! built-in's parameters may define it in another source. And clang makes a call of the C library
//! of a `__builtin_` function that LLVM has no intrinsic for, such as `__builtin_cbrtf`.

use std::collections::BTreeSet;

use trefoil_nir::{Builder, Builtin, Function, Linkage, OpenClFunction, Type, Value};

use crate::function::plain_name;
use crate::llvm::{self, Kind};
use crate::module::Unit;

/// The functions of C's library that are also OpenCL C's, without the `f` that marks `float`.
const C_LIBRARY: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cosh",
    "erf",
    "erfc",
    "exp10",
    "expm1",
    "fdim",
    "fmod",
    "frexp",
    "hypot",
    "ilogb",
    "ldexp",
    "lgamma",
    "log1p",
    "logb",
    "modf",
    "nextafter",
    "remainder",
    "remquo",
    "scalbn",
    "sinh",
    "tan",
    "tanh",
    "tgamma",
];

impl<'m> Unit<'m> {
    /// `prototypes` has the names of the overloads that the source itself declares.
    pub fn add_stand_in(&mut self, declaration: llvm::Value<'m>, prototypes: &BTreeSet<String>) {
        let Some(mut func) = self.stand_in(declaration, prototypes) else { return };
        let Ok(id) = self.function(declaration) else { return };
        func.linkage = Linkage::Weak;
        self.module.functions[id] = func;
    }

    fn stand_in(
        &self,
        declaration: llvm::Value<'m>,
        prototypes: &BTreeSet<String>,
    ) -> Option<Function> {
        let symbol = declaration.name();
        if prototypes.contains(plain_name(&symbol)) {
            let function = OpenClFunction::from_symbol(&symbol).ok()??;
            let func =
                self.define(declaration, |b, ty, args| function.call(b, ty, args).ok()?)?;
            // The others, such as barriers and atomics, need to see which arguments are constant.
            let is_arithmetic = func.insts().all(|inst| func.op(inst).is_pure());
            return is_arithmetic.then_some(func);
        }
        let name = match declaration.parameters().next()?.ty().kind() {
            Kind::Float(32) => symbol.strip_suffix('f')?,
            Kind::Float(64) => &symbol,
            _ => return None,
        };
        let builtin = match C_LIBRARY.iter().find(|&&known| known == name)? {
            &"scalbn" => Builtin::Ldexp,
            name => name.parse().ok()?,
        };
        self.define(declaration, |b, ty, args| b.checked_builtin(builtin, ty, args).ok())
    }

    /// A function that gives what `body` makes of the result's type and the parameters.
    fn define(
        &self,
        declaration: llvm::Value<'m>,
        body: impl FnOnce(&Builder, Type, &[Value]) -> Option<Value>,
    ) -> Option<Function> {
        let [result] = self.types.part_types(declaration.return_type()).ok()?[..] else {
            return None;
        };
        let mut types = Vec::new();
        for parameter in declaration.parameters() {
            types.extend(self.types.part_types(parameter.ty()).ok()?);
        }
        let mut func = Function::new(declaration.name(), &types, &[result]);
        let params = func.params().to_vec();
        let b = Builder::new(&mut func);
        b.ret(&[body(&b, result, &params)?]);
        Some(func)
    }
}
