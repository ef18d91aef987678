//! One kernel of a program, which is only lowered once something needs that.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use trefoil_lower::ArgumentUse;
use trefoil_nir::{
    Builtin, FuncId, InlinedCalls, Module, Op, SecondaryMap, Space, SystemValue, Target,
};

use crate::tiers::{Recipe, Tiers};
use crate::unordered::Allowance;
use crate::{Checks, Error};

pub(crate) struct Entry {
    pub(crate) recipe: Arc<Recipe>,
    pub(crate) checks: Checks,
    /// How many of its launches have ended.
    pub(crate) launches: AtomicU64,
    prepared: OnceLock<Result<Box<Prepared>, Error>>,
}

/// What a launch needs to know of the lowered kernel.
pub(crate) struct Prepared {
    /// The kernel, with its variables placed.
    pub(crate) signature: trefoil_nir::Kernel,
    /// Whether it could tell how its work-items are grouped.
    pub(crate) sees_groups: bool,
    pub(crate) inlined: InlinedCalls,
    pub(crate) shadow_uses: trefoil_lower::ShadowUses,
    pub(crate) tiers: Mutex<Tiers>,
    /// What the checks may see it do to each argument.
    pub(crate) uses: Vec<ArgumentUse>,
    pub(crate) allowance: Arc<Allowance>,
}

impl Entry {
    pub(crate) fn new(recipe: Recipe, checks: Checks) -> Self {
        Self {
            recipe: Arc::new(recipe),
            checks,
            launches: AtomicU64::new(0),
            prepared: OnceLock::new(),
        }
    }

    /// Lowers the kernel, unless the cache remembers what that showed.
    pub(crate) fn prepared(&self) -> Result<&Prepared, Error> {
        let prepare = || {
            let mut record = self.recipe.record()?;
            Ok(Box::new(Prepared {
                signature: record.signature(self.recipe.declaration()),
                sees_groups: sees_groups(self.recipe.program(), self.recipe.declaration()),
                uses: record.uses.clone(),
                allowance: Arc::new(Allowance::new()),
                inlined: std::mem::take(&mut record.inlined),
                shadow_uses: record.shadow_uses.clone(),
                tiers: Mutex::new(Tiers::new(Arc::clone(&self.recipe), record)),
            }))
        };
        self.prepared.get_or_init(prepare).as_deref().map_err(Error::clone)
    }
}

fn sees_groups(module: &Module, kernel: &trefoil_nir::Kernel) -> bool {
    use Builtin::{
        GetEnqueuedLocalSize, GetGroupId, GetLocalId, GetLocalLinearId, GetLocalSize, GetNumGroups,
        GroupCopy,
    };
    let concerns_group = |op: Op| match op {
        Op::Builtin(builtin) => matches!(
            builtin,
            GetLocalId
                | GetLocalLinearId
                | GetLocalSize
                | GetEnqueuedLocalSize
                | GetGroupId
                | GetNumGroups
                | GroupCopy
        ),
        Op::System(which) => !matches!(
            which,
            SystemValue::GlobalSize(_) | SystemValue::GlobalOffset(_) | SystemValue::WorkDim
        ),
        Op::DerefGlobal(global) => module.globals[global].space == Space::Local,
        Op::Barrier(..) | Op::Collective(_) | Op::SubGroup(_) => true,
        _ => false,
    };
    let has_local_argument =
        kernel.args.iter().any(|arg| arg.kind == trefoil_nir::ArgKind::Pointer(Space::Local));
    let reached = module.call_order(kernel.functions()).unwrap_or_default();
    let mut functions = reached.iter().map(|&id| &module.functions[id]);
    has_local_argument
        || functions.any(|func| func.insts().any(|inst| concerns_group(func.op(inst))))
}

/// For each kernel, whether lowering might find it too large for `target`. A build must say so.
pub(crate) fn may_exceed_limits(module: &Module, target: &Target) -> Vec<bool> {
    /// A sixteenth of the most that a function may have, since built-ins have yet to be expanded.
    const MANY_INSTRUCTIONS: u64 = 1 << 17;
    /// More than one collective takes, and than the gap before one variable.
    const COLLECTIVE_BYTES: u64 = 16 << 10;

    // Of each function, were all calls inlined: instructions, and local and private bytes.
    let mut sizes: SecondaryMap<FuncId, [u64; 3]> = SecondaryMap::new();
    let roots = module.kernels.iter().flat_map(trefoil_nir::Kernel::functions);
    for id in module.call_order(roots).unwrap_or_default() {
        let func = &module.functions[id];
        let variables = func.variables.values();
        let private = variables.map(|one| u64::from(one.size) + u64::from(one.align)).sum();
        let mut own = [func.inst_count() as u64, 0, private];
        let mut named = std::collections::HashSet::new();
        for inst in func.insts() {
            let more = match func.op(inst) {
                Op::Call(callee) => sizes[callee],
                Op::Collective(_) => [0, COLLECTIVE_BYTES, 0],
                Op::DerefGlobal(id)
                    if module.globals[id].space == Space::Local && named.insert(id) =>
                {
                    let global = &module.globals[id];
                    [0, global.size.saturating_add(global.align.into()), 0]
                }
                _ => continue,
            };
            own = std::array::from_fn(|index| own[index].saturating_add(more[index]));
        }
        sizes[id] = own;
    }
    let may_exceed = |kernel: &trefoil_nir::Kernel| {
        let [instructions, local, private] = sizes[kernel.function];
        // A kernel with a layout has been lowered before, and may hold anything.
        !target.pass.are_none()
            || !kernel.memory.objects.is_empty()
            || !kernel.regions.is_empty()
            || instructions > MANY_INSTRUCTIONS
            || local > target.local_memory.into()
            || private > u64::from(target.private_memory) / 2
    };
    module.kernels.iter().map(may_exceed).collect()
}
