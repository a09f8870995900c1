"""Trains the speech gate on made-up scenes: voices and household sounds, alone and together."""

from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from numpy.random import Generator
from scipy.ndimage import binary_closing, binary_dilation
from torch import nn

from dsp import columns
from dsp.frames import track_frames
from dsp.units import HOP, RATE, Samples
from models.networks.gate import CUES, STRIDE, UNITS, Cues
from models.training import data_folder
from models.training.augmentation import synthetic
from models.training.augmentation.revoice import revoiced
from models.training.augmentation.signals import add_at, at_level, excerpt, log_uniform, sped_up
from models.training.augmentation.surroundings import Surroundings, reverberate
from models.training.networks.optimise import optimise

_SCENE = 4 * RATE
_SCENES, _STEPS, _BATCH = 20_000, 7000, 64
_REVOICED = 0.25
_ONSET_GRACE = 5  # frames that the gate may take to notice a voice


class _Scenes:
    def __init__(self, data: Path, random: Generator) -> None:
        self._random, self._around = random, Surroundings(data, random)
        acted = data_folder.acted_clips(data)
        self._voices = [
            [clip.path for clip in data_folder.calm_clips(data)],
            [clip.path for clip in acted if clip.corpus == "cremad"],
            [clip.path for clip in acted if clip.corpus == "emodb"],
            [clip.path for clip in acted if clip.label in ("fear", "anger")],
            self._around.cries,
        ]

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
        if not spoken or random.random() < 0.45:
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

    def _voice(self) -> Samples:
        random = self._random
        kind = random.choice(6, p=[0.3, 0.27, 0.14, 0.12, 0.04, 0.13])
        if kind == len(self._voices):
            return at_level(synthetic.cry(random), 0)
        voice = data_folder.sound(self._voices[kind][random.integers(len(self._voices[kind]))])
        if len(voice) > _SCENE:
            voice = excerpt(random, voice, int(_SCENE * random.uniform(0.2, 1)))
        if random.random() < _REVOICED:
            return revoiced(random, voice, screamed=random.random() < 0.75)
        shrill = kind == 3
        return sped_up(voice, log_uniform(random, *((1.1, 1.8) if shrill else (0.82, 1.2))))


def _voice_frames(voice: Samples) -> np.ndarray:
    """The frames of a clean recording that are voiced, or loud and near voiced ones."""
    frames = track_frames(voice)
    level = frames[:, columns.LEVEL]
    voiced = (frames[:, columns.F0] > 0) & (level > level.max() - 35)
    loud = level > max(level.max() - 32, min(np.percentile(level, 10) + 8, level.max() - 10))
    heard = voiced | (loud & binary_dilation(voiced, iterations=12))
    return heard | binary_closing(heard, np.ones(14))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.hear = nn.Linear(STRIDE * CUES, UNITS)
        self.gru = nn.GRU(UNITS, UNITS, batch_first=True)
        self.decide = nn.Linear(UNITS, 1)

    def forward(
        self, cues: torch.Tensor, memory: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        steps, memory = self.gru(
            self.hear(cues.reshape(len(cues), -1, STRIDE * CUES)).relu(), memory
        )
        return self.decide(steps)[..., 0], memory

    def arrays(self) -> dict[str, np.ndarray]:
        state = self.state_dict()
        names = {
            "embed": "hear.{}",
            "input": "gru.{}_ih_l0",
            "recur": "gru.{}_hh_l0",
            "decide": "decide.{}",
        }
        return {
            name: torch.vstack([state[key.format("weight")].T, state[key.format("bias")]]).numpy()
            for name, key in names.items()
        }


def make_scenes(data: Path) -> tuple[np.ndarray, np.ndarray]:
    scenes = _Scenes(data, np.random.default_rng(0))
    cues, labels = zip(*(scenes.make() for _ in range(_SCENES)), strict=True)
    return np.array(cues), np.array(labels)


def train_gate(cues: np.ndarray, labels: np.ndarray, destination: Path) -> None:
    torch.manual_seed(0)
    network, memory = Network(), torch.zeros(1, _BATCH, UNITS)
    onsets = labels & ~np.pad(labels, ((0, 0), (_ONSET_GRACE, 0)))[:, : labels.shape[1]]
    targets = torch.from_numpy(labels[:, STRIDE - 1 :: STRIDE]).float()
    weights = torch.from_numpy(np.where(onsets, 0.2, 1)[:, STRIDE - 1 :: STRIDE]).float()

    def loss() -> torch.Tensor:
        nonlocal memory
        rows = torch.randint(len(cues), (_BATCH,))
        # Half the scenes follow on from another, so the network copes with an endless stream.
        start = memory.detach() * (torch.rand(1, _BATCH, 1) < 0.5)
        odds, memory = network(torch.from_numpy(cues[rows.numpy()]).float(), start)
        errors = nn.functional.binary_cross_entropy_with_logits(
            odds, targets[rows], reduction="none"
        )
        # One sure moment makes an utterance, so a voiceless scene answers for its worst.
        worst = errors[:, 5:].topk(4).values.mean(1) * (targets[rows].amax(1) == 0)
        return (errors * weights[rows]).mean() + 0.04 * worst.mean()

    optimise(
        [torch.optim.AdamW(network.parameters(), 4e-3, weight_decay=0.05)], loss, _STEPS, "gate"
    )
    safetensors.numpy.save_file(
        {k: v.astype(np.float16) for k, v in network.arrays().items()}, destination
    )
