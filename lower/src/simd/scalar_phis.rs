//! Splits the phis of vectors, which the JIT does not take.
//!
//! Arithmetic is scalar by now, but the data of an access is still a vector, and any pass that
//! reshapes the graph may have to give that a phi.

use trefoil_nir::{Function, Op, Value, Values};

/// Keeps the function in engine form.
pub fn split_phis(func: &mut Function) -> bool {
    let is_vector = |func: &Function, phi: &Value| func.ty(*phi).is_vector();
    if !func.blocks.values().flat_map(|block| &block.phis).any(|phi| is_vector(func, phi)) {
        return false;
    }
    func.edit_terminators(|b, terminator| {
        for edge in terminator.edges_mut() {
            edge.args = edge.args.iter().flat_map(|&arg| b.components(arg)).collect();
        }
    });
    for block in func.blocks.keys() {
        for phi in std::mem::take(&mut func.blocks[block].phis) {
            if !is_vector(func, &phi) {
                func.blocks[block].phis.push(phi);
                continue;
            }
            let ty = func.ty(phi);
            let parts: Values =
                (0..ty.components()).map(|_| func.add_phi(block, ty.element())).collect();
            func.redefine(phi, Op::Vec, ty, &parts);
            func.blocks[block].insts.insert(0, phi);
        }
    }
    true
}
