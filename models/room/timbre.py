"""What the student network hears in a sound, beyond the model's own decisions."""

from typing import NamedTuple

import numpy as np

from dsp.units import Floats, Frames
from models.bundle import checksum, shipped_network
from models.embedders import shipped_embedder
from models.measurement import Measurement
from models.model import Model


class Timbre(NamedTuple):
    traits: Floats  # of the voice; cosine compares them
    strain: float  # rises with fear, by about 1 for each deviation of one voice's calm talk
    vocal: float  # log-odds of speech or a cry, against a cough, a snore, an animal or a thing
    wordless: float  # log-odds of a moan, a sob or a shout, against a word


class TimbreMeter:
    """Its weights fit one student, so a model that lacks them borrows `default`'s student too."""

    def __init__(self, model: Model) -> None:
        is_own = "student" in model.sets and {"voices", "vocal"} <= model.bundle.networks.keys()
        network = model.network if is_own else shipped_network
        self._student = model.embedders["student"] if is_own else shipped_embedder("student")
        self._is_own, self._voices, self._vocal = is_own, network("voices"), network("vocal")
        self.crc32 = checksum(self._voices)
        self.worth = self._voices["weights"]  # of each trait

    def measure(self, frames: Frames, measured: Measurement | None = None) -> Timbre:
        """Pass the model's measurement of these frames, if there is one."""
        shared = measured if self._is_own else None
        embedding = shared.features["student"] if shared else self._student.embed(frames)
        centred = (embedding - self._voices["mean"]).astype(np.float32)
        return Timbre(
            centred @ self._voices["projection"],
            float(centred @ self._voices["strain"]),
            *(embedding @ self._vocal["weights"] + self._vocal["bias"]).tolist(),
        )
