"""Turns a program into the files that the command reads."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SPIRV_MAGIC = (b"\x03\x02\x23\x07", b"\x07\x23\x02\x03")
LOOKS_LIKE_GLSL = re.compile(r"^\W*version\s+\d{3}\b|\bvoid\s+main\s*\(", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    """A program in memory. Reports call it `name`, whose ending gives its language."""

    text: str | bytes
    name: str


ProgramPart = str | bytes | os.PathLike[str] | Source
Program = ProgramPart | Sequence[ProgramPart]


def program_words(program: Program, folder: Path) -> list[str]:
    """The program's part of the command line. What is in memory is written into `folder`."""
    parts = [program] if isinstance(program, str | bytes | os.PathLike | Source) else program
    words = []
    has_text = False
    for index, given in enumerate(parts):
        part = _source_or_path(given, "source" if index == 0 else f"source{index + 1}")
        if isinstance(part, Source):
            words.append(str(_write(part, folder)))
            has_text = True
        else:
            words.append(f"./{part}" if part.startswith("-") else part)
    # A text has no folder of its own to include from.
    return [*words, "-I."] if has_text else words


def _source_or_path(part: ProgramPart, stem: str) -> Source | str:
    if isinstance(part, Source):
        return part
    if isinstance(part, bytes):
        if part.startswith(SPIRV_MAGIC):
            return Source(part, f"{stem}.spv")
        raise ValueError("these bytes are not SPIR-V: say what they are with trefoil.Source")
    if isinstance(part, str) and re.search(r"[{\n]", part) and not os.path.isfile(part):
        return Source(part, f"{stem}.comp" if LOOKS_LIKE_GLSL.search(part) else f"{stem}.cl")
    return os.fspath(part)


def _write(source: Source, folder: Path) -> Path:
    path = folder / source.name
    if Path(source.name).name != source.name or not path.suffix:
        raise ValueError(f"a source needs a name such as `blur.frag`, not `{source.name}`")
    if path.exists():
        raise ValueError(f"two sources are named `{source.name}`")
    path.write_bytes(source.text.encode() if isinstance(source.text, str) else source.text)
    return path
