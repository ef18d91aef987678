//! The `sub-group-divergence` check: operations that need a whole sub-group and get a part, and
//! those that name a lane or a work-item that is not there.
//!
//! A work-group's collectives are made of barriers, which notice by themselves who is missing.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::{
    Axis, Builder, Collective, Fault, Formula, Function, Note, Op, SubGroupFunction, SubGroupOp,
    SystemValue, Type, Value,
};

use super::report_if;
use crate::Checks;

/// The values that are stored, as they are, through a pointer: at once, or by way of variables.
pub(super) fn stored_results(func: &Function, checks: Checks) -> FxHashSet<Value> {
    let mut stored: FxHashSet<Value> = FxHashSet::default();
    if !checks.contains(Checks::SUB_GROUPS) {
        return stored;
    }
    for block in func.blocks.values() {
        // A store in another block may be under a test of the lane.
        let (mut origins, mut variables) = (FxHashMap::default(), FxHashMap::default());
        for &inst in &block.insts {
            origins.insert(inst, inst);
            match (func.op(inst), func.args(inst)) {
                (Op::LoadDeref(_), &[place]) => {
                    if let Op::DerefVar(variable) = func.op(place)
                        && let Some(&Some(origin)) = variables.get(&variable)
                    {
                        origins.insert(inst, origin);
                    }
                }
                (Op::StoreDeref(_), &[value, place]) => match func.op(place) {
                    Op::DerefVar(variable) => {
                        variables.insert(variable, origins.get(&value).copied());
                    }
                    Op::DerefPtrAsArray(2..) => stored.extend(origins.get(&value)),
                    _ => variables.clear(),
                },
                (Op::Call(_), _) => variables.clear(),
                _ => {}
            }
        }
    }
    stored
}

pub(super) fn test(b: &Builder<'_>, inst: Value, stored: &FxHashSet<Value>) {
    match b.op(inst) {
        Op::Note(Note::WholeSubGroup) => {
            let (came, lanes) = (b.popcount(active_lanes(b)), b.u2u(64, present_lanes(b)));
            let fault = (Fault::PartOfSubGroup, Formula::Other);
            report_if(b, b.ult(came, lanes), fault, || [came.into(), lanes.into()]);
        }
        Op::Note(note) if let [result, number] = b.args(inst)[..] => {
            test_shuffle(b, note, number, stored.contains(&result));
        }
        Op::Collective(Collective::Broadcast) => {
            let id = b.vec(&b.args(inst)[1..]);
            let size = Axis::ALL.map(|axis| b.u2u(64, b.system(SystemValue::LocalSize(axis))));
            let size = b.vec(&size);
            let fault = (Fault::AbsentItem, Formula::Other);
            report_if(b, b.ule(size, id), fault, || [id.into(), size.into()]);
        }
        _ => {}
    }
}

fn test_shuffle(b: &Builder<'_>, note: Note, number: Value, is_stored: bool) {
    let own = || b.u2u(64, b.system(SystemValue::SubGroupLane));
    let size = || b.u2u(64, b.system(SystemValue::SubGroupSize));
    let number = || b.u2u(64, b.u2u(32, number));
    let around = |place| b.select(b.ult(place, b.imul(size(), 2)), b.urem(place, size()), place);
    let (lane, is_shift) = match note {
        Note::FromLane => (number(), false),
        Note::FromFlippedLane => (b.ixor(own(), number()), false),
        Note::FromEarlierLane => (b.isub(own(), number()), true),
        Note::FromLaterLane => (b.iadd(own(), number()), true),
        Note::FromEarlierLaneAround => (around(b.isub(b.iadd(own(), size()), number())), true),
        Note::FromLaterLaneAround => (around(b.iadd(own(), number())), true),
        _ => return,
    };
    let lanes = b.u2u(64, present_lanes(b));
    let is_present = b.ult(lane, lanes);
    let is_idle = b.ieq(b.iand(b.ushr(active_lanes(b), lane), 1), 0);
    // Scans and reductions shift past the end on purpose, and then leave out what they got.
    let is_absent = if is_shift && !is_stored {
        b.iand(is_present, is_idle)
    } else {
        b.ior(b.inot(is_present), is_idle)
    };
    report_if(b, is_absent, (Fault::AbsentLane, Formula::Other), || [lane.into(), lanes.into()]);
}

/// A bit for each lane that is here.
fn active_lanes(b: &Builder<'_>) -> Value {
    b.emit(Op::SubGroup(SubGroupOp::Ballot), Type::B64, &[b.constant(Type::BOOL, 1)])
}

/// How many lanes have a work-item.
fn present_lanes(b: &Builder<'_>) -> Value {
    b.sub_group(SubGroupFunction::GetSize, &[]).expect("it takes no operand")
}
