//! Turns private variables into values, if every access to them is at a known offset.
//!
//! A variable is cut wherever some component of some access starts or ends, and each piece becomes
//! a register. So unions, byte views and copies need no types to agree.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use trefoil_nir::{
    Builder, Function, Op, Reg, Rewrite, SecondaryMap, Type, Value, Values, Var, rewrite,
};

use crate::form::registers_to_ssa;
use crate::pointers::constant_step;

/// Leaves a variable whose address is taken, or that some access strays from, in memory.
pub fn vars_to_ssa(func: &mut Function) -> bool {
    if func.variables.is_empty() {
        return false;
    }
    func.sort_blocks();
    let Survey { places, accesses, .. } = Survey::new(func);
    let mut cuts: FxHashMap<Var, Cuts> =
        accesses.iter().filter_map(|(var, all)| Some((var, Cuts::new(all.as_ref()?)))).collect();
    let changed = rewrite(func, |b, inst| {
        let (Op::LoadDeref(_) | Op::StoreDeref(_)) = b.op(inst) else { return Rewrite::Keep };
        let args = b.args(inst);
        let Some((var, Some(offset))) = places[args[args.len() - 1]] else { return Rewrite::Keep };
        match (cuts.get_mut(&var), &args[..]) {
            (None, _) => Rewrite::Keep,
            (Some(cuts), &[value, _]) => {
                cuts.store(b, offset, value);
                Rewrite::Remove
            }
            (Some(cuts), _) => Rewrite::Replace(cuts.load(b, offset, b.ty(inst))),
        }
    });
    registers_to_ssa(func);
    changed
}

/// An offset and the type accessed there.
type Access = (u64, Type);

struct Survey {
    /// The variable that each deref leads into, and the offset if it is known.
    places: SecondaryMap<Value, Option<(Var, Option<u64>)>>,
    /// The accesses to each variable that can be promoted.
    accesses: SecondaryMap<Var, Option<Vec<Access>>>,
}

impl Survey {
    fn new(func: &Function) -> Self {
        let mut accesses = SecondaryMap::with_default(Some(Vec::new()));
        accesses.resize(func.variables.len());
        let mut survey = Self { places: SecondaryMap::new(), accesses };
        for inst in func.insts() {
            if let Op::DerefVar(var) = func.op(inst) {
                survey.places[inst] = Some((var, Some(0)));
            }
            func.args(inst).iter().for_each(|&arg| survey.note_use(func, inst, arg));
        }
        survey
    }

    fn note_use(&mut self, func: &Function, inst: Value, deref: Value) {
        let Some((var, offset)) = self.places[deref] else { return };
        let ty = match func.op(inst) {
            Op::DerefArray(_) | Op::DerefStruct(_) => {
                let moved =
                    offset.zip(constant_step(func, inst)).map(|(at, by)| at.wrapping_add(by));
                self.places[inst] = Some((var, moved));
                return;
            }
            Op::LoadDeref(access) if !access.is_volatile() => Some(func.ty(inst)),
            Op::StoreDeref(access) if !access.is_volatile() => Some(func.ty(func.args(inst)[0])),
            _ => None,
        };
        let size = u64::from(func.variables[var].size);
        let inside = offset.zip(ty).filter(|(at, ty)| at.saturating_add(ty.bytes().into()) <= size);
        match (inside, &mut self.accesses[var]) {
            (Some(access), Some(accesses)) => accesses.push(access),
            (_, accesses) => *accesses = None,
        }
    }
}

/// How one variable is divided into registers.
struct Cuts {
    /// Whether all accesses are alike, so that a vector can stay whole.
    is_whole: bool,
    offsets: BTreeSet<u64>,
    registers: FxHashMap<u64, Reg>,
}

impl Cuts {
    fn new(accesses: &[Access]) -> Self {
        let mut offsets = BTreeSet::new();
        for &(start, ty) in accesses {
            let size = u64::from(ty.element().bytes());
            let step = if start.is_multiple_of(size) { size } else { 1 };
            offsets.extend((start..=start + u64::from(ty.bytes())).step_by(step as usize));
        }
        let is_whole = accesses.iter().all(|access| *access == accesses[0]);
        Self { is_whole, offsets, registers: FxHashMap::default() }
    }

    /// The offset and type of each register that an access touches, in order.
    fn pieces(&self, start: u64, ty: Type) -> Vec<Access> {
        if self.is_whole {
            return vec![(start, ty)];
        }
        let size = u64::from(ty.element().bytes());
        let components = (0..ty.components() as u64).rev();
        let mut uncut: Vec<_> = components.map(|index| (start + index * size, size)).collect();
        let mut pieces = Vec::new();
        while let Some((start, size)) = uncut.pop() {
            if size > 1 && self.offsets.range(start + 1..start + size).next().is_some() {
                uncut.extend([(start + size / 2, size / 2), (start, size / 2)]);
            } else {
                pieces.push((start, Type::scalar(8 * size as u32)));
            }
        }
        pieces
    }

    fn register(&mut self, b: &Builder<'_>, (offset, ty): Access) -> Reg {
        *self.registers.entry(offset).or_insert_with(|| b.add_register(ty))
    }

    fn load(&mut self, b: &Builder<'_>, start: u64, ty: Type) -> Value {
        let pieces = self.pieces(start, ty).into_iter();
        let parts: Values = pieces.map(|piece| b.load_reg(self.register(b, piece))).collect();
        if self.is_whole { parts[0] } else { b.vec(&b.regroup(&parts, ty.bits())) }
    }

    fn store(&mut self, b: &Builder<'_>, start: u64, value: Value) {
        let ty = b.ty(value);
        let size = u64::from(ty.element().bytes());
        for piece @ (offset, piece_type) in self.pieces(start, ty) {
            let (index, within) = ((offset - start) / size, (offset - start) % size);
            let part = match if self.is_whole { value } else { b.extract(value, index as usize) } {
                component if within == 0 => component,
                component => b.ushr(component, 8 * within),
            };
            b.store_reg(self.register(b, piece), b.u2u(piece_type.bits(), part));
        }
    }
}
