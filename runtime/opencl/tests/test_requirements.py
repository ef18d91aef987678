"""What a source requires of the device: constructors, and the size of its sub-groups."""

from pathlib import Path

import numpy as np
import pytest
from frontend_runner import ENGINES, Runner

pytestmark = ENGINES


@pytest.mark.parametrize("size", [8, 64])
def test_a_required_sub_group_size_holds_in_callees(tmp_path: Path, engine: str, size: int) -> None:
    source = f"""
        __attribute__((noinline)) int4 look(void) {{
            return (int4)(get_max_sub_group_size(), sub_group_reduce_add(1), get_sub_group_id(),
                          get_num_sub_groups());
        }}
        kernel void other(global int4 *out) {{ *out = look(); }}
        __attribute__((intel_reqd_sub_group_size({size})))
        kernel void k(global int *out) {{ vstore4(look(), get_global_id(0), out); }}"""
    items = 68
    flags = f"--global={items}", f"--local={items}", "--check=all"
    out = np.zeros(4 * items, np.int32)
    found = Runner(tmp_path, engine).results({"k.cl": source}, *flags, out=out)
    groups = [range(first, min(first + size, items)) for first in range(0, items, size)]
    rows = [[size, len(it), number, len(groups)] for number, it in enumerate(groups) for _ in it]
    assert found == np.ravel(rows).tolist()


def test_objects_of_cxx_are_constructed_in_order(tmp_path: Path, engine: str) -> None:
    source = """
        struct Twice { int value; Twice(int half_of_it) : value(2 * half_of_it) {} };
        global Twice first(21);
        global Twice second(first.value);
        kernel void k(global int *out) { out[0] = first.value; out[1] = second.value; }"""
    out = np.zeros(2, np.int32)
    runner = Runner(tmp_path, engine)
    assert runner.results({"k.cl": source}, "--options=-cl-std=CLC++2021", out=out) == [42, 84]


def test_constructors_of_all_units_run_once_by_priority(tmp_path: Path, engine: str) -> None:
    def appends(digit: int, priority: int) -> str:
        return f"""__attribute__((constructor({priority})))
            static void append{digit}(void) {{ digits = 10 * digits + {digit}; }}"""

    files = {
        "a.cl": f"""global int digits = 9; {appends(3, 300)} {appends(1, 101)}
            kernel void k(global int *out) {{ out[get_global_id(0)] = digits; }}""",
        "b.cl": f"extern global int digits; {appends(2, 200)}",
    }
    flags = "--options=-cl-std=CL3.0", "--global=4", "--local=1"
    out = np.zeros(4, np.int32)
    assert Runner(tmp_path, engine).results(files, *flags, out=out) == [9123] * 4
