//! Operations across the lanes of a sub-group, where a step is one.

use trefoil_nir::{AluOp, Collective, SubGroupOp, Value};

use super::function::Translator;
use super::mask::Mask;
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

    fn pick_lanes(&self, values: Val, lanes: Val) -> Val {
        let (ir, bits) = (self.ir, values.ty().bits());
        if !lanes.is_vector() || !values.is_vector() {
            return ir.lane(values, ir.lane(lanes, 0));
        }
        let pick =
            |values| ir.resize(self.pick_words(ir.resize(values, 32, false), lanes), bits, false);
        if bits <= 32 {
            return pick(values);
        }
        ir.or(pick(values), ir.shl(pick(ir.lshr(values, 32)), 32))
    }

    /// Taking each lane out by itself would be simpler, but LLVM needs quadratic time for that.
    /// It makes a shuffle of the permutes where the lanes turn out to be constant.
    fn pick_words(&self, words: Val, lanes: Val) -> Val {
        let (ir, host, width) = (self.ir, self.unit.host, self.width());
        if !host.has_permutes || width < host.lanes {
            let row = self.frame.exchange_data(0, words.ty());
            ir.store(words, row);
            return ir.masked_load(
                words.ty(),
                ir.index(row, lanes, 4),
                Mask::full(ir, width).lanes,
            );
        }
        let part = |of, first: u32| ir.shuffle(of, of, first..first + host.lanes);
        let pair = 2 * host.lanes;
        let pick = |first| {
            let lanes = part(lanes, first);
            let from_pair = |start: u32| {
                let halves = [start, (start + host.lanes) % width].map(|first| part(words, first));
                self.permute(halves, ir.and(lanes, u64::from(pair - 1)))
            };
            (pair..width).step_by(pair as usize).fold(from_pair(0), |earlier, start| {
                ir.select(ir.slt(lanes, u64::from(start)), earlier, from_pair(start))
            })
        };
        ir.concatenate(&(0..width).step_by(host.lanes as usize).map(pick).collect::<Vec<_>>())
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
