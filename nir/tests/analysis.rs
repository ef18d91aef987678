//! Dominators, loops, execution order and divergence, on graphs small enough to work out by eye.

use trefoil_nir::analysis::{ControlFlow, Divergence, execution_order};
use trefoil_nir::{Block, EntityRef, Function, Module};

fn function(body: &str) -> Function {
    let module: Module = format!("nir 1 fn @f {{ {body} }}").parse().unwrap();
    module.validate().unwrap();
    module.functions.into_iter().next().unwrap().1
}

fn numbers<'b>(blocks: impl IntoIterator<Item = &'b Block>) -> Vec<usize> {
    blocks.into_iter().map(|block| block.index()).collect()
}

/// Two nested loops, with an exit from both at once that comes early in the text.
const NESTED: &str = "
    b0(%c: 1): jump b1
    b1: branch %c, b2, b6
    b2: branch %c, b3, b4
    b3: jump b6
    b4: branch %c, b2, b5
    b5: jump b1
    b6: return";

#[test]
fn dominators_and_loops_of_a_nest() {
    let ControlFlow { dominators, loops, .. } = ControlFlow::new(&function(NESTED));
    let parents: Vec<_> =
        (1..7).map(|block| dominators.parent(Block::new(block)).unwrap()).collect();
    assert_eq!(numbers(&parents), [0, 1, 2, 2, 4, 1]);
    assert!(dominators.dominates(Block::new(2), Block::new(5)));
    assert!(!dominators.dominates(Block::new(2), Block::new(6)));
    let found: Vec<_> =
        loops.iter().map(|(_, data)| (numbers(&data.blocks), data.parent.is_some())).collect();
    assert_eq!(found, [(vec![2, 4], true), (vec![1, 2, 4, 5], false)]);
}

#[test]
fn loops_are_contiguous_in_execution_order() {
    assert_eq!(
        numbers(&execution_order(&ControlFlow::new(&function(NESTED)))),
        [0, 1, 2, 4, 5, 3, 6]
    );
}

#[test]
fn a_cycle_with_two_entries_is_no_loop() {
    let func =
        function("b0(%c: 1): branch %c, b1, b2  b1: jump b2  b2: branch %c, b1, b3  b3: return");
    assert_eq!(ControlFlow::new(&func).loops.iter().count(), 0);
    assert!(func.validate_engine_form().is_err());
}

/// Whether each phi varies, and where lanes may wait during each block.
fn divergence(body: &str) -> (Vec<bool>, Vec<Vec<usize>>) {
    let func = function(body);
    func.validate_engine_form().unwrap();
    let divergence = Divergence::of_work_group(&func);
    let phis = func.blocks.values().flat_map(|block| &block.phis);
    let waiting = func.blocks.keys().map(|block| numbers(divergence.waiting(block)));
    (phis.map(|&phi| divergence.is_varying(phi)).collect(), waiting.collect())
}

#[test]
fn a_uniform_branch_inside_a_divergent_one_stays_uniform() {
    let (varying, waiting) = divergence(
        "b0: %id: 32 = local_id.x  %n: 32 = work_dim  %own: 1 = ult %id, 3:32  %all: 1 = ult %n, 3:32
             branch %own, b1, b4(0:32)
         b1: branch %all, b2, b3(1:32)
         b2: jump b3(2:32)
         b3(%inner: 32): jump b4(%inner)
         b4(%outer: 32): return",
    );
    assert_eq!(varying, [false, true]);
    assert_eq!(waiting, [vec![], vec![4], vec![4], vec![4], vec![]]);
}

#[test]
fn a_counter_is_uniform_in_a_loop_that_lanes_leave_apart_but_not_after_it() {
    let (varying, waiting) = divergence(
        "b0: %id: 32 = local_id.x  jump b1(0:32)
         b1(%k: 32): %more: 1 = ult %k, %id  branch %more, b2, b3(%k)
         b2: %next: 32 = iadd %k, 1:32  jump b1(%next)
         b3(%last: 32): return",
    );
    assert_eq!(varying, [false, true]);
    assert_eq!(waiting, [vec![], vec![3], vec![3], vec![]]);
}
