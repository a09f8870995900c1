"""From the end of speech at a microphone to a subscriber in another process.

Sentences from RAVDESS are played into tools/virtual-mic. Speech ends with the last 10 ms that
lie within 30 dB of the sentence's loudest, which can be a stray sound well after the voice. A
second recorder on the same microphone tells when that sample was there to be heard, so none of
Quaver's own clocks is trusted.
"""

import subprocess
import threading
import time

import numpy as np

from benchmarks.measuring import Bench, run_sections, show
from benchmarks.running import running
from dsp.decoder import read_audio
from dsp.units import RATE, Samples
from models.analyzer import Analyzer, warm_up
from models.model import load_model
from models.training.corpora import load_corpus
from models.utterances import find_utterances
from tests import unseen
from tests.recordings import write_audio
from tests.streamer.rig import virtual_microphone

SENTENCES = 20
FRAME = RATE // 100
# Utterances a clip, as recorded and in a room, when any pause of 0.28 s ended one, as in 0.1.0.
RELEASED = {"ravdess": (1.042, 1.043), "emovo": (1.234, 1.228), "everyday": (4.87, 4.626)}


def sentences(bench: Bench) -> tuple[Samples, list[float]]:
    """One recording over a faint hiss, and the second at which each sentence ends."""
    paths = sorted((bench.data / "ravdess").rglob("*.opus"))
    pause, parts, ends = np.zeros(RATE, np.float32), [], []
    for path in paths[:: len(paths) // SENTENCES - 1][:SENTENCES]:
        clip = read_audio(path)
        power = np.mean(clip[: len(clip) // FRAME * FRAME].reshape(-1, FRAME) ** 2, axis=1)
        first, *_, last = np.flatnonzero(power > power.max() / 1000)
        parts += [pause, 0.3 * clip[first * FRAME : (last + 1) * FRAME] / np.abs(clip).max()]
        ends.append(sum(map(len, parts)) / RATE)
    samples = np.concatenate([*parts, pause, pause])
    samples += np.random.default_rng(0).normal(0, 3e-4, len(samples)).astype(np.float32)
    return samples, ends


class Witness(threading.Thread):
    """Finds when the first sample that is not zero reached the microphone."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        command = f"parec --format=s16le --rate={RATE} --channels=1 --latency-msec=20"
        self.recorder = subprocess.Popen(command.split(), stdout=subprocess.PIPE)
        self._estimates: list[tuple[float, float]] = []

    def run(self) -> None:
        assert self.recorder.stdout
        heard = 0
        while data := self.recorder.stdout.read(2 * FRAME):
            block = np.frombuffer(data, np.int16)
            if heard := heard + len(block if heard else np.trim_zeros(block, "f")):
                self._estimates.append((heard / RATE, time.monotonic() - heard / RATE))

    def moment_of(self, second: float) -> float:
        """Samples only ever come late, so the earliest of the nearby estimates is the best."""
        return second + min(began for at, began in self._estimates if abs(at - second) < 0.5)


def to_subscriber(bench: Bench) -> None:
    """End of speech to subscriber, through the real capture path"""
    samples, ends = sentences(bench)
    write_audio(path := bench.folder / "sentences.wav", samples)
    arrivals = []
    with virtual_microphone(), running() as node:
        (witness := Witness()).start()
        with witness.recorder, subprocess.Popen(["paplay", path]) as player:
            while player.poll() is None:
                if (event := node.events.receive(0.2)) and event.type == "utterance":
                    arrivals.append(time.monotonic())
            witness.recorder.terminate()
            witness.join()
    delays, early = [], 0
    for end in map(witness.moment_of, ends):
        waits = [arrival - end for arrival in arrivals if -0.5 < arrival - end < 1.3]
        delays += [wait for wait in waits[-1:] if wait > 0]
        early += bool(waits) and waits[-1] <= 0
    median = float(np.median(delays))
    show("median", f"{median:.3f} s over {len(delays)} of {len(ends)}", "0.35 s", median <= 0.35)
    show("left out: decided before a last stray sound", f"{early}")
    show("left out: no utterance", f"{len(ends) - len(delays) - early}")
    show("slowest", f"{max(delays):.3f} s")


def chopping(bench: Bench) -> None:
    """Utterances for each sentence that gives any, or for each of `everyday`'s longer readings"""
    for corpus, released in RELEASED.items():
        clips = (
            unseen.calm(bench.data) if corpus == "everyday" else load_corpus(bench.data / corpus)
        )
        for heard, most in zip((unseen.as_recorded, unseen.in_a_room), released, strict=True):
            counts = [len(find_utterances(heard(bench.data, clip))) for clip in clips]
            mean = round(sum(counts) / np.count_nonzero(counts), 3)
            name = f"{corpus}, {heard.__name__.replace('_', ' ')}"
            show(name, f"{mean:.3f} over {np.count_nonzero(counts)}", str(most), mean <= most)


def decision(bench: Bench) -> None:
    """Of which, computing the decision once the segmenter closes"""
    samples, _ = sentences(bench)
    warm_up(model := load_model())
    analyzer, times = Analyzer(model), []
    for block in np.array_split(samples, len(samples) // (4 * FRAME)):
        began = bench.clock()
        if analyzer.feed(block):
            times.append(1000 * (bench.clock() - began))
    median = float(np.median(times))
    show("median of the feeds that close an utterance", f"{median:.1f} ms", "5 ms", median <= 5)


if __name__ == "__main__":
    run_sections(__doc__, {"subscriber": to_subscriber, "chopping": chopping, "decision": decision})
