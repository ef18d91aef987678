"""The child's side of children.py: pytest, with a loop that runs the tests which it is sent.

For each pair of keys, a test's and the next one's, it answers with that test's reports and None.
"""

import os
from collections.abc import Generator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import pytest

from .settings import Variables

WANTED_VARIABLES = pytest.StashKey[Variables]()

# The parent chooses the tests, talks to the user, and writes the files.
OPTIONS_OF_A_CHILD: dict[str, Any] = {
    "basetemp": None,
    "cacheclear": False,
    "dist": "no",
    "distload": False,
    "lf": False,
    "log_file": os.devnull,
    "looponfail": False,
    "maxfail": 0,
    "numprocesses": None,
    "stepwise": False,
    "stepwise_skip": False,
    "trace": False,
    "tx": [],
    "usepdb": False,
    "xmlpath": None,
}

Key = tuple[str, ...]


@dataclass(frozen=True)
class Order:
    """What a child is started for."""

    arguments: list[str]
    variables: Variables
    files: set[Path]


def key_of(item: pytest.Item) -> Key:
    """Names a test in every process, which its node id does not under xdist."""
    return (str(item.path), *(node.name for node in item.listchain() if node.path == item.path))


def serve(parent: Connection) -> int:
    os.set_inheritable(parent.fileno(), False)
    order = parent.recv()
    # Other plug-ins may load a driver as they are imported.
    os.environ.update(order.variables)
    return pytest.main(order.arguments, plugins=[Server(parent, order)])


class Server:
    """The hooks of a child."""

    def __init__(self, parent: Connection, order: Order) -> None:
        self.parent = parent
        self.order = order
        self.items: dict[Key, pytest.Item] = {}

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config
    ) -> Generator[None, None, None]:
        self.config = early_config
        early_config.stash[WANTED_VARIABLES] = self.order.variables
        # The parent shows a test's output, even under -s.
        early_config.known_args_namespace.capture = "fd"
        # pytest-cov would erase what other children have measured.
        early_config.known_args_namespace.cov_append = True
        yield

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, int, int]:
        vars(config.option).update(OPTIONS_OF_A_CHILD)
        return (yield)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_wanted = any(file.is_relative_to(collection_path) for file in self.order.files)
        return None if is_wanted else True

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self.items[key_of(item)] = item

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool:
        while True:
            try:
                key, following = self.parent.recv()
            except (EOFError, ConnectionError):
                return True
            if key not in self.items:
                pytest.exit(f"{'::'.join(key[1:])} was not collected again: does its id vary?")
            nextitem = self.items.get(following)
            self.config.hook.pytest_runtest_protocol(item=self.items[key], nextitem=nextitem)
            self.parent.send(None)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        hook = self.config.hook
        self.parent.send(hook.pytest_report_to_serializable(config=self.config, report=report))
