"""Runs the built command in a folder of its own."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
from client import COMMAND


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, files: dict[str, str | bytes | np.ndarray]) -> None:
        for name, contents in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(contents, np.ndarray):
                np.save(file, contents)
            else:
                file.write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def load(self, name: str) -> np.ndarray:
        return np.load(self.path / name)

    def run(self, line: str, python: str = sys.executable) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [COMMAND, *shlex.split(line)],
            cwd=self.path,
            env=os.environ | {"TREFOIL_PYTHON": python},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def succeeds(self, line: str) -> str:
        done = self.run(line)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def fails(self, line: str, message: str) -> str:
        done = self.run(line)
        said = done.stdout + done.stderr
        assert done.returncode == 1 and message in said, said
        return said
