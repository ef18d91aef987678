//! Kernels that work at the edges of sub-buffers, in the part of OpenCL C that is also plain C.
//!
//! `a`, `b` and `c` are *windows* onto one allocation that is only read, and `x` and `y` onto one in
//! which each work-item owns a row. Windows may touch or overlap. A work-item also owns one
//! component of `vectors`, and mixes all that it reads into `sum`. The argument `n` is zero, which
//! the compiler cannot know.

mod host;
mod reads;
mod writes;

use std::ops::Range;

use fastrand::Rng;

use crate::case::{Case, Family, Launch, Memory, View, kernel_name};
use crate::text::{Choose, Text};
pub use host::Host;
use writes::Components;

pub const DEVICE_PRELUDE: &str = include_str!("device.h");
pub const COMMON_PRELUDE: &str = include_str!("common.h");

/// The kernel's first arguments.
const WINDOW_NAMES: [&str; 5] = ["a", "b", "c", "x", "y"];

pub struct Traits {
    /// Whether its accesses were chosen with no regard for the bounds.
    pub may_stray: bool,
}

/// A sub-buffer, in words from the start of its allocation.
#[derive(Clone, Copy)]
struct Window {
    name: &'static str,
    start: i64,
    end: i64,
}

impl Window {
    fn len(self) -> i64 {
        self.end - self.start
    }

    fn bytes(self) -> Range<usize> {
        4 * self.start as usize..4 * self.end as usize
    }
}

struct Writer {
    rng: Rng,
    text: Text,
    items: i64,
    may_stray: bool,
    sources: [Window; 3],
    destinations: [Window; 2],
    /// The words that each work-item owns under `x` and `y`.
    row: i64,
    components: Components,
}

pub fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let group_size = rng.pick(&[4, 7, 16, 32, 33, 64]);
    let items = group_size * rng.i64(1..=2);
    let row = rng.pick(&[1, 2, 4, 8, 16]);
    let mut writer = Writer {
        text: Text::default(),
        items,
        may_stray: rng.bool(),
        sources: random_sources(&mut rng),
        destinations: random_destinations(&mut rng, items * row),
        row,
        components: Components::random(&mut rng, items),
        rng,
    };
    writer.kernel(&kernel_name(seed), group_size);
    let launch = writer.launch(group_size);
    let family = Family::Windows(Traits { may_stray: writer.may_stray });
    Case { seed, text: writer.text.finish(), launch, family }
}

/// Each window starts at the end of the one before, inside it, with it, or past it.
fn random_sources(rng: &mut Rng) -> [Window; 3] {
    let mut start = rng.i64(0..8);
    let mut windows = ["a", "b", "c"].map(|name| {
        let len = rng.i64(140..400);
        let window = Window { name, start, end: start + len };
        let inside = rng.i64(1..len);
        start += rng.pick(&[len, len, len, inside, inside, 0, len + 1]);
        window
    });
    rng.shuffle(&mut windows);
    for (window, name) in windows.iter_mut().zip(WINDOW_NAMES) {
        window.name = name;
    }
    windows
}

/// Two windows that meet or overlap in the middle, and leave some words out at either end.
fn random_destinations(rng: &mut Rng, words: i64) -> [Window; 2] {
    let margin = (words / 4).min(8);
    let (start, end) = (rng.i64(0..=margin), words - rng.i64(0..=margin));
    let middle = rng.i64(start + 1..end);
    let (first_end, second_start) = rng.pick(&[(middle, middle), (end, middle), (end, start)]);
    [Window { name: "x", start, end: first_end }, Window { name: "y", start: second_start, end }]
}

impl Writer {
    fn kernel(&mut self, name: &str, group_size: i64) {
        self.text.open(format!(
            "kernel void {name}(global const uint *a, global const uint *b, global const uint *c, \
             global uint *x, global uint *y, global uint *out, global {} *vectors, \
             global ulong *links, uint n)",
            self.components.type_name()
        ));
        self.text.line(format!("global const uint *local parked[{group_size}][2];"));
        self.text.line("const uint g = get_global_id(0), l = get_local_id(0);\nuint sum = g;");
        for _ in 0..self.rng.u32(1..=3) {
            match self.rng.u32(..8) {
                0 => self.text.open(format!("if (g % {} != 1)", self.rng.u32(2..6))),
                1 => self.text.open("for (uint round = 0; round < 2 + n; round++)"),
                _ => self.text.open(""),
            }
            match self.rng.u32(..8) {
                0..=2 => self.read_neighbours(),
                3 | 4 => self.read_through_table(),
                5 | 6 => self.update_row(),
                _ => self.update_component(),
            }
            self.text.close();
        }
        self.text.line("out[g] = sum;");
        self.text.close();
    }

    fn mix(&mut self, value: &str) {
        self.text.line(format!("sum = sum * 31 + {value};"));
    }

    fn launch(&mut self, group_size: i64) -> Launch {
        let items = self.items as usize;
        let source_words = self.sources.iter().map(|window| window.end).fold(0, i64::max) + 16;
        let mut random_words = |count: i64| (0..4 * count).map(|_| self.rng.u8(..)).collect();
        let memories = vec![
            Memory::uncompared("source", random_words(source_words)),
            Memory { name: "rows", bytes: random_words(self.items * self.row), is_compared: true },
            Memory::output("out", 4 * items),
            Memory::output("vectors", self.components.bytes()),
            Memory::uncompared("links", vec![0; 16 * items]),
        ];
        let mut launch = Launch::new(vec![items], vec![group_size as usize], memories, 0);
        let sources = self.sources.map(|window| View { memory: 0, bytes: window.bytes() });
        let rows = self.destinations.map(|window| View { memory: 1, bytes: window.bytes() });
        launch.views.splice(..2, sources.into_iter().chain(rows));
        launch
    }
}
