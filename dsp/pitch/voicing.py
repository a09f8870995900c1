"""RAPT's local costs: how well each candidate, or no pitch at all, explains one frame.

RAPT weighs correlation alone. Here the noise's own periodicity is taken off each candidate, and
a frame that is faint or hissy leans unvoiced. Every level is relative, so gain changes nothing.
"""

import numpy as np

from dsp.floor import NoiseFloor
from dsp.jit import inline, kernel
from dsp.pitch.nccf import CANDIDATES, COARSE_RATE, LAGS, MAX_HZ, Candidates
from dsp.units import Samples, Vector

UNVOICED = CANDIDATES  # the last state of each frame
IMPOSSIBLE = 1e6

_OCTAVE_WEIGHT = 0.081  # LAG_WT, by octave so that it separates high pitches too
_FIRST_PASS_SHARE = 0.22
_UNVOICED_BIAS, _UNVOICED_WEIGHT = 0.15, 0.59  # VO_BIAS, and the weight of the best candidate
_NOISE_DB, _NOISE_MEMORY = 7.64, 30  # frames this near the floor teach what the noise is like
_NOISE_WEIGHT, _NOISE_ALLOWANCE = 1.42, 0.16
_FLOOR_DB, _FLOOR_WEIGHT = 3.51, 1.99
_FAINT_DB, _FAINT_WEIGHT, _PEAK_DECAY_DB = 13.8, 0.023, 0.086
_FADING_DB, _FADING_WEIGHT, _RECENT_DECAY_DB = 26.9, 0.013, 0.48
_HISS_DB, _HISS_WEIGHT, _HISS_EXCUSE = 10.1, 0.041, 0.25
_CLEAR_DB, _CLEAR_WEIGHT = 34.0, 0.097
_DEEP_OCTAVE, _DEEP_WEIGHT = 12.1, 0.052  # below 180 Hz a voice correlates less well
_PLAIN_PERIODICITY = 0.925
_TOP_OCTAVE = float(np.log2(MAX_HZ))


class Voicing:
    def __init__(self) -> None:
        self._floor = NoiseFloor(1)
        self._noise = np.zeros(LAGS, np.float32)  # its correlation at each lag
        self._state = np.array([-300.0, -300.0, 0.0, 0.0])

    def feed(self, found: Candidates, octaves: Samples, bright_db: Samples) -> Samples:
        """The cost of each state, shape (frames, CANDIDATES + 1)."""
        costs = np.empty((len(octaves), CANDIDATES + 1), np.float32)
        floor_db = self._floor.feed(found.level_db)
        _weigh(*found, floor_db, octaves, bright_db, self._noise, self._state, costs)
        return costs


@inline
def _ramp(value: float, start: float, width: float) -> float:
    return min(max((value - start) / width, 0.0), 1.0)


@kernel
def _weigh(
    hz: Samples,
    correlation: Samples,
    first_pass: Samples,
    level_db: Samples,
    floor_db: Samples,
    octaves: Samples,
    bright_db: Samples,
    noise: Samples,
    state: Vector,
    costs: Samples,
) -> None:
    peak, recent, noise_db, noise_frames = state[0], state[1], state[2], state[3]
    for frame in range(len(hz)):
        level, row = level_db[frame, 0], first_pass[frame]
        snr = level - floor_db[frame, 0]
        periodicity = 0.0
        for k in range(CANDIDATES):
            periodicity = max(periodicity, correlation[frame, k])
        peak = max(peak - _PEAK_DECAY_DB, level if periodicity > 0.7 else -300)
        recent = max(recent - _RECENT_DECAY_DB, level)
        if snr < _NOISE_DB:
            noise_frames = min(noise_frames + 1, _NOISE_MEMORY)
            noise_db += (level - noise_db) / noise_frames
            noise_db = max(noise_db, floor_db[frame, 0])
            step = np.float32(1 / noise_frames)
            for lag in range(LAGS):
                noise[lag] += step * (row[lag] - noise[lag])
        # A clean period with nothing much louder near it is a voice, however steady or bright.
        leeway_db = 4 + 12 * _ramp(periodicity, 0.97, 0.02)
        plain = _ramp(periodicity, _PLAIN_PERIODICITY, 0.04) * (
            1 - _ramp(peak - level, leeway_db, 5.0)
        )
        noisy = min(np.exp(0.23 * (noise_db - level)), 1.0) * (1 - plain)

        best = 0.0
        for k in range(CANDIDATES):
            costs[frame, k] = IMPOSSIBLE
            if hz[frame, k] > 0:
                period = COARSE_RATE / hz[frame, k]
                lag = int(period)
                merit = correlation[frame, k]
                merit += _FIRST_PASS_SHARE * (max(row[lag], row[lag + 1]) - merit)
                shared = noise[lag] + (period - lag) * (noise[lag + 1] - noise[lag])
                merit = (merit - _NOISE_WEIGHT * noisy * shared) * (1 + _NOISE_ALLOWANCE * noisy)
                best = max(best, merit)
                depth = _TOP_OCTAVE - octaves[frame, k]
                costs[frame, k] = 1 - merit * (1 - _OCTAVE_WEIGHT * depth)

        buried = max(1 - snr / _FLOOR_DB, 0.0)
        deep = max(_DEEP_OCTAVE - octaves[frame, 0], 0.0) if hz[frame, 0] > 0 else 0.0
        hiss = max(bright_db[frame] - level + _HISS_DB, 0.0) * (1 - _HISS_EXCUSE * noisy)
        unvoiced = (
            _UNVOICED_BIAS
            + _UNVOICED_WEIGHT * best
            + _CLEAR_WEIGHT * min(snr / _CLEAR_DB, 1.0)
            + _DEEP_WEIGHT * deep
            - _FLOOR_WEIGHT * buried
            - _FAINT_WEIGHT * max(peak - level - _FAINT_DB, 0.0)
            - _FADING_WEIGHT * min(recent - level, _FADING_DB)
            - _HISS_WEIGHT * min(hiss, 30.0)
        )
        costs[frame, UNVOICED] = unvoiced + plain * max(1.1 - unvoiced, 0.0)
    state[0], state[1], state[2], state[3] = peak, recent, noise_db, noise_frames
