//! Keeps, in the locations of an inlined copy, the call that it replaced.

use rustc_hash::FxHashMap;
use trefoil_nir::{Block, Effects, Function, InlinedCall, InlinedCalls, Loc};

/// A longer chain loses calls from its middle, so that deep nests take no quadratic time.
const LONGEST: usize = 32;

/// Marks the `blocks` of `func` as the copy that replaced `call`. Once the table is full, code
/// keeps the calls that it has.
pub fn mark_copy(
    func: &mut Function,
    blocks: &[Block],
    call: Loc,
    (table, file_count): (&mut InlinedCalls, usize),
) {
    if !call.is_known() {
        return;
    }
    let mut copy = Marker {
        table,
        file_count,
        call,
        numbers: FxHashMap::default(),
        entries: FxHashMap::default(),
    };
    for &block in blocks {
        // Plain arithmetic is never reported, so most small functions need no entry.
        for position in 0..func.blocks[block].insts.len() {
            let inst = func.blocks[block].insts[position];
            if func.op(inst).effects().intersects(!Effects::VARIES) {
                func.set_loc(inst, copy.inside(func.loc(inst)));
            }
        }
        if blocks.len() > 1 {
            func.blocks[block].loc = copy.inside(func.blocks[block].loc);
        }
    }
}

struct Marker<'t> {
    table: &'t mut InlinedCalls,
    file_count: usize,
    call: Loc,
    /// What each file, or each entry of the callee's own copies, has become.
    numbers: FxHashMap<u16, u16>,
    entries: FxHashMap<InlinedCall, u16>,
}

impl Marker<'_> {
    fn inside(&mut self, loc: Loc) -> Loc {
        if !loc.is_known() {
            return loc;
        }
        if let Some(&file) = self.numbers.get(&loc.file) {
            return Loc { file, ..loc };
        }
        // The new call is the outermost, so the whole chain is made again from there inwards.
        let chain: Vec<_> =
            std::iter::once(loc).chain(self.table.callers(loc).take(LONGEST)).collect();
        let mut outer = self.call;
        for link in chain.into_iter().rev() {
            let entry = InlinedCall { file: self.table.in_file(link).file, call: outer };
            let Some(file) = self.number_of(entry) else {
                outer = loc;
                break;
            };
            outer = Loc { file, ..link };
        }
        self.numbers.insert(loc.file, outer.file);
        outer
    }

    fn number_of(&mut self, entry: InlinedCall) -> Option<u16> {
        if let Some(&number) = self.entries.get(&entry) {
            return Some(number);
        }
        let number = self.table.push(entry, self.file_count)?;
        self.entries.insert(entry, number);
        Some(number)
    }
}
