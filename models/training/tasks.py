"""What each head learns: which clips serve, and the class of each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dsp.errors import QuaverError
from models.bundle import Bundle
from models.heads import CLASSES, Array
from models.reading import EMOTIONS
from models.training.clips import LABELS, Clip
from models.training.corpora import WORDS
from models.training.dataset import Dataset

FEWEST_SPEAKERS = 3  # one to test on, one to calibrate on, one to learn from
MOST_CLASSES = 30
OWN_HEAD = "custom"  # the name of a head for the user's own labels, unless they give one


@dataclass(frozen=True, eq=False)
class Task:
    name: str  # of its head
    classes: tuple[str, ...]
    class_of: Mapping[str, str]  # for each label that serves it
    # The `steady` classifier may learn finer classes, by label. The second of `classes` must
    # then beat each of the others by its margin, in log-odds.
    finer: Mapping[str, str] = field(default_factory=dict)
    margins: Mapping[str, float] = field(default_factory=dict)


_EMOTION_OF = {label: label for label in EMOTIONS} | {"calm": "neutral"}
_NOT_FEAR = {label: "other" for label in LABELS if label not in CLASSES["deception"]}
FEAR = Task(
    "fear",
    CLASSES["fear"],
    _NOT_FEAR | {"fear": "fear"},
    finer=_EMOTION_OF,
    margins={"neutral": 1.5},  # calm is by far its commonest rival
)
DECEPTION = Task("deception", CLASSES["deception"], {each: each for each in CLASSES["deception"]})
EMOTION = Task("emotion", EMOTIONS, _EMOTION_OF)
TASKS = {task.name: task for task in (FEAR, DECEPTION, EMOTION)}


@dataclass(frozen=True, eq=False)
class Examples:
    """The rows that serve a task. Each array has a value for each row."""

    task: Task
    data: Dataset
    y: np.ndarray  # positions in `classes`
    taught: np.ndarray  # the class, perhaps a finer one, that the `steady` classifier learns
    weights: Array  # in that learning
    trust: Array  # its weight in calibration; a row with none is in no figure either

    @classmethod
    def of(cls, task: Task, data: Dataset) -> "Examples":
        served = data.where(np.array([clip.label in task.class_of for clip in data.clips], bool))
        labels = [clip.label for clip in served.clips]
        y = np.array([task.classes.index(task.class_of[label]) for label in labels], np.intp)
        taught = np.array([task.finer.get(label, task.class_of[label]) for label in labels])
        return cls(task, served, y, taught, np.ones(len(y)), np.ones(len(y)))

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def scored(self) -> np.ndarray:
        """The rows that figures are about: those as recorded."""
        return (self.data.copy == 0) & (self.trust > 0)

    def where(self, rows: np.ndarray) -> "Examples":
        arrays = (each[rows] for each in (self.y, self.taught, self.weights, self.trust))
        return Examples(self.task, self.data.where(rows), *arrays)


def own_task(name: str, clips: Sequence[Clip]) -> Task:
    """A class for each label of the clips, named as their list first spells it."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", name) or name.removesuffix("_personal") in TASKS:
        raise QuaverError(
            f'a head of your own cannot be named "{name:.40}". Use up to 32 small letters, '
            f"digits and _, other than {', '.join(TASKS)}."
        )
    class_of = {
        clip.label: " ".join(clip.details.get("label", clip.label).casefold().split())
        for clip in reversed(clips)
    }
    if not 2 <= len(class_of) <= MOST_CLASSES:
        raise QuaverError(
            f"a head needs 2 to {MOST_CLASSES} labels, and the clips have {len(class_of)}: "
            f"{', '.join(sorted(class_of)):.100}."
        )
    return Task(name, tuple(sorted(class_of.values())), class_of)


def choose_tasks(
    clips: Sequence[Clip], wanted: Sequence[str] = (), head: str | None = None
) -> list[Task]:
    """The wanted tasks and own `head`, or else all that the labels allow.

    Labels that are not Quaver's, or that make none of its heads, make one of the user's own.
    """
    strange = next((clip for clip in clips if clip.label not in LABELS), None)
    tasks = [TASKS[name] for name in dict.fromkeys(wanted)]
    if not (tasks or head or strange):
        tasks = [task for task in TASKS.values() if not _missing_classes(task, clips)]
    for task in tasks:
        if strange and not head:
            raise QuaverError(
                f'{strange.place}: unknown label "{strange.label}" for the {task.name} head. '
                f"Use one of {', '.join(LABELS)}."
            )
        if missing := _missing_classes(task, clips):
            raise QuaverError(
                f"the {task.name} head needs clips labelled {' and '.join(missing)} too."
            )
    return tasks if tasks and not head else [*tasks, own_task(head or OWN_HEAD, clips)]


def tasks_to_score(
    bundle: Bundle, clips: Sequence[Clip], wanted: Sequence[str] = (), head: str | None = None
) -> list[Task]:
    """As `choose_tasks`, for the heads that a bundle has."""
    own = [
        Task(name, one.classes, {WORDS.get(each, each): each for each in one.classes})
        for name, one in bundle.own_heads.items()
        if name == head or not (head or wanted)
    ]
    labels = {clip.label for clip in clips}
    if fitting := [task for task in own if labels == task.class_of.keys()]:
        return [TASKS[name] for name in wanted] + fitting
    tasks = choose_tasks(clips, wanted, head)
    if any(task.name not in TASKS for task in tasks):
        offered = "".join(f" Its {task.name} head has {', '.join(task.classes)}." for task in own)
        raise QuaverError(
            f"the model {bundle.name} has no head for the labels {', '.join(sorted(labels))}."
            + offered
        )
    return tasks


def _missing_classes(task: Task, clips: Sequence[Clip]) -> list[str]:
    present = {task.class_of.get(clip.label) for clip in clips}
    return [name for name in task.classes if name not in present]


def clips_for(tasks: Sequence[Task], clips: Sequence[Clip]) -> list[Clip]:
    """The clips that can train these heads. Refuses too few before any is measured."""
    for task in tasks:
        check_speakers(task, clips)
    return [clip for clip in clips if any(clip.label in task.class_of for task in tasks)]


def check_speakers(task: Task, clips: Sequence[Clip], silent: Sequence[Clip] = ()) -> None:
    """Refuse a class that cannot be split by speaker. The `silent` clips do not count."""
    for name in task.classes:
        members = [clip for clip in clips if task.class_of.get(clip.label) == name]
        mute = [clip for clip in silent if task.class_of.get(clip.label) == name]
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
