//! The values of images and samplers.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::{Dimension, ImageType};
use trefoil::nir::{Addressing, ImageShape, NumberKind, Sampler};
use trefoil::{Buffer, Image, ImageLayout};

use super::format::Format;
use super::{Array, Contents, Element, FileKind, Generator, Npy, Scalar, Setting};
use super::{image, layout, split_list};
use crate::{data, input};

const CUBE_FACES: usize = 6;

/// How a buffer's bytes are an image.
#[derive(Clone)]
pub struct Texture {
    format: Format,
    layout: ImageLayout,
    levels: usize,
}

/// What a kernel or a shader declares of an image.
pub struct ImageKind {
    /// Its type, for messages.
    name: String,
    shape: ImageShape,
    /// What it sees in each channel, if that is known.
    channel: Option<Scalar>,
    /// Whether `channel` is a declaration, which the format must then agree with.
    is_channel_declared: bool,
    format: Option<Format>,
    is_cube: bool,
    is_depth: bool,
    has_levels: bool,
}

impl ImageKind {
    pub fn of_shader(ty: &ImageType) -> Self {
        let is_flat = matches!(ty.dimension, Dimension::Rectangle | Dimension::Attachment);
        Self {
            name: ty.to_string(),
            shape: ty.shape(),
            channel: Some(layout::scalar(ty.channel)),
            is_channel_declared: true,
            format: ty.format.as_deref().and_then(Format::named),
            is_cube: ty.dimension == Dimension::Cube,
            is_depth: ty.is_shadow,
            has_levels: !ty.is_storage && !ty.is_multisampled && !is_flat,
        }
    }

    pub fn of_kernel(shape: ImageShape, channel: Option<Scalar>, is_depth: bool) -> Self {
        Self {
            name: format!("kernel's {shape}"),
            shape,
            channel,
            is_channel_declared: false,
            format: None,
            is_cube: false,
            is_depth,
            has_levels: false,
        }
    }
}

/// Reads `[FORMAT:]` and then a file, `GENERATOR[:SIZE]` or `SIZE:NUMBERS`.
pub fn read(
    kind: &ImageKind,
    text: &str,
    levels: Option<&str>,
    setting: Setting,
) -> Result<Contents> {
    let stated = text.split_once(':').and_then(|(name, rest)| Some((Format::named(name)?, rest)));
    let format = stated.map(|it| it.0).or(kind.format);
    let text = stated.map_or(text, |it| it.1);
    let reader = Reader { kind, format, setting };
    let (format, extent, texels) = match FileKind::of(Path::new(text)) {
        Some(file) => reader.file(file, text).with_context(|| text.to_owned())?,
        None => reader.inline(text)?,
    };
    ensure!(
        !kind.is_channel_declared || format.gives_floats() == reader.channel()?.is_float(),
        "the format does not give what a {} reads",
        kind.name
    );
    let is_cubic = extent[0] == extent[1] && extent[2].is_multiple_of(CUBE_FACES);
    ensure!(is_cubic || !kind.is_cube, "a cube has six square layers");

    let layout = ImageLayout::new(kind.shape, format.device, extent, [0; 2])?;
    let most = if kind.has_levels { layout.level_count() } else { 1 };
    let levels = levels.map_or(Ok(most), data::count)?;
    ensure!(levels <= most, "it has at most {most} level(s) of detail");
    Ok(Contents {
        bytes: layout.make_levels(texels.bytes, levels)?,
        texture: Some(Texture { format, layout, levels }),
        ..Contents::default()
    })
}

struct Reader<'a> {
    kind: &'a ImageKind,
    format: Option<Format>,
    setting: Setting<'a>,
}

type Texels = (Format, [usize; 3], Array);

impl Reader<'_> {
    fn channel(&self) -> Result<Scalar> {
        self.kind.channel.context(
            "the source reads or writes images in several ways, so put a format in front, such as \
             `rgba8:` for floats or `rgba8ui:` for integers",
        )
    }

    /// The stated or declared format, or else one that holds such data.
    fn format_for(&self, scalar: Scalar, channels: usize) -> Result<Format> {
        if let Some(format) = self.format {
            return Ok(format);
        }
        Format::storing(scalar, channels, self.channel()?.is_float()).with_context(|| {
            format!("no format gives a {} {channels} channel(s) of {scalar}", self.kind.name)
        })
    }

    fn inline(&self, text: &str) -> Result<Texels> {
        let format = match self.format {
            Some(format) => format,
            None => self.format_for(self.channel()?, if self.kind.is_depth { 1 } else { 4 })?,
        };
        let (word, rest) = text.split_once(':').map_or((text, None), |it| (it.0, Some(it.1)));
        let generator = Generator::named(word, self.setting.seed);
        ensure!(
            generator.is_some() || rest.is_some(),
            "an image is a .png or .npy file, or as in `zeros:64x64` or `2x1:NUMBERS`"
        );
        let extent = self.extent(if generator.is_some() { rest } else { Some(word) })?;
        let count = ImageLayout::new(self.kind.shape, format.device, extent, [0; 2])?.size()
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
        let (axes, global) = (self.kind.shape.axes(), self.setting.global);
        let sides = size.map(|size| size.split('x').map(data::count).collect::<Result<Vec<_>>>());
        let mut sides = match sides.transpose()? {
            Some(sides) if axes == 1 || sides != [global.iter().product::<usize>()] => sides,
            _ => global[..axes].to_vec(),
        };
        if self.kind.is_cube && sides.len() == 2 {
            sides.push(CUBE_FACES);
        }
        let example = ["64", "64x64", "64x64x4"][axes - 1];
        ensure!(sides.len() == axes, "a {} has a size such as {example}", self.kind.name);
        Ok(std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1)))
    }

    fn file(&self, kind: FileKind, name: &str) -> Result<Texels> {
        let (file, axes) = (input::read(&self.setting.folder.join(name))?, self.kind.shape.axes());
        let (array, mut sides) = match kind {
            FileKind::Raw => bail!("a .bin file does not say how large an image is"),
            FileKind::Npy => {
                let array = Npy::parse(file)?.to_array(None, false)?;
                let sides = array.shape.clone().unwrap_or_default();
                (array, sides)
            }
            FileKind::Png => {
                let array = image::decode(&file, Element { scalar: Scalar::UCHAR, components: 4 })?;
                let sides = self.picture_sides(array.shape.as_deref().unwrap_or_default());
                (array, sides)
            }
        };
        let channels = if sides.len() == axes + 1 { sides.pop().unwrap_or(1) } else { 1 };
        ensure!(
            sides.len() == axes && (1..=4).contains(&channels),
            "a {} needs {axes} side(s), and then 1 to 4 channels",
            self.kind.name
        );
        let extent = std::array::from_fn(|axis| sides.iter().rev().nth(axis).copied().unwrap_or(1));
        let format = self.format_for(array.element.scalar, channels)?;
        Ok((format, extent, converted(&array, channels, format, kind)?))
    }

    /// A picture is one row, one layer, or a cube's faces from top to bottom.
    fn picture_sides(&self, shape: &[usize]) -> Vec<usize> {
        match (self.kind.shape.axes(), shape) {
            (1, &[height, width, channels]) => vec![height * width, channels],
            (3, &[height, width, channels])
                if self.kind.is_cube && height.is_multiple_of(width) =>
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

    /// Whether texels that are stored as integers are seen as floats.
    pub fn is_normalized(&self) -> bool {
        self.format.is_normalized
    }

    pub fn gives_floats(&self) -> bool {
        self.format.gives_floats()
    }

    /// What is stored for a float that a kernel writes.
    pub fn stored(&self, value: f64) -> u64 {
        self.format.encode(value)
    }

    /// The texels as they are stored.
    pub fn first_level(&self, bytes: &[u8]) -> Array {
        let (element, extent) = (self.format.texel, self.layout.extent());
        let sides = extent[..self.layout.shape().axes()].iter().rev().copied();
        let shape = sides.chain(Some(element.components).filter(|&count| count > 1)).collect();
        Array { shape: Some(shape), ..Array::new(element, bytes[..self.layout.size()].to_vec()) }
    }

    /// What the kernel sees, with any layers from top to bottom.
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
    let (mut linear, mut normalized, mut addressing) = (true, true, None);
    for word in split_list(text) {
        match word {
            "linear" | "nearest" => linear = word == "linear",
            "normalized" | "unnormalized" => normalized = word == "normalized",
            "repeat" => addressing = Some(Addressing::Repeat),
            "mirror" => addressing = Some(Addressing::MirroredRepeat),
            "clamp" => addressing = Some(Addressing::ClampToEdge),
            "border" => addressing = Some(Addressing::Clamp),
            "none" => addressing = Some(Addressing::None),
            _ => bail!(
                "`{word}` is not linear, nearest, repeat, mirror, clamp, border, none, normalized \
                 or unnormalized"
            ),
        }
    }
    let usual = if normalized { Addressing::Repeat } else { Addressing::ClampToEdge };
    let addressing = addressing.unwrap_or(usual);
    let tiles = matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat);
    ensure!(normalized || !tiles, "`repeat` and `mirror` need normalized coordinates");
    Ok(Sampler { normalized, addressing, linear })
}
