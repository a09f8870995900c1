"""RAPT's local costs: how well each candidate, or no pitch at all, explains one frame.

RAPT weighs correlation alone. Here the noise's own periodicity is taken off each candidate, and
a frame that is faint or hissy leans unvoiced. Every level is relative, so gain changes nothing.
"""

import numpy as np

from dsp.floor import floor_layout, floor_under
from dsp.jit import inline
from dsp.lanes import LANES, load, spread, store
from dsp.pitch.nccf import CANDIDATES, COARSE_RATE, LAGS, MAX_HZ
from dsp.records import Record, floats, layout
from dsp.units import Floats

UNVOICED = CANDIDATES  # the last state of each frame
IMPOSSIBLE = 1e6
NO_SOUND_DB = -300.0

_NOISE_MEMORY = 30  # frames
_QUIET_DB, _NOISE_DB = 30.0, 18.0  # how far the floor lies under the loudest sound
_PLAIN_PERIODICITY = 0.925
_TOP_OCTAVE = float(np.log2(MAX_HZ))

VOICING = layout(
    noise=floats(LAGS),  # its correlation at each lag
    floor=floor_layout(1),
    bright_floor=floor_layout(1),
    noise_db=float,
    noise_frames=int,
    peak_db=float,  # of voiced sound; it decays slowly
    recent_db=float,  # of any sound; it decays fast
)


@inline
def _ramp(value: float, start: float, width: float) -> float:
    return min(max((value - start) / width, 0.0), 1.0)


@inline
def noisiness(state: Record) -> np.float32:
    """From 0, where the costs for quiet hold, to 1, where those for noise do."""
    headroom_db = max(state.peak_db, state.recent_db) - state.floor.floor_db[0]
    return np.float32(1 - _ramp(headroom_db, _NOISE_DB, _QUIET_DB - _NOISE_DB))


@inline
def weigh_states(state: Record, costs: Record, frame: Record, local: Floats) -> None:
    """Fill `local` with the cost of each candidate, and at UNVOICED that of having no pitch."""
    level, row, noise = frame.level_db, frame.first_pass, state.noise
    floor_db = floor_under(state.floor, level)
    snr = level - floor_db
    periodicity = 0.0
    for k in range(CANDIDATES):
        periodicity = max(periodicity, frame.correlation[k])
    peak = max(state.peak_db - costs.peak_decay_db, level if periodicity > 0.7 else NO_SOUND_DB)
    recent = max(state.recent_db - costs.recent_decay_db, level)
    state.peak_db, state.recent_db = peak, recent
    if snr < costs.noise_db:
        state.noise_frames = min(state.noise_frames + 1, _NOISE_MEMORY)
        step = 1 / state.noise_frames
        state.noise_db = max(state.noise_db + step * (level - state.noise_db), floor_db)
        known = load(noise, 0, LAGS)
        store(noise, 0, known + step * (load(row, 0, LAGS) - known))
    # A clean period with nothing much louder near it is a voice, however steady or bright.
    leeway_db = 4 + 12 * _ramp(periodicity, 0.97, 0.02)
    plain = _ramp(periodicity, _PLAIN_PERIODICITY, 0.04) * (1 - _ramp(peak - level, leeway_db, 5.0))
    noisy = min(np.exp(0.23 * (state.noise_db - level)), 1.0) * (1 - plain)

    best = 0.0
    store(local, 0, spread(IMPOSSIBLE, LANES))
    for k in range(CANDIDATES):
        if frame.hz[k] == 0:
            break
        period = COARSE_RATE / frame.hz[k]
        lag = np.uint32(period)
        merit = frame.correlation[k]
        merit += costs.first_pass_share * (max(row[lag], row[lag + 1]) - merit)
        shared = noise[lag] + (period - lag) * (noise[lag + 1] - noise[lag])
        merit = (merit - costs.noise_weight * noisy * shared) * (1 + costs.noise_allowance * noisy)
        best = max(best, merit)
        local[k] = 1 - merit * (1 - costs.octave_weight * (_TOP_OCTAVE - frame.octaves[k]))

    deep = max(costs.deep_octave - frame.octaves[0], 0.0) if frame.hz[0] > 0 else 0.0
    hiss = max(frame.bright_db - level + costs.hiss_db, 0.0) * (1 - costs.hiss_excuse * noisy)
    bright_snr = frame.bright_db - floor_under(state.bright_floor, frame.bright_db)
    hiss *= max(1 - costs.masked_excuse * (1 - _ramp(bright_snr, 0.0, costs.masked_db)), 0.0)
    unvoiced = (
        costs.unvoiced_bias
        + costs.unvoiced_weight * best
        + costs.clear_weight * min(snr / costs.clear_db, 1.0)
        + costs.lasting_weight * min((state.floor.smooth_db[0] - floor_db) / costs.lasting_db, 1.0)
        + costs.deep_weight * deep
        - costs.floor_weight * max(1 - snr / costs.floor_db, 0.0)
        - costs.faint_weight * max(peak - level - costs.faint_db, 0.0)
        - costs.fading_weight * min(recent - level, costs.fading_db)
        - costs.hiss_weight * min(hiss, 30.0)
    )
    local[UNVOICED] = unvoiced + plain * max(1.1 - unvoiced, 0.0)
