//! Gives local and private variables their addresses.
//!
//! There is no recursion, so every variable can have one fixed address. Those that one kernel
//! reaches never overlap, which lets an address name its object.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use trefoil_nir::{
    FuncId, Global, GlobalId, Kernel, Module, Name, Object, Op, PrimaryMap, Space, Target, Var,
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
            for variable in func.insts().filter_map(named) {
                users.entry(variable).or_default().insert(index);
            }
        }
    }

    // For each kernel and space: the bytes of its variables, and the first free address.
    let mut used: FxHashMap<(usize, Space), (u64, u32)> = FxHashMap::default();
    let mut addresses = BTreeMap::new();
    for (variable, kernels) in users {
        let (name, space, size, align) = variable.describe(module);
        let mut free = 0;
        for &index in &kernels {
            let memory = &module.kernels[index].memory;
            let so_far = || (memory.size(space), memory.end(space));
            free = free.max(used.entry((index, space)).or_insert_with(so_far).1);
        }
        let address = u64::from(free).next_multiple_of(align.max(LEAST_ALIGN).into());
        for index in kernels {
            let kernel = &mut module.kernels[index];
            let total = used[&(index, space)].0.saturating_add(size);
            check_layout(kernel, space, [total, address.saturating_add(size)], target)?;
            let object =
                Object { name: name.clone(), space, address: address as u32, size: size as u32 };
            used.insert((index, space), (total, object.next_free()));
            kernel.memory.objects.push(object);
        }
        addresses.insert(variable, address as u32);
    }
    Ok(addresses)
}

/// Refuses a kernel whose variables in `space` hold `size` bytes and reach as far as `end`, if that
/// is more than the target has.
pub fn check_layout(
    kernel: &Kernel,
    space: Space,
    [size, end]: [u64; 2],
    target: &Target,
) -> Result<(), Error> {
    let limit = if space == Space::Local { target.local_memory } else { target.private_memory };
    let is_sparse = end > u64::from(limit) + FREE_GAPS;
    let needed = if is_sparse { end } else { size };
    if needed <= limit.into() {
        return Ok(());
    }
    Err(Error::OutOfMemory { kernel: kernel.name.to_string(), space, needed, limit })
}
