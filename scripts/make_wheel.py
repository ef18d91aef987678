"""Packs the command, the driver and the Python package as a wheel.

The command is installed as it is, with no shim, and the driver beside it. In PREFIX/lib,
`pip install --target` would drop the driver.

    PREFIX/bin/trefoil
    PREFIX/bin/libtrefoil_opencl.so
    PREFIX/share/vulkan/icd.d/trefoil_icd.json
    PREFIX/lib/pythonX.Y/site-packages/trefoil/
    PREFIX/lib/pythonX.Y/site-packages/pyopencl/.libs/trefoil*.icd
"""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from notices import ROOT, notices
from wheel.wheelfile import WheelFile

DRIVER = "bin/libtrefoil_opencl.so"

# PyOpenCL's loader reads these, skips one that leads nowhere, and has dlopen put its own folder
# for $ORIGIN. The second is for `pip install --target`, where site-packages is the prefix.
ICD_FILES = {
    "trefoil.icd": f"$ORIGIN/../../../../../{DRIVER}\n",
    "trefoil-in-target.icd": f"$ORIGIN/../../{DRIVER}\n",
}

VULKAN_MANIFEST = {
    "file_format_version": "1.0.1",
    "ICD": {"library_path": f"../../../{DRIVER}", "api_version": "1.3.0"},
}

# Those that every manylinux system has, in versions that follow from its glibc's.
SYSTEM_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|util|gcc_s)|ld-linux.*)\.so\.\d")

METADATA = """\
Metadata-Version: 2.4
Name: trefoil
Version: {version}
Summary: Run and check GPU kernels and shaders on a machine without a GPU
License: MIT OR Apache-2.0; the binaries hold LLVM, clang, glslang and more: see NOTICES.txt
License-File: LICENSE-APACHE
License-File: LICENSE-MIT
License-File: NOTICES.txt
Classifier: Framework :: Pytest
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Requires-Python: >=3.10
Requires-Dist: numpy>=1.23
Provides-Extra: opencl
Requires-Dist: pyopencl; extra == "opencl"
Provides-Extra: pytest
Requires-Dist: pytest>=8; extra == "pytest"

Trefoil runs OpenCL kernels and GLSL or SPIR-V shaders on the CPU, and reports stray accesses,
races and uninitialised values with their source lines. This wheel has the `trefoil` command, the
OpenCL and Vulkan drivers, a package that runs kernels on NumPy arrays, and a pytest plug-in.
"""

WHEEL = """\
Wheel-Version: 1.0
Generator: trefoil
Root-Is-Purelib: false
Tag: {tag}
"""


def platform_tag(headers: str) -> str:
    """The oldest platform that runs the binaries which `objdump -p` describes so."""
    needed = re.findall(r"NEEDED\s+(\S+)", headers)
    others = sorted({name for name in needed if not SYSTEM_LIBRARY.fullmatch(name)})
    minor_versions = [int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)]
    if others or not minor_versions:
        print(f"Not a manylinux wheel: it needs {', '.join(others or needed)}.", file=sys.stderr)
        return f"linux_{platform.machine()}"
    if "GLIBC_ABI_DT_RELR" in headers:
        minor_versions.append(36)
    return f"manylinux_2_{max(minor_versions)}_{platform.machine()}"


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def stage_binaries(build: Path, data: Path) -> list[Path]:
    command, driver = data / "scripts/trefoil", data / "scripts" / Path(DRIVER).name
    for binary in [command, driver]:
        subprocess.run(["install", "-D", "-s", build / binary.name, binary], check=True)
    write(data / "data/share/vulkan/icd.d/trefoil_icd.json", json.dumps(VULKAN_MANIFEST) + "\n")
    return [command, driver]


def stage_python(stage: Path) -> None:
    without_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "python/trefoil", stage / "trefoil", ignore=without_caches)
    for name, text in ICD_FILES.items():
        write(stage / "pyopencl/.libs" / name, text)


def stage_metadata(folder: Path, version: str, tag: str) -> None:
    write(folder / "METADATA", METADATA.format(version=version))
    write(folder / "WHEEL", WHEEL.format(tag=tag))
    write(folder / "entry_points.txt", "[pytest11]\ntrefoil = trefoil.pytest_plugin\n")
    write(folder / "licenses/NOTICES.txt", notices())
    for licence in ROOT.glob("LICENSE-*"):
        shutil.copy(licence, folder / "licenses")


def main() -> None:
    parser = argparse.ArgumentParser(description="Packs the binaries in BUILD as a wheel in OUT.")
    parser.add_argument("build", type=Path, metavar="BUILD")
    parser.add_argument("out", type=Path, metavar="OUT")
    parser.add_argument("--quick", action="store_true", help="do not compress")
    options = parser.parse_args()

    command = options.build.absolute() / "trefoil"
    version = subprocess.check_output([command, "--version"], text=True).split()[1]
    name = f"trefoil-{version}"
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        binaries = stage_binaries(options.build, stage / f"{name}.data")
        headers = subprocess.check_output(["objdump", "-p", *binaries], text=True)
        tag = f"py3-none-{platform_tag(headers)}"
        stage_python(stage)
        stage_metadata(stage / f"{name}.dist-info", version, tag)

        options.out.mkdir(parents=True, exist_ok=True)
        path = options.out / f"{name}-{tag}.whl"
        compression = zipfile.ZIP_STORED if options.quick else zipfile.ZIP_DEFLATED
        with WheelFile(path, "w", compression) as wheel:
            wheel.write_files(folder)
    print(f"Wrote {path}")


if __name__ == "__main__":
    main()
