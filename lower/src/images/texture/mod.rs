//! A shader's filtered reads, by the chapter "Image Operations" of Vulkan's specification.
//!
//! This file finds the place and the levels, and `footprint` the texels in one level.

mod cube;
mod footprint;
mod sampler;

use trefoil_nir::{
    Builder, Builtin, FuncId, Lookup, ShaderSampler, TextureOp, Type, Value, Values,
};

use super::descriptor::Descriptor;
use super::sampling::Image;
use cube::Face;
use sampler::SamplerBits;

/// The result of `lookup`. It may use [`Builtin`]s.
pub fn expand(b: &Builder, lookup: Lookup, args: &[Value], reader: FuncId) -> Value {
    let mut rest = args.iter().copied();
    let mut next = || rest.next().expect("the validator counts operands");
    let (descriptor, sampler) = (Descriptor::new(b, next()), SamplerBits::new(b, next(), lookup));
    let (coordinates, offset) = (next(), next());
    let level_or_channel = next();
    let least_level = (lookup.op != TextureOp::Gather).then(&mut next);
    let mut gradients = lookup.has_gradients.then(|| [next(), next()]);
    let reference = lookup.compares.then(next);

    let dimensions = lookup.shape.dimensions();
    let mut at = b.swizzle(coordinates, 0..dimensions);
    let mut layer = b.constant(Type::B32, 0);
    if lookup.shape.is_array() {
        let axes = lookup.shape.image().axes();
        let layers = b.extract(descriptor.extent(axes), axes - 1);
        let per_index = if lookup.shape.is_cube() { cube::FACES } else { 1 };
        let last = b.usub_sat(b.udiv(layers, per_index), 1);
        let index = b.f2i(32, b.fround_even(b.extract(coordinates, dimensions)));
        layer = b.imul(b.imax(b.imin(index, last), 0), per_index);
    }
    let mut face = None;
    if lookup.shape.is_cube() {
        let met = Face::met_by(b, at);
        gradients = gradients.map(|both| both.map(|gradient| met.gradient(at, gradient)));
        at = b.ffma(met.place(at), 0.5, 0.5);
        face = Some(met);
    }

    let texture =
        Texture { b, lookup, descriptor, reader, sampler, at, offset, layer, face, reference };
    let Some(least_level) = least_level else { return texture.gather(level_or_channel) };
    let unclamped = texture.level_of_detail(level_or_channel, gradients);
    let least_level = b.fmax(sampler.least_level(), least_level);
    let detail = b.fmin(b.fmax(unclamped, least_level), sampler.most_level());
    if lookup.op == TextureOp::Level {
        let (first, share) = texture.levels_read(detail);
        return b.vec(&[b.fadd(first, share), unclamped]);
    }
    texture.sample(detail)
}

/// A place in a texture, with a cube's direction already turned into a face.
struct Texture<'b, 'f> {
    b: &'b Builder<'f>,
    lookup: Lookup,
    descriptor: Descriptor<'b, 'f>,
    reader: FuncId,
    sampler: SamplerBits<'b, 'f>,
    /// A component for each axis that can be filtered.
    at: Value,
    /// In texels.
    offset: Value,
    /// For a cube, that of its first face.
    layer: Value,
    face: Option<Face<'b, 'f>>,
    /// The depth to compare with.
    reference: Option<Value>,
}

impl<'b, 'f> Texture<'b, 'f> {
    fn first_level(&self) -> Image<'b, 'f> {
        Image::new(self.b, self.lookup.shape.image(), self.descriptor, self.reader)
    }

    /// The texels of a level in one unit of the coordinates.
    fn scale(&self, level: &Image) -> Value {
        self.b.select(self.sampler.is_normalized(), self.b.u2f(32, level.sides()), 1.0)
    }

    /// With gradients, `level` is the shader's bias.
    fn level_of_detail(&self, level: Value, gradients: Option<[Value; 2]>) -> Value {
        let b = self.b;
        let Some(gradients) = gradients else { return b.fadd(level, self.sampler.level_bias()) };
        let scale = self.scale(&self.first_level());
        let [across, down] = gradients.map(|gradient| {
            let texels = b.fmul(gradient, scale);
            b.builtin(Builtin::Dot, Type::B32, &[texels, texels])
        });
        let base = b.fmul(b.builtin(Builtin::Log2, Type::B32, &[b.fmax(across, down)]), 0.5);
        let most = f64::from(ShaderSampler::MAX_LEVEL_BIAS);
        let bias = b.fadd(level, self.sampler.level_bias());
        b.fadd(base, b.fmin(b.fmax(bias, -most), most))
    }

    /// The first level that is read, and the share of the next.
    fn levels_read(&self, detail: Value) -> (Value, Value) {
        let b = self.b;
        let last = b.u2f(32, b.isub(self.descriptor.levels(), 1));
        let detail = b.fmin(b.fmax(detail, 0.0), last);
        let (blends, before) = (self.sampler.blends_levels(), b.ffloor(detail));
        let nearest = b.fsub(b.fceil(b.fadd(detail, 0.5)), 1.0);
        (b.select(blends, before, nearest), b.select(blends, b.fsub(detail, before), 0.0))
    }

    fn sample(&self, detail: Value) -> Value {
        let b = self.b;
        let (first, share) = self.levels_read(detail);
        let first = b.f2i(32, first);
        let is_linear = self.sampler.is_linear(b.flt(0.0, detail));
        let in_level =
            |level| self.filter(&self.first_level().at_level(self.descriptor, level), is_linear);
        let colour = in_level(first);
        if self.lookup.is_integer {
            return colour;
        }
        let blended = || [b.flrp(colour, in_level(b.iadd(first, 1)), share)];
        b.if_else(b.flt(0.0, share), blended, || [colour])[0]
    }

    fn gather(&self, channel: Value) -> Value {
        let b = self.b;
        let texels = self.texels_around(&self.first_level()).texels;
        let component = |texel| match self.reference {
            Some(_) => texel,
            None => b.extract_dynamic(texel, b.umin(channel, 3)),
        };
        // From the upper left, anticlockwise, where the second axis points up.
        let corners: [usize; 4] = [0b01, 0b11, 0b10, 0b00];
        let gathered = corners.iter().map(|corner| component(texels[corner % texels.len()]));
        b.vec(&gathered.collect::<Values>())
    }

    /// A colour, or the outcome of a comparison.
    fn texel_type(&self) -> Type {
        if self.reference.is_some() { Type::B32 } else { super::COLOUR }
    }
}
