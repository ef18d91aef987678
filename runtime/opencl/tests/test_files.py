"""`trefoil run` reads and writes .npy files as NumPy does."""

from pathlib import Path

import numpy as np
import pytest
from client import ADD, COMMAND, run
from numpy.testing import assert_array_equal

CUBE = np.arange(24, dtype=np.int32).reshape(2, 3, 4)


def add_one(folder: Path, values: np.ndarray) -> str:
    """Leaves the result in out.npy, and returns the command's standard error."""
    (folder / "add.cl").write_text(ADD)
    np.save(folder / "in.npy", values)
    files = f"--arg=x={folder}/in.npy", f"--save=x={folder}/out.npy"
    return run(COMMAND, "run", folder / "add.cl", "--global=24", "--arg=by=1", *files).stderr


@pytest.mark.parametrize("values", [CUBE, np.asfortranarray(CUBE), CUBE.astype(">i4")])
def test_any_layout_gives_the_same_array(tmp_path: Path, values: np.ndarray) -> None:
    assert add_one(tmp_path, values) == ""
    assert_array_equal(np.load(tmp_path / "out.npy"), CUBE + 1, strict=True)


def test_a_wrong_element_type_is_named(tmp_path: Path) -> None:
    assert "the file holds double, but the kernel takes int" in add_one(tmp_path, CUBE * 1.0)
    assert not (tmp_path / "out.npy").exists()
