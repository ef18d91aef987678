//! Each work-item's last read of uninitialised memory, which a report gives as a hint.
//!
//! It is kept as a value, so a read costs a select rather than a branch, and all of it folds away
//! with the shadows. [`ShadowLayout::origin`] says what the bits mean.

use rustc_hash::FxHashMap;
use trefoil_nir::{Block, Builder, Function, Loc, Op, Reg, ShadowLayout, Space, Type, Value};

use super::Operands;

const ADDRESS_BITS: u32 = ShadowLayout::ORIGIN_ADDRESS_BITS;
const MOST_READS: usize = (1 << (32 - ADDRESS_BITS)) - 1;

/// Numbers the reads of a module.
pub struct Reads {
    pub layout: ShadowLayout,
    numbers: FxHashMap<(Loc, Space), u32>,
}

impl Reads {
    pub fn new(layout: ShadowLayout) -> Self {
        Self { layout, numbers: FxHashMap::default() }
    }

    /// Zero once the numbers have run out.
    fn number(&mut self, read: (Loc, Space)) -> u32 {
        let reads = &mut self.layout.reads;
        *self.numbers.entry(read).or_insert_with(|| {
            if reads.len() == MOST_READS {
                return 0;
            }
            reads.push(read);
            reads.len() as u32
        })
    }
}

/// The registers of one function that hold the low and the high word.
#[derive(Clone, Copy)]
pub struct Origin([Reg; 2]);

impl Origin {
    pub const TYPES: [Type; 2] = [Type::B32; 2];

    /// If it `is_passed`, the function takes it as its last parameters and gives it as its last results.
    pub fn add_to(func: &mut Function, is_passed: bool) -> Self {
        let registers = Self::TYPES.map(|ty| func.registers.push(ty));
        for register in registers.into_iter().filter(|_| is_passed) {
            let param = func.add_phi(Block::ENTRY, Type::B32);
            let keep = func.create(Op::StoreReg(register), Type::VOID, &[param], Loc::NONE);
            func.blocks[Block::ENTRY].insts.insert(0, keep);
            func.results.push(Type::B32);
        }
        Self(registers)
    }

    pub fn words(self, b: &Builder<'_>) -> [Value; 2] {
        self.0.map(|register| b.load_reg(register))
    }

    pub fn set_words(self, b: &Builder<'_>, words: &[Value]) {
        self.0.into_iter().zip(words).for_each(|(register, &word)| b.store_reg(register, word));
    }

    pub fn bits(self, b: &Builder<'_>) -> Value {
        b.regroup(&self.words(b), 64)[0]
    }

    /// Makes the read `at` the origin, where it `is_bad`.
    pub fn note_read(self, b: &Builder<'_>, at: &Operands, is_bad: Value, reads: &mut Reads) {
        let update = |register, word| {
            b.store_reg(register, b.select(is_bad, word, b.load_reg(register)));
        };
        let number = reads.number((b.loc(), at.space)) << ADDRESS_BITS;
        let [base, offset] = [at.base, at.offset].map(|part| b.u2u(32, part));
        let [low, high] = self.0;
        if reads.layout.has_short_addresses(at.space) {
            return update(high, b.iadd(b.iadd(base, number), offset));
        }
        let upper_half = b.iand(b.u2u(32, b.ushr(at.base, 32)), (1_u32 << ADDRESS_BITS) - 1);
        update(low, b.iadd(base, offset));
        update(high, b.ior(upper_half, number));
    }
}
