"""Everything that is measured from an utterance, or from several treated as one."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from dsp import features
from dsp.features import accumulator, quality
from dsp.features.contour import Contour
from dsp.segmenter import Segment
from dsp.units import FRAME_S, Vector
from models.bundle import Weights
from models.embedders import Embedder, pieces, shipped_embedder
from models.reading import Voice

_CONTOUR_POINTS = 32


class Measurement(NamedTuple):
    start_s: float
    end_s: float
    features: dict[str, Vector]  # by set
    voice: Voice


class Measurer:
    """Measures the named feature sets. It holds no state, so sources can share one."""

    def __init__(
        self,
        sets: Iterable[str],
        embedders: Mapping[str, Embedder] | None = None,
        gate_weights: Weights | None = None,
    ) -> None:
        self.gate_weights = gate_weights  # that cut the utterances; `default`'s if None
        names, given = tuple(sets), embedders or {}
        self._plain = [name for name in names if name in features.NAMES]
        self._embedders = {
            name: given.get(name) or shipped_embedder(name)
            for name in names
            if name not in features.NAMES
        }

    def totals(self) -> "Totals":
        return Totals(self._plain, self._embedders)

    def measure(self, utterances: Iterable[Segment], offset_s: float = 0) -> Measurement | None:
        """One measurement of all these utterances together, or None if there are none."""
        totals = self.totals()
        for utterance in utterances:
            totals.add(utterance)
        return totals.measurement(offset_s)


class Totals:
    """Several utterances, measured as one. It keeps none of their frames."""

    def __init__(self, plain: list[str], embedders: Mapping[str, Embedder]) -> None:
        self._plain, self._embedders = plain, embedders
        self._sums, self._frames = accumulator.Accumulator(), 0
        self._pooled = {name: np.zeros(embedder.size) for name, embedder in embedders.items()}

    def add(self, utterance: Segment) -> None:
        self._sums.add(utterance)
        self._frames += len(utterance.frames)
        for name, embedder in self._embedders.items():
            for piece in pieces(utterance.frames):
                self._pooled[name] += len(piece) * embedder.embed(piece)

    def measurement(self, offset_s: float = 0) -> Measurement | None:
        """None if no utterance was added."""
        if not self._frames:
            return None
        sums = self._sums
        contour, moments = Contour(sums.contour()), sums.moments()
        values = features.measure(self._plain, contour, moments)
        return Measurement(
            round(offset_s + sums.first_frame * FRAME_S, 3),
            round(offset_s + sums.end_frame * FRAME_S, 3),
            values | {name: total / self._frames for name, total in self._pooled.items()},
            _voice(contour, moments, sums.mel_power),
        )


def _voice(contour: Contour, moments: accumulator.Moments, mel_power: Vector) -> Voice:
    frames = len(contour.f0_hz)
    syllables, spoken = moments.count_[accumulator.SYLLABLE], moments.count_[accumulator.FRAMES]
    points = min(frames, _CONTOUR_POINTS)
    places = ((2 * point + 1) * frames // (2 * points) for point in range(points))
    return Voice(
        f0_hz=round(contour.pitch.median, 1),
        level_db=round(quality.level_db(moments), 1),
        snr_db=round(quality.snr_db(moments), 1),
        flags=quality.flags(moments, mel_power),
        f0_spread_st=round(contour.semitones.variance**0.5, 2),
        syllables_per_s=round(syllables / (spoken * FRAME_S), 2),
        contour_hz=[round(contour.f0_hz.item(place)) for place in places],
    )
