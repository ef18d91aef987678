//! Random kernels that are free of races, stay in bounds and read nothing uninitialised.
//!
//! Expressions have no effects and no undefined cases. A work-item writes only what it owns: its
//! variables, its `cells`, and a row of eight words in each of private, local and global memory.
//! Work-items meet only in commutative atomics, and in `shared`, which changes between two barriers.

mod expressions;
mod memory;
mod statements;
mod types;

use fastrand::Rng;
use trefoil::nir::NumberKind;

use crate::case::{Case, Family, Launch, Memory, kernel_name};
use crate::text::{Choose, Text};
use statements::Place;
use types::Type;

/// The buffers that are compared, and the bytes that each has for a work-item.
const OUTPUTS: [(&str, usize); 4] =
    [("out", VARIABLES * LARGEST_TYPE), ("cells", 4 * LARGEST_TYPE), ("rows", 32), ("totals", 32)];
const INPUT_BYTES: usize = INPUT_ELEMENTS * LARGEST_TYPE;

const INPUT_ELEMENTS: usize = 1024;
const LARGEST_TYPE: usize = 128;
const VARIABLES: usize = 3;

pub const PRELUDE: &str = "\
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define NOINLINE __attribute__((noinline))
typedef struct { uint words[8]; } Row;
typedef struct { uchar tag; uint *to[2]; } Holder;
typedef union { uint *pointer; ulong bits; uint halves[2]; } Pun;
NOINLINE uint *choose(uint *p, uint *q, int first) { return first ? p : q; }
NOINLINE uint *follow(const Holder *holder, uint i) { return holder->to[i & 1]; }
uint *through_union(uint *p) {
    Pun from, to;
    from.pointer = p;
    to.halves[0] = from.bits;
    to.halves[1] = from.halves[1];
    return to.pointer;
}
";

pub fn case(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let (shape, number) = (Shape::random(&mut rng), rng.u32(..40));
    let text = Writer::new(rng, &shape).kernel(&kernel_name(seed));

    let mut input = vec![0; INPUT_BYTES];
    Rng::with_seed(0).fill(&mut input);
    let outputs = OUTPUTS.map(|(name, bytes)| Memory::output(name, bytes * shape.items()));
    let mut memories = Vec::from(outputs);
    memories.push(Memory::uncompared("links", vec![0; size_of::<u64>() * shape.items()]));
    memories.push(Memory::uncompared("in", input));
    let launch = Launch::new(shape.global(), shape.local, memories, number);
    Case { seed, text, launch, family: Family::Mixed }
}

/// The sizes of a launch, which has at most 256 work-items.
pub struct Shape {
    pub local: Vec<usize>,
    groups: Vec<usize>,
}

impl Shape {
    fn random(rng: &mut Rng) -> Self {
        #[rustfmt::skip]
        const LOCAL_SIZES: &[&[usize]] = &[
            &[1], &[3], &[7], &[16], &[17], &[32], &[32], &[33], &[64], &[64], &[96], &[128],
            &[5, 3], &[8, 8], &[16, 2], &[32, 2], &[1, 9], &[3, 2, 5], &[4, 4, 4], &[16, 1, 3],
        ];
        let local = LOCAL_SIZES[rng.usize(..LOCAL_SIZES.len())].to_vec();
        let mut groups = vec![1; local.len()];
        let most = (256 / local.iter().product::<usize>()).min(4);
        groups[rng.usize(..local.len())] = rng.usize(2..=most);
        Self { local, groups }
    }

    pub fn global(&self) -> Vec<usize> {
        self.local.iter().zip(&self.groups).map(|(size, count)| size * count).collect()
    }

    pub fn items(&self) -> usize {
        self.global().iter().product()
    }

    fn group_size(&self) -> usize {
        self.local.iter().product()
    }
}

/// What one kernel uses. Leaving things out keeps it small, and makes the rest meet more often.
#[derive(Clone, Copy)]
struct Features {
    pointers: bool,
    barriers: bool,
    atomics: bool,
    floats: bool,
    vectors: bool,
}

/// Writes one function.
struct Writer<'a> {
    rng: Rng,
    shape: &'a Shape,
    features: Features,
    /// Whether the function is the kernel, which alone sees the arguments and local memory.
    is_kernel: bool,
    /// The types of `v0`, `v1` and so on.
    variables: Vec<Type>,
    /// The loop counters in scope.
    counters: Vec<String>,
    /// A function to call: its name, and the type that it takes and gives.
    helper: Option<(String, Type)>,
    cells: memory::Cells,
    /// How many more statements may hold others.
    budget: u32,
    names: u32,
    text: Text,
}

impl<'a> Writer<'a> {
    fn new(mut rng: Rng, shape: &'a Shape) -> Self {
        let mut one_in = |count| rng.u32(..count) == 0;
        let features = Features {
            pointers: one_in(3),
            barriers: one_in(3),
            atomics: one_in(4),
            floats: one_in(2),
            vectors: one_in(3),
        };
        Self::with_features(rng, shape, features)
    }

    fn with_features(rng: Rng, shape: &'a Shape, features: Features) -> Self {
        Self {
            rng,
            shape,
            features,
            is_kernel: false,
            variables: Vec::new(),
            counters: Vec::new(),
            helper: None,
            cells: memory::Cells::default(),
            budget: 0,
            names: 0,
            text: Text::default(),
        }
    }

    fn kernel(mut self, name: &str) -> String {
        if self.one_in(6) {
            let (name, ty) = (format!("{name}_helper"), self.any_type());
            let writer = Self::with_features(self.rng.fork(), self.shape, self.features);
            self.text.line(writer.helper(&name, ty));
            self.helper = Some((name, ty));
        }
        self.is_kernel = true;
        self.cells = self.random_cells();
        let cell = self.cells.ty;
        self.open(format!(
            "kernel void {name}(global uchar *out, global {cell} *cells, global uint *rows, \
             global uint *totals, global ulong *links, global const uchar *in, uint n)"
        ));
        self.declare_ids();
        self.declare_memory();
        self.declare_variables();

        // The JIT's time grows with the size, and few faults need a large kernel.
        let (budget, count) = self.pick(&[(1, 1), (1, 1), (1, 2), (1, 2), (2, 1), (2, 2), (4, 3)]);
        self.budget = budget;
        self.statements(count, Place::together(self.features.barriers));
        self.collect_local_totals();
        if self.features.barriers && self.one_in(2) {
            self.statements(1, Place::AFTER_BARRIERS);
        }
        if let Some((name, ty)) = self.helper.clone() {
            self.call_helper(&name, ty);
        }
        for index in 0..VARIABLES {
            self.save_variable(index);
        }
        self.close();
        self.text.finish()
    }

    fn helper(mut self, name: &str, ty: Type) -> String {
        let mark = self.pick(&["NOINLINE ", "NOINLINE ", ""]);
        let pointer = if self.features.pointers { ", uint *given" } else { "" };
        self.open(format!("{mark}{ty} {name}(global const uchar *in, uint n, {ty} v0{pointer})"));
        self.declare_ids();
        self.declare_memory();
        self.variables.push(ty);
        self.declare_variables();
        self.budget = 1;
        self.statements(1, Place::AFTER_BARRIERS);
        self.line("return v0;");
        self.close();
        self.text.finish()
    }

    /// `g` and `l` number the work-items of the launch and of a group; `w` numbers the groups.
    fn declare_ids(&mut self) {
        let ty = self.pick(&["int", "uint", "size_t"]);
        let ids = match self.shape.local.len() {
            1 => "g = get_global_id(0), l = get_local_id(0)",
            _ => "g = get_global_linear_id(), l = get_local_linear_id()",
        };
        let axis = self.shape.groups.iter().position(|&count| count > 1).unwrap_or(0);
        self.line(format!("const {ty} {ids}, w = get_group_id({axis});"));
    }

    /// The last variable is always a `uint`, in which statements leave their traces.
    fn declare_variables(&mut self) {
        for index in self.variables.len()..VARIABLES {
            let ty = if index + 1 == VARIABLES { Type::UINT } else { self.any_type() };
            let value = if self.one_in(3) { self.constant(ty) } else { self.input(ty) };
            self.line(format!("{ty} v{index} = {value};"));
            self.variables.push(ty);
        }
    }

    fn save_variable(&mut self, index: usize) {
        let (ty, start) = (self.variables[index], index * LARGEST_TYPE * self.shape.items());
        let (value, element) = (ty.without_nan(&format!("v{index}")), ty.element());
        self.line(match ty.width {
            3 => format!("vstore3({value}, g, (global {element} *)(out + {start}));"),
            _ => format!("((global {ty} *)(out + {start}))[g] = {value};"),
        });
    }

    fn any_type(&mut self) -> Type {
        let width = if self.features.vectors { self.pick(&[1, 1, 2, 3, 3, 4, 8, 16]) } else { 1 };
        self.any_element().with_width(width)
    }

    fn any_element(&mut self) -> Type {
        if self.features.floats && self.one_in(2) {
            return Type { kind: NumberKind::Float, bits: self.pick(&[16, 32, 32, 64]), width: 1 };
        }
        let kind = self.pick(&[NumberKind::Int, NumberKind::Uint]);
        Type { kind, bits: self.pick(&[8, 16, 32, 32, 64]), width: 1 }
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.one_in(count)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        self.rng.pick(choices)
    }

    fn fresh_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text.line(line);
    }

    fn open(&mut self, head: impl AsRef<str>) {
        self.text.open(head);
    }

    fn close(&mut self) {
        self.text.close();
    }
}
