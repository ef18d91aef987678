//! Reads of `a`, `b` and `c`: by indices at the edges of their types, and by stored pointers.

use super::{Window, Writer};
use crate::text::Choose;

#[derive(Clone, Copy)]
struct IndexType {
    name: &'static str,
    bits: u32,
    is_signed: bool,
}

impl IndexType {
    const ALL: &[Self] = &[
        Self { name: "uchar", bits: 8, is_signed: false },
        Self { name: "signed char", bits: 8, is_signed: true },
        Self { name: "ushort", bits: 16, is_signed: false },
        Self { name: "short", bits: 16, is_signed: true },
        Self::UINT,
        Self::UINT,
        Self::UINT,
        Self { name: "int", bits: 32, is_signed: true },
        Self { name: "ulong", bits: 64, is_signed: false },
        Self { name: "long", bits: 64, is_signed: true },
    ];
    const UINT: Self = Self { name: "uint", bits: 32, is_signed: false };

    /// How many elements a number moves a pointer, once it has this type.
    fn wrap(self, number: i64) -> i64 {
        let unused = 64 - self.bits;
        let high = number << unused;
        if self.is_signed { high >> unused } else { (high as u64 >> unused) as i64 }
    }
}

/// Reads of `(window + origin)[i + distance]`, where `i` is `first + stride * g`.
struct Neighbours {
    window: Window,
    origin: i64,
    ty: IndexType,
    first: i64,
    stride: i64,
    distances: Vec<i64>,
    /// The components of each read.
    width: i64,
}

impl Neighbours {
    fn are_inside(&self, items: i64) -> bool {
        (0..items).all(|item| {
            self.distances.iter().all(|distance| {
                let at = self.origin + self.ty.wrap(self.first + self.stride * item + distance);
                0 <= at && at + self.width <= self.window.len()
            })
        })
    }
}

impl Writer {
    pub(super) fn read_neighbours(&mut self) {
        let mut reads = self.random_neighbours();
        while !self.may_stray && !reads.are_inside(self.items) {
            reads = self.random_neighbours();
        }
        let Neighbours { window: Window { name, .. }, origin, ty, first, stride, width, .. } =
            reads;
        let hidden = self.rng.pick(&["", " + n"]);
        let id = if ty.bits == 64 { "(long)g" } else { "g" };
        self.text.line(format!("const {} i = {first} + {stride} * {id}{hidden};", ty.name));
        for distance in reads.distances {
            // C would widen a narrow sum to `int`.
            let index = match ty.bits {
                ..32 => format!("({})(i + {distance})", ty.name),
                _ => format!("i + {distance}"),
            };
            self.mix(&match width {
                1 => format!("GET({name}, {name} + {origin}, {index})"),
                _ => format!("GET_WIDE({width}, {name}, {name} + {origin}, {index})"),
            });
        }
    }

    fn random_neighbours(&mut self) -> Neighbours {
        let (window, ty) = (self.rng.pick(&self.sources), self.rng.pick(IndexType::ALL));
        let origin = self.rng.pick(&[0, 0, 0, 130, window.len()]);
        let stride = self.rng.pick(&[1, 1, 2, 2, 3, 4, 0, -1, -2]);
        let type_edge = match ty.bits {
            ..32 => 1 << (ty.bits - 1),
            // Here the offset in bytes no longer fits in 32 bits.
            32 => self.rng.pick(&[1 << 30, -(1 << 30)]),
            _ => self.rng.pick(&[1 << 32, -(1 << 32)]),
        };
        // Some work-item's index is next to the edge.
        let edge = self.rng.pick(&[0, 0, -origin, window.len() - origin, type_edge]);
        let any_item = self.rng.i64(0..self.items);
        let item = self.rng.pick(&[0, 0, self.items - 1, any_item]);
        let first = edge - stride * item + self.rng.i64(-4..=2);

        let width = self.rng.pick(&[1, 1, 1, 1, 1, 2, 4, 8, 16]);
        let nearest = self.rng.i64(-2..=3);
        let count = if width == 1 { self.rng.i64(2..=4) } else { 1 };
        let mut distances: Vec<_> = (nearest..nearest + count).collect();
        self.rng.shuffle(&mut distances);
        Neighbours { window, origin, ty, first, stride, distances, width }
    }

    /// Stores two pointers, each to the start, the middle or the end of a window, and uses one.
    pub(super) fn read_through_table(&mut self) {
        let entries = [(); 2].map(|()| {
            let window = self.rng.pick(&self.sources);
            (window, self.rng.pick(&[0, window.len() / 2, window.len(), window.len()]))
        });
        let [first, second] = entries.map(|(window, at)| format!("{} + {at}", window.name));
        let strays = self.may_stray && self.rng.bool();
        let which = self.rng.pick(if strays { &["n", "0"] } else { &["g & 1", "n + 1", "0"] });
        // If it were `const`, clang 22's SPIR-V back end would give `table` one element for `table[0]`.
        self.text.line(format!("uint which = {which};"));
        let (table, pointer) = match self.rng.u32(..5) {
            0 => (format!("global const uint *table[2] = {{{first}, {second}}};"), "table[which]"),
            1 => (format!("Span span = {{1, {{{first}, {second}}}}};"), "span.ends[which]"),
            2 => (format!("Span span = {{1, {{{first}, {second}}}}};"), "end_of(&span, which)"),
            3 => (format!("parked[l][0] = {first}; parked[l][1] = {second};"), "parked[l][which]"),
            _ => (
                format!("links[2 * g] = (ulong)({first}); links[2 * g + 1] = (ulong)({second});"),
                "(global const uint *)links[2 * g + which]",
            ),
        };
        self.text.line(table);
        self.text.line(format!("global const uint *p = {pointer};"));
        if strays {
            let (window, at) = entries[0];
            let (stray, valid) = (self.index_out_of_reach(window, at), self.index_in(window, at));
            self.mix(&format!("GET({}, p, g % 3 == 0 ? {stray} : {valid})", window.name));
        } else {
            let [first, second] = entries.map(|(window, at)| self.index_in(window, at));
            self.mix(&format!("p[which ? {second} : {first}]"));
        }
    }

    /// An index from the word `at` of a window to one of its first or last words.
    fn index_in(&mut self, window: Window, at: i64) -> String {
        match self.rng.bool() {
            true => format!("{} + (int)g", -at),
            false => format!("{} - (int)g", window.len() - 1 - at),
        }
    }

    /// An index just outside all the windows that the pointer lies in or just past. Between its own
    /// window and those, the result depends on whether the optimiser sees through the table.
    fn index_out_of_reach(&mut self, window: Window, at: i64) -> String {
        let address = window.start + at;
        let reached =
            self.sources.iter().filter(|other| (other.start..=other.end).contains(&address));
        let start = reached.clone().map(|other| other.start).fold(address, i64::min);
        let end = reached.map(|other| other.end).fold(address, i64::max);
        match self.rng.bool() {
            true => format!("{} + (int)g", end - address),
            false => format!("{} - (int)g", start - 1 - address),
        }
    }
}
