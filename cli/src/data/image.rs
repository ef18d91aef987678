//! PNG images with 8 bits a channel. An integer holds a level from 0 to 255, a float from 0 to 1.

use std::io::Cursor;

use anyhow::{Context, Result, bail};
use png::{ColorType, Decoder, Encoder, Transformations};

use super::{Array, Element, Scalar};

/// The pixel formats, by their number of channels less one.
const FORMATS: [ColorType; 4] =
    [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];

fn full_level(scalar: Scalar) -> f64 {
    if scalar.is_float() { 1.0 } else { 255.0 }
}

/// A vector of three or four gets a whole pixel. Any other type gets the file's channels in turn.
pub fn decode(file: &[u8], element: Element) -> Result<Array> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let size = reader.output_buffer_size().context("the image is too large")?;
    let mut levels = Array::zeroed(Element::BYTE, size)?.bytes;
    let frame = reader.next_frame(&mut levels)?;
    levels.truncate(frame.buffer_size());

    let mut channels = frame.color_type.samples();
    if matches!(element.components, 3 | 4) {
        let pixels = levels.chunks_exact(channels);
        channels = element.components;
        levels = pixels.flat_map(|pixel| rgba(pixel).into_iter().take(channels)).collect();
    }
    let scalar = element.scalar;
    let value = |&level| scalar.nearest(f64::from(level) * full_level(scalar) / 255.0);
    let array = Array::from_scalars(element, levels.len(), levels.iter().map(value))?;
    let shape = vec![frame.height as usize, frame.width as usize, channels];
    Ok(Array { shape: Some(shape), ..array })
}

fn rgba(pixel: &[u8]) -> [u8; 4] {
    let alpha = if pixel.len().is_multiple_of(2) { pixel[pixel.len() - 1] } else { u8::MAX };
    match *pixel {
        [red, green, blue, ..] => [red, green, blue, alpha],
        _ => [pixel[0], pixel[0], pixel[0], alpha],
    }
}

/// The image has the size of the file that the array came from, or else of a 2D `range`.
pub fn encode(array: &Array, range: &[usize]) -> Result<Vec<u8>> {
    let (width, height) = match (array.shape.as_deref(), range) {
        (Some(&[height, width, _]), _) | (_, &[width, height]) | (Some(&[height, width]), _) => {
            (width, height)
        }
        _ => bail!("an image's size comes from a 2D launch, or from the argument's own file"),
    };
    let scalar = array.element.scalar;
    let level = |bits| (scalar.to_f64(bits) * 255.0 / full_level(scalar)).round() as u8;
    let levels: Vec<u8> = array.scalars().map(level).collect();
    let count = levels.len();
    let format = FORMATS.into_iter().find(|format| format.samples() * width * height == count);
    let format = format.with_context(|| {
        format!("{count} numbers are not 1 to 4 channels of {width} by {height} pixels")
    })?;

    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width.try_into()?, height.try_into()?);
    encoder.set_color(format);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&levels)?;
    writer.finish()?;
    Ok(file)
}
