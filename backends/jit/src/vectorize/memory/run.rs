//! Accesses whose lanes lie evenly spaced, so that one scalar test checks them all.

use trefoil_nir::Op;

use super::Access;
use super::attempts::Attempts;
use super::scattered::Places;
use super::transpose::{deinterleave, interleave};
use crate::analysis::{Certainty, Terms};
use crate::llvm::{Odds, Val};
use crate::vectorize::function::{Parts, Translator};
use crate::vectorize::lanes::both;
use crate::vectorize::mask::Mask;

/// The longest step, in bytes, for which the offsets of all lanes fit 32 bits with room to spare.
const LONGEST_STEP: u64 = 1 << 20;

impl Translator<'_> {
    /// Says whether what is left is too rare to deserve code of its own.
    pub(super) fn try_run(&mut self, at: &Access, attempts: &mut Attempts<'_>) -> bool {
        let (ir, last_lane) = (self.ir, u64::from(self.width() - 1));
        let stride =
            self.stride(at.offset).filter(|stride| stride.step.unsigned_abs() <= LONGEST_STEP);
        let Some(stride) = stride.filter(|_| !at.has_object_per_lane()) else { return false };
        let is_dependable = stride.certainty != Certainty::Often;
        let odds = if is_dependable { Odds::AlmostSure } else { Odds::Likely };
        let pitch = self.dense_pitch(at, stride.step);
        // From 16 bytes a lane on, single loads leave less to shuffle than whole vectors do.
        let is_by_lane_better =
            at.bytes() >= 16 && stride.step != 0 && !self.unit.host.has_mask_registers;
        if let Some(pitch) = pitch.filter(|_| !is_by_lane_better) {
            return self.try_dense(at, pitch, stride.step < 0, odds, attempts) && is_dependable;
        }

        let is_gathered = self.is_lean && !at.ty.is_vector() && stride.step != 0;
        if is_gathered && !(is_dependable && self.mask.is_full) {
            return false;
        }
        let reach = stride.step.unsigned_abs() * last_lane;
        let before = if stride.step < 0 { reach } else { 0 };
        let (offset, is_inside) = self.first_offset(at, before, reach + at.bytes());
        let scatters = !at.is_load() && self.unit.host.has_mask_registers && !at.ty.is_vector();
        let is_harmless =
            stride.step == 0 || scatters || self.mask.is_full || at.may_read_inactive_lanes;
        let condition = both(ir, is_inside, (!is_harmless).then(|| self.mask.all(ir)));
        attempts.attempt(condition, if is_harmless { odds } else { Odds::Likely }, || {
            let start = ir.offset(self.host_pointer(at.space, at.base), offset);
            if stride.step == 0 {
                let parts = self.broadcast(&self.access_one_place(at, start));
                return parts.into_iter().map(|part| ir.as_int(part)).collect();
            }
            if scatters || (is_gathered && self.unit.host.has_mask_registers) {
                let indices = self.count_up(ir.int(32).zero(), stride.step);
                return self.access_places(at, Places { start, indices, scale: 1 }, self.mask);
            }
            // Loads at constant offsets beat a gather, which also waits for earlier stores to finish.
            self.access_by_lane(at, |lane| ir.offset(start, (i64::from(lane) * stride.step) as u64))
        });
        // Inactive lanes often stray, as those past the end of the data do.
        is_dependable && (self.mask.is_full || stride.step == 0)
    }

    /// The elements from one lane to the next, if whole vectors and shuffles beat going lane by lane.
    fn dense_pitch(&self, at: &Access, step: i64) -> Option<usize> {
        let components = at.ty.components();
        let pitch = (step.unsigned_abs() / at.element_bytes()) as usize;
        let has_gaps = pitch > components;
        let may_touch_gaps = at.may_read_inactive_lanes || self.unit.host.has_mask_registers;
        let fits = step.unsigned_abs().is_multiple_of(at.element_bytes())
            && (components..=(2 * components).max(4)).contains(&pitch)
            && (pitch.is_power_of_two() || pitch == 3)
            && (!has_gaps || may_touch_gaps)
            && (step > 0 || pitch == 1);
        fits.then_some(pitch)
    }

    /// The first lane's offset, and whether the stride holds and the `length` bytes that start
    /// `before` it are inside the object.
    pub(super) fn first_offset(
        &mut self,
        at: &Access,
        before: u64,
        length: u64,
    ) -> (Val, Option<Val>) {
        let ir = self.ir;
        if let Some((offset, is_inside)) =
            self.first_offset_by_index(at, length).filter(|_| before == 0)
        {
            return (offset, is_inside);
        }
        let first = self.first_lane(at.offset);
        let is_inside = at
            .size
            .map(|size| ir.ult(ir.sub(first.value, before), ir.saturating_sub(size, length - 1)));
        (first.value, both(ir, first.guard, is_inside))
    }

    /// Compares a 32-bit index with a limit that loops need not recompute. That also shows that
    /// the index does not wrap.
    fn first_offset_by_index(&mut self, at: &Access, length: u64) -> Option<(Val, Option<Val>)> {
        let (ir, size) = (self.ir, at.size.filter(|_| self.has_narrow_offsets(at))?);
        let Terms { index, constant, uniform } = Terms::of(&self.code, at.offset)?;
        let step = u64::try_from(self.stride(index.value)?.step).ok()?;
        if !uniform.is_empty() || constant >= index.scale || self.func.ty(index.value).bits() != 32
        {
            return None;
        }
        let room = ir.saturating_sub(size, constant + length - 1);
        let count = ir.udiv(ir.add(room, index.scale - 1), index.scale);
        let count =
            ir.resize(ir.umin(count, (1 << 31) - step * u64::from(self.width())), 32, false);
        let first = self.first_lane(index.value);
        let offset = ir.add(ir.mul(ir.resize(first.value, 64, false), index.scale), constant);
        Some((offset, both(ir, first.guard, Some(ir.ult(first.value, count)))))
    }

    /// Says whether every mask is covered.
    fn try_dense(
        &mut self,
        at: &Access,
        pitch: usize,
        is_reversed: bool,
        odds: Odds,
        attempts: &mut Attempts<'_>,
    ) -> bool {
        let (ir, host, mask) = (self.ir, self.unit.host, self.mask);
        let step = pitch as u64 * at.element_bytes();
        let length = step * u64::from(self.width());
        let before = if is_reversed { length - step } else { 0 };
        let (offset, is_inside) = self.first_offset(at, before, length);
        let object = self.host_pointer(at.space, at.base);
        let dense = Dense { pitch, is_reversed };
        if self.leaps.contains(&at.members[0]) {
            self.prefetch_ahead(ir.offset(object, offset), length);
        }

        let full = Mask::full(ir, self.width());
        // A blend is quicker than a masked store, and needs no branch on the mask.
        let blends = at.may_rewrite_inactive_lanes
            && !mask.is_full
            && !host.has_mask_registers
            && pitch == 1
            && !is_reversed;
        let (condition, lanes) = match () {
            () if at.may_read_inactive_lanes || blends => (is_inside, None),
            () if mask.is_full => (is_inside, (pitch > at.ty.components()).then_some(full)),
            () if host.has_mask_registers => (is_inside, Some(mask)),
            () => (both(ir, is_inside, Some(mask.all(ir))), None),
        };
        let odds_of_first = if mask.is_full { odds } else { Odds::Likely };
        let can_mask = host.has_mask_registers || (host.has_masked_words && at.ty.bits() >= 32);
        let has_second_way = !mask.is_full && !is_reversed && can_mask;
        if !(self.is_lean && has_second_way && host.has_mask_registers) {
            attempts.attempt(condition, odds_of_first, || {
                let start = ir.offset(object, ir.sub(offset, before));
                if blends {
                    let old = ir.load(self.vector_type(at), start);
                    ir.store(mask.blend(ir, at.data[0], old), start);
                    return Parts::new();
                }
                self.access_dense(at, dense, start, lanes)
            });
        }

        if !has_second_way || attempts.is_settled() {
            return mask.is_full;
        }
        let first = self.first_lane(at.offset);
        let is_lane_inside = |lane| {
            let offset = ir.add(first.value, ir.mul(ir.resize(lane, 64, false), step));
            at.size.map(|size| ir.ult(offset, ir.saturating_sub(size, at.bytes() - 1)))
        };
        let are_inside = both(ir, is_lane_inside(mask.first(ir)), is_lane_inside(mask.last(ir)));
        attempts.attempt(both(ir, first.guard, are_inside), odds, || {
            self.access_dense(at, dense, ir.offset(object, first.value), Some(mask))
        });
        true
    }

    /// For 8 lanes of 2 or 4 words on a host of 16. One permute gives two components, where LLVM
    /// would take several for each.
    fn load_and_deinterleave_halves(&self, start: Val, pitch: u64) -> Vec<Val> {
        let (ir, whole) = (self.ir, self.ir.int(32).vector(16));
        let sources = [0, 32 * pitch - 64].map(|offset| ir.load(whole, ir.offset(start, offset)));
        let two_components = |first: u64| {
            let positions = whole.ints((0..16).map(|lane| lane % 8 * pitch + first + lane / 8));
            let both = self.permute(sources, self.frame.opaque(positions));
            [0, 8].map(|lane| ir.shuffle(both, both, lane..lane + 8))
        };
        (0..pitch).step_by(2).flat_map(two_components).collect()
    }

    /// With no mask, all elements from `start` on are accessed, even those in gaps.
    fn access_dense(
        &self,
        at: &Access,
        Dense { pitch, is_reversed }: Dense,
        start: Val,
        mask: Option<Mask>,
    ) -> Parts {
        let (ir, ty, width) = (self.ir, self.vector_type(at), self.width());
        let orient = |vector| {
            if is_reversed { ir.shuffle(vector, vector, (0..width).rev()) } else { vector }
        };
        let in_memory_order = |parts: &[Val]| {
            let gaps = std::iter::repeat(parts[0].ty().zero());
            interleave(ir, parts.iter().map(|&part| orient(part)).chain(gaps).take(pitch).collect())
        };
        let masks = mask.map(|mask| in_memory_order(&vec![mask.lanes; at.ty.components()]));
        let place =
            |index: usize| ir.offset(start, index as u64 * u64::from(width) * at.element_bytes());
        if at.is_load() {
            let load = |index| match &masks {
                Some(masks) => ir.masked_load(ty, place(index), masks[index]),
                None => ir.load(ty, place(index)),
            };
            let is_half_vector = ty.bits() == 32 && width == 8 && self.unit.host.has_mask_registers;
            // In a copy, LLVM sees that the shuffles cancel.
            let is_copied = (self.uses.users(at.members[0]).iter())
                .all(|&user| matches!(self.func.op(user), Op::Store(..)));
            let parts = if is_half_vector && matches!(pitch, 2 | 4) && masks.is_none() && !is_copied
            {
                self.load_and_deinterleave_halves(start, pitch as u64)
            } else {
                deinterleave(ir, (0..pitch).map(load).collect())
            };
            return parts.into_iter().take(at.ty.components()).map(orient).collect();
        }
        for (index, vector) in in_memory_order(&self.broadcast(&at.data)).into_iter().enumerate() {
            match &masks {
                Some(masks) => ir.masked_store(vector, place(index), masks[index]),
                None => ir.store(vector, place(index)),
            }
        }
        Parts::new()
    }
}

/// Lanes that whole vectors cover.
#[derive(Clone, Copy)]
struct Dense {
    /// The elements from one lane to the next.
    pitch: usize,
    /// Whether the first lane has the highest address.
    is_reversed: bool,
}
