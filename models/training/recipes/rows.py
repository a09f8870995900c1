"""Examples as arrays: labels, speakers, and how much each row should count."""

import csv
from pathlib import Path

import numpy as np
import scipy.linalg
from sklearn.linear_model import LogisticRegression

from models.reading import EMOTIONS
from models.training.data_folder import is_reserved, speaker_hash
from models.training.metrics import even_odds
from models.training.recipes.examples import Example

FEAR, NEUTRAL, OTHER = EMOTIONS.index("fear"), EMOTIONS.index("neutral"), len(EMOTIONS)
_CALM_SHARE = 0.25  # of the neutral class; more turns every emotion neutral
_EMODB_WEIGHT = 1.5  # a second language and studio, beside CREMA-D's fourteen times as many clips
_MENS_FEAR = 1.6  # evens out the recall of men and women among held-out speakers
_LEAST_AGREEMENT = 0.1
_HEARD_SHARE = 0.5  # of a clip's label is what its listeners heard; the rest is what was acted
_NEUTRAL_VOTE = 0.5  # listeners also answer neutral when they cannot tell
_ROOM_NUISANCE, _SPEAKER_NUISANCE = 0.4, 0.05


class Rows:
    def __init__(self, data: Path, examples: list[Example]) -> None:
        clips = [example.clip for example in examples]
        self.features = {
            name: np.array([example.features[name] for example in examples], np.float32)
            for name in examples[0].features
        }
        self.person = np.array([clip.person for clip in clips])
        self.corpus = np.array([clip.corpus for clip in clips])
        self.sex = np.array([clip.sex for clip in clips])
        self.copy = np.array([example.copy for example in examples])
        self.calm = np.array([clip.label == "calm" for clip in clips])
        classes = {label: index for index, label in enumerate(EMOTIONS)} | {"calm": NEUTRAL}
        self.label = np.array([classes.get(clip.label, OTHER) for clip in clips])
        self.fold = np.array([speaker_hash(clip) // 100 % 5 for clip in clips])
        self.reserved = np.array([is_reserved(clip) for clip in clips])

        votes = _listener_votes(data)
        acted = np.eye(OTHER + 1)[self.label]
        heard = np.array([votes.get(c.path.name, a) for c, a in zip(clips, acted, strict=True)])
        self.agreement = (heard * acted).sum(axis=1)
        heard[:, NEUTRAL] *= _NEUTRAL_VOTE
        self._mixed = acted + _HEARD_SHARE * (heard / heard.sum(axis=1, keepdims=True) - acted)
        originals = {e.clip.path: i for i, e in enumerate(examples) if e.copy == 0}
        self._original = np.array([originals.get(clip.path, -1) for clip in clips])

    def targets(self, task: str, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Classes and weights. A clip counts as far as its listeners agreed with its label.

        For "fear", emotions outside the five are a sixth class.
        """
        classes, weights = self.label, _LEAST_AGREEMENT + self.agreement
        if task == "fear":
            lean = np.where(self.sex == "m", _MENS_FEAR, 1 / _MENS_FEAR)
            weights = weights * np.where(classes == FEAR, lean, 1)
        else:
            among = among & (classes != OTHER)
        weights = weights * among * np.where(self.corpus == "emodb", _EMODB_WEIGHT, 1)
        acted, calm = among & ~self.calm, among & self.calm
        weights[acted] = even_odds(classes[acted], weights[acted])
        shared = acted & (classes == NEUTRAL)
        weights[calm] = _CALM_SHARE * weights[shared].sum() / calm.sum()
        weights[shared] *= 1 - _CALM_SHARE
        return classes, weights

    def shares(self, task: str, among: np.ndarray) -> np.ndarray:
        """Each row's weight, spread over the classes that it was heard as: (rows, classes)."""
        mixed = self._mixed if task == "fear" else self._mixed[:, :OTHER]
        shares = self.targets(task, among)[1][:, None] * mixed
        return shares / shares.sum(axis=0) / shares.shape[1]

    def steady_directions(self, x: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
        """The directions in which utterances differ most, and rooms and speakers least."""
        pairs = among & ~self.calm & (self.copy > 0) & (self._original >= 0)
        moves = x[pairs] - x[self._original[pairs]]
        nuisance = np.eye(x.shape[1]) + _ROOM_NUISANCE * moves.T @ moves / len(moves)
        for kind in (self.calm, ~self.calm):
            clean = among & kind & (self.copy == 0)
            voices = [x[clean & (self.person == p)].mean(axis=0) for p in set(self.person[clean])]
            nuisance += _SPEAKER_NUISANCE * np.cov(voices, rowvar=False)
        top = [max(x.shape[1] - count, 0), x.shape[1] - 1]
        directions = scipy.linalg.eigh(np.cov(x[among].T), nuisance, subset_by_index=top)[1]
        return directions[:, ::-1].astype(np.float32)


def fit_logistic(x: np.ndarray, shares: np.ndarray, c: float) -> LogisticRegression:
    """`shares` weighs each row as an example of each class."""
    rows, classes = np.nonzero(shares)
    return LogisticRegression(C=c, max_iter=300).fit(x[rows], classes, shares[rows, classes])


def _listener_votes(data: Path) -> dict[str, list[float]]:
    """For each CREMA-D clip, the share of voice-only listeners who chose each emotion."""
    with (data / "cremad/voice_votes.csv").open(encoding="utf-8") as file:
        return {
            Path(row["path"]).name: [
                int(row[label]) / int(row["n_raters"]) for label in (*EMOTIONS, "disgust")
            ]
            for row in csv.DictReader(file)
        }
