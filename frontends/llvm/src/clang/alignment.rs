//! Types that are declared with less than their natural alignment.
//!
//! For a cast of a byte array, clang's output is the same whether or not the type is one of those.
//! Only the source can tell, and where it may have one, the `misaligned` check does not guess.

use trefoil_nir::{Block, Linkage, Loc, Module, Note, Op, Type};

/// Whether the attribute `aligned` is in a `typedef` of something other than a struct, or in a macro.
pub(super) fn may_realign_a_type(text: &str) -> bool {
    text.match_indices("aligned").any(|(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let statement = before.rsplit([';', '{', '}']).next().unwrap_or_default();
        let line = statement.rsplit('\n').next().unwrap_or_default();
        after.trim_start_matches(['_', ' ']).starts_with('(')
            && (statement.contains("typedef")
                || statement.contains("using")
                || line.contains("define")
                || line.contains("-D"))
    })
}

pub(super) fn note_exact_alignment(module: &mut Module) {
    for func in module.functions.values_mut().filter(|func| func.linkage != Linkage::Import) {
        let note = func.create(Op::Note(Note::ExactAlignment), Type::VOID, &[], Loc::NONE);
        func.blocks[Block::ENTRY].insts.push(note);
    }
}
