"""Trains the speech gate on scenes."""

import numpy as np
import torch
from torch import nn

from models.bundle import Weights
from models.networks.gate import CUES, STRIDE, UNITS
from models.training.networks.optimise import Muon, optimise

VERSION = 1
_BATCH = 64
_ONSET_GRACE = 5  # frames that the gate may take to notice a voice


class Network(nn.Module):
    """The trainable twin of `models.networks.gate.Gate`."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(STRIDE * CUES, UNITS)
        self.gru = nn.GRU(UNITS, UNITS, batch_first=True)
        self.decide = nn.Linear(UNITS, 1)

    def forward(
        self, cues: torch.Tensor, memory: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        steps, memory = self.gru(
            self.embed(cues.reshape(len(cues), -1, STRIDE * CUES)).relu(), memory
        )
        return self.decide(steps)[..., 0], memory

    def arrays(self) -> dict[str, np.ndarray]:
        state = self.state_dict()
        names = {
            "embed": "embed.{}",
            "input": "gru.{}_ih_l0",
            "recur": "gru.{}_hh_l0",
            "decide": "decide.{}",
        }
        return {
            name: torch.vstack([state[key.format("weight")].T, state[key.format("bias")]]).numpy()
            for name, key in names.items()
        }


def train_gate(cues: np.ndarray, labels: np.ndarray, steps: int, seed: int) -> Weights:
    """`cues` is (scenes, frames, CUES), and `labels` says which frames hold a voice."""
    torch.manual_seed(seed)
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

    matrices = [each for each in network.parameters() if each.ndim == 2 and len(each) > 1]
    others = [each for each in network.parameters() if each.ndim == 1 or len(each) == 1]
    optimise([Muon(matrices, 0.02), torch.optim.Adam(others, 4e-3)], loss, steps, "gate")
    return {name: layer.astype(np.float16) for name, layer in network.arrays().items()}
