//! The checks that need no memory of earlier events: each is a test in plain IR, which vectorises,
//! and a branch to a report.
//!
//! They are added before built-ins are expanded or anything is optimised. So they see the source's
//! own operations, and one that is folded away leaves its test behind.

mod groups;
mod indices;
mod numbers;
mod texels;

use rustc_hash::FxHashMap;
use trefoil_nir::{
    Builder, Fault, Formula, Function, Global, GlobalId, Note, Op, Operand, PrimaryMap, Probe,
    Rewrite, Type, Value, rewrite,
};

use crate::Checks;

/// The checks that read a note.
fn readers(note: Note) -> Checks {
    match note {
        Note::Length | Note::InImage => Checks::INDEX,
        Note::ExactAlignment => Checks::MISALIGNED,
        Note::Signed => Checks::OVERFLOW,
        Note::Unchecked => numbers::ALL,
        Note::Computed => Checks::NAN,
        Note::Declared | Note::PaddedCopy => Checks::UNINIT,
        Note::CopyEvent | Note::WaitForEvents => Checks::ASYNC_COPIES,
        _ => Checks::SUB_GROUPS,
    }
}

/// Removes the notes that none of `checks` reads, so that they cannot change what later passes do.
pub fn remove_unread_notes(func: &mut Function, checks: Checks) -> bool {
    let mut changed = false;
    for block in func.blocks.keys() {
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        let count = insts.len();
        insts.retain(|&inst| match func.op(inst) {
            Op::Note(note) => checks.intersects(readers(note)),
            _ => true,
        });
        changed |= insts.len() != count;
        func.blocks[block].insts = insts;
    }
    changed
}

/// Adds the tests, and leaves no note.
pub fn test_for_faults(
    func: &mut Function,
    checks: Checks,
    globals: &PrimaryMap<GlobalId, Global>,
) -> bool {
    if !checks.intersects(Checks::INDEX | Checks::SUB_GROUPS | numbers::ALL) {
        return remove_unread_notes(func, Checks::empty());
    }
    let notes = Notes::of(func);
    let stored = groups::stored_results(func, checks);
    rewrite(func, |b, inst| {
        if checks.contains(Checks::INDEX) {
            indices::test(b, inst, &notes, globals);
            texels::test(b, inst, &notes);
        }
        if checks.contains(Checks::SUB_GROUPS) {
            groups::test(b, inst, &stored);
        }
        if let Op::Note(note) = b.op(inst) {
            if note == Note::Computed && checks.contains(Checks::NAN) {
                numbers::test_computed(b, &b.args(inst));
            }
            return Rewrite::Remove;
        }
        if !numbers::is_tested(b, inst, checks, &notes) {
            return Rewrite::Keep;
        }
        // These tests need the result, so the instruction goes first.
        b.append(inst);
        numbers::test(b, inst, checks, &notes);
        Rewrite::Remove
    });
    true
}

/// A function's notes, by the value that each is about.
struct Notes(FxHashMap<(Note, Value), Value>);

impl Notes {
    fn of(func: &Function) -> Self {
        let mut notes = FxHashMap::default();
        for inst in func.insts() {
            if let (Op::Note(note), Some(&subject)) = (func.op(inst), func.args(inst).first()) {
                notes.insert((note, subject), inst);
            }
        }
        Self(notes)
    }

    fn find(&self, note: Note, subject: Value) -> Option<Value> {
        self.0.get(&(note, subject)).copied()
    }

    fn has(&self, note: Note, subject: Value) -> bool {
        self.find(note, subject).is_some()
    }
}

/// Whether any component of `truths` holds.
fn any(b: &Builder<'_>, truths: Value) -> Value {
    b.components(truths).into_iter().reduce(|any, one| b.ior(any, one)).unwrap_or(truths)
}

/// The component of `value` at the first place where `truths` holds.
fn first_where(b: &Builder<'_>, truths: Value, value: Value) -> Value {
    let mut pairs = b.components(truths).into_iter().zip(b.components(value)).rev();
    let last = pairs.next().map_or(value, |(_, component)| component);
    pairs.fold(last, |later, (holds, component)| b.select(holds, component, later))
}

/// Reports `fault` where any of `is_faulty` holds. `operands` are only computed there, and may
/// have a component for each truth.
fn report_if(
    b: &Builder<'_>,
    is_faulty: Value,
    (fault, formula): (Fault, Formula),
    operands: impl FnOnce() -> [Operand; 2],
) {
    b.if_then(any(b, is_faulty), || {
        let operands = operands().map(|operand| match operand {
            Operand::Value(value) if b.ty(value).is_vector() => first_where(b, is_faulty, value),
            scalar => b.value(Type::B64, scalar),
        });
        b.probe(Probe::Fault(fault, formula), &operands);
    });
}
