//! OpenCL C through clang: options, diagnostics, and what the host can ask of the result.

use trefoil_llvm::{Clang, Compiled, Error, Header, Source};
use trefoil_lower::{Options, Pass};
use trefoil_nir::{
    AluOp, ArgKind, Function, Inlining, Linkage, Module, Op, Qualifiers, Space, Type,
};

const EXTENSIONS: &[&str] = &[
    "cl_khr_fp64",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_program_scope_global_variables",
];

fn compile(text: &str, options: &str) -> Result<Compiled<Module>, Error> {
    let mut source = Source::new("test.cl", text.as_bytes());
    source.options = options;
    source.extensions = EXTENSIONS;
    source.headers = &[Header { name: "lib/seven.h", text: b"#define SEVEN 7" }];
    Clang::find()?.translate(&source)
}

fn module(text: &str) -> Module {
    compile(text, "-cl-std=CL3.0").unwrap().output
}

fn message(text: &str) -> String {
    compile(text, "").unwrap_err().to_string()
}

fn function<'m>(module: &'m Module, name: &str) -> &'m Function {
    module.functions.values().find(|func| func.name == name).unwrap()
}

#[test]
fn arguments_are_described() {
    let module = module(
        "typedef struct { char tag; float3 v; } pair;
         typedef uint4 quad;
         __attribute__((reqd_work_group_size(8, 2, 1))) __attribute__((vec_type_hint(uint4)))
         kernel void k(global const quad *restrict in, local volatile short *scratch, pair p,
                       uchar small) {}",
    );
    let kernel = module.kernel("k").unwrap();
    let summary = |index: usize| {
        let arg = &kernel.args[index];
        let element = arg.element.map(|element| element.to_string()).unwrap_or_default();
        (format!("{} {} {element}", arg.type_name, arg.name), arg.kind, arg.qualifiers)
    };
    let (plain, read_only) = (Qualifiers::empty(), Qualifiers::CONST | Qualifiers::RESTRICT);
    assert_eq!(summary(0), ("quad* in u32x4".into(), ArgKind::Pointer(Space::Global), read_only));
    assert_eq!(
        summary(1),
        ("short* scratch i16".into(), ArgKind::Pointer(Space::Local), Qualifiers::VOLATILE)
    );
    assert_eq!(summary(2), ("pair p ".into(), ArgKind::Struct { size: 32, align: 16 }, plain));
    assert_eq!(summary(3), ("uchar small u8".into(), ArgKind::Value(Type::B8), plain));
    assert_eq!(kernel.required_group_size, Some([8, 2, 1]));
    assert_eq!(kernel.attributes, "reqd_work_group_size(8,2,1) vec_type_hint(uint4)");
}

#[test]
fn initializers_become_bytes_and_relocations() {
    let module = module(
        "constant struct { char a; short b[2]; float c; } table = { 1, { 2, -1 }, 1.0f };
         constant short *constant second = &table.b[1];",
    );
    let [(table_id, table), (_, second)] = module.globals.iter().collect::<Vec<_>>()[..] else {
        panic!("two variables")
    };
    assert_eq!(table.initializer, [1, 0, 2, 0, 0xff, 0xff, 0, 0, 0, 0, 0x80, 0x3f]);
    let pointer = second.relocations[0];
    assert_eq!((pointer.offset, pointer.target, pointer.addend), (0, table_id, 4));
}

#[test]
fn linkage_and_noinline_follow_the_source() {
    let module = module(
        "int elsewhere(int);
         static int hidden(int x) { return elsewhere(x); }
         inline int shared(int x) { return hidden(x); }
         __attribute__((noinline)) int kept(int x) { return shared(x); }",
    );
    let marks = |name| (function(&module, name).linkage, function(&module, name).inlining);
    assert_eq!(marks("elsewhere"), (Linkage::Import, Inlining::Auto));
    assert_eq!(marks("hidden"), (Linkage::Internal, Inlining::Auto));
    assert_eq!(marks("shared"), (Linkage::Weak, Inlining::Auto));
    assert_eq!(marks("kept"), (Linkage::Export, Inlining::Never));
}

#[test]
fn instructions_know_their_place() {
    let module = module("void set(global int *p) {\n  *p = 1;\n}");
    let func = function(&module, "set");
    let store = func.insts().filter(|&inst| matches!(func.op(inst), Op::StoreDeref(_))).last();
    assert_eq!(module.describe(func.loc(store.unwrap())).unwrap(), "test.cl:2:6");
}

#[test]
fn options_headers_and_extensions_reach_the_preprocessor() {
    let text = "#include \"lib/seven.h\"
        #if defined(cl_khr_fp64) && !defined(cl_khr_fp16) && __OPENCL_C_VERSION__ == 120
        constant uchar sum = SEVEN + MORE;
        #endif";
    let module = compile(text, "-D MORE=2").unwrap().output;
    assert_eq!(module.globals.values().next().unwrap().initializer, [9]);
}

#[test]
fn warnings_are_returned_or_made_errors() {
    let text = "#warning careful\n";
    assert!(compile(text, "").unwrap().warnings.starts_with("test.cl:1:2: warning: careful"));
    assert_eq!(compile(text, "-w").unwrap().warnings, "");
    assert!(matches!(compile(text, "-Werror"), Err(Error::Compile(_))));
    assert!(matches!(compile(text, "-fast"), Err(Error::InvalidOption(_))));
}

#[test]
fn errors_name_cause_and_place() {
    assert!(message("\nkernel void k() { oops; }").starts_with("test.cl:2:19: error: use of"));
    let queued = "int __attribute__((overloadable)) ndrange_1D(int);\nvoid f() { ndrange_1D(1); }";
    assert_eq!(
        function(&module(queued), "f").unsupported.as_ref().unwrap().to_string(),
        "test.cl:2:12: error: `ndrange_1D` cannot be used: device-side queues are not supported"
    );
    assert!(compile("kernel void k(read_only image2d_depth_t image) {}", "").is_ok());
}

#[test]
fn a_long_long_literal_leaves_a_remainder_of_64_bits() {
    let mut module = module("ulong f(ulong x) { return x % 1000000007ULL; }");
    Pass::named("optimize").unwrap().run(&mut module, &Options::default()).unwrap();
    let func = function(&module, "f");
    assert_eq!(Vec::from_iter(func.insts().map(|inst| func.op(inst))), [Op::Alu(AluOp::URem)]);
}
