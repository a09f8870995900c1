"""RAPT's second half: dynamic programming through the candidates, with a bounded look-back."""

import numpy as np
from numpy.typing import NDArray

from dsp.jit import kernel
from dsp.pitch.nccf import CANDIDATES, Candidates
from dsp.pitch.voicing import IMPOSSIBLE, UNVOICED, Voicing
from dsp.units import Samples, Vector

LOOK_BACK = 6  # frames that may still change; more gains nothing measurable and delays events

_FREQUENCY_WEIGHT, _DOUBLING = 0.75, 1.23  # FREQ_WT and DOUBL_C, in octaves
_TRANSITION = 0.68  # VTRAN_C
_ONSET_STEADY, _OFFSET_STEADY = 0.24, 0.21  # VTR_S_C
_ONSET_RISE, _OFFSET_RISE = 0.064, 0.0087  # VTR_A_C, per dB
_RANGE_OCTAVES, _RANGE_WEIGHT = 0.41, 0.06  # straying from the speaker's recent pitch
_UNSTEADY_WEIGHT, _RISING_WEIGHT = 0.082, 0.049  # a window sees a voice before its centre does
_STATES, _RING = CANDIDATES + 1, 8


class PitchPath:
    def __init__(self) -> None:
        self._voicing = Voicing()
        self._totals = np.zeros((3, _STATES), np.float32)  # last totals, next totals, last octaves
        self._ring = np.zeros((_RING, _STATES), np.float32)  # each state's pitch
        self._origins = np.zeros((_RING, _STATES), np.uint8)
        self._state = np.zeros(4)

    def feed(self, found: Candidates, steadiness: Samples, bright_db: Samples) -> Samples:
        """For each new frame, the pitch of the one LOOK_BACK before it: Hz, or 0 if unvoiced."""
        octaves = np.log2(np.maximum(found.hz, 1))
        costs = self._voicing.feed(found, octaves, bright_db)
        f0_hz = np.empty(len(costs), np.float32)
        memory = self._totals, self._ring, self._origins, self._state
        _advance(found.hz, octaves, costs, found.level_db, steadiness, *memory, f0_hz)
        return f0_hz


@kernel
def _advance(
    hz: Samples,
    octaves: Samples,
    costs: Samples,
    level_db: Samples,
    steadiness: Samples,
    rows: Samples,
    ring: Samples,
    origins: NDArray[np.uint8],
    state: Vector,
    f0_hz: Samples,
) -> None:
    totals, fresh, earlier = rows[0], rows[1], rows[2]
    now, last_level, usual, familiarity = int(state[0]), state[1], state[2], state[3]
    for frame in range(len(hz)):
        slot = now & (_RING - 1)
        rise = min(max(level_db[frame, 0] - last_level, -10), 10)
        onset = _TRANSITION + _ONSET_STEADY * steadiness[frame] - _ONSET_RISE * rise
        offset = _TRANSITION + _OFFSET_STEADY * steadiness[frame] + _OFFSET_RISE * rise
        best = UNVOICED
        for target in range(UNVOICED, -1, -1):
            fresh[target] = IMPOSSIBLE
            if costs[frame, target] == IMPOSSIBLE:
                continue
            voiced = target != UNVOICED
            octave = octaves[frame, target] if voiced else 0.0
            origin, least = UNVOICED, totals[UNVOICED] + (onset if voiced else 0)
            for source in range(CANDIDATES):
                jump = abs(octave - earlier[source])
                move = _FREQUENCY_WEIGHT * min(jump, _DOUBLING + abs(jump - 1))
                total = totals[source] + (move if voiced else offset)
                origin, least = (source if total < least else origin), min(total, least)
            if voiced:
                least += _UNSTEADY_WEIGHT * (0.5 - steadiness[frame]) + _RISING_WEIGHT * max(
                    rise, 0
                )
                stray = min(max(abs(octave - usual) - _RANGE_OCTAVES, 0), 1)
                least += _RANGE_WEIGHT * min(familiarity, 1) * stray
                ring[slot, target] = hz[frame, target]
            fresh[target], origins[slot, target] = least + costs[frame, target], origin
            best = target if fresh[target] < fresh[best] else best
        for k in range(_STATES):
            totals[k] = fresh[k] - fresh[best]
        for k in range(CANDIDATES):
            earlier[k] = octaves[frame, k]

        familiarity *= 0.995
        if best != UNVOICED and costs[frame, best] + 0.4 < costs[frame, UNVOICED]:
            familiarity += 0.05
            usual += (octaves[frame, best] - usual) * 0.05 / familiarity
        for step in range(LOOK_BACK):
            best = int(origins[(now - step) & (_RING - 1), best])
        f0_hz[frame] = ring[(now - LOOK_BACK) & (_RING - 1), best]
        now, last_level = now + 1, level_db[frame, 0]
    state[0], state[1], state[2], state[3] = now, last_level, usual, familiarity
