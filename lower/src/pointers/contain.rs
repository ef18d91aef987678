//! Checks the accesses that have no deref to say where their pointers came from.
//!
//! Those are the accesses of IR that was lowered before, whose bases and sizes could be anything,
//! and those of texels, whose object is whatever the image's descriptor says. Each is checked
//! against the live object at its address, like a pointer that was loaded from memory. Only the
//! descriptor of an image argument is believed, since no store can reach it.

use std::mem::offset_of;

use trefoil_nir::analysis::origin;
use trefoil_nir::{
    AccessFlags, AluOp, ArgKind, Builder, FuncId, Function, ImageDescriptor, Module, Op,
    SecondaryMap, Space, Type, Value, Values, rewrite,
};

use super::constant_place;
use super::io::number_of;

pub fn contain_lowered_accesses(module: &mut Module) -> bool {
    let is_lowered = |func: &Function| func.insts().any(|inst| func.memory_access(inst).is_some());
    if !module.functions.values().any(is_lowered) {
        return false;
    }
    for func in module.functions.values_mut() {
        func.sort_blocks();
    }
    let images = image_arguments(module);
    let mut changed = false;
    for (id, func) in &mut module.functions {
        rewrite(func, |b, inst| {
            if b.func().memory_access(inst).is_some() && !is_to_texels(&b.func(), inst, &images[id])
            {
                contain(b, inst);
                changed = true;
            }
            None
        });
    }
    changed
}

/// The base, offset and size of the same address, in the live object that `start` points into.
pub(super) fn in_live_object(
    b: &Builder<'_>,
    space: Space,
    start: Value,
    offset: Value,
) -> [Value; 3] {
    let object = b.emit(Op::FindObject, Type::POINTER, &[start, number_of(b, space)]);
    let base = b.extract(object, 0);
    [base, b.iadd(b.isub(start, base), offset), b.extract(object, 1)]
}

fn contain(b: &Builder<'_>, inst: Value) {
    let func = b.func();
    let Some(at) = func.memory_access(inst) else { return };
    let (space, base, offset, mut args) = (at.space, at.base, at.offset, Values::from(at.data));
    // An unchecked access may start from a pointer that has left its object.
    let names_object = match func.op(base) {
        Op::LoadArg(_) | Op::GlobalAddress(_) => true,
        Op::Extract(0) if matches!(func.op(func.args(base)[0]), Op::ArgPointer(..)) => true,
        _ => at.size.is_some(),
    };
    drop(func);

    args.extend(if names_object {
        in_live_object(b, space, base, offset)
    } else {
        in_live_object(b, space, b.iadd(base, offset), b.constant(Type::B64, 0))
    });
    let (mut op, ty) = (b.op(inst), b.ty(inst));
    if let Some(access) = op.access_mut() {
        access.flags |= AccessFlags::CHECKED;
    }
    b.edit(|func| func.redefine(inst, op, ty, &args));
}

/// Whether an access is checked against the texels that an image argument's descriptor names.
fn is_to_texels(func: &Function, inst: Value, is_image: &SecondaryMap<Value, bool>) -> bool {
    let image_with_field = |value: Value, field: usize| {
        let Op::LoadDeref(_) = func.op(value) else { return None };
        let (root, offset) = constant_place(func, func.args(value)[0])?;
        let Op::DerefPtrAsArray(_) = func.op(root) else { return None };
        let &[pointer, index] = func.args(root) else { return None };
        let is_field = offset == field as u64 && func.as_const(index) == Some(0);
        (is_field && is_image[pointer]).then_some(pointer)
    };
    let Some(at) = func.memory_access(inst) else { return false };
    let image = image_with_field(at.base, offset_of!(ImageDescriptor, address));
    let sized = at.size.and_then(|size| image_with_field(size, offset_of!(ImageDescriptor, size)));
    at.space == Space::Global && image.is_some() && image == sized
}

/// The values that are sure to be one of a kernel's image arguments.
fn image_arguments(module: &Module) -> SecondaryMap<FuncId, SecondaryMap<Value, bool>> {
    let mut images: SecondaryMap<FuncId, SecondaryMap<Value, bool>> = SecondaryMap::new();
    let Ok(order) = module.call_order(module.kernels.iter().map(|kernel| kernel.function)) else {
        return images;
    };
    // For each function, the parameters that some call passes anything else.
    let mut is_spoiled: SecondaryMap<FuncId, SecondaryMap<Value, bool>> = SecondaryMap::new();
    let mut is_called: SecondaryMap<FuncId, bool> = SecondaryMap::new();
    for &id in order.iter().rev() {
        let func = &module.functions[id];
        let mut kernels = module.kernels.iter().filter(|kernel| kernel.function == id);
        let (kernel, other) = (kernels.next(), kernels.next());
        let mut offsets = Vec::new();
        if let Some(kernel) = kernel.filter(|_| other.is_none() && !is_called[id]) {
            let args = kernel.args.iter().zip(kernel.arg_offsets());
            offsets.extend(
                args.filter(|arg| matches!(arg.0.kind, ArgKind::Image(_))).map(|arg| arg.1),
            );
        }

        let is_image = &mut images[id];
        for &param in func.params() {
            is_image[param] = kernel.is_none() && !is_spoiled[id][param];
        }
        for inst in func.insts() {
            match (func.op(inst), func.args(inst)) {
                (Op::ArgPointer(_, offset), _) => is_image[inst] = offsets.contains(&offset),
                // A stray index into an array of images gives null, which reads as one of no texels.
                (Op::Alu(AluOp::Select), &[choice, x, y])
                    if [x, y].iter().all(|&it| is_image[it] || func.as_const(it) == Some(0)) =>
                {
                    is_image[inst] = origin(func, (choice, 0)) == origin(func, (choice, 1));
                }
                (Op::Call(callee), args) => {
                    is_called[callee] = true;
                    for (&arg, &param) in args.iter().zip(module.functions[callee].params()) {
                        is_spoiled[callee][param] |= !is_image[arg];
                    }
                }
                _ => {}
            }
        }
    }
    images
}
