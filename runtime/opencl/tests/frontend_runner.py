"""Runs one kernel of a source through the command, on a chosen engine."""

from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

import numpy as np
import pytest
from client import COMMAND, run

ENGINES = pytest.mark.parametrize("engine", ["sim", "jit"])


@dataclass
class Runner:
    """The kernel is named `k`, and has its results in the argument `out`."""

    folder: Path
    engine: str = "sim"

    def attempt(self, files: dict[str, str], *flags: str, **arrays: Any) -> CompletedProcess[str]:
        for name, text in files.items():
            (self.folder / name).write_text(text)
        command = ["run", *(str(self.folder / name) for name in files), "--kernel=k"]
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", array)
            command.append(f"--arg={name}={self.folder}/{name}.npy")
        if not any(flag.startswith("--global") for flag in flags):
            command.append("--global=1")
        saved = f"--save=out={self.folder}/saved.npy"
        return run(COMMAND, *command, f"--engine={self.engine}", saved, *flags)

    def results(self, files: dict[str, str], *flags: str, **arrays: Any) -> list[Any]:
        done = self.attempt(files, *flags, **arrays)
        assert done.returncode == 0, done.stderr
        return np.load(self.folder / "saved.npy").ravel().tolist()

    def refusal(self, files: dict[str, str], *flags: str) -> str:
        done = self.attempt(files, *flags, out=np.array([0], np.int32))
        assert done.returncode == 1, done.stderr
        return done.stderr.replace(f"{self.folder}/", "")
