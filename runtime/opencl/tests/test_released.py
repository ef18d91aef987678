"""Files that a release wrote or read, from `fixtures`, still work."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from client import COMMAND, run, script

RELEASE = Path(__file__).parents[3] / "fixtures/0.1.0"
each_engine = pytest.mark.parametrize("engine", ["sim", "jit"])

SUMS = np.cumsum(np.arange(8) * np.tile([1, 10, 100, 1000], 2)).tolist()
HORNER = [sum(i * x ** (12 - i) for i in range(1, 13)) % 1009 for x in range(8)]
EIGHT = "--global=8", "--local=8", "--arg=in=iota:8", "--arg=out=zeros:8", "--print=out"
STRAY = "run", RELEASE / "stray.cl", "--global=4", "--offset=1", "--arg=out=zeros:4"


def printed(*arguments: str | Path) -> list[list[int]]:
    done = run(COMMAND, "run", *arguments)
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(f"[{line.split('=')[1]}]") for line in done.stdout.splitlines()]


@each_engine
def test_program_binaries_run(engine: str) -> None:
    body = f"""
        import json
        def opened(name):
            binary = Path({str(RELEASE)!r}, name + ".bin").read_bytes()
            return cl.Program(context, context.devices, [binary])
        def launch(program, name, items, *arguments):
            cl.Kernel(program, name)(queue, (items,), (items,), *arguments)
            return download(queue, arguments[-1])
        def numbers(values):
            return upload(context, list(values))

        features, out = opened("features.executable").build(), numbers([0] * 8)
        texels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT32)
        picture = image_of(context, "image2d", texels, (3, 1), np.arange(12, dtype=np.int32))
        linked = cl.link_program(context, [opened("caller.object"), opened("callee.library")])
        scan = opened("scan.executable").build()
        print(json.dumps(dict(
            total=launch(scan, "scan", 8, numbers(range(8)), out, numbers([0])),
            sums=download(queue, out),
            counts=[launch(features, "count", 1, numbers([0])) for _ in range(2)],
            mirrored=launch(features, "mirror", 3, picture, numbers([0] * 3)),
            group_sums=launch(features, "group_sums", 4, numbers([1, 2, 3, 4])),
            cubes=launch(linked, "cubes", 3, numbers([2, -3, 5])),
            squares=launch(opened("squares.shader").build(), "main", 4, numbers([1, 2, 3, 4])),
        )))
    """
    done = run(*script(body), TREFOIL_ENGINE=engine)
    assert done.returncode == 0, done.stderr
    *messages, results = done.stdout.splitlines()
    assert messages == ["launch 41 of count", "launch 42 of count"]
    assert json.loads(results) == {
        "total": [sum(SUMS)],
        "sums": SUMS,
        "counts": [[41], [42]],
        "mirrored": [9, 5, 1],
        "group_sums": [10 + 2] * 4,
        "cubes": [8, -27, 125],
        "squares": [16, 9, 4, 1],
    }


def test_a_program_binary_holds_its_source() -> None:
    assert (RELEASE / "scan.cl").read_bytes() in (RELEASE / "scan.executable.bin").read_bytes()


@each_engine
@pytest.mark.parametrize("name", sorted(file.name for file in RELEASE.glob("*.nir")))
def test_text_ir_runs(name: str, engine: str) -> None:
    for check in ["all"] if "checked" in name else ["bounds", "all"]:
        arguments = RELEASE / name, f"--engine={engine}", f"--check={check}", *EIGHT
        if name.startswith("scan"):
            assert printed(*arguments, "--arg=total=0", "--print=total") == [SUMS, [sum(SUMS)]]
        else:
            assert printed(*arguments, "--target=tiny") == [HORNER]
            assert printed(*arguments) == [HORNER]


def test_kernel_tests_pass() -> None:
    done = run(COMMAND, "test", RELEASE / "stray.cl", RELEASE / "squares.comp")
    assert "2 of 2 tests passed" in done.stdout + done.stderr


@each_engine
def test_the_target_is_read(engine: str) -> None:
    target = f"--target={RELEASE}/target.toml"
    assert printed(RELEASE / "horner.cl", target, f"--engine={engine}", *EIGHT) == [HORNER]


@each_engine
def test_suppressions_hold(engine: str) -> None:
    assert run(COMMAND, *STRAY, f"--engine={engine}").returncode == 1
    done = run(COMMAND, *STRAY, f"--engine={engine}", f"--suppress={RELEASE}/stray.suppressions")
    assert (done.returncode, done.stderr) == (0, "")


def test_statistics_can_be_compared_with(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(RELEASE)
    done = run(COMMAND, "stats", "horner.cl", "--against=horner.stats.json")
    assert done.stdout.startswith("1 program(s)"), done.stderr


def keys(value: Any) -> set[str]:
    """The path of every member of some JSON."""
    if isinstance(value, list):
        return set().union(*map(keys, value))
    if isinstance(value, dict):
        return {f"{name}/{rest}" for name, inner in value.items() for rest in {"", *keys(inner)}}
    return set()


def test_reports_and_profiles_keep_their_keys(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.chdir(RELEASE)
    run(COMMAND, *STRAY, f"--report-log={tmp_path}/stray.reports.json")
    run(COMMAND, "run", "horner.cl", *EIGHT, f"--json={tmp_path}/horner.profile.json")
    for name in "stray.reports.json", "horner.profile.json":
        then, now = (json.loads((folder / name).read_text()) for folder in (RELEASE, tmp_path))
        assert keys(then) <= keys(now)
