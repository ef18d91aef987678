//! Calls of OpenCL C's built-in functions, by their symbols.
//!
//! LLVM IR names every built-in this way, and clang's SPIR-V back end imports the ones that it has
//! no instruction for, so both frontends come here.

use super::atomics::{self, AtomicFunction};
use super::bit_fields::BitFunction;
use super::dot_products::IntegerDot;
use super::images::ImageFunction;
use super::mangling::{Symbol, demangle};
use super::sub_groups::{SubGroupCall, combiner};
use crate::{
    AluOp, Builder, Builtin, BuiltinError, Class, Collective, Conversion, Fence, MemoryOrder,
    NumberKind, NumberType, Op, Rounding, Scope, Spaces, SystemValue, Type, Value,
};

/// Parts of OpenCL C that are not implemented: how their functions' names start, and their name.
const UNSUPPORTED: &[(&[&str], &str)] = &[
    (&["__read_pipe", "__write_pipe", "__reserve_", "__commit_", "__get_pipe_"], "pipes"),
    (
        &["__enqueue_kernel", "enqueue_marker", "get_default_queue", "ndrange_"],
        "device-side queues",
    ),
];

/// One overload of a built-in function of OpenCL C.
#[derive(Clone, Copy, Debug)]
pub struct OpenClFunction<'a> {
    name: &'a str,
    meaning: Meaning,
}

#[derive(Clone, Copy, Debug)]
enum Meaning {
    Builtin(Builtin),
    Bits(BitFunction),
    IntegerDot(IntegerDot),
    Atomic(AtomicFunction),
    Image(ImageFunction),
    /// Makes a sampler of a constant's bits.
    Sampler,
    Collective(Collective),
    /// `work_group_all` or `work_group_any`, with what combines their truth values.
    GroupVote(AluOp),
    SubGroup(SubGroupCall),
    Convert(Conversion),
    /// A conversion of a float that is meant to saturate, as they all do here.
    Saturate(Conversion),
    /// A comparison, and whether its operands are swapped.
    Compare(AluOp, bool),
    /// A test, and whether its answer is inverted.
    Test(Builtin, bool),
    /// `any` or `all`, which look at sign bits.
    Vote(Builtin),
    LoadHalf(Builtin),
    StoreHalf(Builtin, Rounding),
    /// A copy of elements of this type, and whether its destination is local.
    AsyncCopy(Type, bool),
    WaitForCopies,
    Barrier(Scope),
    Fence(MemoryOrder),
    WorkDim,
    Hint,
    Clock,
    AssertFail,
    BlockRead,
    BlockWrite,
}

impl<'a> OpenClFunction<'a> {
    /// The built-in that a declaration's symbol names, or `None` if it is someone's own function.
    pub fn from_symbol(symbol: &'a str) -> Result<Option<Self>, BuiltinError> {
        let (name, meaning) = match (demangle(symbol), symbol.strip_prefix("__")) {
            (Some(demangled), _) => (demangled.name, meaning(demangled)),
            (None, Some(name @ ("to_global" | "to_local" | "to_private"))) => {
                (name, name.parse().ok().map(Meaning::Builtin))
            }
            (None, Some("translate_sampler_initializer")) => (symbol, Some(Meaning::Sampler)),
            (None, Some("devicelib_assert_fail")) => (symbol, Some(Meaning::AssertFail)),
            (None, Some(_)) => (symbol, None),
            (None, None) if symbol == "printf" => (symbol, Some(Meaning::Builtin(Builtin::Printf))),
            (None, None) => return Ok(None),
        };
        let mut families = UNSUPPORTED.iter();
        match families.find(|(prefixes, _)| prefixes.iter().any(|p| name.starts_with(p))) {
            Some(&(_, family)) => Err(BuiltinError::Unsupported { name: name.into(), family }),
            None => Ok(meaning.map(|meaning| Self { name, meaning })),
        }
    }

    /// Whether arguments after the first are of any type. The caller packs the pointers among them.
    pub fn is_variadic(self) -> bool {
        matches!(self.meaning, Meaning::Builtin(Builtin::Printf))
    }

    /// Builds a call. `result` is [`Type::VOID`] for a function that gives nothing.
    pub fn call(
        self,
        b: &Builder,
        result: Type,
        args: &[Value],
    ) -> Result<Option<Value>, BuiltinError> {
        let given = |value: &Option<Value>| value.map_or(Type::VOID, |value| b.ty(value)) == result;
        let value = self.meaning.build(b, result, args);
        let value = value.map(|value| value.filter(|&value| b.ty(value) != Type::VOID));
        value.filter(given).ok_or_else(|| BuiltinError::NoOverload {
            name: self.name.into(),
            operands: b.func().types_of(args),
            result,
        })
    }
}

fn meaning(symbol: Symbol) -> Option<Meaning> {
    let Symbol { name, overload, .. } = symbol;
    Some(match name {
        "barrier" | "work_group_barrier" => Meaning::Barrier(Scope::WorkGroup),
        "sub_group_barrier" => Meaning::Barrier(Scope::SubGroup),
        "mem_fence" | "atomic_work_item_fence" => Meaning::Fence(MemoryOrder::AcqRel),
        "read_mem_fence" => Meaning::Fence(MemoryOrder::Acquire),
        "write_mem_fence" => Meaning::Fence(MemoryOrder::Release),
        "get_work_dim" => Meaning::WorkDim,
        "prefetch" => Meaning::Hint,
        "wait_group_events" => Meaning::WaitForCopies,
        "async_work_group_copy" | "async_work_group_strided_copy" => {
            Meaning::AsyncCopy(overload?.ty, symbol.points_to_local)
        }
        "isequal" => Meaning::Compare(AluOp::FEq, false),
        "isnotequal" => Meaning::Compare(AluOp::FNe, false),
        "isless" => Meaning::Compare(AluOp::FLt, false),
        "islessequal" => Meaning::Compare(AluOp::FLe, false),
        "isgreater" => Meaning::Compare(AluOp::FLt, true),
        "isgreaterequal" => Meaning::Compare(AluOp::FLe, true),
        "isordered" => Meaning::Test(Builtin::Isunordered, true),
        "isfinite" | "isinf" | "isnan" | "isnormal" | "signbit" | "islessgreater"
        | "isunordered" => Meaning::Test(name.parse().ok()?, false),
        "any" | "all" => Meaning::Vote(name.parse().ok()?),
        "work_group_all" => Meaning::GroupVote(AluOp::IAnd),
        "work_group_any" => Meaning::GroupVote(AluOp::IOr),
        "work_group_broadcast" => Meaning::Collective(Collective::Broadcast),
        _ if let Some(which) = name.strip_prefix("work_group_") => {
            Meaning::Collective(combining_collective(which, overload?.kind)?)
        }
        _ if name.starts_with("clock_read_") => Meaning::Clock,
        _ if name.starts_with("intel_sub_group_block_read") => Meaning::BlockRead,
        _ if name.starts_with("intel_sub_group_block_write") => Meaning::BlockWrite,
        _ if name.contains("sub_group") => {
            Meaning::SubGroup(SubGroupCall::parse(name, overload.map(|overload| overload.kind))?)
        }
        _ if let Some(function) = BitFunction::parse(name) => Meaning::Bits(function),
        _ if let Some(dot) = IntegerDot::parse(symbol) => Meaning::IntegerDot(dot),
        _ if name.contains("_image") => Meaning::Image(ImageFunction::parse(symbol)?),
        _ if name.starts_with("atom") => Meaning::Atomic(AtomicFunction::parse(name, overload?)?),
        _ if name.starts_with("vload") || name.starts_with("vstore") => vector_access(name)?,
        _ if let Some(target) = name.strip_prefix("convert_") => conversion(overload?, target)?,
        _ => Meaning::Builtin(plain_builtin(symbol)?),
    })
}

/// OpenCL.std spells out the kind of number that OpenCL C leaves to overloading.
fn plain_builtin(symbol: Symbol) -> Option<Builtin> {
    let (name, kind) = (symbol.name, symbol.overload.map(|overload| overload.kind));
    let specific = match (kind, name) {
        (Some(NumberKind::Float), "clamp") => Some(Builtin::Fclamp),
        (Some(NumberKind::Float), "max") => Some(Builtin::FmaxCommon),
        (Some(NumberKind::Float), "min") => Some(Builtin::FminCommon),
        (Some(NumberKind::Int), _) => format!("s_{name}").parse().ok(),
        (Some(NumberKind::Uint), _) => format!("u_{name}").parse().ok(),
        _ => None,
    };
    let builtin = specific.or_else(|| Builtin::from_std_name(name))?;

    // For another kind of number the name is a program's own, as `long fma(long, long, long)` is.
    let is_pointer = symbol.parameters.starts_with('P');
    let has_kind = match builtin {
        Builtin::Clz | Builtin::Ctz | Builtin::Popcount | Builtin::Rotate => {
            matches!(kind, Some(NumberKind::Int | NumberKind::Uint)) && !is_pointer
        }
        _ if builtin.operand(0) == Class::Float => kind == Some(NumberKind::Float) && !is_pointer,
        _ => true,
    };
    has_kind.then_some(builtin)
}

fn combining_collective(name: &str, kind: NumberKind) -> Option<Collective> {
    let (which, operation) = name.rsplit_once('_')?;
    let op = combiner(operation, kind)?;
    match which {
        "reduce" => Some(Collective::Reduce(op)),
        "scan_inclusive" => Some(Collective::InclusiveScan(op)),
        "scan_exclusive" => Some(Collective::ExclusiveScan(op)),
        _ => None,
    }
}

/// Splits a suffix such as `_rtz` off a name.
fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    match name.rsplit_once('_').map(|(rest, mode)| (rest, mode.parse())) {
        Some((rest, Ok(rounding))) => (rest, Some(rounding)),
        _ => (name, None),
    }
}

fn conversion(from: NumberType, target: &str) -> Option<Meaning> {
    let (target, rounding) = split_rounding(target);
    let saturated = target.strip_suffix("_sat");
    let to = NumberType::from_opencl_name(saturated.unwrap_or(target))?;
    let mut conversion = Conversion::new(from.kind, to.kind);
    if from.kind == NumberKind::Float || to.kind == NumberKind::Float {
        conversion.rounding = rounding.unwrap_or(conversion.rounding);
    } else {
        conversion.saturate = saturated.is_some();
    }
    let saturates_float = saturated.is_some() && from.kind == NumberKind::Float;
    Some(if saturates_float { Meaning::Saturate(conversion) } else { Meaning::Convert(conversion) })
}

fn vector_access(name: &str) -> Option<Meaning> {
    let (name, rounding) = split_rounding(name);
    let rounding = rounding.unwrap_or(Rounding::NearestEven);
    Some(match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "vload" => Meaning::Builtin(Builtin::Vloadn),
        "vstore" => Meaning::Builtin(Builtin::Vstoren),
        "vload_half" => Meaning::LoadHalf(Builtin::Vloadn),
        "vloada_half" => Meaning::LoadHalf(Builtin::Vloadan),
        "vstore_half" => Meaning::StoreHalf(Builtin::Vstoren, rounding),
        "vstorea_half" => Meaning::StoreHalf(Builtin::Vstorean, rounding),
        _ => return None,
    })
}

impl Meaning {
    /// Gives the result, if there is one, or `None` if the arguments do not fit.
    fn build(self, b: &Builder, result: Type, args: &[Value]) -> Option<Option<Value>> {
        let builtin = |builtin, ty, args: &[Value]| b.checked_builtin(builtin, ty, args).ok();
        // A true scalar is one, and a true component of a vector has all bits set.
        let truth = |bits: Value| {
            let how = if result.is_vector() { Conversion::SIGNED } else { Conversion::UNSIGNED };
            b.convert(how, result.bits(), bits)
        };
        Some(Some(match (self, args) {
            (Self::Builtin(which), _) => builtin(which, result, args)?,
            (Self::Bits(function), _) => function.build(b, args)?,
            (Self::IntegerDot(dot), _) => dot.build(b, result, args)?,
            (Self::Atomic(function), _) => function.build(b, result, args)?,
            (Self::Image(function), _) => function.build(b, result, args)?,
            (Self::SubGroup(call), _) => call.build(b, result, args)?,
            (Self::Sampler, &[bits]) => b.u2u(64, bits),
            (Self::Collective(which), &[x, ref id @ ..]) => b.collective(which, x, id)?,
            (Self::GroupVote(op), &[x]) => {
                truth(b.collective(Collective::Reduce(op), b.ine(x, 0), &[])?)
            }
            (Self::Convert(conversion), &[x]) => b.convert(conversion, result.bits(), x),
            (Self::Saturate(conversion), &[x]) => {
                let integer = b.convert(conversion, result.bits(), x);
                b.note(crate::Note::Unchecked, &[integer]);
                integer
            }
            (Self::Compare(op, false), &[x, y]) | (Self::Compare(op, true), &[y, x]) => {
                truth(b.alu(op, &[x.into(), y.into()]))
            }
            (Self::Test(test, inverted), &[x, ..]) => {
                let passed = builtin(test, b.ty(x).with_bits(1), args)?;
                truth(if inverted { b.inot(passed) } else { passed })
            }
            (Self::Vote(vote), &[x]) => truth(builtin(vote, Type::BOOL, &[b.ilt(x, 0)])?),
            (Self::LoadHalf(load), _) => {
                b.f2f(result.bits(), builtin(load, result.with_bits(16), args)?)
            }
            (Self::StoreHalf(store, rounding), &[data, offset, pointer]) => {
                let halves = b.convert(Conversion::FLOAT.rounded(rounding), 16, data);
                builtin(store, Type::VOID, &[halves, offset, pointer])?
            }
            (Self::AsyncCopy(element, to_local), &[to, from, count, ref stride @ .., event]) => {
                if element.components() == 3 {
                    b.note(crate::Note::PaddedCopy, &[]);
                }
                let size = element.bytes().next_power_of_two();
                let [size, one] = [size.into(), 1].map(|number| b.constant(Type::B64, number));
                let stride = stride.first().copied().unwrap_or(one);
                let [to_stride, from_stride] = if to_local { [one, stride] } else { [stride, one] };
                builtin(
                    Builtin::GroupCopy,
                    Type::VOID,
                    &[to, from, count, size, to_stride, from_stride],
                )?;
                b.copy_event(event)
            }
            (Self::Clock, []) => b.clock(result)?,
            (Self::AssertFail, &[condition, file, line, function, ..]) => {
                let packed =
                    |string| (b.ty(string) == Type::POINTER).then(|| b.pack_pointer(string));
                builtin(
                    Builtin::AssertFail,
                    Type::VOID,
                    &[condition, packed(file)?, line, packed(function)?],
                )?
            }
            (Self::BlockRead, _) => b.sub_group_block_read(result, args)?,
            (Self::BlockWrite, &[ref place @ .., data]) => {
                return b.sub_group_block_write(place, data).map(|()| None);
            }
            (Self::WorkDim, []) => b.system(SystemValue::WorkDim),
            _ => return self.synchronise(b, args).map(|()| None),
        }))
    }

    fn synchronise(self, b: &Builder, args: &[Value]) -> Option<()> {
        let usual = if let Self::Barrier(waiting) = self { waiting } else { Scope::WorkGroup };
        let fence = |flags, order, scope: Option<&Value>| Fence {
            spaces: fenced_spaces(b.as_const(flags)),
            order,
            scope: scope.map_or(usual, |&scope| atomics::scope(b, scope)),
        };
        match (self, args) {
            (Self::Barrier(waiting), &[flags, ref scope @ ..]) => {
                b.barrier(waiting, fence(flags, MemoryOrder::AcqRel, scope.first()));
            }
            (Self::Fence(order), &[flags]) => b.fence(fence(flags, order, None)),
            (Self::Fence(_), &[flags, order, scope]) => {
                b.fence(fence(flags, atomics::order(b, order), Some(&scope)));
            }
            (Self::WaitForCopies, _) => {
                if let &[count, list] = args {
                    b.note_events(count, list);
                }
                b.wait_for_group_copies();
            }
            (Self::Hint, _) => {}
            _ => return None,
        }
        Some(())
    }
}

/// Flags that are not constant may name any space.
fn fenced_spaces(flags: Option<u64>) -> Spaces {
    const LOCAL: u64 = 1;
    const GLOBAL_OR_IMAGE: u64 = 2 | 4;
    let flags = flags.unwrap_or(u64::MAX);
    let mut spaces = Spaces::empty();
    spaces.set(Spaces::LOCAL, flags & LOCAL != 0);
    spaces.set(Spaces::GLOBAL, flags & GLOBAL_OR_IMAGE != 0);
    spaces
}

impl Builder<'_> {
    /// Reads the clock, as 64 bits or as their low and high halves. Gives `None` for another type.
    pub fn clock(&self, ty: Type) -> Option<Value> {
        let fits = ty == Type::B64 || ty == Type::B32.with_components(2);
        fits.then(|| self.bitcast(ty, self.emit(Op::Clock, Type::B64, &[])))
    }

    /// Waits until every work-item has done its share of each earlier [`Builtin::GroupCopy`].
    pub fn wait_for_group_copies(&self) {
        let (spaces, scope) = (Spaces::LOCAL | Spaces::GLOBAL, Scope::WorkGroup);
        self.barrier(scope, Fence { spaces, order: MemoryOrder::AcqRel, scope });
    }
}
