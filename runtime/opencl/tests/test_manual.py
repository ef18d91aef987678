"""The commands of the README and the tutorial, the examples, and the packages."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from client import BUILD, COMMAND, run

ROOT = Path(__file__).parents[3]
SQUARE = "run", "square.cl", "--global=3", "--arg=x=1,2,3", "--print=x"


def shell(line: str, folder: Path) -> str:
    path = os.pathsep.join([str(BUILD), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "OCL_ICD_VENDORS": "/nowhere"}
    command = ["bash", "-c", f"exec 2>&1; {line}"]
    return subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=False
    ).stdout


PAGES = [
    "architecture",
    "built-ins",
    "checks",
    "conversions",
    "debugger",
    "driver",
    "frontends",
    "isa",
    "jit",
    "limits",
    "pointers",
    "spirv-writer",
    "statistics",
    "targets",
    "getting-started",
    "command-line",
    "glsl",
    "kernel-tests",
    "multipass",
    "profiles",
    "reports",
    "three-frontends",
]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{page}.md" for page in PAGES)])
def test_each_transcript_is_what_its_command_prints(page: str, tmp_path: Path) -> None:
    """In a transcript, `...` stands for any text."""
    for folder in ["examples", "bench/kernels"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:[^$\n].*\n)*)", "".join(blocks), re.MULTILINE)
    assert steps
    for line, expected in steps:
        printed = shell(line, tmp_path)
        pattern = ".*".join(map(re.escape, expected.split("...")))
        assert re.fullmatch(pattern, printed, re.DOTALL), f"$ {line}\n{printed}"


def test_links_between_pages_lead_somewhere() -> None:
    for page in [ROOT / "README.md", ROOT / "bench/README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            linked = page.parent / file if file else page
            assert linked.exists(), f"{page.name}: {file}"
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{page.name}: {file}#{anchor}"


def test_make_demo_draws_its_picture(tmp_path: Path) -> None:
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    done = run(
        "make", "-C", tmp_path, "-f", ROOT / "Makefile", "-o", "build", "demo", f"BUILD={BUILD}"
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "mandelbrot.png").read_bytes().startswith(b"\x89PNG")


def test_the_rust_examples() -> None:
    """`cargo test --workspace` builds them."""
    assert run(BUILD / "examples/launch").stdout == "[1.0, 4.0, 9.0, 16.0]\n"
    assert run(BUILD / "examples/custom_pass").stdout == (
        "exact: 5 / 3 = 1.6666666, in sub-groups of 4\n"
        "by reciprocal: 5 / 3 = 1.6666667, in sub-groups of 4\n"
    )


def test_the_command_alone_says_how_to_get_the_driver_and_clang(tmp_path: Path) -> None:
    shutil.copy(COMMAND, tmp_path)
    assert "run `make build`" in shell("./trefoil exec -- true", tmp_path)
    line = " ".join(["CLANG_PATH=/nowhere trefoil", *SQUARE])
    assert "install clang-22 or name it in CLANG_PATH" in shell(line, ROOT / "examples")
