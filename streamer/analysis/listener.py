"""The analysis thread of one source: samples from its ring, utterances and calls to the monitor."""

import logging
import threading
import time
from pathlib import Path

import msgspec
import numpy as np

from models.model import Model
from models.room.room_analyzer import Call, Heard
from streamer.analysis.input_health import InputHealth
from streamer.analysis.meters import Meters
from streamer.analysis.room_analysis import RoomAnalysis
from streamer.events import State, Utterance, utc
from streamer.monitor.loop import Monitor
from streamer.monitor.source_state import WAKE_S, SourceState
from streamer.sources.capture import BLOCK_S, RELAXED_S
from streamer.sources.pump import Pump
from streamer.sources.ring import Chunk

logger = logging.getLogger(__name__)

_SHORTEST_BATCH_S = 0.75 * BLOCK_S
_COMPLAIN_EVERY_S = 60


class Listener(threading.Thread):
    def __init__(
        self, room: SourceState, pump: Pump, model: Model, monitor: Monitor, data_dir: Path
    ) -> None:
        super().__init__(name=f"listener {room.settings.name}", daemon=True)
        # For the main thread: a `join` that a signal interrupts takes the thread for dead.
        self.ended = threading.Event()
        self._room, self._pump, self._monitor = room, pump, monitor
        self._source = room.settings.name
        self._ring = pump.rings[self._source]
        self._health, self._meters = InputHealth(room, pump), Meters(room)
        self._analysis = RoomAnalysis(room, model, data_dir)
        self._state: State | None = None
        self._complained = -_COMPLAIN_EVERY_S - 1.0

    def run(self) -> None:
        try:
            while self._state != "stopped":
                self._room.beat, self._room.hurried = time.monotonic(), self._pump.unclocked
                try:
                    self._step()
                except Exception as error:  # other rooms never notice
                    self._recover(error)
            self._analysis.close()
        finally:
            self._room.beat = None
            self.ended.set()

    def _step(self) -> None:
        room = self._room
        idle = room.receiving and not self._analysis.speaking
        batch_s = RELAXED_S if idle else self._analysis.analyzer.missing_s
        self._pump.ask_for(self._source, max(batch_s, _SHORTEST_BATCH_S))
        if chunk := self._ring.read(WAKE_S):
            self._take(chunk)
        elif self._ring.drained:
            room.lag_s, room.deaf = 0, False
            self._interrupt("stopped")
        elif self._health.wait_in_vain() or room.paused:
            self._interrupt("paused" if room.paused else "input_lost")
        self._publish(self._analysis.tend_memory())

    def _take(self, chunk: Chunk) -> None:
        if chunk.lost and not (self._room.deaf or self._room.paused):
            self._complain("%.1f s of sound were lost", chunk.lost / chunk.rate)
        start_s = self._health.arrive(chunk)
        if self._room.paused:
            self._interrupt("paused")
            return
        if chunk.lost:
            self._publish(self._analysis.cut())
        samples = np.frombuffer(chunk.data, np.float32).reshape(-1, chunk.channels)
        found = self._analysis.feed(samples, chunk.rate, start_s)
        analyzer = self._analysis.analyzer
        self._meters.show(self._health.position_s, analyzer.level_db, analyzer.f0_hz)
        self._enter(self._health.judge(samples, chunk.rate))
        self._publish(found)

    def _interrupt(self, state: State) -> None:
        self._publish(self._analysis.cut())  # what was being said may be why the input stopped
        self._health.interrupt()
        self._meters.blank()
        self._room.loudspeaker_on = False
        self._enter(state)

    def _recover(self, error: Exception) -> None:
        room = self._room
        self._complain("analysis failed: %r", error)
        room.failure = room.problem = f"analysis failed: {error}"
        room.failures, room.analysis_works = room.failures + 1, False
        self._analysis.recover()
        if self._state != "stopped":
            self._interrupt("paused" if room.paused else "input_lost")

    def _enter(self, state: State) -> None:
        if state != self._state:
            self._state = state
            self._monitor.report(self._source, state)

    def _publish(self, found: list[Heard | Call]) -> None:
        for each in found:
            if isinstance(each, Call):
                self._monitor.call(self._source, each.reason, each.at_s)
            else:
                self._monitor.submit(self._utterance(each))
                self._room.utterances += 1
                self._room.analysis_works = True

    def _utterance(self, heard: Heard) -> Utterance:
        began = utc(self._health.wall_time(heard.reading.start_s))
        stamp = {"node": "", "source": self._source, "seq": 0, "time": began}
        record = msgspec.to_builtins(heard.reading) | stamp | {"origin": heard.origin}
        return msgspec.convert(record, Utterance)

    def _complain(self, message: str, detail: object) -> None:
        if time.monotonic() - self._complained > _COMPLAIN_EVERY_S:
            self._complained = time.monotonic()
            logger.warning("%s: %s", self._source, message % detail)
