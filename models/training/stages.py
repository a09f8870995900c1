"""Keeps the result of each long stage of a build, so that a stopped build goes on."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import safetensors.numpy

from models.bundle import Weights

log = logging.getLogger(__name__)


def run_stage(folder: Path, name: str, inputs: Any, compute: Callable[[], Weights]) -> Weights:
    """The arrays that `compute` makes, or made before from the same `inputs`.

    `inputs` is JSON that names all that the result depends on: the stage's version, which its
    author raises with a change of method, its parameters, its seed and its data's checksums.
    """
    key = hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:16]
    path = folder / f"{name}-{key}.safetensors"
    if not path.exists():
        log.info("Stage %s...", name)
        arrays = {name: array.copy(order="C") for name, array in compute().items()}
        folder.mkdir(parents=True, exist_ok=True)
        safetensors.numpy.save_file(arrays, path.with_suffix(".new"))
        path.with_suffix(".new").replace(path)
    return safetensors.numpy.load_file(path)
