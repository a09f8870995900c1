import json
import subprocess
import sys
from typing import NamedTuple

import pytest


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        def refuse(constant):
            raise ValueError(f"{constant} is not JSON")

        return [json.loads(line, parse_constant=refuse) for line in self.out.splitlines()]

    @property
    def errors(self):
        return [line for line in self.err.splitlines() if line.startswith("error: ")]


@pytest.fixture
def quaver(tmp_path, monkeypatch):
    """Runs the real command in an empty folder, with a data folder of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUAVER_DATA_DIR", str(tmp_path / "data"))

    def run(*arguments, under=()):
        command = [*under, sys.executable, "-m", "streamer", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=180)
        assert "Traceback" not in done.stderr, done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    return run
