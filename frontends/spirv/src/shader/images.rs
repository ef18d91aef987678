//! Reading, writing and querying a shader's images by integer coordinates.

use spirv::{ImageOperands, Op};
use trefoil_nir::{
    Access, AccessFlags, Atomic, AtomicOp, Builder, Builtin, ImageOp, Op as IrOp, Space, Type,
    Value, Values,
};

use super::inputs::along;
use crate::binary::{Id, Instruction};
use crate::error::{Fault, Result, invalid, unsupported};
use crate::function::Body;
use crate::interface::{Dimension, ImageType, ScalarKind};

const CUBE_FACES: u32 = 6;

/// An image as a value, with its sampler if it has one.
#[derive(Clone, Copy)]
pub struct Image<'b, 'f> {
    pub b: &'b Builder<'f>,
    pub ty: &'b ImageType,
    pub pointer: Value,
    pub sampler: Option<Value>,
}

pub fn misfit() -> Fault {
    invalid!("its types do not fit the image")
}

impl Image<'_, '_> {
    pub fn operation(&self, op: ImageOp, args: &[Value]) -> Result<Value> {
        self.b.image(op, self.ty.shape(), &[&[self.pointer], args].concat()).ok_or_else(misfit)
    }

    /// The texels of a level along each axis that can be filtered.
    pub fn sides(&self, level: Value) -> Result<Value> {
        let (b, extent) = (self.b, self.operation(ImageOp::Extent, &[])?);
        Ok(b.umax(b.ushr(b.swizzle(extent, 0..self.ty.shape().dimensions()), level), 1))
    }

    fn layers(&self) -> Result<Value> {
        Ok(self.b.extract(self.operation(ImageOp::Extent, &[])?, self.ty.shape().dimensions()))
    }

    /// Integer coordinates with one for each axis. A sample is a layer.
    fn coordinates(
        &self,
        given: Value,
        offset: Option<Value>,
        sample: Option<Value>,
    ) -> Result<Value> {
        let b = self.b;
        let mut at = b.components(b.i2i(32, given));
        let offsets: Values = match self.ty.dimension {
            Dimension::Attachment => {
                [0, 1].map(|axis| along(b, Builtin::GetGlobalId, axis)).into_iter().collect()
            }
            _ => offset.map(|offset| b.components(b.i2i(32, offset))).unwrap_or_default(),
        };
        for (at, offset) in at.iter_mut().zip(offsets) {
            *at = b.iadd(*at, offset);
        }
        if self.ty.is_multisampled {
            at.truncate(2);
            at.push(b.extract(b.i2i(32, sample.ok_or_else(misfit)?), 0));
        }
        Ok(b.vec(at.get(..self.ty.shape().axes()).ok_or_else(misfit)?))
    }

    /// Between the image's 32-bit channels and those of the instruction.
    pub fn resized(&self, bits: u32, colour: Value) -> Result<Value> {
        match self.ty.channel.kind {
            ScalarKind::Float if bits.min(self.b.ty(colour).bits()) < 16 => Err(misfit()),
            ScalarKind::Float => Ok(self.b.f2f(bits, colour)),
            ScalarKind::Int => Ok(self.b.i2i(bits, colour)),
            _ => Ok(self.b.u2u(bits, colour)),
        }
    }
}

/// The optional operands of an image instruction.
#[derive(Default)]
pub struct Options {
    pub bias: Option<Value>,
    pub level: Option<Value>,
    pub gradients: Option<[Value; 2]>,
    pub offset: Option<Value>,
    /// For a gather, one for each texel.
    pub offsets: Option<Values>,
    pub sample: Option<Value>,
    pub least_level: Option<Value>,
}

impl<'u, 'f> Body<'u, 'f, '_> {
    fn image_of_type(&self, ty: Id, parts: &[Value]) -> Result<Image<'u, 'f>> {
        let ty =
            self.unit.dialect()?.images.get(&ty).ok_or_else(|| invalid!("it needs an image"))?;
        Ok(Image { b: self.b, ty, pointer: parts[0], sampler: parts.get(1).copied() })
    }

    pub(super) fn shader_image(&self, id: Id) -> Result<Image<'u, 'f>> {
        self.image_of_type(self.type_of(id)?, &self.parts(id)?)
    }

    pub(super) fn image_options(&self, mut words: &[u32]) -> Result<Options> {
        use ImageOperands as O;
        let bits = words.split_off_first().copied().unwrap_or(0);
        let mask = O::from_bits(bits).ok_or_else(|| unsupported!("the image operand {bits:#x}"))?;
        let mut take = |flag| {
            let id = mask.intersects(flag).then(|| words.split_off_first().copied());
            id.map(|id| id.ok_or_else(|| invalid!("an operand is missing"))).transpose()
        };
        let single = |id: Option<Id>| id.map(|id| self.single(id)).transpose();
        let mut options = Options {
            bias: single(take(O::BIAS)?)?,
            level: single(take(O::LOD)?)?,
            gradients: single(take(O::GRAD)?)?.zip(single(take(O::GRAD)?)?).map(Into::into),
            offset: single(take(O::CONST_OFFSET | O::OFFSET)?)?,
            offsets: take(O::CONST_OFFSETS)?.map(|id| self.parts(id)).transpose()?,
            sample: single(take(O::SAMPLE)?)?,
            least_level: single(take(O::MIN_LOD)?)?,
        };
        take(O::MAKE_TEXEL_AVAILABLE)?;
        take(O::MAKE_TEXEL_VISIBLE)?;
        if let Some(offsets) = take(O::OFFSETS)? {
            options.offsets = Some(self.parts(offsets)?);
        }
        Ok(options)
    }

    /// Gives `None` for an instruction of another family.
    pub(super) fn image_operation(&self, inst: &Instruction) -> Result<Option<Value>> {
        let b = self.b;
        let image = || self.shader_image(inst.words::<1>()?[0]);
        let result = || self.unit.types.number(inst.result_type);
        let colour = match inst.op {
            Op::ImageRead | Op::ImageFetch => {
                let (image, options) = (image()?, self.image_options(inst.words_from(2))?);
                let at = self.single(inst.words::<2>()?[1])?;
                let at = image.coordinates(at, options.offset, options.sample)?;
                let level = options.level.map_or(b.constant(Type::B32, 0), |it| b.i2i(32, it));
                image.operation(ImageOp::FetchLevel, &[level, at])?
            }
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples => {
                return Ok(Some(b.u2u(result()?.bits(), self.query(image()?, inst)?)));
            }
            Op::ImageSparseTexelsResident => return Err(unsupported!("a sparse image")),
            _ => match self.filtered(inst)? {
                Some(colour) => colour,
                None => return Ok(None),
            },
        };
        let count = result()?.components().min(b.ty(colour).components());
        let colour = b.swizzle(colour, 0..count);
        // A level of detail is a float, whatever the image holds.
        if inst.op == Op::ImageQueryLod && result()?.bits() >= 16 {
            return Ok(Some(b.f2f(result()?.bits(), colour)));
        }
        image()?.resized(result()?.bits(), colour).map(Some)
    }

    fn query(&self, image: Image, inst: &Instruction) -> Result<Value> {
        let b = self.b;
        let level = match inst.op {
            Op::ImageQueryLevels => return image.operation(ImageOp::Levels, &[]),
            Op::ImageQuerySamples if image.ty.is_multisampled => return image.layers(),
            Op::ImageQuerySizeLod => b.extract(b.i2i(32, self.single(inst.words::<2>()?[1])?), 0),
            _ => b.constant(Type::B32, 0),
        };
        let mut sides = b.components(image.sides(level)?);
        if image.ty.is_array && image.ty.shape().is_array() {
            let faces = if image.ty.dimension == Dimension::Cube { CUBE_FACES } else { 1 };
            sides.push(b.udiv(image.layers()?, faces));
        }
        Ok(b.vec(&sides))
    }

    pub(super) fn write_texel(&self, inst: &Instruction) -> Result<()> {
        let (b, [image, at, colour]) = (self.b, inst.words()?);
        let (image, options) = (self.shader_image(image)?, self.image_options(inst.words_from(3))?);
        if options.level.is_some() {
            return Err(unsupported!("writing a level of detail"));
        }
        let at = image.coordinates(self.single(at)?, options.offset, options.sample)?;
        let mut channels = b.components(image.resized(32, self.single(colour)?)?);
        channels.resize(4, b.constant(Type::B32, 0));
        image.operation(ImageOp::Write, &[at, b.vec(&channels)]).map(drop)
    }

    pub(super) fn point_to_texel(&mut self, inst: &Instruction) -> Result<()> {
        let [variable, at, sample] = inst.words()?;
        let ty = self.pointee(variable)?;
        let image = self.image_of_type(ty, &self.load_through(variable, ty, &[])?)?;
        let at = image.coordinates(self.single(at)?, None, Some(self.single(sample)?))?;
        self.texels.insert(inst.result, image.operation(ImageOp::Locate, &[at])?);
        Ok(())
    }

    /// Outside the image, nothing happens and the result is zero.
    pub fn texel_atomic(&self, atomic: Atomic, ty: Type, texel: Value, data: &[Value]) -> Value {
        let (b, address) = (self.b, self.b.components(texel));
        let access = Access::aligned(ty.bytes()).with(AccessFlags::CHECKED);
        let zero = b.constant(ty, 0);
        let update = || {
            let result = if atomic.op == AtomicOp::Store { Type::VOID } else { ty };
            let old = b.emit(
                IrOp::Atomic(Space::Global, access, atomic),
                result,
                &[data, &address].concat(),
            );
            [if result == ty { old } else { zero }]
        };
        b.if_else(b.ult(address[1], address[2]), update, || [zero])[0]
    }
}
