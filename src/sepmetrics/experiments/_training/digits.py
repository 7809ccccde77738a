"""A small network that learns to draw scikit-learn's digits, and how well each loss lets it."""

import itertools
import math
from collections.abc import Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..._core.types import Array, Tensor
from .._run.cells import Cell
from .descent import Loss, descend
from .generator import new_losses

PIXELS, HELD_OUT, IMAGES = 64, 500, 10
# Beside a cell of the Gaussian pair, one of the digits has so many times the steps, and its batches
# are so many times smaller.
STEP_FACTOR, BATCH_DIVISOR = 3, 2
_LAYERS, _RATE = (16, 128, 128), 0.005
# A row's ball reaches so many neighbours in its own sample.
_NEIGHBOURS = 5


def is_digits(cell: Cell) -> bool:
    """The other cells of training have the degree of their Stein pair."""
    return cell.degree is None


def measure_digits(cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    """The scores of each loss, and its first few images. "data" stands for the training rows."""
    from sklearn.datasets import load_digits

    held, train = np.split(rng.permutation(load_digits().data / 16), [HELD_OUT])
    assert cell.steps is not None
    losses = new_losses(cell, rng)
    made = train_networks(
        train, losses, STEP_FACTOR * cell.steps, cell.samples // BATCH_DIVISOR, rng
    )
    values: dict[str, float] = {}
    for name, rows in (made | {"data": train[:HELD_OUT]}).items():
        values |= {f"digits_{name}_{score}": value for score, value in scores(rows, held).items()}
        pixels = rows[:IMAGES].ravel().round(3).tolist()
        values |= {f"pixel_{name}_{place}": value for place, value in enumerate(pixels)}
    return values


def images_of(name: str, values: Mapping[str, float]) -> Array:
    pixels = [values[f"pixel_{name}_{place}"] for place in range(IMAGES * PIXELS)]
    return np.reshape(pixels, (IMAGES, 8, 8))


def train_networks(
    data: Array,
    losses: Mapping[str, Loss],
    steps: int,
    batch: int,
    rng: np.random.Generator,
    bounded: bool = True,
) -> dict[str, Array]:
    """Rows from one network for each loss, all from one start. If `bounded`, they are in (0, 1)."""
    import torch

    # Each layer's last row is its bias. All layers are one vector, as `descend` takes it.
    shapes = [(m + 1, n) for m, n in itertools.pairwise((*_LAYERS, data.shape[1]))]
    start = np.concatenate([rng.uniform(-1, 1, m * n) / math.sqrt(m - 1) for m, n in shapes])

    def single(array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float32)

    def generate(parameters: Tensor, rows: Tensor) -> Tensor:
        for depth, flat in enumerate(parameters.split([m * n for m, n in shapes])):
            layer = flat.reshape(shapes[depth])
            rows = (rows.relu() if depth else rows) @ layer[:-1] + layer[-1]
        return rows.sigmoid() if bounded else rows

    runs = {name: (single(start), _RATE, loss) for name, loss in losses.items()}
    descend(
        list(runs.values()),
        steps,
        lambda: (single(rng.standard_normal((batch, _LAYERS[0]))), single(rng.choice(data, batch))),
        lambda parameters, drawn: (generate(parameters, drawn[0]), drawn[1]),
    )
    noise = single(rng.standard_normal((HELD_OUT, _LAYERS[0])))
    return {name: generate(run[0], noise).detach().double().numpy() for name, run in runs.items()}


def scores(rows: Array, held: Array) -> dict[str, float]:
    """Exact W₂ between equally many rows. Precision is the share of `rows` in some held-out row's
    ball, and recall the share of held-out rows in some ball of `rows`."""
    across = cdist(rows, held)
    radii = [np.sort(cdist(own, own))[:, _NEIGHBOURS] for own in (rows, held)]
    return {
        "w2": math.sqrt(np.mean(across[linear_sum_assignment(across**2)] ** 2)),
        "precision": float((across <= radii[1]).any(axis=1).mean()),
        "recall": float((across <= radii[0][:, None]).any(axis=0).mean()),
    }
