//! Writes, and reads of what was written: to a work-item's row, and to its component of a vector.

use fastrand::Rng;

use super::{Window, Writer};
use crate::text::Choose;

/// How the components of `vectors` are shared out.
pub struct Components {
    element: &'static str,
    element_bytes: i64,
    width: i64,
    vectors: i64,
    /// Whether a vector's components belong to work-items that follow each other.
    are_owners_adjacent: bool,
}

impl Components {
    pub fn random(rng: &mut Rng, items: i64) -> Self {
        let (element, element_bytes, width) = rng.pick(&[
            ("uchar", 1, 4),
            ("ushort", 2, 8),
            ("uint", 4, 2),
            ("uint", 4, 4),
            ("uint", 4, 16),
            ("ulong", 8, 4),
        ]);
        let vectors = (items + width - 1) / width;
        Self { element, element_bytes, width, vectors, are_owners_adjacent: rng.bool() }
    }

    pub fn type_name(&self) -> String {
        format!("{}{}", self.element, self.width)
    }

    pub fn bytes(&self) -> usize {
        (self.vectors * self.width * self.element_bytes) as usize
    }
}

impl Writer {
    /// Reaches the same row through both windows, so that a store to one may change the other.
    pub(super) fn update_row(&mut self) {
        let (ty, row) = (self.rng.pick(&["int", "uint", "long"]), self.row);
        for Window { name, start, .. } in self.destinations {
            self.text.line(format!("const {ty} {name}_row = ({ty})g * {row} - {start};"));
        }
        for _ in 0..self.rng.u32(2..=4) {
            let Window { name, start, end } = self.rng.pick(&self.destinations);
            let width = self.rng.pick(&[1, 1, 1, 2, 4, 8, 16]).min(row);
            let column = self.rng.i64(0..=(row - width).min(3));
            let place = format!("{name}, {name}, {name}_row + {column}");
            let access = match (self.rng.bool(), width) {
                (true, 1) => format!("PUT({place}, ++sum);"),
                (true, _) => format!("PUT_WIDE({width}, {place}, ++sum);"),
                (false, 1) => format!("sum = sum * 31 + GET({place});"),
                (false, _) => format!("sum = sum * 31 + GET_WIDE({width}, {place});"),
            };
            if self.may_stray {
                self.text.line(access);
            } else {
                let word = format!("g * {row} + {column}");
                self.text
                    .line(format!("if ({word} >= {start} && {word} + {width} <= {end}) {access}"));
            }
        }
    }

    pub(super) fn update_component(&mut self) {
        let Components { width, vectors, are_owners_adjacent, .. } = self.components;
        let (vector, component) = match are_owners_adjacent {
            true => (format!("vectors[g / {width}]"), format!("g % {width}")),
            false => (format!("vectors[g % {vectors}]"), format!("g / {vectors}")),
        };
        let assign = self.rng.pick(&["=", "=", "^="]);
        if self.rng.bool() {
            self.text.line(format!("{vector}[{component}] {assign} sum + 1;"));
        } else {
            for _ in 0..2 {
                let part = self.rng.i64(0..width);
                let store = format!("PART({vector}, {part:x}) {assign} sum + 1;");
                self.text.line(format!("if ({component} == {part}) {store}"));
            }
        }
        if self.rng.bool() {
            self.mix(&format!("{vector}[{component}]"));
        }
    }
}
