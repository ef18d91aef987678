//! From coordinates to texels, with OpenCL's addressing and filter modes.

use trefoil_nir::{Addressing, Builder, FuncId, ImageShape, Sampler, Type, Value, Values};

use super::COLOUR;
use super::descriptor::Descriptor;

pub struct Image<'b, 'f> {
    b: &'b Builder<'f>,
    shape: ImageShape,
    pointer: Value,
    /// The texels along each axis, or the layers.
    extent: Values,
    pitches: Values,
    /// Where the level starts, in bytes.
    start: Value,
    reader: FuncId,
}

/// A place along one axis, or along several.
#[derive(Clone, Copy)]
struct Tap {
    /// In bytes.
    offset: Value,
    /// False where the border colour stands in for the texel.
    is_inside: Value,
}

impl<'b, 'f> Image<'b, 'f> {
    pub fn new(b: &'b Builder<'f>, shape: ImageShape, of: Descriptor, reader: FuncId) -> Self {
        let [extent, pitches] =
            [of.extent(shape.axes()), of.pitches(shape.axes())].map(|all| b.components(all));
        Self {
            b,
            shape,
            pointer: of.pointer,
            extent,
            pitches,
            start: b.constant(Type::B64, 0),
            reader,
        }
    }

    /// One level of detail, or the last if the image has fewer.
    pub fn at_level(mut self, of: Descriptor, level: Value) -> Self {
        let b = self.b;
        if b.as_const(level) == Some(0) {
            return self;
        }
        let level = b.umin(level, b.isub(of.levels(), 1));
        for side in &mut self.extent[..self.shape.dimensions()] {
            *side = b.umax(b.ushr(*side, level), 1);
        }
        for axis in 1..self.shape.axes() {
            let packed = b.imul(self.pitches[axis - 1], b.u2u(64, self.extent[axis - 1]));
            self.pitches[axis] = b.select(b.ieq(level, 0), self.pitches[axis], packed);
        }
        Self { start: of.level_offset(level), ..self }
    }

    /// The texels along each axis that can be filtered.
    pub fn sides(&self) -> Value {
        self.b.vec(&self.extent[..self.shape.dimensions()])
    }

    /// The texel that is nearest to an index. Only an array heeds `layer`.
    pub fn read_nearest(&self, index: Value, layer: Value, is_inside: Value) -> Value {
        let tap = |(axis, index)| Tap { offset: self.clamped_offset(axis, index), is_inside };
        self.read(self.layer(|_| layer), self.b.components(index).into_iter().enumerate().map(tap))
    }

    pub fn fetch_or_zero(&self, exists: Value, coordinates: Value) -> Value {
        let (b, Tap { offset, is_inside }) = (self.b, self.exact_tap(coordinates));
        let is_inside = b.iand(is_inside, exists);
        let texel = Tap { offset: b.select(is_inside, offset, 0), is_inside };
        b.select(is_inside, self.read(texel, []), 0)
    }

    pub fn locate(&self, of: Descriptor, coordinates: Value) -> Value {
        let (Tap { offset, is_inside }, size) = (self.exact_tap(coordinates), of.size());
        self.b.vec(&[of.address(), self.b.select(is_inside, offset, size), size])
    }

    pub fn fetch(&self, sampler: Value, coordinates: Value) -> Value {
        let at = self.b.components(coordinates);
        let taps = (0..self.shape.dimensions()).map(|axis| self.tap(sampler, axis, at[axis]));
        self.read(self.layer(|axis| at[axis]), taps)
    }

    pub fn sample(&self, sampler: Value, coordinates: Value) -> Value {
        let (b, at) = (self.b, self.b.components(coordinates));
        let layer = self.layer(|axis| b.f2i(32, b.fround_even(at[axis])));
        let axes = 0..self.shape.dimensions();
        let places: Values = axes.map(|axis| self.in_texels(sampler, axis, at[axis])).collect();
        let nearest = || {
            let tap = |(axis, &place)| self.tap(sampler, axis, b.f2i(32, b.ffloor(place)));
            [self.read(layer, places.iter().enumerate().map(tap))]
        };
        let blended = || [self.blend(sampler, layer, &places)];
        b.if_else(self.has_flag(sampler, Sampler::LINEAR), blended, nearest)[0]
    }

    pub fn write(&self, writer: FuncId, coordinates: Value, colour: Value) {
        let Tap { offset, is_inside } = self.exact_tap(coordinates);
        self.b.if_then(is_inside, || _ = self.b.call(writer, &[self.pointer, offset, colour], &[]));
    }

    /// Nothing is clamped, so the offset only holds where the texel is inside.
    fn exact_tap(&self, coordinates: Value) -> Tap {
        let tap = |(axis, index)| Tap {
            offset: self.offset(axis, index),
            is_inside: self.b.ult(index, self.extent[axis]),
        };
        let taps = self.b.components(coordinates).into_iter().enumerate().map(tap);
        self.join(self.origin(), taps)
    }

    /// The weighted sum of the two, four or eight texels around a place.
    fn blend(&self, sampler: Value, layer: Tap, places: &[Value]) -> Value {
        let b = self.b;
        let mut corners = vec![(layer, b.float(Type::B32, 1.0))];
        for (axis, &place) in places.iter().enumerate() {
            let from_centre = b.fsub(place, 0.5);
            let before = b.ffloor(from_centre);
            let (index, share) = (b.f2i(32, before), b.fsub(from_centre, before));
            let sides = [(index, b.fsub(1.0, share)), (b.iadd(index, 1), share)]
                .map(|(index, weight)| (self.tap(sampler, axis, index), weight));
            let split = |(corner, weight)| {
                sides.map(|(side, share)| (self.join(corner, [side]), b.fmul(weight, share)))
            };
            corners = corners.into_iter().flat_map(split).collect();
        }
        let add = |sum, (corner, weight)| b.ffma(self.read(corner, []), weight, sum);
        corners.into_iter().fold(b.float(COLOUR, -0.0), add)
    }

    /// A float coordinate in texels, at most one beyond either edge.
    fn in_texels(&self, sampler: Value, axis: usize, coordinate: Value) -> Value {
        let (b, side) = (self.b, self.b.u2f(32, self.extent[axis]));
        let repeated = b.fsub(coordinate, b.ffloor(coordinate));
        let nearest_even = b.fmul(b.fround_even(b.fmul(coordinate, 0.5)), 2.0);
        let mirrored = b.fabs(b.fsub(coordinate, nearest_even));
        let folded = b.select(self.has_mode(sampler, Addressing::Repeat), repeated, coordinate);
        let folded = b.select(self.has_mode(sampler, Addressing::MirroredRepeat), mirrored, folded);
        let is_normalized = self.has_flag(sampler, Sampler::NORMALIZED);
        let scaled = b.select(is_normalized, b.fmul(folded, side), folded);
        b.fmin(b.fmax(scaled, -1.0), b.fadd(side, 1.0))
    }

    fn tap(&self, sampler: Value, axis: usize, index: Value) -> Tap {
        let (b, side) = (self.b, self.extent[axis]);
        let is_within = b.ult(index, side);
        let across = b.select(b.ilt(index, 0), b.iadd(index, side), b.isub(index, side));
        let wraps = b.iand(self.has_mode(sampler, Addressing::Repeat), b.inot(is_within));
        let has_border = self.has_mode(sampler, Addressing::Clamp);
        Tap {
            offset: self.clamped_offset(axis, b.select(wraps, across, index)),
            is_inside: b.ior(is_within, b.inot(has_border)),
        }
    }

    /// The start of an array's layer. `index` is given the axis that counts layers.
    fn layer(&self, index: impl FnOnce(usize) -> Value) -> Tap {
        let axis = self.shape.dimensions();
        if !self.shape.is_array() {
            return self.origin();
        }
        let offset = self.b.iadd(self.start, self.clamped_offset(axis, index(axis)));
        Tap { offset, ..self.origin() }
    }

    fn origin(&self) -> Tap {
        Tap { offset: self.start, is_inside: self.b.constant(Type::BOOL, 1) }
    }

    fn clamped_offset(&self, axis: usize, index: Value) -> Value {
        let b = self.b;
        self.offset(axis, b.imax(b.imin(index, b.isub(self.extent[axis], 1)), 0))
    }

    fn offset(&self, axis: usize, index: Value) -> Value {
        self.b.imul(self.b.u2u(64, index), self.pitches[axis])
    }

    fn join(&self, start: Tap, taps: impl IntoIterator<Item = Tap>) -> Tap {
        taps.into_iter().fold(start, |sum, tap| Tap {
            offset: self.b.iadd(sum.offset, tap.offset),
            is_inside: self.b.iand(sum.is_inside, tap.is_inside),
        })
    }

    fn read(&self, start: Tap, taps: impl IntoIterator<Item = Tap>) -> Value {
        let Tap { offset, is_inside } = self.join(start, taps);
        self.b.call(self.reader, &[self.pointer, offset, is_inside], &[COLOUR])[0]
    }

    fn has_flag(&self, sampler: Value, flag: u64) -> Value {
        self.b.ine(self.b.iand(sampler, flag), 0)
    }

    fn has_mode(&self, sampler: Value, mode: Addressing) -> Value {
        self.b.ieq(self.b.iand(sampler, Sampler::ADDRESSING), mode as u64)
    }
}
