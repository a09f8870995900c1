"""A bundle made ready to run: a measurement in, a reading out."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dsp.errors import QuaverError
from dsp.units import Vector
from models import rules
from models.baseline import Baseline
from models.bundle import Bundle, BundleError, Weights, checksum, load_bundle
from models.embedders import SIZES, feature_names, load_embedder
from models.fusion import fuse
from models.heads import at_base_rate
from models.measurement import Measurement, Measurer
from models.networks.gate import check_gate
from models.reading import EMOTIONS, Departure, Emotion, Reading, Score
from models.speaker_match import check_likeness, personal_emotion

DECEPTION_BASE_RATE = 0.1
_DIGITS = 4
_PERSONAL = "emotion_personal"


class Model:
    """It holds no state between utterances, so sources can share one."""

    def __init__(
        self,
        bundle: Bundle,
        *,
        deception: bool = True,
        fear_base_rate: float | None = None,
        deception_base_rate: float = DECEPTION_BASE_RATE,
        encoder_dir: Path | None = None,
        rule_thresholds: Mapping[str, float] | None = None,
    ) -> None:
        self.bundle, self.name, self.annotations = bundle, bundle.name, bundle.annotations
        self.sets = tuple(dict.fromkeys([*bundle.sets, "voice24"]))  # the rule model needs voice24
        self.deception_reliability = bundle.heads["deception"].reliability if deception else None
        self.fear_base_rate = bundle.fear_base_rate if fear_base_rate is None else fear_base_rate
        self._base_rates = {"fear": self.fear_base_rate, "deception": deception_base_rate}
        if not all(0 < rate < 1 for rate in self._base_rates.values()):
            raise QuaverError("a base rate must lie between 0 and 1.")
        self._thresholds = rules.with_defaults(rule_thresholds)
        self._columns = self._find_columns()
        if _PERSONAL in bundle.heads:
            check_likeness(bundle.heads[_PERSONAL], bundle.networks.get("likeness", {}))
        self.embedder_checksums = {
            name: checksum(self.network(name)) for name in self.sets if name == "student"
        }
        self.own_heads = tuple(bundle.own_heads)
        check_gate(self.network("gate"))
        self.embedders = {
            name: load_embedder(name, bundle.networks.get(name), encoder_dir)
            for name in self.sets
            if name in SIZES
        }
        self.measurer = Measurer(self.sets, self.embedders, self.network("gate"))

    def network(self, name: str) -> Weights:
        """A network's weights: the bundle's own or, if it has none of that name, `default`'s."""
        return self.bundle.network(name)

    def carry_over(self, embedding: list[float], student_crc32: int) -> list[float] | None:
        """An earlier student's embedding in this one's terms; None if that student is unknown."""
        affine = self.bundle.networks.get("succession", {}).get(str(student_crc32))
        if affine is None or affine.shape != (len(embedding) + 1, SIZES["student"]):
            return None
        return list((np.r_[embedding, 1] @ affine).tolist())

    def decide(
        self,
        measurement: Measurement,
        *,
        baseline: Baseline | None = None,
        annotations: Mapping[str, float] | None = None,
    ) -> Reading:
        x = self._features(measurement, annotations)
        fear = self._score("fear", self._probabilities("fear", x)[1])
        deception = None
        if self.deception_reliability is not None:
            deception = self._score("deception", self._probabilities("deception", x)[1])
        own = {
            name: _likeliest(self.bundle.heads[name].classes, self._probabilities(name, x))
            for name in self.own_heads
        }
        return Reading(
            start_s=measurement.start_s,
            end_s=measurement.end_s,
            model=self.name,
            fear=fear,
            deception=deception,
            fused=fuse(fear, deception) if deception else None,
            emotion=_likeliest(EMOTIONS, self._emotion(x, baseline)),
            voice=measurement.voice,
            baseline=self._departure(measurement, baseline) if baseline else None,
            heads=own or None,
        )

    def fear_log_odds(self, measurement: Measurement) -> float:
        """At the bundle's own base rate, whatever the settings say: 0 is just detected."""
        x = self._features(measurement)[None, self._columns["fear"]]
        other, fear = self.bundle.heads["fear"].scores(x)[0]
        return float(
            fear - other + np.log(self.bundle.fear_base_rate / (1 - self.bundle.fear_base_rate))
        )

    def _features(
        self, measurement: Measurement, annotations: Mapping[str, float] | None = None
    ) -> Vector:
        extras = [annotations[name] for name in self.annotations] if annotations else []
        return np.concatenate([*(measurement.features[name] for name in self.sets), extras])

    def _probabilities(self, head: str, x: Vector) -> Vector:
        return self.bundle.heads[head].probabilities(x[None, self._columns[head]])[0]

    def _emotion(self, x: Vector, baseline: Baseline | None) -> Vector:
        # Only emotion uses the baseline: with fear, it would raise false alarms over visitors.
        general = self._probabilities("emotion", x)
        if not (baseline and _PERSONAL in self._columns and baseline.suits(self)):
            return general
        head, columns = self.bundle.heads[_PERSONAL], self._columns[_PERSONAL]
        calm = np.concatenate([baseline.means[name] for name in self.sets])[columns]
        likeness = self.bundle.networks["likeness"]
        return personal_emotion(head, likeness, x[None, columns], calm, general)[0]

    def _score(self, head: str, at_even_odds: float) -> Score:
        # Significant digits, so that small probabilities keep their order.
        probability = float(f"{at_base_rate(at_even_odds, self._base_rates[head]):.{_DIGITS}g}")
        reliability = round(self.bundle.heads[head].reliability, _DIGITS)
        return Score(probability, probability >= 0.5, reliability)

    def _departure(self, measurement: Measurement, baseline: Baseline) -> Departure:
        z_scores = baseline.z_scores(measurement.features["voice24"])
        return Departure(*rules.judge(z_scores, self._thresholds), z_scores)

    def _find_columns(self) -> dict[str, np.ndarray]:
        names = [name for each in self.sets for name in feature_names(each)] + [*self.annotations]
        places = {name: place for place, name in enumerate(names)}
        try:
            return {
                name: np.array([places[feature] for feature in head.features])
                for name, head in self.bundle.heads.items()
            }
        except KeyError as error:
            raise BundleError(
                f'the model "{self.name}" uses the feature {error}, which none of its sets has.'
            ) from error


def _likeliest(classes: tuple[str, ...], probabilities: Vector) -> Emotion:
    rounded = (round(chance, _DIGITS) for chance in probabilities.tolist())
    return Emotion(classes[probabilities.argmax()], dict(zip(classes, rounded, strict=True)))


def load_model(
    name_or_path: str | os.PathLike[str] = "default",
    *,
    deception: bool = True,
    fear_base_rate: float | None = None,
    deception_base_rate: float = DECEPTION_BASE_RATE,
    encoder_dir: str | os.PathLike[str] | None = None,
    rule_thresholds: Mapping[str, float] | None = None,
    annotations: bool = False,
) -> Model:
    """Load a shipped bundle by name, or a trained one by path.

    `annotations` says that the caller can supply per-clip columns to `Model.decide`.
    """
    bundle = load_bundle(name_or_path)
    if bundle.annotations and not annotations:
        raise BundleError(
            f'the model "{bundle.name}" needs per-clip annotations (such as '
            f'"{bundle.annotations[0]}"), which sound alone does not give. Use it with '
            "`quaver analyze --whole --annotations CSV`."
        )
    return Model(
        bundle,
        deception=deception,
        fear_base_rate=fear_base_rate,
        deception_base_rate=deception_base_rate,
        encoder_dir=Path(encoder_dir) if encoder_dir else None,
        rule_thresholds=rule_thresholds,
    )
