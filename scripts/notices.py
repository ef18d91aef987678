"""Prints the licences of what is linked into the command and the driver, for the packages."""

import os
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
PRODUCTS = ["trefoil-cli", "trefoil-opencl"]

INTRODUCTION = """\
Trefoil is under the MIT or the Apache 2.0 licence, at your choice. Its binaries also hold:

- LLVM and clang, with clang's headers: Apache-2.0 WITH LLVM-exception
- glslang: BSD-3-Clause, BSD-2-Clause, MIT, Apache-2.0, and the others in its text below
- GCC's C++ library: GPL-3.0-or-later WITH GCC-exception-3.1
- zstd: BSD-3-Clause; zlib: Zlib; libffi: MIT
- Rust's standard library: MIT OR Apache-2.0
- Rust crates. Some of those below only serve to build or test Trefoil.
"""

# Where Debian keeps the licences of the libraries that are linked statically.
SYSTEM_LIBRARIES = {
    "LLVM and clang": "llvm-*-dev",
    "GCC's C++ library": "libstdc++-*-dev",
    "zstd": "libzstd-dev",
    "zlib": "zlib1g-dev",
    "libffi": "libffi-dev",
}


def crates() -> list[str]:
    """`NAME-VERSION` of each outside crate that the products may depend on."""
    packages = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    reached, waiting = set(), list(PRODUCTS)
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached.add(name)
            for package in packages:
                if package["name"] == name:
                    waiting += [entry.split()[0] for entry in package.get("dependencies", [])]
    outside = [package for package in packages if "source" in package]
    return [f"{it['name']}-{it['version']}" for it in outside if it["name"] in reached]


def licence_files() -> list[tuple[str, Path]]:
    """Each file, after the name of what it covers."""
    files = []
    for name, package in SYSTEM_LIBRARIES.items():
        found = sorted(Path("/usr/share/doc").glob(f"{package}/copyright"))
        if not found:
            print(f"The licence of {name} is not here, so it is only named.", file=sys.stderr)
        files += [(name, path) for path in found[-1:]]

    # Cargo has only unpacked the crates that are built on this platform.
    sources = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"), "registry/src")
    for crate in crates():
        for folder in sorted(sources.glob(f"*/{crate}"))[:1]:
            for path in sorted(folder.iterdir()):
                if path.is_file() and path.name.upper().startswith(("LICEN", "COPYING", "NOTICE")):
                    files.append((crate, path))
            files += [("glslang", path) for path in folder.glob("native/glslang/LICENSE.txt")]
    return files


def notices() -> str:
    users_of_text = defaultdict(list)
    for name, path in licence_files():
        users_of_text[path.read_text("utf-8", "replace").strip()].append(name)
    sections = [INTRODUCTION]
    for text, names in users_of_text.items():
        sections.append(f"{'=' * 80}\n{', '.join(names)}\n{'=' * 80}\n\n{text}\n")
    return "\n".join(sections)


if __name__ == "__main__":
    sys.stdout.buffer.write(notices().encode())
