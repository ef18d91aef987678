//! What a seed stands for: a kernel, its launch, and where its expected results come from.

use std::collections::BTreeSet;
use std::ops::Range;

use trefoil::ReportClass;

use crate::{kernel, rounds, windows};

pub struct Case {
    pub seed: u64,
    /// The kernel, and the functions that only it calls.
    pub text: String,
    pub launch: Launch,
    pub family: Family,
}

pub enum Family {
    /// A bit of everything. The simulator on unoptimised code is the reference.
    Mixed,
    /// Sub-group operations and locks in loops. A model is the reference.
    Rounds(rounds::Tree),
    /// Sub-buffers and the edges of their bounds. The same text as plain C is the reference.
    Windows(windows::Traits),
}

impl Case {
    pub fn new(seed: u64) -> Self {
        match seed % 4 {
            0 => rounds::case(seed),
            2 => windows::case(seed),
            _ => kernel::case(seed),
        }
    }

    pub fn name(&self) -> String {
        kernel_name(self.seed)
    }

    /// Whether its results are only promised on the route through LLVM IR.
    pub fn needs_llvm_route(&self) -> bool {
        match &self.family {
            Family::Mixed => false,
            // clang's SPIR-V does not say where a loop ends.
            Family::Rounds(_) => true,
            // Written SPIR-V has already split the vectors that stray.
            Family::Windows(traits) => traits.may_stray,
        }
    }

    pub fn has_locks(&self) -> bool {
        matches!(&self.family, Family::Rounds(tree) if tree.has_locks)
    }

    pub fn may_stray(&self) -> bool {
        matches!(&self.family, Family::Windows(traits) if traits.may_stray)
    }
}

pub fn kernel_name(seed: u64) -> String {
    format!("k{seed}")
}

/// The OpenCL C of a program that holds these kernels.
pub fn program<'a>(cases: impl IntoIterator<Item = &'a Case>) -> String {
    let mut text = [kernel::PRELUDE, windows::DEVICE_PRELUDE, windows::COMMON_PRELUDE].concat();
    for case in cases {
        text += &format!("\n// {}\n{}", case.launch.summary(), case.text);
    }
    text
}

/// A kernel's arguments are some views of memory, and then one `uint`.
pub struct Launch {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub memories: Vec<Memory>,
    pub views: Vec<View>,
    pub number: u32,
}

impl Launch {
    /// A launch whose views are the whole of each memory.
    pub fn new(global: Vec<usize>, local: Vec<usize>, memories: Vec<Memory>, number: u32) -> Self {
        let whole = |(memory, of): (usize, &Memory)| View { memory, bytes: 0..of.bytes.len() };
        let views = memories.iter().enumerate().map(whole).collect();
        Self { global, local, memories, views, number }
    }

    fn summary(&self) -> String {
        let Self { global, local, number, .. } = self;
        let describe =
            |view: &View| format!("{}[{:?}]", self.memories[view.memory].name, view.bytes);
        let views: Vec<_> = self.views.iter().map(describe).collect();
        format!("global {global:?}, local {local:?}, n = {number}, bytes {}", views.join(" "))
    }

    pub fn compared(&self) -> impl Iterator<Item = &Memory> {
        self.memories.iter().filter(|memory| memory.is_compared)
    }
}

/// One allocation, as it is before the launch.
pub struct Memory {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    pub is_compared: bool,
}

impl Memory {
    pub fn output(name: &'static str, size: usize) -> Self {
        Self { name, bytes: vec![0; size], is_compared: true }
    }

    /// For what is only read, or holds addresses, which differ from run to run.
    pub fn uncompared(name: &'static str, bytes: Vec<u8>) -> Self {
        Self { name, bytes, is_compared: false }
    }
}

/// A buffer or a sub-buffer.
pub struct View {
    /// An index into [`Launch::memories`].
    pub memory: usize,
    pub bytes: Range<usize>,
}

/// All that a launch leaves behind.
#[derive(Clone)]
pub struct Outcome {
    /// The bytes of each memory that is compared.
    pub memories: Vec<Vec<u8>>,
    pub strays: BTreeSet<Stray>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stray {
    Read,
    Write,
}

impl Stray {
    pub fn of(class: ReportClass) -> Option<Self> {
        match class {
            ReportClass::OobRead => Some(Self::Read),
            ReportClass::OobWrite => Some(Self::Write),
            _ => None,
        }
    }
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
