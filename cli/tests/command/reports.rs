//! The calls and macros that reports name.

use serde_json::Value;

use crate::harness::{Folder, trefoil};

const HELPERS: &str = "#define ROW(p, i) (p)[i]
#define AT(p, i) ROW(p, i)
float at(global const float *p, int i) { return AT(p, i); }
INLINING float pair(global const float *p, int i) { return at(p, i) + at(p, i - 1); }
kernel void k(global const float *in, global float *out) {
    int i = get_global_id(0);
    float left = at(in, i - 2);
    float middle = at(in, i);
    float right = pair(in, i + 1);
    out[i] = left + middle + right + pair(in, 3 - i);
}";
const RUN: &str = "run k.cl --global 4 --arg in=iota:4 --arg out=zeros:4";

/// The line of each report and those of its calls.
fn chains(folder: &Folder, command: &str) -> Vec<Vec<u64>> {
    folder.write("log", "");
    trefoil(folder.0.path(), &format!("{command} --report-log log"));
    let chain = |line: &str| {
        let report: Value = serde_json::from_str(line).unwrap();
        let callers = report["callers"].as_array().into_iter().flatten();
        [&report].into_iter().chain(callers).map(|place| place["line"].as_u64().unwrap()).collect()
    };
    let mut chains: Vec<_> =
        String::from_utf8(folder.read("log")).unwrap().lines().map(chain).collect();
    chains.sort();
    chains
}

#[test]
fn each_faulty_call_has_a_report_whether_or_not_it_is_inlined() {
    let folder = Folder::with(&[("k.cl", HELPERS)]);
    for options in [
        "-D INLINING=",
        "-D INLINING=__attribute__((noinline))",
        "-D INLINING= --options -cl-opt-disable",
    ] {
        // The second run of the JIT finds its code on disk, and lowers nothing.
        for engine in ["sim", "jit --cache cache", "jit --cache cache"] {
            let found = chains(&folder, &format!("{RUN} {options} --engine {engine}"));
            assert_eq!(found, [vec![3, 4, 9], vec![3, 4, 10], vec![3, 7]], "{options} {engine}");
        }
    }
}

#[test]
fn a_report_quotes_its_macros_and_calls_and_a_rule_can_name_one_call() {
    let folder = Folder::with(&[("k.cl", HELPERS), ("known", "oob-read call:k.cl:4")]);
    let command = format!("{RUN} -D INLINING= --suppress known --log suppressions");
    let errors = trefoil(folder.0.path(), &command).stderr;
    let notes: Vec<_> = errors.lines().skip(1).filter(|line| !line.contains(" | ")).collect();
    assert_eq!(
        notes[..3],
        [
            "  in the macro `AT`, defined at k.cl:2:9",
            "  in the macro `ROW`, defined at k.cl:1:9",
            "  called from k.cl:7:18"
        ]
    );
    assert_eq!(notes[4..], ["  to suppress it: oob-read k.cl:3", "trefoil: 1 report: 1 oob-read"]);
}

#[test]
#[cfg(feature = "glsl")]
fn a_shader_has_only_the_calls_of_its_source() {
    let source = "#version 450
layout(std430, binding = 0) buffer Block { float x[]; };
float at(int i) { return x[i]; }
void main() {
    x[0] = at(9);
    x[8] = 1.0;
}";
    let folder = Folder::with(&[("s.comp", source)]);
    assert_eq!(chains(&folder, "run s.comp --global 1 --arg x=zeros:2"), [vec![3, 5], vec![6]]);
}

#[test]
fn calls_that_llvm_inlined_are_named_too() {
    let module = r#"target triple = "spir64"
define spir_kernel void @k(ptr addrspace(1) %x) !dbg !3 {
  %far = getelementptr i32, ptr addrspace(1) %x, i64 9
  store i32 1, ptr addrspace(1) %far, !dbg !6
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "k.cl", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, line: 20, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "put", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{})
!6 = !DILocation(line: 2, column: 3, scope: !4, inlinedAt: !7)
!7 = distinct !DILocation(line: 21, column: 5, scope: !3)
"#;
    let folder = Folder::with(&[("k.ll", module), ("other.cl", "void unused(void) {}")]);
    let found = chains(&folder, "run other.cl k.ll --global 1 --arg x=int:zeros:2");
    assert_eq!(found, [vec![2, 21]]);
}

#[test]
fn calls_that_were_inlined_into_spirv_are_named_too() {
    let module = r#"OpCapability Addresses
        OpCapability Kernel
        %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.200"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %name = OpString "k.cl"
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %type = OpTypeFunction %void %pointer
        %two = OpConstant %int 2
        %nine = OpConstant %int 9
        %twenty = OpConstant %int 20
        %source = OpExtInst %void %set 35 %name
        %scope = OpExtInst %void %set 20 %name %type %source
        %outer = OpExtInst %void %set 25 %twenty %two %scope
        %inner = OpExtInst %void %set 25 %nine %scope %outer
        %k = OpFunction %void None %type
        %x = OpFunctionParameter %pointer
        %entry = OpLabel
        %far = OpPtrAccessChain %pointer %x %nine
        OpLine %name 2 3
        %begin = OpExtInst %void %set 23 %scope %inner
        OpStore %far %two
        %end = OpExtInst %void %set 24
        OpLine %name 21 3
        %near = OpPtrAccessChain %pointer %x %two
        OpStore %near %nine
        OpReturn
        OpFunctionEnd"#;
    let folder = Folder::with(&[("k.spvasm", module)]);
    let found = chains(&folder, "run k.spvasm --global 1 --arg 0=int:zeros:2");
    assert_eq!(found, [vec![2, 9, 20], vec![21]]);
}

#[test]
fn both_accesses_of_a_race_have_their_calls() {
    let source = "__attribute__((noinline)) void put(global int *x, int i) { x[i] = 1; }
kernel void k(global int *x) {
    if (get_global_id(0) == 0) put(x, 0);
    if (get_global_id(0) == 1) put(x + 1, -1);
}";
    let folder = Folder::with(&[("k.cl", source)]);
    let errors = trefoil(folder.0.path(), "run k.cl --global 2 --arg x=0 --check race").stderr;
    assert!(
        ["k.cl:3:", "k.cl:4:"].iter().all(|call| errors.contains(&format!("called from {call}")))
    );
}

#[test]
fn a_racy_helper_is_reported_once_for_each_object() {
    let source = "void put(global int *p) { *p = get_global_id(0); }
kernel void k(global int *x, global int *y) {
    put(x), put(x + 1), put(x + 2);
    put(y);
}";
    let folder = Folder::with(&[("k.cl", source)]);
    let found = chains(&folder, "run k.cl --global 2 --arg x=zeros:3 --arg y=0 --check race");
    assert_eq!(found, [[1, 3], [1, 4]]);
}
