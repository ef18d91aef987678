//! What the vectoriser needs to know of the processor.

use crate::llvm::host_cpu;

/// A limit on the instructions that compiled code uses. Results do not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cpu {
    /// All that the host has.
    #[default]
    Host,
    /// On x86-64, nothing beyond AVX2.
    Avx2,
    /// On x86-64, nothing beyond SSE2.
    Sse2,
}

impl Cpu {
    /// Text that is the same on two machines if code compiled on one suits the other.
    pub fn description(self) -> String {
        let Host { name, features, .. } = Host::new(self);
        format!("{name} {features}")
    }
}

pub struct Host {
    /// The processor's name and features, as LLVM spells them.
    pub name: String,
    pub features: String,
    /// How many 32-bit lanes a vector register has.
    pub lanes: u32,
    pub vector_registers: u32,
    /// Whether any access can be masked at no cost, gathers and scatters too.
    pub has_mask_registers: bool,
    /// Whether there are masked loads and stores of 32- and 64-bit lanes, if perhaps slow ones.
    pub has_masked_words: bool,
    /// Whether there is a gather that beats a load for each lane.
    pub has_quick_gathers: bool,
    /// Whether the 32-bit lanes of a vector can be put in an order that another vector gives.
    pub has_permutes: bool,
    /// Whether LLVM can make a function keep all the vector and mask registers.
    pub can_preserve_registers: bool,
}

impl Host {
    pub fn new(cpu: Cpu) -> Self {
        let (name, features) = host_cpu();
        let (name, features) = match cpu {
            Cpu::Sse2 if cfg!(target_arch = "x86_64") => ("x86-64".to_owned(), String::new()),
            Cpu::Avx2 if features.contains("+avx512f") => {
                ("x86-64-v3".to_owned(), "+avx2".to_owned())
            }
            _ => (name, features),
        };
        let has =
            |feature: &str| features.split(',').any(|flag| flag.strip_prefix('+') == Some(feature));
        let has_mask_registers = ["avx512f", "avx512bw", "avx512vl"].into_iter().all(has);
        let (lanes, vector_registers) = match () {
            () if has_mask_registers => (16, 32),
            () if has("avx2") => (8, 16),
            () if has("neon") => (4, 32),
            () => (4, 16),
        };
        // As LLVM has it: with AVX2 alone, only Intel's are quick. A level could be anyone's processor.
        let may_be_amd = name.starts_with("znver") || name.starts_with("x86-64");
        Self {
            lanes,
            vector_registers,
            has_mask_registers,
            has_masked_words: has("avx2"),
            has_quick_gathers: has_mask_registers || (has("avx2") && !may_be_amd),
            has_permutes: has("avx2"),
            can_preserve_registers: has("avx2") && has("avx512f") == has_mask_registers,
            name,
            features,
        }
    }
}
