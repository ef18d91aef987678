//! Where values wait from one region to the next.

use rustc_hash::FxHashMap;
use trefoil_nir::{Function, Op, Slot, Type};

use crate::llvm::{Ir, Ty, Val};
use crate::vectorize::frame::Frame;
use crate::vectorize::mask::Mask;

/// Each slot starts a cache line, and the first line holds the lanes that are with the group.
const LINE: usize = 64;

/// A uniform slot is a variable. Any other has a vector in each step's saved memory.
pub struct SlotLayout {
    variables: FxHashMap<Slot, Val>,
    offsets: FxHashMap<Slot, usize>,
    step_bytes: usize,
    width: u32,
}

impl SlotLayout {
    pub fn new(frame: &Frame<'_>, regions: &[&Function], width: u32) -> Self {
        let (variables, offsets) = (FxHashMap::default(), FxHashMap::default());
        let mut layout = Self { variables, offsets, step_bytes: LINE, width };
        for (slot, ty) in regions.iter().flat_map(|region| restored(region)) {
            if slot.uniform {
                layout
                    .variables
                    .entry(slot)
                    .or_insert_with(|| frame.variable(frame.ir.int(ty.bits())));
            } else if let std::collections::hash_map::Entry::Vacant(entry) =
                layout.offsets.entry(slot)
            {
                entry.insert(layout.step_bytes);
                layout.step_bytes += ((ty.bytes().max(1) * width) as usize).next_multiple_of(LINE);
            }
        }
        layout
    }

    pub fn step_bytes(&self) -> usize {
        self.step_bytes
    }

    /// Reads a region's uniform slots before its first step can overwrite them.
    pub fn read_shared(&self, ir: &Ir, region: &Function) -> FxHashMap<Slot, Val> {
        restored(region)
            .filter_map(|(slot, _)| Some((slot, ir.read(*self.variables.get(&slot)?))))
            .collect()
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
    shared: &'a FxHashMap<Slot, Val>,
    memory: Val,
}

impl<'a> Slots<'a> {
    pub fn new(
        ir: &'a Ir,
        layout: &'a SlotLayout,
        shared: &'a FxHashMap<Slot, Val>,
        memory: Val,
    ) -> Self {
        Self { ir, layout, shared, memory }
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
            None => self.shared[&slot],
        }
    }

    /// A slot that no region restores is not kept.
    pub fn save(&self, slot: Slot, value: Val, mask: Mask) {
        let (ir, value) = (self.ir, self.ir.as_int(value));
        if let Some((pointer, stored)) = self.place(slot, value.ty().bits()) {
            let value = ir.resize(value, stored.bits(), true);
            ir.store(mask.blend(ir, value, ir.load(stored, pointer)), pointer);
        } else if let Some(&variable) = self.layout.variables.get(&slot) {
            ir.write(variable, ir.lane(value, mask.first(ir)));
        }
    }

    pub fn lanes_with_group(&self) -> Mask {
        Mask::from_bits(self.ir, self.ir.load(self.ir.int(64), self.memory), self.layout.width)
    }

    pub fn set_lanes_with_group(&self, mask: Mask) {
        self.ir.store(mask.bits(self.ir), self.memory);
    }
}
