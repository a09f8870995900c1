"""Trains the scream detector's network."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from models.detectors.scream_network import BANDS, CONVOLUTIONS, layer_shapes
from models.training.detectors.scream_examples import make_examples
from models.training.networks.optimise import Muon, optimise

VERSION = 1
_SOUNDS, _STEPS, _BATCH = 20_000, 3200, 64


class Network(nn.Module):
    """While it learns, it also names each rival, which teaches it more than yes and no do."""

    def __init__(self, kinds: int) -> None:
        super().__init__()
        *shapes, (features, _) = layer_shapes().values()
        self.kernels = nn.ParameterList(torch.randn(out, size) / size**0.5 for size, out in shapes)
        self.norms = nn.ModuleList(nn.BatchNorm2d(out) for _, out in shapes)
        self.decide, self.name = nn.Linear(features, 1), nn.Linear(features, kinds)

    def forward(self, spectrograms: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x = spectrograms.permute(0, 3, 1, 2)
        for (channels, size, stride), kernel, norm in zip(
            CONVOLUTIONS, self.kernels, self.norms, strict=True
        ):
            x = norm(
                nn.functional.conv2d(x, kernel.view(channels, -1, *size), None, stride)
            ).relu_()
        pooled = torch.cat([x.mean((2, 3)), x.amax((2, 3))], 1)
        pooled = nn.functional.dropout(pooled, 0.15, self.training)
        return self.decide(pooled)[:, 0], self.name(pooled)

    @torch.no_grad()
    def arrays(self) -> dict[str, np.ndarray]:
        layers = []
        for kernel, norm in zip(self.kernels, self.norms, strict=True):
            assert isinstance(norm, nn.BatchNorm2d)
            assert norm.running_mean is not None and norm.running_var is not None
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            layers.append([kernel.T * scale, norm.bias - scale * norm.running_mean])
        layers.append([self.decide.weight.T, self.decide.bias])
        return {
            name: torch.vstack(layer).half().numpy()
            for name, layer in zip(layer_shapes(), layers, strict=True)
        }


def _varied(spectrograms: np.ndarray) -> torch.Tensor:
    """A little earlier, higher or lower, and through another frequency response."""
    bands = (np.arange(BANDS) + int(torch.randint(-2, 3, ()))).clip(0, BANDS - 1)
    moved = spectrograms[:, int(torch.randint(4, ())) :].take(bands, axis=2)
    x = torch.from_numpy(moved).float().div_(255)
    ripple = nn.functional.interpolate(torch.randn(len(x), 1, 9), BANDS, mode="linear")
    x *= 1 + 0.08 * ripple[..., None]
    x += 1 - x.amax((1, 2, 3), keepdim=True)
    return x.clamp_(min=0)


def fit(spectrograms: np.ndarray, kinds: np.ndarray, seed: int, steps: int = _STEPS) -> Network:
    torch.manual_seed(seed)
    network, names = Network(kinds.max() + 1), torch.from_numpy(kinds)
    hardness = torch.ones(len(kinds))  # rivals that were mistaken for screams come back sooner

    def loss() -> torch.Tensor:
        rows = torch.multinomial(hardness, _BATCH, replacement=True)
        odds, named = network(_varied(spectrograms[rows.numpy()]))
        screams = names[rows] == 0
        hardness[rows] = torch.where(screams, 1, 0.7 + 4 * odds.detach().sigmoid())
        wrong = nn.functional.binary_cross_entropy_with_logits(odds, screams.float())
        return wrong + 0.3 * nn.functional.cross_entropy(named, names[rows])

    others = [p for name, p in network.named_parameters() if not name.startswith("kernels")]
    optimisers = [Muon(list(network.kernels), 0.02), torch.optim.AdamW(others, 5e-3)]
    optimise(optimisers, loss, steps, "scream")
    return network


def train(data: Path, seed: int) -> dict[str, np.ndarray]:
    return fit(*make_examples(data, _SOUNDS, seed), seed).arrays()
