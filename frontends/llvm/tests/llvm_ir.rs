//! LLVM IR from elsewhere: what is refused, and how.

use trefoil_llvm::{Error, read};
use trefoil_nir::{Inlining, Type};

fn message(text: &str) -> String {
    read(text.as_bytes()).unwrap_err().to_string()
}

#[test]
fn aggregates_and_odd_types_are_split_into_parts() {
    let text = "define { i33, [2 x ptr], <5 x half>, i65 } @f() {
                    ret { i33, [2 x ptr], <5 x half>, i65 } poison
                }";
    let module = read(text.as_bytes()).unwrap();
    let expected = [&[Type::B64][..], &[Type::POINTER; 2], &[Type::B16; 5], &[Type::B64; 2]];
    assert_eq!(module.functions.values().next().unwrap().results, expected.concat());
}

#[test]
fn noinline_on_every_function_is_ignored() {
    let text = "define void @f() noinline { ret void } define void @g() noinline { ret void }";
    let module = read(text.as_bytes()).unwrap();
    assert!(module.functions.values().all(|func| func.inlining == Inlining::Auto));
}

#[test]
fn other_targets_are_refused_by_name() {
    assert!(message("target triple = \"spir-unknown-unknown\"").contains("32-bit modules"));
    assert!(message("target triple = \"x86_64-pc-linux-gnu\"").contains("must be spir64"));
}

#[test]
fn an_untranslatable_instruction_is_quoted() {
    assert_eq!(
        message("define void @f(ptr %p) {\n call void %p()\n ret void\n}"),
        "function `f`, at `call void %p()`: an indirect call is not supported"
    );
}

#[test]
fn a_builtin_with_wrong_types_is_refused() {
    let text = "declare float @_Z3sinf(i8)
                define float @f() { %y = call float @_Z3sinf(i8 1)\n ret float %y }";
    assert!(message(text).ends_with("`sin` cannot take [8] and give 32"));
}

#[test]
fn damaged_input_is_an_error() {
    let undominated = "define i32 @f() { %a = add i32 %b, 1\n %b = add i32 1, 1\n ret i32 %a }";
    for bytes in [b"define oops".as_slice(), b"BC\xc0\xde\x35\x14", undominated.as_bytes()] {
        assert!(matches!(read(bytes), Err(Error::InvalidModule(_))));
    }
}

/// About one flipped bit in 60 crashes LLVM's reader.
#[test]
fn no_flipped_bit_of_bitcode_ends_the_process() {
    let source = "kernel void k(global float4 *x, int n) { while (n--) x[n] = x[n].wzyx * n; }";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), source).unwrap();
    let mut clang = std::process::Command::new(trefoil_llvm::Clang::find().unwrap().path());
    clang.args(["--target=spir64", "-O2", "-c", "-emit-llvm", "-o", "-", "k.cl"]);
    let bitcode = clang.current_dir(folder.path()).output().unwrap().stdout;
    assert_eq!(read(&bitcode).unwrap().kernels.len(), 1);

    let crashes = (0..8 * bitcode.len()).step_by(41).filter(|bit| {
        let mut damaged = bitcode.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        read(&damaged).is_err_and(|error| error.to_string().contains("reader gave up"))
    });
    assert!(crashes.count() > 0);
}
