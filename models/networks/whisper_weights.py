"""The few of Whisper's weights that Quaver uses: from a folder, a cache or the hub, and checked."""

import contextlib
import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from dsp.errors import QuaverError
from dsp.units import Layer

FILE = "model.safetensors"
_PREFIX = "model.encoder."


class Release(NamedTuple):
    repository: str
    revision: str
    sha256: str  # of the tensors in use: the heads fit these weights and no others
    width: int
    blocks: int
    pooled_from: int  # the embedding joins the mean outputs of this block and those after it

    @property
    def prefixes(self) -> tuple[str, ...]:
        """How the names of the tensors in use begin."""
        parts = ("conv", "embed", *(f"layers.{index}." for index in range(self.blocks)))
        return tuple(_PREFIX + part for part in parts)


RELEASES = {
    "whisper-base": Release(
        "openai/whisper-base",
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        "646d5418c3659214f5f07cea7fa926d3e2ec0411f7bf03f8bd2fdad0290a39ab",
        width=512,
        blocks=4,
        pooled_from=1,
    ),
    "whisper-small": Release(
        "openai/whisper-small",
        "973afd24965f72e36ca33b3055d56a652f456b4d",
        "8902e757a12d5a2f6b0fd75366c3dfc6de7cfdae4ba4b34c99967a4f50e97480",
        width=768,
        blocks=6,
        pooled_from=3,
    ),
}


def load_weights(release: Release, folder: Path | None) -> dict[str, Layer]:
    """From `folder`, if given. Otherwise a cached copy that is damaged is fetched again."""
    if folder:
        return _checked(release, folder / FILE)

    import huggingface_hub

    from models.networks.download import fetch_tensors

    cache = Path(huggingface_hub.constants.HF_ASSETS_CACHE)
    path = cache / "quaver" / release.repository / FILE
    whole = huggingface_hub.try_to_load_from_cache(
        release.repository, FILE, revision=release.revision
    )
    for cached in (path, *([Path(whole)] if isinstance(whole, str) else [])):
        with contextlib.suppress(QuaverError):
            return _checked(release, cached)
    url = huggingface_hub.hf_hub_url(release.repository, FILE, revision=release.revision)
    try:
        fetch_tensors(url, release.prefixes, path)
    except Exception as error:  # the hub's client raises many unrelated kinds
        raise QuaverError(
            f"cannot download {release.repository} from huggingface.co ({type(error).__name__}). "
            f"What has arrived is kept for the next try. Or copy its {FILE} into a folder, and "
            "name that folder in the setting encoder_dir."
        ) from error
    return _checked(release, path)


def _checked(release: Release, path: Path) -> dict[str, Layer]:
    advice = f"It must be {FILE} of {release.repository}."
    try:
        with safe_open(path, "numpy") as file:
            names = sorted(name for name in file.keys() if name.startswith(release.prefixes))  # noqa: SIM118
        weights = {name.removeprefix(_PREFIX): _read(path, name) for name in names}
    except (OSError, SafetensorError, TypeError) as error:
        raise QuaverError(f"cannot read the encoder {path}: {error}. {advice}") from error
    digest = hashlib.sha256()
    for name, array in weights.items():
        digest.update(f"{name} {array.shape}".encode())
        digest.update(array.data)
    if digest.hexdigest() != release.sha256:
        raise QuaverError(f"{path} is damaged, or holds another model. {advice}")
    return weights


def _read(path: Path, name: str) -> Layer:
    # Opened for each array, since the pages of a mapped file count as memory until it closes.
    with safe_open(path, "numpy") as file:
        return file.get_tensor(name).astype(np.float32, copy=False)
