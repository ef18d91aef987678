"""The wheel, the tarball and the Debian package, made of the debug build."""

import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyopencl
import pytest
from built import BUILD, EXAMPLES, ROOT, plain_environment
from make_wheel import platform_tag

SQUARE = "run", "square.cl", "--global=3", "--arg=x=1,2,3", "--print=x"
PLATFORMS = "import pyopencl as cl; print(*{it.name for it in cl.get_platforms()})"


def output(*command: object, folder: Path = EXAMPLES, status: int = 0, **variables: str) -> str:
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env=plain_environment() | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def vulkan_driver(prefix: Path) -> str:
    manifest = prefix / "share/vulkan/icd.d/trefoil_icd.json"
    return os.path.join(manifest.parent, json.loads(manifest.read_text())["ICD"]["library_path"])


@pytest.fixture(scope="module")
def scratch(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """Removed at once, since it gets large."""
    folder = tmp_path_factory.mktemp("packages")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def wheel(scratch: Path) -> Path:
    output(sys.executable, ROOT / "scripts/make_wheel.py", "--quick", BUILD, scratch)
    [wheel] = scratch.glob("*.whl")
    return wheel


def pip(python: Path | str, *words: object) -> None:
    output(sys.executable, "-m", "pip", "--python", python, "--quiet", *words)


def copy_pyopencl(site_packages: Path) -> None:
    """Its loader must lie beside the wheel's files."""
    shutil.copytree(Path(pyopencl.__file__).parent, site_packages / "pyopencl", dirs_exist_ok=True)


def test_the_wheel_needs_no_setting_and_leaves_nothing_behind(wheel: Path, scratch: Path) -> None:
    prefix = scratch / "é venv"
    python, command = prefix / "bin/python", prefix / "bin/trefoil"
    output(sys.executable, "-m", "venv", "--without-pip", prefix)
    [site_packages] = prefix.glob("lib/python*/site-packages")
    # NumPy and pytest are borrowed, so that nothing is downloaded.
    (site_packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    copy_pyopencl(site_packages)

    def files() -> set[Path]:
        return {it for it in prefix.rglob("*") if it.is_file() and it.suffix != ".pyc"}

    before = files()
    pip(python, "install", "--no-index", wheel)
    # With this PATH there is no clang to fall back on.
    bare: dict[str, Any] = {"PATH": str(prefix / "bin"), "PYOPENCL_CTX": "Trefoil"}
    assert output("trefoil", *SQUARE, **bare) == "x = 1.0, 4.0, 9.0\n"
    assert "[ 1.  4.  9. 16.]" in output(python, "square.py", **bare)
    assert output(command, "exec", "--", python, "-c", PLATFORMS) == "Trefoil\n"
    assert Path(vulkan_driver(prefix)).samefile(prefix / "bin/libtrefoil_opencl.so")

    (scratch / "test_stray.py").write_text(
        "import trefoil\n"
        "def test_stray():\n"
        "    trefoil.run('kernel void k(global int *x) { x[1] = 1; }', [[0]], global_size=1)\n"
    )
    printed = output(python, "-m", "pytest", "test_stray.py", folder=scratch, status=1, PATH="")
    assert "Trefoil reported oob-write: source.cl:1:" in printed

    pip(python, "uninstall", "--yes", "trefoil")
    assert files() == before


def test_the_wheel_works_from_a_target_folder(wheel: Path, scratch: Path) -> None:
    target = scratch / "target"
    pip(sys.executable, "install", "--no-index", "--no-deps", "--target", target, wheel)
    copy_pyopencl(target)
    variables: dict[str, Any] = {"PYTHONPATH": str(target), "PATH": "", "PYOPENCL_CTX": "Trefoil"}
    assert "[ 1.  4.  9. 16.]" in output(sys.executable, "square.py", **variables)
    where = "import trefoil; print(trefoil.driver_path())"
    driver = output(sys.executable, "-c", where, **variables)
    assert driver == f"{target}/bin/libtrefoil_opencl.so\n"


def test_the_wheel_is_typed_licensed_and_holds_each_binary_once(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        large = [Path(it.filename).name for it in archive.infolist() if it.file_size > 1 << 20]
        assert sorted(large) == ["libtrefoil_opencl.so", "trefoil"]
        assert "trefoil/py.typed" in archive.namelist()
        [notices] = [name for name in archive.namelist() if name.endswith("licenses/NOTICES.txt")]
        text = archive.read(notices).decode()
    assert "LLVM Exceptions to the Apache 2.0 License" in text
    assert "glslang proper" in text
    assert "-py3-none-manylinux_2_" in wheel.name


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ("NEEDED libc.so.6 GLIBC_2.9 GLIBC_2.34 GLIBC_2.2.5", "manylinux_2_34"),
        ("NEEDED libgcc_s.so.1 NEEDED ld-linux-x86-64.so.2 GLIBC_2.17", "manylinux_2_17"),
        ("NEEDED libc.so.6 GLIBC_2.28 GLIBC_ABI_DT_RELR", "manylinux_2_36"),
        ("NEEDED libc.so.6 NEEDED libzstd.so.1 GLIBC_2.34", "linux"),
        ("NEEDED libc.so", "linux"),
    ],
)
def test_the_tag_follows_from_what_the_binaries_need(headers: str, expected: str) -> None:
    assert platform_tag(headers) == f"{expected}_{platform.machine()}"


def test_the_tarball_and_the_debian_package_work_wherever_they_are_unpacked(scratch: Path) -> None:
    output(ROOT / "scripts/package.sh", BUILD, scratch, GZIP_LEVEL="1")
    [tarball], [deb] = scratch.glob("*.tar.gz"), scratch.glob("*.deb")
    unpacked, root = scratch / "é b", scratch / "root"
    unpacked.mkdir()
    output("tar", "-C", unpacked, "--strip-components=1", "-xf", tarball)
    output("dpkg", "-x", deb, root)
    for prefix in [unpacked, root / "usr"]:
        examples, command = prefix / "share/doc/trefoil/examples", prefix / "bin/trefoil"
        assert output(command, *SQUARE, folder=examples, PATH="") == "x = 1.0, 4.0, 9.0\n"
        through_driver = output(command, "exec", "--", sys.executable, "square.py", PATH="")
        assert "[ 1.  4.  9. 16.]" in through_driver
        assert (prefix / "share/man/man1/trefoil-run.1.gz").exists()
        assert "--global" in (prefix / "share/bash-completion/completions/trefoil").read_text()
        assert "LLVM" in (prefix / "share/doc/trefoil/copyright").read_text()

    assert Path(vulkan_driver(unpacked)).samefile(unpacked / "lib/trefoil/libtrefoil_opencl.so")
    opencl_driver = (root / "etc/OpenCL/vendors/trefoil.icd").read_text().strip()
    assert Path(f"{root}{opencl_driver}").samefile(f"{root}{vulkan_driver(root / 'usr')}")
    assert "clang" not in output("dpkg", "--field", deb, "Depends", "Recommends")
