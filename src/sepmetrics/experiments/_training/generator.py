"""A linear generator z W, trained from N(0, I) towards the Gaussian pair's ν."""

import math
from functools import partial

import numpy as np

from ... import losses
from ..._core.types import Array, Tensor
from ...pairs import GaussianPair
from .._run.cells import Cell
from .descent import Loss, descend, fixed, learned

# Divided by d: a step of Adam moves each of the d² entries by about its rate.
RATES = (0.015, 0.05, 0.15, 0.5)


def generator_error(matrix: Array, pair: GaussianPair) -> float:
    """The spectral norm of the difference between the roots of the two covariances."""
    _, deviations, axes = np.linalg.svd(matrix)
    target = np.eye(pair.dim) + (math.sqrt(pair.variance) - 1) * np.outer(pair.axis, pair.axis)
    return float(np.linalg.norm(axes.T * deviations @ axes - target, 2))


def starting_error(pair: GaussianPair) -> float:
    return abs(1 - math.sqrt(pair.variance))


def new_losses(cell: Cell, rng: np.random.Generator) -> dict[str, Loss]:
    dim, activation = cell.dim, cell.activation
    f2 = partial(losses.f2_ipm, squared=True, unbiased=True, activation=activation)
    return {
        "f1_ipm": learned(partial(losses.f1_ipm, activation=activation), dim + 1, rng),
        "max_sliced": learned(losses.max_sliced_wasserstein, dim, rng),
        "f2_ipm": fixed(f2, cell.features, dim + 1, rng),
        "sliced": fixed(losses.sliced_wasserstein, cell.features, dim, rng),
        "mmd": losses.mmd,
        "combined": learned(losses.combined, dim, rng),
    }


def train_generators(
    cell: Cell, pair: GaussianPair, rng: np.random.Generator
) -> dict[tuple[str, float], float]:
    """The final error for each loss and learning rate. Training sees only samples of the pair."""
    import torch

    dim = cell.dim

    def draw_batch() -> Tensor:
        """The generator's noise, which is the pair's μ, and the data."""
        return torch.tensor(np.array(pair.sample(cell.samples, rng=rng)), dtype=torch.float32)

    runs = {
        (name, rate / dim): (torch.eye(dim), rate / dim, loss)
        for rate in RATES
        for name, loss in new_losses(cell, rng).items()
    }
    assert cell.steps is not None
    descend(
        list(runs.values()),
        cell.steps,
        draw_batch,
        lambda matrix, batch: (batch[0] @ matrix, batch[1]),
    )
    return {
        key: generator_error(run[0].detach().double().numpy(), pair) for key, run in runs.items()
    }
