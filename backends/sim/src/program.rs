//! A kernel as the simulator runs it.

use std::ops::Range;

use trefoil_abi::{AccessSite, Site};
use trefoil_nir::{AtomicOp, Conversion, LaneFn, Loc, Probe, SystemValue, Target};

use crate::costs::Issued;
use crate::cross_lane::CrossLane;
use crate::registers::Tops;

/// The row of storage that stands for a register or a constant. It holds 64 bits for each lane.
pub type Register = usize;

/// The blocks of all functions, and the registers that they need. Functions do not recurse, so
/// none has to save a register.
#[derive(Default)]
pub struct Program {
    pub blocks: Vec<Block>,
    /// The blocks of the kernel's function.
    pub entry: Range<usize>,
    pub register_count: usize,
    /// The target's registers that the kernel uses.
    pub tops: Tops,
    /// The registers that never change.
    pub constants: Vec<(Register, u64)>,
    pub has_barriers: bool,
    pub target: Target,
}

pub struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
    /// The site of the exit, or of the loop if it goes back to a header.
    pub site: Site,
    pub issued: Vec<Issued>,
}

/// Arithmetic sets every lane, active or not: no other lane needs what the register held.
pub enum Step {
    Alu { run: LaneFn, result: Register, operands: [Register; 3] },
    Convert { conversion: Conversion, bits: [u32; 2], result: Register, operand: Register },
    Load { address: Box<Address>, results: Box<[Register]>, is_uniform: bool },
    Store { address: Box<Address>, values: Box<[Register]> },
    Atomic { address: Box<Address>, op: AtomicOp, result: Option<Register>, data: [Register; 2] },
    FindObject { address: Register, space: Register, results: [Register; 2] },
    FindShadow { object: [Register; 2], results: [Register; 2] },
    GlobalAddress { index: usize, result: Register },
    Argument { bytes: Range<usize>, result: Register },
    System { which: SystemValue, result: Register },
    Print { record: Register, result: Register },
    Probe { probe: Probe, site: Site, operands_and_result: Box<[Register; 3]> },
    CrossLane(Box<CrossLane>),
    Copy(Move),
    Call { blocks: Range<usize>, loc: Loc },
    Barrier(Site),
    Fence,
    ReportUnreachable(Site),
    ReportAssert { site: Site, record: Register },
    Clock { result: Register },
}

/// The place that a memory step accesses.
pub struct Address {
    pub access: AccessSite,
    /// The bytes that the bounds check judges as one.
    pub chunk_bytes: u32,
    pub base: Register,
    pub offset: Register,
    pub displacement: i64,
    /// The size of the object, if the access is checked.
    pub size: Option<Register>,
    /// Whether the access is one arm of a ladder.
    pub is_arm: bool,
    pub is_shadow: bool,
}

impl Address {
    #[inline(always)]
    pub fn of(&self, base: u64, offset: u64) -> u64 {
        base.wrapping_add(offset).wrapping_add_signed(self.displacement)
    }
}

/// Copies the active lanes of a register.
#[derive(Clone, Copy)]
pub struct Move {
    pub to: Register,
    pub from: Register,
}

pub enum Exit {
    Jump(Edge),
    Branch(Register, [Edge; 2]),
    /// The cases in increasing order, each with the index of its edge. The last edge is the default.
    Switch(Register, Vec<(u64, usize)>, Vec<Edge>),
    Return,
}

pub struct Edge {
    pub target: usize,
    /// Sets the target's phis, when done in order.
    pub moves: Vec<Move>,
}
