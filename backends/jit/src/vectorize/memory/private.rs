//! Private memory, where the lanes' words are interleaved: the same word of every lane is one vector.

use super::Access;
use super::attempts::Attempts;
use super::scattered::Places;
use crate::llvm::{Odds, Val};
use crate::runtime::PRIVATE_WORD;
use crate::vectorize::function::{Parts, Translator};
use crate::vectorize::lanes::both;

const WORD: u64 = PRIVATE_WORD as u64;

impl Translator<'_> {
    /// Leaves a component that straddles words to the runtime.
    pub(super) fn try_private(&mut self, at: &Access, attempts: &mut Attempts<'_>) {
        let ir = self.ir;
        let (address, is_inside) = if at.has_object_per_lane() || self.code.is_varying(at.offset) {
            let (places @ Places { start, indices, scale }, limit) = self.addresses(at);
            let are_inside = self.are_inside(places, limit);
            let [start, indices] = [start, indices].map(|wide| ir.resize(wide, 32, false));
            (ir.add(ir.mul(indices, u64::from(scale)), start), are_inside)
        } else {
            let (offset, is_inside) = self.first_offset(at, 0, at.bytes());
            (ir.resize(ir.add(at.base, offset), 32, false), is_inside)
        };
        let is_aligned =
            self.mask.implies(ir, ir.eq(ir.and(address, at.element_bytes().min(WORD) - 1), 0));
        let is_aligned = Some(is_aligned).filter(|test| test.as_const() != Some(1));
        attempts.attempt(both(ir, is_inside, is_aligned), Odds::AlmostSure, || {
            let addresses = (0..at.ty.components() as u64)
                .map(|index| ir.add(address, index * at.element_bytes()));
            if at.is_load() {
                return addresses.map(|address| self.load_private(address, at.ty.bits())).collect();
            }
            addresses
                .zip(self.broadcast(&at.data))
                .for_each(|(address, part)| self.store_private(address, part));
            Parts::new()
        });
    }

    /// Where the word that holds `address` is for the first lane, in words.
    fn word_index(&self, address: Val) -> Val {
        self.ir.mul(self.ir.lshr(address, WORD.ilog2() as u64), u64::from(self.width()))
    }

    fn word_places(&self, addresses: Val) -> Places {
        let indices = self.count_up(self.ir.int(32).zero(), 1);
        Places {
            start: self.step.private,
            indices: self.ir.add(self.word_index(addresses), indices),
            scale: WORD as u32,
        }
    }

    fn word_pointer(&self, address: Val) -> Val {
        self.ir.index(self.step.private, self.word_index(address), WORD as u32)
    }

    /// The position within its word of the first bit at `address`.
    fn bit_in_word(&self, address: Val) -> Val {
        self.ir.mul(self.ir.and(address, WORD - 1), 8)
    }

    fn load_private(&self, address: Val, bits: u32) -> Val {
        let ir = self.ir;
        match bits {
            64 => {
                let [low, high] = [0, WORD].map(|offset| {
                    ir.resize(self.load_private(ir.add(address, offset), 32), 64, false)
                });
                ir.or(low, ir.shl(high, 32))
            }
            32 if address.is_vector() => self.gather(self.word_places(address), 32, self.mask),
            32 => ir.load(ir.int(32).vector(self.width()), self.word_pointer(address)),
            _ => ir.resize(
                ir.lshr(self.load_private(address, 32), self.bit_in_word(address)),
                bits,
                false,
            ),
        }
    }

    fn store_private(&self, address: Val, value: Val) {
        let ir = self.ir;
        match value.ty().bits() {
            64 => {
                self.store_private(address, ir.resize(value, 32, false));
                self.store_private(ir.add(address, WORD), ir.resize(ir.lshr(value, 32), 32, false));
            }
            32 if address.is_vector() => {
                self.scatter(self.word_places(address), &[value], self.mask)
            }
            32 => ir.store(
                self.mask.blend(ir, value, self.load_private(address, 32)),
                self.word_pointer(address),
            ),
            bits => {
                let position = self.bit_in_word(address);
                let others = ir.not(ir.shl(ir.int(32).int((1 << bits) - 1), position));
                let kept = ir.and(self.load_private(address, 32), others);
                self.store_private(
                    address,
                    ir.or(kept, ir.shl(ir.resize(value, 32, false), position)),
                );
            }
        }
    }
}
