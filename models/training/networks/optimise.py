"""The training loop that both networks use."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch

_REPORTS = 20


@contextmanager
def _subnormals_flushed() -> Iterator[None]:
    """They are slow. The setting is the whole thread's, so it must not outlast the training."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@_subnormals_flushed()
def optimise(
    optimisers: Sequence[torch.optim.Optimizer],
    loss: Callable[[], torch.Tensor],
    steps: int,
    title: str,
) -> None:
    """Minimise `loss`. The optimisers' rates are peaks, after a warm-up and before a decay."""
    warm_up, every, total = 0.05 * steps, max(steps // _REPORTS, 1), 0.0
    parameters = [p for each in optimisers for group in each.param_groups for p in group["params"]]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: min((step + 1) / warm_up, 1 - step / steps)
        )
        for each in optimisers
    ]
    for step in range(1, steps + 1):
        value = loss()
        value.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        total += value.item()
        if step % every == 0:
            log = logging.getLogger(__name__)
            log.info("%s: step %d of %d, loss %.4f", title, step, steps, total / every)
            total = 0.0


class Muon(torch.optim.Optimizer):
    """Jordan et al. (2024), in float32: torch's own needs bfloat16, which is slow on a CPU."""

    def __init__(self, matrices: Sequence[torch.nn.Parameter], lr: float) -> None:
        super().__init__(matrices, {"lr": lr})
        self._momenta = [torch.zeros_like(matrix) for matrix in matrices]

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix, momentum in zip(group["params"], self._momenta, strict=True):
            momentum.lerp_(matrix.grad, 0.08)
            update = matrix.grad.lerp(momentum, 0.92)
            tall = update.shape[0] > update.shape[1]
            x = (update.T if tall else update) / (update.norm() + 1e-9)
            for _ in range(4):  # Newton-Schulz steps draw every singular value towards 1
                gram = x @ x.T
                x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
            matrix.mul_(1 - 0.03 * group["lr"]).sub_(x.T if tall else x, alpha=group["lr"])
