//! Lets pointers flow through phis as pointers.
//!
//! A pointer variable holds packed bits, so promoting it gives phis of those. Unpacking before the
//! phi instead of after it meets the packing, and the pointer keeps its space and its object.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{Cfg, defining_blocks};
use trefoil_nir::{Block, Builder, Function, Op, Spaces, Type, Value, rewrite};

/// Turns `unpack_pointer(phi(a, b))` into `phi(unpack_pointer(a), unpack_pointer(b))`.
pub fn unpack_pointer_phis(func: &mut Function) -> bool {
    let unpacks_phi = |inst| {
        matches!(func.op(inst), Op::UnpackPointer(_)) && func.op(func.args(inst)[0]) == Op::Phi
    };
    if !func.insts().any(unpacks_phi) {
        return false;
    }
    func.sort_blocks();
    let (cfg, homes) = (Cfg::new(func), defining_blocks(func));
    let mut twins: FxHashMap<(Value, Spaces), Value> = FxHashMap::default();
    let mut unfilled: Vec<(Value, Spaces)> = Vec::new();
    let mut twin = |b: &Builder<'_>, bits: Value, spaces, unfilled: &mut Vec<_>| {
        (b.op(bits) == Op::Phi && homes[bits] != Block::ENTRY).then(|| {
            *twins.entry((bits, spaces)).or_insert_with(|| {
                unfilled.push((bits, spaces));
                b.add_phi(homes[bits], Type::POINTER)
            })
        })
    };
    rewrite(func, |b, inst| match b.op(inst) {
        Op::UnpackPointer(spaces) => twin(b, b.arg(inst, 0), spaces, &mut unfilled),
        _ => None,
    });

    // Twins get their arguments in the order in which they were added to their blocks.
    let b = &Builder::new(func);
    let mut filled = 0;
    while let Some(&(phi, spaces)) = unfilled.get(filled) {
        let block = homes[phi];
        let position = b.func().blocks[block].phis.iter().position(|&other| other == phi);
        for &source in cfg.predecessors(block) {
            b.edit_terminator(source, |terminator| {
                for edge in terminator.edges_to_mut(block) {
                    let bits = edge.args[position.expect("a phi is in its block")];
                    let pointer = twin(b, bits, spaces, &mut unfilled);
                    edge.args.push(pointer.unwrap_or_else(|| b.unpack_pointer(spaces, bits)));
                }
            });
        }
        filled += 1;
    }
    filled > 0
}
