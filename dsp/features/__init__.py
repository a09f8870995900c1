"""The named feature sets."""

from collections.abc import Iterable

import numpy as np

from dsp.features import pitch72, prosody, voice24
from dsp.features.accumulator import Moments
from dsp.features.contour import Contour
from dsp.units import Vector

NAMES = {"pitch72": pitch72.NAMES, "voice24": voice24.NAMES, "prosody": prosody.NAMES}
_MEASURES = {
    "pitch72": lambda contour, _: pitch72.pitch72(contour),
    "voice24": voice24.voice24,
    "prosody": prosody.prosody,
}


def measure(sets: Iterable[str], contour: Contour, moments: Moments) -> dict[str, Vector]:
    """Each of these sets, in the order of its NAMES."""
    return {name: np.array(_MEASURES[name](contour, moments), np.float64) for name in sets}
