//! Options, headers and errors.

use std::fs;
use std::path::Path;

use trefoil_glsl::{Error, Source, compile};

const NEEDS_SEVEN: &[u8] =
    b"#include \"lib/outer.h\"\n#if VALUE != 7\n#error wrong\n#endif\nvoid main() {}";

#[test]
fn errors_have_their_place_as_data_on_request() {
    let mut source = Source::new("s.comp", b"#version 450\nvoid main() {\n    nobody = 1;\n}");
    let plain = compile(&source).unwrap_err();
    assert!(matches!(plain, Error::Refused(_)));

    source.locates_errors = true;
    let located = compile(&source).unwrap_err();
    assert_eq!(located.to_string(), plain.to_string());
    let first = &located.diagnostics()[0];
    assert_eq!((first.file.as_str(), first.line, first.column), ("s.comp", 3, 5));
    assert_eq!(first.message, "`nobody`: undeclared identifier");
}

#[test]
fn a_folder_may_have_apostrophes_and_its_files_are_dependencies() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("o'neill/d'arcy");
    fs::create_dir_all(folder.join("lib")).unwrap();
    fs::write(folder.join("lib/outer.h"), "#include \"../inner.h\"\n").unwrap();
    fs::write(folder.join("inner.h"), "#define VALUE (SUM)\n").unwrap();
    let name = folder.display();
    for options in [format!("-I{name} -DSUM='3 + 4' -Wall"), format!("-I \"{name}\" -D'SUM=7'")] {
        let mut source = Source::new("s.comp", NEEDS_SEVEN);
        source.options = &options;
        let dependencies = compile(&source).unwrap().dependencies;
        let expected =
            ["lib/outer.h".into(), folder.join("lib/outer.h"), folder.join("lib/../inner.h")];
        assert_eq!(dependencies, expected);
    }
}

#[test]
fn a_header_in_memory_finds_others_from_its_own_folder() {
    let mut source = Source::new("s.comp", NEEDS_SEVEN);
    source.headers = &[
        ("lib/outer.h", b"#include \"near.h\"\n"),
        ("lib/near.h", b"#include \"../../far.h\"\n"),
        ("../far.h", b"#define VALUE 7\n"),
    ];
    assert!(compile(&source).unwrap().dependencies.is_empty());
}
