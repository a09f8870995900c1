"""Follows a recipe, stage by stage: each network in turn, then the heads."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from dsp.errors import QuaverError
from models.bundle import Bundle, Weights, checksum, shipped_network
from models.training import data_folder, deception, extraction
from models.training.augmentation import copies
from models.training.augmentation.copies import Augmentation
from models.training.dataset import Dataset
from models.training.detectors import strain, vocal, voice_traits
from models.training.networks import gate_scenes, lessons, succession
from models.training.networks.lessons import Lesson
from models.training.parallel import Work
from models.training.provenance import code_version
from models.training.recipes import paper, shipped_heads, teaching
from models.training.recipes.table import Recipe
from models.training.stages import run_stage

Result = TypeVar("Result")
_SCENES_A_STAGE = 2000


@dataclass
class Build:
    recipe: Recipe
    data: Path
    stages: Path  # the folder of cached results
    seed: int
    work: Work
    earlier: Bundle  # whose networks may be kept, and whose baselines must go on serving
    networks: dict[str, Weights] = field(default_factory=dict)
    sources: dict[str, str] = field(default_factory=dict)  # of the networks not trained here
    checksums: dict[str, str] = field(default_factory=dict)  # of the corpora used so far

    def keep(self, names: Iterable[str]) -> None:
        """Take these networks from the earlier bundle, instead of training them."""
        earlier = self.earlier
        for name in names:
            if name not in self.recipe.networks or name not in earlier.networks:
                raise QuaverError(f'"{name}" is no network of both the recipe and {earlier.name}.')
            self.networks[name], self.sources[name] = earlier.networks[name], earlier.name

    def bundle(self, name: str) -> Bundle:
        for each in self.recipe.networks:
            if each not in self.networks:
                self.networks[each] = NETWORKS[each](self)
        bundle = self._heads() if self.recipe.copies else self._papers_heads()
        used = {"gate": self._network("gate")} | self.networks
        trained = set(self.recipe.networks) - self.sources.keys()
        record = {
            "settings": msgspec.to_builtins(self.recipe),
            "seed": self.seed,
            **code_version(),
            "data_sha256": self.checksums,
            "networks": {
                each: {"crc32": checksum(weights)}
                | ({} if each in trained else {"from": self.sources.get(each, "default")})
                for each, weights in used.items()
            },
        }
        return replace(bundle, name=name, networks=bundle.networks | self.networks, recipe=record)

    def stage(
        self, name: str, inputs: Any, corpora: Collection[str], compute: Callable[[], Result]
    ) -> Result:
        """Cached by its `inputs` (versions and parameters), the seed and the corpora."""
        sums = data_folder.checksums(self.data, corpora)
        self.checksums |= sums
        return run_stage(self.stages, name, [inputs, self.seed, sums], compute)

    def rows_stage(self, name: str, inputs: Any, compute: Callable[[Dataset], Result]) -> Result:
        """A stage that learns from the heads' rows."""
        used = [
            checksum(self._network(n))
            for n in ("gate", "student")
            if n in ("gate", *self.recipe.sets)
        ]
        rows = [extraction.VERSION, copies.VERSION, self.recipe.sets, self.recipe.copies, used]
        return self.stage(name, [inputs, rows], teaching.CORPORA, lambda: compute(self.rows))

    def lessons_stage(
        self, name: str, inputs: Any, compute: Callable[[list[Lesson]], Result]
    ) -> Result:
        """A stage that learns from the student's lessons, which are two stages themselves."""
        recipe, gate = self.recipe, self._network("gate")
        shared = [lessons.VERSION, copies.VERSION, recipe.teacher]
        parts = {
            "lessons": (lessons.speech_clips, recipe.spoken_voices, gate),
            "wordless-lessons": (lessons.wordless_clips, recipe.wordless_voices, None),
        }
        keys = {part: [*shared, its[1], checksum(gate)] for part, its in parts.items()}

        def make(part: str) -> list[Lesson]:
            clips, voices, finder = parts[part]
            places = Augmentation(data=self.data, seed=self.seed)
            return lessons.make_lessons(
                clips(self.data), voices, finder, recipe.teacher, places, self.work
            )

        def learn() -> Result:
            made = (self.stage(p, keys[p], teaching.CORPORA, partial(make, p)) for p in parts)
            return compute([lesson for part in made for lesson in part])

        return self.stage(name, [inputs, keys], teaching.CORPORA, learn)

    @cached_property
    def rows(self) -> Dataset:
        """Every clip that teaches the heads, with its copies."""
        measure = partial(
            extraction.extract,
            sets=self.recipe.sets,
            whole=False,
            networks=self.networks,
            work=self.work,
        )
        parts = [
            measure(
                clips, augmentation=Augmentation(self.recipe.copies[corpus], self.data, self.seed)
            )
            for corpus, clips in teaching.clips_by_corpus(self.data).items()
        ]
        return Dataset.stacked(parts)

    def _network(self, name: str) -> Weights:
        return self.networks.get(name) or shipped_network(name)

    def _heads(self) -> Bundle:
        lies = self.stage(
            "deception",
            [deception.VERSION, extraction.VERSION, checksum(self._network("gate"))],
            ("everyday", "trial"),
            partial(deception.deception_head, self.data, self.networks, self.work),
        )
        fit = partial(
            shipped_heads.fit_heads,
            data=self.data,
            sets=self.recipe.sets,
            seed=self.seed,
            work=self.work,
        )
        return self.rows_stage(
            "heads", [shipped_heads.VERSION, deception.VERSION, lies[1]], partial(fit, lies=lies)
        )

    def _papers_heads(self) -> Bundle:
        inputs = [paper.VERSION, extraction.VERSION, checksum(self._network("gate"))]
        fit = partial(paper.fit_heads, self.data, self.recipe.sets, self.work)
        return self.stage("paper", inputs, paper.CORPORA, fit)


def _gate(build: Build) -> Weights:
    from models.training.networks import gate_training

    recipe, corpora = build.recipe, gate_scenes.CORPORA

    def scenes(first: int) -> dict[str, np.ndarray]:
        count = min(_SCENES_A_STAGE, recipe.gate_scenes - first)
        random = np.random.default_rng([build.seed, first // _SCENES_A_STAGE])
        make = partial(gate_scenes.make_scenes, build.data, count, random)
        return build.stage("scenes", [gate_scenes.VERSION, first, count], corpora, make)

    def train() -> Weights:
        parts = [scenes(first) for first in range(0, recipe.gate_scenes, _SCENES_A_STAGE)]
        cues, voice = (np.concatenate([part[key] for part in parts]) for key in ("cues", "voice"))
        return gate_training.train_gate(cues, voice, recipe.gate_steps, build.seed)

    inputs = [gate_scenes.VERSION, gate_training.VERSION, recipe.gate_scenes, recipe.gate_steps]
    return build.stage("gate", inputs, corpora, train)


def _student(build: Build) -> Weights:
    from models.training.networks import distillation

    steps = build.recipe.student_steps
    return build.lessons_stage(
        "student",
        [distillation.VERSION, steps],
        lambda taught: distillation.distil(build.data, taught, steps, build.seed),
    )


def _succession(build: Build) -> Weights:
    earlier, student = build.earlier, build.networks["student"]
    older = earlier.networks.get("succession", {})
    sums = [checksum(weights) for weights in (older, earlier.network("student"), student)]
    if sums[1] == sums[2]:
        return older
    fit = partial(succession.fit_succession, earlier, student)
    return build.lessons_stage("succession", [succession.VERSION, sums], fit)


def _vocal(build: Build) -> Weights:
    student = build.networks["student"]
    train = partial(vocal.train, student, seed=build.seed)
    return build.lessons_stage("vocal", [vocal.VERSION, checksum(student)], train)


def _scream(build: Build) -> Weights:
    from models.training.detectors import scream

    corpora = ("cremad", "cries", "emodb", "home", "noise", "rooms")
    return build.stage(
        "scream", scream.VERSION, corpora, partial(scream.train, build.data, build.seed)
    )


def _voices(build: Build) -> Weights:
    def train(rows: Dataset) -> Weights:
        return voice_traits.train(rows) | {"strain": strain.train(rows, build.data, build.seed)}

    return build.rows_stage("voices", [voice_traits.VERSION, strain.VERSION], train)


# How each network is trained. Its result depends only on the networks before it in a recipe.
NETWORKS: dict[str, Callable[[Build], Weights]] = {
    "gate": _gate,
    "student": _student,
    "succession": _succession,
    "vocal": _vocal,
    "scream": _scream,
    "voices": _voices,
}
