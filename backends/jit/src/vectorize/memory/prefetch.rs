//! Fetching ahead for [accesses that leap](crate::analysis::leaping_accesses).

use crate::llvm::{Opcode, Val};
use crate::vectorize::function::Translator;

/// In leaps: enough for the wait for memory to pass in a short loop.
const DISTANCE: u64 = 8;
const CACHE_LINE: usize = 64;
const MOST_BYTES: u64 = 256;

impl Translator<'_> {
    /// Takes the next leaps to be like the last. A wrong guess costs little, and cannot fault.
    pub(super) fn prefetch_ahead(&self, pointer: Val, bytes: u64) {
        let ir = self.ir;
        let address = ir.cast(Opcode::LLVMPtrToInt, pointer, ir.int(64));
        let previous = self.frame.zeroed_variable(ir.int(64));
        let leap = ir.sub(address, ir.read(previous));
        ir.write(previous, address);
        let ahead = ir.offset(pointer, ir.mul(leap, DISTANCE));
        for offset in (0..bytes.min(MOST_BYTES)).step_by(CACHE_LINE) {
            ir.prefetch(ir.offset(ahead, offset));
        }
    }
}
