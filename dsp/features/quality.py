"""How well an utterance was recorded."""

import math

from dsp.features import accumulator
from dsp.features.accumulator import Moments
from dsp.spectrum import MEL_HZ, MEL_WIDTH_HZ
from dsp.units import Vector

_NOISY_SNR_DB = 10.0
_BEST_SNR_DB = 90.0  # digital silence has no floor to speak of
_CLIPPED_SHARE = 0.03
_NARROWBAND_DROP_DB = 36.0
_TELEPHONE = slice(*MEL_HZ.searchsorted([2000, 3200]))
_BEYOND = slice(*MEL_HZ.searchsorted([4400, 7000]))


def level_db(moments: Moments) -> float:
    return 10 * math.log10(moments.mean[accumulator.POWER])


def snr_db(moments: Moments) -> float:
    return min(level_db(moments) - moments.mean[accumulator.FLOOR], _BEST_SNR_DB)


def flags(moments: Moments, mel_power: Vector) -> list[str]:
    density = (mel_power / MEL_WIDTH_HZ).tolist()
    drop_db = 10 * math.log10(max(density[_TELEPHONE]) / max(density[_BEYOND]))
    found = {
        "narrowband": drop_db > _NARROWBAND_DROP_DB,
        "clipped": moments.mean[accumulator.CLIPPED] > _CLIPPED_SHARE,
        "noisy": snr_db(moments) < _NOISY_SNR_DB,
    }
    return [flag for flag, present in found.items() if present]
