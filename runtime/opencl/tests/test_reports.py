"""Reports in a program that builds many sources and launches many kernels."""

import json
import re
from pathlib import Path
from typing import Any

import pytest
from client import run, script, to_spirv

STRAYS = """
    x = upload(context, [0] * 4)
    def launch(source, options="", index=9):
        only_kernel(context, source, options)(queue, (1,), None, x, np.int32(index)).wait()
    FIRST = "kernel void k(global int *x, int i) {\\n x[i] = N;\\n}"
    SECOND = FIRST.replace("= N", "= 2 * N")
"""
BOTH = STRAYS + "    launch(FIRST, '-DN=1'), launch(SECOND, '-DN=1')"


def reports_of(body: str, folder: Path, **variables: str) -> list[dict[str, Any]]:
    log = folder / "log"
    log.write_text("")
    done = run(*script(body), TREFOIL_REPORT_LOG=str(log), **variables)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_many_builds_of_one_source_report_once(tmp_path: Path) -> None:
    body = STRAYS + "    for n in range(3): launch(FIRST, f'-DN={n}'), launch(SECOND, f'-DN={n}')"
    first, second = reports_of(body, tmp_path)
    assert first["file"] == second["file"] == "<source>"
    assert first["program"] != second["program"]


@pytest.mark.parametrize("engine", ["sim", "jit"])
def test_a_report_says_which_launch_it_was(tmp_path: Path, engine: str) -> None:
    body = """
    kernel = only_kernel(context, ADD)
    for size in [4, 4, 6, 8]:
        kernel(queue, (size, 1), (2, 1), upload(context, [0] * 4), np.int32(1))
    queue.finish()
    """
    report = reports_of(body, tmp_path, TREFOIL_ENGINE=engine)[0]
    assert report["launch"] == {"number": 3, "global_size": [6, 1], "local_size": [2, 1]}


def test_kept_sources_can_be_opened_at_the_reported_line(tmp_path: Path) -> None:
    kept = tmp_path / "new" / "kept"
    body = BOTH + "\n    with refused('BUILD_PROGRAM_FAILURE'): build(context, 'not C')"
    reports = reports_of(body, tmp_path, TREFOIL_KEEP_SOURCES=str(kept))
    lines = [Path(it["file"]).read_text().splitlines()[it["line"] - 1] for it in reports]
    assert lines == [" x[i] = N;", " x[i] = 2 * N;"]
    assert [Path(it["file"]).name for it in reports] == [f"{it['program']}.cl" for it in reports]
    assert "not C" in [file.read_text() for file in kept.iterdir()]


def test_a_module_without_lines_is_kept_with_its_listing(tmp_path: Path) -> None:
    module = to_spirv("kernel void k(global int *x) { x[9] = 1; }", "")
    body = f"""
    cl.Program(context, {module!r}).build().k(queue, (1,), None, upload(context, [0])).wait()
    """
    [report] = reports_of(body, tmp_path, TREFOIL_KEEP_SOURCES=str(tmp_path))
    assert "store_deref" in Path(report["file"]).read_text().splitlines()[report["line"] - 1]
    assert "callers" not in report
    assert [file.read_bytes() for file in tmp_path.glob("*.spv")] == [module]


@pytest.mark.parametrize("keeps", [False, True])
def test_a_suggested_rule_silences_only_its_program(tmp_path: Path, keeps: bool) -> None:
    first, second = reports_of(BOTH, tmp_path)
    rules = tmp_path / "rules"
    variables = {"TREFOIL_SUPPRESS": str(rules), "TREFOIL_KEEP_SOURCES": str(tmp_path) * keeps}
    rules.write_text(first["suppression"])
    assert [it["program"] for it in reports_of(BOTH, tmp_path, **variables)] == [second["program"]]
    rules.write_text("oob-write <source>:2")
    assert reports_of(BOTH, tmp_path, **variables) == []


def test_the_count_by_class_comes_last() -> None:
    body = BOTH + "\n    from c_client import Scene\n    Scene()"
    errors = run(*script(body), TREFOIL_CHECK="bounds,leak").stderr
    leaks = errors.count("trefoil: leak:")
    total, counts = re.findall(r"trefoil: (\d+) reports: (.*)\n\Z", errors)[0]
    assert leaks > 0 and int(total) == leaks + 2
    assert set(counts.split(", ")) == {"2 oob-write", f"{leaks} leak"}


@pytest.mark.parametrize("engine", ["sim", "jit"])
def test_only_the_chosen_kernels_get_more_than_bounds(tmp_path: Path, engine: str) -> None:
    body = """
    program = build(context, '''
        kernel void fill(global int *x) { x[0] = 1; x[1 + get_global_id(0)] = 2; }
        kernel void use_it(global int *x, global int *y) { if (x[1]) x[0] = y[0]; }''')
    x, y = cl.Buffer(context, 0, 8), cl.Buffer(context, 0, 8)
    program.fill(queue, (2,), None, x)
    program.use_it(queue, (1,), None, x, y).wait()
    """

    def found(patterns: str) -> set[tuple[str, str, str]]:
        variables = {"TREFOIL_CHECK": "all", "TREFOIL_CHECK_KERNELS": patterns}
        reports = reports_of(body, tmp_path, TREFOIL_ENGINE=engine, **variables)
        return {(it["kernel"], it["class"], it["object"]["name"]) for it in reports}

    stray, race, uninit = (
        ("fill", "oob-write", "x"),
        ("fill", "race", "x"),
        ("use_it", "uninit", "y"),
    )
    assert found("*") == {stray, race, uninit}
    assert found("other, use_*") == {stray, uninit}
    assert found("f?ll") == {stray, race}
