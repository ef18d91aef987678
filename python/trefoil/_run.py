"""One launch, through `trefoil run`."""

from __future__ import annotations

import errno
import operator
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex

from ._arguments import Arguments, decode, encode, may_be_buffer, named_values
from ._installation import command_path
from ._program import Program, program_words
from ._reports import Report, append_reports, parse_reports

if TYPE_CHECKING:
    from numpy.typing import NDArray

Size = SupportsIndex | Sequence[SupportsIndex]

ERROR_LINE = re.compile(r"^trefoil: error: ", re.MULTILINE)
NOT_A_BUFFER = re.compile(r"^trefoil: error: argument .* is not a buffer$", re.MULTILINE)


class Error(Exception):
    """The program did not build, the arguments do not fit it, or the launch was stopped.

    `log` has all that the command said, the compiler's messages included.
    """

    def __init__(self, log: str, reports: Sequence[Report] = ()) -> None:
        super().__init__(log.strip())
        self.log = log
        self.reports = list(reports)


@dataclass(frozen=True, eq=False)
class Result:
    """What a launch left behind. `result[name]` is one of its outputs."""

    outputs: dict[str, NDArray[Any]]
    reports: list[Report]
    printed: str
    """What the kernel wrote with `printf`."""
    log: str
    """The compiler's warnings, and the reports as text."""

    def __getitem__(self, name: str | int) -> NDArray[Any]:
        if str(name) not in self.outputs:
            known = ", ".join(self.outputs) or "none"
            raise KeyError(f"`{name}` was not read back (only {known}): name it in `outputs`")
        return self.outputs[str(name)]


def run(
    program: Program,
    arguments: Arguments = (),
    *,
    global_size: Size | None = None,
    groups: Size | None = None,
    local_size: Size | None = None,
    offset: Size | None = None,
    kernel: str | None = None,
    outputs: str | Iterable[str | int] | None = None,
    defines: Mapping[str, object] | None = None,
    include: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    options: str | None = None,
    constants: Mapping[str, object] | Mapping[int, object] | None = None,
    check: str | Iterable[str] | None = None,
    target: str | os.PathLike[str] | None = None,
    schedule: str | None = None,
    engine: str | None = None,
    timeout: float | str | None = None,
    flags: Sequence[str] = (),
) -> Result:
    """Builds a kernel or a shader and launches it once. The arguments are not changed.

    `program` is a path, source text, SPIR-V, a `Source`, or a list of those to link. `arguments`
    are by name or in order. `outputs` names what to read back, by default every buffer that was
    given as an array or a list. The rest are flags of `trefoil run`; `flags` has any others.

    A fault does not raise: it is among the result's `reports`, and is told on standard error.
    """
    if (global_size is None) == (groups is None):
        raise TypeError("give either `global_size` or `groups`")
    sizes = {"global": global_size, "groups": groups, "local": local_size, "offset": offset}
    settings = {
        "kernel": kernel,
        "options": options,
        "check": check if check is None or isinstance(check, str) else ",".join(check),
        "target": target,
        "schedule": schedule,
        "engine": engine,
        "timeout": timeout,
    }
    words = [f"--{flag}={_size(size)}" for flag, size in sizes.items() if size is not None]
    words += [f"--{flag}={value}" for flag, value in settings.items() if value is not None]
    for macro, value in (defines or {}).items():
        words.append(f"-D{macro}" if value is None else f"-D{macro}={_constant(value)}")
    for constant, value in (constants or {}).items():
        words.append(f"--spec={constant}={_constant(value)}")
    folders = [include] if isinstance(include, str | os.PathLike) else include
    words += [f"-I{folder}" for folder in folders]

    values = dict(named_values(arguments))
    with tempfile.TemporaryDirectory(prefix="trefoil-") as name:
        folder = Path(name)
        words = [*program_words(program, folder), *words, *flags]
        for index, (argument, value) in enumerate(values.items()):
            words.append(f"--arg={argument}={encode(argument, value, folder / f'given-{index}')}")
        if outputs is not None:
            wanted = [outputs] if isinstance(outputs, str) else [str(output) for output in outputs]
            return _launch(words, values, wanted, folder)
        return _launch_for_all_buffers(words, values, folder)


def _size(size: Size) -> str:
    sides = size if isinstance(size, Iterable) else [size]
    return ",".join(str(operator.index(side)) for side in sides)


def _constant(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def _launch_for_all_buffers(words: list[str], values: dict[str, Any], folder: Path) -> Result:
    """Only the kernel knows whether an array is a buffer, or a vector or a struct by value.

    The command refuses to save the latter, and does so before it launches anything.
    """
    wanted = [name for name, value in values.items() if may_be_buffer(value)]
    try:
        return _launch(words, values, wanted, folder)
    except Error as error:
        if not NOT_A_BUFFER.search(error.log):
            raise
    buffers = [name for name in wanted if _is_buffer(words, name, folder)]
    return _launch(words, values, buffers, folder)


def _is_buffer(words: list[str], name: str, folder: Path) -> bool:
    # Outputs are looked up in order, and the last is no argument's name, so nothing runs.
    done = _execute([*words, f"--print={name}", "--print=?"], folder)
    return not NOT_A_BUFFER.search(done.stderr)


def _launch(words: list[str], values: dict[str, Any], wanted: list[str], folder: Path) -> Result:
    files = {name: folder / f"saved-{index}.npy" for index, name in enumerate(wanted)}
    report_log = folder / "reports.jsonl"
    report_log.write_bytes(b"")
    saves = [f"--save={name}={file}" for name, file in files.items()]
    done = _execute([*words, *saves, f"--report-log={report_log}"], folder)

    reports = parse_reports(report_log.read_bytes().replace(os.fsencode(f"{folder}/"), b""))
    # The flag above has overridden the variable, which is how the pytest plug-in learns of reports.
    if outer_log := os.environ.get("TREFOIL_REPORT_LOG"):
        append_reports(outer_log, reports)

    if done.returncode < 0:
        raise Error(f"{done.stderr}trefoil was ended by signal {-done.returncode}", reports)
    # A report alone also makes the status 1.
    only_reported = done.returncode == 1 and reports and not ERROR_LINE.search(done.stderr)
    if done.returncode != 0 and not only_reported:
        raise Error(done.stderr, reports)
    sys.stderr.write(done.stderr)
    arrays = {name: decode(file, values.get(name)) for name, file in files.items()}
    return Result(arrays, reports, done.stdout, done.stderr)


def _execute(words: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            [command_path(), "run", *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise ValueError("a list is too long to pass as text: give a NumPy array") from None
        raise
    # A source text is known by its name alone.
    done.stderr = done.stderr.replace(f"{folder}/", "")
    return done
