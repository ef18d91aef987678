//! Images and samplers. An image has one level, so the operands that choose one are ignored.

use spirv::{ImageOperands, Op};
use trefoil_nir::{Addressing, ImageOp, ImageShape, NumberType, Sampler, Value, Values};

use crate::binary::{Id, Instruction};
use crate::error::{Fault, Result, invalid, unsupported};
use crate::function::Body;
use crate::types::Kind;

/// OpenCL's numbers for the channel order and the channel type that SPIR-V numbers zero.
const CL_R: u32 = 0x10b0;
const CL_SNORM_INT8: u32 = 0x10d0;

/// The value of an `OpConstantSampler`.
pub(crate) fn constant_sampler(inst: &Instruction) -> Result<u64> {
    use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
    let [mode, normalized, filter] = inst.words()?;
    let modes = [Addressing::None, ClampToEdge, Clamp, Repeat, MirroredRepeat];
    let addressing =
        *modes.get(mode as usize).ok_or_else(|| invalid!("unknown addressing mode {mode}"))?;
    Ok(Sampler { normalized: normalized != 0, addressing, linear: filter != 0 }.bits())
}

fn misfit() -> Fault {
    invalid!("its types do not fit the image")
}

/// Refuses the optional operands that would change which texel is meant.
fn check_operands(words: &[u32]) -> Result<()> {
    use ImageOperands as O;
    let of_level = O::LOD | O::GRAD | O::MIN_LOD;
    let of_memory =
        O::MAKE_TEXEL_AVAILABLE | O::MAKE_TEXEL_VISIBLE | O::NON_PRIVATE_TEXEL | O::NONTEMPORAL;
    // The image's format says how its channels are extended.
    let of_sign = O::SIGN_EXTEND | O::ZERO_EXTEND;
    let others =
        O::from_bits_retain(words.first().copied().unwrap_or(0)) - of_level - of_memory - of_sign;
    if others.is_empty() { Ok(()) } else { Err(unsupported!("{others:?} in a kernel")) }
}

impl Body<'_, '_, '_> {
    /// `OpImageRead` or `OpImageSampleExplicitLod`.
    pub fn read_image(&self, inst: &Instruction) -> Result<Value> {
        let [image, at] = inst.words()?;
        check_operands(inst.words_from(2))?;
        let (shape, parts) = self.image(image)?;
        let source = (parts[0], parts.get(1).copied());
        let coordinates = (self.number_type(self.type_of(at)?)?.kind, self.single(at)?);
        let result = self.number_type(inst.result_type)?;
        self.b.read_image(shape, source, coordinates, result).ok_or_else(misfit)
    }

    pub fn write_image(&self, inst: &Instruction) -> Result<()> {
        let [image, at, colour] = inst.words()?;
        check_operands(inst.words_from(3))?;
        let (shape, parts) = self.image(image)?;
        let args = [parts[0], self.single(at)?, self.single(colour)?];
        self.b.write_image(shape, args).map(drop).ok_or_else(misfit)
    }

    pub fn query_image(&self, inst: &Instruction) -> Result<Value> {
        let (b, [image]) = (self.b, inst.words()?);
        let (shape, parts) = self.image(image)?;
        let query = |op| b.image(op, shape, &parts).ok_or_else(misfit);
        // LLVM's back end uses the answer as OpenCL C's, without adding the difference.
        let from = |first| if self.unit.is_from_llvm_back_end() { 0 } else { first };
        let answer = match inst.op {
            Op::ImageQueryOrder => b.isub(query(ImageOp::ChannelOrder)?, from(CL_R)),
            Op::ImageQueryFormat => b.isub(query(ImageOp::ChannelType)?, from(CL_SNORM_INT8)),
            _ => b.swizzle(query(ImageOp::Extent)?, 0..shape.axes()),
        };
        Ok(b.u2u(self.unit.types.number(inst.result_type)?.bits(), answer))
    }

    /// The shape of an image, and its parts: the image, and its sampler if it has one.
    pub fn image(&self, id: Id) -> Result<(ImageShape, Values)> {
        match (&self.unit.types.get(self.type_of(id)?)?.kind, self.parts(id)?) {
            (Kind::Image(image) | Kind::SampledImage(image), parts) if !parts.is_empty() => {
                Ok((image.shape, parts))
            }
            _ => Err(invalid!("%{id} is not an image")),
        }
    }

    fn number_type(&self, ty: Id) -> Result<NumberType> {
        match self.unit.types.get(ty)?.kind {
            Kind::Number(number) => Ok(number),
            _ => Err(misfit()),
        }
    }
}
