//! Turns `volatile` private variables into values.
//!
//! Kernels declare them to steer a GPU compiler's use of registers. Only their own work-item can see
//! them, and in memory they would hide that an index counts up across lanes.

use trefoil_nir::analysis::Place;
use trefoil_nir::{Function, Op, Rewrite, Space, Type, Value, rewrite};

use crate::form::registers_to_ssa;

/// How many variables are looked at, which keeps the pass linear.
const MOST_VARIABLES: usize = 32;

/// For the only function of a kernel. Leaves a variable that an access of another type, or through
/// a pointer, may reach.
pub fn promote_volatile_variables(func: &mut Function) -> bool {
    let accesses: Vec<_> = func.insts().filter_map(|inst| PrivateAccess::of(func, inst)).collect();
    let mut variables: Vec<(Place, Type)> = Vec::new();
    for access in accesses.iter().filter(|access| access.is_fixed_and_volatile) {
        if variables.len() < MOST_VARIABLES && !variables.contains(&(access.place, access.ty)) {
            variables.push((access.place, access.ty));
        }
    }
    variables.retain(|&(place, ty)| {
        let mut reaching = accesses.iter().filter(|one| one.place.may_ever_overlap(&place, false));
        reaching.all(|one| one.is_fixed_and_volatile && (one.place, one.ty) == (place, ty))
    });
    // The runtime reads what is printed from private memory.
    if variables.is_empty()
        || func.insts().any(|inst| matches!(func.op(inst), Op::Print | Op::ReportAssert))
    {
        return false;
    }

    let mut registers = vec![None; variables.len()];
    rewrite(func, |b, inst| {
        let access = PrivateAccess::of(&b.func(), inst).map(|one| (one.place, one.ty));
        let Some(index) = variables.iter().position(|&variable| Some(variable) == access) else {
            return Rewrite::Keep;
        };
        let register = *registers[index].get_or_insert_with(|| b.add_register(variables[index].1));
        if let Op::Load(..) = b.op(inst) {
            return Rewrite::Replace(b.load_reg(register));
        }
        b.store_reg(register, b.arg(inst, 0));
        Rewrite::Remove
    });
    registers_to_ssa(func);
    true
}

struct PrivateAccess {
    place: Place,
    ty: Type,
    /// Whether it is a volatile load or store at a constant address, with no check.
    is_fixed_and_volatile: bool,
}

impl PrivateAccess {
    fn of(func: &Function, inst: Value) -> Option<Self> {
        let at = func.memory_access(inst).filter(|at| at.space == Space::Private)?;
        let is_fixed = [at.base, at.offset].iter().all(|&part| func.as_const(part).is_some());
        let is_plain = at.size.is_none() && !matches!(func.op(inst), Op::Atomic(..));
        let is_fixed_and_volatile = is_fixed && is_plain && at.access.is_volatile();
        Some(Self { place: Place::of(func, &at), ty: at.ty, is_fixed_and_volatile })
    }
}
