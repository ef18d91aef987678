"""The structs, arrays and images of `trefoil run`, against NumPy's own files."""

import numpy as np
import pytest
from command import Folder
from pyopencl import cltypes

PARTICLES = """
typedef struct { char tag; long id; } Label;
typedef struct { float3 pos; float mass; Label label; short hits[2]; } Particle;
typedef struct { int n; float scale; } Settings;
kernel void k(global Particle *particles, Settings s) {
    global Particle *p = &particles[get_global_id(0)];
    p->pos *= s.scale;
    p->mass += s.n;
    p->label.id += p->label.tag;
    p->hits[1] = p->hits[0] + 1;
}"""
LABEL = [("id", ">i8"), ("tag", "i1")]
FIELDS = [("hits", "i2", 2), ("label", LABEL), ("mass", "f4"), ("pos", "f4", 3), ("note", "u1")]
RUN = "run k.cl --global 2"


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path)
    folder.write({"k.cl": PARTICLES})
    return folder


def test_members_are_given_and_printed_by_name(folder):
    printed = folder.succeeds(
        f"{RUN} --arg s.n=8 --arg s.scale=0.5 --arg particles.pos=2,4,6 --arg particles.mass=iota:2"
        " --arg particles[1].label=3,40 --print particles[1] --print particles.mass"
        " --print particles[0].pos"
    )
    assert printed.splitlines() == [
        "particles[1] = {pos: (1.0, 2.0, 3.0), mass: 9.0, label: {tag: 3, id: 43}, hits: [0, 1]}",
        "particles.mass = 8.0, 9.0",
        "particles[0].pos = (1.0, 2.0, 3.0)",
    ]


@pytest.mark.parametrize("align", [False, True])
def test_fields_are_matched_by_name_and_saved_as_they_came(folder, align):
    given = np.zeros((1, 2), np.dtype(FIELDS, align=align))
    given["pos"], given["mass"], given["note"] = [[1, 2, 3], [4, 5, 6]], [10, 20], [7, 9]
    given["label"], given["hits"] = [(100, -1), (200, 2)], [[5, 0], [6, 0]]
    settings = np.array((2.0, 3), [("scale", "f4"), ("n", "i4")])
    folder.write({"p.npy": given, "s.npy": settings})
    folder.succeeds(f"{RUN} --arg particles=p.npy --arg s=s.npy --save particles=out.npy")
    given["pos"] *= 2
    given["mass"] += 3
    given["label"]["id"], given["hits"] = [99, 202], [[5, 6], [6, 7]]
    saved = folder.load("out.npy")
    assert saved.dtype == given.dtype and np.array_equal(saved, given)


def test_structs_are_saved_as_a_structured_array(folder):
    saves = "--save particles=all.npy --save particles.pos=pos.npy --save particles=all.bin"
    folder.succeeds(f"{RUN} --arg particles=iota:2 --arg s=8,0.25 {saves}")
    saved = folder.load("all.npy")
    assert saved.dtype.names == ("pos", "mass", "label", "hits") and saved.itemsize == 48
    assert saved["mass"].tolist() == [11, 19] and saved["label"]["id"].tolist() == [9, 25]
    assert folder.load("pos.npy").tolist() == [[0, 0.25, 0.5], [2, 2.25, 2.5]]
    line = f"{RUN} --arg s=1,1 --print particles.mass --arg particles="
    for file in ["all.npy", "all.bin"]:
        assert folder.succeeds(line + file) == "particles.mass = 12.0, 20.0\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arg s.n=1 --arg particles=zeros:2", "needs a value for `scale`"),
        ("--arg s=1,2,3 --arg particles=zeros:2", "it takes 2 number(s), not 3"),
        ("--arg s=1,2 --arg particles.mas=1", "Particle has the members pos, mass, label, hits"),
        ("--arg s=1,2 --arg particles=zeros:2 --arg particles[2].mass=1", "needs 3 elements"),
        ("--arg s=1,2 --arg particles=zeros:2 --print particles[2]", "too short"),
        ("--arg s=short.npy --arg particles=zeros:2", "has no field `scale`; it has n"),
        ("--arg s=wide.npy --arg particles=zeros:2", "field `scale`: the file holds double"),
        ("--arg s=1,2 --arg particles=objects.npy", "Python objects"),
    ],
)
def test_wrong_structs_are_named(folder, flags, message):
    folder.write(
        {
            "short.npy": np.zeros(1, [("n", "i4")]),
            "wide.npy": np.zeros(1, [("n", "i4"), ("scale", "f8")]),
            "objects.npy": np.array([None]),
        }
    )
    folder.fails(f"{RUN} {flags}", message)


def test_a_union_stands_for_its_largest_member(folder):
    source = """typedef struct { union { uchar low; uint all; } u; bool flag; } T;
        kernel void k(global T *t) { t->u.all += 256; t->flag = !t->flag; }"""
    folder.write({"k.cl": source})
    line = "run k.cl --global 1 --arg t=7,false --print t --print t.u.low --save t=t.npy"
    assert folder.succeeds(line) == "t = {u: {all: 263}, flag: 1}\nt.u.low = 7\n"
    assert folder.load("t.npy").tolist() == [((263,), True)]


@pytest.mark.parametrize(
    ("declared", "statement", "given", "wanted"),
    [
        ("uchar", "*p = !*p", np.array([True, False]), [False, True]),
        ("bool", "*p = !*p", np.array([True, False]), [False, True]),
        ("float2", "*p = p->yx", np.array([[1 + 2j], [3j]], "c8"), [[2 + 1j], [3]]),
        ("Complex", "p->im = p->re", np.array([1 + 2j, 3j], ">c16"), [1 + 1j, 0]),
        ("int3", "*p = p->zyx", np.array([(1, 2, 3, 0)] * 2, cltypes.int3), [(3, 2, 1, 0)] * 2),
    ],
)
def test_an_array_is_saved_in_the_type_of_its_file(folder, declared, statement, given, wanted):
    source = f"""typedef struct {{ double re, im; }} Complex;
        kernel void k(global {declared} *p) {{ p += get_global_id(0); {statement}; }}"""
    folder.write({"k.cl": source, "p.npy": given})
    folder.succeeds(f"{RUN} --arg p=p.npy --save p=out.npy")
    saved = folder.load("out.npy")
    assert saved.dtype.str == given.dtype.str and saved.tolist() == wanted


def test_a_module_without_types_takes_those_of_the_file(folder):
    module = """define spir_kernel void @k(ptr addrspace(1) %p) {
        %second = getelementptr i8, ptr addrspace(1) %p, i64 4
        store float 2.5, ptr addrspace(1) %second
        ret void }"""
    folder.write({"k.ll": module, "p.npy": np.ones(1, [("n", "i4"), ("x", "f4")])})
    printed = folder.succeeds("run k.ll --global 1 --arg p=p.npy --print p")
    assert printed == "p = {n: 1, x: 2.5}\n"


def test_a_pointer_to_bytes_takes_a_structured_array_as_it_lies(folder):
    source = "kernel void k(global uchar *p) { p[4] = 9; }"
    folder.write({"k.cl": source, "p.npy": np.ones(1, [("x", "f4"), ("n", "i2")])})
    printed = folder.succeeds("run k.cl --global 1 --arg p=p.npy --print p")
    assert printed == "p = {x: 1.0, n: 9}\n"


def test_a_shader_takes_and_gives_structured_arrays(folder):
    shader = """#version 450
        struct Light { bool on; vec3 colour; };
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Lights { Light lights[]; };
        void main() { lights[1].colour = lights[0].colour; lights[1].on = true; }"""
    given = np.array([([1, 2, 3], False), (0, False)], [("colour", "f4", 3), ("on", "?")])
    folder.write({"s.comp": shader, "l.npy": given})
    folder.succeeds("run s.comp --global 1 --arg lights=l.npy --save lights=out.npy")
    given[1] = ([1, 2, 3], True)
    assert np.array_equal(folder.load("out.npy"), given)


def test_a_kernel_takes_images_and_samplers(folder):
    source = """kernel void k(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
        int x = get_global_id(0);
        uint4 texel = convert_uint4(100 * read_imagef(from, how, (float2)(x + 1, 0.5f)));
        write_imageui(to, (int2)(x, 0), texel); }"""
    folder.write({"k.cl": source, "from.npy": np.array([[1, 2]], "f4")})
    line = "run k.cl --global 2,1 --arg from=from.npy --arg to=zeros --print to --arg how="
    blended = folder.succeeds(line + "linear,unnormalized,clamp")
    assert blended == "to = (150, 0, 0, 100), (200, 0, 0, 100)\n"
    folder.fails(line + "repeat,unnormalized", "need normalized coordinates")
