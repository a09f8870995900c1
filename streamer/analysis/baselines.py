"""A source's calm baseline, as its file stands now."""

import logging
import time
from pathlib import Path

from dsp.errors import QuaverError
from models.baseline import Baseline, load_baseline
from models.model import Model

logger = logging.getLogger(__name__)


class WatchedBaseline:
    """Follows the file, so that `quaver enroll` and `quaver erase` need no restart."""

    def __init__(self, path: Path, model: Model) -> None:
        self._path, self._model = path, model
        self._baseline: Baseline | None = None
        self._stamp: int | None = None
        self._due = 0.0

    def current(self) -> Baseline | None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + 2
            try:
                stamp = self._path.stat().st_ctime_ns
            except OSError:
                stamp = None
            if stamp != self._stamp:
                self._stamp, self._baseline = stamp, self._load() if stamp else None
        return self._baseline

    def _load(self) -> Baseline | None:
        try:
            return load_baseline(self._path, self._model)
        except (QuaverError, OSError) as error:  # no reason to leave the room unwatched
            logger.error("listening without a baseline: %s", error)
            return None
