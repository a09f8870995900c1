"""Puts the bundles `default` and `accurate` together."""

import logging
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from models.bundle import Bundle
from models.heads import Head
from models.networks.student import Student
from models.training import data_folder
from models.training.deception import deception_head
from models.training.recipes.examples import SLOW_COPY, Example, make_examples
from models.training.recipes.heads import fit_heads
from models.training.recipes.rows import Rows
from models.training.recipes.space import PLAIN_SETS, Recipe

RECIPES = {
    "default": Recipe("student", standardised=False, plain_weight=0.04, c=2000),
    "accurate": Recipe("whisper", standardised=True, plain_weight=0.04, c=3000),
}
_STUDENT_STEPS = 11_000


def build(name: str, data: Path) -> Bundle:
    examples, networks = _examples(data), {}
    if RECIPES[name].embedding == "student":
        from models.training.networks.distillation import train_student

        networks["student"] = train_student(data, examples, _STUDENT_STEPS).arrays()
        add_student_features(examples, Student(networks["student"]))
    return assemble(name, Rows(data, examples), networks, *deception_head(data))


def _examples(data: Path) -> list[Example]:
    acted = data_folder.acted_clips(data)
    calm = data_folder.calm_clips(data)
    every = acted + calm
    german = [clip for clip in acted if clip.corpus == "emodb"]
    logging.getLogger(__name__).info("Measuring %d clips in several surroundings", len(every))
    plan = {0: every, 1: every, 2: every, 3: german, 4: german, SLOW_COPY: calm}
    copies = joblib.Parallel(n_jobs=-1)(
        joblib.delayed(make_examples)(data, clips, copy) for copy, clips in plan.items()
    )
    return [example for copy in copies for example in copy]


def add_student_features(examples: list[Example], student: Student) -> None:
    for example in examples:
        frames = [piece.frames for piece in example.pieces]
        vectors, lengths = list(map(student.embed, frames)), list(map(len, frames))
        example.features["student"] = np.average(vectors, axis=0, weights=lengths)


def assemble(
    name: str,
    rows: Rows,
    networks: dict[str, dict[str, np.ndarray]],
    deception: Head,
    deception_figures: dict[str, Any],
) -> Bundle:
    fitted = fit_heads(rows, RECIPES[name])
    corpora = {"corpora": sorted(set(rows.corpus.tolist())), "everyday": "LibriSpeech rows only"}
    return Bundle(
        name=name,
        heads=fitted.heads | {"deception": deception},
        sets=(*PLAIN_SETS, RECIPES[name].embedding),
        fear_base_rate=fitted.fear_base_rate,
        networks=networks | {"likeness": fitted.likeness},
        parameters={"alert_threshold": fitted.alert_threshold},
        training_data=dict.fromkeys(fitted.heads, corpora) | {"deception": {"corpora": ["trial"]}},
        figures=fitted.figures | {"deception": deception_figures},
    )
