//! Image operations as plain code.
//!
//! Addressing and filtering are expanded in place, where a constant sampler folds away. An image's
//! format is only known at run time, so a module has one function that reads a texel of any format
//! and one that writes it. Their branches are uniform.

mod descriptor;
mod sampling;
mod texel;

use trefoil_nir::{FuncId, Function, ImageOp, Module, Op, Rewrite, Type, rewrite};

use descriptor::Descriptor;
use sampling::Image;

/// Leaves no [`Op::Image`].
pub fn lower_images(module: &mut Module) -> bool {
    let is_image =
        |func: &Function| func.insts().any(|inst| matches!(func.op(inst), Op::Image(..)));
    let users = module.functions.iter().filter(|(_, func)| is_image(func));
    let users: Vec<FuncId> = users.map(|(id, _)| id).collect();
    if users.is_empty() {
        return false;
    }
    // The inliner drops whichever is never called.
    let [reader, writer] =
        [texel::reader(), texel::writer()].map(|func| module.functions.push(func));
    for id in users {
        rewrite(&mut module.functions[id], |b, inst| {
            let Op::Image(op, shape) = b.op(inst) else { return Rewrite::Keep };
            let args = b.args(inst);
            let descriptor = Descriptor::new(b, args[0]);
            let image = || Image::new(b, shape, descriptor, reader);
            Rewrite::Replace(match op {
                ImageOp::Fetch => image().fetch(args[1], args[2]),
                ImageOp::Sample => image().sample(args[1], args[2]),
                ImageOp::Write => {
                    image().write(writer, args[1], args[2]);
                    return Rewrite::Remove;
                }
                ImageOp::Extent => descriptor.extent(3),
                ImageOp::ChannelOrder => descriptor.channel_order(),
                ImageOp::ChannelType => descriptor.channel_type(),
                _ => unreachable!("every image operation is expanded"),
            })
        });
    }
    true
}

/// Red, green, blue and alpha.
const COLOUR: Type = Type::B32.with_components(4);
