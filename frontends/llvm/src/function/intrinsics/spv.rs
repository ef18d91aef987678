//! The intrinsics of LLVM's SPIR-V target, which clang makes of `__builtin_spirv_*`.

use trefoil_nir::{
    AluOp, Builder, Builtin, Fence, MemoryOrder, Scope, Space, Spaces, SubGroupFunction,
    SubGroupOp, Type, Value, Values,
};

use crate::error::Result;
use crate::function::spirv::Query;
use crate::function::{Body, one, unsupported};
use crate::llvm::{self, Kind};
use crate::types::spaces;

impl<'m> Body<'_, '_, 'm> {
    /// `words` are those after `llvm.spv`.
    pub(super) fn spv_intrinsic(
        &mut self,
        inst: llvm::Value<'m>,
        words: &[&str],
    ) -> Option<Result<Values>> {
        if let Some(query) = query(words) {
            return Some(self.query(inst, query, None));
        }
        let b = self.b;
        if let ["group", "memory", "barrier", "with", "group", "sync"] = words {
            let (spaces, scope) = (Spaces::LOCAL | Spaces::GLOBAL, Scope::WorkGroup);
            b.barrier(scope, Fence { spaces, order: MemoryOrder::SeqCst, scope });
            return Some(Ok(Values::new()));
        }

        // The rest take and give scalars and vectors that the IR has types for.
        let args = inst.arguments().map(|argument| self.single(argument).ok());
        let args: Values = args.collect::<Option<_>>()?;
        let [result] = self.unit.types.part_types(inst.ty()).ok()?[..] else { return None };
        let has_floats = inst
            .arguments()
            .any(|argument| matches!(argument.ty().scalar().kind(), Kind::Float(_)));
        let value = match *words {
            ["wave", ref rest @ ..] => across_sub_group(b, rest, &args, has_floats)?,
            ["generic", "cast", "to", "ptr", "explicit", ..] => cast(b, inst.ty(), args[0])?,
            [name, ..] if has_floats => of_floats(b, name, &args, result)?,
            [name, ..] => of_integers(b, name, &args, result)?,
            [] => return None,
        };
        Some(if b.ty(value) == result { Ok(one(value)) } else { Err(unsupported(inst)) })
    }
}

fn query(words: &[&str]) -> Option<Query> {
    Query::named(match words {
        ["thread", "id", "in", "group", ..] => "LocalInvocationId",
        ["thread", "id", ..] => "GlobalInvocationId",
        ["flattened", "thread", "id", "in", "group"] => "LocalInvocationIndex",
        ["group", "id", ..] => "WorkgroupId",
        ["workgroup", "size", ..] => "WorkgroupSize",
        ["global", "size", ..] => "GlobalSize",
        ["global", "offset", ..] => "GlobalOffset",
        ["num", "workgroups", ..] => "NumWorkgroups",
        ["subgroup", "size"] | ["wave", "get", "lane", "count"] => "SubgroupSize",
        ["subgroup", "max", "size"] => "SubgroupMaxSize",
        ["num", "subgroups"] => "NumSubgroups",
        ["subgroup", "id"] => "SubgroupId",
        ["subgroup", "local", "invocation", "id"] => "SubgroupLocalInvocationId",
        _ => return None,
    })
}

fn cast(b: &Builder, to: llvm::Type, pointer: Value) -> Option<Value> {
    let Kind::Pointer(number) = to.kind() else { return None };
    let builtin = match spaces(number).ok()?.single()? {
        Space::Global => Builtin::ToGlobal,
        Space::Local => Builtin::ToLocal,
        Space::Private => Builtin::ToPrivate,
        Space::Constant => return None,
    };
    Some(b.builtin(builtin, Type::POINTER, &[pointer]))
}

fn across_sub_group(b: &Builder, words: &[&str], args: &[Value], of_floats: bool) -> Option<Value> {
    use SubGroupFunction as F;
    let reduce =
        |float, integer| F::Combine(SubGroupOp::Reduce(if of_floats { float } else { integer }));
    let function = match words {
        ["all"] => F::All,
        ["any"] => F::Any,
        ["ballot"] => F::Ballot,
        ["is", "first", "lane"] => F::Elect,
        ["readlane", ..] => F::Shuffle,
        ["active", "countbits"] => {
            return b.sub_group(F::BallotBitCount, &[b.sub_group(F::Ballot, args)?]);
        }
        ["reduce", "sum", ..] => reduce(AluOp::FAdd, AluOp::IAdd),
        ["reduce", "min", ..] => reduce(AluOp::FMin, AluOp::IMin),
        ["reduce", "max", ..] => reduce(AluOp::FMax, AluOp::IMax),
        ["reduce", "umin", ..] => reduce(AluOp::FMin, AluOp::UMin),
        ["reduce", "umax", ..] => reduce(AluOp::FMax, AluOp::UMax),
        _ => return None,
    };
    b.sub_group(function, args)
}

fn of_floats(b: &Builder, name: &str, args: &[Value], result: Type) -> Option<Value> {
    let builtin = |builtin, ty, args: &[Value]| b.checked_builtin(builtin, ty, args).ok();
    let dot = |x, y| builtin(Builtin::Dot, result.element(), &[x, y]);
    Some(match (name, args) {
        ("fdot", _) => builtin(Builtin::Dot, result, args)?,
        ("lerp", _) => builtin(Builtin::Mix, result, args)?,
        ("nclamp", _) => builtin(Builtin::Fclamp, result, args)?,
        ("frac", &[x]) => b.fsub(x, b.ffloor(x)),
        ("saturate", &[x]) => b.fsat(x),
        ("sign", &[x]) => b.isub(b.u2u(32, b.flt(0.0, x)), b.u2u(32, b.flt(x, 0.0))),
        ("all" | "any", &[x]) => builtin(name.parse().ok()?, result, &[b.fne(x, 0.0)])?,
        ("faceforward", &[normal, incident, reference]) => {
            b.select(b.flt(dot(reference, incident)?, 0.0), normal, b.fneg(normal))
        }
        ("reflect", &[incident, normal]) => {
            b.fsub(incident, b.fmul(b.fmul(dot(normal, incident)?, 2.0), normal))
        }
        ("refract", &[incident, normal, ratio]) => {
            let (cosine, ratio) = (dot(normal, incident)?, b.f2f(result.bits(), ratio));
            let sine_squared = b.fmul(b.fmul(ratio, ratio), b.fsub(1.0, b.fmul(cosine, cosine)));
            let rest = b.fsub(1.0, sine_squared);
            let along_normal = b.fmul(b.fadd(b.fmul(ratio, cosine), b.fsqrt(rest)), normal);
            b.select(b.flt(rest, 0.0), 0, b.fsub(b.fmul(ratio, incident), along_normal))
        }
        (
            "cross" | "degrees" | "distance" | "isinf" | "isnan" | "length" | "normalize"
            | "radians" | "rsqrt" | "smoothstep" | "step",
            _,
        ) => builtin(name.parse().ok()?, result, args)?,
        _ => return None,
    })
}

fn of_integers(b: &Builder, name: &str, args: &[Value], result: Type) -> Option<Value> {
    let builtin = |builtin, args: &[Value]| b.checked_builtin(builtin, result, args).ok();
    let bits = b.ty(*args.first()?).bits();
    // Of zero, which has no set bit, this is -1.
    let highest_bit = |x| b.i2i(32, b.isub(bits - 1, b.clz(x)));
    Some(match (name, args) {
        ("all" | "any", &[x]) => builtin(name.parse().ok()?, &[b.ine(x, 0)])?,
        _ if bits < 8 => return None,
        ("sclamp", _) => builtin(Builtin::SClamp, args)?,
        ("uclamp", _) => builtin(Builtin::UClamp, args)?,
        ("sdot" | "udot", &[x, y]) => {
            b.components(b.imul(x, y)).into_iter().reduce(|sum, product| b.iadd(sum, product))?
        }
        ("sign", &[x]) => b.isub(b.u2u(32, b.ilt(0, x)), b.u2u(32, b.ilt(x, 0))),
        ("firstbitlow", &[x]) => b.select(b.ieq(x, 0), -1, b.u2u(32, b.ctz(x))),
        ("firstbituhigh", &[x]) => highest_bit(x),
        ("firstbitshigh", &[x]) => highest_bit(b.ixor(x, b.ishr(x, bits - 1))),
        _ => return None,
    })
}
