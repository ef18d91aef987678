//! Makes an access to some components of a vector touch those alone.
//!
//! Compilers turn `p->w = a` into a load of the whole vector, an insertion and a store of the whole,
//! which would undo another work-item's store to `p->x`. They read `p->x` by loading all four.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::analysis::{Uses, origin};
use trefoil_nir::{
    Access, AluOp, Builder, Effects, Function, Op, Rewrite, SecondaryMap, Spaces, Value, Values,
    rewrite,
};

use crate::opt::remove_dead_code_but_notes;

/// Leaves private memory alone, where nobody else could notice.
pub fn narrow_component_accesses(func: &mut Function) -> bool {
    if !func.insts().any(|inst| is_shared_vector_load(func, inst)) {
        return false;
    }
    narrow_dynamic_extractions(func);
    let mut partly_used = narrow_stores(func);
    remove_dead_code_but_notes(func);
    let uses = Uses::new(func);
    for inst in func.insts().filter(|&inst| is_shared_vector_load(func, inst)) {
        let is_extract = |&user: &Value| matches!(func.op(user), Op::Extract(_));
        partly_used[inst] = (partly_used[inst] || !uses.is_unused(inst))
            && !uses.steers_or_is_returned(inst)
            && uses.users(inst).iter().all(is_extract);
    }
    narrow_loads(func, &uses, &partly_used);
    true
}

fn is_shared_vector_load(func: &Function, inst: Value) -> bool {
    matches!(func.op(inst), Op::LoadDeref(_))
        && func.ty(inst).is_vector()
        && !is_private(func, func.args(inst)[0])
}

fn is_private(func: &Function, mut place: Value) -> bool {
    loop {
        match func.op(place) {
            Op::DerefPtrAsArray(_)
            | Op::DerefArray(_)
            | Op::DerefStruct(_)
            | Op::AddressFromDeref => {
                place = func.args(place)[0];
            }
            op => return matches!(op, Op::DerefVar(_) | Op::UnpackPointer(Spaces::PRIVATE)),
        }
    }
}

/// Makes `(*p)[i]` load one component. That is done where the index is known, so nothing may be
/// written between the vector's load and there.
fn narrow_dynamic_extractions(func: &mut Function) {
    let mut extractions = FxHashMap::default();
    for block in func.blocks.values() {
        let mut recent_loads = FxHashSet::default();
        for &inst in &block.insts {
            match func.op(inst) {
                Op::LoadDeref(access) if !access.is_volatile() && !access.is_checked() => {
                    if is_shared_vector_load(func, inst) {
                        recent_loads.insert(inst);
                    }
                }
                op if op.effects().contains(Effects::WRITES) => recent_loads.clear(),
                _ => {
                    let found = Extraction::ending_at(func, inst);
                    if let Some(found) = found.filter(|it| recent_loads.contains(&it.vector)) {
                        extractions.insert(inst, found);
                    }
                }
            }
        }
    }
    if extractions.is_empty() {
        return;
    }
    rewrite(func, |b, inst| {
        let Extraction { vector, count } = *extractions.get(&inst)?;
        // The index may have been replaced, if it is such a component itself.
        let index = b.arg(b.arg(inst, 0), 0);
        let (access, size) = (b.op(vector).access()?, b.ty(inst).bytes());
        let index = b.select(b.ult(index, count as u64), index, 0);
        let place = b.deref_array(b.arg(vector, 0), b.u2u(64, index), size);
        Some(b.load_deref(b.ty(inst), place, access.at_offset(size)))
    });
    remove_dead_code_but_notes(func);
}

/// What [`Builder::extract_dynamic`] makes of the first `count` components of `vector`.
#[derive(Clone, Copy)]
struct Extraction {
    vector: Value,
    count: usize,
}

impl Extraction {
    fn ending_at(func: &Function, last: Value) -> Option<Self> {
        let [is_last, chosen, _] = func.as_alu(last, AluOp::Select)?;
        let [index, _] = func.as_alu(is_last, AluOp::IEq)?;
        let (vector, highest) = origin(func, (chosen, 0));
        // Three components are often loaded as four.
        let is_whole = matches!((highest + 1, func.ty(vector).components()), (3, 4))
            || highest + 1 == func.ty(vector).components();
        if !is_whole || highest == 0 || func.ty(last).is_vector() || func.ty(index).bits() < 8 {
            return None;
        }
        let mut rest = last;
        for at in (1..=highest).rev() {
            let [is_here, chosen, otherwise] = func.as_alu(rest, AluOp::Select)?;
            let [compared, position] = func.as_alu(is_here, AluOp::IEq)?;
            let fits = compared == index
                && func.as_const(position) == Some(at as u64)
                && origin(func, (chosen, 0)) == (vector, at);
            if !fits {
                return None;
            }
            rest = otherwise;
        }
        (origin(func, (rest, 0)) == (vector, 0)).then_some(Self { vector, count: highest + 1 })
    }
}

/// Says which loads fed such a store.
fn narrow_stores(func: &mut Function) -> SecondaryMap<Value, bool> {
    let mut fed_store = SecondaryMap::new();
    // The loads of vectors in this block since anything was written.
    let (mut recent, mut block) = (Vec::new(), None);
    rewrite(func, |b, inst| {
        if block.replace(b.block()) != Some(b.block()) {
            recent.clear();
        }
        if is_shared_vector_load(&b.func(), inst) {
            recent.push(inst);
        }
        if !b.op(inst).effects().contains(Effects::WRITES) || matches!(b.op(inst), Op::LoadDeref(_))
        {
            return Rewrite::Keep;
        }
        let loads = std::mem::take(&mut recent);
        let (Op::StoreDeref(access), &[new, place]) = (b.op(inst), &b.args(inst)[..]) else {
            return Rewrite::Keep;
        };
        let is_of_same_vector =
            |&old: &Value| b.ty(old) == b.ty(new) && is_same_place(&b.func(), place, b.arg(old, 0));
        let Some(old) = loads.into_iter().rfind(is_of_same_vector) else { return Rewrite::Keep };
        if !store_changes(b, [old, new], place, access) {
            return Rewrite::Keep;
        }
        fed_store[old] = true;
        Rewrite::Remove
    });
    fed_store
}

fn is_same_place(func: &Function, mut a: Value, mut b: Value) -> bool {
    while a != b {
        let (Some((&parent_a, rest_a)), Some((&parent_b, rest_b))) =
            (func.args(a).split_first(), func.args(b).split_first())
        else {
            return func.op(a) == func.op(b) && matches!(func.op(a), Op::DerefGlobal(_));
        };
        if func.op(a) != func.op(b) || !func.op(a).is_pure() || rest_a != rest_b {
            return false;
        }
        (a, b) = (parent_a, parent_b);
    }
    true
}

/// Stores the components in which `new` differs from `old`, unless that is all or none of them.
fn store_changes(b: &Builder<'_>, [old, new]: [Value; 2], place: Value, access: Access) -> bool {
    let (count, size) = (b.ty(old).components(), b.ty(old).element().bytes());
    let inserted = dynamic_insertion(&b.func(), old, new);
    if let Some((index, scalar)) = inserted {
        b.if_then(b.ult(index, count as u64), || {
            let component = b.deref_array(place, b.u2u(64, index), size);
            b.store_deref(component, scalar, access.at_offset(size));
        });
        return true;
    }
    let changed: Vec<_> =
        (0..count).filter(|&at| origin(&b.func(), (new, at)) != (old, at)).collect();
    if changed.is_empty() || changed.len() == count {
        return false;
    }
    for run in runs(&changed) {
        let offset = run[0] as u32 * size;
        let part = b.swizzle(new, run.iter().copied());
        b.store_deref(b.deref_struct(place, offset), part, access.at_offset(offset));
    }
    true
}

/// The index and the scalar, if `new` is what [`Builder::insert_dynamic`] makes of `old`.
fn dynamic_insertion(func: &Function, old: Value, new: Value) -> Option<(Value, Value)> {
    let insertion_at = |at: usize| {
        let [is_here, scalar, kept] = func.as_alu(origin(func, (new, at)).0, AluOp::Select)?;
        let [index, position] = func.as_alu(is_here, AluOp::IEq)?;
        let fits = !func.ty(scalar).is_vector()
            && func.ty(index).bits() >= 8
            && func.as_const(position) == Some(at as u64)
            && origin(func, (kept, 0)) == (old, at);
        fits.then_some((index, scalar))
    };
    let first = insertion_at(0)?;
    (1..func.ty(old).components()).all(|at| insertion_at(at) == Some(first)).then_some(first)
}

/// Divides increasing numbers into runs of neighbours, each as long as some vector.
fn runs(components: &[usize]) -> impl Iterator<Item = &[usize]> {
    let neighbours = components.chunk_by(|a, b| a + 1 == *b);
    neighbours.flat_map(|run| run.chunks(if run.len() == 8 { 8 } else { 4 }))
}

fn narrow_loads(func: &mut Function, uses: &Uses, partly_used: &SecondaryMap<Value, bool>) {
    rewrite(func, |b, inst| {
        let (Op::LoadDeref(access), true) = (b.op(inst), partly_used[inst]) else {
            return Rewrite::Keep;
        };
        let (ty, place) = (b.ty(inst), b.arg(inst, 0));
        let is_used =
            |at: &usize| uses.users(inst).iter().any(|&user| b.op(user) == Op::Extract(*at as u8));
        let used: Vec<_> = (0..ty.components()).filter(is_used).collect();
        if used.len() == ty.components() {
            return Rewrite::Keep;
        }
        let mut components = Values::from_elem(b.constant(ty.element(), 0), ty.components());
        for run in runs(&used) {
            let offset = run[0] as u32 * ty.element().bytes();
            let start = b.deref_struct(place, offset);
            let part = b.load_deref(ty.with_components(run.len()), start, access.at_offset(offset));
            components[run[0]..][..run.len()].copy_from_slice(&b.components(part));
        }
        Rewrite::Replace(b.vec(&components))
    });
}
