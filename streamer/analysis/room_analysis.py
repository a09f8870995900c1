"""One source's analyzer, with all that steers it: staff, the baseline and the room's memory."""

from pathlib import Path

from models.model import Model
from models.room.memory import RoomMemory
from models.room.room_analyzer import Call, Heard, RoomAnalyzer
from streamer.analysis.baselines import WatchedBaseline
from streamer.analysis.memory_file import MemoryFile
from streamer.datadir import baseline_path, memory_path
from streamer.monitor.source_state import SourceState
from streamer.sources.sound import Block


class RoomAnalysis:
    def __init__(self, room: SourceState, model: Model, data_dir: Path) -> None:
        self._room, self._model = room, model
        self._baseline = WatchedBaseline(baseline_path(data_dir, room.settings.name), model)
        self._file = MemoryFile(memory_path(data_dir, room.settings.name))
        self._format: tuple[int, int] | None = None  # of the open stretch
        self._failures = 0  # since an utterance was last analysed
        self.analyzer = self._new_analyzer(self._file.load())

    @property
    def speaking(self) -> bool:
        return self._format is not None and self.analyzer.speaking

    def feed(self, samples: Block, rate: int, at_s: float) -> list[Heard | Call]:
        """Samples that start at `at_s`, and follow the last ones unless there was a `cut`."""
        found = []
        if self._format != (format := (rate, samples.shape[1])):
            found = self.cut()
            self.analyzer.start(*format, at_s)
            self._format = format
        self.analyzer.baseline = self._baseline.current()
        self.analyzer.sensitivity = self._room.sensitivity
        found += self.analyzer.feed(samples)
        self._room.loudspeaker_on = self.analyzer.loudspeaker_on
        if found:
            self._failures = 0
        return found

    def cut(self) -> list[Heard | Call]:
        """Decide what was being said: no utterance spans a break."""
        was_open, self._format = self._format, None
        return self.analyzer.flush() if was_open else []

    def tend_memory(self) -> list[Heard | Call]:
        """Take staff's lessons, save what is new, and forget what was erased."""
        found, taught = [], not self._room.lessons.empty()
        if self._file.is_erased():
            found = self.cut()
            self.analyzer = self._new_analyzer(self._file.load())
        while not self._room.lessons.empty():
            if (lesson := self._room.lessons.get()).forget:
                self.analyzer.forget_loudspeaker()
            elif lesson.learnt.set_running_or_notify_cancel():  # unless staff have given up on it
                lesson.learnt.set_result(self.analyzer.teach_loudspeaker(lesson.at_s))
        self._save(now=taught)
        return found

    def recover(self) -> None:
        """Replace an analyzer that failed. If the next fails too, its memory may be to blame."""
        self._failures, self._format = self._failures + 1, None
        suspect = self._failures > 1
        self.analyzer = self._new_analyzer(RoomMemory() if suspect else self.analyzer.memory)

    def close(self) -> None:
        try:
            self._save(now=True)
        finally:
            del self.analyzer  # its resampler would complain at exit of being left alive

    def _save(self, *, now: bool) -> None:
        if not self._failures:
            self._file.save(self.analyzer.memory, now=now)

    def _new_analyzer(self, memory: RoomMemory) -> RoomAnalyzer:
        return RoomAnalyzer(self._model, memory=memory, calls=self._room.settings.calls)
