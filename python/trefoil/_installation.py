"""Where the command and the driver are."""

import os
import shutil
from pathlib import Path

DRIVER_NAME = "libtrefoil_opencl.so"


def command_path() -> Path:
    """The file that `TREFOIL_COMMAND` names, the wheel's `trefoil`, or the one on the `PATH`."""
    if named := os.environ.get("TREFOIL_COMMAND"):
        return _named_file("TREFOIL_COMMAND", named)
    site_packages = Path(__file__).absolute().parents[1]
    # The prefix is site-packages itself after `pip install --target`.
    for prefix in [site_packages, site_packages.parent.parent.parent]:
        if (prefix / "bin/trefoil").is_file():
            return prefix / "bin/trefoil"
    if found := shutil.which("trefoil"):
        return Path(found).absolute()
    raise FileNotFoundError(
        "the `trefoil` command is not beside this package or on the PATH: "
        "install the wheel again, or name the command in TREFOIL_COMMAND"
    )


def driver_path() -> Path:
    """The library that is both the OpenCL and the Vulkan driver, as `trefoil exec` finds it."""
    if named := os.environ.get("TREFOIL_DRIVER"):
        return _named_file("TREFOIL_DRIVER", named)
    folder = command_path().resolve().parent
    for place in [folder, folder.parent / "lib", folder.parent / "lib/trefoil"]:
        if (place / DRIVER_NAME).is_file():
            return place / DRIVER_NAME
    raise FileNotFoundError(
        f"{DRIVER_NAME} is not in {folder} or its ../lib: name it in TREFOIL_DRIVER"
    )


def _named_file(variable: str, value: str) -> Path:
    path = Path(value).absolute()
    if not path.is_file():
        raise FileNotFoundError(f"{variable} names {path}, which is not a file")
    return path
