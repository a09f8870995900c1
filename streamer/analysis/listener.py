"""The analysis thread of one source: samples from its ring, utterances to the monitor."""

import logging
import threading
import time
from collections import deque
from pathlib import Path

import msgspec
import numpy as np

from models.alert_policy import FearEvidence
from models.analyzer import Analyzer
from models.model import Model
from models.reading import Reading
from streamer.analysis.baselines import WatchedBaseline
from streamer.events import State, Utterance, utc
from streamer.monitor.loop import Monitor
from streamer.monitor.source_state import WAKE_S, SourceState
from streamer.sources.capture import BLOCK_S, RELAXED_S
from streamer.sources.pump import Pump
from streamer.sources.ring import Chunk

logger = logging.getLogger(__name__)

LOST_AFTER_S = 1.1
START_WITHIN_S = 3.0
SILENT_AFTER_S = 60
_IDLE_FEED_S = 0.75 * RELAXED_S
_BUSY_FEED_S = 0.75 * BLOCK_S
_COMPLAIN_EVERY_S = 60


class Listener(threading.Thread):
    def __init__(
        self, room: SourceState, pump: Pump, model: Model, monitor: Monitor, baseline: Path
    ) -> None:
        super().__init__(name=f"listener {room.settings.name}", daemon=True)
        # For the main thread: a `join` that a signal interrupts takes the thread for dead.
        self.ended = threading.Event()
        self._room, self._pump, self._model, self._monitor = room, pump, model, monitor
        self._source = room.settings.name
        self._ring = pump.rings[self._source]
        self._baseline = WatchedBaseline(baseline, model)
        self._evidence = FearEvidence(model)
        self._analyzer: Analyzer | None = None
        self._format = (0, 0)
        self._state: State | None = None
        self._position_s = 0.0  # counted in samples, so the wall clock may jump
        self._captured_at = 0.0  # when the sample at that position came in
        self._hush_s = 0.0  # like the room's `zeros_s`, but only since the last interruption
        self._levels: deque[tuple[float, float]] = deque()
        self._complained = -_COMPLAIN_EVERY_S - 1.0

    def run(self) -> None:
        try:
            self._listen()
        finally:
            self._analyzer = None  # its resampler would complain at exit of being left alive
            self.ended.set()

    def _listen(self) -> None:
        lost_at = time.monotonic() + START_WITHIN_S
        while not self._ring.drained:
            self._room.beat = time.monotonic()
            idle = self._room.receiving and not (self._analyzer and self._analyzer.speaking)
            self._pump.relax(self._source, idle)
            chunk = self._ring.read(WAKE_S, _IDLE_FEED_S if idle else _BUSY_FEED_S)
            try:
                if chunk:
                    self._take(chunk)
                    lost_at = time.monotonic() + LOST_AFTER_S
                elif time.monotonic() > lost_at:
                    self._go_deaf(self._pump.problem or "no samples are arriving.")
                elif self._room.paused:
                    self._interrupt("paused")
            except Exception as error:  # a fresh analyzer takes over, and other rooms never notice
                self._complain("analysis failed: %r", error)
                self._analyzer = None
                self._go_deaf(f"analysis failed: {error}")
                time.sleep(1)
        self._room.lag_s, self._room.deaf = 0, False
        self._interrupt("stopped")
        self._room.beat = None

    def _take(self, chunk: Chunk) -> None:
        room, paused = self._room, self._room.paused
        if paused or chunk.lost or self._format != (chunk.rate, chunk.channels):
            self._cut()
        if chunk.lost and not room.deaf:
            self._complain("%.1f s of sound were lost", chunk.lost / chunk.rate)
        room.lost_samples += chunk.lost
        start_s = self._position_s + chunk.lost / chunk.rate
        self._position_s = start_s + chunk.seconds
        self._captured_at = time.monotonic() - self._ring.backlog_s
        room.lag_s = 0 if self._pump.hurried else chunk.seconds + self._ring.backlog_s
        if paused:
            room.receiving, room.deaf = True, False
            self._interrupt("paused")
        else:
            self._analyse(chunk, start_s)

    def _analyse(self, chunk: Chunk, start_s: float) -> None:
        if self._analyzer is None:
            self._analyzer = Analyzer(self._model, rate=chunk.rate, channels=chunk.channels)
            self._analyzer.skip(start_s)
            self._format = chunk.rate, chunk.channels
        room, analyzer = self._room, self._analyzer
        analyzer.baseline = self._baseline.current()
        samples = np.frombuffer(chunk.data, np.float32).reshape(-1, chunk.channels)
        readings = analyzer.feed(samples)
        if samples.any():
            room.zeros_s, room.has_sounded, self._hush_s = 0, True, 0
        else:
            room.zeros_s += chunk.seconds
            self._hush_s += chunk.seconds
        self._meter(analyzer)
        room.receiving, room.deaf, room.problem = True, False, None
        self._enter("silent" if self._hush_s >= SILENT_AFTER_S else "listening")
        self._publish(readings)

    def _cut(self) -> None:
        """Decide what was being said, and start afresh: no utterance spans a break."""
        analyzer, self._analyzer = self._analyzer, None
        if analyzer:
            self._publish(analyzer.flush())

    def _go_deaf(self, problem: str) -> None:
        room = self._room
        room.receiving, room.deaf, room.problem, room.lag_s = False, True, problem, 0
        self._interrupt("paused" if room.paused else "input_lost")

    def _interrupt(self, state: State) -> None:
        self._cut()  # what was being said may be why the input stopped
        self._room.level_db = self._room.peak_db = None
        self._room.f0_hz = self._hush_s = 0
        self._enter(state)

    def _enter(self, state: State) -> None:
        if state != self._state:
            self._state = state
            self._monitor.report(self._source, state)

    def _publish(self, readings: list[Reading]) -> None:
        for reading in readings:
            age_s = time.monotonic() - self._captured_at + self._position_s - reading.start_s
            began = utc(time.time() - (0 if self._pump.hurried else age_s))
            stamp = {"node": "", "source": self._source, "seq": 0, "time": began}
            utterance = msgspec.convert(msgspec.to_builtins(reading) | stamp, Utterance)
            self._monitor.submit(utterance, alarming=self._evidence.add(reading))
            self._room.utterances += 1

    def _meter(self, analyzer: Analyzer) -> None:
        room, levels = self._room, self._levels
        room.level_db, room.f0_hz = round(float(analyzer.level_db), 1), float(analyzer.f0_hz)
        while levels and levels[-1][1] <= room.level_db:
            levels.pop()
        levels.append((self._position_s, room.level_db))
        while levels[0][0] < self._position_s - 1:
            levels.popleft()
        room.peak_db = levels[0][1]

    def _complain(self, message: str, detail: object) -> None:
        if time.monotonic() - self._complained > _COMPLAIN_EVERY_S:
            self._complained = time.monotonic()
            logger.warning("%s: %s", self._source, message % detail)
