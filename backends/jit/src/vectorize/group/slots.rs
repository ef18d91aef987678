//! Where values wait from one region to the next.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use trefoil_nir::{Function, Op, Slot, Type};

use crate::llvm::{Ir, Ty, Val};
use crate::vectorize::frame::Frame;
use crate::vectorize::mask::Mask;

/// Each slot starts a cache line, and the first line holds the lanes that are with the group.
const LINE: usize = 64;

/// A slot that varies has a vector in each step's saved memory. A uniform one has one scalar.
pub struct SlotLayout {
    uniform: FxHashMap<Slot, (usize, u32)>,
    offsets: FxHashMap<Slot, usize>,
    step_bytes: usize,
    width: u32,
}

/// Where the uniform slots are.
pub enum Shared {
    Variables(Vec<Val>),
    /// A pointer to 64-bit words, which several functions can use.
    Words(Val),
}

impl Shared {
    fn place(&self, ir: &Ir, number: usize) -> Val {
        match self {
            Self::Variables(variables) => variables[number],
            Self::Words(start) => ir.index(*start, number as u64, 8),
        }
    }
}

impl SlotLayout {
    pub fn new(regions: &[&Function], width: u32) -> Self {
        let (uniform, offsets) = Default::default();
        let mut layout = Self { uniform, offsets, step_bytes: LINE, width };
        for (slot, ty) in regions.iter().flat_map(|region| restored(region)) {
            if slot.uniform {
                let next = layout.uniform.len();
                layout.uniform.entry(slot).or_insert((next, ty.bits()));
            } else if let Entry::Vacant(entry) = layout.offsets.entry(slot) {
                entry.insert(layout.step_bytes);
                layout.step_bytes += ((ty.bytes().max(1) * width) as usize).next_multiple_of(LINE);
            }
        }
        layout
    }

    /// Makes room for the uniform slots: in memory if `is_passed_on` to other functions.
    pub fn share(&self, frame: &Frame<'_>, is_passed_on: bool) -> Shared {
        let mut slots: Vec<_> = self.uniform.values().collect();
        slots.sort_unstable();
        if is_passed_on {
            return Shared::Words(frame.variable(frame.ir.int(64).array(slots.len())));
        }
        Shared::Variables(
            slots.iter().map(|&&(_, bits)| frame.variable(frame.ir.int(bits))).collect(),
        )
    }

    pub fn step_bytes(&self) -> usize {
        self.step_bytes
    }

    /// Reads a region's uniform slots before its first step can overwrite them.
    pub fn read_shared(&self, ir: &Ir, shared: &Shared, region: &Function) -> Vec<(Slot, Val)> {
        let read = |(slot, _)| {
            let &(number, bits) = self.uniform.get(&slot)?;
            Some((slot, ir.load(ir.int(bits), shared.place(ir, number))))
        };
        restored(region).filter_map(read).collect()
    }
}

fn restored(region: &Function) -> impl Iterator<Item = (Slot, Type)> + '_ {
    region.insts().filter_map(|inst| match region.op(inst) {
        Op::Restore(slot) => Some((slot, region.ty(inst))),
        _ => None,
    })
}

/// The slots as one step of one region sees them.
pub struct Slots<'a> {
    ir: &'a Ir,
    layout: &'a SlotLayout,
    shared: &'a Shared,
    /// What the uniform slots held when the region began.
    before: FxHashMap<Slot, Val>,
    memory: Val,
}

impl<'a> Slots<'a> {
    pub fn new(
        ir: &'a Ir,
        layout: &'a SlotLayout,
        shared: &'a Shared,
        before: &[(Slot, Val)],
        memory: Val,
    ) -> Self {
        Self { ir, layout, shared, before: before.iter().copied().collect(), memory }
    }

    /// Where a slot's vector is, and its type there: truth values take a byte.
    fn place(&self, slot: Slot, bits: u32) -> Option<(Val, Ty)> {
        let offset = *self.layout.offsets.get(&slot)?;
        Some((
            self.ir.offset(self.memory, offset as u64),
            self.ir.int(bits.max(8)).vector(self.layout.width),
        ))
    }

    pub fn restore(&self, slot: Slot, ty: Type) -> Val {
        let ir = self.ir;
        match self.place(slot, ty.bits()) {
            Some((pointer, stored)) if ty == Type::BOOL => ir.slt(ir.load(stored, pointer), 0),
            Some((pointer, stored)) => ir.load(stored, pointer),
            None => self.before[&slot],
        }
    }

    /// A slot that no region restores is not kept.
    pub fn save(&self, slot: Slot, value: Val, mask: Mask) {
        let (ir, value) = (self.ir, self.ir.as_int(value));
        if let Some((pointer, stored)) = self.place(slot, value.ty().bits()) {
            let value = ir.resize(value, stored.bits(), true);
            ir.store(mask.blend(ir, value, ir.load(stored, pointer)), pointer);
        } else if let Some(&(number, _)) = self.layout.uniform.get(&slot) {
            ir.store(ir.lane(value, mask.first(ir)), self.shared.place(ir, number));
        }
    }

    pub fn lanes_with_group(&self) -> Mask {
        Mask::from_bits(self.ir, self.ir.load(self.ir.int(64), self.memory), self.layout.width)
    }

    pub fn set_lanes_with_group(&self, mask: Mask) {
        self.ir.store(mask.bits(self.ir), self.memory);
    }
}
