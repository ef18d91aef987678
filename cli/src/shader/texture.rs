//! The values of images and samplers.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::{Dimension, ImageType};
use trefoil::nir::{Addressing, NumberKind, Sampler};
use trefoil::{Buffer, Image, ImageLayout};

use super::contents::{Contents, Setting};
use super::format::Format;
use super::layout;
use crate::data::{self, Array, Element, FileKind, Generator, Scalar, split_list};
use crate::input;

const CUBE_FACES: usize = 6;

/// How a buffer's bytes are an image.
pub struct Texture {
    format: Format,
    layout: ImageLayout,
    levels: usize,
}

/// Reads `[FORMAT:]` and then a file, `GENERATOR[:SIZE]` or `SIZE:NUMBERS`.
pub fn read(
    ty: &ImageType,
    text: &str,
    levels: Option<&str>,
    setting: Setting,
) -> Result<Contents> {
    let stated = text.split_once(':').and_then(|(name, rest)| Some((Format::named(name)?, rest)));
    let format = stated.map(|it| it.0).or_else(|| Format::named(ty.format.as_deref()?));
    let text = stated.map_or(text, |it| it.1);
    let reader = Reader { ty, format, setting };
    let (format, extent, texels) = match FileKind::of(Path::new(text)) {
        Some(kind) => reader.file(kind, text).with_context(|| text.to_owned())?,
        None => reader.inline(text)?,
    };
    ensure!(
        format.gives_floats() == reader.wants_floats(),
        "the format does not give what a {ty} reads"
    );
    let is_cubic = extent[0] == extent[1] && extent[2].is_multiple_of(CUBE_FACES);
    ensure!(is_cubic || ty.dimension != Dimension::Cube, "a cube has six square layers");

    let layout = ImageLayout::new(ty.shape(), format.device, extent, [0; 2])?;
    let has_levels = !ty.is_storage
        && !ty.is_multisampled
        && !matches!(ty.dimension, Dimension::Rectangle | Dimension::Attachment);
    let most = if has_levels { layout.level_count() } else { 1 };
    let levels = levels.map_or(Ok(most), data::count)?;
    ensure!(levels <= most, "it has at most {most} level(s) of detail");
    let texture = Texture { format, layout, levels };
    Ok(Contents {
        bytes: texture.with_levels(texels)?,
        texture: Some(texture),
        ..Contents::default()
    })
}

struct Reader<'a> {
    ty: &'a ImageType,
    format: Option<Format>,
    setting: Setting<'a>,
}

type Texels = (Format, [usize; 3], Array);

impl Reader<'_> {
    fn wants_floats(&self) -> bool {
        layout::scalar(self.ty.channel).is_float()
    }

    /// The stated or declared format, or else one that holds such data.
    fn format_for(&self, scalar: Scalar, channels: usize) -> Result<Format> {
        let format = self.format.or_else(|| Format::storing(scalar, channels, self.wants_floats()));
        format.with_context(|| {
            format!("no format gives a {} {channels} channel(s) of {scalar}", self.ty)
        })
    }

    fn inline(&self, text: &str) -> Result<Texels> {
        let channels = if self.ty.is_shadow { 1 } else { 4 };
        let format = self.format_for(layout::scalar(self.ty.channel), channels)?;
        let (word, rest) = text.split_once(':').map_or((text, None), |it| (it.0, Some(it.1)));
        let generator = Generator::named(word, self.setting.seed);
        ensure!(
            generator.is_some() || rest.is_some(),
            "an image is a .png or .npy file, or as in `zeros:64x64` or `2x1:NUMBERS`"
        );
        let extent = self.extent(if generator.is_some() { rest } else { Some(word) })?;
        let count = ImageLayout::new(self.ty.shape(), format.device, extent, [0; 2])?.size()
            / format.texel.scalar.size();
        let scalar = format.texel.scalar;
        let texels = match generator {
            Some(generator) => Array::from_scalars(
                format.texel,
                count,
                (0..count).map(|at| generator.number(at, scalar)),
            )?,
            None => {
                let numbers = split_list(rest.unwrap_or_default()).map(|word| scalar.parse(word));
                let numbers = numbers.collect::<Result<Vec<_>>>()?;
                ensure!(numbers.len() == count, "it takes {count} numbers, not {}", numbers.len());
                Array::from_scalars(format.texel, count, numbers.into_iter())?
            }
        };
        Ok((format, extent, texels))
    }

    /// With no size, or just the number of invocations, an image has the launch's.
    fn extent(&self, size: Option<&str>) -> Result<[usize; 3]> {
        let (axes, global) = (self.ty.shape().axes(), self.setting.global);
        let sides = size.map(|size| size.split('x').map(data::count).collect::<Result<Vec<_>>>());
        let mut sides = match sides.transpose()? {
            Some(sides) if axes == 1 || sides != [global.iter().product::<usize>()] => sides,
            _ => global[..axes].to_vec(),
        };
        if self.ty.dimension == Dimension::Cube && sides.len() == 2 {
            sides.push(CUBE_FACES);
        }
        let example = ["64", "64x64", "64x64x4"][axes - 1];
        ensure!(sides.len() == axes, "a {} has a size such as {example}", self.ty);
        Ok(std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1)))
    }

    fn file(&self, kind: FileKind, name: &str) -> Result<Texels> {
        let (file, axes) = (input::read(&self.setting.folder.join(name))?, self.ty.shape().axes());
        let (array, mut sides) = match kind {
            FileKind::Raw => bail!("a .bin file does not say how large an image is"),
            FileKind::Npy => {
                let array = data::decode_npy(&file, None, false)?;
                let sides = array.shape.clone().unwrap_or_default();
                (array, sides)
            }
            FileKind::Png => {
                let array =
                    data::decode_png(&file, Element { scalar: Scalar::UCHAR, components: 4 })?;
                let sides = self.picture_sides(array.shape.as_deref().unwrap_or_default());
                (array, sides)
            }
        };
        let channels = if sides.len() == axes + 1 { sides.pop().unwrap_or(1) } else { 1 };
        ensure!(
            sides.len() == axes && (1..=4).contains(&channels),
            "a {} needs {axes} side(s), and then 1 to 4 channels",
            self.ty
        );
        let extent = std::array::from_fn(|axis| sides.iter().rev().nth(axis).copied().unwrap_or(1));
        let format = self.format_for(array.element.scalar, channels)?;
        Ok((format, extent, converted(&array, channels, format, kind)?))
    }

    /// A picture is one row, one layer, or a cube's faces from top to bottom.
    fn picture_sides(&self, shape: &[usize]) -> Vec<usize> {
        match (self.ty.shape().axes(), shape) {
            (1, &[height, width, channels]) => vec![height * width, channels],
            (3, &[height, width, channels])
                if self.ty.dimension == Dimension::Cube && height.is_multiple_of(width) =>
            {
                vec![height / width, width, width, channels]
            }
            (3, _) => [&[1], shape].concat(),
            _ => shape.to_vec(),
        }
    }
}

/// A file's texels in a format. Channels that the file lacks are black and opaque.
fn converted(array: &Array, channels: usize, format: Format, kind: FileKind) -> Result<Array> {
    let (from, Element { scalar: to, components }) = (array.element.scalar, format.texel);
    let is_picture = matches!(kind, FileKind::Png);
    ensure!(
        is_picture || from == to || (from.is_float() && format.gives_floats()),
        "the file holds {from}, but the format holds {to}"
    );
    ensure!(
        is_picture || channels <= components,
        "the file has {channels} channels, but the format has {components}"
    );
    let full = if is_picture && format.gives_floats() { 255.0 } else { 1.0 };
    let convert =
        |&bits: &u64| if from == to { bits } else { format.encode(from.to_f64(bits) / full) };
    let numbers: Vec<_> = array.scalars().collect();
    let texels = numbers.chunks_exact(channels).flat_map(|texel| {
        let absent = [0, 0, 0, format.encode(1.0)].into_iter().skip(channels);
        texel.iter().map(convert).chain(absent).take(components)
    });
    Array::from_scalars(format.texel, numbers.len() / channels * components, texels)
}

impl Texture {
    pub fn image(&self, buffer: &Buffer) -> Result<Image> {
        Ok(Image::with_levels(self.layout, self.levels, buffer)?)
    }

    /// The bytes of every level. Each texel is the mean of those that it covers in the one before.
    fn with_levels(&self, first: Array) -> Result<Vec<u8>> {
        let (texel, dimensions) = (self.format.texel, self.layout.shape().dimensions());
        let mut levels = vec![first];
        for level in 1..self.levels {
            let [from, to] = [level - 1, level].map(|level| self.layout.level(level).extent());
            let larger: Vec<_> = levels[level - 1].scalars().collect();
            let mean = |index: usize| {
                let at = index / texel.components;
                let at = [at % to[0], at / to[0] % to[1], at / to[0] / to[1]];
                let covered = |corner: usize| {
                    let [x, y, z] = [0, 1, 2].map(|axis| {
                        let doubled = (2 * at[axis] + (corner >> axis & 1)).min(from[axis] - 1);
                        if axis < dimensions { doubled } else { at[axis] }
                    });
                    let first = ((z * from[1] + y) * from[0] + x) * texel.components;
                    texel.scalar.to_f64(larger[first + index % texel.components])
                };
                self.format.store(
                    (0..1 << dimensions).map(covered).sum::<f64>() / f64::from(1 << dimensions),
                )
            };
            let count = to.iter().product::<usize>() * texel.components;
            levels.push(Array::from_scalars(texel, count, (0..count).map(mean))?);
        }
        Ok(levels.into_iter().map(|level| level.bytes).collect::<Vec<_>>().concat())
    }

    /// The texels as they are stored.
    pub fn first_level(&self, bytes: &[u8]) -> Array {
        let (element, extent) = (self.format.texel, self.layout.extent());
        let sides = extent[..self.layout.shape().axes()].iter().rev().copied();
        let shape = sides.chain(Some(element.components).filter(|&count| count > 1)).collect();
        Array { element, bytes: bytes[..self.layout.size()].to_vec(), shape: Some(shape) }
    }

    /// What the shader sees, with any layers from top to bottom.
    pub fn picture(&self, bytes: &[u8]) -> Result<Array> {
        let (stored, [width, height, depth]) = (self.first_level(bytes), self.layout.extent());
        let components = stored.element.components;
        let shape = Some(vec![height * depth, width, components]);
        let Some(float) = Scalar::new(NumberKind::Float, 32).filter(|_| self.format.is_normalized)
        else {
            return Ok(Array { shape, ..stored });
        };
        let seen = stored.scalars().map(|bits| self.format.decode_normalized(bits));
        let element = Element { scalar: float, components };
        Ok(Array { shape, ..Array::from_scalars(element, stored.len() * components, seen)? })
    }
}

/// Reads words such as `nearest,clamp`.
pub fn sampler(text: &str) -> Result<Sampler> {
    let mut sampler = Sampler { normalized: true, addressing: Addressing::Repeat, linear: true };
    for word in split_list(text) {
        match word {
            "linear" | "nearest" => sampler.linear = word == "linear",
            "repeat" => sampler.addressing = Addressing::Repeat,
            "mirror" => sampler.addressing = Addressing::MirroredRepeat,
            "clamp" => sampler.addressing = Addressing::ClampToEdge,
            "border" => sampler.addressing = Addressing::Clamp,
            _ => bail!("`{word}` is not linear, nearest, repeat, mirror, clamp or border"),
        }
    }
    Ok(sampler)
}
