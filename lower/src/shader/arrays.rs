//! Turns indirect indexing of small private arrays into selects, so that they become values.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::analysis::upper_bound;
use trefoil_nir::{Access, Builder, Function, Op, Rewrite, Type, Value, Values, Var, rewrite};

use crate::opt::{Facts, optimize};
use crate::pointers::constant_step;

/// The longest table of pointers that becomes selects, whatever the target.
const MOST_POINTERS: usize = 16;

/// Where a deref leads: `offset` plus each index times its stride, into a variable.
#[derive(Clone)]
struct Place {
    var: Var,
    offset: u64,
    indices: Vec<(Value, u64)>,
}

impl Place {
    /// Every offset inside the variable that an access of type `ty` may have.
    fn candidates(&self, func: &Function, ty: Type) -> impl Iterator<Item = u64> + use<> {
        let step = self.indices.iter().fold(0, |step, &(_, stride)| gcd(step, stride)).max(1);
        let end = (u64::from(func.variables[self.var].size) + 1).saturating_sub(ty.bytes().into());
        // The offset is negative where a constant index follows a larger, indirect one.
        let first = (self.offset as i64).rem_euclid(step as i64) as u64;
        (first..end).step_by(step as usize)
    }

    fn is_surely_inside(&self, func: &Function, ty: Type, facts: &Facts<'_>) -> bool {
        let reach = |&(index, stride): &(Value, u64)| {
            upper_bound(func, index, facts.group_size).saturating_mul(stride)
        };
        let last = self.indices.iter().map(reach).fold(self.offset, u64::saturating_add);
        last.saturating_add(ty.bytes().into()) <= func.variables[self.var].size.into()
    }
}

fn gcd(x: u64, y: u64) -> u64 {
    if y == 0 { x } else { gcd(y, x % y) }
}

/// Takes the variables whose accesses each choose among at most `most` places, and tables of pointers.
pub fn index_by_selects(func: &mut Function, most: u32, facts: &Facts<'_>) -> bool {
    if func.variables.is_empty() {
        return false;
    }
    func.sort_blocks();
    let mut places = pointer_tables(func);
    if most > 0 {
        places.extend(indirect_places(func, most as usize));
    }
    if places.is_empty() {
        return false;
    }
    let mut twins = FxHashMap::default();
    let changed = rewrite(func, |b, inst| {
        let (Op::LoadDeref(access) | Op::StoreDeref(access)) = b.op(inst) else {
            return Rewrite::Keep;
        };
        let mut args = b.args(inst);
        let Some(place) = args.pop().and_then(|deref| places.get(&deref)) else {
            return Rewrite::Keep;
        };
        let stored = args.pop();
        let ty = b.ty(stored.unwrap_or(inst));
        let step = |sum, &(index, stride): &(Value, u64)| b.iadd(sum, b.imul(index, stride));
        let offset = place.indices.iter().fold(b.constant(Type::B64, place.offset), step);
        if access.is_checked() && !place.is_surely_inside(&b.func(), ty, facts) {
            // A stray access still has to be reported. It goes to a twin, which holds nothing.
            let variable = b.func().variables[place.var].clone();
            let add_twin = || b.add_variable(&variable.name, variable.size, variable.align);
            let twin = *twins.entry(place.var).or_insert_with(add_twin);
            b.if_then(b.ult(variable.size.saturating_sub(ty.bytes()), offset), || {
                let deref = b.deref_array(b.deref_var(twin), offset, 1);
                b.emit(
                    b.op(inst),
                    b.ty(inst),
                    &stored.into_iter().chain([deref]).collect::<Values>(),
                );
            });
        }
        choose(b, place, offset, (ty, access), stored)
    });
    if changed {
        optimize(func, facts);
    }
    changed
}

fn choose(
    b: &Builder<'_>,
    place: &Place,
    offset: Value,
    (ty, access): (Type, Access),
    stored: Option<Value>,
) -> Rewrite {
    let candidates = place.candidates(&b.func(), ty);
    let mut loaded = b.constant(ty, 0);
    for candidate in candidates {
        let deref = b.deref_struct(b.deref_var(place.var), candidate as u32);
        let (old, is_chosen) = (b.load_deref(ty, deref, access), b.ieq(offset, candidate));
        match stored {
            Some(new) => b.store_deref(deref, b.select(is_chosen, new, old), access),
            None => loaded = b.select(is_chosen, old, loaded),
        }
    }
    stored.map_or(Rewrite::Replace(loaded), |_| Rewrite::Remove)
}

/// The indirect derefs into short arrays that pointers are read from, as those of descriptors are.
/// A pointer from a select keeps its bounds, where one from memory needs them looked up.
fn pointer_tables(func: &Function) -> FxHashMap<Value, Place> {
    let unpacked = func.insts().filter(|&inst| matches!(func.op(inst), Op::UnpackPointer(_)));
    let loads = unpacked.map(|inst| func.args(inst)[0]);
    let sources: Vec<_> = loads
        .filter(|&load| matches!(func.op(load), Op::LoadDeref(_)))
        .map(|load| func.args(load)[0])
        .collect();
    if sources.is_empty() {
        return FxHashMap::default();
    }
    let mut places = indirect_places(func, MOST_POINTERS);
    let mut tables: FxHashSet<_> =
        sources.iter().filter_map(|deref| Some(places.get(deref)?.var)).collect();
    // An indirect store, as to a stack, would be a select for every element.
    for store in func.insts().filter(|&inst| matches!(func.op(inst), Op::StoreDeref(_))) {
        if let Some(place) = places.get(&func.args(store)[1]) {
            tables.remove(&place.var);
        }
    }
    places.retain(|_, place| tables.contains(&place.var));
    places
}

/// The derefs with an indirect index, into variables that can then become values.
fn indirect_places(func: &Function, most: usize) -> FxHashMap<Value, Place> {
    let (mut places, mut kept) = (FxHashMap::<Value, Place>::default(), FxHashSet::default());
    for inst in func.insts() {
        let (op, args) = (func.op(inst), func.args(inst));
        if let Op::DerefVar(var) = op {
            places.insert(inst, Place { var, offset: 0, indices: Vec::new() });
        }
        for arg in args {
            let Some(mut place) = places.get(arg).cloned() else { continue };
            match (op, constant_step(func, inst)) {
                (_, Some(step)) => place.offset = place.offset.wrapping_add(step),
                (Op::DerefArray(stride), _) => place.indices.push((args[1], stride.into())),
                (Op::LoadDeref(access) | Op::StoreDeref(access), _) if !access.is_volatile() => {
                    let ty = func.ty(if args.len() == 2 { args[0] } else { inst });
                    let count = place.candidates(func, ty).take(most + 1).count();
                    if !place.indices.is_empty() && !(1..=most).contains(&count) {
                        kept.insert(place.var);
                    }
                    continue;
                }
                _ => {
                    kept.insert(place.var);
                    continue;
                }
            }
            places.insert(inst, place);
        }
    }
    places.retain(|_, place| !place.indices.is_empty() && !kept.contains(&place.var));
    places
}
