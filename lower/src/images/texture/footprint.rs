//! The texels that a filter reads in one level: wrapping, borders, seams and comparisons.

use trefoil_nir::ShaderAddressing::{ClampToBorder, MirrorClampToEdge, MirroredRepeat, Repeat};
use trefoil_nir::{ChannelEncoding, Type, Value, Values};

use super::cube::Face;
use super::{Image, Texture};

/// Beyond any image and any offset, yet near enough for exact arithmetic on indices as floats.
const FAR: f64 = (1 << 20) as f64;

/// The two, four or eight texels around a place.
pub struct Footprint {
    /// The last axis changes fastest.
    pub texels: Vec<Value>,
    /// How far the place is from the first texel towards the last, along each axis.
    shares: Value,
}

impl Texture<'_, '_> {
    pub(super) fn filter(&self, level: &Image, is_linear: Value) -> Value {
        let b = self.b;
        let nearest = || {
            let [index, _] = self.wrapped(level, b.ffloor(self.in_texels(level)));
            [self.texel(level, index, self.face.map(Face::number))]
        };
        if self.lookup.is_integer {
            return nearest()[0];
        }
        b.if_else(is_linear, || [self.blend(self.texels_around(level))], nearest)[0]
    }

    fn blend(&self, Footprint { mut texels, shares }: Footprint) -> Value {
        let (b, shares) = (self.b, self.b.components(shares));
        if self.reference.is_some() {
            // Unlike a weighted sum, this gives exactly one where all pass.
            for &share in shares.iter().rev() {
                texels = texels.chunks(2).map(|pair| b.flrp(pair[0], pair[1], share)).collect();
            }
            return texels[0];
        }
        let mut weights = vec![b.float(Type::B32, 1.0)];
        for share in shares {
            let split = |weight| [b.fmul(weight, b.fsub(1.0, share)), b.fmul(weight, share)];
            weights = weights.into_iter().flat_map(split).collect();
        }
        let add = |sum, (texel, weight)| b.ffma(texel, weight, sum);
        texels.into_iter().zip(weights).fold(b.float(self.texel_type(), -0.0), add)
    }

    pub(super) fn texels_around(&self, level: &Image) -> Footprint {
        let b = self.b;
        let from_centre = b.fsub(self.in_texels(level), 0.5);
        let before = b.ffloor(from_centre);
        let ends = self.wrapped(level, before).map(|index| b.components(index));
        let dimensions = ends[0].len();
        let corner = |number: usize| {
            let along = |axis: usize| ends[(number >> (dimensions - 1 - axis)) & 1][axis];
            b.vec(&(0..dimensions).map(along).collect::<Values>())
        };
        let indices: Vec<_> = (0..1 << dimensions).map(corner).collect();
        let texels = match self.face {
            Some(face) => self.across_seams(level, face, &indices),
            None => indices.iter().map(|&index| self.texel(level, index, None)).collect(),
        };
        Footprint { texels, shares: b.fsub(from_centre, before) }
    }

    /// Beyond an edge lies the next face. Beyond a corner lies the mean of the other three texels.
    fn across_seams(&self, level: &Image, face: Face, indices: &[Value]) -> Vec<Value> {
        let (b, sides) = (self.b, level.sides());
        let mut texels = Vec::new();
        for &index in indices {
            let crosses = b.components(b.iand(b.ule(sides, index), self.sampler.is_for_shaders()));
            let next_face = || {
                let (next, index) = face.beyond_edge(index, b.extract(sides, 0));
                [next.number(), index]
            };
            let found =
                b.if_else(b.ior(crosses[0], crosses[1]), next_face, || [face.number(), index]);
            let is_corner = b.iand(crosses[0], crosses[1]);
            texels.push((self.texel(level, found[1], Some(found[0])), is_corner));
        }
        if self.lookup.is_integer {
            return texels.into_iter().map(|(texel, _)| texel).collect();
        }
        let add = |sum, &(texel, is_corner)| b.fadd(sum, b.select(is_corner, 0, texel));
        let mean = b.fdiv(texels.iter().fold(b.float(self.texel_type(), 0.0), add), 3.0);
        texels.into_iter().map(|(texel, is_corner)| b.select(is_corner, mean, texel)).collect()
    }

    fn repeats(&self) -> Value {
        self.b.ior(self.sampler.has_mode(Repeat), self.sampler.has_mode(MirroredRepeat))
    }

    /// A NaN lies far before the first texel.
    fn in_texels(&self, level: &Image) -> Value {
        let b = self.b;
        // Both kinds of tiling repeat after two images, and this subtraction is exact.
        let nearest_even = b.fmul(b.fround_even(b.fmul(self.at, 0.5)), 2.0);
        let folds = b.iand(self.repeats(), self.sampler.is_normalized());
        let at = b.select(folds, b.fsub(self.at, nearest_even), self.at);
        b.fmin(b.fmax(b.fmul(at, self.scale(level)), -FAR), FAR)
    }

    /// The indices of a texel, given as floats, and of the next along each axis, after the offset,
    /// tiling and mirroring. They may still lie outside.
    fn wrapped(&self, level: &Image, first: Value) -> [Value; 2] {
        let (b, repeats) = (self.b, self.repeats());
        let alternates = self.sampler.has_mode(MirroredRepeat);
        let period = b.select(alternates, b.ishl(level.sides(), 1), level.sides());
        let first = b.fadd(first, b.i2f(32, self.offset));
        // A remainder in floats, since a CPU has no vector division of integers. The half keeps
        // the quotient away from whole numbers, where its rounding would matter.
        let length = b.u2f(32, period);
        let periods = b.ffloor(b.fmul(b.fadd(first, 0.5), b.fdiv(1.0, length)));
        let first = b.f2i(32, b.select(repeats, b.fsub(first, b.fmul(periods, length)), first));
        let next = b.iadd(first, 1);
        let next = b.select(b.iand(repeats, b.ieq(next, period)), 0, next);
        let mirrors_once = self.sampler.has_mode(MirrorClampToEdge);
        let mirrored = |index| {
            let flipped = b.inot(index);
            let index = b.select(alternates, b.imin(index, b.iadd(period, flipped)), index);
            b.select(mirrors_once, b.imax(index, flipped), index)
        };
        // Few samplers mirror, and a branch on a sampler is uniform.
        let mirrors = self.any(b.ior(alternates, mirrors_once));
        let ends = b.if_else(mirrors, || [first, next].map(mirrored), || [first, next]);
        [ends[0], ends[1]]
    }

    fn any(&self, conditions: Value) -> Value {
        let all = self.b.components(conditions);
        all[1..].iter().fold(all[0], |one, &other| self.b.ior(one, other))
    }

    /// The colour at an index, or whether its depth passes.
    fn texel(&self, level: &Image, index: Value, face: Option<Value>) -> Value {
        let b = self.b;
        let leaves = b.iand(self.sampler.has_mode(ClampToBorder), b.ule(level.sides(), index));
        let is_border = self.any(leaves);
        let layer = face.map_or(self.layer, |face| b.iadd(self.layer, face));
        let colour = level.read_nearest(index, layer, b.inot(is_border));
        let with_border = || {
            let is_absent = b.ieq(self.descriptor.read_masks(), 0);
            let border = b.select(is_absent, self.descriptor.defaults(), self.sampler.border());
            [b.select(is_border, border, colour)]
        };
        // A transparent border is what the reader gives anyway.
        let colour = b.if_else(self.sampler.has_opaque_border(), with_border, || [colour])[0];
        let Some(reference) = self.reference else { return colour };
        let is_unorm = b.ieq(self.descriptor.encoding(), ChannelEncoding::Unorm as u32);
        let clamps = b.iand(is_unorm, self.sampler.is_for_shaders());
        let reference = b.select(clamps, b.fsat(reference), reference);
        b.u2f(32, b.u2u(32, self.sampler.passes(reference, b.extract(colour, 0))))
    }
}
