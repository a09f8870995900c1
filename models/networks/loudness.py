"""The embedding networks hear speech at a standard level, over a standard floor."""

import numpy as np

from dsp import columns
from dsp.units import Frames

# White noise this far under the speech hides what differs between recorders, gains and codecs.
FLOOR_POWER = 10 ** (-35 / 10)


def speech_power(frames: Frames) -> float:
    """Mean power of an utterance's louder half, which pauses do not dilute."""
    levels_db = np.sort(frames[:, columns.LEVEL])[len(frames) // 2 :]
    return float(np.exp(levels_db * np.float32(np.log(10) / 10)).sum()) / len(levels_db)
