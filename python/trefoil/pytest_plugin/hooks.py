"""The hooks that pytest finds by name. The rest are the methods of `Session`."""

import pytest

from .session import Session
from .settings import MARKER_HELP, add_options, parametrize
from .watch import ReportWatch


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A `conftest.py` may load the driver, which reads its settings then and never again."""
    Session.of(early_config)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", MARKER_HELP)
    config.pluginmanager.register(Session.of(config), "trefoil-session")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    parametrize(metafunc)


@pytest.fixture
def trefoil_reports(request: pytest.FixtureRequest) -> ReportWatch:
    """Its `take()` gives the reports that this test has drawn, which then do not fail it."""
    return Session.of(request.config).watch
