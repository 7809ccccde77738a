"""Control variates from the means and covariances of two samples.

Between Gaussians with those moments, a direction's term costs d², not n · d and a sort. The mean
of that surrogate comes from many more directions. With δ and Δ the differences of the moments,
⟨w, δ⟩² and wᵀ Δ w have exact means, which serve as controls for the surrogate too.
"""

from collections.abc import Callable

import numpy as np

from .._core.activations import Activation
from .._core.samples import TwoSamples
from .._core.threads import spans
from .._core.types import Array
from .._formulas.gaussian import coordinate_moment, feature_mean, transport_cost
from .._search.moments import mean_and_covariance
from ..sphere._sampling import uniform_rows
from ._control_variates import Controls, Mean, cross_fitted, plain_mean
from ._directions import draw_directions

# Fewer directions cannot fit the controls, and more columns cost more than they save.
_MIN_DIRECTIONS, _MAX_DIM = 32, 2048
_MAX_POWER = 64
# The surrogate's directions for each real one, as far as so many multiply-adds allow.
_LEAST_FACTOR, _FACTOR, _WORK = 4, 32, 2**28
_BLOCK_SIZE = 2**18


def controls_pay(samples: TwoSamples, count: int, power: float) -> bool:
    affordable = samples.dim <= min(_MAX_DIM, max(128, 4 * samples.size))
    return count >= _MIN_DIRECTIONS and affordable and power <= _MAX_POWER


class _Moments:
    def __init__(self, samples: TwoSamples) -> None:
        self.dim = samples.dim
        self.means, self.covariances = zip(
            *map(mean_and_covariance, (samples.x, samples.y)), strict=True
        )
        self.shift = self.means[0] - self.means[1]
        self.change = self.covariances[0] - self.covariances[1]

    def along(self, normals: Array) -> tuple[Array, Array]:
        """The (2, m) means and deviations of the projections."""
        variances = [np.einsum("ij,ij->i", normals @ c, normals) for c in self.covariances]
        return np.array(self.means) @ normals.T, np.sqrt(np.maximum(variances, 0))

    def exact_controls(self, normals: Array, means: Array, deviations: Array) -> list[Array]:
        """Each less its mean over uniform normals of the same length."""
        lengths, d = np.einsum("ij,ij->i", normals, normals), self.dim
        trace, q = np.trace(self.change), deviations[0] ** 2 - deviations[1] ** 2
        return [
            (means[0] - means[1]) ** 2 - lengths * (self.shift @ self.shift) / d,
            q - lengths * trace / d,
            q**2 - lengths**2 * (trace**2 + 2 * np.sum(self.change**2)) / (d * (d + 2)),
        ]


def transport_controls(
    samples: TwoSamples, normals: Array, p: float, unit: float, rng: np.random.Generator
) -> Controls | None:
    """For the terms (W_p / unit)^p."""
    moments = _Moments(samples)
    exact = (np.linalg.norm(moments.shift) / unit) ** p * coordinate_moment(samples.dim, p)

    def table(normals: Array) -> Array:
        means, deviations = moments.along(normals)
        shift, stretch = (means[0] - means[1]) / unit, (deviations[0] - deviations[1]) / unit
        cost = transport_cost(shift, stretch, p)
        others = moments.exact_controls(normals, means, deviations)
        return np.column_stack([cost, cost, np.abs(shift) ** p - exact, *others])

    return _controls(table, normals, lambda count: uniform_rows(count, samples.dim, rng))


def gap_controls(
    samples: TwoSamples,
    thetas: Array,
    activation: Activation,
    measure: str,
    rng: np.random.Generator,
) -> Controls | None:
    """For the squared gaps."""
    moments, dim = _Moments(samples), samples.dim

    def table(thetas: Array) -> Array:
        means, deviations = moments.along(thetas[:, :dim])
        centres = means + thetas[:, dim:].sum(axis=1)
        own, mirrored = (
            np.subtract(*feature_mean(activation, side * centres, deviations)) ** 2
            for side in (1, -1)
        )
        # −θ is as likely as θ, and costs almost nothing more.
        others = moments.exact_controls(thetas[:, :dim], means, deviations)
        return np.column_stack([own, (own + mirrored) / 2, *others])

    bias = thetas.shape[1] > dim
    return _controls(
        table, thetas, lambda count: draw_directions("", count, dim, bias, measure, rng)
    )


def _controls(
    table: Callable[[Array], Array], directions: Array, draw: Callable[[int], Array]
) -> Controls | None:
    """`table` gives the surrogate, a less noisy one of the same mean, and the exact controls."""
    count, width = directions.shape
    total = int(np.clip(_WORK // width**2, _LEAST_FACTOR * count, _FACTOR * count))
    total, size = min(total, max(2**20, count)), max(1, _BLOCK_SIZE // width)
    with np.errstate(over="ignore", invalid="ignore"):
        own = np.vstack([table(directions[block]) for block in spans(count, size)])
        more = np.vstack([table(draw(block.stop - block.start)) for block in spans(total, size)])
        if not (np.isfinite(own**2).all() and np.isfinite(np.sum(more**2))):
            return None
    known = plain_mean(cross_fitted(more[:, 1], more[:, 2:])[0])
    values = np.column_stack([own[:, 0] - known.value, own[:, 2:]])
    return Controls(values, known.error, float(np.mean(more[:, 0] ** 2)), own[:, 0])


def mean_over_directions(terms: Array, controls: Controls | None, signed: bool = False) -> Mean:
    """Unless the terms are `signed`, a correction that leaves nothing is not believed."""
    if controls is None or not terms.any():
        return plain_mean(terms)
    mean = controls.mean(terms)
    return mean if signed or mean.value > 0 else plain_mean(terms)
