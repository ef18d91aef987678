//! The `index` check: a subscript past an array that lies inside a larger object.
//!
//! Only the subscripts that an access itself is written with are tested. So a pointer may point past
//! its array, and `(&tile[0][0])[i]` may walk over all rows, as much real code does.

use trefoil_nir::{Builder, Fault, Formula, Global, GlobalId, Note, Op, PrimaryMap, Value};

use super::{Notes, report_if};

pub(super) fn test(
    b: &Builder<'_>,
    inst: Value,
    notes: &Notes,
    globals: &PrimaryMap<GlobalId, Global>,
) {
    let args = b.args(inst);
    let (places, bytes) = match (b.op(inst), &args[..]) {
        (Op::LoadDeref(_) | Op::StoreDeref(_) | Op::AtomicDeref(..), &[.., place]) => {
            (vec![place], None)
        }
        (Op::CopyDeref(_), &[to, from, bytes]) => (vec![to, from], Some(bytes)),
        (Op::FillDeref(_), &[_, to, bytes]) => (vec![to], Some(bytes)),
        _ => return,
    };
    for mut place in places {
        while let op @ (Op::DerefArray(_) | Op::DerefStruct(_)) = b.op(place) {
            let parent = b.arg(place, 0);
            let length = notes.find(Note::Length, place).and_then(|it| b.as_const(b.arg(it, 1)));
            if let (Op::DerefArray(stride), Some(length)) = (op, length) {
                // The bounds check guards an array that is a whole variable.
                let is_variable = matches!(b.op(parent), Op::DerefGlobal(id)
                    if globals[id].size <= length.saturating_mul(stride.into()));
                if !is_variable {
                    test_index(b, b.arg(place, 1), length, bytes);
                }
            }
            place = parent;
        }
    }
}

/// `bytes` is the length of a copy or a fill, which accesses nothing if that is zero.
fn test_index(b: &Builder<'_>, index: Value, length: u64, bytes: Option<Value>) {
    // Most indices are extended from 32 bits, in which twice as many lanes fit a vector.
    let is_extended = matches!(b.op(index), Op::Convert(how) if how.is_resize())
        && b.ty(b.arg(index, 0)).bits() == 32;
    let is_narrow = is_extended && length <= i32::MAX as u64;
    let mut is_outside = b.ule(length, if is_narrow { b.arg(index, 0) } else { index });
    if let Some(bytes) = bytes {
        is_outside = b.iand(is_outside, b.ine(bytes, 0));
    }
    report_if(b, is_outside, (Fault::Index, Formula::Other), || [index.into(), length.into()]);
}
