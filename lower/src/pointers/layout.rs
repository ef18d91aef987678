//! Gives local and private variables their addresses.
//!
//! There is no recursion, so every variable can have one fixed address. Those that one kernel
//! reaches never overlap, which lets an address name its object.

use std::collections::{BTreeMap, BTreeSet};

use trefoil_nir::{
    FuncId, Global, GlobalId, Module, Name, Object, Op, PrimaryMap, Space, Target, Var,
};

use crate::Error;

/// The JIT keeps private memory in words.
const LEAST_ALIGN: u32 = 4;

/// A local array starts a cache line, so that the host's vectors do not straddle two.
const CACHE_LINE: u32 = 64;

/// Gaps between variables only count against a target's memory when they pass it by this much.
const FREE_GAPS: u64 = 16 << 20;

/// A variable in local or private memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placed {
    Local(GlobalId),
    Private(FuncId, Var),
}

impl Placed {
    /// The variable at which `op`, in function `func`, starts a deref chain.
    pub fn named_by(globals: &PrimaryMap<GlobalId, Global>, func: FuncId, op: Op) -> Option<Self> {
        match op {
            Op::DerefVar(var) => Some(Self::Private(func, var)),
            Op::DerefGlobal(global) if globals[global].space == Space::Local => {
                Some(Self::Local(global))
            }
            _ => None,
        }
    }

    /// Its name, space, size and alignment.
    fn describe(self, module: &Module) -> (Name, Space, u64, u32) {
        match self {
            Self::Local(id) => {
                let global = &module.globals[id];
                let line = if global.size >= CACHE_LINE.into() { CACHE_LINE } else { 1 };
                (global.name.clone(), Space::Local, global.size, global.align.max(line))
            }
            Self::Private(func, var) => {
                let variable = &module.functions[func].variables[var];
                (variable.name.clone(), Space::Private, variable.size.into(), variable.align)
            }
        }
    }
}

/// Adds the variables to the memory layout of each kernel that reaches them.
pub fn place_variables(
    module: &mut Module,
    target: &Target,
) -> Result<BTreeMap<Placed, u32>, Error> {
    let mut users: BTreeMap<Placed, BTreeSet<usize>> = BTreeMap::new();
    for (index, kernel) in module.kernels.iter().enumerate() {
        for id in module.call_order(kernel.functions()).unwrap_or_default() {
            let func = &module.functions[id];
            let named = |inst| Placed::named_by(&module.globals, id, func.op(inst));
            func.insts()
                .filter_map(named)
                .for_each(|variable| _ = users.entry(variable).or_default().insert(index));
        }
    }

    let mut addresses = BTreeMap::new();
    for (variable, kernels) in users {
        let (name, space, size, align) = variable.describe(module);
        let limit = if space == Space::Local { target.local_memory } else { target.private_memory };
        let free = kernels.iter().map(|&kernel| module.kernels[kernel].memory.end(space)).max();
        let address = u64::from(free.unwrap_or(0)).next_multiple_of(align.max(LEAST_ALIGN).into());
        for index in kernels {
            let kernel = &mut module.kernels[index];
            let end = address.saturating_add(size);
            let is_sparse = end > u64::from(limit) + FREE_GAPS;
            let needed = if is_sparse { end } else { kernel.memory.size(space) + size };
            if needed > limit.into() {
                return Err(Error::OutOfMemory {
                    kernel: kernel.name.to_string(),
                    space,
                    needed,
                    limit,
                });
            }
            let (name, address, size) = (name.clone(), address as u32, size as u32);
            kernel.memory.objects.push(Object { name, space, address, size });
        }
        addresses.insert(variable, address as u32);
    }
    Ok(addresses)
}
