"""Finds the corpora, runs each paper's experiments on them, and puts the report together."""

import logging
from pathlib import Path

from dsp.errors import QuaverError
from models.spreadsheets.annotations import read_annotations
from models.training.clips import Clip
from models.training.corpora import load_corpus
from models.training.extraction import extract
from models.training.parallel import DEFAULT, Work
from models.training.reproduction import (
    audio_visual,
    belief_fusion,
    fear_and_deception,
    five_emotions,
)
from models.training.reproduction.document import Document
from models.training.reproduction.experiment import FOLDS, NEIGHBOURS, shuffled
from models.training.tasks import DECEPTION, TASKS, Examples, check_speakers, clips_for

# Each corpus's folder, its name, and the task that it serves.
CORPORA = {
    "emodb": ("EmoDB", "fear"),
    "savee": ("SAVEE", "fear"),
    "ravdess": ("RAVDESS", "fear"),
    "trial": ("Real-life Trial", "deception"),
    "emovo": ("EMOVO", "emotion"),
}
SET_OF = {"fear": "pitch72", "deception": "pitch72", "emotion": "voice24"}

log = logging.getLogger(__name__)


def reproduce(data_dir: Path, out: Path, *, seed: int = 0, work: Work = DEFAULT) -> Path:
    """Write the report and its figures into `out`, and return the report's path."""
    folders = {p.name.lower(): p for p in data_dir.iterdir() if p.is_dir()}
    corpora = {name: load_corpus(folders[name]) for name in CORPORA if name in folders}
    if not corpora:
        raise QuaverError(f"{data_dir} holds none of the folders {', '.join(CORPORA)}.")
    absent = [title for name, (title, _) in CORPORA.items() if name not in corpora]
    gestures = None
    if "trial" in corpora and (folders["trial"] / "gestures.csv").exists():
        gestures = read_annotations(folders["trial"] / "gestures.csv")
        gestures.check([clip.path for clip in corpora["trial"]])
    else:
        absent.append("`trial/gestures.csv`")
    if absent:
        log.info("Not found, and left out: %s.", ", ".join(absent))
    out.mkdir(parents=True, exist_ok=True)
    examples = {task: shuffled(found, seed) for task, found in _measure(corpora, work).items()}

    body = Document(out)
    outcomes = {}
    if tasks := [task for task in ("fear", "deception") if task in examples]:
        fear_and_deception.introduce(body)
        for task in work.steps("Fear and deception", tasks):
            outcomes[task] = fear_and_deception.classify(body, examples[task], seed)
    if len(outcomes) == 2:
        belief_fusion.write(body, outcomes["fear"], outcomes["deception"])
    if gestures:
        joined = Examples.of(DECEPTION, examples["deception"].data.join(gestures))
        audio_visual.write(body, joined, gestures.columns, seed, work)
    if "emotion" in examples:
        for emotions in work.steps("Five emotions", [examples["emotion"]]):
            five_emotions.write(body, emotions, seed)

    report = out / "report.md"
    opening = _opening(Document(out), body, corpora, absent, examples, seed)
    report.write_text("\n\n".join(opening.blocks + body.blocks) + "\n", encoding="utf-8")
    return report


def _measure(corpora: dict[str, list[Clip]], work: Work) -> dict[str, Examples]:
    examples = {}
    for task, feature_set in SET_OF.items():
        listed = [clip for name in corpora if CORPORA[name][1] == task for clip in corpora[name]]
        if listed:
            clips = sorted(clips_for([TASKS[task]], listed), key=lambda clip: clip.path)
            data = extract(clips, [feature_set], whole=True, work=work)
            check_speakers(TASKS[task], data.clips, data.silent)
            examples[task] = Examples.of(TASKS[task], data)
    return examples


def _opening(
    document: Document,
    body: Document,
    corpora: dict[str, list[Clip]],
    absent: list[str],
    examples: dict[str, Examples],
    seed: int,
) -> Document:
    document.heading(1, "Three papers, rerun")
    document.comparison("Result", body.headlines)
    document.text(f"""
        **Published** is what the paper prints. **Paper's protocol** is our run with clips split at
        random, and features selected on all of them. **Unseen speakers** is our run with each
        speaker wholly in training or wholly in test, and with scaling and selection done inside the
        training folds. Only that column says how a method would do on a stranger. Brackets hold 95%
        intervals from resampling speakers. Nothing was tuned toward a published figure.

        The two deception papers give neither their split nor kNN's settings. We use {FOLDS} folds,
        repeated on the small deception corpus, and {NEIGHBOURS} neighbours on standardised
        features. Each clip is one example. The features are Quaver's, so they differ in detail from
        the authors'. The seed is {seed}.""")
    silent = sum(len(one.data.silent) for one in examples.values())
    document.text(
        f"Corpora used: {', '.join(CORPORA[name][0] for name in corpora)}. "
        + (f"**Not found, and left out: {', '.join(absent)}.** " if absent else "")
        + (f"Clips left out because no speech was found in them: {silent}." if silent else "")
    )
    return document
