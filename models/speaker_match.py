"""Judges emotion against a person's calm voice, as far as the speaker sounds like that person."""

import numpy as np

from dsp.units import Vector
from models.bundle import BundleError
from models.heads import Head

# Taking off only part of the baseline did best: half a minute estimates it roughly.
BASELINE_SHARE = 0.7
TRAITS = 32  # directions in which voices are compared
_BENEFIT_OF_DOUBT = 1.0  # log-odds: most talk in a room is its resident's


def check_likeness(head: Head, likeness: dict[str, np.ndarray]) -> None:
    expected = {"projection": (len(head.features), TRAITS), "weights": (TRAITS,), "bias": (1,)}
    if {name: array.shape for name, array in likeness.items()} != expected:
        raise BundleError("the model's likeness arrays are missing or have the wrong shape.")


def personal_emotion(
    head: Head, likeness: dict[str, np.ndarray], x: Vector, calm: Vector, general: Vector
) -> Vector:
    """Probabilities for rows `x`, moving from the `general` ones as the voice matches `calm`."""
    distances = np.square((x - calm) @ likeness["projection"])
    odds = distances @ likeness["weights"] + likeness["bias"] + _BENEFIT_OF_DOUBT
    same_person = (1 + np.tanh(odds[:, None] / 2)) / 2
    personal = head.probabilities(x - BASELINE_SHARE * calm)
    return same_person * personal + (1 - same_person) * general
