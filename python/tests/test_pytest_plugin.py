"""The plug-in, as a user's project meets it."""

import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest
import trefoil
from built import BUILD, EXAMPLES, ROOT, plain_environment

KERNELS = """
import os, subprocess, sys
import pyopencl as cl
import pytest
import trefoil

GOOD = "kernel void k(global int *x) { x[get_global_id(0)] = 1; }"
STRAY = "kernel void k(global int *x) { x[get_global_id(0) + 1] = 1; }"
RACY = "kernel void k(global int *x) { x[0] = get_global_id(0); }"

def device():
    return cl.get_platforms()[0].get_devices()[0]

def launch(source):
    context = cl.Context([device()])
    queue, x = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 16)
    cl.Program(context, source).build().k(queue, (4,), (1,), x).wait()
"""


@dataclass
class Outcome:
    status: int
    printed: str
    # By each test's name: `passed`, or what went wrong.
    tests: dict[str, str]

    def passed(self) -> set[str]:
        return {name for name, result in self.tests.items() if result == "passed"}


@dataclass
class Project:
    folder: Path

    def write(self, name: str, text: str) -> None:
        start = "from kernels import *\n" if name.endswith(".py") else ""
        (self.folder / name).write_text(start + textwrap.dedent(text))

    def run(self, *words: str, start: tuple[object, ...] = (), **variables: str) -> Outcome:
        (self.folder / "kernels.py").write_text(KERNELS)
        (self.folder / "trefoil.icd").write_text(f"{BUILD}/libtrefoil_opencl.so\n")
        environment = plain_environment() | variables
        environment["PYTHONPATH"] = str(ROOT / "python")
        environment["TREFOIL_COMMAND"] = str(BUILD / "trefoil")
        environment["OCL_ICD_VENDORS"] = f"{self.folder}/"
        command = [*map(str, start or (sys.executable, "-m", "pytest")), *words]
        command += ["-p", "trefoil.pytest_plugin", "--strict-markers", "--junitxml=results.xml"]
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        tests = {}
        for results in self.folder.glob("results.xml"):
            for case in ElementTree.parse(results).iter("testcase"):
                told = [f"{it.tag}: {it.get('message')}" for it in case if it.get("message")]
                tests[case.attrib["name"]] = "\n".join(told) or "passed"
        return Outcome(done.returncode, done.stdout + done.stderr, tests)


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path)


@pytest.mark.parametrize("words", [[], ["-n2", "--dist=loadgroup"]], ids=["alone", "xdist"])
def test_only_the_test_that_drew_a_report_fails(project: Project, words: list[str]) -> None:
    project.write(
        "test_it.py",
        """
        @pytest.fixture
        def stray_before():
            launch(STRAY)

        @pytest.fixture
        def stray_after():
            yield
            launch(STRAY)

        def test_good(): launch(GOOD)
        def test_stray(): launch(STRAY)
        def test_no_kernel(): pass
        def test_same_stray_again(): launch(STRAY)
        def test_run(): trefoil.run(STRAY, [[0]], global_size=1)
        def test_set_up(stray_before): pass
        def test_tear_down(stray_after): pass
        def test_skip_afterwards(): launch(STRAY); pytest.skip()
        def test_child_process():
            subprocess.run([sys.executable, "-c", "from kernels import *; launch(STRAY)"])
        def test_unchecked_race(): launch(RACY)

        @pytest.mark.xdist_group("one")
        @pytest.mark.trefoil(check="race")
        def test_race(): launch(RACY)

        def test_unchecked_race_again(): launch(RACY)
        """,
    )
    outcome = project.run(*words)
    outcome.tests = {name.removesuffix("@one"): it for name, it in outcome.tests.items()}
    passed = {"test_good", "test_no_kernel", "test_unchecked_race", "test_unchecked_race_again"}
    assert (outcome.status, outcome.passed(), len(outcome.tests)) == (1, passed, 12)
    assert "Trefoil reported race: " in outcome.tests.pop("test_race")
    for name in outcome.tests.keys() - passed:
        assert "Trefoil reported oob-write: " in outcome.tests[name]
    assert "1 | kernel void k(" in outcome.printed


def test_a_report_can_be_expected_or_taken(project: Project) -> None:
    project.write(
        "test_it.py",
        """
        @pytest.mark.trefoil(expect="oob-write")
        def test_expected(): launch(STRAY)

        @pytest.mark.trefoil(expect="race")
        def test_absent(): launch(RACY)

        @pytest.mark.trefoil(expect="oob-read")
        def test_other(): launch(STRAY)

        def test_taken(trefoil_reports):
            for _ in range(2):
                launch(STRAY)
                [report] = trefoil_reports.take()
                assert report.object.offset == 16

        def test_fails_anyway(): launch(STRAY); assert 1 == 2
        """,
    )
    outcome = project.run(TREFOIL_REPORT_LOG="mine.jsonl")
    assert outcome.passed() == {"test_expected", "test_taken"}
    assert "not report the expected race (the checks were: bounds)" in outcome.tests["test_absent"]
    assert "Trefoil reported oob-write" in outcome.tests["test_other"]
    assert outcome.tests["test_fails_anyway"] == "failure: assert 1 == 2"
    assert len(trefoil.read_reports(project.folder / "mine.jsonl")) == 5

    under_exec = BUILD / "trefoil", "exec", "--", sys.executable, "-m", "pytest"
    assert project.run("-k", "test_expected", start=under_exec).status == 0


def test_markers_reach_a_driver_that_is_already_loaded(project: Project) -> None:
    project.write("conftest.py", "device()")
    project.write("pytest.ini", "[pytest]\ntrefoil_target = vec4\ntrefoil_check = off\n")
    project.write("narrow.toml", (EXAMPLES / "narrow.toml").read_text())
    project.write(
        "test_a.py",
        """
        @pytest.fixture(scope="module")
        def held():
            yield
            print("released", os.environ["TREFOIL_TARGET"])

        def test_default(held): assert device().name == "Trefoil vec4"

        @pytest.mark.trefoil(expect="race")
        def test_flag(): launch(RACY)

        @pytest.mark.trefoil(target="narrow.toml")
        def test_file(): assert "narrow" in device().name

        @pytest.mark.trefoil(schedule="reverse")
        def test_schedule():
            count = "kernel void k(global int *x) { x[get_global_id(0)] = atomic_inc(x + 4); }"
            assert list(trefoil.run(count, [[0] * 5], global_size=4)[0]) == [3, 2, 1, 0, 4]

        @pytest.mark.trefoil(target=["nvidia", "amd"])
        class TestTargets:
            def test_each(self, trefoil_target, held):
                assert device().name == f"Trefoil {trefoil_target}"

            @pytest.mark.trefoil(target="amd")
            def test_nearest(self): assert device().name == "Trefoil amd"
        """,
    )
    project.write("test_b.py", "def test_next_module(): assert device().name == 'Trefoil vec4'")
    outcome = project.run("--trefoil-check=race", "-s")
    assert (outcome.status, len(outcome.passed())) == (0, 8), outcome.printed
    assert sorted(re.findall(r"released (\w+)", outcome.printed)) == ["amd", "nvidia", "vec4"]


def test_a_marker_is_never_ignored(project: Project) -> None:
    project.write("conftest.py", "os.environ['TREFOIL_ENGINE'] = 'sim'")
    project.write(
        "test_it.py",
        """
        @pytest.mark.trefoil(check="races")
        def test_value(): pass

        @pytest.mark.trefoil(checks="race")
        def test_keyword(): pass

        @pytest.mark.trefoil("race")
        def test_position(): pass

        @pytest.mark.trefoil(check="all,leak")
        def test_leak(): pass

        @pytest.mark.trefoil(engine="jit")
        def test_overridden(): pass

        @pytest.mark.trefoil(check="all")
        def test_crash(): os._exit(7)

        @pytest.mark.trefoil(check="all")
        @pytest.mark.parametrize("pid", [os.getpid()], ids=str)
        def test_varying(pid): pass

        @pytest.mark.trefoil(check="all")
        def test_afterwards(): launch(GOOD)
        """,
    )
    outcome = project.run()
    assert outcome.passed() == {"test_afterwards"}
    assert "`races`" in outcome.tests["test_value"]
    assert "`checks` is not one of check," in outcome.tests["test_keyword"]
    assert "only keywords" in outcome.tests["test_position"]
    assert "trefoil exec --check leak" in outcome.tests["test_leak"]
    assert "the project sets TREFOIL_ENGINE itself" in outcome.tests["test_overridden"]
    assert "ended with status 7" in outcome.tests["test_crash"]
    assert "does its id vary?" in outcome.printed

    refused = project.run("--trefoil-target=voodoo")
    assert refused.status == pytest.ExitCode.USAGE_ERROR
    assert "`voodoo` is not one of" in refused.printed


@pytest.mark.parametrize("words", [[], ["-n1"]], ids=["alone", "xdist"])
def test_a_report_outside_any_test_fails_the_run(project: Project, words: list[str]) -> None:
    project.write("test_it.py", "launch(STRAY)\ndef test_innocent(): pass")
    outcome = project.run(*words)
    assert (outcome.status, outcome.passed()) == (1, {"test_innocent"})
    assert re.search("outside any test =*\noob-write", outcome.printed)


def test_a_driver_from_before_pytest_does_not_hide_reports(project: Project) -> None:
    project.write("main.py", "launch(STRAY); sys.exit(pytest.main(sys.argv[1:]))")
    project.write("test_it.py", "def test_stray(): launch(STRAY)\ndef test_good(): launch(GOOD)")
    outcome = project.run(start=(sys.executable, "main.py"))
    assert (outcome.status, outcome.passed()) == (1, {"test_good"})


def test_a_project_without_kernels_loads_nothing(project: Project) -> None:
    (project.folder / "test_it.py").write_text(
        "import pathlib, sys\n"
        "def test_it():\n"
        "    assert 'numpy' not in sys.modules\n"
        "    assert 'libtrefoil' not in pathlib.Path('/proc/self/maps').read_text()\n"
    )
    outcome = project.run("-Werror")
    assert (outcome.status, outcome.tests) == (0, {"test_it": "passed"}), outcome.printed
