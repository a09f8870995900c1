"""A labelled recording, and the words that may label one."""

from dataclasses import dataclass, field
from pathlib import Path

# Each label, with the other words that people use for it.
LABELS = {
    "anger": ("angry",),
    "fear": ("fearful", "afraid", "scared", "frightened"),
    "joy": ("happy", "happiness"),
    "neutral": (),
    "sadness": ("sad",),
    "calm": (),
    "boredom": ("bored",),
    "disgust": ("disgusted",),
    "surprise": ("surprised",),
    "other": ("no fear", "not fear", "non-fear"),
    "lie": ("deceptive", "deception"),
    "truth": ("truthful",),
}
CALM = ("calm", "neutral")


@dataclass(frozen=True)
class Clip:
    path: Path
    corpus: str
    speaker: str  # unique only within the corpus
    label: str  # a key of LABELS, or a word of the user's own
    sex: str | None = None  # f or m
    age: float | None = None
    case: str | None = None  # clips that must stay together, such as those of one trial
    place: str = field(default="", compare=False)  # where the label was read, for messages
    details: dict[str, str] = field(default_factory=dict, compare=False)  # its row, if it has one

    @property
    def person(self) -> str:
        """The speaker, unique across corpora. A spreadsheet may have turned 03 into 3."""
        return f"{self.corpus}/{self.speaker.lstrip('0')}"
