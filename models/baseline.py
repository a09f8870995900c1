"""A person's calm voice, as statistics of its features. It holds no audio."""

import logging
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Protocol

import msgspec
import numpy as np
from msgspec import Meta, Struct

from dsp.errors import QuaverError
from dsp.features import voice24
from dsp.units import Vector
from models.embedders import feature_names
from models.measurement import Measurement
from models.rules import USUAL_SPREAD

FORMAT = 1
LEAST_SPEECH_S = 10.0
_MOST_BYTES = 1 << 20
_PRIOR_UTTERANCES = 5  # half a minute of speech is too little to estimate a spread alone

_Number = Annotated[float, Meta(ge=-1e12, le=1e12)]


class Measuring(Protocol):
    """What a baseline needs to know of a `Model`."""

    name: str
    sets: tuple[str, ...]
    embedder_checksums: dict[str, int]

    def carry_over(self, embedding: list[float], student_crc32: int) -> list[float] | None: ...


class _Version(Struct):
    format: int


class Baseline(_Version):
    utterances: Annotated[int, Meta(ge=1)]
    speech_s: float
    networks: dict[str, int]  # checksums of the networks that made the embeddings
    means: dict[str, list[_Number]]  # by feature set
    spreads: list[Annotated[float, Meta(gt=1e-12)]]  # of voice24

    def __post_init__(self) -> None:
        if {len(self.means.get("voice24", ())), len(self.spreads)} != {len(voice24.NAMES)}:
            raise ValueError("its voice24 statistics are incomplete")

    def z_scores(self, values: Vector) -> dict[str, float]:
        """How far each voice24 feature lies from calm, in standard deviations."""
        scores = (values - self.means["voice24"]) / self.spreads
        return dict(zip(voice24.NAMES, scores.round(2).tolist(), strict=True))

    def suits(self, model: Measuring) -> bool:
        """Whether it was measured with the same features as the model uses."""
        return model.embedder_checksums.items() <= self.networks.items() and all(
            len(self.means.get(name, ())) == len(feature_names(name)) for name in model.sets
        )

    def carried_over(self, model: Measuring) -> "Baseline":
        """As the model's student would have heard it, if an earlier one that it knows made it."""
        before, embedding = self.networks.get("student"), self.means.get("student", [])
        if before is None or not (carried := model.carry_over(embedding, before)):
            return self
        means = self.means | {"student": carried}
        return msgspec.structs.replace(self, networks=model.embedder_checksums, means=means)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it whole or not at all, readable by its owner alone."""
        path = Path(path)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".new", delete=False) as file:
                file.write(msgspec.json.encode(self))
                file.flush()
                os.fsync(file.fileno())
            Path(file.name).replace(path)
        except OSError as error:
            raise QuaverError(f"cannot write the baseline {path}: {error.strerror}.") from error


def calm_spread(calm: Vector, usual: Vector = USUAL_SPREAD) -> Vector:
    """Each voice24 feature's standard deviation, from rows of one person's calm utterances."""
    squares = len(calm) * calm.var(axis=0) + _PRIOR_UTTERANCES * usual**2
    return np.sqrt(squares / (len(calm) - 1 + _PRIOR_UTTERANCES))


def enroll(measurements: Iterable[Measurement], model: Measuring) -> Baseline:
    """Summarise one person's calm utterances, measured with `model.measurer`."""
    calm = list(measurements)
    seconds = [measurement.end_s - measurement.start_s for measurement in calm]
    if sum(seconds) < LEAST_SPEECH_S:
        raise QuaverError(
            f"a baseline needs at least {LEAST_SPEECH_S:.0f} s of speech, and only "
            f"{sum(seconds):.1f} s was heard. Half a minute of calm talk or reading is best."
        )
    rows = {name: np.array([each.features[name] for each in calm]) for name in model.sets}
    return Baseline(
        format=FORMAT,
        utterances=len(calm),
        speech_s=round(sum(seconds), 1),
        networks=model.embedder_checksums,
        means={name: np.average(x, axis=0, weights=seconds).tolist() for name, x in rows.items()},
        spreads=calm_spread(rows["voice24"]).tolist(),
    )


def load_baseline(path: str | os.PathLike[str], model: Measuring) -> Baseline:
    try:
        with Path(path).open("rb") as file:
            text = file.read(_MOST_BYTES)
        if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
            raise QuaverError(f"the baseline {path} has format {version}. Upgrade Quaver.")
        baseline = msgspec.json.decode(text, type=Baseline).carried_over(model)
    except OSError as error:
        raise QuaverError(f"cannot read the baseline {path}: {error.strerror}.") from error
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise QuaverError(
            f"the baseline {path} is damaged: {error}. Run `quaver enroll` again."
        ) from error
    if not baseline.suits(model):
        logging.getLogger(__name__).warning(
            'The baseline %s was made with another model, so with "%s" it serves the rule model '
            "only. Run `quaver enroll` again to use all of it.",
            path,
            model.name,
        )
    return baseline
