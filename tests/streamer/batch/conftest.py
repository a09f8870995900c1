import json
import logging
import subprocess
import sys
from typing import NamedTuple

import pytest

from dsp.errors import QuaverError
from streamer.cli import app
from streamer.errors import StreamerError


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


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, caplog):
    """Like `quaver`, but in this process, which is a second quicker."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUAVER_DATA_DIR", str(tmp_path / "data"))
    caplog.set_level(logging.INFO, "streamer")

    def run(*arguments):
        caplog.clear()
        try:
            status = app([*map(str, arguments), "--jobs", "1"], standalone_mode=False)
            messages = [f"{each.levelname.lower()}: {each.message}" for each in caplog.records]
        except (QuaverError, StreamerError) as error:
            status, messages = 1, [f"error: {error}"]
        return Result(status, capsys.readouterr().out, "\n".join(messages))

    return run
