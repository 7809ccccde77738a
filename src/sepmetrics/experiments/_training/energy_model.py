"""An energy-based model on the sphere, fitted to the Stein pair's ν.

Its log density is Σ_j c_j P_k(⟨a_j, x⟩): it knows the degree, but neither the axis nor γ. Row j of
its parameters is (a_j, c_j).
"""

import math
from functools import partial

import numpy as np

from ... import losses
from ..._core.types import Array, Tensor
from ..._formulas.kernel import polar
from ..._search.geometry import normalised
from ...pairs import SteinPair
from ...sphere import legendre
from .._run.cells import Cell
from .descent import Loss, descend, fixed, learned

# Beyond it the pair's signal is lost in the noise of all the batches together.
MAX_ENERGY_DIM = 30
# A batch has this many times the generator's rows, since the Stein operator is noisy.
BATCH_FACTOR = 4
RATES = (0.003, 0.01, 0.03)
_TERMS = 8


def model_score(parameters: Tensor, x: Tensor, degree: int) -> Tensor:
    """Σ_j c_j P′_k(⟨a_j, x⟩) a_j, by equation (44). The losses drop its part along x."""
    dim, axes = x.shape[1], polar(parameters[:, :-1], False).units
    t = x @ axes.T
    # P_{k−1} in dimension d + 2, by a recurrence that autodiff can follow.
    lower, polynomial = 0 * t, 1 + 0 * t
    for j in range(degree - 1):
        lower, polynomial = polynomial, ((2 * j + dim) * t * polynomial - j * lower) / (j + dim)
    return degree * (degree + dim - 2) / (dim - 1) * polynomial * parameters[:, -1] @ axes


def score_error(parameters: Array, pair: SteinPair, axis: Array) -> float:
    """The error of the tangent score in L²(τ), as a share of the true score's norm.

    It is exact: the gradients of two harmonics about a and b have an inner product ∝ P_k(⟨a, b⟩).
    """
    axes = np.vstack([normalised(parameters[:, :-1]), axis])
    factors = np.append(parameters[:, -1] / pair.gamma, -1)
    return math.sqrt(max(factors @ legendre(pair.degree, pair.dim, axes @ axes.T) @ factors, 0))


def fit_energy_models(
    cell: Cell, pair: SteinPair, rng: np.random.Generator
) -> dict[tuple[str, float], float]:
    """The final error for each loss and learning rate, from the uniform law, whose error is 1."""
    import torch

    dim, activation = cell.dim, cell.activation
    # The pair's axis is a coordinate axis, which F1 would favour, so a random basis hides it.
    basis = normalised(rng.standard_normal((1, dim, dim)))[0]
    start = np.column_stack([normalised(rng.standard_normal((_TERMS, dim))), np.zeros(_TERMS)])

    def new_losses() -> dict[str, Loss]:
        f2 = partial(
            losses.f2_stein, squared=True, unbiased=True, domain="sphere", activation=activation
        )
        return {
            "f1_stein": learned(
                partial(losses.f1_stein, domain="sphere", activation=activation), dim, rng
            ),
            "f2_stein": fixed(f2, cell.features, dim, rng),
        }

    def draw_batch() -> Tensor:
        rows = pair.sample(BATCH_FACTOR * cell.samples, rng=rng)[1]
        return torch.tensor(rows @ basis, dtype=torch.float32)

    runs = {
        (name, rate): (torch.tensor(start, dtype=torch.float32), rate, loss)
        for rate in RATES
        for name, loss in new_losses().items()
    }
    assert cell.steps is not None
    descend(
        list(runs.values()),
        cell.steps,
        draw_batch,
        lambda own, x: (x, model_score(own, x, pair.degree)),
    )
    return {
        key: score_error(run[0].detach().double().numpy(), pair, pair.axis @ basis)
        for key, run in runs.items()
    }
