#!/usr/bin/env python3
"""Calculate the expected values of kernel tests with NumPy, and write them into the tests.

    expect.py [--check] PATH...

It is for headers of version 1, whose `reference` `trefoil test` does not evaluate.

A test's `reference` is Python. It sees each argument by name, as an array or scalar of the
kernel's type, and assigns the results to the names of the buffers. It also sees `np`, `kernel`
(the name), `size` and `local` (the work sizes), `offset`, `g` (0 to the number of work-items) and
`undefined(values, where)`. Tests without a reference are left alone. Trefoil is never run.

A shader's reference sees each value by the last word of its name, if the source declares that word
as numbers: floats as doubles, a matrix as `[column, row]`, and an array or input with one more
axis in front. It assigns each result to `expect[NAME]`.
"""

import argparse
import functools
import math
import re
import sys
import textwrap
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

HEADER = re.compile(r"/\* trefoil-test 1\n(.*?)\*/", re.DOTALL)
EXPECTED = re.compile(r'^expect\.\S+ = (""".*?"""|".*?")\n', re.DOTALL | re.MULTILINE)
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
SUFFIXES = {".cl", ".comp", ".vert", ".frag"}
GLSL_TYPE = r"(?:(float|double|u?int|bool)(\d*)(?:_t)?|([dfiub]?)(\d*)(vec|mat)(\d)(?:x(\d))?)"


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


def numbers(text: str, dtype: np.dtype[Any], components: int, seed: int) -> np.ndarray:
    """The values of a generator or of a list."""
    match text.split(":"):
        case ["zeros", count]:
            return np.zeros(int(count) * components, dtype)
        case ["iota", count]:
            return np.arange(int(count) * components).astype(dtype)
        case ["random", count]:
            return random(dtype, int(count) * components, seed)
    words = text.replace(",", " ").replace("true", "1").replace("false", "0").split()
    return np.array([float(n) if dtype.kind == "f" else int(n, 0) for n in words], dtype)


def argument(declaration: str, position: int, text: str) -> Any:
    """What `text` gives this parameter; None for local memory and null pointers."""
    if text == "null" or text.startswith("local:"):
        return None
    stated = TYPE.match(text)
    found = stated or TYPE.search(declaration)
    if not found:
        raise ValueError(f"`{declaration.strip()}` needs a value that states its type")
    dtype, components = np.dtype(SCALARS[found[1]]), int(found[2] or 1)

    values = numbers(text.partition(":")[2] if stated else text, dtype, components, position)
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


def glsl_type(source: str, name: str) -> tuple[np.dtype[Any], list[int], bool] | None:
    """The scalar type and the sides of a name's declaration, and whether it is an array of them."""
    word = re.findall(r"\w+", name)[-1]
    found = re.search(rf"(\bin\s+)?\b{GLSL_TYPE}\s+{word}\b(\[)?", source)
    if not found:
        return None
    is_input, scalar, bits, prefix, prefix_bits, family, columns, rows, bracket = found.groups()
    letter = (scalar or prefix or "f")[0]
    size = 8 if letter == "d" else int(bits or prefix_bits or 32) // 8
    sides = {None: [], "vec": [columns], "mat": [columns, rows or columns]}[family]
    kind = {"d": "f", "b": "u"}.get(letter, letter)
    return np.dtype(f"{kind}{size}"), [int(side) for side in sides], bool(is_input or bracket)


def shader_value(source: str, name: str, text: str) -> Any:
    """None for what the reference has to spell out itself."""
    declared = glsl_type(source, name)
    if not declared or text == "grid" or TYPE.match(text):
        return None
    dtype, sides, is_array = declared
    seed = functools.reduce(lambda seed, byte: (seed * 31 + byte) % 2**20, name.encode(), 0)
    values = numbers(text, dtype, math.prod(sides), seed)
    values = values.astype(float) if dtype.kind == "f" else values
    return values.reshape([-1] * (is_array or values.size > math.prod(sides)) + sides)[()]


def calculate_shader(reference: str, source: str, launch: dict[str, Any]) -> dict[str, np.ndarray]:
    scope = {"np": np, "size": launch["global"], "undefined": undefined, "expect": {}}
    scope["g"] = np.arange(math.prod(launch["global"]))
    for name, text in launch.get("args", {}).items():
        if (value := shader_value(source, name, text)) is not None:
            scope[re.findall(r"\w+", name)[-1]] = value
    with np.errstate(all="ignore"):
        exec(reference, scope)  # noqa: S102
    results = {}
    for name, result in scope["expect"].items():
        values, declared = np.ma.asarray(result).ravel(), glsl_type(source, name)
        plain = np.dtype(np.float32 if values.dtype.kind == "f" else np.int64)
        results[name] = values.astype(declared[0] if declared else plain)
    return results


def entry(name: str, values: np.ndarray) -> str:
    pairs = zip(np.ma.getdata(values), np.ma.getmaskarray(values), strict=True)
    text = " ".join("_" if is_open else str(value) for value, is_open in pairs)
    name = name if name.isidentifier() else f'"{name}"'
    line = f'expect.{name} = "{text}"\n'
    if len(line) <= WIDTH:
        return line
    return f'expect.{name} = """\n{textwrap.fill(text, WIDTH, break_on_hyphens=False)}"""\n'


def refreshed(text: str, is_shader: bool) -> str:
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
        results = (calculate_shader if is_shader else calculate)(table["reference"], source, launch)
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
        found = sorted(file for file in path.rglob("*") if file.suffix in SUFFIXES)
        for file in found if path.is_dir() else [path]:
            old = file.read_text()
            try:
                new = refreshed(old, file.suffix != ".cl")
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
