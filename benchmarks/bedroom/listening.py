"""Plays scenes to `quaver listen`, and sorts its events by scene."""

import json
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import wavfile

from benchmarks.bedroom.cast import Cast
from benchmarks.bedroom.scenes import KINDS
from benchmarks.bedroom.timeline import Span
from dsp.units import RATE

ONE_ALERT_S = 60
_AT_ONCE = 32


class Outcome(NamedTuple):
    seconds: float
    spans: list[Span]
    utterances: list[dict]
    calls: list[dict]

    def delay_s(self, span: Span, late_s: float = 3) -> float:
        """From the start of a span to its first call; infinite if it has none."""
        times = [c["at_s"] for c in self.calls if span.start_s <= c["at_s"] <= span.end_s + late_s]
        return min(times, default=np.inf) - span.start_s

    def alerts(self, from_s: float = 0) -> list[dict]:
        """The calls that come more than a minute after the last that counted."""
        counted: list[dict] = []
        for call in self.calls:
            if call["at_s"] >= (counted[-1]["at_s"] + ONE_ALERT_S if counted else from_s):
                counted.append(call)
        return counted


class Listening(NamedTuple):
    cast: Cast
    model: str
    sensitivity: str
    seed: int
    share: float  # of the usual number of scenes

    def outcomes(self, kind: str) -> list[Outcome]:
        numbers = iter(range(max(round(KINDS[kind].scenes * self.share), 2)))
        batches = iter(lambda: list(islice(numbers, _AT_ONCE)), [])
        return [outcome for batch in batches for outcome in self._play(kind, batch)]

    def _play(self, kind: str, numbers: list[int]) -> Iterator[Outcome]:
        outcomes, settings = {}, 'publish = "tcp://127.0.0.1:*"\ndata_dir = "data"\n'
        with tempfile.TemporaryDirectory(prefix="quaver-bedroom-") as folder:
            for number in numbers:
                random = np.random.default_rng([self.seed, zlib.crc32(kind.encode()), number])
                samples, spans = KINDS[kind].compose(self.cast, random, number)
                name = f"{kind}-{number}"
                wavfile.write(Path(folder, f"{name}.wav"), RATE, (samples * 32767).astype(np.int16))
                outcomes[name] = Outcome(len(samples) / RATE, spans, [], [])
                settings += f'[[sources]]\nname = "{name}"\nfile = "{name}.wav"\n'
                settings += f'sensitivity = "{self.sensitivity}"\n'
            (config := Path(folder, "quaver.toml")).write_text(settings)
            options = ["--fast", "--format", "jsonl", "--config", config, "--model", self.model]
            command = [sys.executable, "-m", "streamer", "listen", *options]
            listened = subprocess.run(command, capture_output=True, text=True)
        assert listened.returncode == 0, listened.stderr
        for event in map(json.loads, listened.stdout.splitlines()):
            if event["type"] == "utterance":
                outcomes[event["source"]].utterances.append(event)
            elif event.get("category") == "call" and event.get("cause") in ("new", "more"):
                outcomes[event["source"]].calls.append(event)
        yield from outcomes.values()
