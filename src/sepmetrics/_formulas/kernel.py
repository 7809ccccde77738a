"""The closed-form kernel of uniform features, equation (1), and their neural tangent kernel."""

import math
from typing import NamedTuple

from .._core.activations import Activation
from .._core.namespaces import namespace
from .._core.types import Tensor


class Polar(NamedTuple):
    """The unit rows and the norms of x̃."""

    units: Tensor
    norms: Tensor

    def take(self, rows: slice) -> "Polar":
        return Polar(self.units[..., rows, :], self.norms[..., rows])


def lifted(points: Tensor, bias: bool) -> Tensor:
    """x̃."""
    xp = namespace(points)
    return xp.concat([points, xp.ones_like(points[..., :1])], axis=-1) if bias else points


def polar(points: Tensor, bias: bool) -> Polar:
    """A zero row stays zero, and its norm has a zero gradient."""
    xp, points = namespace(points), lifted(points, bias)
    squares = (points * points).sum(axis=-1)
    divisors = xp.sqrt(xp.where(squares == 0, 1.0, squares))
    return Polar(points / divisors[..., None], xp.where(squares == 0, 0.0, divisors))


def feature_kernel(activation: Activation, x: Polar, y: Polar, tangent: bool = False) -> Tensor:
    """k(x, y) = (‖x̃‖ ‖ỹ‖)^α ψ(c), for each row of x and each row of y, at the cosine c.

    The `tangent` kernel also trains the first layer, which adds c ψ′(c).
    """
    cosines = snapped(x.units @ y.units.mT)
    psi, *slope = profile(activation, x.units.shape[-1], cosines, int(tangent))
    psi = psi + cosines * slope[0] if tangent else psi
    alpha = activation.alpha
    return psi * x.norms[..., :, None] ** alpha * y.norms[..., None, :] ** alpha


def snapped(cosines: Tensor) -> Tensor:
    """Cosines within rounding of ±1 made exact, since arccos magnifies their error."""
    xp = namespace(cosines)
    edge = 1 - 8 * xp.finfo(cosines.dtype).eps
    return xp.where(abs(cosines) > edge, xp.round(cosines), cosines)


def profile(activation: Activation, width: int, cosines: Tensor, order: int = 0) -> list[Tensor]:
    """ψ and its first `order` derivatives, where k = (‖x̃‖ ‖ỹ‖)^α ψ(cosine) in R^width."""
    xp = namespace(cosines)
    sines, angles = xp.sqrt((1 - cosines) * (1 + cosines)), xp.acos(cosines)
    same = _arc_cosine(activation.alpha, cosines, sines, math.pi - angles, order)
    return _both_sides(activation, width, same, cosines, sines, angles)


def profile_peak(activation: Activation, width: int) -> float:
    """ψ(1) = E σ(θ₁)², for a uniform θ."""
    moment = math.prod([(2 * j + 1) / (width + 2 * j) for j in range(activation.alpha)])
    return (activation.a**2 + activation.b**2) / 2 * moment


def profile_from_peak(activation: Activation, width: int, versines: Tensor) -> list[Tensor]:
    """ψ − ψ(1) and ψ′ for α ≥ 1, from 1 − cosine, which keeps its digits at small angles."""
    xp, alpha, cosines = namespace(versines), activation.alpha, 1 - versines
    sines = xp.sqrt(versines * (2 - versines))
    angles = xp.atan2(sines, cosines)
    j = _recurrence(alpha - 1, cosines, sines, math.pi - angles)
    # The same recurrence, for J_n − J_n(1).
    change = sines - angles - versines * j[0]
    for n in range(1, alpha):
        change = (2 * n + 1) * (change - versines * j[n]) + n * n * sines * sines * j[n - 1]
    same = [change, alpha**2 * j[alpha - 1]]
    return _both_sides(activation, width, same, cosines, sines, angles)


def _both_sides(
    activation: Activation,
    width: int,
    same: list[Tensor],
    cosines: Tensor,
    sines: Tensor,
    angles: Tensor,
) -> list[Tensor]:
    """Weigh the terms of two rows on the same side of a kink, and add those on opposite sides."""
    alpha, a, b = activation.alpha, activation.a, activation.b
    normaliser = 2 * math.pi * math.prod([width + 2.0 * j for j in range(alpha)])
    terms = [(a * a + b * b) / normaliser * term for term in same]
    if a and b:
        for j, term in enumerate(_arc_cosine(alpha, -cosines, sines, angles, len(same) - 1)):
            terms[j] = terms[j] + (-1) ** j * 2 * a * b / normaliser * term
    return terms


def _arc_cosine(
    alpha: int, cosines: Tensor, sines: Tensor, rest: Tensor, order: int
) -> list[Tensor]:
    """J_α and its derivatives in the cosine, to an order of at most α + 1. `rest` is π − φ."""
    j = _recurrence(alpha, cosines, sines, rest)
    if order > alpha:
        # J_0′ = 1 / sin φ only ever multiplies a factor that vanishes like sin² φ.
        j[-1] = 1 / namespace(sines).where(sines > 0, sines, math.inf)
    terms, factor = [j[alpha]], 1
    for k in range(order):
        factor *= max(alpha - k, 1) ** 2
        terms.append(factor * j[alpha - k - 1])
    return terms


def _recurrence(alpha: int, cosines: Tensor, sines: Tensor, rest: Tensor) -> dict[int, Tensor]:
    """J_0 to J_α."""
    j = {0: rest}
    for n in range(alpha):
        lower = n * n * sines * sines * j[n - 1] if n else sines
        j[n + 1] = (2 * n + 1) * cosines * j[n] + lower
    return j
