"""Rebuilds a shipped bundle from the corpora: python -m models.training.recipes BUNDLE DATA."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import platformdirs
import typer
from typer import Option

from dsp.errors import QuaverError
from models.bundle import PRETRAINED, load_bundle, save_bundle
from models.training.parallel import Work
from models.training.recipes.build import Build
from models.training.recipes.table import RECIPES

Name = StrEnum("Name", list(RECIPES))  # type: ignore[misc]
_CACHE = platformdirs.user_cache_path("quaver")
log = logging.getLogger(__name__)


def rebuild(
    bundle: Name,
    data: Path,
    keep: Annotated[
        list[str] | None, Option(metavar="NETWORK", help="Take it from --from. Repeatable.")
    ] = None,
    earlier: Annotated[str, Option("--from", metavar="NAME|PATH")] = "default",
    out: Annotated[Path | None, Option(show_default="in models/pretrained")] = None,
    cache: Path = _CACHE,
    seed: int = 0,
    jobs: int | None = None,
) -> None:
    """Train BUNDLE on the corpora in DATA. Each stage is cached, so a stopped build goes on."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")

    def progress(stage: str, done: int, total: int) -> None:
        if done % max(total // 5, 1) == 0:
            log.info("%s: %d of %d", stage, done, total)

    try:
        work = Work(jobs, cache, progress)
        build = Build(RECIPES[bundle], data, cache / "stages", seed, work, load_bundle(earlier))
        build.keep(keep or [])
        save_bundle(build.bundle(str(bundle)), out or PRETRAINED / bundle)
    except QuaverError as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    typer.run(rebuild)
