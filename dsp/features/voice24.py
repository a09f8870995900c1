"""The 24 voice features of Costantini, Cesarini and Casali (2022), section 4.1.

See docs/features.md for their units.
"""

import math

from dsp.features import accumulator
from dsp.features.accumulator import Moments
from dsp.features.contour import Contour
from dsp.features.quality import level_db
from dsp.units import FRAME_S

NAMES = (
    *("pm", "pv", "pr", "dpm", "dpv", "dpr", "fin"),
    *("sprate", "arate", "sdm", "sdv", "sdt", "ns"),
    *("hilow", "ham", "slope", "jittastd", "enm", "enstd"),
    *("cppm", "cppv", "cppsm", "cppsv", "rbrm"),
)


def voice24(contour: Contour, moments: Moments) -> list[float]:
    pitch, change = contour.pitch, contour.derivative
    count, mean, variance = moments
    duration_s = count[accumulator.FRAMES] * FRAME_S
    silent_s = count[accumulator.SILENCE] * mean[accumulator.SILENCE]
    return [
        *(pitch.mean, pitch.variance, pitch.max - pitch.min),
        *(change.mean, change.variance, change.max - change.min),
        contour.voiced_hz[-1] / pitch.mean,
        count[accumulator.SYLLABLE] / duration_s,
        count[accumulator.SYLLABLE] / (duration_s - silent_s),
        *(
            mean[accumulator.SILENCE],
            variance[accumulator.SILENCE],
            math.sqrt(variance[accumulator.SILENCE]),
        ),
        count[accumulator.SILENCE],
        10 * math.log10(mean[accumulator.HIGH_POWER] / mean[accumulator.LOW_POWER]),
        *(
            mean[accumulator.HAMMARBERG],
            mean[accumulator.SLOPE],
            math.sqrt(variance[accumulator.JITTER]),
        ),
        *(level_db(moments), math.sqrt(variance[accumulator.LEVEL])),
        *(
            mean[accumulator.CPP],
            variance[accumulator.CPP],
            mean[accumulator.SMOOTH_CPP],
            variance[accumulator.SMOOTH_CPP],
        ),
        mean[accumulator.RAHMONIC],
    ]
