"""Which clips teach the shipped heads, what each row teaches, and how much it counts."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from models.heads import Array
from models.reading import EMOTIONS
from models.spreadsheets.tables import read_table
from models.training import data_folder
from models.training.clips import Clip
from models.training.dataset import Dataset
from models.training.metrics import even_odds
from models.training.tasks import FEAR, Examples, Task

CORPORA = ("cremad", "cries", "emodb", "everyday", "home", "noise", "repeats", "rooms", "words")
_HEARD = (*EMOTIONS, "other")  # CREMA-D's listeners could also answer disgust
_NEUTRAL = _HEARD.index("neutral")
_CALM_SHARES = {"everyday": 0.18, "words": 0.12}  # of neutral; more turns every emotion neutral
_EMODB_WEIGHT = 1.5  # a second language and studio, beside CREMA-D's fourteen times as many clips
_MENS_FEAR = 1.6  # evens out the recall of men and women among held-out speakers
_LEAST_AGREEMENT = 0.1
_HEARD_SHARE = 0.5  # of a clip's rows teach what its listeners heard; the rest, what was acted
_NEUTRAL_VOTE = 0.5  # listeners also answer neutral when they cannot tell


def clips_by_corpus(data: Path) -> dict[str, list[Clip]]:
    acted = data_folder.acted_clips(data)
    return {
        **{name: [clip for clip in acted if clip.corpus == name] for name in ("cremad", "emodb")},
        "everyday": data_folder.calm_clips(data),
        "words": data_folder.word_clips(data),
        "cries": [replace(c, label="other") for c in data_folder.cry_clips(data, ["phrase"])],
    }


def votes(data: Path, rows: Dataset) -> tuple[Array, Array]:
    """Shares of `_HEARD`, each (rows, 6): as acted, and as listeners heard the voice."""
    table = read_table(data / "cremad/voice_votes.csv", ["path"])
    counts = {
        Path(row.text("path")).name: [int(row.text(each)) for each in (*EMOTIONS, "disgust")]
        for row in table.rows
    }
    labels = [_HEARD.index(FEAR.finer.get(clip.label, "other")) for clip in rows.clips]
    acted = np.eye(len(_HEARD))[labels]
    heard = np.array([counts.get(c.path.name, a) for c, a in zip(rows.clips, acted, strict=True)])
    return acted, heard / heard.sum(axis=1, keepdims=True)


def agreement(data: Path, rows: Dataset) -> Array:
    """The share of each row's listeners who heard what was acted; 1 where none were asked."""
    return np.einsum("nc,nc->n", *votes(data, rows))


def recording_weights(data: Path, rows: Dataset) -> Array:
    """More for a clip whose emotion its listeners heard, and shared among its copies."""
    corpus = rows.each("corpus")
    weights = (_LEAST_AGREEMENT + agreement(data, rows)) / _rows_a_recording(rows, corpus)
    return weights * np.where(corpus == "emodb", _EMODB_WEIGHT, 1)


def weighed_examples(task: Task, data: Path, rows: Dataset, seed: int) -> Examples:
    """Only reserved speakers calibrate and measure. The calm ones among them teach nothing."""
    examples = Examples.of(task, rows)
    rows = examples.data
    acted, heard = votes(data, rows)
    corpus, calm = rows.each("corpus"), rows.each("label") == "calm"
    reserved = np.array([data_folder.is_reserved(clip) for clip in rows.clips])

    weights = recording_weights(data, rows)
    if task is FEAR:
        weights *= np.where(rows.each("sex") == "m", _MENS_FEAR, 1 / _MENS_FEAR) ** examples.y

    def balanced(among: np.ndarray) -> Array:
        shares = np.zeros(len(rows))
        shares[among & ~calm] = even_odds(examples.taught[among & ~calm], weights[among & ~calm])
        neutral = shares[examples.taught == "neutral"].sum()
        shares[examples.taught == "neutral"] *= 1 - sum(_CALM_SHARES.values())
        for name, share in _CALM_SHARES.items():
            members = among & (corpus == name)
            shares[members] = share * neutral / max(members.sum(), 1)
        return shares

    heard[:, _NEUTRAL] *= _NEUTRAL_VOTE
    chances = (1 - _HEARD_SHARE) * acted + _HEARD_SHARE * heard / heard.sum(axis=1, keepdims=True)
    chances *= np.isin(_HEARD, examples.taught)
    drawn = np.random.default_rng(seed).multinomial(1, chances / chances.sum(axis=1, keepdims=True))
    return replace(
        examples,
        taught=np.array(_HEARD)[drawn.argmax(axis=1)],
        weights=balanced(~(calm & reserved)),
        trust=balanced(reserved),
    )


def _rows_a_recording(rows: Dataset, corpus: np.ndarray) -> Array:
    """So that a corpus counts no more for having more copies."""
    index = np.unique(corpus, return_inverse=True)[1]
    return (np.bincount(index) / np.bincount(index, rows.copy == 0))[index]
