"""Runs tests in other pytest processes, since a driver reads its settings only once.

A child is started for each set of settings and serves all the tests that have them; see serve.py.
"""

import multiprocessing
import subprocess
import sys
import tempfile
from collections.abc import Callable

import pytest

from .serve import Order, key_of
from .settings import Variables

# Each holds a driver and its threads. The one that has been idle longest makes room.
MOST_CHILDREN = 10
SECONDS_TO_END = 60
LAST_OUTPUT_BYTES = 4000

# The search path comes first, because this package may only be found through it.
BOOTSTRAP = f"""\
import sys
from multiprocessing.connection import Connection
parent = Connection(int(sys.argv[1]))
sys.path[:] = parent.recv()
from {__package__}.serve import serve
sys.exit(serve(parent))
"""


class Child:
    """A pytest process that waits to be told which test to run."""

    def __init__(self, config: pytest.Config, environment: Variables, order: Order) -> None:
        self.output = tempfile.TemporaryFile()  # noqa: SIM115
        self.connection, theirs = multiprocessing.Pipe()
        # The interpreter's own flags, such as -O and -W, as multiprocessing passes them on.
        flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, *flags, "-c", BOOTSTRAP, str(theirs.fileno())],
                cwd=config.invocation_params.dir,
                env=environment,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self.output,
                stderr=subprocess.STDOUT,
            )
        self.connection.send(sys.path)
        self.connection.send(order)

    def run(self, item: pytest.Item, following: pytest.Item | None) -> None:
        """Logs the test's results as if they were this process's."""
        config = item.config
        self.connection.send((key_of(item), following and key_of(following)))
        while (data := self.connection.recv()) is not None:
            report = config.hook.pytest_report_from_serializable(config=config, data=data)
            # xdist may have added to it.
            report.nodeid = item.nodeid
            if config.getoption("capture") == "no" and report.when == "teardown":
                sys.stdout.write(report.capstdout)
                sys.stderr.write(report.capstderr)
            item.ihook.pytest_runtest_logreport(report=report)

    def close(self) -> str:
        """Says how the process ended, and what it last wrote."""
        self.connection.close()
        try:
            status = self.process.wait(SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self.process.kill()
            status = self.process.wait()
        with self.output:
            self.output.seek(0)
            output = self.output.read()[-LAST_OUTPUT_BYTES:].decode(errors="replace")
        ending = f"by signal {-status}" if status < 0 else f"with status {status}"
        return f"ended {ending}:\n{output}"


class Children:
    """The children of one pytest process, by their variables."""

    def __init__(self, config: pytest.Config, environment: Variables) -> None:
        self.config = config
        self.environment = environment
        self.running: dict[frozenset[tuple[str, str]], Child] = {}

    def run(
        self,
        item: pytest.Item,
        nextitem: pytest.Item | None,
        variables_of: Callable[[pytest.Item], Variables | None],
    ) -> None:
        """Does for `item` what `pytest_runtest_protocol` does."""
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        ran = pytest.CallInfo.from_call(
            lambda: self._run(item, nextitem, variables_of), "call", reraise=KeyboardInterrupt
        )
        # This process may hold fixtures from earlier tests, which the next one does not share.
        torn_down = pytest.CallInfo.from_call(
            lambda: item.session._setupstate.teardown_exact(nextitem),
            "teardown",
            reraise=KeyboardInterrupt,
        )
        for call in [ran, torn_down]:
            # A child that failed has sent no teardown, which ends a test for other plug-ins.
            if call.excinfo or ran.excinfo:
                report = pytest.TestReport.from_item_and_call(item, call)
                item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def _run(
        self,
        item: pytest.Item,
        nextitem: pytest.Item | None,
        variables_of: Callable[[pytest.Item], Variables | None],
    ) -> None:
        variables = variables_of(item) or {}
        key = frozenset(variables.items())
        child = self.running.pop(key, None)
        if child is None:
            if len(self.running) >= MOST_CHILDREN:
                self.running.pop(next(iter(self.running))).close()
            files = {other.path for other in item.session.items if variables_of(other) == variables}
            order = Order(list(self.config.invocation_params.args), variables, files | {item.path})
            child = Child(self.config, self.environment, order)

        following = nextitem if nextitem and variables_of(nextitem) == variables else None
        try:
            child.run(item, following)
        except (EOFError, ConnectionError):
            ending = child.close()
        except BaseException:
            # An interrupt, or another plug-in's time limit.
            child.process.kill()
            child.close()
            raise
        else:
            self.running[key] = child
            return
        pytest.fail(f"the process for this test's `trefoil` marker {ending}", pytrace=False)

    def close(self) -> None:
        while self.running:
            self.running.popitem()[1].close()
