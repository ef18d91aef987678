//! Puts instructions together: their operands' registers, the spills around them, and their text.

use std::fmt;

use rustc_hash::FxHashMap;
use trefoil_nir::{Intermediate, Loc};

use crate::costs::Issued;
use crate::program::{Move, Program, Register, Step};
use crate::registers::{File, Home};

/// The lanes' first registers are kept for spilled operands, in a kernel that has any: so many pairs.
pub const RELOAD_PAIRS: u32 = 4;

/// Something that an instruction reads or writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Home(Home),
    Constant(u64),
    /// A word of the buffers that passes share.
    Intermediate(u32),
    /// For an edge whose phis are set from one another.
    Swap(usize),
}

impl From<Intermediate> for Operand {
    fn from(at: Intermediate) -> Self {
        Self::Intermediate(at.word)
    }
}

impl Operand {
    fn is_spilled(self) -> bool {
        matches!(self, Self::Home(Home { file: File::Scratch, .. }))
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Home(Home { file: File::Scratch, number, .. }) => {
                write!(f, "scratch[{}]", 4 * number)
            }
            Self::Home(Home { file, number, is_wide }) => {
                let letter = ['v', 's', 'p'][file as usize];
                if is_wide {
                    write!(f, "{letter}[{number}:{}]", number + 1)
                } else {
                    write!(f, "{letter}{number}")
                }
            }
            Self::Constant(bits @ ..4096) => write!(f, "{bits}"),
            Self::Constant(bits) => write!(f, "{bits:#x}"),
            Self::Intermediate(word) => write!(f, "pass[{word}]"),
            Self::Swap(number) => write!(f, "swap{number}"),
        }
    }
}

/// A line of a kernel's listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IsaLine {
    /// A label with its colon, or an instruction.
    pub text: String,
    /// Where an instruction came from.
    pub loc: Loc,
}

#[derive(Default)]
pub struct Assembler {
    pub program: Program,
    /// If one is wanted.
    pub listing: Option<Vec<IsaLine>>,
    /// Of the block that is being made, and of its current instruction.
    pub steps: Vec<Step>,
    pub issued: Vec<Issued>,
    pub loc: Loc,
    /// The row of the simulator's storage that stands for each.
    rows: FxHashMap<Operand, Register>,
    /// The operands of the instruction that is being made, its results first, for its text.
    results: Vec<Operand>,
    sources: Vec<Operand>,
    /// What it has loaded into the registers for that, and what must be stored from them after it.
    reloaded: Vec<(Operand, Operand)>,
    to_spill: Vec<(Operand, Operand)>,
}

impl Assembler {
    pub fn row(&mut self, operand: Operand) -> Register {
        // A register is one row whether it holds 32 bits or begins 64.
        let key = match operand {
            Operand::Home(home) => Operand::Home(Home { is_wide: false, ..home }),
            other => other,
        };
        let program = &mut self.program;
        *self.rows.entry(key).or_insert_with(|| {
            if let Operand::Constant(bits) = key {
                program.constants.push((program.register_count, bits));
            }
            program.register_count += 1;
            program.register_count - 1
        })
    }

    /// A register for a spilled operand. Past the last, a wide access takes it straight from memory.
    fn stand_in(&self, operand: Operand) -> Option<Operand> {
        let (Operand::Home(home), true) = (operand, operand.is_spilled()) else { return None };
        let used = (self.reloaded.len() + self.to_spill.len()) as u32;
        (used < RELOAD_PAIRS).then_some(Operand::Home(Home {
            file: File::Lane,
            number: 2 * used,
            ..home
        }))
    }

    pub fn read(&mut self, mut operand: Operand) -> Register {
        if let Some(&(_, register)) = self.reloaded.iter().find(|known| known.0 == operand) {
            operand = register;
        } else if let Some(register) = self.stand_in(operand) {
            self.reloaded.push((operand, register));
            self.copy(register, operand);
            operand = register;
        }
        self.sources.push(operand);
        self.row(operand)
    }

    pub fn write(&mut self, mut operand: Operand) -> Register {
        if let Some(register) = self.stand_in(operand) {
            self.to_spill.push((operand, register));
            operand = register;
        }
        self.results.push(operand);
        self.row(operand)
    }

    /// Ends an instruction. One that ends its block has no step.
    pub fn finish(&mut self, step: Option<Step>, mnemonic: impl FnOnce() -> String) {
        self.steps.extend(step);
        if let Some(listing) = &mut self.listing {
            let operands =
                Vec::from_iter(self.results.iter().chain(&self.sources).map(Operand::to_string));
            let text = format!("{:<24} {}", mnemonic(), operands.join(", "));
            listing.push(IsaLine { text: text.trim_end().to_owned(), loc: self.loc });
        }
        self.results.clear();
        self.sources.clear();
        self.reloaded.clear();
        while let Some((home, register)) = self.to_spill.pop() {
            self.copy(home, register);
        }
    }

    pub fn copy(&mut self, to: Operand, from: Operand) {
        let copy = self.move_between(to, from);
        self.steps.push(Step::Copy(copy));
    }

    /// Lists and counts a move, which the caller puts where it is done.
    pub fn move_between(&mut self, to: Operand, from: Operand) -> Move {
        let mnemonic = match (to.is_spilled(), from.is_spilled()) {
            (false, false) => "move",
            (true, _) => "spill",
            (false, true) => "reload",
        };
        if mnemonic != "move" {
            self.issued.push(Issued::spill(self.loc, &self.program.target.machine));
        }
        self.list(|| format!("{mnemonic:<24} {to}, {from}"));
        Move { to: self.row(to), from: self.row(from) }
    }

    pub fn list(&mut self, text: impl FnOnce() -> String) {
        if let Some(listing) = &mut self.listing {
            listing.push(IsaLine { text: text(), loc: self.loc });
        }
    }
}
