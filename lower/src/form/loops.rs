//! Gives each loop one way in and one way back.

use trefoil_nir::analysis::ControlFlow;
use trefoil_nir::{Block, Edge, Function, Terminator, Type};

/// Afterwards a header has two predecessors, a preheader and a latch, and both end in a jump.
pub fn simplify_loops(func: &mut Function) {
    func.sort_blocks();
    let ControlFlow { cfg, loops, .. } = ControlFlow::new(func);
    for (id, data) in loops.iter() {
        let sources = cfg.predecessors(data.header).iter();
        let (latches, entries): (Vec<_>, _) = sources.partition(|&&from| loops.contains(id, from));
        for sources in [latches, entries] {
            if !matches!(sources[..], [only] if func.blocks[only].terminator.selector().is_none()) {
                funnel(func, &sources, data.header);
            }
        }
    }
    func.sort_blocks();
}

/// Leads the edges from `sources` to `target` through a new block, and returns that.
pub fn funnel(func: &mut Function, sources: &[Block], target: Block) -> Block {
    let via = func.add_block();
    let into = |source: &Block| {
        func.blocks[*source].terminator.edges().iter().filter(|edge| edge.target == target)
    };
    let passed: Vec<_> = sources.iter().flat_map(into).map(|edge| edge.args.clone()).collect();
    // What every edge passes alike needs no phi, and so stays uniform where lanes meet.
    let mut args = passed[0].clone();
    let differing: Vec<usize> =
        (0..args.len()).filter(|&at| passed.iter().any(|other| other[at] != args[at])).collect();
    for &at in &differing {
        args[at] = func.add_phi(via, func.ty(args[at]));
    }
    func.blocks[via].terminator = Terminator::Jump(Edge { target, args });
    for &source in sources {
        func.blocks[via].loc = func.blocks[source].loc;
        for edge in func.blocks[source].terminator.edges_to_mut(target) {
            *edge = Edge { target: via, args: differing.iter().map(|&at| edge.args[at]).collect() };
        }
    }
    via
}

/// Adds an exit that is never taken, so that every block comes before the one that returns.
pub fn give_endless_loops_an_exit(func: &mut Function) {
    let ControlFlow { cfg, loops, .. } = ControlFlow::new(func);
    for (id, data) in loops.iter() {
        let stays_inside = |&block: &Block| {
            func.blocks[block].terminator.successors().all(|target| loops.contains(id, target))
        };
        if data.blocks.iter().all(stays_inside) {
            let sources = cfg.predecessors(data.header).iter().copied();
            let latches: Vec<_> = sources.filter(|&from| loops.contains(id, from)).collect();
            let latch = funnel(func, &latches, data.header);
            let edges = [func.blocks[latch].terminator.edges()[0].clone(), func.add_block().into()];
            func.blocks[latch].terminator = Terminator::Branch(func.constant(Type::BOOL, 1), edges);
        }
    }
}
