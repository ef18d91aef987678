//! Operations across the lanes of a sub-group, where a step is one.

use trefoil_nir::{AluOp, Collective, SubGroupOp, Value};

use super::function::Translator;
use crate::llvm::Val;

impl Translator<'_> {
    pub fn cross_lane(&mut self, inst: Value, op: SubGroupOp) -> Option<Val> {
        let (ir, args, width) = (self.ir, self.func.args(inst), self.width());
        let own = self.get_int(args[0]);
        if op == SubGroupOp::Ballot {
            return Some(self.mask.and(ir, own).bits(ir));
        }
        let identity = |op| Collective::identity(op, self.func.ty(inst));
        let idle = own.ty().element().int(op.combiner().and_then(identity).unwrap_or(0));
        let values = self.mask.blend(ir, own, idle);
        Some(match op {
            SubGroupOp::Shuffle => {
                let lanes = ir.and(self.get_int(args[1]), u64::from(width - 1));
                self.pick_lanes(values, lanes)
            }
            SubGroupOp::Reduce(op) => ir.lane(self.reduce(op, values, None), 0),
            SubGroupOp::ClusteredReduce(op) => {
                let cluster = ir.lane(self.get_int(args[1]), self.mask.first(ir));
                self.reduce(op, values, Some(cluster))
            }
            SubGroupOp::InclusiveScan(op) => self.scan(op, values),
            SubGroupOp::ExclusiveScan(op) => {
                let earlier = (0..width).map(|lane| lane.checked_sub(1).unwrap_or(width));
                ir.shuffle(self.scan(op, values), ir.splat(idle, width), earlier)
            }
            _ => return None,
        })
    }

    /// LLVM makes a shuffle of this where the lanes turn out to be constant.
    fn pick_lanes(&self, values: Val, lanes: Val) -> Val {
        let ir = self.ir;
        if !lanes.is_vector() {
            return ir.lane(values, lanes);
        }
        let chosen = (0..u64::from(self.width())).map(|lane| ir.lane(values, ir.lane(lanes, lane)));
        ir.make_vector(&chosen.collect::<Vec<_>>())
    }

    fn distances(&self) -> impl Iterator<Item = u32> {
        (0..self.width().ilog2()).map(|level| 1 << level)
    }

    /// Combines, for each lane, the two lanes that `pair` names.
    fn combine(&self, op: AluOp, values: Val, pair: impl Fn(u32) -> [u32; 2]) -> Val {
        let side = |which: usize| {
            self.ir.shuffle(values, values, (0..self.width()).map(|lane| pair(lane)[which]))
        };
        self.ir.as_int(self.alu(op, &[side(0), side(1)]))
    }

    fn reduce(&self, op: AluOp, values: Val, cluster: Option<Val>) -> Val {
        let ir = self.ir;
        self.distances().fold(values, |before, distance| {
            let after = self.combine(op, before, |lane| [lane & !distance, lane | distance]);
            cluster
                .map_or(after, |size| ir.select(ir.ule(size, u64::from(distance)), before, after))
        })
    }

    fn scan(&self, op: AluOp, values: Val) -> Val {
        let width = self.width();
        self.distances().fold(values, |before, distance| {
            let after = self.combine(op, before, |lane| [lane.saturating_sub(distance), lane]);
            let chosen = (0..width).map(|lane| if lane < distance { lane } else { width + lane });
            self.ir.shuffle(before, after, chosen)
        })
    }
}
