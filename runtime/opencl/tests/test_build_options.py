"""What the driver makes of build options, headers and the bytes of a source."""

import ctypes
from pathlib import Path

import pyopencl as cl
import pytest
from c_client import Scene
from client import ADD, COMMAND, build, download, refused, run, to_spirv, upload

STORE_X = "kernel void k(global int *out) { int a = 5; *out = X; }"


def built(context: cl.Context, source: str | bytes, options: str = "") -> cl._cl._Program:
    """PyOpenCL's own `build` would split the options and add some."""
    make = cl._cl._create_program_with_il if isinstance(source, bytes) else cl._cl._Program
    program = make(context, source)
    program._build(options.encode())
    return program


def stored(queue: cl.CommandQueue, program: cl._cl._Program) -> int:
    out = upload(queue.context, [0])
    cl.Kernel(program, "k")(queue, (1,), None, out)
    return download(queue, out)[0]


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ("-DX='a'", ord("a")),
        (r"-D X='\n'", 10),
        ("-DY='0' -D X=Y+' '", ord("0") + ord(" ")),
        ('-DX="1 + 2"', 3),
        ("-DX='1 + 2'", 3),
        ("-D 'X=a * 2'", 10),
        (r"-DX=sizeof(\"abc\")", 4),
        ("-DTWICE(x)=(2*(x)) -DTEXT(x)=#x -DX=TWICE(sizeof(TEXT(ab)))", 6),
        ("-DX=1 -Wall -Wextra -Wno-unused-variable -Wno-of-another-compiler -Werror", 1),
        ("-DX=__OPENCL_C_VERSION__ -cl-std=cl2.0 -O3 -cl-no-signed-zeroes", 200),
        ("-DX=int(2.5f) -cl-std=CLC++", 2),
    ],
)
def test_options_reach_the_source(queue: cl.CommandQueue, options: str, value: int) -> None:
    assert stored(queue, built(queue.context, STORE_X, options)) == value


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("o'neill", "-I {} -DY='a'"),
        ("two words", '-I "{}"'),
        ("two words", "-I '{}'"),
        ("lib", "-isystem {}"),
    ],
)
def test_folders_of_headers(queue: cl.CommandQueue, tmp_path: Path, name: str, option: str) -> None:
    (tmp_path / name).mkdir()
    (tmp_path / name / "x.h").write_text("#define X 7\n")
    source = f'#include "x.h"\n{STORE_X}'
    assert stored(queue, built(queue.context, source, option.format(tmp_path / name))) == 7


@pytest.mark.parametrize(
    "source",
    [
        "kernel void k(global int *out) { global short *halves = out; *halves = 1; }",
        "kernel void k(global int *out) { ulong at = out; global int *again = at; *again = 1; }",
        "one() { return 1; } kernel void k(global int *out) { const x = one(); *out = x; }",
        "int set(global int *p) { *p = 1; return; } kernel void k(global int *out) { set(out); }",
        "kernel void k(global int *out) { *out = 1; return 0; }",
    ],
)
def test_what_clang_once_warned_of_is_a_warning(queue: cl.CommandQueue, source: str) -> None:
    program = built(queue.context, source)
    assert "warning:" in program.get_build_info(queue.device, cl.program_build_info.LOG)
    assert stored(queue, program) == 1
    assert stored(queue, built(queue.context, source, "-w -Werror")) == 1
    with refused("BUILD_PROGRAM_FAILURE"):
        built(queue.context, source, "-Werror")


def test_options_of_spirv_are_checked(context: cl.Context) -> None:
    module = to_spirv(ADD, "")
    assert (
        built(context, module, "-cl-mad-enable -DX=1").get_info(cl.program_info.KERNEL_NAMES)
        == "add"
    )
    with refused("INVALID_BUILD_OPTIONS"):
        built(context, module, "-no-such-option")


@pytest.mark.parametrize("name", ["../../up/x.h", "lib/../x.h", "/no/such/folder/x.h"])
def test_an_embedded_header_has_any_name(queue: cl.CommandQueue, name: str) -> None:
    headers = [(name, "#define X Y + 2\n"), ("y.h", "#define Y 7\n")]
    source = f'#include "{name}"\n#include <y.h>\n{STORE_X}'
    program = cl._cl._Program(queue.context, source)
    program.compile(b"", None, [(n, cl._cl._Program(queue.context, text)) for n, text in headers])
    assert stored(queue, cl._cl._Program.link(queue.context, [program], b"", None)) == 9


def test_a_string_of_source_ends_at_its_terminator(c: Scene) -> None:
    text = ADD.encode() + b"\0\0left over\0\0"
    strings, lengths = (ctypes.c_char_p * 1)(text), (ctypes.c_size_t * 1)(len(text))
    handle = c.create("ProgramWithSource", c.context, 1, strings, lengths)
    program = cl._cl._Program.from_int_ptr(handle.value, False)
    program._build(b"-Werror")
    assert program.get_info(cl.program_info.KERNEL_NAMES) == "add"


@pytest.mark.parametrize(
    ("header", "option"),
    [
        ('#pragma GCC system_header\n#include "x.h"\n', "-I {}"),
        ('#include "x.h"\n', "-isystem {}"),
        ("", "-I {0} -include {0}/x.h"),
    ],
)
def test_the_cache_sees_every_header(tmp_path: Path, header: str, option: str) -> None:
    folder = tmp_path / "include"
    folder.mkdir()
    (folder / "lib.h").write_text(header)
    (tmp_path / "k.cl").write_text(f"#include <lib.h>\n{STORE_X}")
    flags = [f"--cache={tmp_path}/cache", f"--options={option.format(folder)}", "--global=1"]
    for value in 1, 2:
        (folder / "x.h").write_text(f"#define X {value}\n")
        done = run(COMMAND, "run", tmp_path / "k.cl", *flags, "--arg=out=0", "--print=out")
        assert done.stdout == f"out = {value}\n", done.stderr


def test_brackets_nest_as_deeply_as_clang_allows(queue: cl.CommandQueue) -> None:
    def nested(depth: int) -> str:
        return f"#define X {'(' * depth}7{')' * depth}\n{STORE_X}"

    assert stored(queue, built(queue.context, nested(2000))) == 7
    with refused("BUILD_PROGRAM_FAILURE") as caught:
        build(queue.context, nested(3000))
    assert "bracket nesting level exceeded" in str(caught.value)
