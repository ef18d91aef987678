//! LLVM's intrinsic functions: those that clang emits, and those that its optimiser makes.
//!
//! A name is a list of dotted words, followed by the types of the overload. Each family gives
//! `None` for a name that is not its own. LLVM's verifier has checked the types of the known ones.

mod floats;
mod integers;
mod memory;
mod spv;
mod vectors;

use trefoil_nir::{Terminator, Type, Values};

use super::{Body, Width, one};
use crate::error::{Cause, Result};
use crate::llvm;
pub(super) use floats::Extreme;
pub(super) use integers::swap_bytes;

/// Those that do nothing and give zero: notes for the optimiser, and questions that LLVM lets a
/// target answer so.
const GIVING_ZERO: &[&str] = &[
    "addressofreturnaddress",
    "allow.sanitize",
    "assume",
    "clear_cache",
    "codeview.annotation",
    "dbg",
    "debugtrap",
    "donothing",
    "experimental.convergence",
    "experimental.noalias.scope.decl",
    "fake.use",
    "frameaddress",
    "invariant",
    "is.constant",
    "lifetime",
    "pcmarker",
    "prefetch",
    "pseudoprobe",
    "returnaddress",
    "sideeffect",
    "spv.assume",
    "spv.lifetime",
    "spv.loop.merge",
    "spv.selection.merge",
    "stackrestore",
    "stacksave",
    "var.annotation",
];

/// Those that give their first operand.
const GIVING_OPERAND: &[&str] = &[
    "annotation",
    "arithmetic.fence",
    "canonicalize",
    "expect",
    "launder.invariant.group",
    "preserve.static.offset",
    "ptr.annotation",
    "spv.expect",
    "ssa.copy",
    "strip.invariant.group",
];

/// Those that give one: leave to check, and `FLT_ROUNDS` for rounding to nearest.
const GIVING_ONE: &[&str] = &[
    "allow.runtime.check",
    "allow.ubsan.check",
    "experimental.widenable.condition",
    "get.rounding",
];

impl<'m> Body<'_, '_, 'm> {
    /// `symbol` is what follows `llvm.`.
    pub(super) fn intrinsic(&mut self, inst: llvm::Value<'m>, symbol: &str) -> Result<Values> {
        let unknown = || Err(Cause::unsupported(format!("the intrinsic `llvm.{symbol}`")));
        let is = |name: &&str| {
            symbol.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if ["readcyclecounter", "readsteadycounter"].iter().any(is) {
            return Ok(self.b.clock(Type::B64).into_iter().collect());
        }
        if is(&"lifetime.start") {
            // Its pointer is its first or its second operand, by the version of LLVM.
            inst.operands().for_each(|operand| self.note_declaration(operand));
        }
        if GIVING_ZERO.iter().any(is) {
            let types = self.unit.types.part_types(inst.ty())?;
            return Ok(types.iter().map(|&ty| self.b.constant(ty, 0)).collect());
        }
        if !inst.callee().is_some_and(llvm::Value::is_known_intrinsic) {
            return unknown();
        }
        if GIVING_OPERAND.iter().any(is) {
            return self.parts(inst.operand(0));
        }
        if GIVING_ONE.iter().any(is) {
            return Ok(one(self.b.constant(Type::scalar(Width::of(inst).container()), 1)));
        }
        let words: Vec<_> = symbol.split('.').collect();
        let translated = match words[..] {
            ["trap" | "ubsantrap"] => Some(Ok(self.trap())),
            ["spv", ref rest @ ..] => self.spv_intrinsic(inst, rest),
            ["experimental", "constrained", ref rest @ ..] => self.constrained(inst, rest),
            _ => (self.memory_intrinsic(inst, &words))
                .or_else(|| self.float_intrinsic(inst, &words))
                .or_else(|| self.vector_intrinsic(inst, &words))
                .or_else(|| self.integer_intrinsic(inst, &words)),
        };
        translated.unwrap_or_else(unknown)
    }

    /// A trap is reported as unreachable code is. The rest of its block is still translated, since
    /// later blocks may use its values.
    fn trap(&self) -> Values {
        let b = self.b;
        let (stop, rest) = (b.add_block(), b.add_block());
        b.branch(b.constant(Type::BOOL, 1), stop, rest);
        b.switch_to(stop);
        b.terminate(Terminator::Unreachable);
        b.switch_to(rest);
        Values::new()
    }
}
