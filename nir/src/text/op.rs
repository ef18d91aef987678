//! The name and attributes of each operation, in both directions.

use cranelift_entity::EntityRef;

use super::attributes::{AttributeWriter, Attributes};
use super::lexer::Parsed;
use super::probe;
use crate::{
    Access, Atomic, Axis, Collective, Conversion, Fence, Intermediate, Lookup, Op, Reg, Slot,
    SubGroupOp, SystemValue, Var,
};

type AxisValue = fn(Axis) -> SystemValue;

const AXIS_VALUES: [(&str, AxisValue); 7] = [
    ("local_id", SystemValue::LocalId),
    ("local_size", SystemValue::LocalSize),
    ("enqueued_local_size", SystemValue::EnqueuedLocalSize),
    ("group_id", SystemValue::GroupId),
    ("num_groups", SystemValue::NumGroups),
    ("global_size", SystemValue::GlobalSize),
    ("global_offset", SystemValue::GlobalOffset),
];

const PLAIN_VALUES: [(SystemValue, &str, Option<Axis>); 4] = [
    (SystemValue::WorkDim, "work_dim", None),
    (SystemValue::SubGroupId, "sub_group.id", None),
    (SystemValue::SubGroupLane, "sub_group.lane", None),
    (SystemValue::SubGroupSize, "sub_group.size", None),
];

fn system_values() -> impl Iterator<Item = (SystemValue, &'static str, Option<Axis>)> {
    let by_axis =
        |(name, make): (_, AxisValue)| Axis::ALL.map(|axis| (make(axis), name, Some(axis)));
    AXIS_VALUES.into_iter().flat_map(by_axis).chain(PLAIN_VALUES)
}

fn system_value_name(name: &str, axis: Option<Axis>) -> String {
    axis.map_or_else(|| name.to_owned(), |axis| format!("{name}.{axis}"))
}

impl Op {
    /// The operation's name in the text form.
    pub fn name(self) -> String {
        let fixed = match self {
            Self::Alu(op) => return op.to_string(),
            Self::Convert(conversion) => return format!("{}2{}", conversion.from, conversion.to),
            Self::Builtin(builtin) => return format!("builtin.{builtin}"),
            Self::Image(op, _) => return format!("image.{op}"),
            Self::Texture(lookup) => return format!("texture.{}", lookup.op),
            Self::Probe(which) => return format!("probe.{}", probe::name(which)),
            Self::Note(note) => return format!("note.{note}"),
            Self::Load(space, _) => return format!("load_{space}"),
            Self::Store(space, _) => return format!("store_{space}"),
            Self::Atomic(space, ..) => return format!("atomic_{space}"),
            Self::System(which) => {
                let known = system_values().find(|known| known.0 == which);
                let (_, name, axis) = known.expect("every system value has a name");
                return system_value_name(name, axis);
            }
            Self::Const => "const",
            Self::Phi => "phi",
            Self::Undefined(_) => "undefined",
            Self::Vec => "vec",
            Self::Extract(_) => "extract",
            Self::DerefVar(_) => "deref_var",
            Self::DerefGlobal(_) => "deref_global",
            Self::DerefPtrAsArray(_) => "deref_ptr_as_array",
            Self::DerefArray(_) => "deref_array",
            Self::DerefStruct(_) => "deref_struct",
            Self::DerefBounded => "deref_bounded",
            Self::AddressFromDeref => "address_from_deref",
            Self::PackPointer => "pack_pointer",
            Self::UnpackPointer(_) => "unpack_pointer",
            Self::LoadDeref(_) => "load_deref",
            Self::StoreDeref(_) => "store_deref",
            Self::AtomicDeref(..) => "atomic_deref",
            Self::CopyDeref(_) => "copy_deref",
            Self::FillDeref(_) => "fill_deref",
            Self::GlobalAddress(_) => "global_address",
            Self::FindObject => "find_object",
            Self::FindShadow => "find_shadow",
            Self::LoadArg(_) => "load_arg",
            Self::ArgPointer(..) => "arg_pointer",
            Self::Barrier(..) => "barrier",
            Self::Fence(_) => "fence",
            Self::ReportUnreachable => "report_unreachable",
            Self::LoopHeader => "loop_header",
            Self::InLoop => "in_loop",
            Self::Print => "print",
            Self::ReportAssert => "report_assert",
            Self::Clock => "clock",
            Self::Collective(Collective::Broadcast) => "broadcast",
            Self::Collective(Collective::Reduce(_)) => "reduce",
            Self::Collective(Collective::InclusiveScan(_)) => "inclusive_scan",
            Self::Collective(Collective::ExclusiveScan(_)) => "exclusive_scan",
            Self::SubGroup(SubGroupOp::Ballot) => "sub_group.ballot",
            Self::SubGroup(SubGroupOp::Shuffle) => "sub_group.shuffle",
            Self::SubGroup(SubGroupOp::Reduce(_)) => "sub_group.reduce",
            Self::SubGroup(SubGroupOp::ClusteredReduce(_)) => "sub_group.clustered_reduce",
            Self::SubGroup(SubGroupOp::InclusiveScan(_)) => "sub_group.inclusive_scan",
            Self::SubGroup(SubGroupOp::ExclusiveScan(_)) => "sub_group.exclusive_scan",
            Self::Call(_) => "call",
            Self::CallResult(_) => "call_result",
            Self::LoadReg(_) => "load_reg",
            Self::StoreReg(_) => "store_reg",
            Self::Save(_) => "save",
            Self::Restore(_) => "restore",
            Self::SaveIntermediate(_) => "save_intermediate",
            Self::RestoreIntermediate(_) => "restore_intermediate",
        };
        fixed.to_owned()
    }
}

/// The attributes of `op`, apart from a function or module variable that it names.
pub(super) fn write_attributes(op: Op) -> AttributeWriter {
    let list = AttributeWriter::default();
    let with_fence = |list: AttributeWriter, fence: Fence| {
        list.flags(fence.spaces).put("order", fence.order).put("scope", fence.scope)
    };
    let list = match op {
        Op::Convert(conversion) => {
            let usual = Conversion::new(conversion.from, conversion.to).rounding;
            let rounding = Some(conversion.rounding).filter(|&rounding| rounding != usual);
            list.put_some("round", rounding).flag("saturate", conversion.saturate)
        }
        Op::Collective(which) => list.put_some("op", which.combiner()),
        Op::SubGroup(which) => list.put_some("op", which.combiner()),
        Op::Image(_, shape) => list.put("shape", shape),
        Op::Texture(lookup) => list
            .put("shape", lookup.shape)
            .flag("integer", lookup.is_integer)
            .flag("gradients", lookup.has_gradients)
            .flag("compare", lookup.compares),
        Op::Extract(index) => list.put("index", index),
        Op::Probe(which) => probe::write(which, list),
        Op::CallResult(index) | Op::Undefined(index) => list.put("index", index),
        Op::DerefVar(var) => list.put("var", var.index()),
        Op::DerefPtrAsArray(stride) | Op::DerefArray(stride) => list.put("stride", stride),
        Op::DerefStruct(offset) | Op::LoadArg(offset) => list.put("offset", offset),
        Op::ArgPointer(space, offset) => list.put("space", space).put("offset", offset),
        Op::UnpackPointer(spaces) => list.flags(spaces),
        Op::AtomicDeref(_, atomic) | Op::Atomic(_, _, atomic) => {
            list.put("op", atomic.op).put("order", atomic.order).put("scope", atomic.scope)
        }
        Op::Barrier(waiting, fence) => with_fence(list.put("wait", waiting), fence),
        Op::Fence(fence) => with_fence(list, fence),
        Op::LoadReg(reg) | Op::StoreReg(reg) => list.put("reg", reg.index()),
        Op::Save(slot) | Op::Restore(slot) => {
            list.put("slot", slot.index).flag("uniform", slot.uniform)
        }
        Op::SaveIntermediate(at) | Op::RestoreIntermediate(at) => {
            list.put("word", at.word).flag("checks", at.is_for_checks)
        }
        _ => list,
    };
    match op.access() {
        Some(access) => list.put("align", access.align()).flags(access.flags),
        None => list,
    }
}

/// The operation of this name, unless it is unknown or names a function or module variable.
pub(super) fn read_op(name: &str, list: &mut Attributes<'_>) -> Parsed<Option<Op>> {
    let reg = |list: &mut Attributes<'_>| Ok(Reg::from_bits(list.get("reg")?));
    let slot = |list: &mut Attributes<'_>| {
        Ok(Slot { index: list.get("slot")?, uniform: list.flag("uniform") })
    };
    let intermediate = |list: &mut Attributes<'_>| {
        Ok(Intermediate { word: list.get("word")?, is_for_checks: list.flag("checks") })
    };
    Ok(Some(match name {
        "undefined" => Op::Undefined(list.get("index")?),
        "vec" => Op::Vec,
        "extract" => Op::Extract(list.get("index")?),
        "deref_var" => Op::DerefVar(Var::from_bits(list.get("var")?)),
        "deref_ptr_as_array" => Op::DerefPtrAsArray(list.get("stride")?),
        "deref_array" => Op::DerefArray(list.get("stride")?),
        "deref_struct" => Op::DerefStruct(list.get("offset")?),
        "deref_bounded" => Op::DerefBounded,
        "address_from_deref" => Op::AddressFromDeref,
        "pack_pointer" => Op::PackPointer,
        "unpack_pointer" => Op::UnpackPointer(list.flags()),
        "load_deref" => Op::LoadDeref(read_access(list)?),
        "store_deref" => Op::StoreDeref(read_access(list)?),
        "atomic_deref" => Op::AtomicDeref(read_access(list)?, read_atomic(list)?),
        "copy_deref" => Op::CopyDeref(read_access(list)?),
        "fill_deref" => Op::FillDeref(read_access(list)?),
        "find_object" => Op::FindObject,
        "find_shadow" => Op::FindShadow,
        "load_arg" => Op::LoadArg(list.get("offset")?),
        "arg_pointer" => Op::ArgPointer(list.get("space")?, list.get("offset")?),
        "barrier" => Op::Barrier(list.get("wait")?, read_fence(list)?),
        "fence" => Op::Fence(read_fence(list)?),
        "report_unreachable" => Op::ReportUnreachable,
        "loop_header" => Op::LoopHeader,
        "in_loop" => Op::InLoop,
        "print" => Op::Print,
        "report_assert" => Op::ReportAssert,
        "clock" => Op::Clock,
        "broadcast" => Op::Collective(Collective::Broadcast),
        "reduce" => Op::Collective(Collective::Reduce(list.get("op")?)),
        "inclusive_scan" => Op::Collective(Collective::InclusiveScan(list.get("op")?)),
        "exclusive_scan" => Op::Collective(Collective::ExclusiveScan(list.get("op")?)),
        "sub_group.ballot" => Op::SubGroup(SubGroupOp::Ballot),
        "sub_group.shuffle" => Op::SubGroup(SubGroupOp::Shuffle),
        "sub_group.reduce" => Op::SubGroup(SubGroupOp::Reduce(list.get("op")?)),
        "sub_group.clustered_reduce" => Op::SubGroup(SubGroupOp::ClusteredReduce(list.get("op")?)),
        "sub_group.inclusive_scan" => Op::SubGroup(SubGroupOp::InclusiveScan(list.get("op")?)),
        "sub_group.exclusive_scan" => Op::SubGroup(SubGroupOp::ExclusiveScan(list.get("op")?)),
        "call_result" => Op::CallResult(list.get("index")?),
        "load_reg" => Op::LoadReg(reg(list)?),
        "store_reg" => Op::StoreReg(reg(list)?),
        "save" => Op::Save(slot(list)?),
        "restore" => Op::Restore(slot(list)?),
        "save_intermediate" => Op::SaveIntermediate(intermediate(list)?),
        "restore_intermediate" => Op::RestoreIntermediate(intermediate(list)?),
        _ => return read_family(name, list),
    }))
}

/// The operations whose names are made from their attributes.
fn read_family(name: &str, list: &mut Attributes<'_>) -> Parsed<Option<Op>> {
    let space = |prefix: &str| name.strip_prefix(prefix)?.parse().ok();
    let kinds = name.split_once('2').and_then(|(a, b)| Some((a.parse().ok()?, b.parse().ok()?)));
    Ok(if let Ok(alu) = name.parse() {
        Some(Op::Alu(alu))
    } else if let Some((from, to)) = kinds {
        let usual = Conversion::new(from, to);
        let rounding = list.optional("round")?.unwrap_or(usual.rounding);
        Some(Op::Convert(Conversion { rounding, saturate: list.flag("saturate"), ..usual }))
    } else if let Some(builtin) = name.strip_prefix("builtin.") {
        builtin.parse().ok().map(Op::Builtin)
    } else if let Some(op) = name.strip_prefix("image.").and_then(|op| op.parse().ok()) {
        Some(Op::Image(op, list.get("shape")?))
    } else if let Some(op) = name.strip_prefix("texture.").and_then(|op| op.parse().ok()) {
        Some(Op::Texture(Lookup {
            op,
            shape: list.get("shape")?,
            is_integer: list.flag("integer"),
            has_gradients: list.flag("gradients"),
            compares: list.flag("compare"),
        }))
    } else if let Some(note) = name.strip_prefix("note.") {
        note.parse().ok().map(Op::Note)
    } else if let Some(name) = name.strip_prefix("probe.") {
        probe::read(name, list)?.map(Op::Probe)
    } else if let Some(space) = space("load_") {
        Some(Op::Load(space, read_access(list)?))
    } else if let Some(space) = space("store_") {
        Some(Op::Store(space, read_access(list)?))
    } else if let Some(space) = space("atomic_") {
        Some(Op::Atomic(space, read_access(list)?, read_atomic(list)?))
    } else {
        let known = system_values().find(|known| system_value_name(known.1, known.2) == name);
        known.map(|known| Op::System(known.0))
    })
}

fn read_access(list: &mut Attributes<'_>) -> Parsed<Access> {
    Ok(Access::aligned(list.get("align")?).with(list.flags()))
}

fn read_atomic(list: &mut Attributes<'_>) -> Parsed<Atomic> {
    Ok(Atomic { op: list.get("op")?, order: list.get("order")?, scope: list.get("scope")? })
}

fn read_fence(list: &mut Attributes<'_>) -> Parsed<Fence> {
    Ok(Fence { spaces: list.flags(), order: list.get("order")?, scope: list.get("scope")? })
}
