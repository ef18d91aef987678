//! Accesses outside an image, where OpenCL leaves them undefined: writes, and reads with no sampler
//! or with one that has no addressing mode. A read's layer is clamped, so that is never a fault.

use trefoil_nir::{
    Addressing, Builder, Fault, Formula, ImageOp, Note, Op, Sampler, Type, Value, Values,
};

use super::{Notes, report_if};

pub(super) fn test(b: &Builder<'_>, inst: Value, notes: &Notes) {
    let Op::Image(op, shape) = b.op(inst) else { return };
    let (image, sampler, coordinates) = match (op, &b.args(inst)[..]) {
        (ImageOp::Write, &[image, coordinates, _]) => (image, None, coordinates),
        (ImageOp::Fetch | ImageOp::Sample, &[image, sampler, coordinates]) => {
            (image, Some(sampler), coordinates)
        }
        _ => return,
    };
    if !notes.has(Note::InImage, coordinates) {
        return;
    }
    let axes = if sampler.is_some() { shape.dimensions() } else { shape.axes() };
    let extent = b.emit(Op::Image(ImageOp::Extent, shape), Type::B32.with_components(3), &[image]);
    let (extent, mut texel) = (b.swizzle(extent, 0..axes), b.swizzle(coordinates, 0..axes));
    if let (ImageOp::Sample, Some(sampler)) = (op, sampler) {
        texel = sampled_texel(b, sampler, texel, extent);
    }
    let mut is_outside = b.ule(extent, texel);
    if let Some(sampler) = sampler {
        let has_no_mode = b.ieq(b.iand(sampler, Sampler::ADDRESSING), Addressing::None as u64);
        is_outside = b.iand(is_outside, has_no_mode);
    }
    let fault = if sampler.is_some() { Fault::TexelRead } else { Fault::TexelWrite };
    report_if(b, is_outside, (fault, Formula::Other), || {
        let with_axis = |(axis, side): (u64, Value)| b.ior(b.u2u(64, side), axis << 32);
        let sides: Values = (0..).zip(b.components(extent)).map(with_axis).collect();
        [b.i2i(64, texel).into(), b.vec(&sides).into()]
    });
}

/// The texel that float coordinates lie in. For a linear filter, the far edge is still inside.
fn sampled_texel(b: &Builder<'_>, sampler: Value, coordinates: Value, extent: Value) -> Value {
    let has_flag = |flag: u64| b.ine(b.iand(sampler, flag), 0);
    let side = b.u2f(32, extent);
    let place = b.select(has_flag(Sampler::NORMALIZED), b.fmul(coordinates, side), coordinates);
    let is_on_edge = b.iand(b.feq(place, side), has_flag(Sampler::LINEAR));
    b.select(is_on_edge, 0, b.f2i(32, b.ffloor(place)))
}
