"""Moment gaps and Stein fields at given features."""

from .._core.activations import Activation, derivative, preactivations, sigma
from .._core.namespaces import namespace
from .._core.types import Tensor
from .._formulas.stein import Part, SteinOperator
from ._frameworks import widest_float
from ._inputs import Batch, centred


def features(sample: Batch, directions: Tensor, activation: Activation) -> Tensor:
    """(..., n, m)."""
    return sigma(activation, preactivations(sample.points, directions))


def gaps(x: Batch, y: Batch, x_values: Tensor, y_values: Tensor) -> Tensor:
    """(..., 1, m) differences between the means of (..., n, m) values."""
    xp, wide = namespace(x_values), widest_float(x_values)

    def mean(sample: Batch) -> Tensor:
        # In float32, one large value would round the others out of the sum.
        weights = xp.astype(sample.weights, wide, copy=False)[..., None, :]
        total = weights @ xp.astype(sample.points, wide, copy=False)
        return total / weights.sum(axis=-1, keepdims=True)

    # Centred, since a large common part would magnify the rounding of the weights.
    x, y = centred(x._replace(points=x_values), y._replace(points=y_values))
    return xp.astype(mean(x) - mean(y), x_values.dtype, copy=False)


def squared_gaps(x: Batch, y: Batch, x_values: Tensor, y_values: Tensor, unbiased: bool) -> Tensor:
    """(..., 1, m)."""
    squares = gaps(x, y, x_values, y_values) ** 2
    return squares - _noise(x, x_values) - _noise(y, y_values) if unbiased else squares


def _noise(sample: Batch, values: Tensor) -> Tensor:
    """The squared mean less its U-statistic, written about the mean so that nothing cancels."""
    mean, weights = sample.mean(values), sample.weights[..., None, :]
    deviations = values - mean
    # Once more, because the mean's rounding is about to be multiplied by the mean.
    deviations = deviations - sample.mean(deviations)
    diagonal = weights**2 @ (deviations * (deviations + 2 * mean))
    return diagonal / sample.distinct_mass()[..., None, None]


def stein_parts(operator: SteinOperator, x: Tensor, drift: Tensor, thetas: Tensor) -> list[Part]:
    z, activation = preactivations(x, thetas), operator.activation
    value, slope = sigma(activation, z), sigma(derivative(activation), z)
    return operator.parts(x, drift, thetas, z, value, slope)


def mean_term(parts: list[Part]) -> Tensor:
    """(..., d, m). Of the operator's own parts, this is G."""
    return sum(part.summed() for part in parts) / parts[0].by_row.shape[-2]
