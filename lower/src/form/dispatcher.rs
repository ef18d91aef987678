//! Leads the edges to several blocks through one, which remembers where each was going.

use rustc_hash::FxHashMap;
use trefoil_nir::{Block, Builder, Edge, Function, Loc, Terminator, Type, Values};

/// Redirects the edges from `sources` to any of `targets`. The new block takes the number of a
/// target, and then arguments for the phis of all of them.
pub fn add_dispatcher(func: &mut Function, sources: &[Block], targets: &[Block]) {
    let mut slots = Slots::default();
    for &target in targets {
        let first = slots.types.len();
        slots.types.extend(func.types_of(&func.blocks[target].phis));
        slots.of_targets.push((first..slots.types.len()).collect());
    }
    dispatch(func, sources, targets, &slots);
}

/// Like [`add_dispatcher`], but the targets share the new block's phis, so that an edge need not
/// pass something for every target. Only for lowered code, where a pointer is just its bits.
pub fn add_narrow_dispatcher(func: &mut Function, sources: &[Block], targets: &[Block]) {
    let mut slots = Slots::default();
    // The slot for a target's first phi of a type, for its second, and so on.
    let mut shared: FxHashMap<(Type, usize), usize> = FxHashMap::default();
    for &target in targets {
        let mut counts: FxHashMap<Type, usize> = FxHashMap::default();
        let mut own = Vec::new();
        for ty in func.types_of(&func.blocks[target].phis) {
            let count = counts.entry(ty).or_default();
            let slot = *shared.entry((ty, *count)).or_insert(slots.types.len());
            if slot == slots.types.len() {
                slots.types.push(ty);
            }
            *count += 1;
            own.push(slot);
        }
        slots.of_targets.push(own);
    }
    dispatch(func, sources, targets, &slots);
}

/// The dispatcher's phis after its selector.
#[derive(Default)]
struct Slots {
    types: Vec<Type>,
    /// For each target, the slot of each of its phis.
    of_targets: Vec<Vec<usize>>,
}

fn dispatch(func: &mut Function, sources: &[Block], targets: &[Block], slots: &Slots) {
    let numbers: FxHashMap<Block, usize> = targets.iter().copied().zip(0..).collect();
    let b = &Builder::new(func);
    let dispatcher = b.add_block();
    for &source in sources {
        b.edit_terminator(source, |terminator| {
            for edge in terminator.edges_mut() {
                let Some(&number) = numbers.get(&edge.target) else { continue };
                let mut args = Values::from_elem(b.constant(Type::B32, number as u64), 1);
                args.extend(slots.types.iter().map(|&ty| b.constant(ty, 0)));
                for (&slot, &arg) in slots.of_targets[number].iter().zip(&edge.args) {
                    args[1 + slot] = arg;
                }
                *edge = Edge::new(dispatcher, &args);
            }
        });
    }

    b.switch_to(dispatcher);
    b.set_loc(Loc::NONE);
    let selector = b.add_phi(dispatcher, Type::B32);
    let phis: Values = slots.types.iter().map(|&ty| b.add_phi(dispatcher, ty)).collect();
    let onward = |(&target, own): (&Block, &Vec<usize>)| Edge {
        target,
        args: own.iter().map(|&slot| phis[slot]).collect(),
    };
    b.terminate(Terminator::Switch {
        selector,
        cases: (0..targets.len() as u64 - 1).collect(),
        edges: targets.iter().zip(&slots.of_targets).map(onward).collect(),
    });
}
