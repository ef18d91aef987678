//! Making an image's levels of detail from its texels.

use trefoil_nir::{NumberKind, Type, float_bits, float_value};

use crate::{ChannelOrder, ChannelType, Error, ImageFormat, ImageLayout};

impl ImageLayout {
    /// The bytes of `levels` levels of detail, as [`Image::with_levels`](crate::Image::with_levels)
    /// takes them. `first` has the image's own. Each texel of a later level is the mean of those
    /// that it covers in the one before. Packed and sRGB formats can only have one level.
    ///
    /// ```
    /// use trefoil::nir::ImageShape;
    /// use trefoil::{ChannelOrder, ChannelType, ImageFormat, ImageLayout};
    ///
    /// let format = ImageFormat::new(ChannelOrder::R, ChannelType::Unorm8).unwrap();
    /// let layout = ImageLayout::new(ImageShape::Line, format, [4, 1, 1], [0, 0])?;
    /// assert_eq!(layout.make_levels(vec![0, 20, 40, 60], 3)?, [0, 20, 40, 60, 10, 50, 30]);
    /// # Ok::<(), trefoil::Error>(())
    /// ```
    pub fn make_levels(&self, first: Vec<u8>, levels: usize) -> Result<Vec<u8>, Error> {
        let (given, size, most) = (first.len(), self.size(), self.level_count());
        if given != size {
            return Err(Error::Argument(format!("this image has {size} bytes, not {given}")));
        }
        if !(1..=most).contains(&levels) {
            let cause = format!("this image has 1 to {most} levels, not {levels}");
            return Err(Error::Argument(cause));
        }
        let (mut bytes, mut start) = (first, 0);
        for level in 1..levels {
            let smaller = halved(&bytes[start..], &self.level(level - 1), &self.level(level))?;
            start = bytes.len();
            bytes.extend(smaller);
        }
        Ok(bytes)
    }
}

fn halved(larger: &[u8], from: &ImageLayout, to: &ImageLayout) -> Result<Vec<u8>, Error> {
    let channel = Channel::of(from.format()).ok_or_else(|| {
        Error::Argument("levels of detail cannot be made in a packed or sRGB format".into())
    })?;
    let (dimensions, [width, height, depth]) = (from.shape().dimensions(), to.extent());
    let (sides, pitches) = (from.extent(), from.pitches());
    // Bit `axis` of `corner` says which of the two texels along that axis is meant.
    let offset_of = |place: [usize; 3], corner: usize| -> usize {
        let along = |axis: usize| {
            let doubled = (2 * place[axis] + (corner >> axis & 1)).min(sides[axis] - 1);
            let is_layer = axis >= dimensions;
            pitches[axis] * if is_layer { place[axis] } else { doubled }
        };
        (0..3).map(along).sum()
    };

    let mut smaller = Vec::with_capacity(to.size());
    for index in 0..width * height * depth {
        let place = [index % width, index / width % height, index / width / height];
        for within in (0..from.format().texel_size()).step_by(channel.size) {
            let covered = |corner| channel.read(&larger[offset_of(place, corner) + within..]);
            let sum: f64 = (0..1 << dimensions).map(covered).sum();
            channel.write(sum / f64::from(1 << dimensions), &mut smaller);
        }
    }
    Ok(smaller)
}

/// How one channel is stored.
#[derive(Clone, Copy)]
struct Channel {
    kind: NumberKind,
    size: usize,
}

impl Channel {
    /// `None` unless the mean of what is stored stands for the mean of the colours.
    fn of(format: ImageFormat) -> Option<Self> {
        let (kind, size) = match format.channel_type() {
            ChannelType::Unorm8 | ChannelType::Uint8 => (NumberKind::Uint, 1),
            ChannelType::Unorm16 | ChannelType::Uint16 => (NumberKind::Uint, 2),
            ChannelType::Uint32 => (NumberKind::Uint, 4),
            ChannelType::Snorm8 | ChannelType::Int8 => (NumberKind::Int, 1),
            ChannelType::Snorm16 | ChannelType::Int16 => (NumberKind::Int, 2),
            ChannelType::Int32 => (NumberKind::Int, 4),
            ChannelType::Half => (NumberKind::Float, 2),
            ChannelType::Float => (NumberKind::Float, 4),
            _ => return None,
        };
        let is_srgb = matches!(format.order(), ChannelOrder::Srgba | ChannelOrder::Sbgra);
        (!is_srgb).then_some(Self { kind, size })
    }

    fn bits(self) -> u32 {
        8 * self.size as u32
    }

    fn read(self, bytes: &[u8]) -> f64 {
        let mut word = [0; 8];
        word[..self.size].copy_from_slice(&bytes[..self.size]);
        let stored = u64::from_le_bytes(word);
        match self.kind {
            NumberKind::Float => float_value(self.bits(), stored),
            NumberKind::Int => Type::scalar(self.bits()).sign_extend(stored) as f64,
            NumberKind::Uint => stored as f64,
        }
    }

    fn write(self, number: f64, bytes: &mut Vec<u8>) {
        let stored = match self.kind {
            NumberKind::Float => float_bits(self.bits(), number),
            NumberKind::Int | NumberKind::Uint => number.round() as i64 as u64,
        };
        bytes.extend(&stored.to_le_bytes()[..self.size]);
    }
}
