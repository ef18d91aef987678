//! In which forms each varying value is needed.
//!
//! An offset is usually only needed for its first lane. Its vector is then not computed where it
//! is defined, but on the rare path that wants it.

use trefoil_nir::{AluOp, Op, Probe, SecondaryMap, Value, Values};

use super::{Stepped, Strides};

/// The longest chain of operations that a rare path repeats.
const LONGEST_DEFERRED: u8 = 12;

pub struct Demand {
    /// How many deferred operations lie between a value and the furthest access that it feeds.
    depth: SecondaryMap<Value, u8>,
    first_lane: SecondaryMap<Value, bool>,
}

impl Demand {
    pub fn new(code: &Stepped<'_>, strides: &Strides) -> Self {
        let func = code.func;
        let mut this = Self { depth: SecondaryMap::new(), first_lane: SecondaryMap::new() };
        let mut offsets = Vec::new();
        let mut sources: SecondaryMap<Value, Values> = SecondaryMap::new();
        for data in func.blocks.values().rev() {
            data.terminator.values().for_each(|value| this.depth[value] = u8::MAX);
            for edge in data.terminator.edges() {
                func.blocks[edge.target]
                    .phis
                    .iter()
                    .zip(&edge.args)
                    .for_each(|(&phi, &arg)| sources[phi].push(arg));
            }
            for &inst in data.insts.iter().rev() {
                let offset_position = match func.op(inst) {
                    Op::Probe(Probe::Watch(_)) => Some(1),
                    _ => func.memory_access(inst).map(|at| at.data.len() + 1),
                };
                offsets.extend(offset_position.map(|position| func.args(inst)[position]));
                if !can_defer(code, strides, inst) || this.depth[inst] > LONGEST_DEFERRED {
                    this.depth[inst] = u8::MAX;
                }
                for (position, &arg) in func.args(inst).iter().enumerate() {
                    let depth = if Some(position) == offset_position {
                        0
                    } else {
                        this.depth[inst].saturating_add(1)
                    };
                    this.depth[arg] = this.depth[arg].max(depth);
                }
            }
        }
        while let Some(value) = offsets.pop() {
            if code.is_varying(value)
                && strides.of(code, value).is_some()
                && !this.first_lane[value]
            {
                this.first_lane[value] = true;
                offsets.extend(func.args(value).iter().chain(&sources[value]));
            }
        }
        this
    }

    /// Whether an instruction's vector is left to the paths that need it.
    pub fn is_deferred(&self, inst: Value) -> bool {
        self.depth[inst] <= LONGEST_DEFERRED
    }

    /// Whether a varying value's first lane and guard are needed as scalars.
    pub fn needs_first_lane(&self, value: Value) -> bool {
        self.first_lane[value]
    }
}

fn can_defer(code: &Stepped<'_>, strides: &Strides, inst: Value) -> bool {
    let is_wide = code.func.ty(inst).bits() == 64;
    code.is_varying(inst)
        && match code.func.op(inst) {
            Op::Alu(AluOp::IAdd | AluOp::ISub | AluOp::IMul | AluOp::IShl) if is_wide => true,
            Op::Convert(conversion) if is_wide => conversion.is_resize(),
            _ => strides.of(code, inst).is_some(),
        }
}
