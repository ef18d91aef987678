//! The faces of a cube, and the way from one to the next.

use trefoil_nir::{Builder, Type, Value};

pub const FACES: u32 = 6;

#[derive(Clone, Copy)]
pub struct Face<'b, 'f> {
    b: &'b Builder<'f>,
    is_z: Value,
    /// Only counts where `is_z` is false.
    is_y: Value,
    is_negative: Value,
}

impl<'b, 'f> Face<'b, 'f> {
    pub fn met_by(b: &'b Builder<'f>, direction: Value) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| b.extract(direction, axis));
        let is_z = b.iand(b.fle(b.fabs(x), b.fabs(z)), b.fle(b.fabs(y), b.fabs(z)));
        let is_y = b.fle(b.fabs(x), b.fabs(y));
        let is_negative = b.flt(b.select(is_z, z, b.select(is_y, y, x)), 0.0);
        Self { b, is_z, is_y, is_negative }
    }

    /// Its layer within the cube.
    pub fn number(self) -> Value {
        let b = self.b;
        let positive = self.by_axis([0, 2, 4].map(|face| b.constant(Type::B32, face)));
        b.iadd(positive, b.u2u(32, self.is_negative))
    }

    /// Where a direction meets it, from -1 to 1.
    pub fn place(self, direction: Value) -> Value {
        let (along, outwards) = self.split(direction);
        self.b.fdiv(along, outwards)
    }

    /// How the coordinates on it, from 0 to 1, change as the direction does.
    pub fn gradient(self, direction: Value, change: Value) -> Value {
        let (b, depth) = (self.b, self.split(direction).1);
        let (along, outwards) = self.split(change);
        b.fdiv(b.fsub(along, b.fmul(self.place(direction), outwards)), b.fadd(depth, depth))
    }

    /// The face and the texel that an index one beyond an edge stands for.
    ///
    /// It counts in half texels from the cube's centre, so all is exact. With 4 texels a side, the
    /// face is at 4 and its texels at -3, -1, 1 and 3. The one beyond, at 5, is folded round the
    /// edge: to 4 along the face, and 3 outwards.
    pub fn beyond_edge(self, index: Value, side: Value) -> (Self, Value) {
        let (b, side) = (self.b, self.b.u2f(32, side));
        let last = b.fsub(side, 1.0);
        let along = b.fsub(b.fmul(b.i2f(32, index), 2.0), last);
        let folded = self.join(b.fmin(b.fmax(along, b.fneg(side)), side), last);
        let next = Self::met_by(b, folded);
        (next, b.f2i(32, b.fmul(b.fadd(next.split(folded).0, last), 0.5)))
    }

    /// A vector's parts along the face's two axes, and along its normal.
    fn split(self, vector: Value) -> (Value, Value) {
        let b = self.b;
        let [x, y, z] = [0, 1, 2].map(|axis| b.extract(vector, axis));
        let s = self.by_axis([b.fneg(self.outward(z)), x, self.outward(x)]);
        let t = self.by_axis([b.fneg(y), self.outward(z), b.fneg(y)]);
        (b.vec(&[s, t]), self.outward(self.by_axis([x, y, z])))
    }

    /// The inverse of [`Self::split`].
    fn join(self, along: Value, outwards: Value) -> Value {
        let b = self.b;
        let (s, t, normal) = (b.extract(along, 0), b.extract(along, 1), self.outward(outwards));
        let x = self.by_axis([normal, s, self.outward(s)]);
        let y = self.by_axis([b.fneg(t), normal, b.fneg(t)]);
        let z = self.by_axis([b.fneg(self.outward(s)), self.outward(t), normal]);
        b.vec(&[x, y, z])
    }

    fn by_axis(self, [on_x, on_y, on_z]: [Value; 3]) -> Value {
        self.b.select(self.is_z, on_z, self.b.select(self.is_y, on_y, on_x))
    }

    fn outward(self, value: Value) -> Value {
        self.b.select(self.is_negative, self.b.fneg(value), value)
    }
}
