"""Real nodes on free ports and in temporary folders, and ways to wait for them."""

import atexit
import json
import os
import queue
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

import msgspec

from streamer import subscribe
from streamer.client import Client
from streamer.events import Utterance, encode, utc
from streamer.log.database import checksum
from streamer.log.journal import Journal
from streamer.node import Node
from streamer.settings import Settings
from streamer.settings.source import SourceSettings
from tests.recordings import ROOT

PATIENCE_S = 60
QUAVER = [sys.executable, "-P", "-m", "streamer"]
NEWER_EVENT = {"schema": 1, "node": "ward", "source": "a", "time": "2027-01-02T09:30:12.310Z"}
EXAMPLE = {
    "node": "ward",
    "start_s": 812.31,
    "end_s": 814.02,
    "model": "default",
    "fear": {"probability": 0.9, "detected": True, "reliability": 0.8},
    "deception": {"probability": 0.1, "detected": False, "reliability": 0.6},
    "fused": {"level": "low", "probabilities": {"none": 0.1332, "low": 0.6536, "high": 0.2132}},
    "emotion": {
        "label": "fear",
        "probabilities": {
            "anger": 0.05,
            "fear": 0.85,
            "joy": 0.04,
            "neutral": 0.02,
            "sadness": 0.04,
        },
    },
    "voice": {
        "f0_hz": 312.0,
        "level_db": -21.5,
        "snr_db": 24.0,
        "flags": [],
        "f0_spread_st": 2.1,
        "syllables_per_s": 4.2,
        "contour_hz": list(range(280, 344, 2)),
    },
    "baseline": None,
}


def utterance(seq=0, source="a", at=None):
    stamp = {"seq": seq, "source": source, "time": utc(time.time() if at is None else at)}
    return msgspec.convert(EXAMPLE | stamp, Utterance)


def store_as_newer_node(folder, *events):
    """Add these events to a stopped node's log, whatever their fields."""
    with Journal(folder) as journal:
        first_seq = journal.last_seq + 1
    with closing(sqlite3.connect(folder / "events.db")) as connection, connection:
        for seq, fields in enumerate(events, first_seq):
            body = encode(event := NEWER_EVENT | fields | {"seq": seq})
            row = (seq, time.time(), event["type"], event["source"], checksum(seq, body), body)
            connection.execute("INSERT INTO events VALUES (?,?,?,?,?,?)", row)


def free_port():
    """A port that refuses connections until a server takes it, and is given to nobody else.

    It stays bound here, unused. Any server that sets SO_REUSEADDR, as nearly all do, may join.
    """
    holder = socket.socket()
    atexit.register(holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def eventually(condition, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def matches(item, facts):
    get = item.get if isinstance(item, dict) else lambda key: getattr(item, key, None)
    return all(get(key) == value for key, value in facts.items())


def until(events, **facts):
    """All that comes, up to and including the first item with these facts."""
    seen, deadline = [], time.monotonic() + PATIENCE_S
    while not seen or not matches(seen[-1], facts):
        item = events.receive(max(0, deadline - time.monotonic()))
        assert item is not None and time.monotonic() < deadline, f"no {facts} after {seen[-5:]}"
        seen.append(item)
    return seen


def expect(events, **facts):
    return until(events, **facts)[-1]


def numbers(items):
    return [item.seq for item in items if getattr(item, "seq", None)]


class Station(Node):
    """A node without its listeners: the test says what the rooms hear."""

    def __init__(self, data_dir, rooms=("a",), **settings):
        sources = [SourceSettings(name=name) for name in rooms]
        defaults = {"node": "ward", "publish": "tcp://127.0.0.1:*", "sources": sources}
        super().__init__(Settings(data_dir=data_dir, **defaults | settings))

    def start(self):
        self.serve()
        for name in self.rooms:
            self.monitor.report(name, "listening")
        self.settle()

    def say(self, count=1, source="a", alarming=False):
        event = utterance(source=source)
        for _ in range(count):
            self.monitor.submit(event)
            if alarming:
                self.monitor.call(source, "fear", event.end_s)
        return self.settle()

    def settle(self):
        self.monitor.flush()
        return self.journal.last_seq

    def follow(self, since=0, **options):
        options = {"data_dir": self.settings.data_dir, "periodic": False} | options
        return subscribe(self.endpoint, since=since, **options)

    def client(self):
        return Client(self.endpoint, data_dir=self.settings.data_dir, timeout_s=PATIENCE_S)


def quaver(*arguments, **options):
    options = {"capture_output": True, "text": True, "timeout": 2 * PATIENCE_S} | options
    return subprocess.run([*QUAVER, *map(str, arguments)], **options)


def refusal(result):
    """The one line of a command that failed."""
    assert result.returncode != 0 and "Traceback" not in result.stderr
    (line,) = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    return line


def children(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [Path("/proc", child) for task in tasks for child in task.read_text().split()]


@contextmanager
def virtual_microphone(rate=16000):
    """For the commands started meanwhile. Gives a function that takes `--unplug` and the like."""
    script = ROOT / "tools" / "virtual-mic"
    command = [script, "sh", "-c", "env | grep -E '^(PULSE_|ALSA_CONFIG|VIRTUAL_MIC)'; echo; cat"]
    with (
        mock.patch.dict(os.environ, VIRTUAL_MIC_RATE=str(rate)),
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as server,
    ):
        lines = iter(lambda: server.stdout.readline().strip(), "")
        os.environ.update(line.split("=", 1) for line in lines)
        assert server.poll() is None and "VIRTUAL_MIC_DIR" in os.environ
        yield lambda action: subprocess.run([script, action], check=True)


class Command:
    """A `quaver` command in the background, whose JSON lines come like a subscription's."""

    def __init__(self, *arguments, **options):
        command = [*QUAVER, *map(str, arguments), "--format", "jsonl"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, **options)
        self._lines = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.put(json.loads(line))
        self._lines.put(None)

    def receive(self, timeout_s):
        try:
            return self._lines.get(timeout=timeout_s)
        except queue.Empty:
            return None

    def end(self, how=signal.SIGTERM):
        """Send the signal, and return the events not yet read."""
        if how:
            os.kill(self.process.pid, how)
        self.process.wait(PATIENCE_S)
        self._reader.join()
        return list(iter(lambda: self.receive(0), None))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
