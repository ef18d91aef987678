//! LLVM's intrinsic functions: those that clang emits, and those that its optimiser makes.

use trefoil_nir::{
    Access, AccessFlags, AluOp, Builder, Builtin, Conversion, NumberKind, Type, Value, Values,
    float_bits,
};

use super::{Body, Width, one};
use crate::error::{Cause, Result};
use crate::llvm;

/// Notes for the optimiser, which do nothing when run.
const HINTS: &[&str] = &[
    "assume",
    "dbg",
    "donothing",
    "experimental.noalias.scope.decl",
    "fake.use",
    "invariant",
    "lifetime",
    "prefetch",
    "sideeffect",
    "var.annotation",
];

impl<'m> Body<'_, '_, 'm> {
    /// `symbol` is what follows `llvm.`: a dotted name, then the types of the overload.
    pub(super) fn intrinsic(&mut self, inst: llvm::Value<'m>, symbol: &str) -> Result<Values> {
        let is = |name: &str| {
            symbol.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        if HINTS.iter().any(|hint| is(hint)) {
            let types = self.unit.types.part_types(inst.ty())?;
            return Ok(types.iter().map(|&ty| self.b.constant(ty, 0)).collect());
        }
        let words: Vec<_> = symbol.split('.').collect();
        let width = Width::of(inst);
        match words[..] {
            ["memcpy" | "memmove", ..] if !symbol.contains("atomic") => self.copy(inst),
            ["memset", ..] if !symbol.contains("atomic") && !is("memset.pattern") => {
                self.fill(inst)
            }
            ["expect" | "annotation", ..] | ["ptr", "annotation", ..] => {
                self.parts(inst.operand(0))
            }
            ["is", "constant", ..] => Ok(one(self.b.constant(Type::BOOL, 0))),
            ["is", "fpclass", ..] => self.classify(inst),
            ["fma" | "fmuladd", ..] => self.map(inst, |b, [x, y, z]| b.ffma(x, y, z)),
            ["canonicalize", ..] => self.parts(inst.operand(0)),
            ["fptosi", "sat", ..] => self.saturating_cast(inst, NumberKind::Int),
            ["fptoui", "sat", ..] => self.saturating_cast(inst, NumberKind::Uint),

            ["abs", ..] => self.map(inst, |b, [x]| width.fit(b, b.iabs(width.widen(b, x, true)))),
            ["ctpop", ..] => {
                self.map(inst, |b, [x]| width.fit(b, b.popcount(width.widen(b, x, false))))
            }
            ["ctlz", ..] => {
                self.map(inst, |b, [x]| width.fit(b, b.umin(b.clz(raise(b, width, x)), width.0)))
            }
            ["cttz", ..] => self
                .map(inst, |b, [x]| width.fit(b, b.umin(b.ctz(width.widen(b, x, false)), width.0))),
            ["bitreverse", ..] => {
                self.map(inst, |b, [x]| width.fit(b, b.bit_reverse(raise(b, width, x))))
            }
            ["bswap", ..] => self.map(inst, |b, [x]| swap_bytes(b, width, x)),
            ["fshl", ..] => self.map(inst, |b, operands| funnel_shift(b, width, operands, true)),
            ["fshr", ..] => self.map(inst, |b, operands| funnel_shift(b, width, operands, false)),
            [name @ ("scmp" | "ucmp"), ..] => self.three_way_compare(inst, name == "scmp"),
            [name @ ("sadd" | "uadd" | "ssub" | "usub"), "sat", ..] => self.saturating(inst, name),
            [name, "with", "overflow", ..] => self.with_overflow(inst, name),
            ["vector", "reduce", name, ..] if let Some(op) = combiner(name) => {
                self.reduce(inst, op)
            }
            [name @ ("smin" | "smax" | "umin" | "umax"), ..] if let Some(op) = combiner(name) => {
                self.binary(inst, op)
            }
            [name, ..] if let Some(builtin) = math_function(name) => {
                let (args, result) =
                    (self.flatten(inst.arguments())?, self.single(inst.operand(0))?);
                Ok(one(self.b.checked_builtin(builtin, self.b.ty(result), &args)?))
            }
            _ => Err(Cause::unsupported(format!("the intrinsic `llvm.{symbol}`"))),
        }
    }

    fn copy(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (to, from) = (self.place(inst.operand(0))?, self.place(inst.operand(1))?);
        let bytes = self.b.u2u(64, self.single(inst.operand(2))?);
        self.b.copy_deref(to, from, bytes, block_access(inst, &[0, 1]));
        Ok(Values::new())
    }

    fn fill(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (to, byte) = (self.place(inst.operand(0))?, self.single(inst.operand(1))?);
        let bytes = self.b.u2u(64, self.single(inst.operand(2))?);
        self.b.fill_deref(to, byte, bytes, block_access(inst, &[0]));
        Ok(Values::new())
    }

    /// Each class is one interval of the bit patterns of a magnitude, for one sign or both.
    fn classify(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let wanted = inst.operand(1).constant_bits().unwrap_or(0);
        let bits = Width::of(inst.operand(0)).0;
        let (sign, infinity) = (1 << (bits - 1), float_bits(bits, f64::INFINITY));
        let normal = infinity & infinity.wrapping_neg();
        let quiet = infinity | normal >> 1;
        let finite = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let negative =
            finite.iter().rev().map(|range| (sign + range.start, range.end - range.start));
        let positive = finite.iter().map(|range| (range.start, range.end - range.start));
        let nans = [(infinity + 1, quiet - infinity - 1), (quiet, sign - quiet)];
        let classes: Vec<_> = nans.into_iter().chain(negative).chain(positive).collect();
        self.map(inst, |b, [x]| {
            let chosen = classes.iter().enumerate().filter(|(class, _)| wanted >> class & 1 == 1);
            chosen.fold(b.constant(b.ty(x).with_bits(1), 0), |found, (class, &(start, count))| {
                let pattern = if class < nans.len() { b.iand(x, sign - 1) } else { x };
                b.ior(found, b.ult(b.isub(pattern, start), count))
            })
        })
    }

    fn saturating_cast(&mut self, inst: llvm::Value<'m>, to: NumberKind) -> Result<Values> {
        let width = Width::of(inst);
        let (least, greatest) = to.integer_range(width.0.min(64));
        self.map(inst, |b, [x]| {
            let full =
                b.convert(Conversion::new(NumberKind::Float, to), width.container().max(8), x);
            width.fit(
                b,
                match to {
                    NumberKind::Int => b.imax(b.imin(full, greatest as i64), least as i64),
                    _ => b.umin(full, greatest as u64),
                },
            )
        })
    }

    fn three_way_compare(&mut self, inst: llvm::Value<'m>, signed: bool) -> Result<Values> {
        let (from, to) = (Width::of(inst.operand(0)), Width::of(inst));
        self.map(inst, |b, operands| {
            let [x, y] = operands.map(|operand| from.widen(b, operand, signed));
            let less = |x, y| b.u2u(to.container(), if signed { b.ilt(x, y) } else { b.ult(x, y) });
            to.cut(b, b.isub(less(y, x), less(x, y)))
        })
    }

    /// With the operands at the top of their containers, those saturate where the width would.
    fn saturating(&mut self, inst: llvm::Value<'m>, name: &str) -> Result<Values> {
        let op = match name {
            "sadd" => AluOp::IAddSat,
            "uadd" => AluOp::UAddSat,
            "ssub" => AluOp::ISubSat,
            _ => AluOp::USubSat,
        };
        let width = Width::of(inst);
        self.map(inst, |b, operands: [Value; 2]| {
            let result = b.alu(op, &operands.map(|x| raise(b, width, x).into()));
            width.fit(b, b.ushr(result, spare_bits(width)))
        })
    }

    fn with_overflow(&mut self, inst: llvm::Value<'m>, name: &str) -> Result<Values> {
        let (b, width) = (self.b, Width::of(inst.operand(0)));
        let (x, y) =
            (raise(b, width, self.single(inst.operand(0))?), self.single(inst.operand(1))?);
        // A product needs only one factor at the top of the container.
        let y = if name.ends_with("mul") {
            width.widen(b, y, name == "smul")
        } else {
            raise(b, width, y)
        };
        let differs = |wrapped, saturated| (wrapped, b.ine(wrapped, saturated));
        let (result, overflowed) = match name {
            "sadd" => differs(b.iadd(x, y), b.iadd_sat(x, y)),
            "ssub" => differs(b.isub(x, y), b.isub_sat(x, y)),
            "uadd" => (b.iadd(x, y), b.ult(b.iadd(x, y), x)),
            "usub" => (b.isub(x, y), b.ult(x, y)),
            "umul" => (b.imul(x, y), b.ine(b.umul_high(x, y), 0)),
            _ => {
                let low = b.imul(x, y);
                (low, b.ine(b.imul_high(x, y), b.ishr(low, b.ty(low).bits() - 1)))
            }
        };
        Ok(Values::from_slice(&[width.fit(b, b.ushr(result, spare_bits(width))), overflowed]))
    }

    /// Combines from left to right. The float sum and product have a start value before the vector.
    fn reduce(&mut self, inst: llvm::Value<'m>, op: AluOp) -> Result<Values> {
        let (b, width) = (self.b, Width::of(inst));
        let mut lanes = Values::new();
        for argument in inst.arguments() {
            lanes.extend(self.lanes(argument)?);
        }
        let signed = matches!(op, AluOp::IMin | AluOp::IMax);
        let widen = |lane| if op.supports(width.0) { lane } else { width.widen(b, lane, signed) };
        let total = lanes.into_iter().map(widen).reduce(|x, y| b.alu(op, &[x.into(), y.into()]));
        Ok(total.map(|total| width.fit(b, total)).into_iter().collect())
    }
}

fn combiner(name: &str) -> Option<AluOp> {
    Some(match name {
        "add" => AluOp::IAdd,
        "mul" => AluOp::IMul,
        "and" => AluOp::IAnd,
        "or" => AluOp::IOr,
        "xor" => AluOp::IXor,
        "smin" => AluOp::IMin,
        "smax" => AluOp::IMax,
        "umin" => AluOp::UMin,
        "umax" => AluOp::UMax,
        "fadd" => AluOp::FAdd,
        "fmul" => AluOp::FMul,
        "fmin" => AluOp::FMin,
        "fmax" => AluOp::FMax,
        _ => return None,
    })
}

fn math_function(name: &str) -> Option<Builtin> {
    match name {
        "minnum" | "minimumnum" => Some(Builtin::Fmin),
        "maxnum" | "maximumnum" => Some(Builtin::Fmax),
        "nearbyint" | "roundeven" => Some(Builtin::Rint),
        "powi" => Some(Builtin::Pown),
        "acos" | "asin" | "atan" | "atan2" | "ceil" | "copysign" | "cos" | "cosh" | "exp"
        | "exp10" | "exp2" | "fabs" | "floor" | "ldexp" | "log" | "log10" | "log2" | "pow"
        | "rint" | "round" | "sin" | "sinh" | "sqrt" | "tan" | "tanh" | "trunc" => {
            name.parse().ok()
        }
        _ => None,
    }
}

/// The access of a `memcpy` or `memset`, whose last argument says whether it is volatile.
fn block_access(call: llvm::Value, pointers: &[u32]) -> Access {
    let stated = pointers.iter().map(|&index| call.argument_alignment(index).unwrap_or(1));
    let access = Access::aligned(stated.fold(1 << 31, u64::min) as u32);
    if call.operand(3).is_zero_or_undefined() { access } else { access.with(AccessFlags::VOLATILE) }
}

fn spare_bits(width: Width) -> u32 {
    width.container().max(8) - width.0
}

/// Moves an integer to the top of its container.
fn raise(b: &Builder, width: Width, x: Value) -> Value {
    b.ishl(width.widen(b, x, false), spare_bits(width))
}

fn swap_bytes(b: &Builder, width: Width, x: Value) -> Value {
    let moved = |from: u32| b.ishl(b.iand(b.ushr(x, from), 0xff), width.0 - 8 - from);
    (8..width.0).step_by(8).fold(moved(0), |swapped, from| b.ior(swapped, moved(from)))
}

/// Shifts `high` and `low` as one number, and keeps the half that they move towards.
fn funnel_shift(b: &Builder, width: Width, operands: [Value; 3], left: bool) -> Value {
    let [high, low, distance] = operands.map(|operand| width.widen(b, operand, false));
    if high == low && spare_bits(width) == 0 {
        return b.rotl(high, if left { distance } else { b.ineg(distance) });
    }
    let distance = b.urem(distance, width.0);
    // The other half moves in two steps, because one of the full width would wrap.
    let rest = b.isub(width.0 - 1, distance);
    let joined = if left {
        b.ior(b.ishl(high, distance), b.ushr(b.ushr(low, 1), rest))
    } else {
        b.ior(b.ushr(low, distance), b.ishl(b.ishl(high, 1), rest))
    };
    width.fit(b, joined)
}
