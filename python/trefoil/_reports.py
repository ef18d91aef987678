"""The lines of a report log, as objects."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

LOG_VERSION = 1


@dataclass(frozen=True)
class Place:
    """A place in a source. `source` is the text of its line, `callers` the innermost call first."""

    file: str
    line: int
    column: int
    source: str | None
    callers: tuple["Place", ...]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class MemoryObject:
    """The buffer or variable of a fault. `size` and `offset` count bytes."""

    name: str | None
    space: str
    size: int
    offset: int


@dataclass(frozen=True)
class Access:
    """The other access of a race."""

    place: Place
    work_item: tuple[int, ...] | None
    writes: bool


@dataclass(frozen=True)
class Launch:
    """Which launch of a kernel drew a report."""

    number: int
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]


@dataclass(frozen=True)
class Report:
    """A fault that a check found. `kind` is its class, such as `oob-write` or `race`."""

    kind: str
    kernel: str
    message: str
    count: int
    place: Place
    work_item: tuple[int, ...] | None
    object: MemoryObject | None
    other: Access | None
    launch: Launch | None
    suppression: str
    json: dict[str, Any] = field(compare=False, repr=False)

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place.file else ""
        kernel = f"in kernel `{self.kernel}`, " if self.kernel else ""
        times = f" ({self.count} times)" if self.count > 1 else ""
        lines = [f"{self.kind}: {where}{kernel}{self.message}{times}", *_quote(self.place)]
        if self.other:
            lines += [f"  the other access is at {self.other.place}", *_quote(self.other.place)]
        return "\n".join(lines)


def read_reports(path: str | os.PathLike[str]) -> list[Report]:
    """The reports in a file that `--report-log` or `TREFOIL_REPORT_LOG` named."""
    return parse_reports(Path(path).read_bytes())


def parse_reports(lines: bytes) -> list[Report]:
    return [_report(json.loads(line)) for line in lines.splitlines() if line.strip()]


def append_reports(path: str | os.PathLike[str], reports: list[Report]) -> None:
    # One write for each line, since other processes may be appending too.
    for report in reports:
        with open(path, "ab", buffering=0) as log:
            log.write(json.dumps(report.json).encode() + b"\n")


def _report(fields: dict[str, Any]) -> Report:
    if fields.get("version") != LOG_VERSION:
        raise ValueError(f"a report has version {fields.get('version')}, not {LOG_VERSION}")
    memory = other = launch = None
    if it := fields.get("object"):
        memory = MemoryObject(it["name"], it["space"], it["size"], it["offset"])
    if it := fields.get("other"):
        other = Access(_place(it), _work_item(it), it["writes"])
    if it := fields.get("launch"):
        launch = Launch(it["number"], tuple(it["global_size"]), tuple(it["local_size"]))
    return Report(
        kind=fields["class"],
        kernel=fields["kernel"],
        message=fields["message"],
        count=fields["count"],
        place=_place(fields),
        work_item=_work_item(fields),
        object=memory,
        other=other,
        launch=launch,
        suppression=fields.get("suppression", ""),
        json=fields,
    )


def _place(fields: dict[str, Any]) -> Place:
    callers = tuple(_place(caller) for caller in fields.get("callers", []))
    return Place(fields["file"], fields["line"], fields["column"], fields.get("source"), callers)


def _work_item(fields: dict[str, Any]) -> tuple[int, ...] | None:
    return tuple(fields["work_item"]) if fields.get("work_item") else None


def _quote(place: Place) -> list[str]:
    lines = [] if place.source is None else [f"{place.line:5} | {place.source}"]
    for caller in place.callers:
        lines += [f"  called from {caller}", *_quote(caller)]
    return lines
