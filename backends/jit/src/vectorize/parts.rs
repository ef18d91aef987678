//! Notes which of LLVM's blocks belong to which part of a large function, as it is translated.

use rustc_hash::FxHashMap;

use crate::llvm::{Ir, Label, split_function};

#[derive(Default)]
pub struct Partition {
    /// The block that was made first in each part. All made after it are the part's, up to the next.
    starts: Vec<Label>,
    /// But these were made beforehand, each for the part of this number.
    made_early: FxHashMap<Label, usize>,
}

impl Partition {
    /// Makes a block in which the next part begins.
    pub fn begin_part(&mut self, ir: &Ir) -> Label {
        *self.starts.push_mut(ir.label())
    }

    /// Gives the current part a block that was made before it began.
    pub fn adopt(&mut self, label: Label) {
        self.made_early.extend(self.starts.len().checked_sub(1).map(|number| (label, number)));
    }

    pub fn has_parts(&self) -> bool {
        !self.starts.is_empty()
    }

    /// Ends the last part, and goes on in the function itself. Only `take_results` can still read
    /// the variables that parts write.
    pub fn finish(self, ir: &Ir, take_results: impl FnOnce()) {
        if !self.has_parts() {
            return;
        }
        let end = ir.next_block();
        take_results();
        let mut parts = vec![Vec::new(); self.starts.len()];
        let mut begun = 0;
        for label in end.function().labels().into_iter().take_while(|&label| label != end) {
            begun += usize::from(self.starts.get(begun) == Some(&label));
            if let Some(number) = self.made_early.get(&label).copied().or(begun.checked_sub(1)) {
                parts[number].push(label);
            }
        }
        split_function(ir, end.function(), &parts);
    }
}
