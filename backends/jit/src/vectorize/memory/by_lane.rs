//! Accesses that give each lane an instruction of its own, but for several components at once.

use super::Access;
use crate::llvm::{Ir, Val};
use crate::vectorize::function::{Parts, Translator};

/// Shuffles are cheapest within runs of this many bytes.
const BLOCK: u64 = 16;

impl Translator<'_> {
    /// Accesses every lane, active or not, at the place that `pointer` gives for it.
    pub(super) fn access_by_lane(&self, at: &Access, pointer: impl Fn(u32) -> Val) -> Parts {
        let (ir, width) = (self.ir, self.width());
        let pointers: Vec<_> = (0..width).map(pointer).collect();
        let (data, mut loaded, mut done) = (self.broadcast(&at.data), Parts::new(), 0);
        while done < at.ty.components() {
            let most = (at.ty.components() - done).min((BLOCK / at.element_bytes()) as usize);
            let side = 1 << most.min(width as usize).ilog2();
            let place =
                |lane: u32| ir.offset(pointers[lane as usize], done as u64 * at.element_bytes());
            // Row `r` holds the pieces of the lanes `r`, `r + side`, and so on.
            let lanes_of_row = |row: u32| (row..width).step_by(side as usize);
            if at.is_load() {
                let element = ir.int(at.ty.bits());
                let row = |row| {
                    let load = |ty| {
                        lanes_of_row(row).map(|lane| ir.load(ty, place(lane))).collect::<Vec<_>>()
                    };
                    if side == 1 {
                        ir.make_vector(&load(element))
                    } else {
                        ir.concatenate(&load(element.vector(side)))
                    }
                };
                loaded.extend(transpose_blocks(ir, (0..side).map(row).collect()));
            } else {
                for (row, vector) in
                    (0..).zip(transpose_blocks(ir, data[done..][..side as usize].to_vec()))
                {
                    for lane in lanes_of_row(row) {
                        let first = lane - row;
                        let piece = if side == 1 {
                            ir.lane(vector, u64::from(lane))
                        } else {
                            ir.shuffle(vector, vector, first..first + side)
                        };
                        ir.store(piece, place(lane));
                    }
                }
            }
            done += side as usize;
        }
        loaded
    }
}

/// Transposes each square that the rows make side by side.
fn transpose_blocks(ir: &Ir, rows: Vec<Val>) -> Vec<Val> {
    let (side, width) = (rows.len() as u32, rows[0].ty().lanes().unwrap_or(1));
    (0..side.ilog2()).fold(rows, |rows, _| {
        let (upper, lower) = rows.split_at(rows.len() / 2);
        let zip = |(&a, &b): (&Val, &Val)| {
            let source = |half: u32, lane: u32| {
                lane % 2 * width + lane / side * side + half + lane % side / 2
            };
            [0, side / 2].map(|half| ir.shuffle(a, b, (0..width).map(|lane| source(half, lane))))
        };
        upper.iter().zip(lower).flat_map(zip).collect()
    })
}
