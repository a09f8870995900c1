"""Finds the weights of openai/whisper-base, and reads the few that Quaver uses."""

import logging
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from dsp.errors import QuaverError
from dsp.units import Samples

REPOSITORY, FILE = "openai/whisper-base", "model.safetensors"
_PREFIX = "model.encoder."
_FINGERPRINT = -152.5  # the sum of conv1.bias: the heads fit these weights and no others


def read_weights(folder: Path | None, blocks: int, width: int) -> dict[str, Samples]:
    path = folder / FILE if folder else _from_hub()
    wanted = tuple(
        _PREFIX + part for part in ("conv", "embed", *(f"layers.{i}." for i in range(blocks)))
    )
    try:
        with safe_open(path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(wanted)]  # noqa: SIM118
        weights = {name.removeprefix(_PREFIX): _read(path, name) for name in names}
    except (OSError, SafetensorError, TypeError) as error:
        raise QuaverError(
            f"cannot read the encoder {path}: {error}. It must be {FILE} of {REPOSITORY}."
        ) from error
    bias = weights.get("conv1.bias", np.zeros(0))
    if len(bias) != width or abs(bias.sum() - _FINGERPRINT) > 0.01:
        raise QuaverError(f"{path} holds another model. It must be {FILE} of {REPOSITORY}.")
    return weights


def _read(path: Path, name: str) -> Samples:
    # Opened for each array, since the pages of a mapped file count as memory until it closes.
    with safe_open(path, "numpy") as file:
        return file.get_tensor(name).astype(np.float32, copy=False)


def _from_hub() -> Path:
    import huggingface_hub

    cached = huggingface_hub.try_to_load_from_cache(REPOSITORY, FILE)
    if isinstance(cached, str):
        return Path(cached)
    logging.getLogger(__name__).warning("Downloading %s (290 MB), this once.", REPOSITORY)
    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # the hub's client raises many unrelated kinds
        raise QuaverError(
            f"cannot download {REPOSITORY} from huggingface.co ({type(error).__name__}). Copy "
            f"its {FILE} into a folder, and name that folder in the setting encoder_dir."
        ) from error
