//! Leaves out the `uninit` check's work on buffers, for the launches that need none.
//!
//! Most buffers are wholly written before any kernel reads them. With no shadow to load, the shadows
//! of all that is computed from them fold away too.

use serde::{Deserialize, Serialize};
use trefoil_nir::analysis::origin;
use trefoil_nir::{
    ArgKind, Function, Kernel, KernelArg, MemoryAccess, Module, Op, Rewrite, Space, Type, rewrite,
};

use crate::checks::fold_zeros;

/// What machine code does about the shadows of host memory. Each does all that those before it do.
///
/// With any but [`Self::LookedUp`], the kernel gets one more argument for each of its global and
/// constant pointers: the shadow of that one's object.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[non_exhaustive]
pub enum HostShadows {
    /// Nothing, since all that it reads or writes there is initialised.
    Ignored,
    /// It only stores to them, since all that it reads there is initialised.
    Stored,
    /// It also loads from them.
    Loaded,
    /// It does both, and asks the runtime where each one is.
    #[default]
    LookedUp,
}

/// Whose shadows in host memory a kernel loads and stores.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ShadowUses {
    loads: Objects,
    stores: Objects,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Objects {
    /// By position.
    arguments: Vec<usize>,
    /// Whether there are more, which could be any.
    has_others: bool,
}

impl ShadowUses {
    /// For the kernel at `index` of a lowered module.
    pub fn of(lowered: &Module, index: usize) -> Self {
        let (kernel, mut uses) = (&lowered.kernels[index], Self::default());
        let offsets = kernel.arg_offsets();
        for id in lowered.call_order(kernel.functions()).unwrap_or_default() {
            let func = &lowered.functions[id];
            for at in
                func.insts().filter_map(|inst| func.memory_access(inst)).filter(is_host_shadow)
            {
                let objects = if at.data.is_empty() { &mut uses.loads } else { &mut uses.stores };
                let position = shadowed_argument(func, &at)
                    .and_then(|offset| offsets.binary_search(&offset).ok())
                    .filter(|&position| kernel.args.get(position).is_some_and(has_shadow));
                match position {
                    Some(position) if objects.arguments.contains(&position) => {}
                    Some(position) => objects.arguments.push(position),
                    None => objects.has_others = true,
                }
            }
        }
        uses
    }

    /// The least that a launch needs. `is_unfinished` says for each argument whether some of its
    /// object may be uninitialised, and `are_others_unfinished` the same of all other objects.
    pub fn needed(&self, is_unfinished: &[bool], are_others_unfinished: bool) -> HostShadows {
        let is_any_unfinished = are_others_unfinished || is_unfinished.contains(&true);
        let matter = |objects: &Objects| {
            objects.arguments.iter().any(|&position| is_unfinished.get(position) == Some(&true))
                || (objects.has_others && is_any_unfinished)
        };
        if matter(&self.loads) {
            HostShadows::Loaded
        } else if matter(&self.stores) {
            HostShadows::Stored
        } else {
            HostShadows::Ignored
        }
    }
}

fn has_shadow(arg: &KernelArg) -> bool {
    matches!(arg.kind, ArgKind::Pointer(space) if space.has_host_addresses())
}

fn is_host_shadow(at: &MemoryAccess<'_>) -> bool {
    at.access.is_shadow() && at.space.has_host_addresses()
}

/// The offset of the argument whose shadow an access is to, if that is plain to see.
fn shadowed_argument(func: &Function, at: &MemoryAccess<'_>) -> Option<u32> {
    let (found, _) = origin(func, (at.base, 0));
    match (func.op(found), func.args(found)) {
        (Op::FindShadow, &[base, _]) if let Op::LoadArg(offset) = func.op(base) => Some(offset),
        _ => None,
    }
}

/// For the module's first kernel.
pub fn specialize_shadows(module: &mut Module, needed: HostShadows) -> bool {
    let Some(kernel) = module.kernels.first_mut().filter(|_| needed != HostShadows::LookedUp)
    else {
        return false;
    };
    let moves = add_arguments(kernel);
    for func in module.functions.values_mut() {
        rewrite(func, |b, inst| {
            let is_shadow = b.func().memory_access(inst).is_some_and(|at| is_host_shadow(&at));
            match b.op(inst) {
                Op::Load(..) if is_shadow && needed < HostShadows::Loaded => {
                    Rewrite::Replace(b.constant(b.ty(inst), 0))
                }
                Op::Store(..) if is_shadow && needed < HostShadows::Stored => Rewrite::Remove,
                Op::FindShadow => {
                    let object = [0, 1].map(|index| b.op(b.arg(inst, index)));
                    let found = moves.iter().find(|pair| extent_at(pair[0]) == object);
                    let read = |op| b.emit(op, Type::B64, &[]);
                    found.map(|pair| b.vec(&extent_at(pair[1]).map(read))).into()
                }
                _ => Rewrite::Keep,
            }
        });
    }
    fold_zeros(module);
    true
}

/// Gives the offset of each pointer, with that of its shadow.
fn add_arguments(kernel: &mut Kernel) -> Vec<[u32; 2]> {
    let count = kernel.args.len();
    let pointers: Vec<_> = (0..count).filter(|&at| has_shadow(&kernel.args[at])).collect();
    let shadow = KernelArg::new("shadow", ArgKind::Pointer(Space::Global));
    kernel.args.resize(count + pointers.len(), shadow);
    let offsets = kernel.arg_offsets();
    pointers.into_iter().zip(count..).map(|(own, shadow)| [offsets[own], offsets[shadow]]).collect()
}

/// What reads the address and the size of the pointer argument at `offset`.
fn extent_at(offset: u32) -> [Op; 2] {
    [Op::LoadArg(offset), Op::LoadArg(offset + 8)]
}
