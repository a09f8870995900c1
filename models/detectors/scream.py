"""Finds screams: held sounds that stand out from the room and sound like a screaming voice."""

from collections import deque
from statistics import fmean
from typing import NamedTuple

import numpy as np

from dsp import columns
from dsp.jit import kernel
from dsp.units import FRAME_S, Floats, Frames, Samples
from models.detectors.interface import Block, Context, Report
from models.detectors.scream_network import LEAD_FRAMES, WINDOW_FRAMES, ScreamNetwork, body
from models.utterances import TICK

_KEPT = WINDOW_FRAMES + TICK  # frames: a whole window for each onset in one tick
_HELD_FRAMES = 30  # a sound's level is the one that it holds for this long
_LASTING_FRAMES = 60  # what must be left of a sound whose onset has passed, to judge it again
_DIP_FRAMES = 10  # a shorter lull does not end a sound
_NO_SOUND_DB = -300.0
_SILENCE = np.zeros((TICK, columns.WIDTH), np.float32)
_SILENCE[:, [columns.LEVEL, columns.FLOOR]] = _NO_SOUND_DB

# Loudness is in dB above talk. The room's floor and its recent sounds each imply a level of talk.
_LEAST_DB, _TYPICAL_DB, _MOST_DB = 9.0, 17.0, 19.0
_WITHOUT_TALK_DB = 16.0  # the most credit given while nobody has talked
_TALK_OVER_FLOOR_DB = 10.0
_RECENT_TICKS, _BUSY_SHARE, _PEAKS_OVER_TALK_DB = 240, 0.25, 6.0
_ODDS_PER_DB = 0.8

_REMEMBERED_WINDOWS = 6
_THRESHOLD = 1.5  # the network's log-odds at which a scream of typical loudness alerts
_FAINTEST, _SURE = -2.0, 1.0  # evidence that no sensitivity heeds, and that every one does


class Candidate(NamedTuple):
    start_s: float
    end_s: float
    loudness_db: float
    goes_on: bool  # its onset is past: it was loud as the search began
    window: Samples


class LoudSounds:
    """The cheap first stage. It finds at most one candidate a tick, and none in ordinary talk."""

    def __init__(self) -> None:
        ticks = -(-_KEPT // TICK)
        self._ticks = deque([_SILENCE] * ticks, ticks)
        self._levels = np.full(_KEPT, _NO_SOUND_DB, np.float32)
        self._loudest = np.empty(_HELD_FRAMES, np.float32)
        self._peaks: deque[float] = deque(maxlen=_RECENT_TICKS)
        self._first_frame = -_KEPT

    def feed(self, tick: Frames, talk_db: float | None) -> Candidate | None:
        """Take TICK frames; look for a sound that began as long ago as a window lasts."""
        passed_db, held_db = _advance(self._levels, tick, self._loudest)
        self._peaks.append(passed_db)
        self._ticks.append(tick)
        self._first_frame += TICK

        floor_db = self._ticks[0].item(-_KEPT % TICK, columns.FLOOR)
        loudness_db = _WITHOUT_TALK_DB if talk_db is None else held_db - talk_db
        loudness_db = min(loudness_db, held_db - floor_db - _TALK_OVER_FLOOR_DB)
        if loudness_db < _LEAST_DB:
            return None
        busy_db = sorted(self._peaks, reverse=True)[int(_BUSY_SHARE * len(self._peaks))]
        loudness_db = min(loudness_db, held_db - busy_db + _PEAKS_OVER_TALK_DB)
        loud = body(self._levels[LEAD_FRAMES:])
        needed = _HELD_FRAMES if loud[0] else _LASTING_FRAMES
        if loudness_db < _LEAST_DB or loud[0] >= TICK or len(loud) < needed:
            return None
        samples = np.concatenate([frames[:, columns.SAMPLES :] for frames in self._ticks])[-_KEPT:]
        start_s, end_s = (self._first_frame + LEAD_FRAMES + loud[[0, -1]]) * FRAME_S
        window = samples[loud[0] : loud[0] + WINDOW_FRAMES].ravel()
        return Candidate(float(start_s), float(end_s), loudness_db, loud[0] < _DIP_FRAMES, window)

    def discount(self) -> None:
        """Keep the last candidate out of the recent sounds, lest screams hide the next one."""
        self._levels[: LEAD_FRAMES + TICK] = _NO_SOUND_DB


@kernel
def _advance(levels: Floats, tick: Frames, loudest: Floats) -> tuple[float, float]:
    """Move a tick's levels in. Returns the peak of those that left, and the level that is held."""
    passed_db = _NO_SOUND_DB
    for i in range(TICK):
        passed_db = max(passed_db, levels[i])
    for i in range(_KEPT):
        levels[i] = levels[i + TICK] if i + TICK < _KEPT else tick[i + TICK - _KEPT, columns.LEVEL]
    loudest[:] = -np.inf
    for level in levels[LEAD_FRAMES:]:
        for rank in range(_HELD_FRAMES):  # which keeps them in order
            loudest[rank], level = max(loudest[rank], level), min(loudest[rank], level)
    return passed_db, float(loudest[-1])


class ScreamDetector:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self._network, self._sounds = ScreamNetwork(weights), LoudSounds()
        self._pending: list[Frames] = []
        self._talk_db: float | None = None
        self._odds: deque[float] = deque(maxlen=_REMEMBERED_WINDOWS)
        self._reported = _FAINTEST  # the best evidence so far for the sound that is going on

    def feed(self, block: Block, context: Context) -> list[Report]:
        self._pending.append(block.frames)
        self._talk_db = context.talk_db
        return self._judge_tick() if block.ends_tick else []

    def flush(self) -> list[Report]:
        """Judge the last sounds as if silence followed them."""
        reports = []
        for _ in range(_KEPT // TICK):
            self._pending.append(_SILENCE)
            reports += self._judge_tick()
        return reports

    def _judge_tick(self) -> list[Report]:
        tick = self._pending[0] if len(self._pending) == 1 else np.concatenate(self._pending)[:TICK]
        self._pending = []
        sound = self._sounds.feed(tick, self._talk_db)
        if sound is None or not sound.goes_on:
            self._odds.clear()
        if sound is None:
            self._reported = _FAINTEST
            return []
        self._odds.append(self._network.log_odds(sound.window))
        # Some part of a long wail may pass for a scream, so its earlier parts count against it.
        odds = min(self._odds[-1], fmean(self._odds))
        if odds > 0:
            self._sounds.discount()
        loudness = _ODDS_PER_DB * (min(sound.loudness_db, _MOST_DB) - _TYPICAL_DB)
        evidence = odds + loudness - _THRESHOLD
        if self._reported >= min(evidence, _SURE):
            return []
        self._reported = evidence
        return [Report("scream", sound.start_s, sound.end_s, evidence)]
