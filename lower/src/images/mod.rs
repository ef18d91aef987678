//! Image operations as plain code.
//!
//! Addressing and filtering are expanded in place, where a constant sampler folds away. An image's
//! format is only known at run time, so a module has one function that reads a texel of any format
//! and one that writes it. Their branches are uniform.

mod descriptor;
mod sampling;
mod texel;
mod texture;

use rustc_hash::FxHashMap;
use trefoil_nir::{FuncId, Function, ImageOp, Loc, Module, Op, Rewrite, Type, rewrite};

use descriptor::Descriptor;
use sampling::Image;

/// Leaves no [`Op::Image`] or [`Op::Texture`]. With `by_site`, each place in the source gets texel functions of its
/// own, so that a report on one of their accesses names that place.
pub fn lower_images(module: &mut Module, by_site: bool) -> bool {
    let mut routines: FxHashMap<(bool, Loc), FuncId> = FxHashMap::default();
    let mut changed = false;
    for id in module.functions.keys() {
        let mut func = std::mem::replace(&mut module.functions[id], Function::new("", &[], &[]));
        let mut has_textures = false;
        changed |= rewrite(&mut func, |b, inst| {
            let mut routine = |writes: bool| {
                let loc = if by_site { b.loc() } else { Loc::NONE };
                // The inliner drops one that is never called.
                *routines.entry((writes, loc)).or_insert_with(|| {
                    let mut routine = if writes { texel::writer() } else { texel::reader() };
                    routine.edit_locs(|own| *own = loc);
                    module.functions.push(routine)
                })
            };
            if let Op::Texture(lookup) = b.op(inst) {
                has_textures = true;
                return Rewrite::Replace(texture::expand(b, lookup, &b.args(inst), routine(false)));
            }
            let Op::Image(op, shape) = b.op(inst) else { return Rewrite::Keep };
            let args = b.args(inst);
            let descriptor = Descriptor::new(b, args[0]);
            let routine = routine(op == ImageOp::Write);
            let image = || Image::new(b, shape, descriptor, routine);
            Rewrite::Replace(match op {
                ImageOp::Fetch => image().fetch(args[1], args[2]),
                ImageOp::Sample => image().sample(args[1], args[2]),
                ImageOp::FetchLevel => {
                    let exists = b.ult(args[1], descriptor.levels());
                    image().at_level(descriptor, args[1]).fetch_or_zero(exists, args[2])
                }
                ImageOp::SampleLevel => {
                    image().at_level(descriptor, args[2]).sample(args[1], args[3])
                }
                ImageOp::Locate => image().locate(descriptor, args[1]),
                ImageOp::Levels => descriptor.levels(),
                ImageOp::Write => {
                    image().write(routine, args[1], args[2]);
                    return Rewrite::Remove;
                }
                ImageOp::RowBytes => b.imul(descriptor.extent(1), b.u2u(32, descriptor.pitches(1))),
                ImageOp::Extent => descriptor.extent(3),
                ImageOp::ChannelOrder => descriptor.channel_order(),
                ImageOp::ChannelType => descriptor.channel_type(),
                _ => unreachable!("every image operation is expanded"),
            })
        });
        if has_textures {
            crate::builtins::expand_builtins(&mut func);
        }
        module.functions[id] = func;
    }
    changed
}

/// Red, green, blue and alpha.
const COLOUR: Type = Type::B32.with_components(4);
