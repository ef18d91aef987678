#!/usr/bin/env python3
"""Run real programs on several drivers in one go, and compare them.

    compare.py FOLDER trefoil=path/to/libtrefoil_opencl.so pocl=path/to/pocl.icd

Each driver is NAME=FILE, optionally followed by ,VAR=VALUE settings. FILE is an OpenCL library,
its .icd file, or a Vulkan driver's .json. The first is compared with the best of the others,
program by program. A wrong result counts as a failure, not as a time. The scripts run on this
Python.
"""

import argparse
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

METRICS = {
    "cold": "the whole first run, every cache empty",
    "early": "the work after one warm-up, in the first run",
    "steady": "the same work in the second run",
}


def environment(driver: str, home: str) -> dict[str, str]:
    file, *settings = driver.split("=", 1)[1].split(",")
    env = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"], home)
    env |= {"OCL_ICD_VENDORS": home, "OPENBLAS_NUM_THREADS": "1"}
    if file.endswith(".json"):
        env["VK_DRIVER_FILES"] = str(Path(file).resolve())
    else:
        library = Path(file).read_text().strip() if file.endswith(".icd") else Path(file).resolve()
        Path(home, "only.icd").write_text(f"{library}\n")
    return env | dict(setting.split("=", 1) for setting in settings)


def run(script: Path, env: dict[str, str], timeout: float) -> tuple[float, float]:
    """The seconds of the whole run, and of its work."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, script.resolve()],
        env=env,
        cwd=env["HOME"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as child:
        try:
            output = child.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            raise RuntimeError("timed out") from None
    work = re.search(r"^work_seconds=([\d.]+)", output, re.MULTILINE)
    if child.returncode or not work:
        raise RuntimeError((output.strip().splitlines() or [f"exit {child.returncode}"])[-1][:120])
    return time.perf_counter() - start, float(work[1])


def measure(script: Path, driver: str, timeout: float) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        env = environment(driver, home)
        try:
            cold, early = run(script, env, timeout)
            return {"cold": cold, "early": early, "steady": run(script, env, timeout)[1]}
        except RuntimeError as why:
            print(f"{driver.split('=')[0]}: {script.stem}: {why}", file=sys.stderr)
            return {}


def report(metric: str, names: list[str], results: dict[str, list[dict[str, float]]]) -> None:
    print(f"\n{metric}: seconds, {METRICS[metric]}; speed = best other / {names[0]}")
    print(f"{'':22}" + "".join(f"{name[:10]:>11}" for name in [*names, "speed"]))
    speeds = []
    for program, row in results.items():
        ours, *others = (times.get(metric) for times in row)
        cells = [f"{t:11.2f}" if t else f"{'failed':>11}" for t in [ours, *others]]
        if ours and any(others):
            speeds.append(min(t for t in others if t) / ours)
            cells.append(f"{speeds[-1]:11.2f}")
        print(f"{program:22}" + "".join(cells))
    failed = sum(not row[0] for row in results.values())
    mean, worst = (statistics.geometric_mean(speeds), min(speeds)) if speeds else (0, 0)
    print(f"{metric}: geomean {mean:.2f} worst {worst:.2f} failed {failed}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("drivers", nargs="+", metavar="NAME=FILE")
    parser.add_argument("--only", help="script names, separated by commas")
    parser.add_argument("--timeout", type=float, default=180)
    options = parser.parse_args()
    scripts = sorted(options.folder.glob("*.py"))
    if options.only:
        scripts = [script for script in scripts if script.stem in options.only.split(",")]
    results = {
        script.stem: [measure(script, driver, options.timeout) for driver in options.drivers]
        for script in scripts
    }
    for metric in METRICS:
        report(metric, [driver.split("=")[0] for driver in options.drivers], results)


if __name__ == "__main__":
    main()
