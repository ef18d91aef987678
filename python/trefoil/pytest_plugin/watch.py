"""Follows the file that reports are appended to."""

import contextlib
import ctypes
import os
import re
import shutil
import tempfile
from pathlib import Path

from .._installation import driver_path
from .._reports import Report, append_reports, parse_reports

LOG_NAME = "pytest-reports.jsonl"
DRIVER_MAPPING = re.compile(rb" (/.*/libtrefoil_\w+\.so[.\d]*)$", re.MULTILINE)


class ReportWatch:
    """The reports of this process and of the processes that it starts."""

    def __init__(self, copy: str) -> None:
        """`copy` names a log of the user's that gets them too, or is empty."""
        self.path = Path(tempfile.mkdtemp(prefix="trefoil-"), LOG_NAME)
        self.path.touch()
        # Kept open, since a test may put a fake file system in place.
        self._file = self.path.open("rb", buffering=0)
        self._unfinished_line = b""
        self._copy = copy

    def take(self) -> list[Report]:
        """The reports since the last call. A fault that recurs afterwards is reported again."""
        unread = self._unfinished_line + self._file.read()
        lines, _, self._unfinished_line = unread.rpartition(b"\n")
        reports = parse_reports(lines)
        if reports:
            _forget_known_faults()
            if self._copy:
                append_reports(self._copy, reports)
        return reports

    def close(self) -> None:
        self._file.close()
        shutil.rmtree(self.path.parent, ignore_errors=True)


def loaded_drivers() -> list[ctypes.CDLL]:
    """Those that this process has already loaded."""
    paths = set()
    with contextlib.suppress(OSError):
        paths.add(os.fsencode(driver_path()))
    with contextlib.suppress(OSError):
        paths.update(DRIVER_MAPPING.findall(Path("/proc/self/maps").read_bytes()))
    drivers = []
    for path in paths:
        with contextlib.suppress(OSError):
            drivers.append(ctypes.CDLL(os.fsdecode(path), mode=os.RTLD_NOLOAD))
    return drivers


def _forget_known_faults() -> None:
    """A driver tells each fault once, which would let the second test that has it pass."""
    for driver in loaded_drivers():
        if forget := getattr(driver, "trefoil_forget_reports", None):
            forget.restype = None
            forget()
