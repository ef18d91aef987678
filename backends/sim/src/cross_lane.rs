//! Operations across the lanes of a sub-group.

use std::cell::Cell;

use trefoil_abi::lanes_of;
use trefoil_nir::{Collective, LaneFn, SubGroupOp, Type};

use crate::program::Register;
use crate::subgroup::{Mask, SubGroup};

type Row = [u64; Mask::BITS as usize];

/// A decoded [`SubGroupOp`].
pub struct CrossLane {
    op: SubGroupOp,
    combine: Option<LaneFn>,
    /// What inactive lanes hold.
    idle: u64,
    result: Register,
    operands: [Register; 2],
}

impl CrossLane {
    pub fn new(op: SubGroupOp, ty: Type, result: Register, operands: [Register; 2]) -> Self {
        let combine = op.combiner().and_then(|op| op.lane_fn(ty.bits()));
        let idle = op.combiner().and_then(|op| Collective::identity(op, ty)).unwrap_or(0);
        Self { op, combine, idle, result, operands }
    }

    /// Combines, for each of `size` lanes, the two lanes that `pair` names.
    fn combined(&self, row: &Row, size: usize, pair: impl Fn(usize) -> [usize; 2]) -> Row {
        let side = |which: usize| std::array::from_fn(|lane| row[pair(lane)[which]]);
        let [mut left, mut right]: [Row; 2] = [0, 1].map(side);
        let [result, other] =
            [&mut left, &mut right].map(|row| Cell::from_mut(&mut row[..size]).as_slice_of_cells());
        if let Some(combine) = self.combine {
            combine(result, [result, other, other]);
        }
        left
    }

    fn scanned(&self, row: Row, size: usize) -> Row {
        distances(size).fold(row, |before, distance| {
            let mut row =
                self.combined(&before, size, |lane| [lane.saturating_sub(distance), lane]);
            row[..distance].copy_from_slice(&before[..distance]);
            row
        })
    }

    fn reduced(&self, row: Row, size: usize, cluster: u64) -> Row {
        distances(size)
            .filter(|&distance| (distance as u64) < cluster)
            .fold(row, |row, distance| {
                self.combined(&row, size, |lane| [lane & !distance, lane | distance])
            })
    }
}

fn distances(size: usize) -> impl Iterator<Item = usize> {
    (0..size.ilog2()).map(|level| 1 << level)
}

impl SubGroup<'_> {
    pub fn cross_lane(&self, step: &CrossLane, active: Mask) {
        let size = self.program.target.subgroup_size as usize;
        let read = |register, idle| {
            let mut row: Row = [idle; _];
            lanes_of(active).for_each(|lane| row[lane] = self.lanes(register)[lane].get());
            row
        };
        let (values, numbers) =
            (read(step.operands[0], step.idle), read(step.operands[1], u64::MAX));
        let results: Row = match step.op {
            SubGroupOp::Ballot => {
                [values.iter().rev().fold(0, |bits, &truth| bits << 1 | truth); _]
            }
            SubGroupOp::Shuffle => numbers.map(|lane| values[lane as usize % size]),
            SubGroupOp::Reduce(_) => step.reduced(values, size, u64::MAX),
            SubGroupOp::ClusteredReduce(_) => {
                step.reduced(values, size, numbers[active.trailing_zeros() as usize])
            }
            SubGroupOp::InclusiveScan(_) => step.scanned(values, size),
            SubGroupOp::ExclusiveScan(_) => {
                let mut row = step.scanned(values, size);
                row.rotate_right(1);
                row[0] = step.idle;
                row
            }
            _ => unreachable!("the simulator has every sub-group operation"),
        };
        self.lanes(step.result).iter().zip(results).for_each(|(lane, bits)| lane.set(bits));
    }
}
