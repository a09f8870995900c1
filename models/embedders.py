"""Feature sets that come from a network rather than a formula."""

from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np

from dsp import features
from dsp.errors import QuaverError
from dsp.units import Floats, Frames
from models.bundle import Weights, shipped_network

SIZES = {"student": 256, "whisper": 1536}
SETS = (*features.NAMES, *SIZES)  # every feature set
_LONGEST_PIECE = 300  # frames


class Embedder(Protocol):
    size: int

    def embed(self, frames: Frames) -> Floats:
        """One vector for an utterance's frames."""


def pieces(frames: Frames) -> list[Frames]:
    """Equal parts no longer than a training clip, so that length itself tells a network nothing."""
    count = -(-len(frames) // _LONGEST_PIECE)
    return np.array_split(frames, count) if count > 1 else [frames]


@cache
def feature_names(name: str) -> tuple[str, ...]:
    """The columns of any feature set."""
    if name in SIZES:
        return tuple(f"{name}_{index}" for index in range(SIZES[name]))
    if name not in features.NAMES:
        raise QuaverError(f'there is no feature set "{name}". Choose from {", ".join(SETS)}.')
    return features.NAMES[name]


def load_embedder(
    name: str, weights: Weights | None = None, encoder_dir: Path | None = None
) -> Embedder:
    """Whisper's encoder, or the student with these weights (`default`'s, if none are given)."""
    feature_names(name)
    if name == "whisper":
        from models.networks.whisper import load_encoder

        return load_encoder(encoder_dir)
    from models.networks.student import Student

    return Student(weights or shipped_network(name))


shipped_embedder = cache(load_embedder)
