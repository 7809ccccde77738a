"""The closed-form Stein kernel u(x, y), whose mean is the squared F2 Stein discrepancy (12)."""

from .._core.types import Array
from .kernel import Polar, feature_kernel, polar, profile, snapped
from .stein import SteinOperator


def stein_kernel(
    operator: SteinOperator, x: Polar, x_drift: Array, y: Polar, y_drift: Array
) -> Array:
    """u for each row of x and each row of y. docs/mathematics.md derives both domains."""
    if not operator.by_parts:
        return feature_kernel(operator.activation, x, y) * (x_drift @ y_drift.T)
    return (_on_sphere if operator.on_sphere else _on_space)(operator, x, x_drift, y, y_drift)


def _on_sphere(operator: SteinOperator, x: Polar, a: Array, y: Polar, b: Array) -> Array:
    dim, bias = a.shape[1], operator.bias
    u, v = polar(x.units[:, :dim], False).units, polar(y.units[:, :dim], False).units
    t = snapped(u @ v.T)
    # With a bias ‖x̃‖² = 2 and the cosine is (t + 1) / 2.
    square = 1 + bias
    psi, psi_1, psi_2 = profile(operator.activation, dim + bias, (t + bias) / square, order=2)
    along = (a * u).sum(axis=1)[:, None] + (b * v).sum(axis=1)
    across = a @ v.T + u @ b.T
    return square**operator.activation.alpha * (
        psi * (a @ b.T)
        + psi_1 / square * (along - t * across + dim - 2 + t * t)
        - psi_2 / square**2 * t * (1 - t * t)
    )


def _on_space(operator: SteinOperator, x: Polar, a: Array, y: Polar, b: Array) -> Array:
    alpha, dim = operator.activation.alpha, a.shape[1]
    u, v = x.units[:, :dim], y.units[:, :dim]
    # Scaling each score by its ‖x̃‖ leaves (‖x̃‖ ‖ỹ‖)^(α−1) as a factor of every term.
    a, b = a * x.norms[:, None], b * y.norms[:, None]
    c = snapped(x.units @ y.units.T)
    psi, psi_1, psi_2 = profile(operator.activation, x.units.shape[1], c, order=2)
    p, q = u @ v.T, (u * u).sum(axis=1)[:, None] + (v * v).sum(axis=1)
    along = (a * u).sum(axis=1)[:, None] + (b * v).sum(axis=1)
    across = a @ v.T + u @ b.T
    return (x.norms[:, None] ** (alpha - 1) * y.norms ** (alpha - 1)) * (
        psi * (a @ b.T + alpha * across + alpha**2 * p)
        + psi_1 * (along - c * across + dim + (alpha - 1) * q + (1 - 2 * alpha) * c * p)
        + psi_2 * ((1 + c * c) * p - c * q)
    )
