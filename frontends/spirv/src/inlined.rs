//! The calls that a module's producer inlined, as its non-semantic debug information has them.

use rustc_hash::FxHashMap;
use spirv::Op;
use trefoil_nir::{InlinedCall, Loc};

use crate::binary::{Id, Instruction};
use crate::module::{DEBUG_LINE, Unit};

const DEBUG_FUNCTION: u32 = 20;
const DEBUG_LEXICAL_BLOCK: u32 = 21;
const DEBUG_LEXICAL_BLOCK_DISCRIMINATOR: u32 = 22;
const DEBUG_SCOPE: u32 = 23;
const DEBUG_NO_SCOPE: u32 = 24;
const DEBUG_INLINED_AT: u32 = 25;

/// A damaged module may hold a cycle.
const LONGEST_CHAIN: usize = 64;

/// What a location has as its file, by the `DebugInlinedAt` of its scope and its own file.
pub(crate) type InlinedFiles = FxHashMap<(Id, u16), u16>;

/// For each `DebugInlinedAt`: the place of the call, and the one that this is inside.
type Calls = FxHashMap<Id, (Loc, Option<Id>)>;

impl Unit<'_> {
    /// If `inst` begins a scope, the `DebugInlinedAt` of that, if it has one.
    pub fn begins_scope(&self, inst: &Instruction) -> Option<Option<Id>> {
        match self.as_debug(inst, DEBUG_SCOPE) {
            Some(operands) => Some(operands.get(1).copied()),
            None => self.as_debug(inst, DEBUG_NO_SCOPE).map(|_| None),
        }
    }

    /// Makes an entry for each file that has a line in each inlined scope.
    pub fn add_inlined_calls(&mut self, instructions: &[Instruction]) {
        let calls = self.inlined_calls(instructions);
        if calls.is_empty() {
            return;
        }
        let (mut scope, mut file) = (None, None);
        for inst in instructions {
            let line = if inst.op == Op::Line {
                Some(inst.operands)
            } else {
                self.as_debug(inst, DEBUG_LINE)
            };
            if let Some(operands) = line {
                file = operands.first().and_then(|source| self.files.get(source)).copied();
            } else if let Some(new) = self.begins_scope(inst) {
                scope = new;
            } else {
                continue;
            }
            if let Some((call, file)) = scope.zip(file) {
                self.inlined_file(&calls, call, file, LONGEST_CHAIN);
            }
        }
    }

    fn inlined_calls(&self, instructions: &[Instruction]) -> Calls {
        let source_of = |inst: &Instruction| {
            let positions = [
                (DEBUG_FUNCTION, 2),
                (DEBUG_LEXICAL_BLOCK, 0),
                (DEBUG_LEXICAL_BLOCK_DISCRIMINATOR, 0),
            ];
            let source =
                positions.into_iter().find_map(|(kind, at)| self.as_debug(inst, kind)?.get(at))?;
            Some((inst.result, *self.files.get(source)?))
        };
        let files: FxHashMap<Id, u16> = instructions.iter().filter_map(source_of).collect();
        let call_of = |inst: &Instruction| {
            let (&line, rest) = self.as_debug(inst, DEBUG_INLINED_AT)?.split_first()?;
            // The set's version 200 has a column before the scope.
            let column = self.known_bits(*rest.first()?);
            let rest = &rest[usize::from(column.is_some())..];
            let loc = Loc {
                file: *files.get(rest.first()?)?,
                line: self.known_bits(line)?.try_into().ok()?,
                column: column.and_then(|column| column.try_into().ok()).unwrap_or(0),
            };
            loc.is_known().then_some((inst.result, (loc, rest.get(1).copied())))
        };
        instructions.iter().filter_map(call_of).collect()
    }

    fn inlined_file(&mut self, calls: &Calls, id: Id, file: u16, depth_left: usize) -> Option<u16> {
        if let Some(&number) = self.inlined_files.get(&(id, file)) {
            return Some(number);
        }
        let (&(mut call, outer), depth_left) = (calls.get(&id)?, depth_left.checked_sub(1)?);
        if let Some(outer) = outer {
            call.file = self.inlined_file(calls, outer, call.file, depth_left).unwrap_or(call.file);
        }
        let number =
            self.module.inlined.push(InlinedCall { file, call }, self.module.files.len())?;
        self.inlined_files.insert((id, file), number);
        Some(number)
    }
}
