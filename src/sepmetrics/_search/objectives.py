"""The moment gap, the projected Wasserstein distance and the Stein field, as objectives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._core.activations import Activation, derivative, jumps, preactivations
from .._core.samples import Sample, TwoSamples
from .._core.types import Array, Vectorised
from .._sums.activation import activate
from .._sums.exact_transport import frame_gradients
from .._sums.features import feature_sums
from .._sums.gaps import moment_gaps
from .._sums.line_transport import line_distances, line_gradients
from .._sums.stein_field import SteinField, own_terms
from .objective import Objective, smoothed

# In units of the median noise. Without it a feature that few rows touch would win by chance.
_NOISE_FLOOR = 0.5
# A central difference spreads the jump of a derivative over less than this.
_DIFFERENCE_WIDTH = 4e-4


@dataclass(frozen=True)
class GapObjective(Objective[TwoSamples]):
    """g(θ) = E_x σ(⟨θ, x̃⟩) − E_y σ(⟨θ, ỹ⟩)."""

    activation: Vectorised
    bias: bool

    @cached_property
    def discontinuous(self) -> bool:
        return any(jumps(self.activation, s.points, self.bias) for s in (self.data.x, self.data.y))

    def values(self, directions: Array, progress: bool = False) -> Array:
        return moment_gaps(self.data, directions, self.activation, progress)[None]

    def value_and_gradient(
        self, directions: Array, targets: Array, widths: Array
    ) -> tuple[Array, Array]:
        def sums(sample: Sample) -> Array:
            def reduce(rows: slice, columns: slice, z: Array) -> Array:
                weights = sample.weights[rows].astype(z.dtype)
                value, slope = smoothed(self.activation, z, widths[columns])
                by_offset = weights @ slope
                slope *= weights[:, None]
                return np.vstack([weights @ value, sample.points[rows].T @ slope, by_offset])

            return feature_sums([sample.points], directions, reduce)

        return _unstacked(sums(self.data.x) - sums(self.data.y), directions)

    def ratios(self, directions: Array) -> Array:
        """The values per deviation of the feature over the pooled rows."""
        features = activate(self.activation, preactivations(self.data.pooled(), directions))
        return _divided(self.values(directions), features.std(axis=0))


@dataclass(frozen=True)
class LineObjective(Objective[TwoSamples]):
    """W_p between the projections on a line."""

    p: float

    def values(self, directions: Array, progress: bool = False) -> Array:
        return line_distances(self.data, directions, self.p, progress)[None]

    def value_and_gradient(
        self, directions: Array, targets: Array, widths: Array
    ) -> tuple[Array, Array]:
        return line_gradients(self.data, directions, self.p)

    def ratios(self, directions: Array) -> Array:
        """The values per deviation of the projection."""
        return _divided(self.values(directions), self.data.project(directions).pooled().std(axis=0))


@dataclass(frozen=True)
class FrameObjective(Objective[TwoSamples]):
    """W_p between the projections on `rank` > 1 dimensions."""

    p: float
    rank: int

    def values(self, directions: Array, progress: bool = False) -> Array:
        return frame_gradients(self.data, directions, self.p, progress)[0][None]

    def value_and_gradient(
        self, directions: Array, targets: Array, widths: Array
    ) -> tuple[Array, Array]:
        return frame_gradients(self.data, directions, self.p)


@dataclass(frozen=True)
class SteinObjective(Objective[SteinField]):
    """G(θ), with a target for each coordinate."""

    @cached_property
    def discontinuous(self) -> bool:
        operator = self.data.operator
        roughest = derivative(operator.activation) if operator.by_parts else operator.activation
        return jumps(roughest, self.data.points, operator.bias, _DIFFERENCE_WIDTH)

    def values(self, directions: Array, progress: bool = False) -> Array:
        return self.data.means(directions, progress)

    def value_and_gradient(
        self, directions: Array, targets: Array, widths: Array
    ) -> tuple[Array, Array]:
        operator, points = self.data.operator, self.data.points
        activation, thetas = operator.activation, directions.astype(points.dtype)

        def reduce(rows: slice, columns: slice, z: Array) -> Array:
            x, drift, own = points[rows], self.data.drift[rows], targets[columns]

            def terms(value: Array, slope: Array) -> Array:
                return own_terms(operator.parts(x, drift, thetas[columns], z, value, slope), own)

            # The operator is linear in (σ, σ′), so its derivative in z is itself on (σ′, σ″).
            if not operator.by_parts:
                value, slope = smoothed(activation, z, widths[columns])
                factors = drift.take(own, axis=1)
                slope *= factors
                total = np.einsum("rm,rm->m", value, factors)
                return np.vstack([total, x.T @ slope, np.ones_like(x[:, 0]) @ slope])
            slope, second = smoothed(derivative(activation), z, widths[columns])
            if isinstance(activation, Activation):
                # σ = z σ′ / α also holds the smoothed σ to its smoothed derivative.
                value, rise = z * slope / activation.alpha, (slope + z * second) / activation.alpha
            else:
                value, rise = smoothed(activation, z, widths[columns])
            term, by_z = terms(value, slope), terms(rise, second)
            # w also appears outside z, in the factor of σ′.
            by_normal = x.T @ (by_z - slope * x[:, own] if operator.on_sphere else by_z)
            by_normal[own, np.arange(len(own))] += slope.sum(axis=0)
            return np.vstack([term.sum(axis=0), by_normal, by_z.sum(axis=0)])

        return _unstacked(feature_sums([points], directions, reduce) / len(points), directions)

    def ratios(self, directions: Array) -> Array:
        """The values per root mean square of a row's term."""
        means, squares = self.data.moments(directions)
        floor = _NOISE_FLOOR**2 * np.median(np.abs(squares))
        return _divided(means, np.sqrt(np.maximum(squares, 0) + floor))


def _unstacked(sums: Array, directions: Array) -> tuple[Array, Array]:
    """Values and gradients, from rows that hold the value, the normal's part and the offset's."""
    value, gradient = sums[0], sums[1:].T
    return value, gradient[:, : directions.shape[1]]


def _divided(values: Array, noise: Array) -> Array:
    return values / np.where(noise > 0, noise, np.inf)
