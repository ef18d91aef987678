//! The types of shaders, laid out as their decorations say.

use spirv::{Decoration, Dim, ImageFormat, Op};
use trefoil_nir::{ImageAccess, NumberKind};

use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};
use crate::interface::{DataType, Dimension, ImageType};
use crate::module::Unit;
use crate::types::Kind;

impl Unit<'_> {
    /// Says whether the type was one that shaders declare in their own way.
    pub fn add_shader_type(&mut self, inst: &Instruction) -> Result<bool> {
        let id = inst.result;
        let stride = self.annotations.operand(id, Decoration::ArrayStride);
        let added = match (inst.op, inst.operands) {
            (Op::TypeInt, &[bits @ (2..), 0]) => {
                self.types.add(id, Kind::number(NumberKind::Uint, bits, 1));
                Ok(())
            }
            (Op::TypeVector, &[element, _]) if let Err(fault) = self.types.get(element) => {
                Err(fault)
            }
            (Op::TypeMatrix, &[column, count]) => self.types.add_matrix(id, column, count, None),
            (Op::TypeArray, &[element, length]) => {
                self.add_sized_array(id, element, length, stride)
            }
            (Op::TypeRuntimeArray, &[element]) => self.types.add_array(id, element, 0, stride),
            (Op::TypeStruct, members) => self.add_laid_out_struct(id, members),
            (Op::TypeImage, _) => self.image_type(inst).map(|image| self.add_image(id, image)),
            (Op::TypeSampledImage, &[image]) => self.add_sampled_image(id, image),
            _ => return Ok(false),
        };
        // Shared headers declare types that the shader may never use.
        if let Err(fault) = added {
            self.types.add(id, Kind::Unusable(fault));
        }
        Ok(true)
    }

    fn add_sized_array(
        &mut self,
        id: Id,
        element: Id,
        length: Id,
        stride: Option<u32>,
    ) -> Result<()> {
        let ty = self.types.number(self.constant(length)?.ty)?;
        match ty.sign_extend(self.required_bits(length)?) {
            // A constant's default often leaves no elements in an array that the shader then avoids.
            length @ ..0 if ty.bits() >= 32 => Err(invalid!("an array has {length} elements")),
            length => self.types.add_array(id, element, length as u64 & ty.mask(), stride),
        }
    }

    fn add_laid_out_struct(&mut self, id: Id, declared: &[Id]) -> Result<()> {
        let mut members = Vec::new();
        for (index, &ty) in (0..).zip(declared) {
            let stated = |what| self.annotations.member_operand(id, index, what);
            let offset = stated(Decoration::Offset);
            let is_row_major = self.annotations.member_has(id, index, Decoration::RowMajor);
            members.push(match stated(Decoration::MatrixStride) {
                Some(stride @ 1..) => (self.with_matrix_layout(ty, stride, is_row_major)?, offset),
                _ => (ty, offset),
            });
        }
        self.types.add_struct(id, members, false)
    }

    /// SPIR-V states a matrix's layout at the member that holds it. This gives a type that has it.
    fn with_matrix_layout(&mut self, ty: Id, stride: u32, is_row_major: bool) -> Result<Id> {
        let info = self.types.get(ty)?.clone();
        let Kind::Array { element, length } = info.kind else { return Ok(ty) };
        let (element, step) = match (info.is_matrix, is_row_major) {
            (false, _) => (self.with_matrix_layout(element, stride, is_row_major)?, info.stride),
            (true, false) => (element, stride),
            (true, true) => {
                let column = self.types.unused_id();
                self.types.add_spread(column, element, stride)?;
                (column, self.types.number(element)?.element().bytes())
            }
        };
        let id = self.types.unused_id();
        if info.is_matrix {
            self.types.add_matrix(id, element, length, Some(step))?;
        } else {
            self.types.add_array(id, element, length.into(), Some(step))?;
        }
        Ok(id)
    }

    fn image_type(&self, inst: &Instruction) -> Result<ImageType> {
        let [channel, dimension, depth, arrayed, multisampled, sampled, format] = inst.words()?;
        let DataType::Number { scalar: channel, components: 1 } = self.reflect(channel)? else {
            return Err(invalid!("an image's channels must be scalars"));
        };
        let dimension = match Dim::from_u32(dimension) {
            Some(Dim::Dim1D) => Dimension::Line,
            Some(Dim::Dim2D) => Dimension::Plane,
            Some(Dim::Dim3D) => Dimension::Volume,
            Some(Dim::DimCube) => Dimension::Cube,
            Some(Dim::DimRect) => Dimension::Rectangle,
            Some(Dim::DimBuffer) => Dimension::Buffer,
            Some(Dim::DimSubpassData) => Dimension::Attachment,
            _ => return Err(unsupported!("an image with the dimensionality {dimension}")),
        };
        if channel.bits == 64 {
            return Err(unsupported!("an image of 64-bit numbers"));
        }
        if arrayed != 0 && multisampled != 0 {
            return Err(unsupported!("a multi-sampled image with layers"));
        }
        let spell = |format| format!("{format:?}").to_lowercase().replace("snorm", "_snorm");
        let format = ImageFormat::from_u32(format).and_then(|format| match format {
            ImageFormat::Unknown => None,
            ImageFormat::R11fG11fB10f => Some("r11f_g11f_b10f".to_owned()),
            _ => Some(spell(format).replace("10a2", "10_a2")),
        });
        Ok(ImageType {
            dimension,
            is_array: arrayed != 0,
            is_multisampled: multisampled != 0,
            is_shadow: depth == 1,
            is_storage: sampled == 2 && dimension != Dimension::Attachment,
            has_sampler: false,
            channel,
            format,
        })
    }

    fn add_sampled_image(&mut self, id: Id, image: Id) -> Result<()> {
        self.types.get(image)?;
        let image = self.dialect()?.images.get(&image).cloned();
        let image = image.ok_or_else(|| invalid!("a sampled image needs an image type"))?;
        self.add_image(id, ImageType { has_sampler: true, ..image });
        Ok(())
    }

    fn add_image(&mut self, id: Id, image: ImageType) {
        let access = if image.is_storage { ImageAccess::ReadWrite } else { ImageAccess::ReadOnly };
        let passed = trefoil_nir::ImageType { shape: image.shape(), access };
        let kind = if image.has_sampler { Kind::SampledImage } else { Kind::Image };
        self.types.add(id, kind(passed));
        self.dialect_mut().images.insert(id, image);
    }
}
