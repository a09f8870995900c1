"""Rebuilds a shipped part from the corpora: python -m models.training.recipes PART DATA."""

import logging
from enum import StrEnum
from pathlib import Path

import typer

from models.bundle import PRETRAINED, save_bundle
from models.networks.gate import WEIGHTS


class Part(StrEnum):
    gate = "gate"
    default = "default"
    accurate = "accurate"


def rebuild(part: Part, data: Path) -> None:
    """Train PART on the corpora in DATA and write it to models/pretrained."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    if part is Part.gate:
        from models.training.networks.gate_training import make_scenes, train_gate

        train_gate(*make_scenes(data), WEIGHTS)
    else:
        from models.training.recipes.bundles import build

        save_bundle(build(part.value, data), PRETRAINED / part.value)


if __name__ == "__main__":
    typer.run(rebuild)
