//! Where the shadow of an access is.
//!
//! It is an access like the original, with the same offset and the same check, so the JIT finds the
//! same quick way for it. In local and private memory it lies a fixed distance higher. An object in
//! host memory has a shadow of its own, which the runtime keeps from launch to launch.

use rustc_hash::FxHashSet;
use trefoil_nir::{
    Access, AccessFlags, AluOp, ArgKind, Builder, FuncId, Kernel, Module, Op, SecondaryMap,
    ShadowLayout, Space, Target, Type, Value, Values,
};

use super::Operands;
use super::spread::spread;

/// Keeps the alignment of the widest type, which is also that of each `local` argument.
const ALIGN: u64 = 128;

/// The JIT's quick tests reach no further.
const LONGEST_DISTANCE: u64 = 1 << 30;

/// One layout serves all kernels, since they may share functions. A space that nothing reads has no
/// shadow.
pub fn lay_out(module: &Module, target: &Target) -> ShadowLayout {
    let is_read = |space| {
        module.functions.values().any(|func| {
            let reads = |op| matches!(op, Op::Load(own, _) | Op::Atomic(own, ..) if own == space);
            func.insts().any(|inst| reads(func.op(inst)))
        })
    };
    let distance = |space| {
        let end = |kernel: &Kernel| {
            let arguments = kernel.args.iter().filter(|arg| arg.kind == ArgKind::Pointer(space));
            // Their sizes are the launch's to say. Pages that it does not use cost nothing.
            let room = match arguments.count() as u64 {
                0 => 0,
                count => u64::from(target.local_memory).min(LONGEST_DISTANCE) + count * 2 * ALIGN,
            };
            u64::from(kernel.memory.end(space)) + room
        };
        let end = module.kernels.iter().map(end).max().filter(|_| is_read(space));
        // An odd multiple keeps a word and its shadow in different sets of the cache.
        end.map_or(0, |end| u32::try_from((end.div_ceil(ALIGN) | 1) * ALIGN).unwrap_or(0))
    };
    let mut layout = ShadowLayout::default();
    layout.local_distance = distance(Space::Local);
    layout.private_distance = distance(Space::Private);
    layout
}

/// The accesses to host memory that is always initialised: the program's variables, structs that
/// are passed by value, and the descriptors of images.
pub fn accesses_without_shadow(module: &Module) -> SecondaryMap<FuncId, FxHashSet<Value>> {
    let is_of_buffer = |id: FuncId, offset: u32| {
        let mut kernels = module.kernels.iter().filter(|kernel| kernel.function == id);
        let (Some(kernel), None) = (kernels.next(), kernels.next()) else { return true };
        let position = kernel.arg_offsets().partition_point(|&start| start <= offset) - 1;
        let kind = kernel.args.get(position).map(|arg| arg.kind);
        !matches!(kind, Some(ArgKind::Struct { .. } | ArgKind::Image(_)))
    };
    let may_be_buffer = spread(module, |id, value, marks| {
        let func = &module.functions[id];
        let args = func.args(value);
        match func.op(value) {
            Op::Const | Op::GlobalAddress(_) => false,
            Op::LoadArg(offset) => is_of_buffer(id, offset),
            Op::Vec | Op::Extract(_) => args.iter().any(|&arg| marks[arg]),
            Op::Alu(AluOp::Select) => marks[args[1]] || marks[args[2]],
            _ => true,
        }
    });
    let mut accesses: SecondaryMap<FuncId, FxHashSet<Value>> = SecondaryMap::new();
    for (id, func) in &module.functions {
        let has_none = |&inst: &Value| {
            func.memory_access(inst).is_some_and(|at| {
                at.space.has_host_addresses() && at.size.is_some() && !may_be_buffer[id][at.base]
            })
        };
        accesses[id] = func.insts().filter(has_none).collect();
    }
    accesses
}

/// The bytes that shadow those of one access.
pub struct ShadowPlace {
    space: Space,
    access: Access,
    ty: Type,
    /// The base, the offset, and the size if it is checked.
    operands: Values,
}

impl ShadowPlace {
    pub fn of(b: &Builder<'_>, at: &Operands, layout: &ShadowLayout) -> Option<Self> {
        let (space, operands) = if at.space.has_host_addresses() {
            let number = |bits: u32| b.constant(Type::B64, bits.into());
            let [base, offset, size] = match at.size {
                Some(size) => [at.base, at.offset, size],
                None => [b.iadd(at.base, at.offset), number(0), number(at.ty.bytes())],
            };
            let shadow = b.emit(Op::FindShadow, Type::POINTER, &[base, size]);
            let operands = [b.extract(shadow, 0), offset, b.extract(shadow, 1)];
            (Space::Global, Values::from_slice(&operands))
        } else {
            let distance = Some(layout.distance(at.space)).filter(|&distance| distance > 0)?;
            (at.space, [b.iadd(at.base, distance), at.offset].into_iter().chain(at.size).collect())
        };
        let mut access = Access::aligned(at.access.align()).with(AccessFlags::SHADOW);
        access.flags.set(AccessFlags::CHECKED, operands.len() == 3);
        Some(Self { space, access, ty: at.ty, operands })
    }

    pub fn load(&self, b: &Builder<'_>) -> Value {
        b.emit(Op::Load(self.space, self.access), self.ty, &self.operands)
    }

    /// In host memory, whatever is stored counts as initialised: a bad value has been reported by
    /// then, unless it is padding. So a buffer that is wholly written stays so.
    pub fn store(&self, b: &Builder<'_>, shadow: Value) {
        let shadow = if self.space.has_host_addresses() { b.constant(self.ty, 0) } else { shadow };
        let args = [&[shadow], &self.operands[..]].concat();
        b.emit(Op::Store(self.space, self.access), Type::VOID, &args);
    }
}
