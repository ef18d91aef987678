//! The calls that are under way on a thread, for reports. Inlined ones are in the locations instead.

use std::cell::Cell;
use std::mem::offset_of;

use trefoil_nir::Loc;

/// The places of the calls that have not returned. Compiled kernels write this too.
#[repr(C)]
pub struct CallStack {
    depth: Cell<u64>,
    calls: [Cell<u64>; Self::CAPACITY],
}

impl CallStack {
    /// A power of two that lowering keeps the depth below. Deeper calls go round.
    pub const CAPACITY: usize = 128;
    /// The offset of the 64-bit depth.
    pub const DEPTH: usize = offset_of!(Self, depth);
    /// The offset of the [packed](Self::pack) places, the outermost first.
    pub const CALLS: usize = offset_of!(Self, calls);

    /// A place as the stack holds it.
    pub fn pack(loc: Loc) -> u64 {
        u64::from(loc.line) << 32 | u64::from(loc.file) << 16 | u64::from(loc.column)
    }

    /// Runs `callee` as the call at `loc`.
    pub fn within(&self, loc: Loc, callee: impl FnOnce()) {
        let depth = self.depth.get();
        self.calls[depth as usize % Self::CAPACITY].set(Self::pack(loc));
        self.depth.set(depth + 1);
        callee();
        self.depth.set(depth);
    }

    /// The innermost first.
    pub(crate) fn calls(&self) -> impl Iterator<Item = Loc> {
        let unpack = |bits: u64| Loc {
            line: (bits >> 32) as u32,
            file: (bits >> 16) as u16,
            column: bits as u16,
        };
        let calls = self.calls.iter().take(self.depth.get() as usize);
        calls.rev().map(move |bits| unpack(bits.get())).filter(|loc| loc.is_known())
    }
}

impl Default for CallStack {
    fn default() -> Self {
        Self { depth: Cell::new(0), calls: [const { Cell::new(0) }; Self::CAPACITY] }
    }
}
