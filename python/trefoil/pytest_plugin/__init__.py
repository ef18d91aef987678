"""The pytest plug-in, which fails the test whose kernel drew a report.

Every Trefoil driver and command that starts under pytest appends its reports to one file, which is
read after each test. So the plug-in loads no driver, and changes no choice of platform.
"""

import pytest

from .watch import ReportWatch

__all__ = ["ReportWatch"]

OLDEST_PYTEST = 8

# pytest imports this in every project of the environment, so an old one must still start.
if int(pytest.__version__.split(".")[0]) >= OLDEST_PYTEST:
    pytest_plugins = [f"{__name__}.hooks"]
else:
    TOO_OLD = f"Trefoil's reports fail no test: its plug-in needs pytest {OLDEST_PYTEST} or later"

    def pytest_report_header() -> str:
        return TOO_OLD

    def pytest_runtest_setup(item: pytest.Item) -> None:
        if item.get_closest_marker("trefoil"):
            pytest.fail(TOO_OLD, pytrace=False)
