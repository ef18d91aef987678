"""The debugger's console, over a pipe and in a terminal, and `--trace`."""

import os
import pty
import select
import subprocess
from pathlib import Path

import pytest
from client import COMMAND, run, script
from debugged import BLUR, BLUR_ARGUMENTS, SORT, assert_in_order, debug

SHAPES = """typedef struct { float2 at; char tag[3]; global int *next; } Node;
constant short table[3] = {-1, 2, 3};
int twice(int value) {
    int result = 2 * value;
    return result;
}
kernel void k(global int *out, int n) {
    local int tile[64];
    int i = get_global_id(0), l = get_local_id(0);
    Node node = {(float2)(i, 0.5f), {1, 2, 3}, out + 2};
    Node *p = &node;
    tile[l] = twice(i);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i % 2) {
        uchar i = 255;
        n += i + table[0];
    }
    out[i] = tile[63 - l] + n;
}
"""
LAUNCH = ["k.cl", "--global=128", "--local=64", "--arg=out=zeros:128", "--arg=n=7"]


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    (tmp_path / "k.cl").write_text(SHAPES)
    (tmp_path / "blur.comp").write_text(BLUR)
    return tmp_path


def test_the_bug_in_a_sort_is_traced_to_its_scan() -> None:
    output = debug(
        ["exec", "--debug", "--", *SORT],
        "break scatter; run; print counts[0]@3; delete; break 29 if step == 1; run; lanes before;"
        " print sums[0]; delete; continue",
    )
    # The first work-item has two keys of digit 0, so the second's should start at 2.
    assert_in_order(
        output,
        "scatter (keys = global keys + 0 (of 256 bytes)",
        "counts[0]@3 = {0, 0,",
        "Breakpoint 2, work-item 0 in group 0 of `scan`",
        "lane  1, item 1: before = 0\n",
        "sums[0] = 2\n",
        "wrong\nThe program has ended, with status 0.",
    )


def test_the_bug_in_a_shader_shows_in_its_call(folder: Path) -> None:
    output = debug(
        ["debug", "blur.comp", *BLUR_ARGUMENTS],
        "item 7; break mean; run; bt; up; print pixels; print origin.yx; print gl_WorkGroupSize;"
        " watch result.blurred[x]; continue",
        folder,
    )
    assert_in_order(
        output,
        "#0  mean (sum = 13.0, count = 3) at blur.comp:6\n#1  main () at blur.comp:13\n",
        "pixels = {0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0}\n",
        "origin.yx = {2.0, 1.0}\ngl_WorkGroupSize = {8, 1, 1}\n",
        "Old value = 0.0\nNew value = 4.3333335\nBy work-item 7",
    )


EXPRESSIONS = {
    "node": "{at = {70.0, 0.5}, tag = {1, 2, 3}, next = global out + 8 (of 512 bytes)}",
    "p": "private node + 0 (of 24 bytes)",
    "&tile[2] + 1": "local tile + 12 (of 256 bytes)",
    "table + 0": "constant table + 0 (of 6 bytes)",
    "p->at.s10 * 2": "{1.0, 140.0}",
    "(*p).tag[1] << 30": "-2147483648",
    "-1 < 1u": "0",
    "table[0] / 2 + 7 % 4 * 1.5f": "4.5",
    "(uchar)(i * 4) == 24 && !0 ? sizeof(node) : out[1000]": "24",
    "p->next - out": "2",
    "tile[1]@2": "{130, 132}",
    "get_group_id(0) + 0xf + 010": "24",
    "p->at > 1": "{-1, 0}",
    "sizeof(Node) + sizeof(unsigned short) + sizeof(float3)": "42",
    "(unsigned)-1": "4294967295",
    "((global uchar *)out)[3] + 'a'": "97",
    "((Node *)(void *)p)->tag[2]": "3",
    "(i) - 1": "69",
    "p != NULL && (bool)i": "1",
}


def test_print_takes_c_expressions(folder: Path) -> None:
    prints = "".join(f"; print {expression}" for expression in EXPRESSIONS)
    output = debug(["debug", *LAUNCH], f"break 18 if i == 70; run{prints}", folder)
    assert_in_order(output, *(f"{text} = {value}\n" for text, value in EXPRESSIONS.items()))


BRANCHES = """enum Colour { RED, BLUE = 6 };
kernel void k(global int *out, int x) {
    if (x == 1)
        out[0] = 1;
    enum Colour colour = BLUE;
    for (int j = 0; j < 3; j++) out[1] += j;
}
"""


def test_only_what_runs_is_stopped_at_and_each_round_of_a_line_is(folder: Path) -> None:
    (folder / "k.cl").write_text(BRANCHES)
    launch = ["debug", "k.cl", "--global=1", "--arg=out=zeros:2", "--arg=x=2"]
    output = debug(
        launch, "break 4; break 6 if out[1] == 1; run; print j; p colour == BLUE", folder
    )
    assert_in_order(output, "Breakpoint 2, ", "j = 2\n", "colour == BLUE = 1\n")
    assert "Breakpoint 1, " not in output


SCOPES = """#version 450
layout(binding = 0) buffer Data { int data[]; };
void main() {
    int x = 1;
    mat2 m = mat2(x);
    {
        int x = 2;
        data[0] = x;
    }
    data[1] = 7;
}
"""


def test_a_shader_has_its_own_scopes_and_operators(folder: Path) -> None:
    (folder / "k.comp").write_text(SCOPES)
    output = debug(
        ["debug", "k.comp", "--groups=1", "--arg=data=zeros:2"],
        "break 8; break 10; run; print x; continue; print x; print m[0] == m[1]; print m * 2.0",
        folder,
    )
    assert_in_order(output, "\nx = 2\n", "\nx = 1\n", "m[1] = false\n", "is not a number")


def test_a_second_process_runs_on_beside_the_debugged_one() -> None:
    launch = "kernel_of = cl.Program(context, 'kernel void k() {}').build().k\n"
    launch += "kernel_of(queue, (1,), None).wait()\n"
    child = script(launch + "print('child done')")
    parent = script(f"{launch}import subprocess\nsubprocess.run({child!r}, check=True)")
    output = debug(["exec", "--debug", "--", *parent], "run")
    assert "runs without the debugger" in output
    assert_in_order(output, "child done", "with status 0")


def test_an_endless_kernel_ends_with_its_debugger(folder: Path) -> None:
    (folder / "k.cl").write_text("kernel void k(int n) {\n while (n) n |= 1;\n}")
    command = [str(COMMAND), "debug", "k.cl", "--global=1", "--arg=n=2"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as debugger:
        assert debugger.stdin and debugger.stdout
        print("start\ncontinue", file=debugger.stdin, flush=True)
        assert "work-item 0" in debugger.stdout.readline()
        debugger.kill()
        # The program shares this pipe, so it only closes once that is gone too.
        debugger.communicate(timeout=120)


def test_steps_go_through_calls_and_barriers_with_one_work_item(folder: Path) -> None:
    output = debug(
        ["debug", *LAUNCH],
        "break 12; run; item 33; step; next; print result; finish; next; next; print tile[0];"
        " next; next; lanes i; next; print i; item 2; next; next; next",
        folder,
    )
    assert_in_order(
        output,
        "work-item 33 in group 0",
        "twice (value = 33) at k.cl:4",
        "result = 66\n",
        "k.cl:12\n",
        "13        barrier(CLK_LOCAL_MEM_FENCE);\n14        if (i % 2) {\n",
        "16            n += i + table[0];\n",
        "(inactive, after line 14)\nlane  1, item 33: i = 255\n",
        "18 ",
        "i = 33\n",
        "work-item 2, which has ended,",
    )


@pytest.mark.parametrize(
    ("check", "line", "item"), [("bounds", "x[i + 1] = 1;", 3), ("race", "x[i / 2] = 1;", 1)]
)
def test_a_report_stops_the_kernel(folder: Path, check: str, line: str, item: int) -> None:
    source = f"kernel void k(global int *x) {{\n int i = get_global_id(0);\n {line}\n}}"
    (folder / "k.cl").write_text(source)
    launch = ["debug", "k.cl", "--global=4", "--arg=x=zeros:4", f"--check={check}"]
    output = debug(launch, "run; print i; continue", folder)
    assert_in_order(output, "trefoil: ", "Stopped by the report", f"i = {item}\n", "with status 1")


def test_a_wrong_command_is_explained_and_the_rest_go_on(folder: Path) -> None:
    commands = {
        "print i": "is not running",
        "break 2": "line 2 is in no function",
        "break nowhere": "a function `nowhere`",
        "break 9 if i +": "is not complete",
        "item 128": "no such work-item",
        "frobnicate": "is no command",
        "break 7": "Breakpoint 1 at k.cl:9",
        "run": "Breakpoint 1, ",
        "print node": "no `node` here",
        "print out[128]": "cannot read 4 bytes at global out + 512",
        "print n / 0": "division by zero",
        "print n.x": "`int` has no member `x`",
        "watch n + 1": "only what is in memory",
        "list": "=>   9      int i",
    }
    assert_in_order(debug(["debug", *LAUNCH], "; ".join(commands), folder), *commands.values())


def test_a_terminal_has_history_and_ctrl_c_pauses_an_endless_kernel(folder: Path) -> None:
    (folder / "k.cl").write_text("kernel void k(int n) {\n while (n) n |= 1;\n}")
    process, terminal = pty.fork()
    if process == 0:
        os.chdir(folder)
        os.environ["TERM"] = "xterm"
        os.execv(COMMAND, [str(COMMAND), "debug", "k.cl", "--global=1", "--arg=n=2"])

    def answer(keys: bytes, *awaited: bytes) -> None:
        os.write(terminal, keys)
        seen = b""
        for text in awaited:
            while text not in seen:
                assert select.select([terminal], [], [], 60)[0], seen
                seen += os.read(terminal, 4096)
            seen = seen.split(text, 1)[1]

    answer(b"", b"(trefoil) ")
    answer(b"start\r", b"while (n)", b"(trefoil) ")
    answer(b"print n\r", b"n = 2", b"(trefoil) ")
    answer(b"watch n\r", b"Watchpoint 1", b"(trefoil) ")
    answer(b"continue\r", b"New value = 3", b"(trefoil) ")
    # Enter alone goes on again, and this time nothing stops the kernel.
    answer(b"\r", b"\n")
    assert not select.select([terminal], [], [], 0.5)[0] or b"(" not in os.read(terminal, 4096)
    answer(b"\x03", b"Paused in work-item 0", b"(trefoil) ")
    answer(b"\x1b[A" * 3 + b"\r", b"n = 3", b"(trefoil) ")
    os.write(terminal, b"quit\r")
    assert os.waitpid(process, 0)[1] == 0


def test_a_trace_has_the_lines_and_assignments_of_one_work_item(folder: Path) -> None:
    done = subprocess.run(
        [COMMAND, "run", *LAUNCH, "--trace=65"],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
    )
    assert_in_order(
        " ".join(done.stdout.split()),
        "k(out = global out + 0 (of 512 bytes), n = 7) k.cl:9: int i",
        "i = 65 l = 1 k.cl:10:",
        "at = {65.0, 0.5}",
        "twice(value = 65) k.cl:4: int result = 2 * value; result = 130 k.cl:5:",
        "tile[1] = 130",
        "n = 261",
        "out[65] = 513",
    )
    assert done.stdout.count("twice(value") == 1
    refused = run(COMMAND, "run", folder / "k.cl", *LAUNCH[1:], "--trace=128")
    assert refused.returncode == 2
    assert "are 0 to 127, not 128" in refused.stderr


# A kernel with `uint small = 0xffffffff; Pair pair = {1, -1};` in a block of its own.
DESCRIBED = """
    OpCapability Kernel
    %d = OpExtInstImport "{set}"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    %file = OpString "k.cl"
    %s_uint = OpString "uint"
    %s_int = OpString "int"
    %s_pair = OpString "pair"
    %s_first = OpString "first"
    %s_second = OpString "second"
    %s_small = OpString "small"
    OpName %pair "named"
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %int = OpTypeInt 32 0
    %struct = OpTypeStruct %int %int
    %pointer = OpTypePointer Function %struct
    {constants}
    %ones = OpConstant %int 4294967295
    %both = OpConstantComposite %struct %1 %ones
    %t_uint = OpExtInst %void %d 2 %s_uint %32 {n}6
    %t_int = OpExtInst %void %d 2 %s_int %32 {n}4
    %first = OpExtInst %void %d 11 %s_first %t_uint %file {n}1 {n}1 {parent} %0 %32 {n}0
    %second = OpExtInst %void %d 11 %s_second %t_int %file {n}1 {n}1 {parent} %32 %32 {n}0
    %Pair = OpExtInst %void %d 10 %s_pair {n}1 %file {n}1 {n}1 %file %s_pair %64 {n}0 %first %second
    %v_pair = OpExtInst %void %d 26 %s_pair %Pair %file {n}2 {n}1 %file {n}0
    %v_small = OpExtInst %void %d 26 %s_small %t_uint %file {n}2 {n}1 %file {n}0
    %k = OpFunction %void None %fn
    %entry = OpLabel
    %pair = OpVariable %pointer Function
    OpLine %file 2 1
    {declarations}
    OpStore %pair %both
    OpLine %file 4 1
    OpReturn
    OpFunctionEnd
"""
DECLARATIONS = """
    %declared = OpExtInst %void %d 28 %v_pair %pair %file
    %valued = OpExtInst %void %d 29 %v_small %ones %file
"""


@pytest.mark.parametrize(
    ("instruction_set", "declarations", "expected"),
    [
        ("OpenCL.DebugInfo.100", DECLARATIONS, "pair = {first = 1, second = -1}"),
        ("NonSemantic.Shader.DebugInfo.100", DECLARATIONS, "small = 4294967295"),
        ("NonSemantic.Shader.DebugInfo.200", DECLARATIONS, "pair = {first = 1, second = -1}"),
        ("OpenCL.DebugInfo.100", "", "named = {m0 = 1, m1 = -1}"),
    ],
)
def test_spirv_names_its_variables_in_any_of_three_ways(
    folder: Path, instruction_set: str, declarations: str, expected: str
) -> None:
    has_literals = instruction_set.startswith("OpenCL")
    constants = (f"%{value} = OpConstant %int {value}" for value in (0, 1, 2, 4, 6, 32, 64))
    text = DESCRIBED.format(
        set=instruction_set,
        n="!" if has_literals else "%",
        parent="%file" if has_literals else "",
        constants="\n".join(constants),
        declarations=declarations,
    )
    (folder / "k.spvasm").write_text(text.replace("%", "%id"))
    output = debug(["debug", "k.spvasm", "--global=1"], "break 4; run; info locals", folder)
    assert expected in output
