"""Finds the traits that tell voices apart, whatever their emotion, room or corpus."""

import numpy as np
import scipy.linalg

from models.bundle import Weights
from models.embedders import feature_names
from models.room.voices import TRAITS
from models.training.dataset import Dataset
from models.training.projection import group_means

VERSION = 1
_FEWEST_ROWS = 6  # of a speaker
_EMOTION_WEIGHT = 10  # strong feeling moves a voice much further than most acting does
_RIDGE = 0.05


def train(rows: Dataset) -> Weights:
    """Linear discriminants of the student's embedding, scaled to unit spread within a speaker.

    `weights` scales them by their worth, so that the talk of many speakers has a spread of 1.
    """
    _, speaker, counts = np.unique(rows.each("person"), return_inverse=True, return_counts=True)
    # An odd copy changes the voice for each clip, so it is nobody's.
    rows = rows.where((counts[speaker] >= _FEWEST_ROWS) & (rows.copy % 2 == 0))
    x, corpus = rows.only(feature_names("student")).x, rows.each("corpus")
    return discriminants(x, corpus, rows.each("person"), rows.each("label"))


def discriminants(
    x: np.ndarray, corpus: np.ndarray, speaker: np.ndarray, label: np.ndarray
) -> Weights:
    centred = x - group_means(x, corpus)
    voices = group_means(centred, speaker)
    emotions = group_means(centred - voices, np.char.add(corpus, label))
    within = np.cov((centred - voices).T) + _EMOTION_WEIGHT * np.cov(emotions.T)
    within += _RIDGE * np.trace(within) / len(within) * np.eye(len(within))
    top = [len(within) - TRAITS, len(within) - 1]
    worth, directions = scipy.linalg.eigh(np.cov(voices.T), within, subset_by_index=top)
    worth = worth.clip(0)
    weights = np.sqrt(worth / ((centred @ directions).var(axis=0) @ worth))
    found = {"mean": x.mean(axis=0), "projection": directions, "weights": weights}
    return {name: array.astype(np.float32) for name, array in found.items()}
