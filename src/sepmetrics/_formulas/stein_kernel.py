"""The closed-form Stein kernel u(x, y), whose mean is the squared F2 Stein discrepancy (12).

docs/mathematics.md derives both domains.
"""

from typing import NamedTuple

from .._core.types import Tensor
from .kernel import Polar, feature_kernel, polar, profile, snapped
from .stein import SteinOperator


class SteinTerms(NamedTuple):
    """u(x, y) as a quadratic in the drifts a at x and b at y, for each row of x and each of y:

    scale · (ψ ⟨a, b⟩ + across (⟨a, v⟩ + ⟨u, b⟩) + along (⟨a, u⟩ + ⟨b, v⟩) + rest),

    once each drift is multiplied by its row's stretch.
    """

    u: Tensor
    v: Tensor
    x_stretch: Tensor
    y_stretch: Tensor
    scale: Tensor
    psi: Tensor
    across: Tensor
    along: Tensor
    rest: Tensor

    def kernel(self, x_drift: Tensor, y_drift: Tensor) -> Tensor:
        a, b, u, v = self.x_stretch * x_drift, self.y_stretch * y_drift, self.u, self.v
        return self.scale * (
            self.psi * (a @ b.mT)
            + self.across * (a @ v.mT + u @ b.mT)
            + self.along * _pair_sums(a * u, b * v)
            + self.rest
        )

    def gradient(self, y_drift: Tensor) -> Tensor:
        """Of Σ_j u(x_i, y_j) in the drift at x_i."""
        return self.x_stretch * (
            (self.scale * self.psi) @ (self.y_stretch * y_drift)
            + (self.scale * self.across) @ self.v
            + (self.scale * self.along).sum(axis=-1)[..., None] * self.u
        )


def stein_kernel(
    operator: SteinOperator, x: Polar, x_drift: Tensor, y: Polar, y_drift: Tensor
) -> Tensor:
    """u for each row of x and each row of y."""
    if not operator.by_parts:
        return feature_kernel(operator.activation, x, y) * (x_drift @ y_drift.mT)
    return stein_terms(operator, x, y).kernel(x_drift, y_drift)


def stein_terms(operator: SteinOperator, x: Polar, y: Polar) -> SteinTerms:
    """For an operator that integrates by parts."""
    return (_on_sphere if operator.on_sphere else _on_space)(operator, x, y)


def _on_sphere(operator: SteinOperator, x: Polar, y: Polar) -> SteinTerms:
    width, bias = x.units.shape[-1], int(operator.bias)
    dim = width - bias
    u, v = polar(x.units[..., :dim], False).units, polar(y.units[..., :dim], False).units
    t = snapped(u @ v.mT)
    # With a bias ‖x̃‖² = 2 and the cosine is (t + 1) / 2.
    square = 1 + bias
    psi, psi_1, psi_2 = profile(operator.activation, width, (t + bias) / square, order=2)
    along = psi_1 / square
    rest = along * (dim - 2 + t * t) - psi_2 / square**2 * t * (1 - t * t)
    return SteinTerms(u, v, 1, 1, square**operator.activation.alpha, psi, -t * along, along, rest)


def _on_space(operator: SteinOperator, x: Polar, y: Polar) -> SteinTerms:
    alpha, width = operator.activation.alpha, x.units.shape[-1]
    dim = width - int(operator.bias)
    u, v = x.units[..., :dim], y.units[..., :dim]
    c, p, q = snapped(x.units @ y.units.mT), u @ v.mT, _pair_sums(u * u, v * v)
    psi, psi_1, psi_2 = profile(operator.activation, width, c, order=2)
    rest = (
        alpha**2 * psi * p
        + psi_1 * (dim + (alpha - 1) * q + (1 - 2 * alpha) * c * p)
        + psi_2 * ((1 + c * c) * p - c * q)
    )
    # Stretching each score by its ‖x̃‖ leaves (‖x̃‖ ‖ỹ‖)^(α−1) as a factor of every term.
    x_norms, y_norms = x.norms[..., None], y.norms[..., None]
    scale = x_norms ** (alpha - 1) * y_norms.mT ** (alpha - 1)
    return SteinTerms(u, v, x_norms, y_norms, scale, psi, alpha * psi - c * psi_1, psi_1, rest)


def _pair_sums(x: Tensor, y: Tensor) -> Tensor:
    """The sum of a row of x and a row of y, over their columns."""
    return x.sum(axis=-1)[..., :, None] + y.sum(axis=-1)[..., None, :]
