"""Distils Whisper's first blocks into the student network."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from dsp import columns
from dsp.features.accumulator import mel_power
from dsp.frames import track_frames
from dsp.units import RATE, Floats, Frames
from models.bundle import Weights
from models.networks.loudness import speech_power
from models.networks.student import OUTPUTS, STAGES, input_features, layer_shapes
from models.training.augmentation.surroundings import Surroundings
from models.training.dataset import Dataset
from models.training.networks.lessons import STEP, Lesson, is_vocal
from models.training.networks.optimise import Muon, optimise
from models.training.projection import fit_projected, steady_directions
from models.training.tasks import EMOTION, FEAR, Examples

VERSION = 2
_BATCH_FRAMES = 9000
_NOISES = 400
_DRY_SHARE = 0.3  # of the hearings
_TELLING_SHARE = 0.33  # of the target's variance, for the directions that separate the classes
_MEAN_WEIGHT = 0.75  # of an utterance's error, beside that of each moment
_ACTIVE = 0.2  # the share of units that may fire: running it skips the silent ones
_AS_RECORDED, _DISTURBED, _TRANSPOSED = range(3)  # the teacher's rows, as copies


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
    """Fresh colouring and noise for every pass, added cheaply to the mel spectrogram."""

    def __init__(self, data: Path, random: np.random.Generator) -> None:
        self._random, around = random, Surroundings(data, random)
        self._noise = cache(
            lambda index: mel_power(track_frames(around.noise(4 * RATE, steady=index % 2 == 0)))
        )

    def apply(self, hearing: np.ndarray) -> Frames:
        random, frames, count = self._random, hearing.astype(np.float32), len(hearing)
        power, knots = mel_power(frames), random.normal(0, 0.4, 7)
        power *= np.exp(np.interp(np.linspace(0, 6, columns.MEL_BANDS), np.arange(7), knots))
        if random.random() < 0.3:
            noise = self._noise(random.integers(_NOISES))
            noise = noise[random.integers(len(noise) - count) :][:count]
            power += noise * (speech_power(frames) * 10 ** -random.uniform(1.3, 3.3))
        frames[:, columns.MEL :] = 10 * np.log10(power)
        frames[:, columns.LEVEL] = 10 * np.log10(power[:, 1:].sum(axis=1))
        return frames


def _teachers_rows(lessons: Sequence[Lesson]) -> Dataset:
    """The mean of each description. A lesson's number stands in for its span."""
    rows = []
    for number, lesson in enumerate(lessons):
        mean = lesson.description.astype(np.float32).mean(axis=0)
        rows.append(
            (lesson.clip, mean, number, _AS_RECORDED if lesson.as_recorded else _TRANSPOSED)
        )
        if lesson.disturbed is not None:
            rows.append((lesson.clip, lesson.disturbed, number, _DISTURBED))
    clips, x, numbers, copy = zip(*rows, strict=True)
    return Dataset(list(clips), (), np.array(x), np.c_[numbers, numbers], np.array(copy))


def _target_projection(rows: Dataset) -> tuple[Floats, Floats]:
    """The centre and matrix that reduce Whisper's description to what is worth learning."""
    centre, scale = rows.x.mean(axis=0), rows.x.std(axis=0)
    standard = (rows.x - centre) / scale
    directions = steady_directions(rows, standard, OUTPUTS - 2 - len(EMOTION.classes))
    general = replace(rows, x=standard @ directions)
    # A transposed clip may no longer sound as its label says, and single words would swamp calm.
    labelled = general.where((rows.copy != _TRANSPOSED) & (rows.each("corpus") != "words"))
    tasks = [Examples.of(task, labelled) for task in (replace(FEAR, finer={}), EMOTION)]
    size = np.sqrt(standard.shape[1])
    fits = [fit_projected(one.data.x / size, one) for one in tasks]
    vocal = LogisticRegression(class_weight="balanced", max_iter=500)
    fits.append(vocal.fit(general.x / size, list(map(is_vocal, rows.clips))))
    telling = np.vstack([fit.coef_ for fit in fits]).T
    telling /= (general.x @ telling).std(axis=0)
    spread = np.maximum(general.x.std(axis=0), 1e-3)
    variance = spread.sum() * _TELLING_SHARE / (1 - _TELLING_SHARE) / telling.shape[1]
    mixing = np.hstack([telling * np.sqrt(variance), np.diag(spread**-0.5)])
    return centre, (directions @ mixing / scale[:, None] / 4).astype(np.float32)


def distil(data: Path, lessons: Sequence[Lesson], steps: int, seed: int) -> Weights:
    """Teach the student Whisper's description of each moment and, above all, of each utterance."""
    centre, basis = _target_projection(_teachers_rows(lessons))
    targets = [(lesson.description.astype(np.float32) - centre) @ basis for lesson in lessons]
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    augmentation, network = _MelAugmentation(data, random), Network()
    lengths = np.array([len(target) for target in targets])
    by_length = np.argsort(lengths)
    frame_scale = np.mean([np.square(target).mean() for target in targets])
    mean_scale = np.mean([np.square(target.mean(axis=0)).mean() for target in targets])

    def loss() -> torch.Tensor:
        # Lessons of nearly one length share a batch, so that none needs padding.
        middle = random.integers(len(lessons))
        alike = by_length[max(middle - 600, 0) : middle + 600]
        batch = random.choice(alike, min(_BATCH_FRAMES // STEP // lengths[by_length[middle]], 96))
        count, inputs, wanted = lengths[batch].min(), [], []
        for number in batch:
            start, hearings = random.integers(lengths[number] - count + 1), lessons[number].hearings
            hearing = hearings[random.integers(1, len(hearings)) * (random.random() > _DRY_SHARE)]
            inputs.append(
                input_features(augmentation.apply(hearing[start * STEP :][: count * STEP]))
            )
            wanted.append(targets[number][start : start + count])
        said, active = network(torch.from_numpy(np.array(inputs)))
        errors = said - torch.from_numpy(np.array(wanted))
        moments = errors.square().mean() / frame_scale
        means = errors.mean(1).square().mean() / mean_scale
        return moments + _MEAN_WEIGHT * means + (active - _ACTIVE).relu().mean()

    matrices = [each for each in network.parameters() if each.ndim == 2]
    biases = [each for each in network.parameters() if each.ndim == 1]
    optimisers = [Muon(matrices, 0.01), torch.optim.Adam(biases, 3e-3)]
    optimise(optimisers, loss, steps, "student")
    return network.arrays()
