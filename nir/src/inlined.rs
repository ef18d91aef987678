//! The calls that inlined code came through, so that a report can name them.
//!
//! A location has no room for a call, so one in an inlined copy has the number of an entry here in
//! place of its file. Entries count down from the largest number, and files up from zero.

use serde::{Deserialize, Serialize};

use crate::{Loc, ThinVec};

/// One copy of code from one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InlinedCall {
    /// The index of the file.
    pub file: u16,
    /// The call that the copy replaced. It may itself be in a copy with an earlier entry.
    pub call: Loc,
}

/// The table of a module's inlined calls.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<InlinedCall>", into = "Vec<InlinedCall>")]
pub struct InlinedCalls(ThinVec<InlinedCall>);

impl InlinedCalls {
    /// Adds an entry, and gives the number that locations name it by, unless that could be one of
    /// the module's `file_count` files.
    pub fn push(&mut self, entry: InlinedCall, file_count: usize) -> Option<u16> {
        // Half of the numbers are left for files that come later.
        let number = u16::MAX.checked_sub(self.0.len().try_into().ok()?)?;
        if usize::from(number) < file_count.max(1 << 15) {
            return None;
        }
        self.0.push(entry);
        Some(number)
    }

    /// The entry that a location's file stands for, if it is one.
    pub fn get(&self, file: u16) -> Option<InlinedCall> {
        self.0.get(usize::from(u16::MAX - file)).copied()
    }

    /// Each entry with its number, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = (u16, InlinedCall)> {
        (0..=u16::MAX).rev().zip(self.0.iter().copied())
    }

    /// The same line and column, in the file itself.
    pub fn in_file(&self, loc: Loc) -> Loc {
        Loc { file: self.get(loc.file).map_or(loc.file, |entry| entry.file), ..loc }
    }

    /// The calls that lead to `loc`, the innermost first.
    pub fn callers(&self, loc: Loc) -> impl Iterator<Item = Loc> {
        // Only earlier entries are followed, so that no table from a file can hold a cycle.
        let outer = |inner: &Loc| {
            let call = self.get(inner.file)?.call;
            (call.file > inner.file || self.get(call.file).is_none()).then_some(call)
        };
        std::iter::successors(outer(&loc), outer).map(|call| self.in_file(call))
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        crate::footprint::thin_bytes_of(&self.0)
    }
}

impl From<Vec<InlinedCall>> for InlinedCalls {
    fn from(entries: Vec<InlinedCall>) -> Self {
        Self(entries.into_iter().collect())
    }
}

impl From<InlinedCalls> for Vec<InlinedCall> {
    fn from(table: InlinedCalls) -> Self {
        table.0.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Module;

    #[test]
    fn a_chain_survives_the_text_form() {
        let text = "nir 1\nfile k.cl\nfile lib.h\ninlined 1 !7:3\ninlined 1 !65535:2:9\n";
        let module: Module = text.parse().unwrap();
        assert_eq!(module.to_string(), text);
        let inner = Loc { file: 65534, line: 1, column: 5 };
        let callers = module.inlined.callers(inner).filter_map(|call| module.describe(call));
        assert_eq!(Vec::from_iter(callers), ["lib.h:2:9", "k.cl:7:3"]);
        assert_eq!(module.describe(inner).unwrap(), "lib.h:1:5");
    }

    #[test]
    fn a_cycle_is_not_followed() {
        let module: Module = "nir 1\ninlined 0 !65534:1:1\ninlined 0 !65535:2:1\n".parse().unwrap();
        assert_eq!(module.inlined.callers(Loc { file: 65534, line: 3, column: 1 }).count(), 1);
    }
}
