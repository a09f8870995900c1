"""RAPT's second half: dynamic programming through the candidates, with a bounded look-back."""

import numpy as np

from dsp.jit import inline, kernel
from dsp.lanes import LANES, absolute, load, maximum, minimum, spread, store, where_less
from dsp.pitch.costs import FITTED, NAMED
from dsp.pitch.evidence import Evidence
from dsp.pitch.nccf import CANDIDATES
from dsp.pitch.voicing import IMPOSSIBLE, NO_SOUND_DB, UNVOICED, VOICING, noisiness, weigh_states
from dsp.records import Box, Record, floats, layout, new_box
from dsp.units import Floats

LOOK_BACK = 6  # frames that may still change; more gains nothing measurable and delays events
_RING = 8  # frames
_STATES = np.arange(LANES, dtype=np.float32)  # one in each lane

_STATE = layout(
    local=floats(LANES),  # the cost of each state in this frame
    totals=floats(LANES),  # of the best path to each state
    octaves=floats(LANES),  # of the last frame's candidates
    hz=floats(_RING, LANES),  # each state's pitch
    origins=floats(_RING, LANES),  # the state before it on its best path
    periodicity=floats(_RING),
    voicing=VOICING,
    frames=int,
    level_db=float,  # of the last frame
    usual_octave=float,  # the speaker's recent pitch
    familiarity=float,  # how well that is known: 1 or more is well
)


class PitchPath:
    def __init__(self, costs: Floats = FITTED) -> None:
        """`costs` is shaped like FITTED."""
        self._ends, self._costs, self._state = costs, new_box(NAMED), new_box(_STATE)
        self._blend = self._costs.view(np.float32)  # in a kernel, that would slow each start
        self._state["voicing"]["peak_db"] = self._state["voicing"]["recent_db"] = NO_SOUND_DB

    def feed(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """For each new frame, of the one LOOK_BACK before it: the pitch in Hz or 0 if unvoiced,
        and the first candidate's correlation."""
        f0_hz = np.empty(len(evidence), np.float32)
        periodicity = np.empty(len(evidence), np.float32)
        _follow(evidence, self._ends, self._blend, self._costs, self._state, f0_hz, periodicity)
        return f0_hz, periodicity


@kernel
def _follow(
    evidence: Evidence,
    ends: Floats,
    blend: Floats,
    named: Box,
    box: Box,
    f0_hz: Floats,
    periodicity: Floats,
) -> None:
    """Each frame's costs lie between the two rows of `ends`. `named` and `blend` are one memory."""
    costs, state = named[0], box[0]
    for row in range(len(evidence)):
        frame, now = evidence[row], state.frames
        share = noisiness(state.voicing)
        for i in range(len(blend)):
            blend[i] = ends[0, i] + share * (ends[1, i] - ends[0, i])
        weigh_states(state.voicing, costs, frame, state.local)
        best = _extend_paths(state, costs, frame, now & (_RING - 1))

        state.familiarity *= 0.995
        if best != UNVOICED and state.local[best] + 0.4 < state.local[UNVOICED]:
            state.familiarity += 0.05
            away = frame.octaves[best] - state.usual_octave
            state.usual_octave += away * 0.05 / state.familiarity
        for step in range(LOOK_BACK):
            best = int(state.origins[(now - step) & (_RING - 1), best & (LANES - 1)])
        settled = (now - LOOK_BACK) & (_RING - 1)
        f0_hz[row], periodicity[row] = state.hz[settled, best], state.periodicity[settled]
        state.frames, state.level_db = now + 1, frame.level_db


@inline
def _extend_paths(state: Record, costs: Record, frame: Record, slot: int) -> int:
    """Find the best path to each of the frame's states; return the best state."""
    totals = state.totals
    states, octaves = load(_STATES, 0, LANES), load(frame.octaves, 0, LANES)
    rise = min(max(frame.level_db - state.level_db, -10.0), 10.0)
    onset = costs.transition + costs.onset_steady * frame.steadiness - costs.onset_rise * rise
    offset = costs.transition + costs.offset_steady * frame.steadiness + costs.offset_rise * rise

    origin = spread(UNVOICED, LANES)
    least = totals[UNVOICED] + where_less(states, UNVOICED, onset, 0)
    for source in range(CANDIDATES):
        jump = absolute(octaves - state.octaves[source])
        move = costs.frequency_weight * minimum(jump, costs.doubling + absolute(jump - 1))
        cost = totals[source] + where_less(states, UNVOICED, move, offset)
        origin, least = where_less(cost, least, source, origin), minimum(cost, least)

    stray = minimum(maximum(absolute(octaves - state.usual_octave) - costs.range_octaves, 0), 1)
    early = costs.unsteady_weight * (0.5 - frame.steadiness) + costs.rising_weight * max(rise, 0.0)
    if_voiced = early + costs.range_weight * min(state.familiarity, 1.0) * stray
    least += where_less(states, UNVOICED, if_voiced, 0) + load(state.local, 0, LANES)
    store(totals, 0, minimum(least, IMPOSSIBLE))
    best, lowest = UNVOICED, totals[UNVOICED]
    for target in range(CANDIDATES - 1, -1, -1):
        best, lowest = (target if totals[target] < lowest else best), min(totals[target], lowest)
    store(totals, 0, load(totals, 0, LANES) - lowest)
    store(state.octaves, 0, octaves)
    store(state.origins, slot * LANES, origin)
    store(state.hz, slot * LANES, load(frame.hz, 0, LANES))
    state.periodicity[slot] = frame.correlation[0]
    return best
