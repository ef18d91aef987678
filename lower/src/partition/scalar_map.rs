//! A dense table with an entry for each component of each value.

use std::ops::{Index, IndexMut};

use trefoil_nir::analysis::Scalar;
use trefoil_nir::{EntityRef, Function, Value};

pub struct ScalarMap<T> {
    starts: Vec<u32>,
    entries: Vec<T>,
}

impl<T: Clone + Default> ScalarMap<T> {
    pub fn new(func: &Function) -> Self {
        let mut count = 0;
        let start = |index| {
            let start = count;
            count += func.ty(Value::new(index)).components() as u32;
            start
        };
        let starts = (0..func.value_count()).map(start).collect();
        Self { starts, entries: vec![T::default(); count as usize] }
    }
}

impl<T> Index<Scalar> for ScalarMap<T> {
    type Output = T;

    fn index(&self, (value, component): Scalar) -> &T {
        &self.entries[self.starts[value.index()] as usize + component]
    }
}

impl<T> IndexMut<Scalar> for ScalarMap<T> {
    fn index_mut(&mut self, (value, component): Scalar) -> &mut T {
        &mut self.entries[self.starts[value.index()] as usize + component]
    }
}
