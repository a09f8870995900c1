"""A scikit-learn transformer from recordings to features."""

import os
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import validate_data

from dsp.errors import AudioError
from dsp.units import RATE, Vector
from streamer.batch.dataframes import AnyPath, features

_CLIPS_A_JOB = 64


class FeatureExtractor(TransformerMixin, BaseEstimator):
    """One row of features a clip, from all its speech. A clip without speech gives NaN.

    X holds a path for each clip, or else is an array shaped (clips, samples). Nothing is learnt
    from it, so the features may be computed once, outside a cross-validation.

    Args:
        sets: As for `quaver.features`.
        model: The model whose gate finds the speech, and whose embedding is meant.
        channel: One channel of each file, counted from 1. By default they are mixed.
        rate: Of an array of samples, in Hz.
        n_jobs: How many processes share the files, as elsewhere in scikit-learn.
    """

    def __init__(
        self,
        sets: str | Iterable[str] | None = None,
        *,
        model: AnyPath = "default",
        channel: int | None = None,
        rate: int = RATE,
        n_jobs: int | None = None,
    ) -> None:
        self.sets, self.model, self.channel = sets, model, channel
        self.rate, self.n_jobs = rate, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        self.get_feature_names_out()  # refuses a wrong set or model
        if _paths(X) is None:
            validate_data(self, X)
        return self

    def transform(self, X: Any) -> Vector:
        """Shaped (clips, features)."""
        if (paths := _paths(X)) is None:
            clips = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
            jobs = [delayed(self._measure)(clip, self.rate) for clip in clips]
        else:
            starts = range(0, len(paths), _CLIPS_A_JOB)
            jobs = [delayed(self._measure)(paths[start : start + _CLIPS_A_JOB]) for start in starts]
        return np.concatenate(Parallel(self.n_jobs)(jobs))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return self._table([], None).columns.to_numpy(object)

    def _measure(self, audio: Any, rate: int | None = None) -> Vector:
        return self._table(audio, rate).to_numpy(np.float64)

    def _table(self, audio: Any, rate: int | None) -> Any:
        if self.channel is not None and not isinstance(self.channel, int | np.integer):
            raise AudioError(f"a clip gives one row, so the channel cannot be {self.channel!r}.")
        table = features(
            audio, rate=rate, sets=self.sets, model=self.model, channel=self.channel, whole=True
        )
        return table.drop(columns=["file", "start_s", "end_s"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def _paths(X: Any) -> list[AnyPath] | None:
    """The paths in a list or a single column, or None if X holds something else."""
    if isinstance(X, str | os.PathLike):
        raise AudioError(f"X is a list with a path for each clip, not the one path {X}.")
    cells = np.asarray(X)
    if not (cells.size and isinstance(cells.flat[0], str | os.PathLike)):
        return None
    if cells.size != len(cells):
        raise AudioError(f"X must be one column of paths, but is shaped {cells.shape}.")
    paths = cells.ravel().tolist()
    if folder := next(filter(os.path.isdir, paths), None):
        raise AudioError(f"{folder} is a folder, but X needs a file for each clip.")
    return paths
