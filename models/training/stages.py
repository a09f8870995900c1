"""Keeps the result of each long stage of a build, so that a stopped build goes on."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import joblib
import msgspec

Result = TypeVar("Result")

log = logging.getLogger(__name__)


def run_stage(folder: Path, name: str, inputs: Any, compute: Callable[[], Result]) -> Result:
    """What `compute` makes, or made before from the same `inputs`.

    `inputs` is JSON that names all that the result depends on: the stage's version, which its
    author raises with a change of method, its parameters, its seed and its data's checksums.
    """
    key = hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()[:16]
    path = folder / f"{name}-{key}.joblib"
    if not path.exists():
        log.info("Stage %s...", name)
        result = compute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        joblib.dump(result, path.with_suffix(".new"))
        path.with_suffix(".new").replace(path)
    return joblib.load(path)
