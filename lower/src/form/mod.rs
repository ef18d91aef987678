//! Passes that give control flow and SSA the shapes that other passes and the engines rely on.

mod closed_loops;
mod dispatcher;
mod loops;
mod reducible;
mod registers;

use trefoil_nir::analysis::{ControlFlow, execution_order};
use trefoil_nir::{Builder, Function, Op, Terminator, Type, Values};

pub use closed_loops::close_loops;
pub use dispatcher::add_dispatcher;
pub use loops::{funnel, simplify_loops};
pub use reducible::make_reducible;
pub use registers::{localize_derefs, move_to_registers, registers_to_ssa};

use crate::opt::remove_dead_code;

/// Brings a function into the form that [`Function::validate_engine_form`] describes.
pub fn to_engine_form(func: &mut Function) -> bool {
    registers_to_ssa(func);
    make_reducible(func);
    loops::give_endless_loops_an_exit(func);
    unify_exits(func);
    simplify_loops(func);
    close_loops(func);
    remove_dead_code(func);
    func.reorder_blocks(&execution_order(&ControlFlow::new(func)));
    func.compact();
    debug_assert_eq!(func.validate_engine_form().map_err(|error| error.to_string()), Ok(()));
    true
}

/// Leaves one block that returns. A work-item that reaches `unreachable` reports it, and returns.
fn unify_exits(func: &mut Function) {
    func.sort_blocks();
    let leaves = func.blocks.iter().filter(|(_, data)| data.terminator.edges().is_empty());
    let leaves: Vec<_> =
        leaves.map(|(block, data)| (block, data.terminator.clone(), data.loc)).collect();
    if let [(_, Terminator::Return(_), _)] = leaves[..] {
        return;
    }
    let types = func.results.clone();
    let b = &Builder::new(func);
    let exit = b.add_block();
    for (block, terminator, loc) in leaves {
        b.switch_to(block);
        b.set_loc(loc);
        let results = if let Terminator::Return(results) = terminator {
            results
        } else {
            b.emit(Op::ReportUnreachable, Type::VOID, &[]);
            types.iter().map(|&ty| b.constant(ty, 0)).collect()
        };
        b.jump(exit, &results);
    }
    b.switch_to(exit);
    b.ret(&types.iter().map(|&ty| b.add_phi(exit, ty)).collect::<Values>());
}
