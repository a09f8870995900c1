"""Figures with their 95% intervals."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import chi2

from models.training.metrics import RESAMPLES, Estimate


def hourly(count: int, hours: float) -> Estimate:
    low, high = np.nan_to_num(chi2.ppf([0.025, 0.975], [2 * count, 2 * count + 2])) / 2 / hours
    return Estimate(count / hours, low, high)


def resampled(by_scene: Sequence[np.ndarray], statistic: Callable = np.mean) -> Estimate:
    """Of all the values together. Those of one scene are alike, so whole scenes are drawn."""
    scenes = [values for values in by_scene if len(values)]
    if not scenes:
        return Estimate(np.nan, np.nan, np.nan)
    draws = np.random.default_rng(0).integers(len(scenes), size=(RESAMPLES, len(scenes)))
    values = [statistic(np.concatenate([scenes[index] for index in draw])) for draw in draws]
    return Estimate(float(statistic(np.concatenate(scenes))), *np.percentile(values, [2.5, 97.5]))
