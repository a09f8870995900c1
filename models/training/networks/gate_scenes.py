"""Made-up scenes for the speech gate: voices and household sounds, alone and together."""

from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.ndimage import binary_closing, binary_dilation

from dsp import columns
from dsp.frames import track_frames
from dsp.units import HOP, RATE, Samples
from models.networks.gate import Cues
from models.training import data_folder
from models.training.augmentation import synthetic
from models.training.augmentation.revoice import creaky, revoiced, whispered
from models.training.augmentation.signals import add_at, at_level, excerpt, log_uniform, sped_up
from models.training.augmentation.surroundings import Surroundings, reverberate

VERSION = 1
CORPORA = ("cremad", "cries", "emodb", "everyday", "home", "noise", "repeats", "rooms", "words")
_SCENE = 4 * RATE
_WHISPERED = 0.07  # of the scenes without a voice: a whisper has no pitch to judge it by
# How often each kind of voice is drawn.
_SHARES = {
    "read": 0.22,
    "cremad": 0.17,
    "emodb": 0.08,
    "words": 0.15,
    "phrases": 0.04,
    "shrill": 0.09,
    "cries": 0.13,
    "babies": 0.03,
    "synthetic": 0.09,
}


def make_scenes(data: Path, count: int, random: Generator) -> dict[str, np.ndarray]:
    """`cues` (scenes, frames, CUES), and `voice` (scenes, frames): whether one is heard."""
    scenes = _Scenes(data, random)
    cues, voice = zip(*(scenes.make() for _ in range(count)), strict=True)
    return {"cues": np.array(cues), "voice": np.array(voice)}


class _Scenes:
    def __init__(self, data: Path, random: Generator) -> None:
        self._random, self._around = random, Surroundings(data, random)
        acted = data_folder.acted_clips(data)
        clips = {
            "read": data_folder.calm_clips(data),
            "cremad": [clip for clip in acted if clip.corpus == "cremad"],
            "emodb": [clip for clip in acted if clip.corpus == "emodb"],
            "words": data_folder.word_clips(data),
            "phrases": data_folder.cry_clips(data, ["phrase"]),
            "shrill": [clip for clip in acted if clip.label in ("fear", "anger")],
            "cries": [
                clip
                for clip in data_folder.cry_clips(data, data_folder.CRIES)
                if not data_folder.is_reserved(clip)
            ],
        }
        self._voices = {kind: [clip.path for clip in some] for kind, some in clips.items()}
        self._voices["babies"] = self._around.cries

    def make(self) -> tuple[np.ndarray, np.ndarray]:
        """A scene's cues, and whether a voice is heard in each frame."""
        random, around = self._random, self._around
        mix, labels = np.zeros(_SCENE, np.float32), np.zeros(_SCENE // HOP, bool)
        spoken = random.random() < 0.5
        if spoken:
            voice = self._voice()
            start = int(random.integers(max(_SCENE - len(voice), RATE) // HOP)) * (
                random.random() < 0.8
            )
            add_at(mix, at_level(voice, 0), start * HOP)
            add_at(labels, _voice_frames(voice), start)
        if not spoken and random.random() < _WHISPERED:
            speech = self._recording(random.choice(["read", "cremad", "emodb"]))
            add_at(mix, at_level(whispered(random, speech), 0), int(random.integers(RATE)))
        elif not spoken or random.random() < 0.45:
            event = around.noise(_SCENE, steady=False)
            if random.random() < 0.35:  # it starts or stops
                event[slice(*np.sort(random.integers(-RATE, _SCENE + RATE, 2)).clip(0))] = 0
            mix += event * 10 ** (-random.uniform(-5, 25) / 20) if spoken else event
        if random.random() < 0.5:
            mix = reverberate(mix, around.room())
        if random.random() < 0.75:
            mix += around.noise(_SCENE, steady=True) * 10 ** (-random.triangular(-7, 2, 55) / 20)
        frames = track_frames(around.recorder(around.microphone(mix), coded=0.06))
        return Cues().feed(frames).astype(np.float16), labels

    def _recording(self, kind: str) -> Samples:
        random, paths = self._random, self._voices[kind]
        voice = data_folder.sound(paths[random.integers(len(paths))])
        if len(voice) > _SCENE:
            return excerpt(random, voice, int(_SCENE * random.uniform(0.2, 1)))
        return voice

    def _voice(self) -> Samples:
        random = self._random
        kind = random.choice(list(_SHARES), p=list(_SHARES.values()))
        if kind == "synthetic":
            return at_level(synthetic.cry(random), 0)
        voice, manner = self._recording(kind), random.random()
        if kind != "cries" and manner < 0.2:
            return revoiced(random, voice, screamed=manner < 0.14)
        if kind != "cries" and manner < 0.24:
            return creaky(random, voice)
        speeds = {"shrill": (1.1, 1.8), "cries": (0.75, 1.7)}.get(kind, (0.82, 1.2))
        return sped_up(voice, log_uniform(random, *speeds))


def _voice_frames(voice: Samples) -> np.ndarray:
    """The frames of a clean recording that are voiced, or loud and near voiced ones."""
    frames = track_frames(voice)
    level = frames[:, columns.LEVEL]
    voiced = (frames[:, columns.F0] > 0) & (level > level.max() - 35)
    loud = level > max(level.max() - 32, min(np.percentile(level, 10) + 8, level.max() - 10))
    heard = voiced | (loud & binary_dilation(voiced, iterations=12))
    return heard | binary_closing(heard, np.ones(14))
