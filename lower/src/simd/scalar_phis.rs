//! Splits the phis of vectors, which the JIT does not take.
//!
//! Arithmetic is scalar by now, but the data of an access is still a vector, and any pass that
//! reshapes the graph may have to give that a phi.

use trefoil_nir::{Builder, Function, Op, Value, Values};

/// Keeps the function in engine form.
pub fn split_phis(func: &mut Function) -> bool {
    let is_vector = |func: &Function, phi: &Value| func.ty(*phi).is_vector();
    if !func.blocks.values().flat_map(|block| &block.phis).any(|phi| is_vector(func, phi)) {
        return false;
    }
    for block in func.blocks.keys() {
        let mut terminator = std::mem::take(&mut func.blocks[block].terminator);
        let b = Builder::new(func);
        b.switch_to(block);
        for edge in terminator.edges_mut() {
            let parts = |&arg: &Value| (0..b.ty(arg).components()).map(move |index| (arg, index));
            edge.args =
                edge.args.iter().flat_map(parts).map(|(arg, at)| b.extract(arg, at)).collect();
        }
        func.blocks[block].terminator = terminator;
    }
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
