//! Has each work-item tell a debugger which line it comes to, and when it returns.
//!
//! That is done before anything is inlined or expanded, so the debugger sees the source's own calls.

use trefoil_nir::analysis::ControlFlow;
use trefoil_nir::{Block, Function, Loc, Module, Op, Probe, Progress, Terminator, Type, Value};

const ENTER: Op = Op::Probe(Probe::Debug(Progress::Enter));

pub fn mark_lines(module: &mut Module) -> bool {
    let has_entry = |func: &Function| func.insts().any(|inst| func.op(inst) == ENTER);
    // Without symbols there are still lines, if only those of the IR's own text.
    let has_symbols = module.functions.values().any(has_entry);
    for func in module.functions.values_mut() {
        let first_loc = func.insts().map(|inst| func.loc(inst)).find(|loc| loc.is_known());
        if let (false, Some(loc)) = (has_symbols, first_loc) {
            let entry = probe(func, Progress::Enter, loc);
            func.blocks[Block::ENTRY].insts.insert(0, entry);
        }
        if has_entry(func) {
            func.blocks.keys().for_each(|block| mark_block(func, block));
            mark_rounds(func);
        }
    }
    true
}

fn probe(func: &mut Function, progress: Progress, loc: Loc) -> Value {
    let zero = func.constant(Type::B64, 0);
    func.create(Op::Probe(Probe::Debug(progress)), Type::VOID, &[zero, zero], loc)
}

/// A loop that is all on one line never comes to a new one, so its rounds are told.
fn mark_rounds(func: &mut Function) {
    let line = Op::Probe(Probe::Debug(Progress::Line));
    for (_, data) in ControlFlow::new(func).loops.iter() {
        let insts = &func.blocks[data.header].insts;
        let Some(first) = insts.iter().position(|&inst| func.op(inst) == line) else { continue };
        let loc = func.loc(insts[first]);
        let operands = [1, 0].map(|bits| func.constant(Type::B64, bits));
        func.blocks[data.header].insts[first] = func.create(line, Type::VOID, &operands, loc);
    }
}

fn mark_block(func: &mut Function, block: Block) {
    let old = std::mem::take(&mut func.blocks[block].insts);
    let entry = old.iter().position(|&inst| func.op(inst) == ENTER);
    let (prologue, body) = old.split_at(entry.map_or(0, |position| position + 1));
    let (mut insts, mut line) = (prologue.to_vec(), None);
    let mut is_new = |loc: Loc| {
        loc.is_known() && line.replace((loc.file, loc.line)) != Some((loc.file, loc.line))
    };
    for &inst in body {
        let does_nothing = matches!(
            func.op(inst),
            Op::CallResult(_) | Op::LoopHeader | Op::InLoop | Op::Probe(Probe::Debug(_))
        );
        if !does_nothing && is_new(func.loc(inst)) {
            insts.push(probe(func, Progress::Line, func.loc(inst)));
        }
        insts.push(inst);
    }
    let (loc, returns) =
        (func.blocks[block].loc, matches!(func.blocks[block].terminator, Terminator::Return(_)));
    // The jump at a closing brace is no step, but a `break` is, and has its block to itself.
    let is_afterthought =
        matches!(func.blocks[block].terminator, Terminator::Jump(_)) && !body.is_empty();
    if !is_afterthought && is_new(loc) {
        insts.push(probe(func, Progress::Line, loc));
    }
    if returns {
        insts.push(probe(func, Progress::Leave, loc));
    }
    func.blocks[block].insts = insts;
}
