"""What each head learns: which clips serve, and the class of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dsp.errors import QuaverError
from models.heads import CLASSES
from models.reading import EMOTIONS
from models.training.clips import LABELS, Clip
from models.training.dataset import Dataset

FEWEST_SPEAKERS = 3  # one to test on, one to calibrate on, one to learn from

# For each task, the class of each label that serves it.
CLASS_OF = {
    "fear": {label: "other" for label in LABELS if label not in CLASSES["deception"]}
    | {"fear": "fear"},
    "deception": {label: label for label in CLASSES["deception"]},
    "emotion": {label: label for label in EMOTIONS} | {"calm": "neutral"},
}


@dataclass(frozen=True, eq=False)
class Examples:
    task: str
    data: Dataset
    y: np.ndarray  # positions in `classes`

    @classmethod
    def of(cls, task: str, data: Dataset) -> "Examples":
        served = data.where(np.array([clip.label in CLASS_OF[task] for clip in data.clips], bool))
        y = [CLASSES[task].index(CLASS_OF[task][clip.label]) for clip in served.clips]
        return cls(task, served, np.array(y, np.intp))

    @property
    def classes(self) -> tuple[str, ...]:
        return CLASSES[self.task]

    def where(self, rows: np.ndarray) -> "Examples":
        return Examples(self.task, self.data.where(rows), self.y[rows])


def missing_classes(task: str, clips: Sequence[Clip]) -> list[str]:
    present = {CLASS_OF[task].get(clip.label) for clip in clips}
    return [name for name in CLASSES[task] if name not in present]


def choose_tasks(clips: Sequence[Clip], wanted: Sequence[str] = ()) -> list[str]:
    """The wanted tasks, or else all for which the clips have every class."""
    tasks = list(dict.fromkeys(wanted)) or [t for t in CLASSES if not missing_classes(t, clips)]
    for task in tasks:
        if missing := missing_classes(task, clips):
            raise QuaverError(f"the {task} head needs clips labelled {' and '.join(missing)} too.")
    if not tasks:
        raise QuaverError(
            f"the only labels are {', '.join(sorted({clip.label for clip in clips}))}. A head "
            "needs fear and another emotion, or lie and truth, or all five emotions."
        )
    return tasks


def clips_for(tasks: Sequence[str], clips: Sequence[Clip]) -> list[Clip]:
    """The clips that can train these heads. Refuses too few before any is measured."""
    for task in tasks:
        check_speakers(task, clips)
    return [clip for clip in clips if any(clip.label in CLASS_OF[task] for task in tasks)]


def check_speakers(task: str, clips: Sequence[Clip], silent: Sequence[Clip] = ()) -> None:
    """Refuse a class that cannot be split by speaker. The `silent` clips do not count."""
    for name in CLASSES[task]:
        members = [clip for clip in clips if CLASS_OF[task].get(clip.label) == name]
        mute = [clip for clip in silent if CLASS_OF[task].get(clip.label) == name]
        if (speakers := len({clip.person for clip in members})) < FEWEST_SPEAKERS:
            place = f"{(mute or members)[0].place}: " if mute or members else ""
            reason = (
                f" ({len(mute)} of its clips, such as this one, hold no speech)" if mute else ""
            )
            raise QuaverError(
                f'{place}the class "{name}" is too small to split by speaker. It needs '
                f"{FEWEST_SPEAKERS} speakers and has {speakers}{reason}."
            )


def groups_of(data: Dataset, split: str) -> np.ndarray:
    """What a split by `speaker`, `case` or `corpus` must keep together."""
    if split == "corpus":
        return data.each("corpus")
    # One name in two corpora may be one person. If it is two, keeping them together is harmless.
    people = np.unique(np.char.lstrip(data.each("speaker"), "0"), return_inverse=True)[1]
    if split == "speaker":
        return people
    for clip in data.clips:
        if clip.case is None:
            raise QuaverError(f"{clip.place}: a split by case needs a case for every clip.")
    # Someone who speaks in two cases ties them together.
    cases = np.unique([f"{c.corpus}/{c.case}" for c in data.clips], return_inverse=True)[1]
    size = 2 * len(data)
    links = coo_array((np.ones(len(data)), (people, len(data) + cases)), shape=(size, size))
    return connected_components(links, directed=False)[1][people]
