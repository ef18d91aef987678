#!/usr/bin/env python3
"""Calculate the expected values of kernel tests with NumPy, and write them into the tests.

    expect.py [--check] PATH...

A test's `reference` is Python. It sees each argument by name, as an array or scalar of the
kernel's type, and assigns the results to the names of the buffers. It also sees `np`, `kernel`
(the name), `size` and `local` (the work sizes), `offset`, `g` (0 to the number of work-items) and
`undefined(values, where)`. Tests without a reference are left alone. Trefoil is never run.
"""

import argparse
import math
import re
import sys
import textwrap
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

HEADER = re.compile(r"/\* trefoil-test 1\n(.*?)\*/", re.DOTALL)
EXPECTED = re.compile(r'^expect\.\w+ = (""".*?"""|".*?")\n', re.DOTALL | re.MULTILINE)
SCALARS = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}
TYPE = re.compile(rf"\b(?:atomic_)?({'|'.join(SCALARS)})(\d*)\b")
WIDTH = 100


def parameters(source: str, kernel: str | None) -> tuple[str, list[str]]:
    """The kernel's name, and the declaration of each of its parameters."""
    found = re.search(rf"kernel\s+void\s+({kernel or '[a-z_0-9]+'})\((.*?)\)", source, re.DOTALL)
    if not found:
        raise ValueError(f"no kernel {kernel}")
    return found[1], found[2].split(",")


def random(dtype: np.dtype[Any], count: int, position: int) -> np.ndarray:
    """The values of `random:N`, from SplitMix64."""
    x = (np.arange(1, count + 1, dtype=np.uint64) + (position << 40)) * 0x9E3779B97F4A7C15
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9
    x = (x ^ x >> 27) * 0x94D049BB133111EB
    x ^= x >> 31
    if dtype.kind != "f":
        return (x >> 64 - 8 * dtype.itemsize).astype(dtype)
    precision = np.finfo(dtype).nmant + 1
    return ((x >> 64 - precision) / 2.0**precision).astype(dtype)


def argument(declaration: str, position: int, text: str) -> Any:
    """What `text` gives this parameter; None for local memory and null pointers."""
    if text == "null" or text.startswith("local:"):
        return None
    stated = TYPE.match(text)
    found = stated or TYPE.search(declaration)
    if not found:
        raise ValueError(f"`{declaration.strip()}` needs a value that states its type")
    dtype, components = np.dtype(SCALARS[found[1]]), int(found[2] or 1)

    match text.split(":")[1 if stated else 0 :]:
        case ["zeros", count]:
            values = np.zeros(int(count) * components, dtype)
        case ["iota", count]:
            values = np.arange(int(count) * components).astype(dtype)
        case ["random", count]:
            values = random(dtype, int(count) * components, position)
        case [*_, words]:
            numbers = words.replace(",", " ").split()
            values = np.array(
                [float(n) if dtype.kind == "f" else int(n, 0) for n in numbers], dtype
            )
    if "*" in declaration:
        return values.reshape(-1, components) if components > 1 else values
    return values if values.size > 1 else values[0]


def arguments(declarations: list[str], launch: dict[str, Any]) -> dict[str, Any]:
    names = [re.findall(r"\w+", declaration)[-1] for declaration in declarations]
    return {
        name: argument(declarations[position], position, launch["args"][name])
        for position, name in enumerate(names)
    }


def undefined(values: Any, where: Any) -> np.ma.MaskedArray:
    return np.ma.masked_array(values, np.broadcast_to(where, np.shape(values)))


def calculate(reference: str, source: str, launch: dict[str, Any]) -> dict[str, np.ndarray]:
    """The buffers that the reference assigns or changes."""
    kernel, declarations = parameters(source, launch.get("kernel"))
    initial, given = arguments(declarations, launch), arguments(declarations, launch)
    scope = {
        "np": np,
        "kernel": kernel,
        "size": launch["global"],
        "local": launch.get("local"),
        "offset": launch.get("offset", [0] * len(launch["global"])),
        "g": np.arange(math.prod(launch["global"])),
        "undefined": undefined,
    }
    # `in` is a common name in C and a keyword in Python.
    rename = {name: "inp" if name == "in" else name for name in given}
    scope |= {rename[name]: value for name, value in given.items()}
    with np.errstate(all="ignore"):
        exec(reference, scope)  # noqa: S102
        results = {}
        for name, before in initial.items():
            after = scope[rename[name]]
            if isinstance(before, np.ndarray) and (
                after is not given[name] or after.tobytes() != before.tobytes()
            ):
                results[name] = np.ma.asarray(after).astype(before.dtype).reshape(before.size)
    return results


def entry(name: str, values: np.ndarray) -> str:
    pairs = zip(np.ma.getdata(values), np.ma.getmaskarray(values), strict=True)
    text = " ".join("_" if is_open else str(value) for value, is_open in pairs)
    line = f'expect.{name} = "{text}"\n'
    if len(line) <= WIDTH:
        return line
    return f'expect.{name} = """\n{textwrap.fill(text, WIDTH, break_on_hyphens=False)}"""\n'


def refreshed(text: str) -> str:
    header = HEADER.search(text)
    if not header:
        raise ValueError("no header")
    preamble, *sections = EXPECTED.sub("", header[1]).split("[[launch]]\n")
    table = tomllib.loads(header[1])
    if "reference" not in table:
        return text
    source = text[header.end() :]
    launches = []
    for section, launch in zip(sections, table["launch"], strict=True):
        results = calculate(table["reference"], source, launch)
        entries = "".join(entry(name, values) for name, values in results.items())
        launches.append(f"[[launch]]\n{section.strip()}\n{entries}")
    return text[: header.start(1)] + preamble + "\n".join(launches) + text[header.end(1) :]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    parser.add_argument(
        "--check", action="store_true", help="only name the tests that would change"
    )
    options = parser.parse_args()

    stale = False
    for path in options.paths:
        for file in sorted(path.rglob("*.cl")) if path.is_dir() else [path]:
            old = file.read_text()
            try:
                new = refreshed(old)
            except Exception as error:
                error.add_note(f"in {file}")
                raise
            if new != old:
                print(file)
                stale = True
                if not options.check:
                    file.write_text(new)
    sys.exit(int(stale and options.check))


if __name__ == "__main__":
    main()
