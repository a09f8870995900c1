"""Distils Whisper's first blocks into the student network."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from dsp import columns
from dsp.decoder import read_audio
from dsp.features.accumulator import mel_power
from dsp.frames import track_frames
from dsp.units import RATE, Frames
from models.bundle import Weights
from models.embedders import pieces
from models.networks.loudness import speech_power
from models.networks.student import OUTPUTS, STAGES, input_features, layer_shapes
from models.networks.whisper import Encoder
from models.training import data_folder
from models.training.augmentation.copies import Augmentation
from models.training.augmentation.surroundings import Surroundings
from models.training.clips import Clip
from models.training.dataset import Dataset
from models.training.networks.optimise import Muon, optimise
from models.training.projection import fit_projected, steady_directions
from models.training.tasks import EMOTION, FEAR, Examples

VERSION = 1
_COPIES = 2
_BATCH_FRAMES = 9000
_STEP = 4  # input frames to each output
_NOISES = 400
_ACTIVE = 0.2  # the share of units that may fire: running it skips the silent ones


class _Piece(NamedTuple):
    frames: Frames  # without their samples
    teacher: np.ndarray  # Whisper's description, one row each 40 ms


class Network(nn.Module):
    """The trainable twin of `models.networks.student.Student`."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleDict(
            {name: nn.Linear(*shape) for name, shape in layer_shapes().items()}
        )

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """(batch, frames, INPUTS) -> (batch, frames / 4, outputs), and each layer's activity."""
        layers, shares = self.layers, []

        def rectified(x: torch.Tensor) -> torch.Tensor:
            some = x[:8]
            shares.append(torch.sigmoid(8 * some / some.std()).mean())  # a smooth count of x > 0
            return x.relu()

        for stage, (_, dilations) in enumerate(STAGES):
            x = layers[f"halve{stage}"](_taps(x, (-1, 0, 1, 2), 2))
            x = x + layers[f"context{stage}"](x.relu().mean(1, keepdim=True))
            for i, reach in enumerate(dilations):
                x = x + layers[f"block{stage}{i}"](_taps(rectified(x), (-reach, 0, reach), 1))
            x = rectified(x)
        return layers["out"](layers["widen"](x).relu()), torch.stack(shares)

    def arrays(self) -> dict[str, np.ndarray]:
        state = self.layers.state_dict()
        return {
            name: torch.vstack([state[f"{name}.weight"].T, state[f"{name}.bias"]]).half().numpy()
            for name in self.layers
        }


def _taps(x: torch.Tensor, offsets: tuple[int, ...], stride: int) -> torch.Tensor:
    margin, steps = offsets[-1], x.shape[1] // stride
    padded = nn.functional.pad(x, (0, 0, margin, margin))
    return torch.cat([padded[:, margin + offset :: stride][:, :steps] for offset in offsets], dim=2)


class _MelAugmentation:
    """Fresh colouring, echo and noise for every pass, added cheaply to the mel spectrogram."""

    def __init__(self, data: Path, random: np.random.Generator) -> None:
        self._random, around = random, Surroundings(data, random)
        self._noise = cache(
            lambda index: mel_power(track_frames(around.noise(4 * RATE, steady=index % 2 == 0)))
        )

    def apply(self, frames: Frames, *, strongly: bool) -> Frames:
        random, frames, count = self._random, frames.copy(), len(frames)
        power = mel_power(frames)
        if strongly and random.random() < 0.5:
            lags = np.arange(count)[:, None] - np.arange(count)
            decay = np.exp(-0.138 / random.uniform(0.15, 0.9) * np.arange(count), dtype=np.float32)
            decay[0], decay[60:] = 0, 0
            echo = (decay / decay.sum())[np.maximum(lags, 0)] @ power
            flutter = random.standard_gamma(2, power.shape, np.float32) / 2
            power += echo * flutter * 10 ** random.uniform(-1.2, 0.4)
        knots = random.normal(0, 0.5 if strongly else 0.25, 7)
        power *= np.exp(np.interp(np.linspace(0, 6, columns.MEL_BANDS), np.arange(7), knots))
        if random.random() < (0.6 if strongly else 0.25):
            noise = self._noise(random.integers(_NOISES))
            noise = noise[random.integers(len(noise) - count) :][:count]
            power += noise * (speech_power(frames) * 10 ** -random.uniform(1.3, 3.3))
        frames[:, columns.MEL :] = 10 * np.log10(power)
        frames[:, columns.LEVEL] = 10 * np.log10(power[:, 1:].sum(axis=1))
        return frames


def _describe(
    clips: Sequence[Clip], augmentation: Augmentation, gate: Weights, teacher: Encoder
) -> tuple[Dataset, list[_Piece]]:
    """Each piece of speech with Whisper's description, and the means of those as rows."""
    rows, described = [], []
    for clip in clips:
        for heard in augmentation.hear(clip, read_audio(clip.path), gate, whole=False):
            for frames in (piece for one in heard.utterances for piece in pieces(one.frames)):
                states = teacher.describe(frames)
                paired = states[: len(states) // 2 * 2].reshape(-1, 2, teacher.size).mean(axis=1)
                described.append(
                    _Piece(frames[:, : columns.SAMPLES].copy(), paired.astype(np.float16))
                )
                rows.append((clip, states.mean(axis=0), heard.span, heard.copy))
    sources, x, spans, copy = zip(*rows, strict=True)
    return Dataset(list(sources), (), np.array(x), np.array(spans), np.array(copy)), described


def _target_projection(rows: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The centre and matrix that reduce Whisper's description to what is worth learning."""
    centre, scale = rows.x.mean(axis=0), rows.x.std(axis=0)
    standard = (rows.x - centre) / scale
    directions = steady_directions(rows, standard, OUTPUTS - 1 - len(EMOTION.classes))
    general = replace(rows, x=standard @ directions)
    # The directions that separate the emotions count for a quarter.
    tasks = [Examples.of(task, general) for task in (replace(FEAR, finer={}), EMOTION)]
    size = np.sqrt(standard.shape[1])
    telling = np.vstack([fit_projected(one.data.x / size, one).coef_ for one in tasks]).T
    telling /= (general.x @ telling).std(axis=0)
    spread = np.maximum(general.x.std(axis=0), 1e-3)
    mixing = np.hstack(
        [telling * np.sqrt(spread.sum() / 3 / telling.shape[1]), np.diag(spread**-0.5)]
    )
    return centre, (directions @ mixing / scale[:, None] / 4).astype(np.float32)


def distil(data: Path, gate: Weights, teacher: Encoder, steps: int, seed: int) -> Weights:
    """Teach the student Whisper's description of each moment and, above all, of each utterance."""
    clips = data_folder.acted_clips(data) + data_folder.calm_clips(data)
    clips = [clip for clip in clips if not data_folder.is_reserved(clip)]
    rows, described = _describe(clips, Augmentation(_COPIES, data, seed), gate, teacher)
    centre, basis = _target_projection(rows)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    augmentation, network = _MelAugmentation(data, random), Network()
    lessons = [
        (piece.frames, (piece.teacher.astype(np.float32) - centre) @ basis, copy == 0)
        for piece, copy in zip(described, rows.copy, strict=True)
    ]
    lengths = np.array([len(frames) for frames, _, _ in lessons])
    by_length = np.argsort(lengths)
    frame_scale = np.mean([np.square(target).mean() for _, target, _ in lessons])
    mean_scale = np.mean([np.square(target.mean(axis=0)).mean() for _, target, _ in lessons])

    def loss() -> torch.Tensor:
        # Pieces of nearly one length share a batch, so that none needs padding.
        middle = random.integers(len(lessons))
        alike = by_length[max(middle - 600, 0) : middle + 600]
        batch = random.choice(alike, min(_BATCH_FRAMES // lengths[by_length[middle]], 96))
        count = lengths[batch].min() // _STEP
        inputs, targets = [], []
        for frames, target, as_recorded in (lessons[row] for row in batch):
            start = random.integers(len(frames) // _STEP - count + 1)
            heard = frames[start * _STEP : (start + count) * _STEP]
            inputs.append(
                input_features(
                    augmentation.apply(heard, strongly=as_recorded and random.random() < 0.6)
                )
            )
            targets.append(target[start : start + count])
        said, active = network(torch.from_numpy(np.array(inputs)))
        errors = said - torch.from_numpy(np.array(targets))
        moments, means = errors.square().mean(), errors.mean(1).square().mean()
        return moments / frame_scale + 0.5 * means / mean_scale + (active - _ACTIVE).relu().mean()

    matrices = [each for each in network.parameters() if each.ndim == 2]
    biases = [each for each in network.parameters() if each.ndim == 1]
    optimisers = [Muon(matrices, 0.01), torch.optim.Adam(biases, 3e-3)]
    optimise(optimisers, loss, steps, "student")
    return network.arrays()
