"""Quaver's public names. Each is imported when it is first used."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsp.errors import QuaverError as QuaverError
    from models.analyzer import Analyzer as Analyzer
    from models.model import load_model as load_model
    from streamer.batch.dataframes import analyze as analyze
    from streamer.batch.dataframes import features as features
    from streamer.batch.dataframes import pitch as pitch
    from streamer.batch.transformer import FeatureExtractor as FeatureExtractor
    from streamer.subscriber import subscribe as subscribe

_HOMES = {
    "analyze": "streamer.batch.dataframes",
    "features": "streamer.batch.dataframes",
    "pitch": "streamer.batch.dataframes",
    "FeatureExtractor": "streamer.batch.transformer",
    "Analyzer": "models.analyzer",
    "load_model": "models.model",
    "subscribe": "streamer.subscriber",
    "QuaverError": "dsp.errors",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("quaver")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    for package in ["streamer"] if name == "subscribe" else ["dsp", "models", "streamer"]:
        _check_not_hidden(package)
    globals()[name] = found = getattr(import_module(_HOMES[name]), name)
    return found


def __dir__() -> list[str]:
    return __all__


def _check_not_hidden(package: str) -> None:
    from pathlib import Path

    spec = find_spec(package)
    if spec is None:
        return
    found = Path(next(iter(spec.submodule_search_locations or []), spec.origin or ""))
    if found.resolve() != (Path(__file__).parents[1] / package).resolve():
        raise ImportError(
            f"your own {found} hides Quaver's package `{package}`, which has the same name. "
            "Rename yours, or run from another folder.",
            name=package,
        )
