"""The 72 pitch features of Chebbi and Ben Jebara (2020), Table 1. See docs/features.md."""

import numpy as np
from numpy.typing import NDArray

from dsp.features.contour import Contour, Summary, summarise
from dsp.jit import kernel
from dsp.units import Vector

_REGION_GAPS = ("mean", "max", "min", "median", "variance", "platitude", "vehemence")
_PLACES = ("first", "second", "middle", "penultimate", "last")
_STATISTICS = ("mean", "variance", "max", "min", "median", "max_position", "min_position")

FAMILIES: dict[str, tuple[str, ...]] = {
    "usual": (
        *(f"f0_{name}" for name in ("mean", "median", "variance", "std_norm", "max", "min")),
        *(f"region_means_{name}" for name in ("variance", "max", "min")),
        *(f"region_{name}_mean" for name in ("variances", "mins", "maxes")),
    ),
    "voicing": (
        "voiced_share",
        "unvoiced_share",
        "voiced_to_unvoiced",
        "voiced_to_unvoiced_regions",
        "voiced_region_share",
        "unvoiced_region_share",
        "longest_region_share",
        *(f"first_last_{name}" for name in _REGION_GAPS),
    ),
    "derivative": tuple(
        f"{order}_{kind}{name}"
        for order in ("d1", "d2")
        for name in _STATISTICS
        for kind in ("", "abs_")
    ),
    "others": (
        "f0_max_position",
        "f0_min_position",
        *(f"f0_{place}" for place in _PLACES),
        *(f"f0_{place}_norm" for place in _PLACES),
        "platitude",
        "vehemence",
        "peak_share",
        "trough_share",
        "region_platitudes_mean",
        "region_vehemences_mean",
    ),
}
NAMES = tuple(name for family in FAMILIES.values() for name in family)


def pitch72(contour: Contour) -> list[float]:
    means = np.empty(len(contour.region_lengths))
    averages = _describe_regions(contour.voiced_hz, contour.region_lengths, means)
    return [
        *_usual(contour.pitch, summarise(means), *averages[:3]),
        *_voicing(contour),
        *_derivative(contour.derivative, summarise(np.abs(contour.velocity))),
        *_derivative(summarise(contour.acceleration), summarise(np.abs(contour.acceleration))),
        *_others(contour),
        *averages[3:],
    ]


@kernel
def _describe_regions(
    hz: Vector, lengths: NDArray[np.int64], means: Vector
) -> tuple[float, float, float, float, float]:
    """Fill in each voiced region's mean.

    Returns the regions' average variance, minimum, maximum, platitude and vehemence.
    """
    variance = lows = highs = platitude = vehemence = 0.0
    start, count = 0, len(lengths)
    for region in range(count):
        values = hz[start : start + lengths[region]]
        start += len(values)
        total, low, high = 0.0, np.inf, 0.0
        for value in values:
            total, low, high = total + value, min(low, value), max(high, value)
        mean = means[region] = total / len(values)
        for value in values:
            variance += (value - mean) ** 2 / len(values)
        lows, highs = lows + low, highs + high
        platitude, vehemence = platitude + mean / high, vehemence + mean / low
    return variance / count, lows / count, highs / count, platitude / count, vehemence / count


def _usual(pitch: Summary, means: Summary, *region_averages: float) -> list[float]:
    spread = pitch.variance**0.5 / pitch.mean
    overall = [pitch.mean, pitch.median, pitch.variance, spread, pitch.max, pitch.min]
    return [*overall, means.variance, means.max, means.min, *region_averages]


def _voicing(contour: Contour) -> list[float]:
    lengths, hz = contour.region_lengths.tolist(), contour.voiced_hz
    frames, voiced, regions = len(contour.f0_hz), len(hz), len(lengths)
    gaps = regions + 1 - bool(contour.f0_hz[0]) - bool(contour.f0_hz[-1])
    first, last = _shape(summarise(hz[: lengths[0]])), _shape(summarise(hz[-lengths[-1] :]))
    return [
        voiced / frames,
        1 - voiced / frames,
        voiced / max(frames - voiced, 1),
        regions / max(gaps, 1),
        regions / (regions + gaps),
        gaps / (regions + gaps),
        max(lengths) / frames,
        *(abs(a - b) / contour.pitch.mean for a, b in zip(first, last, strict=True)),
    ]


def _shape(region: Summary) -> tuple[float, ...]:
    ratios = region.mean / region.max, region.mean / region.min
    return region.mean, region.max, region.min, region.median, region.variance, *ratios


def _derivative(signed: Summary, absolute: Summary) -> list[float]:
    return [getattr(series, name) for name in _STATISTICS for series in (signed, absolute)]


def _others(contour: Contour) -> list[float]:
    pitch, hz, frames = contour.pitch, contour.voiced_hz, len(contour.f0_hz)
    places = hz.take([0, 1, len(hz) // 2, len(hz) - 2, len(hz) - 1], mode="clip").tolist()
    return [
        pitch.max_position,
        pitch.min_position,
        *places,
        *(value / pitch.mean for value in places),
        pitch.mean / pitch.max,
        pitch.mean / pitch.min,
        contour.peaks / frames,
        contour.troughs / frames,
    ]
