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

fn first_error(name: &str, text: &str) -> (u32, u32, String) {
    let mut source = Source::new(name, text.as_bytes());
    source.headers = &[("two_lines.h", b"float one;\nfloat other;\n")];
    source.locates_errors = true;
    let first = compile(&source).unwrap_err().diagnostics().remove(0);
    (first.line, first.column, first.message)
}

#[test]
fn errors_in_old_shaders_keep_their_places_and_words() {
    let start = "#include \"two_lines.h\"\nvarying vec2 sample;\nuniform sampler2D texture;\nvoid main() {\n";
    let cases = [
        ("gl_FragColor = texture2D(texture, sample) * nobody;", 45, "`nobody`: undeclared"),
        ("gl_FragColor = texture2D(texture, 1.0);", 16, "`texture2D`: no matching"),
        ("  sample = gl_FragCoord.xy;", 10, "`assign`: l-value required \"sample\""),
    ];
    for version in ["#version 100", "#version 110", "#version 130", ""] {
        for (statement, column, words) in cases {
            let error = first_error("s.frag", &format!("{version}\n{start}{statement}\n}}"));
            assert_eq!((error.0, error.1), (6, column), "{version}: {error:?}");
            assert!(error.2.starts_with(words), "{version}: {error:?}");
        }
    }
}

#[test]
fn core_and_es_have_no_fixed_functions() {
    for version in ["100", "150 core", "330", "300 es"] {
        let text = format!("#version {version}\nvoid main() {{ gl_Position = gl_Vertex; }}");
        assert_eq!(
            first_error("s.vert", &text),
            (2, 29, "`gl_Vertex`: undeclared identifier".into())
        );
    }
    assert!(first_error("s.comp", "#version 120\nvoid main() {}").2.contains("no compute shaders"));
}

#[test]
fn an_old_shader_may_have_float_suffixes_and_end_as_a_c_string() {
    for version in ["", "#version 110\n"] {
        let text = format!("{version}void main() {{ gl_Position = gl_Vertex * 1.0f; }}\0");
        compile(&Source::new("old.vert", text.as_bytes())).unwrap();
    }
}
