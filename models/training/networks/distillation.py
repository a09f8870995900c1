"""Distils Whisper's first blocks into the student network."""

from itertools import compress
from pathlib import Path

import numpy as np
import torch
from torch import nn

from dsp import columns
from dsp.features.accumulator import mel_power
from dsp.frames import track_frames
from dsp.units import RATE, Samples
from models.embedders import SIZES
from models.networks.loudness import speech_power
from models.networks.student import STAGES, hearing, layer_shapes
from models.reading import EMOTIONS
from models.training.augmentation.surroundings import Surroundings
from models.training.networks.optimise import Muon, optimise
from models.training.recipes.examples import Example
from models.training.recipes.rows import FEAR, Rows, fit_logistic

_BATCH_FRAMES = 9000
_STEP = 4  # input frames to each output
_NOISES = 400
_ACTIVE = 0.2  # the share of units that may fire: running it skips the silent ones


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


class _Disguise:
    """Fresh colouring, echo and noise for every pass, added cheaply to the mel spectrogram."""

    def __init__(self, data: Path, random: np.random.Generator) -> None:
        self._random, around = random, Surroundings(data, random)
        self._noises = [
            mel_power(track_frames(around.noise(4 * RATE, steady=index % 2 == 0)))
            for index in range(_NOISES)
        ]

    def apply(self, frames: Samples, *, strongly: bool) -> Samples:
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
            noise = self._noises[random.integers(_NOISES)]
            noise = noise[random.integers(len(noise) - count) :][:count]
            power += noise * (speech_power(frames) * 10 ** -random.uniform(1.3, 3.3))
        frames[:, columns.MEL :] = 10 * np.log10(power)
        frames[:, columns.LEVEL] = 10 * np.log10(power[:, 1:].sum(axis=1))
        return frames


def _syllabus(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The centre and projection that reduce Whisper's description to what is worth learning."""
    taught, x = ~rows.reserved, rows.features["whisper"]
    centre, scale = x[taught].mean(axis=0), x[taught].std(axis=0)
    standard = (x - centre) / scale
    directions = rows.steady_directions(standard, taught, SIZES["student"] - 1 - len(EMOTIONS))
    general = standard @ directions
    # The directions that separate the emotions count for a quarter.
    fear, emotion = (rows.shares(task, taught) for task in ("fear", "emotion"))
    fear = np.column_stack([np.delete(fear, FEAR, axis=1).sum(axis=1), fear[:, FEAR]])
    telling = np.vstack([fit_logistic(general, task, 10).coef_ for task in (fear, emotion)]).T
    telling /= (general[taught] @ telling).std(axis=0)
    spread = general[taught].std(axis=0)
    mixing = np.hstack(
        [telling * np.sqrt(spread.sum() / 3 / telling.shape[1]), np.diag(spread**-0.5)]
    )
    return centre, (directions @ mixing / scale[:, None] / 4).astype(np.float32)


def train_student(data: Path, examples: list[Example], steps: int) -> Network:
    """Teach it Whisper's description of each moment and, above all, of each utterance."""
    rows = Rows(data, examples)
    centre, basis = _syllabus(rows)
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    disguise, network = _Disguise(data, random), Network()
    lessons = [
        (piece.frames, (piece.teacher.astype(np.float32) - centre) @ basis, example.copy == 0)
        for example in compress(examples, ~rows.reserved)
        for piece in example.pieces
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
                hearing(disguise.apply(heard, strongly=as_recorded and random.random() < 0.6))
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
    return network
