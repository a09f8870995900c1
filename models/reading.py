"""What the analyzer says about one utterance."""

from msgspec import Struct

EMOTIONS = ("anger", "fear", "joy", "neutral", "sadness")


class Score(Struct, frozen=True):
    probability: float
    detected: bool
    reliability: float  # balanced accuracy on unheard speakers


class Fused(Struct, frozen=True):
    level: str  # none, low or high
    probabilities: dict[str, float]


class Emotion(Struct, frozen=True):
    label: str
    probabilities: dict[str, float]


class Voice(Struct, frozen=True):
    f0_hz: float  # median
    level_db: float  # re full scale
    snr_db: float
    flags: list[str]  # narrowband, clipped, noisy
    f0_spread_st: float  # standard deviation in semitones
    syllables_per_s: float
    contour_hz: list[int]  # evenly spaced over the utterance, 0 where unvoiced


class Departure(Struct, frozen=True):
    """How an utterance differs from the source's calm baseline, by the rule model."""

    label: str
    variables: dict[str, bool]  # aro, ins, pos, neg, dep
    z_scores: dict[str, float]  # by voice24 feature


class Reading(Struct, frozen=True, omit_defaults=True):
    start_s: float
    end_s: float
    model: str
    fear: Score
    deception: Score | None
    fused: Fused | None
    emotion: Emotion
    voice: Voice
    baseline: Departure | None
    heads: dict[str, Emotion] | None = None  # those trained on the user's own labels, by name
