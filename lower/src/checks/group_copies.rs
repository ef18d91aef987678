//! Asynchronous copies, as the checks need them.
//!
//! For `async-copy`, the runtime hears of each copy, each wait and each work-item's end, and in such
//! a kernel of each access that could touch a copy's bytes. Other kernels are left alone.

use trefoil_nir::{
    Access, AccessFlags, AluOp, AtomicOp, Builder, Builtin, CopyStep, FuncId, Module, Note, Op,
    Probe, Reg, Rewrite, Space, Terminator, Type, Usage, Value, rewrite,
};

use super::Operands;
use crate::Checks;
use crate::builtins::{copy_element, for_each_share, group_size, local_linear_id};
use crate::form::registers_to_ssa;

/// A longer list of events is taken for a wrong count, and only this many are read.
const MOST_EVENTS: u32 = 1 << 12;

/// Expands each copy, if one of `checks` cares how.
pub fn mark_group_copies(module: &mut Module, checks: Checks) -> bool {
    if !checks.intersects(Checks::ASYNC_COPIES | Checks::RACE | Checks::UNINIT) {
        return false;
    }
    let is_followed = checks.contains(Checks::ASYNC_COPIES);
    let functions = of_kernels_with(module, Op::Builtin(Builtin::GroupCopy));
    for &id in &functions {
        let mut is_padded = false;
        rewrite(&mut module.functions[id], |b, inst| match (b.op(inst), &b.args(inst)[..]) {
            (Op::Note(Note::PaddedCopy), _) => {
                is_padded = true;
                Rewrite::Remove
            }
            (Op::Builtin(Builtin::GroupCopy), args) => {
                expand(b, args, std::mem::take(&mut is_padded) && checks.contains(Checks::UNINIT));
                if is_followed {
                    let [to, from] = [args[0], args[1]].map(|pointer| b.pack_pointer(pointer));
                    b.probe(Probe::Copy(CopyStep::Ends), &[to, from]);
                    b.probe(Probe::Copy(CopyStep::Length), &args[2..4]);
                    b.probe(Probe::Copy(CopyStep::Strides), &args[4..]);
                }
                Rewrite::Remove
            }
            (Op::Note(Note::CopyEvent), &[event]) if is_followed => {
                start(b, event);
                Rewrite::Remove
            }
            (Op::Note(Note::WaitForEvents), &[list, count]) if is_followed => {
                wait(b, list, count);
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        });
        if is_followed && module.kernels.iter().any(|kernel| kernel.function == id) {
            module.functions[id].edit_terminators(|b, terminator| {
                if let Terminator::Return(_) = terminator {
                    b.probe(Probe::Copy(CopyStep::Exit), &[b.constant(Type::B64, 0); 2]);
                }
            });
        }
    }
    !functions.is_empty()
}

/// The functions that are reached by the kernels that reach an `op`.
fn of_kernels_with(module: &Module, op: Op) -> Vec<FuncId> {
    let has_op = |&id: &FuncId| {
        let func = &module.functions[id];
        func.insts().any(|inst| func.op(inst) == op)
    };
    let entries = module.kernels.iter().map(|kernel| kernel.function);
    let reaches_op =
        |&entry: &FuncId| module.call_order([entry]).unwrap_or_default().iter().any(has_op);
    module.call_order(entries.filter(reaches_op)).unwrap_or_default()
}

/// A work-item takes the share of one half a group away. With its own, which is most likely what it
/// wrote itself, a missing barrier before the copy would be no race.
fn expand(b: &Builder<'_>, args: &[Value], is_padded: bool) {
    let (own, items) = (local_linear_id(b), group_size(b));
    let ahead = b.iadd(own, b.ushr(items, 1));
    let first = b.select(b.ult(ahead, items), ahead, b.isub(ahead, items));
    let size = args[3];
    let padded = b.as_const(size).filter(|size| is_padded && [4, 8, 16, 32].contains(size));
    for_each_share(b, args, first, |to, from| match padded {
        Some(size) => copy_padded(b, [to, from], size as u32, args[0]),
        None => copy_element(b, to, from, size),
    });
}

/// Copies a vector of three components and its padding, which need not be initialised.
fn copy_padded(b: &Builder<'_>, [to, from]: [Value; 2], bytes: u32, destination: Value) {
    let access = Access::aligned(bytes).with(AccessFlags::COPY);
    let vector = b.load_deref(Type::scalar(8 * bytes / 4).with_components(4), from, access);
    let stored = b.select(b.is_in_space(destination, Space::Global), b.swizzle(vector, 0..3), 0);
    b.probe(Probe::Use(Usage::Store), &[stored]);
    b.store_deref(to, vector, access);
}

/// Turns the instruction that only hands an event on into the probe that gives a real one.
fn start(b: &Builder<'_>, event: Value) {
    if let Some(operands) = b.as_alu::<2>(event, AluOp::IOr) {
        b.edit(|func| {
            func.redefine(event, Op::Probe(Probe::Copy(CopyStep::Start)), Type::B64, &operands)
        });
    }
}

fn wait(b: &Builder<'_>, list: Value, count: Value) {
    let zero = b.constant(Type::B64, 0);
    let count = b.imin(count, MOST_EVENTS);
    let step = |[index]: [Value; 1]| {
        let event =
            b.load_deref(Type::B64, b.deref_ptr_as_array(list, index, 8), Access::aligned(8));
        b.probe(Probe::Copy(CopyStep::Wait), &[event, zero]);
        [b.iadd(index, 1)]
    };
    b.while_loop([zero], |[index]| b.ilt(index, count), step);
}

/// Tells the runtime of the accesses to local and global memory, in kernels that have copies.
///
/// Most come between a wait and the next copy. So where one function has all of those, it keeps a
/// bit for each event that it has yet to wait for, modulo 64, and only calls while one is set.
pub fn probe_near_copies(module: &mut Module) -> bool {
    let functions = of_kernels_with(module, Op::Probe(Probe::Copy(CopyStep::Start)));
    let has_events = |id: &FuncId| {
        let func = &module.functions[*id];
        let concerns_event =
            |op| matches!(op, Op::Probe(Probe::Copy(CopyStep::Start | CopyStep::Wait)));
        func.insts().any(|inst| concerns_event(func.op(inst)))
    };
    let with_events: Vec<_> = functions.iter().copied().filter(has_events).collect();
    for &id in &functions {
        let sees_all = with_events == [id] && module.kernels.iter().any(|it| it.function == id);
        let func = &mut module.functions[id];
        let pending = sees_all.then(|| func.registers.push(Type::B64));
        rewrite(func, |b, inst| {
            let bit_of = |event| b.ishl(b.constant(Type::B64, 1), event);
            match (b.op(inst), pending) {
                (Op::Probe(Probe::Copy(CopyStep::Start)), Some(pending)) => {
                    b.append(inst);
                    b.store_reg(pending, b.ior(b.load_reg(pending), bit_of(inst)));
                    return Rewrite::Remove;
                }
                (Op::Probe(Probe::Copy(CopyStep::Wait)), Some(pending)) => {
                    let others = b.inot(bit_of(b.arg(inst, 0)));
                    b.store_reg(pending, b.iand(b.load_reg(pending), others));
                }
                _ => probe_access(b, inst, pending),
            }
            Rewrite::Keep
        });
        registers_to_ssa(func);
    }
    !functions.is_empty()
}

/// Does nothing unless `inst` is an access to local or global memory.
fn probe_access(b: &Builder<'_>, inst: Value, pending: Option<Reg>) {
    let Some(at) = Operands::of(b, inst) else { return };
    let tag = match at.space {
        Space::Global => 0,
        Space::Local => (Space::Local as u64) << Space::TAG_SHIFT,
        _ => return,
    };
    let reads = match b.op(inst) {
        Op::Atomic(_, _, atomic) => atomic.op == AtomicOp::Load,
        _ => at.data.is_empty(),
    };
    let probe = || {
        let pointer = b.iadd(b.iadd(at.base, tag), at.offset);
        let bytes = b.constant(Type::B64, at.ty.bytes().into());
        b.probe(
            Probe::Copy(if reads { CopyStep::Read } else { CopyStep::Write }),
            &[pointer, bytes],
        );
    };
    match pending {
        Some(pending) => b.if_then(b.ine(b.load_reg(pending), 0), probe),
        None => probe(),
    }
}
