//! How many vector registers a function needs.

use trefoil_nir::analysis::{ControlFlow, defining_blocks};
use trefoil_nir::{Block, Op, SecondaryMap, Value};

use super::{Demand, Stepped, Strides};

/// An estimate of the most varying 32-bit words that are live at once, inside loops if there are any.
pub fn register_pressure(code: &Stepped<'_>) -> u32 {
    let (func, demand) = (code.func, Demand::new(code, &Strides::new(code)));
    let is_vector =
        |value| code.is_varying(value) && (func.op(value) == Op::Phi || !demand.is_deferred(value));
    let (loops, homes) = (ControlFlow::new(func).loops, defining_blocks(func));
    let mut ends: SecondaryMap<Block, usize> = SecondaryMap::new();
    let mut spans: SecondaryMap<Value, (usize, usize)> = SecondaryMap::new();
    let mut position = 0;
    for block in func.blocks.keys() {
        for value in func.definitions_in(block) {
            position += 1;
            spans[value] = (position, position);
        }
        ends[block] = position;
    }
    for (block, data) in &func.blocks {
        let by_insts = data
            .insts
            .iter()
            .flat_map(|&inst| func.args(inst).iter().map(move |&arg| (arg, Some(inst))));
        for (value, user) in by_insts.chain(data.terminator.values().map(|value| (value, None))) {
            let outer = loops.entered_after(homes[value], block);
            let latch = outer.and_then(|id| loops[id].blocks.last());
            let until = latch
                .map(|&latch| ends[latch])
                .or(user.map(|user| spans[user].0))
                .unwrap_or(ends[block]);
            spans[value].1 = spans[value].1.max(until);
        }
    }

    let mut change = vec![0_i32; position + 1];
    for (value, &(from, until)) in spans.iter().filter(|&(value, _)| is_vector(value)) {
        let ty = func.ty(value);
        let words = (ty.bits().div_ceil(32) as usize * ty.components()) as i32;
        change[from] += words;
        change[until] -= words;
    }
    let has_loops = loops.iter().next().is_some();
    let (mut live, mut most, mut position) = (0, 0, 0);
    for block in func.blocks.keys() {
        while position <= ends[block] {
            live += change[position];
            if !has_loops || loops.innermost(block).is_some() {
                most = most.max(live);
            }
            position += 1;
        }
    }
    most as u32
}
