"""`trefoil test` on a user's project. Most tests also plant a fault, which has to be found."""

import shutil
import struct
import zlib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from client import to_spirv
from command import Folder

ROOT = Path(__file__).parents[3]
TWICE = "kernel void k(global int *x) {\n    x[get_global_id(0)] *= 2;\n}"
LAUNCH = "[[launch]]\nglobal = [2]\nargs.x = [1, -2]\n"
QUICK = "test . --engine sim"


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def with_header(header, source=TWICE, version=2):
    return f"/* trefoil-test {version}\n{header}\n*/\n{source}"


def passes_until(folder, files, name, old, new, message):
    """The files pass, and fail with the message once `old` is `new` in one of them."""
    folder.write(files)
    folder.succeeds(QUICK)
    assert old in files[name]
    folder.write({name: files[name].replace(old, new)})
    folder.fails(QUICK, message)


def grey_png(rows):
    def chunk(kind, data):
        checksum = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)

    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 0, 0, 0, 0)
    pixels = zlib.compress(b"".join(bytes([0, *row]) for row in rows))
    chunks = [chunk(b"IHDR", header), chunk(b"IDAT", pixels), chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def test_the_sort_project_passes_and_finds_planted_faults(folder):
    shutil.copytree(ROOT / "examples/sort-project", folder.path, dirs_exist_ok=True)
    assert folder.succeeds("test .").splitlines() == [
        "ok   ./kernels/sort.cl.test.toml",
        "ok   ./tests/stable.test.toml",
        "2 of 2 tests passed, each in up to 8 way(s); 1 source(s) have no header",
    ]
    source = (folder.path / "kernels/sort.cl").read_text()
    for old, new, message in [
        ("key]);\n    barrier(CLK_LOCAL_MEM_FENCE);", "key]);", "unexpected report: trefoil: race"),
        ("other < me", "other <= me", "launch 2 (`scan`): counts[0] is"),
        ("sorted[place] = item", "item.payload = 0, sorted[place] = item", "].payload is 0"),
    ]:
        folder.write({"kernels/sort.cl": source.replace(old, new)})
        said = folder.fails("test kernels/sort.cl --engine sim", message)
        assert said.count(message) == 1 and "in 6 of 6 way(s): llvm/nvidia/sim, " in said


def test_a_header_of_version_1_means_what_it_did(folder):
    header = """reference = "raise SystemExit(1)"
        [[launch]]
        global = [1]
        args.pairs = "pair.bin"
        args.x = "@x.bin"
        expect.pairs = "1 0 3 0"
        expect.x = "wanted.bin"
        [[launch]]
        global = [1]
        args = { pairs = "short:5,6", x = "7" }
        expect = { pairs = "5 7", x = "8" }"""
    source = """typedef struct { short a, b; } Pair;
        kernel void k(global Pair *pairs, global int *x) { pairs->b++; ++*x; }"""
    folder.write({"t.cl": with_header(header, source, 1), "pair.bin": struct.pack("2h", 1, 2)})
    folder.write({"@x.bin": struct.pack("i", 4), "wanted.bin": struct.pack("i", 5)})
    assert "1 of 1 tests passed, each in up to 12 way(s)" in folder.succeeds("test t.cl")


@pytest.mark.parametrize(
    ("version", "header", "message"),
    [
        (1, f"reference = 'x = x * 2'\n{LAUNCH}", "only evaluated in `trefoil-test 2`"),
        (1, f"check = 'all'\n{LAUNCH}", "`check` needs `trefoil-test 2`"),
        (2, f"{LAUNCH}reference = 'y = x * 2'", "the reference checks nothing"),
        (2, f"reference = 'y = x * 2'\n{LAUNCH}", "the reference checks nothing"),
        (2, f"{LAUNCH}reference = 'x = x * 3'", "x[0] is 2, expected 3 (2 of 2 differ)"),
        (2, f"{LAUNCH}reference = 'x = x[:1]'", "`x` holds 2 numbers, but 1 are expected"),
        (2, f'{LAUNCH}reference = "pass\\nx = y"', "line 2: NameError"),
        (2, f"{LAUNCH}reference = 'exit()'", "ended Python before it was done"),
        (2, f"buffers.y = '1'\n{LAUNCH}expect.x = '_ _'", "no launch uses the buffer `y`"),
        (2, "check = 'all'\n[[launch]]\nglobal = [1]\nargs.x = '@y'", "`[buffers]` has no `y`"),
        (2, f"check = 'racy'\n{LAUNCH}", "`racy` is not one of"),
        (2, f"check = 'all'\ntargets = ['gpu']\n{LAUNCH}", "`targets`: `gpu` is not one of"),
        (2, f"{LAUNCH}expect.x = 'iota:3'", "`x` has 2 elements, but 3 are expected"),
        (2, f"{LAUNCH}expect.x = 'halves.npy'", "0.5 is not a value of type int"),
        (2, f"{LAUNCH}expect.x = 'short.bin'", "`x` holds 8 bytes, but 4 are expected"),
    ],
)
def test_a_test_that_checks_less_than_it_seems_to_fails(folder, version, header, message):
    folder.write({"t.cl": with_header(header, version=version)})
    folder.write({"halves.npy": np.array([0.5, 1]), "short.bin": bytes(4)})
    folder.fails(QUICK, message)


@pytest.mark.parametrize(
    "store",
    [
        "flag[0] = 0",
        "flag.fill(0)",
        "flag[:1].sort()",
        "flag *= 2",
        "np.copyto(flag, 0)",
        "np.add.at(flag, [], 1)",
        "np.multiply(x, 0, out=flag)",
    ],
)
def test_a_store_that_changes_nothing_is_still_expected(folder, store):
    header = f'''[[launch]]
        global = [1]
        args = {{ x = [1], flag = [0] }}
        reference = "x = x * 2; {store}"'''
    source = "kernel void k(global int *x, global int *flag) { *x *= 2; *flag = 1; }"
    folder.write({"t.cl": f"/* trefoil-test 2\n{header}\n*/\n{source}"})
    folder.fails(QUICK, "flag[0] is 1, expected 0")


def test_a_reference_may_not_assign_a_word_that_two_buffers_share(folder):
    shader = """#version 450
        /* trefoil-test 2
        [[launch]]
        global = [1]
        args = { a.data = [1], b.data = [3] }
        reference = "data = data * 2"
        */
        layout(binding = 0) buffer A { float data[]; } a;
        layout(binding = 1) buffer B { float data[]; } b;
        void main() { a.data[0] = 99; b.data[0] *= 2; }"""
    folder.write({"t.comp": shader})
    folder.fails(QUICK, "`data` could be a.data or b.data")


def test_a_reference_without_python_fails(folder):
    folder.write({"t.cl": with_header(f"{LAUNCH}reference = 'x = x * 2'")})
    folder.succeeds(QUICK)
    done = folder.run(QUICK, python="./absent")
    assert done.returncode == 1 and "needs Python 3 with NumPy" in done.stdout


def test_a_reference_sees_structs_first_values_and_masks(folder):
    header = '''buffers.x = [1, 2]
        [[launch]]
        global = [2]
        args = { x = "@x", s.by = 3, s.more = 0.5, z = "zeros:2" }
        [[launch]]
        global = [2]
        args = { x = "@x", s = [5, 0.25], z = "zeros:2" }
        reference = """
x = undefined(initial["x"] * 3 * s["by"] * (g == 0), g == 1)
z = g + 1j * s["more"]"""'''
    source = """typedef struct { int by; float more; } S;
        kernel void k(global int *x, S s, global float2 *z) {
            int i = get_global_id(0); x[i] *= s.by; z[i] = (float2)(i, s.more); }"""
    files = {"t.cl": with_header(header, source)}
    passes_until(folder, files, "t.cl", "(i, s.more)", "(i, 0)", "z[0].s1 is 0.0, expected 0.25")


@pytest.mark.parametrize("wanted", ["wanted.npy", "wanted.bin", "wanted.png"])
def test_expected_values_come_from_files(folder, wanted):
    header = f"[[launch]]\nglobal = [2, 1]\nargs.x = [0.1, 0.5]\nexpect.x = '{wanted}'"
    files = {"t.cl": with_header(header, TWICE.replace("int", "float"))}
    files |= {"wanted.npy": np.array([0.2, 1]), "wanted.bin": struct.pack("2f", 0.2, 1)}
    files["wanted.png"] = grey_png([[51, 255]])
    passes_until(folder, files, "t.cl", "0.5]", "0.4]", "x[1] is ")


def test_expected_structs_come_from_a_structured_array(folder):
    header = "[[launch]]\nglobal = [1]\nargs.p = 'iota:2'\nexpect.p = 'wanted.npy'"
    source = "typedef struct { char a; float b; } P; kernel void k(global P *p) { p[1].b += 1; }"
    wanted = np.array([(1, 0), (4, 2)], [("b", "f8"), ("a", "i8")])
    files = {"t.cl": with_header(header, source), "wanted.npy": wanted}
    passes_until(folder, files, "t.cl", "+= 1", "+= 2", "p[1].b is 5.0, expected 4.0")


def test_images_are_chained_through_samplers(folder):
    header = """buffers.between = "r8:zeros"
        [[launch]]
        global = [2, 1]
        args = { from = "r8:given.png", how = "nearest unnormalized", to = "@between" }
        [[launch]]
        global = [2, 1]
        args = { from = "@between", how = "nearest unnormalized", to = "r8:zeros" }
        expect.to = "wanted.png"
        ulps = 1"""
    source = """kernel void k(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(to, at, read_imagef(from, how, at) / 2); }"""
    files = {"t.cl": with_header(header, source), "given.png": grey_png([[40, 200]])}
    files["wanted.png"] = grey_png([[10, 51]])
    passes_until(folder, files, "t.cl", "ulps = 1", "", "to[1] is level 50, expected level 51")


def test_shaders_are_chained(folder):
    def shader(declarations, statement):
        start = "#version 450\nlayout(local_size_x = 2) in;"
        main = f"void main() {{ uint i = gl_LocalInvocationIndex; {statement}; }}"
        return f"{start}\n{declarations}\n{main}"

    test = """version = 2
        buffers.numbers = [3, 4]
        [[launch]]
        source = "square.comp"
        global = [2]
        args.x = "@numbers"
        [[launch]]
        source = "copy.comp"
        global = [2]
        args = { From = "@numbers", to = "zeros:2" }
        reference = "to = initial['numbers'] ** 2 + 1" """
    blocks = """layout(binding = 0) buffer From { uint v[]; };
        layout(binding = 1) buffer To { uint to[]; };"""
    files = {
        "both.test.toml": test,
        "square.comp": shader("layout(binding = 0) buffer X { uint x[]; };", "x[i] *= x[i]"),
        "copy.comp": shader(blocks, "to[i] = v[i] + 1"),
    }
    passes_until(folder, files, "square.comp", "*=", "+=", "launch 2: to[0] is 7, expected 10")


def test_each_test_gets_its_own_printed_lines(folder):
    source = 'kernel void k(int n) { printf("%d of %d\\n", (int)get_global_id(0), n); }'
    header = '[[launch]]\nglobal = [2]\nargs.n = N\nprints = "1 of N\\n0 of N"'
    files = {f"{n}.cl": with_header(header.replace("N", str(n)), source) for n in range(4)}
    passes_until(folder, files, "2.cl", "0 of", "0 in", 'printed "0 of 2", expected "0 in 2"')


def test_modules_are_tested_through_a_file_beside_them(folder):
    module = """define spir_kernel void @k(ptr addrspace(1) %0) {
        store <2 x i32> <i32 2, i32 -4>, ptr addrspace(1) %0, align 4
        ret void }"""
    folder.write({"a b.spv": to_spirv(TWICE, ""), "k.ll": module})
    launch = "[[launch]]\nglobal = [2]\nargs.0 = 'int:1,-2'\nexpect.0 = [2, -4]"
    test = f"\ufeffversion = 2\n{launch}".replace("\n", "\r\n")
    folder.write({"a b.spv.test.toml": test, "k.ll.TEST.TOML": test})
    assert "2 of 2 tests passed" in folder.succeeds("test .")
    assert "1 of 1 tests passed" in folder.succeeds("test 'a b.spv'")
    folder.write({"k.ll.TEST.TOML": test.replace("version = 2", "version = 3")})
    folder.fails("test .", "of version 3")


def test_a_report_is_expected_by_its_line(folder):
    report = (
        "[[report]]\nclass = 'oob-read'\nline = 2\n[[report]]\nclass = 'oob-write'\nfile = 'k.cl'"
    )
    test = f"version = 2\n{LAUNCH.replace('[2]', '[3]')}{report}"
    files = {"k.cl": TWICE, "k.cl.test.toml": test}
    passes_until(folder, files, "k.cl.test.toml", "line = 2", "line = 1", "unexpected report")


def test_a_schedule_shows_a_result_that_depends_on_the_order(folder):
    header = "schedules = ['order', 'reverse']\n[[launch]]\nglobal = [2]\nlocal = [1]\n"
    source = "kernel void k(global int *x) { atomic_xchg(x, get_global_id(0)); }"
    folder.write({"t.cl": with_header(f"{header}args.x = 9\nexpect.x = 1", source)})
    folder.fails(f"{QUICK} --threads 1", "in 1 of 2 way(s): llvm/scalar32/sim/reverse\n")


def test_junit_is_xml_whatever_the_messages_hold(folder):
    broken = with_header(f'{LAUNCH}expect.x = "<\\u0001\\uFFFF&]]>\\" 1"')
    folder.write({'a<"&.cl': broken, "b.cl": with_header(f"{LAUNCH}expect.x = [2, -4]")})
    folder.fails(f"{QUICK} --junit out/results.xml", "1 of 2 tests passed")
    suite = ElementTree.parse(folder.path / "out/results.xml").find("testsuite")
    assert suite is not None
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    failed, passed = suite
    assert failed.get("name") == './a<"&.cl' and "&]]>" in failed.findtext("failure", "")
    assert passed.get("name") == "./b.cl" and len(passed) == 0


def test_what_would_go_unchecked_is_refused(folder):
    right = with_header(f"{LAUNCH}expect.x = [2, -4]")
    for text, message in [
        (right + "\n/* trefoil-test 2\n*/", "a second header"),
        (right + " //report: oob-read", "no oob-read was reported"),
        (right.replace("trefoil-test", "Trefoil-Test"), "the header is missing"),
        (with_header(f'check = "off"\n{LAUNCH}'), "expects no value or report"),
    ]:
        folder.write({"t.cl": text})
        folder.fails(QUICK, message)
