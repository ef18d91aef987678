//! clang as a library, with its headers built in. Only Trefoil's frontend process uses it, and it may
//! change.
#![doc(hidden)]

#[cfg(has_clang)]
mod linked;

use trefoil_quarantine::frontend::{ClangAnswer, ClangRequest};

/// clang's major version, if its libraries were there to be linked.
pub const VERSION: Option<u32> = if cfg!(has_clang) { Some(22) } else { None };

/// Runs clang, which uses the standard streams of the frontend process.
#[cfg(has_clang)]
pub fn run(request: ClangRequest) -> ClangAnswer {
    linked::run(request)
}

/// Refuses, since there is no clang.
#[cfg(not(has_clang))]
pub fn run(_: ClangRequest) -> ClangAnswer {
    let log = "this Trefoil was built without clang's libraries".to_owned();
    ClangAnswer { has_succeeded: false, output: Vec::new(), log, included: Vec::new() }
}
