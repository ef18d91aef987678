//! OpenCL C's image functions.

use super::mangling::{Symbol, identifier};
use crate::{Builder, ImageOp, ImageShape, NumberKind, NumberType, Type, Value};

/// One overload, which the type of its image settles.
#[derive(Clone, Copy, Debug)]
pub(super) struct ImageFunction {
    shape: ImageShape,
    action: Action,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Read {
        colour: NumberKind,
        coordinates: NumberKind,
    },
    Write,
    /// The size along one axis.
    Side(usize),
    Sides,
    Format(ImageOp),
}

impl ImageFunction {
    pub fn parse(Symbol { name, parameters, .. }: Symbol) -> Option<Self> {
        // The first parameter's type is named like `ocl_image2d_ro`.
        let (image, _) = identifier(parameters)?;
        let (shape, _access) = image.strip_prefix("ocl_")?.rsplit_once('_')?;
        let shape: ImageShape = shape.trim_end_matches("_depth").parse().ok()?;
        let coordinates =
            if parameters.ends_with('f') { NumberKind::Float } else { NumberKind::Int };
        let action = match name {
            "read_imagef" | "read_imageh" => {
                Action::Read { colour: NumberKind::Float, coordinates }
            }
            "read_imagei" | "read_imageui" => Action::Read { colour: NumberKind::Int, coordinates },
            "write_imagef" | "write_imageh" | "write_imagei" | "write_imageui" => Action::Write,
            "get_image_width" => Action::Side(0),
            "get_image_height" => Action::Side(1),
            "get_image_depth" => Action::Side(2),
            "get_image_array_size" => Action::Side(shape.axes() - 1),
            "get_image_dim" => Action::Sides,
            "get_image_channel_order" => Action::Format(ImageOp::ChannelOrder),
            "get_image_channel_data_type" => Action::Format(ImageOp::ChannelType),
            _ => return None,
        };
        Some(Self { shape, action })
    }

    /// Gives `None` if the arguments do not fit.
    pub fn build(self, b: &Builder, result: Type, args: &[Value]) -> Option<Value> {
        let extent = || b.image(ImageOp::Extent, self.shape, args);
        match (self.action, args) {
            (Action::Read { colour, coordinates }, &[image, ref sampler @ .., at])
                if sampler.len() <= 1 =>
            {
                let source = (image, sampler.first().copied());
                let result = NumberType { kind: colour, ty: result };
                b.read_image(self.shape, source, (coordinates, at), result)
            }
            (Action::Write, _) => b.write_image(self.shape, args.try_into().ok()?),
            (Action::Side(axis), _) => Some(b.u2u(result.bits(), b.extract(extent()?, axis))),
            (Action::Sides, _) => {
                let mut sides = b.components(extent()?);
                sides.push(b.constant(Type::B32, 0));
                Some(b.vec(&sides[..if self.shape == ImageShape::Volume { 4 } else { 2 }]))
            }
            (Action::Format(query), _) => b.image(query, self.shape, args),
            _ => None,
        }
    }
}
