"""What the marker, the flags and the ini options ask for."""

import functools
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from .._installation import command_path

# Each setting is a keyword of the marker, a flag `--trefoil-NAME`, an ini option `trefoil_NAME`
# and a variable `TREFOIL_NAME`.
SETTINGS = {
    "check": "what to check: bounds, off, all, or classes such as race,uninit",
    "check_kernels": "the kernels to check, such as scan,reduce_*; others get only bounds",
    "target": "the simulated GPU: a name such as nvidia, or a TOML file",
    "schedule": "the order of work-groups: order, reverse, random or random:SEED",
    "engine": "what runs kernels: auto, sim or jit",
    "timeout": "the longest that a launch may run, in seconds",
    "suppress": "a file of reports to leave out",
}

# A list of these runs the test once for each.
VARIED = ["target", "schedule", "engine"]

MARKER_HELP = (
    f"trefoil({', '.join(f'{name}=...' for name in SETTINGS)}, expect=...): "
    "run the test's kernels with these settings, and expect reports of these classes"
)

Variables = dict[str, str]


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("trefoil", "GPU kernels on Trefoil")
    for name, meaning in SETTINGS.items():
        flag = f"--trefoil-{name.replace('_', '-')}"
        group.addoption(flag, metavar=name.upper(), help=meaning)
        parser.addini(f"trefoil_{name}", meaning)


def defaults(config: pytest.Config) -> Variables:
    """The variables to set for all tests. A flag beats a variable, which beats an ini option."""
    variables = {}
    ini_folder = config.inipath.parent if config.inipath else config.rootpath
    for name in SETTINGS:
        if value := getattr(config.known_args_namespace, f"trefoil_{name}", None):
            variables[_variable(name)] = _text(name, value, config.invocation_params.dir)
        elif (value := config.getini(f"trefoil_{name}")) and not os.environ.get(_variable(name)):
            variables[_variable(name)] = _text(name, value, ini_folder)
    return variables


def parametrize(metafunc: pytest.Metafunc) -> None:
    keywords = _keywords(metafunc.definition)
    for name in VARIED:
        if isinstance(values := keywords.get(name), list | tuple):
            metafunc.fixturenames.append(f"trefoil_{name}")
            metafunc.parametrize(f"trefoil_{name}", values, ids=str)


def marked(item: pytest.Item) -> Variables:
    """The variables that a test's markers set. Raises ValueError if they are wrong."""
    if any(marker.args for marker in item.iter_markers("trefoil")):
        raise ValueError('it takes only keywords, as in check="all"')
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    variables = {}
    for name, value in _keywords(item).items():
        if name == "expect":
            continue
        if name not in SETTINGS:
            raise ValueError(f"`{name}` is not one of {', '.join(SETTINGS)}, expect")
        if name in VARIED and isinstance(value, list | tuple):
            if f"trefoil_{name}" not in parameters:
                raise ValueError(f"this test cannot be parametrised, so give it one {name}")
            value = parameters[f"trefoil_{name}"]
        variables[_variable(name)] = _text(name, value, item.path.parent)
    return variables


def expected_classes(item: pytest.Item) -> set[str]:
    listed = _text("expect", _keywords(item).get("expect") or "", Path())
    return set(listed.replace(",", " ").split())


def validate(variables: Variables) -> None:
    """Raises ValueError for what the driver would refuse: it could only hide its platform."""
    if "leak" in variables.get("TREFOIL_CHECK", "").replace(",", " ").split():
        raise ValueError(
            "a leak is found when the process ends, so no test can be blamed: "
            "use `trefoil exec --check leak -- pytest`"
        )
    if variables and (refusal := _refusal(frozenset(variables.items()))):
        raise ValueError(refusal)


@functools.cache
def _refusal(variables: frozenset[tuple[str, str]]) -> str:
    try:
        command = [str(command_path()), "exec", "--", sys.executable, "-S", "-c", ""]
    except FileNotFoundError as error:
        return str(error)
    environment = os.environ | dict(variables)
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    return done.stderr.strip().removeprefix("trefoil: error: ") if done.returncode else ""


def _keywords(item: pytest.Item) -> dict[str, Any]:
    """Those of a parameter beat the function's, which beat its class's and its module's."""
    keywords: dict[str, Any] = {}
    for node in item.listchain():
        for marker in node.own_markers:
            if marker.name == "trefoil":
                keywords |= marker.kwargs
    return keywords


def _variable(name: str) -> str:
    return f"TREFOIL_{name.upper()}"


def _text(name: str, value: object, folder: Path) -> str:
    """A relative path is from `folder`, since a test may change the working folder."""
    if isinstance(value, list | tuple | set):
        return ",".join(sorted(map(str, value)))
    if name == "suppress" or (name == "target" and ("/" in str(value) or "." in str(value))):
        return str(folder / str(value))
    return str(value)
