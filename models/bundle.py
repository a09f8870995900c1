"""A trained model on disk: a folder of JSON and plain arrays. Loading one runs no code from it."""

import os
import zlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import safetensors.numpy
from msgspec import Meta, Struct

from dsp.errors import QuaverError
from models.heads import CLASSES, Head

FORMAT = 2
PRETRAINED = Path(__file__).parent / "pretrained"
DESCRIPTION, ARRAYS = "bundle.json", "arrays.safetensors"
LONGEST_NAME = 100
MOST_BYTES = {DESCRIPTION: 4 * 2**20, ARRAYS: 256 * 2**20}

Weights = dict[str, np.ndarray]  # one network's arrays, by name


class BundleError(QuaverError):
    """A bundle that cannot be found, read or written."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Bundle:
    """Everything that a model has learned. Raises ValueError if it could not run."""

    name: str
    heads: dict[str, Head]  # fear, deception, emotion, and any others
    sets: tuple[str, ...]  # the feature sets that the heads draw on
    fear_base_rate: float
    annotations: tuple[str, ...] = ()  # per-clip columns that the heads draw on
    networks: dict[str, Weights] = field(default_factory=dict)
    training_data: dict[str, Any] = field(default_factory=dict)  # by head
    figures: dict[str, Any] = field(default_factory=dict)  # by head
    recipe: dict[str, Any] = field(default_factory=dict)  # how it was built

    def __post_init__(self) -> None:
        if not 0 < self.fear_base_rate < 1:
            raise ValueError(f"fear_base_rate {self.fear_base_rate} is not between 0 and 1")
        if missing := CLASSES.keys() - self.heads.keys():
            raise ValueError(f"there is no {min(missing)} head")
        for name, head in self.heads.items():
            expected = CLASSES.get(name.removesuffix("_personal"), head.classes)
            if head.classes != expected:
                raise ValueError(f"the classes of the {name} head must be {', '.join(expected)}")

    @property
    def own_heads(self) -> dict[str, Head]:
        """Those trained on the user's own labels."""
        heads = self.heads.items()
        return {name: head for name, head in heads if name.removesuffix("_personal") not in CLASSES}

    def network(self, name: str) -> Weights:
        """The weights of one of its networks or, if it has none of that name, of `default`'s."""
        return self.networks.get(name) or shipped_network(name)


class _Version(Struct):
    format: int


class _HeadEntry(Struct, forbid_unknown_fields=True):
    kind: str
    classes: tuple[str, ...]
    reliability: float
    features: tuple[str, ...]


class _Description(_Version, forbid_unknown_fields=True, omit_defaults=True):
    name: Annotated[str, Meta(min_length=1, max_length=LONGEST_NAME)]
    sets: tuple[str, ...]
    annotations: tuple[str, ...]
    fear_base_rate: float
    training_data: dict[str, Any]
    figures: dict[str, Any]
    heads: dict[str, _HeadEntry]
    arrays_crc32: int
    recipe: dict[str, Any] = {}  # format 1 has none
    parameters: dict[str, float] = {}  # format 1's alert threshold, which nothing uses


_PLAIN = set(_Description.__struct_fields__) - {"format", "heads", "arrays_crc32", "parameters"}


def shipped_names() -> list[str]:
    return sorted(path.parent.name for path in PRETRAINED.glob(f"*/{DESCRIPTION}"))


def load_bundle(name_or_path: str | os.PathLike[str]) -> Bundle:
    """Read a shipped bundle by its name, or any bundle by the path of its folder."""
    folder = PRETRAINED / name_or_path if name_or_path in shipped_names() else Path(name_or_path)
    try:
        if not (folder / DESCRIPTION).exists():
            raise BundleError(
                f'no model "{name_or_path}". Name one of {", ".join(shipped_names())}, '
                "or a folder made by `quaver train`."
            )
        text = _read(folder / DESCRIPTION)
        if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT:
            raise BundleError(
                f"the model in {folder} has format {version}, and this Quaver reads format "
                f"{FORMAT}. Upgrade Quaver."
            )
        return _assemble(msgspec.json.decode(text, type=_Description), _read(folder / ARRAYS))
    except OSError as error:
        raise BundleError(f"cannot read {error.filename}: {error.strerror}.") from error
    except (msgspec.MsgspecError, safetensors.SafetensorError, ValueError, RecursionError) as error:
        raise BundleError(
            f"the model in {folder} is damaged: {error}. Copy or train it again."
        ) from error


@cache
def shipped_network(name: str) -> Weights:
    networks = load_bundle("default").networks
    if name not in networks:
        raise BundleError(f'neither this model nor "default" has a network named "{name}".')
    return networks[name]


def checksum(weights: Weights) -> int:
    """The CRC-32 of a network's arrays, in the order of their names."""
    return zlib.crc32(b"".join(weights[name].tobytes() for name in sorted(weights)))


def check_destination(folder: Path) -> str:
    """The name of a user's bundle in `folder`. Refuses a folder that would cause trouble later."""
    name = folder.resolve().name
    if name in (*shipped_names(), "") or len(name) > LONGEST_NAME or not name.isprintable():
        raise BundleError(f'a model of your own cannot be named "{name}". Choose another folder.')
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise BundleError(f"cannot write the model to {folder}: {existing} is no writable folder.")
    return name


def save_bundle(bundle: Bundle, folder: str | os.PathLike[str]) -> None:
    """Write a bundle, replacing any that is in the folder only once both files are complete."""
    folder = Path(folder)
    groups = {f"heads/{name}": head.all_arrays() for name, head in bundle.heads.items()}
    groups |= {f"networks/{name}": arrays for name, arrays in bundle.networks.items()}
    arrays = safetensors.numpy.save(
        {
            f"{group}/{name}": np.asarray(array, order="C")
            for group, members in groups.items()
            for name, array in members.items()
        }
    )
    description = _Description(
        format=FORMAT,
        heads={
            name: _HeadEntry(head.kind, head.classes, head.reliability, head.features)
            for name, head in bundle.heads.items()
        },
        arrays_crc32=zlib.crc32(arrays),
        **{name: getattr(bundle, name) for name in _PLAIN},
    )
    text = msgspec.json.encode(description, enc_hook=lambda value: value.tolist())
    files = {ARRAYS: arrays, DESCRIPTION: msgspec.json.format(text, indent=1) + b"\n"}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            _check_size(folder / name, len(content))
            (folder / f"{name}.new").write_bytes(content)
        for name in files:
            (folder / f"{name}.new").replace(folder / name)
    except OSError as error:
        raise BundleError(f"cannot write the model to {folder}: {error.strerror}.") from error


def _check_size(path: Path, size: int) -> None:
    if size > (limit := MOST_BYTES[path.name]):
        raise BundleError(f"{path} is too large for a model: the limit is {limit >> 20} MiB.")


def _read(path: Path) -> bytes:
    size = path.stat().st_size
    _check_size(path, size)
    with path.open("rb") as file:
        return file.read(size)


def _assemble(description: _Description, content: bytes) -> Bundle:
    if zlib.crc32(content) != description.arrays_crc32:
        raise ValueError(f"{ARRAYS} does not match the checksum in {DESCRIPTION}")
    groups: dict[str, dict[str, dict[str, np.ndarray]]] = {"heads": {}, "networks": {}}
    try:
        for key, array in sorted(safetensors.numpy.load(content).items()):
            group, owner, name = key.split("/", 2)
            if not np.isfinite(array).all():
                raise ValueError(f"{key} is not finite")
            groups[group].setdefault(owner, {})[name] = array
        heads = {
            name: _head(entry, groups["heads"][name]) for name, entry in description.heads.items()
        }
    except KeyError as error:
        raise ValueError(f"{ARRAYS} and {DESCRIPTION} disagree about {error}") from error
    plain = {name: getattr(description, name) for name in _PLAIN}
    return Bundle(heads=heads, networks=groups["networks"], **plain)


def _head(entry: _HeadEntry, arrays: dict[str, np.ndarray]) -> Head:
    common: dict[str, Any] = {
        name: arrays.pop(name) for name in ("mean", "scale", "weights", "bias")
    }
    return Head(**msgspec.structs.asdict(entry), **common, arrays=arrays)
