"""Feature rows, with the clip that each came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dsp.errors import QuaverError
from dsp.features import NAMES
from models.heads import Array
from models.spreadsheets.annotations import Annotations
from models.spreadsheets.tables import read_table
from models.training.clips import Clip

MOST_OF_OTHERS = 0.1  # the share of an utterance in which someone else may speak


@dataclass(frozen=True, eq=False)
class Dataset:
    clips: list[Clip]  # one for each row
    names: tuple[str, ...]
    x: Array  # (rows, names)
    spans: Array  # (rows, 2): start and end in seconds
    copy: np.ndarray  # (rows,): 0 as recorded, or the number of an augmented copy
    silent: tuple[Clip, ...] = ()  # the clips that gave no row

    @classmethod
    def stacked(cls, parts: Sequence["Dataset"]) -> "Dataset":
        """The rows of all the parts, which have the same columns."""
        return cls(
            clips=[clip for part in parts for clip in part.clips],
            names=parts[0].names,
            x=np.vstack([part.x for part in parts]),
            spans=np.vstack([part.spans for part in parts]),
            copy=np.concatenate([part.copy for part in parts]),
            silent=sum((part.silent for part in parts), ()),
        )

    def __len__(self) -> int:
        return len(self.clips)

    def each(self, attribute: str) -> np.ndarray:
        """An attribute of each row's clip, such as its `label`, `person` or `sex`."""
        return np.array([getattr(clip, attribute) for clip in self.clips])

    def where(self, rows: np.ndarray) -> "Dataset":
        """The rows of a mask, or of an array of positions."""
        clips = [self.clips[row] for row in np.arange(len(self))[rows]]
        return replace(
            self, clips=clips, x=self.x[rows], spans=self.spans[rows], copy=self.copy[rows]
        )

    def originals(self) -> np.ndarray:
        """For each row, the position of the one as recorded that it was made from, or -1."""
        sources = list(zip((c.path for c in self.clips), self.spans[:, 0].tolist(), strict=True))
        places = {sources[row]: row for row in np.flatnonzero(self.copy == 0)}
        return np.array([places.get(source, -1) for source in sources], np.intp)

    def only(self, names: Sequence[str]) -> "Dataset":
        position = {name: column for column, name in enumerate(self.names)}
        if unknown := set(names) - position.keys():
            raise QuaverError(f'none of the feature sets has a feature "{min(unknown)}".')
        return replace(self, names=tuple(names), x=self.x[:, [position[name] for name in names]])

    def without(self, names: Sequence[str]) -> "Dataset":
        return self.only([name for name in self.names if name not in names])

    def join(self, annotations: Annotations) -> "Dataset":
        """With each clip's annotations as further columns."""
        if taken := set(self.names).union(*NAMES.values()) & set(annotations.columns):
            raise QuaverError(
                f'{annotations.path}: "{min(taken)}" is the name of an audio feature. '
                "Rename that column."
            )
        values = [list(annotations.of(clip.path).values()) for clip in self.clips]
        more = np.reshape(values, (len(self), len(annotations.columns)))
        return replace(self, names=self.names + annotations.columns, x=np.hstack([self.x, more]))

    def own_turns(self) -> "Dataset":
        """Without the utterances that a clip's `.turns.csv` gives to the speaker `other`."""
        others = {clip: _turns_of_others(clip) for clip in set(self.clips)}
        keep = [
            (np.diff(others[clip].clip(start, end)).sum() <= MOST_OF_OTHERS * (end - start))
            for clip, (start, end) in zip(self.clips, self.spans, strict=True)
        ]
        return self.where(np.array(keep, bool))


def _turns_of_others(clip: Clip) -> Array:
    path = clip.path.with_suffix(".turns.csv")
    if not path.exists():
        return np.empty((0, 2))
    table = read_table(path, ["start_s", "end_s", "speaker"])
    rows = [row for row in table.rows if row.cells["speaker"].casefold() == "other"]
    turns = [[table.number(row, "start_s"), table.number(row, "end_s")] for row in rows]
    return np.reshape(turns, (-1, 2))
