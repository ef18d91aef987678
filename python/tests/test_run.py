"""`trefoil.run`. NumPy gives the expected values."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import trefoil
from built import BUILD, EXAMPLES, ROOT, plain_environment
from pyopencl import cltypes

ADD = "kernel void add(global int *x, int by) { x[get_global_id(0)] += by; }"

PARTICLES = """
typedef struct { char tag; float3 at; short counts[3]; double mass; } Particle;
kernel void step(global Particle *all, Particle by) {
    global Particle *it = all + get_global_id(0);
    it->tag += by.tag, it->at += by.at, it->counts[2] += by.counts[0], it->mass *= by.mass;
}
"""


@pytest.fixture(autouse=True)
def built_command(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TREFOIL_COMMAND", str(BUILD / "trefoil"))
    monkeypatch.setenv("TREFOIL_CACHE", "off")


@pytest.mark.parametrize(
    "x",
    [
        np.arange(6, dtype=np.int32).reshape(2, 3),
        np.arange(6, dtype=np.int32).reshape(2, 3).T,
        np.arange(12, dtype=">i4")[::2],
    ],
    ids=["rows", "transposed", "strided big-endian"],
)
def test_an_array_comes_back_in_its_shape_and_type(x: np.ndarray) -> None:
    before = x.copy()
    result = trefoil.run(ADD, [x, np.int64(-3)], global_size=np.int64(6))
    np.testing.assert_array_equal(result[0], (before - 3).astype(x.dtype), strict=True)
    np.testing.assert_array_equal(x, before)
    assert result.reports == []


def test_every_kind_of_argument() -> None:
    source = """
    kernel void other() {}
    kernel void k(global float4 *out, float4 a, float4 b, float4 c, float2 z, local float4 *shared,
                  global int *absent, int flag, constant uchar *bytes, global int *count) {
        shared[get_local_id(0)] = a + b + c + z.y + flag + bytes[1] + (absent ? 0 : SEVEN);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0) - 10] = shared[1 - get_local_id(0)];
        if (atomic_inc(count) == 0) printf("%d groups\\n", (int)get_num_groups(0));
    }
    """
    arguments = {
        "out": np.zeros(4, cltypes.float4),
        "a": (1, 2, 3, 4.5),
        "b": np.array([10, 20, 30, 40], "f4"),
        "c": cltypes.make_float4(100, 200, 300, 400),
        "z": 1j,
        "shared": trefoil.Local(32),
        "absent": None,
        "flag": True,
        "bytes": b"\x00\x02",
        "count": [0],
    }
    launch: dict[str, Any] = {"groups": 2, "local_size": (2,), "offset": 10, "kernel": "k"}
    result = trefoil.run(source, arguments, defines={"SEVEN": 7}, check="all", **launch)
    assert result["out"].tolist() == [(122, 233, 344, 455.5)] * 4
    assert (result.outputs.keys(), result["count"][0]) == ({"out", "count"}, 4)
    assert (result.printed, result.reports) == ("2 groups\n", [])
    with pytest.raises(KeyError, match="`bytes` was not read back"):
        result["bytes"]


def test_floats_arrive_exactly() -> None:
    source = (
        "kernel void k(global double *x, float a, double b, float c) { x[0]=a; x[1]=b; x[2]=c; }"
    )
    values = [np.float32(0.1), 1e-310, -np.inf]
    result = trefoil.run(source, ["zeros:3", *values], global_size=1, outputs=[0])
    assert result[0].tolist() == values


@pytest.mark.parametrize("at", [("at", "f4", 3), ("at", cltypes.float3)], ids=["row", "cltypes"])
def test_structured_arrays_are_matched_by_name(at: Any) -> None:
    # Neither the order nor the padding is the kernel's.
    dtype = np.dtype([("mass", "f8"), ("tag", "i1"), ("counts", "i2", 3), at])
    given = np.zeros(2, dtype)
    given["mass"], given["tag"], given["counts"] = [2, 3], [5, 6], [[1, 2, 3], [4, 5, 6]]
    given["at"] = (1, 2, 3) if len(at) == 3 else (1, 2, 3, 0)
    result = trefoil.run(PARTICLES, {"all": given, "by": given[1]}, global_size=2)["all"]
    assert result.dtype == dtype
    assert (result["mass"].tolist(), result["tag"].tolist()) == ([6, 9], [11, 12])
    assert result["counts"].tolist() == [[1, 2, 7], [4, 5, 10]]
    assert list(result["at"][1])[:3] == [2, 4, 6]


def test_complex_and_bool_arrays() -> None:
    source = """kernel void k(global float2 *z, global uchar *flags) {
        size_t i = get_global_id(0);
        z[i].y = -z[i].y, flags[i] = !flags[i];
    }"""
    z, flags = np.array([1 + 2j, 3 - 4j], "c8"), np.array([True, False])
    result = trefoil.run(source, [z, flags], global_size=2)
    np.testing.assert_array_equal(result[0], z.conj(), strict=True)
    np.testing.assert_array_equal(result[1], ~flags, strict=True)


def test_a_kernel_with_images() -> None:
    source = """kernel void flip(read_only image2d_t from, write_only image2d_t to, sampler_t how) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(to, at, read_imagef(from, how, (int2)(2 - at.x, at.y)));
    }"""
    pixels = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    arguments = [pixels, trefoil.Image(np.zeros_like(pixels), "rgba8"), "nearest,clamp"]
    result = trefoil.run(source, arguments, global_size=(3, 2))
    np.testing.assert_array_equal(result[1], pixels[:, ::-1], strict=True)


def test_a_compute_shader_with_structs_an_image_and_a_constant() -> None:
    source = """#version 450
    layout(constant_id = 0) const bool DOUBLED = false;
    struct Item { uint id; vec3 at; };
    layout(binding = 0) buffer Items { Item items[]; };
    layout(binding = 1) uniform Params { float scale; bool on; } params;
    layout(binding = 2, r32f) uniform image2D picture;
    void main() {
        uint i = gl_GlobalInvocationID.x;
        if (params.on) items[i].at *= params.scale;
        imageStore(picture, ivec2(i, 0), vec4(items[i].id * (DOUBLED ? 2 : 1)));
    }"""
    items = np.array([(7, (1, 2, 3)), (8, (4, 5, 6))], [("id", "u4"), ("at", "f4", 3)])
    arguments = {
        "items": items,
        "params": {"scale": 0.5, "on": True},
        "picture": trefoil.Image(np.zeros((1, 2), np.float32)),
    }
    result = trefoil.run(source, arguments, global_size=2, constants={"DOUBLED": True})
    np.testing.assert_array_equal(result["items"]["at"], items["at"] / 2, strict=True)
    assert result["picture"].tolist() == [[14, 16]]


@pytest.mark.parametrize(
    "program",
    [
        EXAMPLES / "gcd/gcd.comp",
        str(EXAMPLES / "gcd/gcd.cl"),
        "\ufeff" + (EXAMPLES / "gcd/gcd.comp").read_text(),
        (EXAMPLES / "gcd/gcd.spv").read_bytes(),
        trefoil.Source((EXAMPLES / "gcd/gcd.spvasm").read_text(), "my gcd.spvasm"),
    ],
    ids=["path", "name", "text", "bytes", "source"],
)
def test_every_kind_of_program(program: Any) -> None:
    x = np.array([12, 18, 35, 48])
    result = trefoil.run(program, {"x": x.tolist(), "other": 30}, global_size=4)
    np.testing.assert_array_equal(result["x"], np.gcd(x, 30))


def test_texts_link_and_include(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("a b").mkdir()
    Path("here.h").write_text("int twice(int);")
    Path("a b/there.h").write_text("#define TWO 2")
    first = '#include "here.h"\nkernel void k(global int *x) { *x = twice(*x); }'
    second = '#include "there.h"\nint twice(int x) { return TWO * x; }'
    assert trefoil.run([first, second], [[21]], global_size=1, include="a b")[0] == [42]


def test_a_report_is_an_object(capsys: pytest.CaptureFixture[str]) -> None:
    result = trefoil.run(EXAMPLES / "blur.cl", {"in": [0] * 8, "out": [0] * 8}, global_size=8)
    first = min(result.reports, key=lambda report: report.work_item or ())
    assert (first.kind, first.kernel, first.work_item) == ("oob-read", "blur", (0, 0, 0))
    assert first.object == trefoil.MemoryObject("in", "global", 32, -4)
    assert (first.place.line, [caller.line for caller in first.place.callers]) == (5, [11])
    assert first.launch and first.launch.global_size == (8,)
    assert str(first).splitlines()[0] in capsys.readouterr().err

    racy = trefoil.Source("kernel void k(global int *x) {\n*x = get_global_id(0);\n}", "racy.cl")
    [race] = trefoil.run(racy, [[0]], global_size=2, check="race").reports
    assert race.other and race.other.writes
    assert (race.other.place.file, race.other.place.line) == ("racy.cl", 2)


@pytest.mark.parametrize(
    ("program", "arguments", "error", "message"),
    [
        ("kernel void k() {\n oops; }", [], trefoil.Error, r"(?<!/)source.cl:2:2: .*'oops'"),
        ("absent.cl", [], trefoil.Error, "absent.cl"),
        (ADD, [np.zeros(1), 1], trefoil.Error, "argument `x`"),
        (ADD, [[0], 1.5], trefoil.Error, "`1.5` is not a value of type int"),
        (ADD, {"x": [0]}, trefoil.Error, "needs a value for `by`"),
        (ADD, [[0], {1}], TypeError, "argument `1` cannot be made of set"),
        (ADD, [np.array([None]), 1], TypeError, "Python objects"),
        (ADD, [[0] * 100_000, 1], ValueError, "give a NumPy array"),
        (ADD, np.zeros(2), TypeError, "a dict or a list"),
        (ADD.encode(), [], ValueError, "not SPIR-V"),
        (trefoil.Source(ADD, "../add.cl"), [], ValueError, "needs a name such as"),
    ],
    ids=lambda value: value.__name__ if isinstance(value, type) else "",
)
def test_wrong_input(program: Any, arguments: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        trefoil.run(program, arguments, global_size=1)


def test_a_launch_that_is_stopped_raises() -> None:
    spin = "kernel void k(volatile global int *x) { while (*x == 0); }"
    with pytest.raises(trefoil.Error) as raised:
        trefoil.run(spin, ["zeros:1"], global_size=1, timeout=0.05)
    assert [report.kind for report in raised.value.reports] == ["timeout"]


def test_the_guide_runs(tmp_path: Path) -> None:
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    script, tests = blocks[:3], blocks[:1] + blocks[3:]
    (tmp_path / "script.py").write_text("\n".join(script))
    (tmp_path / "test_guide.py").write_text("\n".join(tests))
    environment = plain_environment() | {"TREFOIL_COMMAND": str(BUILD / "trefoil")}
    environment["PYTHONPATH"] = str(ROOT / "python")
    for words in [["script.py"], ["-m", "pytest", "-p", "trefoil.pytest_plugin"]]:
        printed = subprocess.check_output([sys.executable, *words], cwd=tmp_path, env=environment)
    assert b"4 passed" in printed
