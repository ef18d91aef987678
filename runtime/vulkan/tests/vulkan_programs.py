"""Builds the C programs of this folder, and runs them through `trefoil exec`."""

import functools
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from client import COMMAND

TESTS = Path(__file__).parent
# Holds the programs and their compiled shaders.
FOLDER = tempfile.TemporaryDirectory()
ENVIRONMENT = {"TESTS": str(TESTS), "TREFOIL_CACHE": "off"}

Done = subprocess.CompletedProcess[str]


@functools.cache
def built(program: str) -> str:
    path = f"{FOLDER.name}/{program}"
    source = TESTS / f"programs/{program}.c"
    subprocess.run(["cc", "-o", path, source, "-lvulkan", "-lm", "-pthread"], check=True)
    return path


def cases_of(program: str) -> list[str]:
    return re.findall(
        r"^CASE\((\w+)\)", (TESTS / f"programs/{program}.c").read_text(), re.MULTILINE
    )


def execute(options: str, *command: str | Path, stdin: str = "", **variables: str) -> Done:
    return subprocess.run(
        [COMMAND, "exec", *options.split(), "--", *command],
        cwd=FOLDER.name,
        env=os.environ | ENVIRONMENT | variables,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def run_cases(program: str, options: str, *cases: str, **variables: str) -> Done:
    """Runs some cases, or all. Each must pass, which it does not after a validation message."""
    done = execute(options, built(program), *cases, **variables)
    passed = [f"passed {case}" for case in cases or cases_of(program)]
    assert done.stdout.splitlines() == passed, done.stderr
    return done


def reports_of(
    case: str, folder: Path, options: str = "", **variables: str
) -> list[dict[str, Any]]:
    """What `--check all` finds in a case of planted.c."""
    log = folder / "reports.jsonl"
    options += " --check all"
    done = run_cases("planted", options, case, TREFOIL_REPORT_LOG=str(log), **variables)
    reports = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    assert (done.returncode != 0) == bool(reports), done.stderr
    return reports
