"""The checks, the debugger and the profile, through the Vulkan driver."""

import json
from pathlib import Path

import pytest
from debugged import assert_in_order
from vulkan_programs import TESTS, built, execute, reports_of, run_cases

SCALE = TESTS / "shaders/scale.comp"
READ, WRITE = "uint value = values[id];", "results[id] = value * 3;"
MIDDLE_IN = "`In` (32 bytes; set 0, binding 0, buffer `middle`)"
FIRST_WRITES = f"kernel `first` in the same queue writes at {SCALE}:9:5"

# For each case: the class, the kernel, the start of the line, and parts of the message.
FAULTS = {
    "race_in_a_buffer": ["race", "histogram", "results[bin]", "set 0, binding 1, buffer `bins`"],
    "race_in_shared_memory": ["race", "reverse", "", "`tile`", "reverse.comp:"],
    "stray_write": ["oob-write", "scale", WRITE, "work-item 7", "binding 1, buffer `too short`"],
    "stray_read_of_a_buffer_that_is_bound_twice": ["oob-read", "shift", "results[0]", "binding 1"],
    "stray_address": ["oob-write", "main", "target.words", "offset 28", "buffer `pointed at`"],
    "unwritten_memory": ["uninit", "histogram", "results[bin]", "binding 0, buffer `fresh`"],
}
# The same for the class `unordered-commands`.
CONFLICTS = {
    "no_barrier_between_dispatches": ["second", READ, MIDDLE_IN, FIRST_WRITES, "no barrier"],
    "no_barrier_after_many_right_ones": ["scale", WRITE, "buffer `middle`", "a copy in the same"],
    "no_barrier_between_submissions": ["second", READ, MIDDLE_IN, "a fill in the same queue"],
    "no_barrier_before_the_counts": ["first", WRITE, "12 bytes", "`counts`", "an indirect"],
    "no_barrier_after_a_device_address": ["second", READ, MIDDLE_IN, "by_address.comp:8:5"],
    "no_barrier_after_an_image": ["main", "imageStore", "set 0, binding 0, image `canvas`"],
    "a_barrier_for_another_buffer": ["second", READ, FIRST_WRITES, "makes that write visible"],
    "a_barrier_for_another_stage": ["second", READ, FIRST_WRITES, "stage as a destination"],
    "a_barrier_that_leaves_out_the_counts": ["first", WRITE, "an indirect", "as a destination"],
    "no_semaphore_between_queues": ["second", READ, MIDDLE_IN, "another queue", "no semaphore"],
}
FAULTS |= {case: ["unordered-commands", *rest] for case, rest in CONFLICTS.items()}
ON_BOTH_ENGINES = ["race_in_a_buffer", "stray_write", "no_barrier_between_dispatches"]


@pytest.mark.parametrize(
    ("case", "engine"),
    [(case, "sim") for case in FAULTS] + [(case, "jit") for case in ON_BOTH_ENGINES],
)
def test_a_planted_fault_is_found_at_its_place(case: str, engine: str, tmp_path: Path) -> None:
    kind, kernel, line, *parts = FAULTS[case]
    reports = reports_of(case, tmp_path, f"--engine={engine}")
    [report] = [report for report in reports if report["class"] == kind]
    assert report["kernel"] == kernel
    assert report["source"] == Path(report["file"]).read_text().splitlines()[report["line"] - 1]
    assert report["source"].lstrip().startswith(line)
    for part in parts:
        assert part in report["message"]


def test_a_conflict_is_suppressed_by_its_line(tmp_path: Path) -> None:
    rules = tmp_path / "rules"
    rules.write_text("unordered-commands scale.comp:8\n")
    assert reports_of("no_barrier_between_dispatches", tmp_path, TREFOIL_SUPPRESS=str(rules)) == []


def test_robust_access_is_only_reported_when_strict(tmp_path: Path) -> None:
    assert reports_of("stray_write", tmp_path, ROBUST="1") == []
    [report] = reports_of("stray_write", tmp_path, "--vulkan=strict", ROBUST="1")
    assert (report["class"], report["line"]) == ("oob-write", 9)


def test_the_debugger_stops_in_a_shader() -> None:
    commands = "break scale.comp:9 if id == 5\nrun\nprint value\nprint values[2]\nnext\ncontinue\n"
    done = execute("--debug", built("planted"), "no_bug", stdin=commands)
    assert_in_order(done.stdout, WRITE, "value = 5", "values[2] = 2", "passed no_bug")


def test_the_profile_has_the_shaders_lines(tmp_path: Path) -> None:
    saved = tmp_path / "profile.json"
    done = execute(f"--profile --json={saved}", built("planted"), "no_bug")
    assert done.returncode == 0, done.stderr
    assert_in_order(done.stdout + done.stderr, "scale", WRITE)
    [profile] = json.loads(saved.read_text())
    assert (profile["kernel"], profile["launches"]) == ("scale", 1)
    assert {"7", "8", "9"} <= set(profile["lines"][str(SCALE)])


def test_the_checks_leave_a_right_program_alone() -> None:
    assert run_cases("planted", "--check=all --engine=jit", "no_bug").stderr == ""
