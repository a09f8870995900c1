"""Moves one input's samples into the rings of its sources, and reconnects when it fails."""

import logging
import math
import threading
import time
from collections.abc import Iterator, Sequence

from streamer.errors import StreamerError
from streamer.settings.source import STDIN, SourceSettings
from streamer.sources.capture import BLOCK_S
from streamer.sources.inputs import open_input
from streamer.sources.pace import Pace
from streamer.sources.ring import Ring
from streamer.sources.sound import Block, Bookmark, Sound, select_channel

logger = logging.getLogger(__name__)

RETRY_S = 1.5
_LONGEST_BLOCK_S = 2.0
_STALE_S = 5.0  # a stream that stays this far behind may be queued at its server


class Pump(threading.Thread):
    """An `attended` input was asked for by someone who is there to read an error.

    Any other belongs to a node that was left alone, so a microphone that is absent at the start
    is waited for, and a named pipe or a URL is opened again however it ended.
    """

    def __init__(
        self,
        group: Sequence[SourceSettings],
        others: Sequence[SourceSettings],
        *,
        fast: bool,
        attended: bool,
    ) -> None:
        super().__init__(name=f"input {group[0].name}", daemon=True)
        self.rings = {source.name: Ring() for source in group}
        self.problem: str | None = None  # why no samples are coming
        self.failed = False  # it ended before its time, and cannot be tried again
        self.hurried = False  # a recording that comes as fast as it is analysed
        self.burst_s = 0.0  # how much sound comes at once, if that is long
        self._group, self._others, self._fast, self._attended = group, others, fast, attended
        self._source = source = group[0]
        named_pipe = source.is_piped and source.file != STDIN
        self._has_end = source.file is not None and (attended or not named_pipe)
        self._fast_pipe = fast and source.is_piped
        self._sound: Sound | None = None
        self._playing: Sound | None = None
        self._asking = threading.Lock()
        self._stopping = threading.Event()
        self._dialled = 0.0
        self._due = 0.0  # when the next sample of a recording would have been captured
        self._last_block: float | None = None
        self._bookmark = Bookmark()
        self._pace: Pace | None = None

    @property
    def lag_s(self) -> float:
        """How late the latest sample reached the rings."""
        return self._pace.lag_s if self._pace else 0

    @property
    def unclocked(self) -> bool:
        """Whether its sound was asked for as fast as it can be analysed, and so is never late."""
        return self.hurried or self._fast_pipe

    def open_if_required(self) -> None:
        """Open a file or an attended microphone now, so that its failure is the caller's."""
        source = self._source
        # Opening a pipe or a stream may block.
        if not (source.is_piped or source.url) and (source.file or self._attended):
            self._sound = self._open()

    def ask_for(self, source: str, batch_s: float) -> None:
        """A listener says how much sound it can wait for."""
        self.rings[source].ask_for(batch_s)
        with self._asking:
            if self._playing:
                self._playing.ask_for(self._missing_s())

    def stop(self) -> None:
        self._stopping.set()
        for ring in self.rings.values():
            ring.close()
        if self._sound and not self.ident:
            self._sound.close()

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                if self._play():
                    break
            except Exception as error:  # whatever one input does, the others go on
                # Only our own messages are known to be free of passwords.
                ours = isinstance(error, StreamerError) or not self._source.url
                self._report(str(error) if ours else type(error).__name__)
                if self._has_end:
                    self.failed = True
                    break
                self._stopping.wait(RETRY_S)
        self.stop()

    def _open(self) -> Sound:
        sound = open_input(self._group, self._others, self._bookmark)
        self.hurried, self.burst_s = sound.recorded and self._fast, sound.burst_s
        return sound

    def _play(self) -> bool:
        """Pass on one connection's samples, and tell whether that was the end of the source."""
        self._dialled = time.monotonic()
        sound, self._sound = self._sound or self._open(), None
        self._playing = sound
        with sound:
            taps = [
                (self.rings[source.name], select_channel(source.channel, sound.channels))
                for source in self._group
            ]
            for ring, columns in taps:
                ring.allocate(sound.rate, columns.stop - columns.start)
            played = self._transfer(sound, taps)
        if (sound.recorded and self._attended) or self._has_end or self._stopping.is_set():
            return not (self._source.loop and played)
        raise StreamerError("the stream has ended.")

    def _transfer(self, sound: Sound, taps: list[tuple[Ring, slice]]) -> bool:
        # A pipe and a hurried file can wait for analysis; live sound cannot.
        lossless = self.hurried or (self._source.is_piped and not sound.recorded)
        played = False
        for block in self._paced(sound) if sound.recorded else sound:
            if self._stopping.is_set():
                break
            now, seconds = time.monotonic(), len(block) / sound.rate
            lost_s = sound.lost / sound.rate
            if self.problem:
                logger.info("%s: the input is back", self._source.name)
                lost_s += self._outage_s(sound)
                self._pace = None
            if self._pace:
                lost_s += self._pace.arrive(now, lost_s + seconds, sound.skipped_s)
            elif not self.unclocked:
                self._pace = Pace(now, burst_s=sound.burst_s, queue=sound.queue)
            self.problem, self._last_block, played = None, now, True
            # A server may send a burst faster than real time, which is no overrun.
            patience_s = None if lossless else seconds if self._source.url else 0
            for ring, columns in taps:
                if lost := round(lost_s * sound.rate):
                    ring.skip(lost)
                ring.write(block[:, columns].tobytes(), patience_s=patience_s)
            if self._source.url and self._pace and self._pace.given_up_s > _STALE_S:
                raise StreamerError("the stream has fallen behind.")
        return played

    def _outage_s(self, sound: Sound) -> float:
        """How much sound there was between the last connection and this one."""
        if sound.missed_s is not None:
            return sound.missed_s
        # What a stream sends while it is being opened is not lost, but comes in a burst.
        return self._dialled - (self._last_block or self._dialled) + self.lag_s

    def _paced(self, sound: Sound) -> Iterator[Block]:
        """A recording in the blocks of a microphone, each when it would have been captured."""
        if self.problem or not self._last_block:  # else it loops, and goes on where it ended
            self._due = time.monotonic()
        for block in sound:
            while len(block):
                ready_s = _LONGEST_BLOCK_S if self.hurried else self._await_block(self._due)
                count = math.ceil(min(ready_s, _LONGEST_BLOCK_S) * sound.rate)
                piece, block = block[:count], block[count:]
                self._due += len(piece) / sound.rate
                yield piece

    def _await_block(self, since: float) -> float:
        """Wait for a block's worth of time, or a batch's. Returns how much has passed."""
        _sleep_until(since + BLOCK_S)  # meanwhile the listeners ask for their next batch
        _sleep_until(since + self._missing_s())
        return time.monotonic() - since

    def _missing_s(self) -> float:
        return min(ring.missing_s for ring in self.rings.values())

    def _report(self, problem: str) -> None:
        if self._has_end:
            logger.error("%s", problem)
        elif problem != self.problem and not self._stopping.is_set():
            logger.warning("%s: %s Trying again.", self._source.name, problem)
        self.problem = problem


def _sleep_until(moment: float) -> None:
    if (wait_s := moment - time.monotonic()) > 0:
        time.sleep(wait_s)
