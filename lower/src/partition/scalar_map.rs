//! A dense table with an entry for each component of each value.

use std::ops::{Index, IndexMut};

use trefoil_nir::analysis::Scalar;
use trefoil_nir::{EntityRef, Function, Value};

pub struct ScalarMap<T> {
    /// Where the components after each value's first are. Most values have none.
    rests: Vec<u32>,
    /// The first components by value, and then the others.
    entries: Vec<T>,
}

impl<T: Clone + Default> ScalarMap<T> {
    pub fn new(func: &Function) -> Self {
        let mut count = func.value_count();
        let rest = |index| {
            let start = count as u32;
            count += func.ty(Value::new(index)).components().saturating_sub(1);
            start
        };
        let rests = (0..func.value_count()).map(rest).collect();
        Self { rests, entries: vec![T::default(); count] }
    }
}

impl<T> ScalarMap<T> {
    fn position(&self, (value, component): Scalar) -> usize {
        match component {
            0 => value.index(),
            _ => self.rests[value.index()] as usize + component - 1,
        }
    }
}

impl<T> Index<Scalar> for ScalarMap<T> {
    type Output = T;

    fn index(&self, scalar: Scalar) -> &T {
        &self.entries[self.position(scalar)]
    }
}

impl<T> IndexMut<Scalar> for ScalarMap<T> {
    fn index_mut(&mut self, scalar: Scalar) -> &mut T {
        let position = self.position(scalar);
        &mut self.entries[position]
    }
}
