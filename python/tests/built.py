"""Where the source and the binaries are. TREFOIL_BUILD names the folder of the latter."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
BUILD = Path(os.environ.get("TREFOIL_BUILD", ROOT / "target/debug")).resolve()


def plain_environment() -> dict[str, str]:
    """As a user has it: with nothing that points to Trefoil, or that pytest has set."""
    ours = ("TREFOIL_", "OCL_ICD_", "PYOPENCL_", "PYTEST_", "PYTHONPATH")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {"TREFOIL_CACHE": "off", "PYOPENCL_NO_CACHE": "1"}
