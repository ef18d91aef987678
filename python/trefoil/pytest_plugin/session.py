"""Judges each test by its reports, and sends it to a process that has its settings."""

import os
from collections.abc import Generator
from pathlib import Path

import pytest

from .._reports import Report, append_reports
from . import settings
from .children import Children
from .serve import WANTED_VARIABLES
from .settings import Variables
from .watch import LOG_NAME, ReportWatch, loaded_drivers

KEY = pytest.StashKey["Session"]()

# Passes the user's own TREFOIL_REPORT_LOG on to the pytest processes that this one starts.
USER_LOG = "TREFOIL_PYTEST_USER_LOG"


class Session:
    """The plug-in's state and hooks in one pytest process."""

    @staticmethod
    def of(config: pytest.Config) -> "Session":
        if KEY not in config.stash:
            config.stash[KEY] = Session(config)
        return config.stash[KEY]

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        # What a parent started this process for, if one did.
        self.wanted = config.stash.get(WANTED_VARIABLES, None)
        # As under a second `pytest.main()`: that driver keeps its old settings and its old log.
        self.driver_is_stale = bool(loaded_drivers())
        self.reports_outside_tests: list[Report] = []

        variables = self.wanted
        if variables is None:
            variables = settings.defaults(config)
            try:
                settings.validate(variables)
            except ValueError as error:
                raise pytest.UsageError(f"trefoil: {error}") from None

        inherited = os.environ.get("TREFOIL_REPORT_LOG", "")
        self.outer_log = inherited if Path(inherited).name == LOG_NAME else None
        user_log = os.environ.get(USER_LOG, "") if self.outer_log else inherited
        user_log = user_log and os.path.abspath(user_log)
        self.watch = ReportWatch(user_log)
        config.add_cleanup(self.watch.close)

        environment = pytest.MonkeyPatch()
        config.add_cleanup(environment.undo)
        logs = {"TREFOIL_REPORT_LOG": str(self.watch.path), USER_LOG: user_log}
        for name, value in (variables | logs).items():
            environment.setenv(name, value)
        # With it, `trefoil exec -- pytest` would fail for a report that a test expects.
        environment.delenv("TREFOIL_REPORT_MARK", raising=False)

        self.variables = dict(os.environ)
        self.children = Children(config, self.variables)
        config.add_cleanup(self.children.close)

    def pytest_collection_finish(self) -> None:
        self.variables = dict(os.environ)
        if self.variables.get("TREFOIL_REPORT_LOG") != str(self.watch.path):
            raise pytest.UsageError(
                "trefoil: TREFOIL_REPORT_LOG was changed while tests were collected, so no report "
                "would fail a test: set it before pytest starts, or pass `-p no:trefoil`"
            )

    def _needs_child(self, item: pytest.Item) -> Variables | None:
        """The test's variables, if this process does not have them."""
        if self.wanted is not None:
            return None
        try:
            variables = settings.marked(item)
            settings.validate(variables)
        except ValueError:
            # The test's set-up will say so.
            return None
        differs = any(self.variables.get(name) != value for name, value in variables.items())
        return variables if differs or self.driver_is_stale else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        self.reports_outside_tests += self.watch.take()
        if self._needs_child(item) is None:
            return None
        self.children.run(item, nextitem, self._needs_child)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if problem := self._problem_with_markers(item):
            pytest.fail(f"the `trefoil` marker cannot be honoured: {problem}", pytrace=False)

    def _problem_with_markers(self, item: pytest.Item) -> str | None:
        try:
            variables = settings.marked(item)
            settings.validate(variables)
        except ValueError as error:
            return str(error)
        for name, value in variables.items():
            if self.variables.get(name) != value:
                return (
                    f"the project sets {name} itself; use `os.environ.setdefault` there, "
                    f"or the ini option {name.lower()}"
                )
        return None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        """The reports of the test's fixtures count as its own."""
        __tracebackhide__ = True
        expected = settings.expected_classes(item)
        try:
            yield
        except pytest.skip.Exception:
            _refuse_unexpected(self.watch.take(), expected)
            raise
        except BaseException:
            if reports := self.watch.take():
                item.add_report_section("call", "trefoil", _describe(reports))
            raise
        reports = self.watch.take()
        _refuse_unexpected(reports, expected)
        if missing := expected - {report.kind for report in reports}:
            pytest.fail(
                f"Trefoil did not report the expected {', '.join(sorted(missing))} "
                f"(the checks were: {os.environ.get('TREFOIL_CHECK') or 'bounds'})",
                pytrace=False,
            )

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        yield
        _refuse_unexpected(self.watch.take(), settings.expected_classes(item))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        """Children end before this process reads their coverage, or writes a file that they do."""
        try:
            return (yield)
        finally:
            self.children.close()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        self.reports_outside_tests += self.watch.take()
        is_worker = self.wanted is not None or hasattr(self.config, "workerinput")
        if is_worker and self.outer_log:
            append_reports(self.outer_log, self.reports_outside_tests)
        elif self.reports_outside_tests and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self.reports_outside_tests:
            terminalreporter.section("Trefoil reported outside any test", red=True)
            terminalreporter.write_line(_describe(self.reports_outside_tests))


def _refuse_unexpected(reports: list[Report], expected: set[str]) -> None:
    if unexpected := [report for report in reports if report.kind not in expected]:
        pytest.fail(f"Trefoil reported {_describe(unexpected)}", pytrace=False)


def _describe(reports: list[Report]) -> str:
    # Several processes may tell of one fault.
    return "\n".join(dict.fromkeys(str(report) for report in reports))
