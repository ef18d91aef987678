//! Building and taking apart vectors.

use crate::{Builder, Op, Type, Value, Values};

impl Builder<'_> {
    /// The vector of these scalars, or the scalar if there is only one.
    pub fn vec(&self, scalars: &[Value]) -> Value {
        let first = scalars[0];
        let ty = self.ty(first).with_components(scalars.len());
        match self.as_const(first) {
            _ if scalars.len() == 1 => first,
            Some(bits) if scalars.iter().all(|&other| other == first) => self.constant(ty, bits),
            _ => self.emit(Op::Vec, ty, scalars),
        }
    }

    /// A scalar repeated `components` times. A vector is returned as it is.
    pub fn splat(&self, value: Value, components: usize) -> Value {
        if self.ty(value).is_vector() {
            return value;
        }
        self.vec(&Values::from_elem(value, components))
    }

    /// One component. A scalar is its own component zero.
    pub fn extract(&self, vector: Value, index: usize) -> Value {
        let ty = self.ty(vector);
        match self.op(vector) {
            _ if !ty.is_vector() => vector,
            _ if let Some(bits) = self.as_const(vector) => self.constant(ty.element(), bits),
            Op::Vec => self.arg(vector, index),
            _ => self.emit(Op::Extract(index as u8), ty.element(), &[vector]),
        }
    }

    /// Every component.
    pub fn components(&self, vector: Value) -> Values {
        (0..self.ty(vector).components()).map(|index| self.extract(vector, index)).collect()
    }

    /// The vector of the chosen components.
    pub fn swizzle(&self, vector: Value, indices: impl IntoIterator<Item = usize>) -> Value {
        self.vec(&indices.into_iter().map(|index| self.extract(vector, index)).collect::<Values>())
    }

    /// The vector with one component replaced.
    pub fn insert(&self, vector: Value, index: usize, scalar: Value) -> Value {
        let mut components = self.components(vector);
        components[index] = scalar;
        self.vec(&components)
    }

    /// The component that a value chooses. An index out of range gives component zero.
    pub fn extract_dynamic(&self, vector: Value, index: Value) -> Value {
        let components = self.components(vector);
        let others = (1u32..).zip(&components[1..]);
        others.fold(components[0], |rest, (at, &one)| self.select(self.ieq(index, at), one, rest))
    }

    /// The vector with the component that a value chooses replaced, if it is in range.
    pub fn insert_dynamic(&self, vector: Value, index: Value, scalar: Value) -> Value {
        let choose = |(at, old): (u32, Value)| self.select(self.ieq(index, at), scalar, old);
        self.vec(&(0..).zip(self.components(vector)).map(choose).collect::<Values>())
    }

    /// The same bits in another shape of the same total size, low components first.
    pub fn bitcast(&self, ty: Type, value: Value) -> Value {
        if self.ty(value) == ty {
            return value;
        }
        self.vec(&self.regroup(&self.components(value), ty.bits()))
    }

    /// The bits of some scalars, low ones first, as scalars of `bits` bits. Each scalar must start
    /// at a multiple of the smaller of its size and `bits`.
    pub fn regroup(&self, scalars: &[Value], bits: u32) -> Values {
        let mut groups = Values::new();
        let mut filled = 0;
        for &scalar in scalars {
            let size = self.ty(scalar).bits();
            for skipped in (0..size).step_by(bits as usize) {
                let part = if skipped == 0 { scalar } else { self.ushr(scalar, skipped) };
                let part = self.u2u(bits, part);
                match groups.last_mut() {
                    Some(group) if filled != 0 => {
                        *group = self.ior(*group, self.ishl(part, filled));
                    }
                    _ => groups.push(part),
                }
                filled = (filled + size.min(bits)) % bits;
            }
        }
        groups
    }
}
