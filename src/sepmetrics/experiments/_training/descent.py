"""The training loop that every loss gets alike."""

from collections.abc import Callable, Sequence

import numpy as np

from ..._core.types import Tensor
from ...losses import random_directions

KEPT_DIRECTIONS = 16

# Of what a model gives on a batch, and of the data.
Loss = Callable[[Tensor, Tensor], Tensor]


def fixed(loss: Callable[..., Tensor], count: int, width: int, rng: np.random.Generator) -> Loss:
    """With fresh directions at each step."""
    return lambda a, b: loss(a, b, random_directions(count, width, like=a, rng=rng))


def learned(
    loss: Callable[..., tuple[Tensor, Tensor]], width: int, rng: np.random.Generator
) -> Loss:
    """With directions that start at random, and are kept."""
    directions = None

    def call(a: Tensor, b: Tensor) -> Tensor:
        nonlocal directions
        if directions is None:
            directions = random_directions(KEPT_DIRECTIONS, width, like=a, rng=rng)
        value, directions = loss(a, b, directions)
        return value

    return call


def descend(
    runs: Sequence[tuple[Tensor, float, Loss]],
    steps: int,
    draw_batch: Callable[[], Tensor],
    arguments: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]],
) -> None:
    """Update each run's parameters in place by Adam, with its rate falling in a line to 0.

    The runs go side by side, so all see the same batches. `arguments` gives those of the loss, from
    the parameters and a batch.
    """
    import torch

    groups = [{"params": [parameters.requires_grad_()], "lr": rate} for parameters, rate, _ in runs]
    optimiser = torch.optim.Adam(groups)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / steps)
    for _ in range(steps):
        batch = draw_batch()
        optimiser.zero_grad()
        for parameters, _, loss in runs:
            loss(*arguments(parameters, batch)).backward()
        optimiser.step()
        schedule.step()
