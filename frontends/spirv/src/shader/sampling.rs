//! Filtered reads of textures, as the IR's lookups. Projection and derivatives happen here.

use spirv::Op;
use trefoil_nir::{ImageShape, Lookup, TextureOp, TextureShape, Type, Value, Values};

use super::fragment::{ACROSS, DOWN};
use super::images::{Image, misfit};
use crate::binary::Instruction;
use crate::error::Result;
use crate::function::Body;
use crate::interface::{Dimension, ImageType, ScalarKind};

/// What an instruction does beyond reading at its coordinates.
#[derive(Clone, Copy)]
struct Form {
    op: TextureOp,
    /// It divides them by their last component.
    projects: bool,
    /// It compares each texel with a depth.
    compares: bool,
    /// It takes its level of detail from their derivatives.
    is_implicit: bool,
}

fn form(op: Op) -> Option<Form> {
    let explicit =
        Form { op: TextureOp::Sample, projects: false, compares: false, is_implicit: false };
    let implicit = Form { is_implicit: true, ..explicit };
    Some(match op {
        Op::ImageQueryLod => Form { op: TextureOp::Level, ..implicit },
        Op::ImageGather => Form { op: TextureOp::Gather, ..explicit },
        Op::ImageDrefGather => Form { op: TextureOp::Gather, compares: true, ..explicit },
        Op::ImageSampleImplicitLod => implicit,
        Op::ImageSampleExplicitLod => explicit,
        Op::ImageSampleDrefImplicitLod => Form { compares: true, ..implicit },
        Op::ImageSampleDrefExplicitLod => Form { compares: true, ..explicit },
        Op::ImageSampleProjImplicitLod => Form { projects: true, ..implicit },
        Op::ImageSampleProjExplicitLod => Form { projects: true, ..explicit },
        Op::ImageSampleProjDrefImplicitLod => Form { projects: true, compares: true, ..implicit },
        Op::ImageSampleProjDrefExplicitLod => Form { projects: true, compares: true, ..explicit },
        _ => return None,
    })
}

fn texture_shape(ty: &ImageType) -> Result<TextureShape> {
    Ok(match (ty.dimension, ty.shape()) {
        (Dimension::Cube, _) if ty.is_array => TextureShape::CubeArray,
        (Dimension::Cube, _) => TextureShape::Cube,
        (Dimension::Rectangle, ImageShape::Plane) => TextureShape::Rectangle,
        (_, ImageShape::Line) => TextureShape::Line,
        (_, ImageShape::LineArray) => TextureShape::LineArray,
        (_, ImageShape::Plane) => TextureShape::Plane,
        (_, ImageShape::PlaneArray) => TextureShape::PlaneArray,
        (_, ImageShape::Volume) => TextureShape::Volume,
        _ => return Err(misfit()),
    })
}

impl Body<'_, '_, '_> {
    /// Gives `None` for an instruction of another family.
    pub(super) fn filtered(&self, inst: &Instruction) -> Result<Option<Value>> {
        let Some(form) = form(inst.op) else { return Ok(None) };
        let (b, image) = (self.b, self.shader_image(inst.words::<1>()?[0])?);
        let fixed = 2 + usize::from(form.compares || form.op == TextureOp::Gather);
        let options = self.image_options(inst.words_from(fixed))?;
        let shape = texture_shape(image.ty)?;
        let (coordinates, reference) = self.coordinates(inst, form, shape)?;
        let float = |value| match b.ty(value).bits() {
            16.. => Ok(b.f2f(32, value)),
            _ => Err(misfit()),
        };
        let gradients = match options.gradients {
            _ if form.is_implicit => {
                let at = b.swizzle(coordinates, 0..shape.dimensions());
                Some([self.slope(at, ACROSS, false)?, self.slope(at, DOWN, false)?])
            }
            Some([across, down]) => Some([float(across)?, float(down)?]),
            None => None,
        };

        let zero = b.constant(Type::B32, 0);
        let mut rest = Values::new();
        if inst.op == Op::ImageGather {
            rest.push(
                b.constant(Type::B32, self.unit.required_bits(inst.words::<3>()?[2])?.min(3)),
            );
        } else if form.op == TextureOp::Gather {
            rest.push(zero);
        } else {
            let level = match gradients {
                Some(_) => options.bias.unwrap_or(zero),
                None => options.level.ok_or_else(misfit)?,
            };
            rest.extend([float(level)?, float(options.least_level.unwrap_or(zero))?]);
        }
        rest.extend(gradients.into_iter().flatten().chain(reference));

        let mut lookup = Lookup::new(form.op, shape);
        lookup.is_integer = image.ty.channel.kind != ScalarKind::Float;
        lookup.has_gradients = gradients.is_some();
        lookup.compares = form.compares;
        let read = |offset| look_up(image, lookup, coordinates, offset, &rest);
        let Some(offsets) = options.offsets.filter(|_| form.op == TextureOp::Gather) else {
            return read(options.offset).map(Some);
        };
        // Each offset has a footprint of its own, whose first texel a gather gives last.
        let first_texel = |&offset| read(Some(offset)).map(|texels| b.extract(texels, 3));
        let texels = offsets.get(..4).ok_or_else(misfit)?.iter().map(first_texel);
        Ok(Some(b.vec(&texels.collect::<Result<Values>>()?)))
    }

    /// The place with its layer, and the reference depth.
    fn coordinates(
        &self,
        inst: &Instruction,
        form: Form,
        shape: TextureShape,
    ) -> Result<(Value, Option<Value>)> {
        let b = self.b;
        let float = |id| self.floats(&[id]).map(|[value]| b.f2f(32, value));
        let given = b.components(float(inst.words::<2>()?[1])?);
        let mut at = b.vec(given.get(..shape.dimensions()).ok_or_else(misfit)?);
        // After the place comes the divisor, or the layer.
        let next = given.get(shape.dimensions()).copied();
        let mut reference = form.compares.then(|| float(inst.words::<3>()?[2])).transpose()?;
        if form.projects {
            let divisor = next.ok_or_else(misfit)?;
            at = b.fdiv(at, divisor);
            reference = reference.map(|depth| b.fdiv(depth, divisor));
        }
        let mut coordinates = b.components(at);
        if shape.is_array() {
            coordinates.push(next.unwrap_or_else(|| b.float(Type::B32, 0.0)));
        }
        Ok((b.vec(&coordinates), reference))
    }
}

fn look_up(
    image: Image,
    lookup: Lookup,
    coordinates: Value,
    offset: Option<Value>,
    rest: &[Value],
) -> Result<Value> {
    let (b, sampler) = (image.b, image.sampler.ok_or_else(misfit)?);
    let offset = match offset {
        Some(offset) => b.i2i(32, offset),
        None => b.constant(Type::B32.with_components(lookup.shape.image().dimensions()), 0),
    };
    let operands = [&[image.pointer, sampler, coordinates, offset], rest].concat();
    b.texture(lookup, &operands).ok_or_else(misfit)
}
