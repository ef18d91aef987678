//! GLSL: its errors, its interfaces, and its values in files. `cl-tests/glsl` has its meaning.

use crate::harness::{Folder, in_repository, trefoil};

const SCALE: &str = "#version 450
layout(local_size_x_id = 7) in;
struct Point { vec3 at; uint id; };
layout(set = 1, binding = 2) buffer Cloud { Point points[]; } cloud;
layout(push_constant, row_major) uniform Push { mat2 unused; float by; };
void main() { cloud.points[gl_GlobalInvocationID.x].at *= by; }
";

fn refused(name: &str, text: &str, message: &str) {
    Folder::with(&[(name, text)]).fails(&format!("compile {name}"), 1, message);
}

#[test]
fn the_interface_has_each_binding_with_its_layout() {
    let printed =
        Folder::with(&[("s.comp", SCALE)]).succeeds("compile s.comp --emit interface --spec 7=8");
    let expected = "interface 1
compute shader main [local_size=8x1x1]
constant 7: uint = 8
buffer cloud: Cloud [set=1, binding=2, size=0]
    points: Point[] [offset=0, stride=16]
        at: vec3 [offset=0]
        id: uint [offset=12]
push_constant Push: Push [size=20]
    unused: mat2 [offset=0, matrix_stride=8, row_major, unused]
    by: float [offset=16]
";
    assert_eq!(printed, expected);
}

#[test]
fn values_go_by_binding_member_or_descriptor_and_through_files() {
    let folder = Folder::with(&[("s.comp", SCALE)]);
    let run = "run s.comp --groups 1 --spec 7=2 --arg by=2";
    let printed = folder.succeeds(&format!(
        "{run} --arg 1.2=iota:2 --arg points[1].id=9 --print cloud --save points.at=at.npy --save Cloud=all.bin"
    ));
    assert_eq!(printed, "cloud = {at: (0.0, 2.0, 4.0), id: 3}, {at: (8.0, 10.0, 12.0), id: 9}\n");
    for value in ["cloud.at=at.npy", "cloud=all.bin"] {
        let printed = folder.succeeds(&format!("{run} --arg {value} --print points[1].at"));
        assert_eq!(printed, "points[1].at = (16.0, 20.0, 24.0)\n");
    }
}

#[test]
fn wrong_values_are_named() {
    let folder = Folder::with(&[("s.comp", SCALE)]);
    for (flags, message) in [
        (
            "",
            "buffer cloud: Cloud [set=1, binding=2, size=0]\n        points: Point[]\n    push_constant",
        ),
        ("--arg cloud=zeros:1 --arg unused=1,0,0,1", "Push [size=20]\n        by: float"),
        ("--arg clod=1", "no binding or member `clod`; it has:\n    buffer cloud"),
        ("--arg points.it=1", "Point has the members at, id"),
        ("--arg cloud=1,2,3", "it takes 4 numbers an element"),
        ("--arg by=1 --arg Push.by=2", "is given twice"),
        ("--arg by=x", "`x` is not a value of type float"),
        ("--arg cloud=zeros:99999999999999999", "cannot allocate"),
        ("--spec 3=1", "there is no specialisation constant `3`; the module has 7"),
        ("--spec 7=2000", "a work-group has 1 to 1024 invocations"),
        ("--arg cloud=zeros:1 --arg by=1 --save cloud=c.png", "name one member"),
    ] {
        folder.fails(&format!("run s.comp --global 1 {flags}"), 1, message);
    }
}

#[test]
fn an_error_has_its_file_line_and_caret() {
    let main = "// First.\r\n#version 450\r\n#include \"lib/a.glsl\"\r\nvoid main() {\r\n\tf(  1,nothing);\r\n}";
    let folder = Folder::with(&[("s.comp", main), ("lib/a.glsl", "#include \"b.glsl\"\n")]);
    folder.fails("compile s.comp", 1, "lib/a.glsl:1:1: error: `#include`");
    folder.write("lib/b.glsl", "\nvoid f(int a, int b) { a = 1.5; }");
    folder.fails("compile s.comp", 1, "lib/b.glsl:2:26: error: `assign`: cannot convert");
    folder.write("lib/b.glsl", "void f(int a, int b) {}");
    let quoted = "s.comp:5:8: error: `nothing`: undeclared identifier
    5 | \tf(  1,nothing);
      | \t      ^";
    folder.fails("compile s.comp", 1, quoted);
    folder.succeeds("compile s.comp -D nothing=2");
}

#[test]
fn an_opengl_shader_is_not_blamed_for_its_flavour() {
    let text = "#version 330\nuniform float x;\nout vec4 c;\nvoid main() { c = vec4(x, y); }";
    refused("s.frag", text, "error: s.frag:4:27: error: `y`: undeclared");
    let text = "#version 330\nuniform sampler2D sampler;\nvoid main() { y; }";
    refused("s.frag", text, "error: s.frag:3:15: error: `y`: undeclared");
}

#[test]
fn other_stages_and_versions_are_refused_by_name() {
    for (ending, stage) in [
        ("geom", "geometry"),
        ("tese", "tessellation evaluation"),
        ("mesh", "mesh"),
        ("rgen", "ray-tracing"),
    ] {
        refused(
            &format!("s.{ending}"),
            "#version 460\nvoid main() {}",
            &format!("{stage} shaders are not"),
        );
    }
    refused("s.glsl", "#version 450\nvoid main() {}", "its stage is not known");
    refused("s.frag", "\n#version 200\nvoid main() {}", "s.frag:2: error: `#version 200` is not");
}

#[test]
fn hostile_text_is_an_error() {
    refused("s.comp", "", "entry point");
    refused("s.comp", "#include \"s.comp\"\n", "includes nest more than");
    refused("s.comp", "void f() { f(); } void main() { f(); }", "Recursion");
    refused(
        "s.comp",
        &format!("void main() {{ int x = {}", "(".repeat(100_000)),
        "s.comp:1: error",
    );
    refused("s.comp", "void main() { \0 \u{fffd} }", "s.comp:1:");
}

#[test]
fn a_cached_shader_follows_its_includes_and_constants() {
    let text = "#version 450
        #include \"n.glsl\"
        layout(constant_id = 0) const int MORE = 0;
        buffer Result { int x; };
        void main() { x = N + MORE; }";
    let folder = Folder::with(&[("s.comp", text)]);
    for (number, more, sum) in [(1, 0, 1), (1, 0, 1), (1, 5, 6), (2, 5, 7)] {
        folder.write("n.glsl", format!("#define N {number}"));
        let run =
            format!("run s.comp --global 1 --arg x=0 --print x --cache kept --spec MORE={more}");
        assert_eq!(folder.succeeds(&run), format!("x = {sum}\n"));
    }
}

#[test]
fn a_picture_goes_out_and_comes_back_as_a_texture() {
    let draw = "#version 450
        layout(location = 0) out vec4 colour;
        layout(location = 1) out uint index;
        void main() {
            colour = vec4(floor(gl_FragCoord.xy) * 0.2, 2, 1);
            index = uint(gl_FragCoord.x) + 3 * uint(gl_FragCoord.y);
        }";
    let copy = "#version 430
        uniform sampler2D colours;
        uniform usampler2D indices;
        layout(rgba8) uniform image2D copy;
        void main() {
            vec4 colour = texelFetch(colours, ivec2(2, 1), 0);
            imageStore(copy, ivec2(0), vec4(colour.rgb, texelFetch(indices, ivec2(2, 1), 0).x / 255.0));
        }";
    let folder = Folder::with(&[("draw.frag", draw), ("copy.comp", copy)]);
    folder.succeeds("run draw.frag --global 3,2 --save colour=c.png --save index=i.npy");
    assert!(String::from_utf8_lossy(&folder.read("i.npy")).replace(' ', "").contains("(2,3,)"));
    let run = "run copy.comp --global 1 --arg colours=c.png --arg indices=i.npy --arg copy=zeros --print copy";
    assert_eq!(folder.succeeds(run), "copy = (102, 51, 255, 5)\n");
}

#[test]
fn a_shader_prints_and_is_profiled_by_line() {
    let text = "#version 450
#extension GL_EXT_debug_printf : require
void main() {
    debugPrintfEXT(\"%u of %v2f\", gl_GlobalInvocationID.x, vec2(0.5, 2));
}";
    let folder = Folder::with(&[("s.comp", text)]);
    let outcome = trefoil(folder.0.path(), "run s.comp --global 1 --profile");
    assert!(outcome.stdout.starts_with("0 of 0.500000,2.000000\n"), "{}", outcome.stdout);
    assert!(outcome.stdout.contains("debugPrintfEXT("), "{}", outcome.stdout);
}

#[test]
fn small_arrays_become_selects_on_a_target_that_asks() {
    let file = "cl-tests/glsl/language/indirect_arrays.comp";
    let folder = Folder::with(&[("t.toml", "version = 1\nselect_arrays = 6")]);
    let target = format!("--target {}/t.toml", folder.0.path().display());
    assert!(in_repository(&format!("compile {file} --check off")).contains("load_private"));
    assert!(!in_repository(&format!("compile {file} --check off {target}")).contains("_private"));
    in_repository(&format!("test {file} cl-tests/glsl/checks/beyond_arrays.comp {target}"));
}

#[test]
fn a_short_table_of_pointers_or_images_needs_no_lookup_of_objects() {
    for file in ["checks/oob_through_pointer_table.cl", "glsl/images/image_arrays.comp"] {
        let printed = in_repository(&format!("compile cl-tests/{file}"));
        assert!(printed.contains("store_global") && !printed.contains("find_object"), "{file}");
    }
}

#[test]
fn three_frontends_meet_in_the_ir_that_the_manual_shows() {
    let page = include_str!("../../../docs/three-frontends.md");
    let shown = page.split("```").find_map(|part| part.strip_prefix("nir\n")).unwrap();
    for ending in ["cl", "spv", "comp"] {
        let printed = in_repository(&format!("compile examples/gcd/gcd.{ending}"));
        let lines =
            printed.lines().skip_while(|&line| line != "b0:").take_while(|&line| line != "}");
        let body: String =
            lines.flat_map(|line| [line.split(" !").next().unwrap(), "\n"]).collect();
        assert_eq!(body, shown, "{ending}");
    }
}

#[test]
fn what_the_device_lacks_is_refused_at_its_line() {
    let text = "#version 460
        #extension GL_NV_shader_subgroup_partitioned : require
        buffer Result { uvec4 peers; };
        void main() { peers = subgroupPartitionNV(peers.x); }";
    refused("s.comp", text, "error: s.comp:4: error: OpGroupNonUniformPartition");
}

#[test]
fn a_volatile_member_is_read_each_time() {
    let text = "#version 450
        buffer Flags { volatile uvec2 ready; };
        void main() { while (ready.x == 0) {} }";
    assert!(Folder::with(&[("s.comp", text)]).succeeds("compile s.comp").contains("volatile"));
}

#[test]
fn a_report_points_at_the_statement_in_an_included_file() {
    let main = "#version 450\nbuffer B { int x[]; };\n#include \"f.glsl\"\nvoid main() { f(); }";
    let folder = Folder::with(&[("s.comp", main), ("f.glsl", "void f() {\n    x[1] = 2;\n}")]);
    folder.fails("run s.comp --global 1 --arg x=0", 1, "trefoil: oob-write: f.glsl:2:5:");
}
