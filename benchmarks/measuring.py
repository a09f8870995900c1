"""What the speed benchmarks share: speech to work on, a stopwatch, and one way to print."""

import argparse
import csv
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from threadpoolctl import threadpool_limits

from dsp.decoder import read_audio
from dsp.units import RATE, Samples
from tests.recordings import write_audio

SPEECH_S = 300
_LOSSY = (".mp3", ".m4a", ".opus")

# A process starts with its parent's peak memory, so a tiny parent starts and measures it.
_METER = """
import os, sys, time
start = time.perf_counter()
rows_to_nowhere = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=rows_to_nowhere)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    messages: str


class Bench:
    """Times calls and commands. Its recordings repeat five minutes of unbroken talk."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.data: Path = options.data
        self.hours: float = options.hours
        self.folder = folder
        self.cpu_time: bool = options.cpu_time

    @cached_property
    def speech(self) -> Samples:
        """From the Speech Accent Archive, on which no shipped weight is trained."""
        with (self.data / "everyday/manifest.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["source"] == "accent_archive"]
        clips = [read_audio(self.data / "everyday" / row["path"]) for row in rows[:20]]
        return np.resize(np.concatenate(clips), SPEECH_S * RATE)

    def recording(self, seconds: float, suffix: str = ".wav", **coding: int) -> Path:
        path = self.folder / ("-".join(map(str, [seconds, *coding.values()])) + suffix)
        if path.exists():
            return path
        if seconds > SPEECH_S and suffix in _LOSSY:  # coding hours of sound would take too long
            _repeat(self.recording(SPEECH_S, suffix, **coding), round(seconds / SPEECH_S), path)
        else:
            samples = self.speech[RATE : RATE + round(seconds * RATE)]
            if seconds >= SPEECH_S:
                assert seconds % SPEECH_S == 0
                samples, coding["repeats"] = self.speech, round(seconds / SPEECH_S)
            write_audio(path, samples, **coding)
        return path

    @property
    def long_s(self) -> int:
        return max(1, round(self.hours * 3600 / SPEECH_S)) * SPEECH_S

    def clock(self) -> float:
        return time.process_time() if self.cpu_time else time.perf_counter()

    def call(self, function: Callable[[], object], tries: int = 3) -> float:
        """The seconds that the best of a few calls takes."""
        times = []
        for _ in range(tries):
            start = self.clock()
            function()
            times.append(self.clock() - start)
        return min(times)

    def quaver(self, *arguments: object, tries: int = 1, **environment: str) -> Run:
        return self.python("-m", "streamer", *arguments, tries=tries, **environment)

    def python(self, *arguments: object, tries: int = 1, **environment: str) -> Run:
        """The best of a few runs of a new process, from its start to its end."""
        command = [sys.executable, "-Sc", _METER, sys.executable, *map(str, arguments)]
        environment = {**os.environ, "QUAVER_DATA_DIR": str(self.folder / "data"), **environment}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed Quaver has its bytecode
        runs = []
        for _ in range(tries):
            done = subprocess.run(command, capture_output=True, text=True, env=environment)
            if done.returncode:
                raise SystemExit(f"{' '.join(command[3:])} failed:\n{done.stderr}")
            wall_s, cpu_s, peak_mb = map(float, done.stdout.split())
            runs.append(Run(cpu_s if self.cpu_time else wall_s, peak_mb, done.stderr))
        return min(runs)


def _repeat(original: Path, times: int, path: Path) -> None:
    with av.open(original) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.audio[0])
        packets = [packet for packet in source.demux() if packet.size][:-1]  # the last is short
        coded, time = [(bytes(packet), packet.duration) for packet in packets], 0
        for content, duration in coded * times:
            packet = av.Packet(content)
            packet.stream, packet.time_base = stream, packets[0].time_base
            packet.pts, packet.dts, packet.duration = time, time, duration
            target.mux(packet)
            time += duration


@contextmanager
def one_core() -> Iterator[None]:
    """For this process, and those that it starts."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        with threadpool_limits(1):
            yield
    finally:
        os.sched_setaffinity(0, cores)


def hardware() -> str:
    named = re.search(r"(?im)^model(?: name)?\s*: (\D.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    processor = named[1] if named else platform.machine()
    return f"{processor}, {cores} core(s), Python {platform.python_version()}"


def show(name: str, figure: str, target: str = "", met: bool = True) -> None:
    verdict = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"  {name:<48} {figure:<42} {verdict}".rstrip(), flush=True)


def run_sections(description: str | None, sections: Mapping[str, Callable[[Bench], None]]) -> None:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(sections)}; all by default")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--hours", type=float, default=10, help="of the longest recording")
    parser.add_argument(
        "--cpu-time", action="store_true", help="instead of the wall clock, on a busy machine"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no section is called {unknown.pop()}")
    if not (options.data / "everyday").is_dir():
        parser.error(f"{options.data} has no folder `everyday`. Name the corpora with --data.")
    print(f"{hardware()}; {'CPU time' if options.cpu_time else 'wall clock'}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        for name in options.sections or sections:
            print(f"\n{sections[name].__doc__}", flush=True)
            sections[name](bench)
