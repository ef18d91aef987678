//! Accesses whose lanes may lie anywhere: gathers and scatters.

use super::Access;
use super::attempts::Attempts;
use crate::analysis::Terms;
use crate::llvm::{Odds, Opcode, Val};
use crate::vectorize::function::{Parts, Translator};
use crate::vectorize::mask::Mask;

/// `start + indices * scale`: a scalar, signed 32- or 64-bit lanes, and 1, 2, 4 or 8.
#[derive(Clone, Copy)]
pub struct Places {
    pub start: Val,
    pub indices: Val,
    pub scale: u32,
}

/// A bound that the lanes of an access must be below, unsigned.
#[derive(Clone, Copy)]
pub enum Limit {
    /// A scalar, for the indices of its [`Places`].
    Index(Val),
    /// For the values that those were made from.
    Other { values: Val, limit: Val },
}

impl Translator<'_> {
    pub(super) fn try_scattered(&mut self, at: &Access, attempts: &mut Attempts<'_>) {
        if attempts.is_settled() {
            return;
        }
        let (ir, (places, limit)) = (self.ir, self.addresses(at));
        let on_host = Places { start: self.host_pointer(at.space, places.start), ..places };
        if let Some(Limit::Index(limit)) = limit {
            self.try_window(at, on_host, limit, attempts);
        }
        let are_inside = self.are_inside(places, limit);
        // Index 0 is below any limit that an active lane's is below, so the others may read there.
        let may_read_first = at.is_load() && limit.is_some() && !at.has_object_per_lane();
        attempts.attempt(are_inside, Odds::AlmostSure, || {
            if may_read_first && !self.unit.host.has_mask_registers {
                let indices = self.mask.blend(ir, places.indices, places.indices.ty().zero());
                let all = Mask::full(ir, self.width());
                return self.access_places(at, Places { indices, ..on_host }, all);
            }
            self.access_places(at, on_host, self.mask)
        });
    }

    /// Whether all the active lanes are inside their objects.
    pub(super) fn are_inside(&self, places: Places, limit: Option<Limit>) -> Option<Val> {
        let (values, limit) = match limit? {
            Limit::Index(limit) => (places.indices, limit),
            Limit::Other { values, limit } => (values, limit),
        };
        Some(self.mask.implies(self.ir, self.ir.ult(values, limit)))
    }

    /// The address of each lane, and for a checked access what keeps it inside its object.
    pub(super) fn addresses(&mut self, at: &Access) -> (Places, Option<Limit>) {
        let ir = self.ir;
        let by_index = Terms::of(&self.code, at.offset)
            .filter(|_| !at.has_object_per_lane() && self.has_narrow_offsets(at));
        let (places, limit) =
            by_index.and_then(|terms| self.addresses_by_index(at, &terms)).unwrap_or_else(|| {
                let offsets = self.get_int(at.offset);
                let limit = at.size.map(|size| ir.saturating_sub(size, at.bytes() - 1));
                if !at.has_object_per_lane() {
                    return (
                        Places { start: at.base, indices: offsets, scale: 1 },
                        limit.map(Limit::Index),
                    );
                }
                let places = Places {
                    start: ir.int(64).zero(),
                    indices: ir.add(at.base, offsets),
                    scale: 1,
                };
                (places, limit.map(|limit| Limit::Other { values: offsets, limit }))
            });
        (Places { indices: ir.splat(places.indices, self.width()), ..places }, limit)
    }

    /// Addresses and a limit in 32-bit lanes, for an offset of `index * scale + shift`.
    ///
    /// The invariant: a lane whose 32 bits are below the limit, unsigned, is inside the object, and
    /// reads the same as a signed number, which is how a gather takes it. Any other goes to the
    /// runtime, so the limit may be too low but never too high.
    ///
    /// For `a[row + i]` over 1,000 words, with a uniform `row` of 100: `scale` is 4 and `shift` 400.
    /// An `i` of -5 is valid, so the 100 whole elements move from the shift to the indices. That
    /// leaves a shift of 0, the indices `i + 100`, and a limit of 1,000.
    fn addresses_by_index(
        &mut self,
        at: &Access,
        terms: &Terms,
    ) -> Option<(Places, Option<Limit>)> {
        let (ir, index) = (self.ir, terms.index);
        let scale = 1 << index.scale.trailing_zeros().min(3);
        let factor = index.scale / u64::from(scale);
        let is_small = self.code.upper_bound(at.offset) <= i32::MAX as u64 && !index.extends_sign;
        if at.size.is_none() && !(index.fits_signed && (factor == 1 || is_small)) {
            return None;
        }
        let mut shift = self.common_part(terms);
        let mut indices = self.get_narrow(index.value, index.extends_sign);
        let limit = at.size.map(|size| {
            // The index may be negative where the rest is positive, so whole elements move over to
            // it. One unsigned comparison then checks both ends.
            let mut limit = ir.int(64).int((1 << 31) / factor);
            let may_move = match shift.as_const() {
                Some(shift) if index.fits_signed => shift >= index.scale,
                Some(shift) => (shift as i64) < 0,
                None => true,
            };
            if may_move {
                const MOST_MOVED: u64 = 1 << 30;
                let biased = ir.add(shift, MOST_MOVED * index.scale);
                // Adding to an unsigned index could wrap it into range. Taking away cannot.
                let most = if index.fits_signed { 2 * MOST_MOVED } else { MOST_MOVED };
                let moved = ir.sub(ir.umin(ir.udiv(biased, index.scale), most), MOST_MOVED);
                shift = ir.sub(shift, ir.mul(moved, index.scale));
                indices = ir.add(indices, ir.resize(moved, 32, false));
                limit = ir.umin(limit, MOST_MOVED);
            }
            let room = ir.saturating_sub(ir.saturating_sub(size, at.bytes() - 1), shift);
            let count = ir.udiv(ir.add(room, index.scale - 1), index.scale);
            let limit = ir.resize(ir.umin(count, limit), 32, false);
            if factor == 1 { Limit::Index(limit) } else { Limit::Other { values: indices, limit } }
        });
        Some((
            Places {
                start: ir.add(at.base, shift),
                indices: if factor == 1 { indices } else { ir.mul(indices, factor) },
                scale,
            },
            limit,
        ))
    }

    pub(super) fn access_places(&self, at: &Access, places: Places, mask: Mask) -> Parts {
        let ir = self.ir;
        let place = |index| ir.index(places.start, index, places.scale);
        match (at.is_load(), at.ty.is_vector()) {
            (true, true) => {
                let index_of = self.through_memory(self.with_harmless_lanes(places.indices, mask));
                return self.access_by_lane(at, |lane| place(index_of(lane)));
            }
            (true, false) => {
                return [self.gather(places, at.ty.bits(), mask)].into_iter().collect();
            }
            // Indices from memory would wait for the stores before them.
            (false, true) if mask.is_full => {
                let index_of = |lane| ir.lane(places.indices, u64::from(lane));
                return self.access_by_lane(at, |lane| place(index_of(lane)));
            }
            (false, _) => {}
        }
        self.scatter(places, &at.data, mask);
        Parts::new()
    }

    /// Reads the lanes of `vector` back from memory, which spares the unit that shuffles.
    fn through_memory(&self, vector: Val) -> impl Fn(u32) -> Val {
        let (ir, element) = (self.ir, vector.ty().element());
        let place = self.frame.exchange_lanes(0);
        ir.store_volatile(vector, place);
        move |lane| ir.load(element, ir.index(place, u64::from(lane), element.bits() / 8))
    }

    pub(super) fn gather(&self, places: Places, bits: u32, mask: Mask) -> Val {
        let (ir, ty) = (self.ir, self.ir.int(bits).vector(self.width()));
        if bits == 8 && places.scale != 2 && self.unit.host.has_mask_registers {
            return self.gather_bytes(places, mask);
        }
        if mask.is_full && !self.unit.host.has_quick_gathers {
            return self.gather_by_lane(places, bits);
        }
        if mask.is_full || (self.unit.host.has_mask_registers && bits >= 32) {
            return ir.masked_load(
                ty,
                ir.index(places.start, places.indices, places.scale),
                mask.lanes,
            );
        }
        // Without the instruction, a mask would be a branch for each lane.
        let indices = self.with_harmless_lanes(places.indices, mask);
        self.gather(Places { indices, ..places }, bits, Mask::full(ir, self.width()))
    }

    /// Left to split a gather, LLVM would first work out every address in vectors of 64-bit lanes.
    fn gather_by_lane(&self, places: Places, bits: u32) -> Val {
        let ir = self.ir;
        let narrow = places.indices.without_zero_extension();
        let load = |lane: u32| {
            let index = ir.lane(narrow.unwrap_or(places.indices), u64::from(lane));
            let index = ir.resize(index, 64, narrow.is_none());
            ir.load(ir.int(bits), ir.index(places.start, index, places.scale))
        };
        ir.make_vector(&(0..self.width()).map(load).collect::<Vec<_>>())
    }

    /// There is no instruction for bytes, so this gathers the aligned words that hold them. Such a word
    /// may reach past the object, but never onto another page.
    fn gather_bytes(&self, places: Places, mask: Mask) -> Val {
        let (ir, Places { start, indices, scale }) = (self.ir, places);
        let address = ir.cast(Opcode::LLVMPtrToInt, start, ir.int(64));
        let (skipped, words) = if scale == 1 {
            let skipped =
                ir.and(ir.add(indices, ir.resize(address, indices.ty().bits(), false)), 3);
            (skipped, Places { indices: ir.sub(indices, skipped), ..places })
        } else {
            let skipped = ir.and(address, 3);
            let start = ir.offset(start, ir.sub(skipped.ty().zero(), skipped));
            (skipped, Places { start, ..places })
        };
        let shift = ir.shl(ir.resize(skipped, 32, false), 3);
        ir.resize(ir.lshr(self.gather(words, 32, mask), shift), 8, false)
    }

    /// Makes inactive lanes repeat an active one's read.
    fn with_harmless_lanes(&self, indices: Val, mask: Mask) -> Val {
        mask.blend(self.ir, indices, self.ir.lane(indices, mask.first(self.ir)))
    }

    /// Stores the components of each lane one after another.
    pub(super) fn scatter(&self, places: Places, components: &[Val], mask: Mask) {
        let (ir, bits) = (self.ir, components[0].ty().bits());
        let offsets = || (0..).step_by(bits as usize / 8);
        if self.unit.host.has_mask_registers && bits >= 32 {
            for (offset, part) in offsets().zip(self.broadcast(components)) {
                let pointers =
                    ir.index(ir.offset(places.start, offset), places.indices, places.scale);
                ir.masked_store(part, pointers, mask.lanes);
            }
            return;
        }
        self.for_each_lane(places, components, mask, |_, pointer, values| {
            offsets()
                .zip(values)
                .for_each(|(offset, &value)| ir.store(value, ir.offset(pointer, offset)));
        });
    }

    /// Builds a loop over the active lanes. `body` is given the lane's number, its place, and its
    /// element of each of `operands`, which all have one type.
    pub(super) fn for_each_lane(
        &self,
        places: Places,
        operands: &[Val],
        mask: Mask,
        body: impl Fn(Val, Val, &[Val]),
    ) {
        let (ir, frame) = (self.ir, self.frame);
        // Reading a lane back from memory is cheaper than taking it out of a register.
        let spill = |vector: Val, pointer: Val| {
            if vector.is_vector() {
                ir.store(vector, pointer);
            }
            move |lane: Val| match vector.ty().element() {
                element if vector.is_vector() => {
                    ir.load(element, ir.index(pointer, lane, element.bits() / 8))
                }
                _ => vector,
            }
        };
        let narrow = places.indices.without_zero_extension();
        let narrow_of = spill(narrow.unwrap_or(places.indices), frame.exchange_lanes(0));
        let index_of = |lane| ir.resize(narrow_of(lane), 64, narrow.is_none());
        let row = |(row, &operand): (usize, &Val)| {
            spill(operand, frame.exchange_data(row, operand.ty().vector(self.width())))
        };
        let operands: Vec<_> = operands.iter().enumerate().map(row).collect();
        let read = |lane: Val| {
            let values: Parts = operands.iter().map(|operand_of| operand_of(lane)).collect();
            (lane, index_of(lane), values)
        };
        let visit = |(lane, index, values): (Val, Val, Parts)| {
            body(lane, ir.index(places.start, index, places.scale), &values);
        };
        if mask.is_full {
            let unrolled = u64::from(self.width().min(8));
            return ir.repeat(ir.int(64).zero(), |first| {
                // All are read first: a load may have to wait for the address of each earlier store.
                let lanes: Vec<_> = (0..unrolled).map(|ahead| read(ir.add(first, ahead))).collect();
                lanes.into_iter().for_each(visit);
                let next = ir.add(first, unrolled);
                (next, ir.ult(next, u64::from(self.width())), ())
            });
        }
        ir.repeat(mask.bits(ir), |left| {
            visit(read(ir.total("llvm.cttz", left)));
            let rest = ir.and(left, ir.sub(left, 1));
            (rest, ir.ne(rest, 0), ())
        });
    }
}
