//! Filtered reads of textures: projection, cube maps, levels of detail, depths and gathers.

use spirv::Op;
use trefoil_nir::{Addressing, Builder, Builtin, ImageOp, Sampler, Type, Value, Values};

use super::fragment::{ACROSS, DOWN};
use super::images::{CUBE_FACES, Image, Options, misfit};
use crate::binary::{Id, Instruction};
use crate::error::Result;
use crate::function::Body;
use crate::interface::{Dimension, ScalarKind};

/// The corners of a footprint, in the order in which a gather gives them.
const GATHERED: [[i32; 2]; 4] = [[0, 1], [1, 1], [1, 0], [0, 0]];

/// A place in a texture, with a cube map's direction already turned into a face.
struct Lookup<'b, 'f> {
    image: Image<'b, 'f>,
    sampler: Value,
    /// A vector with a component for each axis that can be filtered.
    at: Value,
    layer: Option<Value>,
    /// How `at` changes across and down.
    gradients: Option<[Value; 2]>,
    /// The depth to compare with.
    reference: Option<Value>,
}

/// What an instruction does beyond reading at its coordinates.
#[derive(Clone, Copy)]
struct Form {
    /// It divides them by their last component.
    projects: bool,
    /// It compares each texel with a depth.
    compares: bool,
    /// It takes its level of detail from their derivatives.
    is_implicit: bool,
}

fn form(op: Op) -> Option<Form> {
    let explicit = Form { projects: false, compares: false, is_implicit: false };
    let implicit = Form { is_implicit: true, ..explicit };
    Some(match op {
        Op::ImageSampleImplicitLod | Op::ImageQueryLod => implicit,
        Op::ImageSampleExplicitLod | Op::ImageGather => explicit,
        Op::ImageSampleDrefImplicitLod => Form { compares: true, ..implicit },
        Op::ImageSampleDrefExplicitLod | Op::ImageDrefGather => Form { compares: true, ..explicit },
        Op::ImageSampleProjImplicitLod => Form { projects: true, ..implicit },
        Op::ImageSampleProjExplicitLod => Form { projects: true, ..explicit },
        Op::ImageSampleProjDrefImplicitLod => Form { projects: true, compares: true, ..implicit },
        Op::ImageSampleProjDrefExplicitLod => Form { projects: true, compares: true, ..explicit },
        _ => return None,
    })
}

impl<'u, 'f> Body<'u, 'f, '_> {
    /// Gives `None` for an instruction of another family.
    pub(super) fn filtered(&self, inst: &Instruction) -> Result<Option<Value>> {
        let Some(Form { compares, .. }) = form(inst.op) else { return Ok(None) };
        let fixed = 2 + usize::from(compares || inst.op == Op::ImageGather);
        let options = self.image_options(inst.words_from(fixed))?;
        let lookup = self.lookup(self.shader_image(inst.words::<1>()?[0])?, inst, &options)?;
        let colour = match inst.op {
            Op::ImageGather => {
                lookup.gather(self.unit.required_bits(inst.words::<3>()?[2])?, &options)
            }
            Op::ImageDrefGather => lookup.gather(0, &options),
            _ => lookup.sample(lookup.level_of_detail(&options)?, options.offset),
        };
        colour.map(Some)
    }

    /// The level that would be read, and the level of detail before it is clamped.
    pub(super) fn query_level(&self, image: Image<'u, 'f>, inst: &Instruction) -> Result<Value> {
        let (b, lookup) = (self.b, self.lookup(image, inst, &Options::default())?);
        let detail = lookup.level_of_detail(&Options::default())?;
        let (first, share) = lookup.levels_read(detail)?;
        Ok(b.vec(&[b.fadd(first, share), detail]))
    }

    fn lookup(
        &self,
        image: Image<'u, 'f>,
        inst: &Instruction,
        options: &Options,
    ) -> Result<Lookup<'u, 'f>> {
        let b = self.b;
        let Form { projects, compares, is_implicit } = form(inst.op).ok_or_else(misfit)?;
        let float = |id: Id| self.floats(&[id]).map(|[value]| b.f2f(32, value));
        let given = b.components(float(inst.words::<2>()?[1])?);
        let is_cube = image.ty.dimension == Dimension::Cube;
        let count = image.ty.shape().dimensions() + usize::from(is_cube);
        let mut at = b.vec(given.get(..count).ok_or_else(misfit)?);
        // After the place comes the divisor, or the layer.
        let next = given.get(count).copied();
        let mut reference = compares.then(|| float(inst.words::<3>()?[2])).transpose()?;
        if projects {
            let divisor = next.ok_or_else(misfit)?;
            at = b.fdiv(at, divisor);
            reference = reference.map(|depth| b.fdiv(depth, divisor));
        }
        let gradients = match options.gradients {
            _ if is_implicit => {
                Some([self.slope(at, ACROSS, false)?, self.slope(at, DOWN, false)?])
            }
            Some([across, down]) => {
                Some([as_floats(b, across, count)?, as_floats(b, down, count)?])
            }
            None => None,
        };
        let layer = image.ty.is_array.then(|| next.unwrap_or_else(|| b.float(Type::B32, 0.0)));
        let sampler = sampler_for(image)?;
        let lookup = Lookup { image, sampler, at, layer, gradients, reference };
        if is_cube { lookup.on_face() } else { Ok(lookup) }
    }
}

/// An operand that should be `count` floats, in 32 bits.
fn as_floats(b: &Builder, value: Value, count: usize) -> Result<Value> {
    let fits = b.ty(value).bits() >= 16 && b.ty(value).components() == count;
    fits.then(|| b.f2f(32, value)).ok_or_else(misfit)
}

/// The image's sampler, with what the image's type decides.
fn sampler_for(image: Image) -> Result<Value> {
    let (b, mut sampler) = (image.b, image.sampler.ok_or_else(misfit)?);
    if image.ty.channel.kind != ScalarKind::Float {
        sampler = b.iand(sampler, !Sampler::LINEAR);
    }
    let clamped = || b.ior(b.iand(sampler, Sampler::LINEAR), Addressing::ClampToEdge as u64);
    Ok(match image.ty.dimension {
        Dimension::Rectangle => clamped(),
        Dimension::Cube => b.ior(clamped(), Sampler::NORMALIZED),
        _ => sampler,
    })
}

impl Lookup<'_, '_> {
    /// From a direction to the face that it meets, and the place on it.
    fn on_face(self) -> Result<Self> {
        let b = self.image.b;
        let [x, y, z] = [0, 1, 2].map(|axis| b.extract(self.at, axis));
        let is_z = b.iand(b.fle(b.fabs(x), b.fabs(z)), b.fle(b.fabs(y), b.fabs(z)));
        let is_y = b.fle(b.fabs(x), b.fabs(y));
        let by_axis =
            |[on_x, on_y, on_z]: [Value; 3]| b.select(is_z, on_z, b.select(is_y, on_y, on_x));
        let is_negative = b.flt(by_axis([x, y, z]), 0.0);
        let outward = |value| b.select(is_negative, b.fneg(value), value);
        // A vector along the face's two axes, and along its normal.
        let turn = |vector| {
            let [x, y, z] = [0, 1, 2].map(|axis| b.extract(vector, axis));
            let s = by_axis([b.fneg(outward(z)), x, outward(x)]);
            let t = by_axis([b.fneg(y), outward(z), b.fneg(y)]);
            (b.vec(&[s, t]), outward(by_axis([x, y, z])))
        };
        let (along, depth) = turn(self.at);
        let place = b.fdiv(along, depth);
        let gradient = |gradient| {
            let (along, outwards) = turn(gradient);
            b.fdiv(b.fsub(along, b.fmul(place, outwards)), b.fadd(depth, depth))
        };
        let first_faces = [0.0, 2.0, 4.0].map(|face| b.float(Type::B32, face));
        let mut face = b.fadd(by_axis(first_faces), b.u2f(32, b.u2u(32, is_negative)));
        if let Some(layer) = self.layer {
            let layers = b.extract(self.image.operation(ImageOp::Extent, &[])?, 2);
            let last = b.u2f(32, b.usub_sat(b.udiv(layers, CUBE_FACES), 1));
            let cube = b.fmin(b.fmax(b.fround_even(layer), 0.0), last);
            face = b.ffma(cube, f64::from(CUBE_FACES), face);
        }
        let gradients = self.gradients.map(|both| both.map(gradient));
        Ok(Self { at: b.ffma(place, 0.5, 0.5), layer: Some(face), gradients, ..self })
    }

    fn has_flag(&self, flag: u64) -> Value {
        self.image.b.ine(self.image.b.iand(self.sampler, flag), 0)
    }

    /// The texels of a level in one unit of the coordinates.
    fn scale(&self, level: Value) -> Result<Value> {
        let b = self.image.b;
        Ok(b.select(self.has_flag(Sampler::NORMALIZED), b.u2f(32, self.image.sides(level)?), 1.0))
    }

    fn level_of_detail(&self, options: &Options) -> Result<Value> {
        let b = self.image.b;
        let mut detail = match (self.gradients, options.level) {
            (Some(gradients), _) => {
                let scale = self.scale(b.constant(Type::B32, 0))?;
                let [across, down] = gradients.map(|gradient| {
                    let texels = b.fmul(gradient, scale);
                    b.builtin(Builtin::Dot, Type::B32, &[texels, texels])
                });
                b.fmul(b.builtin(Builtin::Log2, Type::B32, &[b.fmax(across, down)]), 0.5)
            }
            (None, level) => as_floats(b, level.ok_or_else(misfit)?, 1)?,
        };
        if let Some(bias) = options.bias {
            detail = b.fadd(detail, as_floats(b, bias, 1)?);
        }
        if let Some(least) = options.least_level {
            detail = b.fmax(detail, as_floats(b, least, 1)?);
        }
        Ok(detail)
    }

    /// The first level that is read, and the share of the next.
    fn levels_read(&self, detail: Value) -> Result<(Value, Value)> {
        let b = self.image.b;
        let last = b.u2f(32, b.isub(self.image.operation(ImageOp::Levels, &[])?, 1));
        let detail = b.fmin(b.fmax(detail, 0.0), last);
        let (blends, before) = (self.has_flag(Sampler::LINEAR), b.ffloor(detail));
        let nearest = b.fsub(b.fceil(b.fadd(detail, 0.5)), 1.0);
        Ok((b.select(blends, before, nearest), b.select(blends, b.fsub(detail, before), 0.0)))
    }

    fn sample(&self, detail: Value, offset: Option<Value>) -> Result<Value> {
        let b = self.image.b;
        if b.as_const(detail) == Some(0) {
            return self.in_level(b.constant(Type::B32, 0), offset);
        }
        let (first, share) = self.levels_read(detail)?;
        let level = b.f2i(32, first);
        let colour = self.in_level(level, offset)?;
        if self.image.ty.channel.kind != ScalarKind::Float {
            return Ok(colour);
        }
        let blend = || {
            let next = self.in_level(b.iadd(level, 1), offset).unwrap_or(colour);
            [b.flrp(colour, next, share)]
        };
        Ok(b.if_else(b.flt(0.0, share), blend, || [colour])[0])
    }

    fn in_level(&self, level: Value, offset: Option<Value>) -> Result<Value> {
        let b = self.image.b;
        if self.reference.is_some() {
            return self.blend_comparisons(level, offset);
        }
        let at = match offset {
            Some(offset) => b.fadd(self.at, b.fdiv(self.steps(offset)?, self.scale(level)?)),
            None => self.at,
        };
        self.read(self.sampler, level, at)
    }

    /// An offset in texels, as floats.
    fn steps(&self, offset: Value) -> Result<Value> {
        let b = self.image.b;
        as_floats(b, b.i2f(32, offset), b.ty(self.at).components())
    }

    fn read(&self, sampler: Value, level: Value, at: Value) -> Result<Value> {
        let b = self.image.b;
        let coordinates: Values = b.components(at).into_iter().chain(self.layer).collect();
        self.image.operation(ImageOp::SampleLevel, &[sampler, level, b.vec(&coordinates)])
    }

    /// One channel of the texel at `corner` from `first`, or whether its depth passes.
    fn tap(&self, level: Value, first: Value, corner: [i32; 2], channel: usize) -> Result<Value> {
        let b = self.image.b;
        let centre = corner.map(|step| b.float(Type::B32, f64::from(step) + 0.5));
        let centre = b.vec(centre.get(..b.ty(first).components()).ok_or_else(misfit)?);
        let at = b.fdiv(b.fadd(first, centre), self.scale(level)?);
        let value =
            b.extract(self.read(b.iand(self.sampler, !Sampler::LINEAR), level, at)?, channel);
        Ok(self.reference.map_or(value, |depth| b.u2f(32, b.u2u(32, b.fle(depth, value)))))
    }

    /// The first texel of the footprint, and how far the place is towards the next.
    fn footprint(&self, level: Value, blends: Value, offset: Option<Value>) -> Result<[Value; 2]> {
        let b = self.image.b;
        let texels = b.fmul(self.at, self.scale(level)?);
        let texels = b.select(blends, b.fsub(texels, 0.5), b.ffloor(texels));
        let first = b.ffloor(texels);
        let moved = match offset {
            Some(offset) => b.fadd(first, self.steps(offset)?),
            None => first,
        };
        Ok([moved, b.fsub(texels, first)])
    }

    /// Each depth is compared first, and the outcomes are filtered.
    fn blend_comparisons(&self, level: Value, offset: Option<Value>) -> Result<Value> {
        let b = self.image.b;
        let [first, shares] = self.footprint(level, self.has_flag(Sampler::LINEAR), offset)?;
        let row = |y| -> Result<Value> {
            let [left, right] =
                [self.tap(level, first, [0, y], 0)?, self.tap(level, first, [1, y], 0)?];
            Ok(b.flrp(left, right, b.extract(shares, 0)))
        };
        if b.ty(first).is_vector() {
            Ok(b.flrp(row(0)?, row(1)?, b.extract(shares, 1)))
        } else {
            row(0)
        }
    }

    fn gather(&self, channel: u64, options: &Options) -> Result<Value> {
        let (b, channel) = (self.image.b, channel.min(3) as usize);
        let (level, blends) = (b.constant(Type::B32, 0), b.constant(Type::BOOL, 1));
        let texel = |(index, corner): (usize, _)| {
            let (offset, corner) = match &options.offsets {
                Some(offsets) => (Some(*offsets.get(index).ok_or_else(misfit)?), [0, 0]),
                None => (options.offset, corner),
            };
            self.tap(level, self.footprint(level, blends, offset)?[0], corner, channel)
        };
        Ok(b.vec(&GATHERED.into_iter().enumerate().map(texel).collect::<Result<Values>>()?))
    }
}
