"""Robust measures on the ear's scales, which carry over between voices better than hertz do."""

import math

import numpy as np

from dsp.features import accumulator
from dsp.features.accumulator import Moments
from dsp.features.contour import Contour
from dsp.jit import kernel
from dsp.units import FRAME_S, Vector

NAMES = (
    *("st_p10", "st_p50", "st_p90", "st_std", "st_iqr", "st_trend", "st_step", "st_wobble"),
    *("region_rate", "region_log_s", "periodicity_mean", "periodicity_std"),
    *("voiced_level_std", "level_step", "syllable_level_std", "ham_std", "slope_std"),
)


def prosody(contour: Contour, moments: Moments) -> list[float]:
    semitones = contour.voiced_st
    count, regions = len(semitones), len(contour.region_lengths)
    ordered = np.sort(semitones)
    p10, p25, p50, p75, p90 = (ordered.item(int(count * q)) for q in (0.1, 0.25, 0.5, 0.75, 0.9))
    spread = list(map(math.sqrt, moments.variance))
    return [
        *(p10, p50, p90, math.sqrt(contour.semitones.variance), p75 - p25),
        *_movement(semitones, contour.semitones.mean),
        regions / (len(contour.f0_hz) * FRAME_S),
        math.log(count * FRAME_S / regions),
        *(moments.mean[accumulator.PERIODICITY], spread[accumulator.PERIODICITY]),
        *(
            spread[accumulator.VOICED_LEVEL],
            moments.mean[accumulator.LEVEL_STEP],
            spread[accumulator.SYLLABLE],
        ),
        *(spread[accumulator.HAMMARBERG], spread[accumulator.SLOPE]),
    ]


@kernel
def _movement(semitones: Vector, mean: float) -> tuple[float, float, float]:
    """The trend from first to last, the mean step, and the mean change of step."""
    trend = steps = wobble = last = 0.0
    count = len(semitones)
    for i in range(1, count):
        trend += (semitones[i] - mean) * i
        step = min(max(semitones[i] - semitones[i - 1], -1), 1)  # a larger jump is no glide
        steps += abs(step)
        wobble += abs(step - last) if i > 1 else 0
        last = step
    return 12 * trend / count**2, steps / count, wobble / count
