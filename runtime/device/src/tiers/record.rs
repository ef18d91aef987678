//! What is worth knowing of a lowered kernel. The cache keeps it, so that a later run need not
//! lower the kernel to launch its machine code.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use trefoil_lower::{ArgumentUse, ShadowUses, Specialization, argument_uses, steering_arguments};
use trefoil_nir::{Function, InlinedCalls, Kernel, Module, Object, ShadowLayout, Space, Type};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The name, space, address and size of each local and private variable.
    objects: Vec<(String, Space, u32, u32)>,
    is_multipass: bool,
    /// What the sites in its code refer to.
    pub(crate) inlined: InlinedCalls,
    shadows: Option<ShadowLayout>,
    pub(crate) shadow_uses: ShadowUses,
    /// The offset and type of each argument that is worth compiling in.
    pub(super) steering: Vec<(u32, Type)>,
    pub(crate) uses: Vec<ArgumentUse>,
    pub(super) has_loops: bool,
    /// Counting each component, and a function at each of its calls.
    pub(super) operations: u64,
    /// How long compiling is expected to take.
    pub(super) cost: Duration,
    /// The variants with arguments compiled in that earlier runs reached.
    pub(super) with_arguments: Vec<Specialization>,
}

impl Record {
    /// `lowered` has one kernel.
    pub(super) fn of(lowered: &Module) -> Self {
        let kernel = &lowered.kernels[0];
        let reached = lowered.call_order(kernel.functions()).unwrap_or_default();
        let functions = || reached.iter().map(|&id| &lowered.functions[id]);
        let mut operations = trefoil_nir::SecondaryMap::with_default(0_u64);
        for &id in &reached {
            let func = &lowered.functions[id];
            let own = func.insts().map(|inst| func.ty(inst).components().max(1) as u64).sum();
            let called = func.callees().map(|callee| operations[callee]);
            operations[id] = called.fold(own, u64::saturating_add);
        }
        let describe =
            |object: &Object| (object.name.to_string(), object.space, object.address, object.size);
        Self {
            objects: kernel.memory.objects.iter().map(describe).collect(),
            is_multipass: kernel.is_multipass,
            inlined: lowered.inlined.clone(),
            shadows: kernel.memory.shadows.as_deref().cloned(),
            shadow_uses: ShadowUses::of(lowered, 0),
            steering: steering_arguments(lowered, 0),
            uses: argument_uses(lowered),
            has_loops: functions().any(has_loops),
            operations: operations[kernel.function].max(1),
            cost: functions().map(compile_time).sum(),
            with_arguments: Vec::new(),
        }
    }

    /// What lowering makes of the kernel that was `declared`, but for its function.
    pub(crate) fn signature(&self, declared: &Kernel) -> Kernel {
        let mut kernel = declared.clone();
        kernel.is_multipass = self.is_multipass;
        kernel.memory.shadows = self.shadows.clone().map(Into::into);
        kernel.memory.objects.clear();
        for &(ref name, space, address, size) in &self.objects {
            kernel.memory.objects.push(Object { name: name.as_str().into(), space, address, size });
        }
        kernel
    }
}

/// A fit to the benchmark's kernels. Accesses cost most, since each has several ways.
fn compile_time(func: &Function) -> Duration {
    let accesses = func.insts().filter(|&inst| func.memory_access(inst).is_some()).count();
    Duration::from_micros((6000 + 60 * func.inst_count() + 1500 * accesses) as u64)
}

fn has_loops(func: &Function) -> bool {
    func.blocks
        .iter()
        .any(|(block, data)| data.terminator.successors().any(|target| target <= block))
}
