//! LLVM IR from elsewhere: what is refused, and how.

use trefoil_llvm::{Error, translate};
use trefoil_nir::{Inlining, MemoryOrder, Op, Scope, Type};

const INDIRECT_CALL: &str = "define void @f(ptr %p) {\n call void %p()\n ret void\n}";

/// Why the module, or else its first function that has a refusal, is refused.
fn message(text: &str) -> String {
    match translate(text.as_bytes()) {
        Ok(module) => {
            let mut functions = module.functions.values();
            functions.find_map(|func| func.unsupported.as_ref()).unwrap().to_string()
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn aggregates_and_odd_types_are_split_into_parts() {
    let text = "define { i33, [2 x ptr], <5 x half>, i65 } @f() {
                    ret { i33, [2 x ptr], <5 x half>, i65 } poison
                }";
    let module = translate(text.as_bytes()).unwrap();
    let expected = [&[Type::B64][..], &[Type::POINTER; 2], &[Type::B16; 5], &[Type::B64; 2]];
    assert_eq!(module.functions.values().next().unwrap().results, expected.concat());
}

#[test]
fn noinline_on_every_function_is_ignored() {
    let text = "define void @f() noinline { ret void } define void @g() noinline { ret void }";
    let module = translate(text.as_bytes()).unwrap();
    assert!(module.functions.values().all(|func| func.inlining == Inlining::Auto));
}

#[test]
fn other_targets_are_refused_by_name() {
    assert!(message("target triple = \"spir-unknown-unknown\"").contains("32-bit modules"));
    assert!(message("target triple = \"x86_64-pc-linux-gnu\"").contains("must be spir64"));
    assert!(message("target datalayout = \"E\"").contains("big-endian"));
}

#[test]
fn an_untranslatable_instruction_is_quoted() {
    assert_eq!(
        message(INDIRECT_CALL),
        "error: function `f`, at `call void %p()`: an indirect call is not supported"
    );
}

#[test]
#[allow(deprecated)]
fn read_refuses_a_module_for_any_function() {
    let Err(Error::Untranslatable { place, cause }) = trefoil_llvm::read(INDIRECT_CALL.as_bytes())
    else {
        panic!("it is refused")
    };
    assert_eq!(place, "function `f`, at `call void %p()`");
    assert_eq!(cause, "an indirect call is not supported");
}

#[test]
fn required_sizes_are_read_from_every_kind_of_metadata() {
    let text = r#"
        define spir_kernel void @a() !reqd_work_group_size !{i32 8} !intel_reqd_sub_group_size !{i32 4} {
            ret void
        }
        define spir_kernel void @b() { ret void }
        !opencl.kernels = !{!0}
        !spirv.ExecutionMode = !{!1}
        !0 = !{ptr @b, !{!"reqd_work_group_size", i32 2, i32 3, i32 4}}
        !1 = !{ptr @b, i32 35, i32 16}"#;
    let kernels = translate(text.as_bytes()).unwrap().kernels;
    let sizes = kernels.iter().map(|k| (k.required_group_size, k.required_sub_group_size));
    assert_eq!(Vec::from_iter(sizes), [(Some([8, 1, 1]), Some(4)), (Some([2, 3, 4]), Some(16))]);
}

#[test]
fn constructors_become_hidden_kernels() {
    let text = "
        @llvm.global_ctors = appending global [2 x {i32, ptr, ptr}] [
            {i32, ptr, ptr} {i32 9, ptr @late, ptr null}, {i32, ptr, ptr} {i32 1, ptr @early, ptr null}]
        define spir_kernel void @late() { ret void }
        define spir_func void @early() { ret void }";
    let kernels = translate(text.as_bytes()).unwrap().kernels;
    let priorities = kernels.iter().map(|kernel| (&*kernel.name, kernel.constructor_priority));
    assert_eq!(Vec::from_iter(priorities), [("late", Some(9)), ("early", Some(1))]);
}

#[test]
fn an_atomic_keeps_its_scope_and_its_stronger_order() {
    let text = r#"define void @f(ptr addrspace(1) %p) {
        cmpxchg ptr addrspace(1) %p, i32 0, i32 1 syncscope("workgroup") release acquire
        ret void
    }"#;
    let module = translate(text.as_bytes()).unwrap();
    let func = module.functions.values().next().unwrap();
    let atomics = func.insts().filter_map(|inst| match func.op(inst) {
        Op::AtomicDeref(_, atomic) => Some((atomic.order, atomic.scope)),
        _ => None,
    });
    assert_eq!(Vec::from_iter(atomics), [(MemoryOrder::AcqRel, Scope::WorkGroup)]);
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
        assert!(matches!(translate(bytes), Err(Error::InvalidModule(_))));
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
    assert_eq!(translate(&bitcode).unwrap().kernels.len(), 1);

    let crashes = (0..8 * bitcode.len()).step_by(41).filter(|bit| {
        let mut damaged = bitcode.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        translate(&damaged).is_err_and(|error| error.to_string().contains("reader gave up"))
    });
    assert!(crashes.count() > 0);
}
