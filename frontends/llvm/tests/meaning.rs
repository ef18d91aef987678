//! What translated instructions compute, with LLVM's own constant folder as the reference.
//!
//! Each case applies an instruction to constants and stores the result. The module is translated
//! and folded by Trefoil twice: as written, and after LLVM has folded it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use trefoil_llvm::{Clang, translate};
use trefoil_lower::{Options, Pass};
use trefoil_nir::Op;

const WIDTHS: [u32; 7] = [1, 3, 8, 17, 32, 33, 64];
const WIDE_WIDTHS: [u32; 2] = [65, 128];
const FLOATS: [&str; 8] = [
    "0.0",
    "-0.0",
    "1.5",
    "-300.25",
    "0x36A0000000000000",
    "0x7FF0000000000000",
    "0xFFF0000000000000",
    "0x7FF8000000000000",
];

/// Lines of IR whose last one gives an integer of some width, with `%v` for a case's own names.
#[derive(Default)]
struct Cases(Vec<(String, u32)>);

impl Cases {
    fn add(&mut self, bits: u32, code: String) {
        self.0.push((code, bits));
    }

    /// Slot `2n` receives the low 64 bits of case `n`, and the next slot any further ones.
    fn module(&self) -> String {
        let mut text = "target triple = \"spir64-unknown-unknown\"\n".to_owned();
        text += "define spir_kernel void @k(ptr addrspace(1) %out) {\n";
        for (case, (code, bits)) in self.0.iter().enumerate() {
            let (before, last) = code.rsplit_once('\n').unwrap_or(("", code));
            let mut lines = format!("{before}\n%v = {last}\n");
            for half in 0..bits.div_ceil(64) as usize {
                let cast = match bits {
                    ..64 => "zext",
                    64 => "bitcast",
                    _ => "trunc",
                };
                let (shift, slot) = (64 * half, 2 * case + half);
                writeln!(
                    lines,
                    "%v.s{half} = lshr i{bits} %v, {shift}
                     %v.w{half} = {cast} i{bits} %v.s{half} to i64
                     %v.p{half} = getelementptr i8, ptr addrspace(1) %out, i64 {}
                     store volatile i64 %v.w{half}, ptr addrspace(1) %v.p{half}",
                    8 * slot
                )
                .unwrap();
            }
            text += &lines.replace("%v", &format!("%v{case}"));
        }
        text + "ret void\n}\n"
    }

    fn check(&self) {
        let written = self.module();
        let (got, want) = (stored_constants(&written), stored_constants(&folded_by_llvm(&written)));
        let slots = self.0.iter().flat_map(|case| vec![&case.0; case.1.div_ceil(64) as usize]);
        assert_eq!((got.len(), want.len()), (slots.clone().count(), got.len()));
        let mut wrong = BTreeMap::new();
        for ((code, got), want) in slots.zip(got).zip(want) {
            if got != want {
                wrong.insert(code, (got, want));
            }
        }
        assert!(wrong.is_empty(), "(got, wanted): {wrong:x?}");
    }
}

fn folded_by_llvm(text: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut clang = Command::new(Clang::find().unwrap().path());
    clang.args(["-cc1", "-triple=spir64-unknown-unknown", "-O1", "-x", "ir", "-emit-llvm", "-o-"]);
    let output = clang.arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What the kernel's volatile stores write, in order.
fn stored_constants(text: &str) -> Vec<u64> {
    let mut module = translate(text.as_bytes()).unwrap();
    for pass in ["builtins", "optimize"] {
        Pass::named(pass).unwrap().run(&mut module, &Options::default()).unwrap();
    }
    let func = &module.functions[module.kernels[0].function];
    let is_result = |op| matches!(op, Op::StoreDeref(access) if access.is_volatile());
    let stores = func.insts().filter(|&inst| is_result(func.op(inst)));
    stores.map(|store| func.as_const(func.args(store)[0]).expect("a folded result")).collect()
}

fn integers(bits: u32) -> Vec<u128> {
    let all = u128::MAX >> (128 - bits);
    let mixed = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835 & all;
    let mut values = vec![0, 1, all >> 1, all ^ all >> 1, mixed, all];
    values.sort_unstable();
    values.dedup();
    values
}

fn pairs(bits: u32) -> Vec<(u128, u128)> {
    integers(bits)
        .into_iter()
        .flat_map(|x| integers(bits).into_iter().map(move |y| (x, y)))
        .collect()
}

#[test]
fn arithmetic_of_every_width() {
    let mut cases = Cases::default();
    for bits in WIDTHS.into_iter().chain(WIDE_WIDTHS) {
        for (x, y) in pairs(bits) {
            for op in ["add", "sub", "mul", "xor"] {
                cases.add(bits, format!("{op} i{bits} {x}, {y}"));
            }
            for op in ["shl", "lshr", "ashr"] {
                cases.add(bits, format!("{op} i{bits} {x}, {}", y % u128::from(bits)));
            }
            for predicate in ["eq", "ne", "ult", "uge", "sgt", "sle"] {
                cases.add(1, format!("icmp {predicate} i{bits} {x}, {y}"));
            }
            if y != 0 && x != 1 << (bits - 1) {
                for op in ["udiv", "sdiv", "urem", "srem"] {
                    cases.add(bits, format!("{op} i{bits} {x}, {y}"));
                }
            }
        }
    }
    cases.check();
}

#[test]
fn casts_and_memory_of_every_width() {
    let mut cases = Cases::default();
    let widths = || WIDTHS.into_iter().chain(WIDE_WIDTHS);
    for (from, x) in widths().flat_map(|bits| integers(bits).into_iter().map(move |x| (bits, x))) {
        for to in widths() {
            let ops = if to < from { &["trunc"][..] } else { &["zext", "sext"] };
            for op in ops.iter().filter(|_| to != from) {
                cases.add(to, format!("{op} i{from} {x} to i{to}"));
            }
        }
        let stored = format!("%v.m = alloca i{from}\nstore i{from} {x}, ptr %v.m");
        cases.add(from, format!("{stored}\nload i{from}, ptr %v.m"));
        for op in ["sitofp", "uitofp"] {
            cases.add(32, format!("%v.f = {op} i{from} {x} to float\nbitcast float %v.f to i32"));
        }
    }
    cases.check();
}

#[test]
fn integer_intrinsics() {
    let mut cases = Cases::default();
    for bits in WIDTHS.into_iter().chain(WIDE_WIDTHS) {
        let ty = format!("i{bits}");
        for x in integers(bits) {
            for name in
                ["ctpop", "bitreverse"].iter().chain(&["bswap"][..usize::from(bits % 16 == 0)])
            {
                cases.add(bits, format!("call {ty} @llvm.{name}({ty} {x})"));
            }
            for name in ["abs", "ctlz", "cttz"] {
                cases.add(bits, format!("call {ty} @llvm.{name}({ty} {x}, i1 false)"));
            }
        }
        for (x, y) in pairs(bits) {
            let operands = format!("{ty} {x}, {ty} {y}");
            for name in ["smin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"] {
                cases.add(bits, format!("call {ty} @llvm.{name}({operands})"));
            }
            for name in ["scmp", "ucmp"] {
                cases.add(3, format!("call i3 @llvm.{name}({operands})"));
            }
            for name in ["fshl", "fshr"] {
                cases.add(
                    bits,
                    format!("call {ty} @llvm.{name}({operands}, {ty} {})", x / 3 + y / 2),
                );
            }
            for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
                let call =
                    format!("%v.r = call {{{ty}, i1}} @llvm.{name}.with.overflow({operands})");
                cases.add(bits, format!("{call}\nextractvalue {{{ty}, i1}} %v.r, 0"));
                cases.add(1, format!("{call}\nextractvalue {{{ty}, i1}} %v.r, 1"));
            }
        }
    }
    cases.check();
}

#[test]
fn float_comparisons_classes_and_saturation() {
    let mut cases = Cases::default();
    for x in FLOATS {
        let relations = ["eq", "ne", "lt", "le", "gt", "ge"];
        let predicates = relations.iter().flat_map(|name| [format!("o{name}"), format!("u{name}")]);
        for predicate in predicates.chain(["ord".into(), "uno".into()]) {
            FLOATS.iter().for_each(|y| cases.add(1, format!("fcmp {predicate} float {x}, {y}")));
        }
        for class in 0..10 {
            cases.add(1, format!("call i1 @llvm.is.fpclass(float {x}, i32 {})", 1 << class));
        }
        for name in ["minimum", "maximum", "minimumnum", "maximumnum"] {
            for y in FLOATS {
                // The class tells the zeros apart, but not the NaNs.
                let result = format!("%v.f = call float @llvm.{name}(float {x}, float {y})");
                for class in [0x3, 0x3c, 0x60, 0x108] {
                    let test = format!("call i1 @llvm.is.fpclass(float %v.f, i32 {class})");
                    cases.add(1, format!("{result}\n{test}"));
                }
            }
        }
        for bits in WIDTHS.into_iter().chain(WIDE_WIDTHS) {
            cases.add(bits, format!("call i{bits} @llvm.fptosi.sat(float {x})"));
            cases.add(bits, format!("call i{bits} @llvm.fptoui.sat(float {x})"));
        }
    }
    cases.check();
}

#[test]
fn vectors_and_aggregates() {
    let mut cases = Cases::default();
    let five = "<5 x i8> <i8 1, i8 -2, i8 3, i8 4, i8 5>";
    let four = "<4 x i8> <i8 9, i8 -8, i8 7, i8 6>";
    for name in ["add", "mul", "and", "or", "xor", "smin", "umax"] {
        cases.add(8, format!("call i8 @llvm.vector.reduce.{name}({five})"));
    }
    cases.add(40, format!("%v.a = add {five}, splat (i8 7)\nbitcast <5 x i8> %v.a to i40"));
    cases.add(4, format!("%v.c = icmp sgt {four}, splat (i8 6)\nbitcast <4 x i1> %v.c to i4"));
    cases.add(
        32,
        format!(
            "%v.c = bitcast i4 5 to <4 x i1>
             %v.a = select <4 x i1> %v.c, {four}, <4 x i8> zeroinitializer
             bitcast <4 x i8> %v.a to i32"
        ),
    );
    cases.add(
        24,
        format!(
            "%v.a = shufflevector {five}, <5 x i8> splat (i8 6), <3 x i32> <i32 4, i32 7, i32 1>
             %v.b = insertelement <3 x i8> %v.a, i8 77, i32 1
             bitcast <3 x i8> %v.b to i24"
        ),
    );
    let three = "%v.a = bitcast i96 u0x123456789abcdef011223344 to <3 x i32>";
    cases.add(32, format!("{three}\nextractelement <3 x i32> %v.a, i32 2"));
    let odd = "<3 x i5> <i5 1, i5 -2, i5 11>";
    cases.add(15, format!("bitcast {odd} to i15"));
    let stored = format!("%v.m = alloca <3 x i5>\nstore {odd}, ptr %v.m");
    cases.add(
        5,
        format!("{stored}\n%v.a = load <3 x i5>, ptr %v.m\nextractelement <3 x i5> %v.a, i8 1"),
    );
    let wide = "<2 x i128> <i128 -7, i128 5>";
    cases.add(
        128,
        format!(
            "%v.a = udiv {wide}, splat (i128 3)\ncall i128 @llvm.vector.reduce.add(<2 x i128> %v.a)"
        ),
    );
    cases.add(
        32,
        format!("%v.a = bitcast {wide} to <8 x i32>\nextractelement <8 x i32> %v.a, i8 4"),
    );
    for (bits, ty, call) in [
        (32, "<4 x i8>", format!("reverse({four})")),
        (16, "<2 x i8>", format!("extract({four}, i64 2)")),
        (32, "<4 x i8>", format!("insert({four}, <2 x i8> <i8 1, i8 2>, i64 2)")),
        (64, "<8 x i8>", format!("interleave2({four}, <4 x i8> splat (i8 1))")),
    ] {
        cases.add(
            bits,
            format!("%v.a = call {ty} @llvm.vector.{call}\nbitcast {ty} %v.a to i{bits}"),
        );
    }
    let nested = "{i8, [2 x {i16, i32}], i64}";
    cases.add(
        32,
        format!(
            "%v.a = insertvalue {nested} zeroinitializer, {{i16, i32}} {{i16 3, i32 4}}, 1, 1
             %v.m = alloca {nested}
             store {nested} %v.a, ptr %v.m
             %v.g = getelementptr {nested}, ptr %v.m, i32 0, i32 1, i32 1, i32 1
             load i32, ptr %v.g"
        ),
    );
    cases.check();
}
