"""Both sides of Theorems 2 to 5, and of the two lemmas behind Theorem 3."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ._core.activations import RELU, Activation
from ._core.types import Vectorised
from ._core.validation import as_real
from .pairs import LegendrePair, SteinPair
from .pairs._legendre import integrated_f2_ipm
from .pairs._stein import integrated_f2_stein, log_field_scale
from .sphere import n_harmonics

__all__ = ["Bound", "lemma10", "lemma11", "theorem2", "theorem3", "theorem4", "theorem5"]


@dataclass(frozen=True)
class Bound:
    """The claim lower ≤ value ≤ upper. `holds` says whether it is true, to rounding.

    Args:
        lower: the lower limit.
        value: the quantity that is bounded.
        upper: the upper limit.

    >>> Bound(1.0, 3.0, 2.0).holds
    False
    """

    lower: float
    value: float
    upper: float

    @property
    def holds(self) -> bool:
        slack = 1e-9 * abs(self.value)
        return self.lower - slack <= self.value <= self.upper + slack


def theorem2(pair: LegendrePair, activation: Vectorised = RELU) -> Bound:
    """Theorem 2: F1 / F2 = √N_{k,d} on the Legendre pair. Both limits are √N.

    F1 is the pair's own. F2 is integrated over the features, since the pair's formula for it
    assumes the theorem. For an `Activation` it also takes the eigenvalue λ by another route.

    Args:
        pair: a `LegendrePair`.
        activation: σ, an `Activation` or any vectorised callable.

    Returns:
        A `Bound`, whose value is the exact ratio.

    Raises:
        ValueError: if `pair` is not a `LegendrePair`, or if the activation gives F2 = 0 on it.

    >>> round(theorem2(LegendrePair(4, 3)).lower, 9)
    3.0
    """
    _check_pair(pair, LegendrePair)
    ratio = _ratio(pair.f1_ipm(activation), integrated_f2_ipm(pair, activation))
    root = _root_n(pair)
    return Bound(root, ratio, root)


def lemma10(pair: SteinPair, activation: Activation = RELU) -> Bound:
    """Lemma 10: SD_F1 ≥ |c| K₀ on the Stein pair, with K₀ = k (d + k − 3).

    c is that of `SteinPair.f1_stein`.

    Args:
        pair: a `SteinPair`.
        activation: σ, an `Activation`.

    Returns:
        A `Bound`, whose value is the exact SD_F1.

    >>> round(lemma10(SteinPair(5, 6)).lower, 5)
    0.0098
    """
    _check_pair(pair, SteinPair)
    scale = math.exp(log_field_scale(pair, activation))
    return Bound(scale * _paper_constants(pair, activation)[0], pair.f1_stein(activation), math.inf)


def lemma11(pair: SteinPair, activation: Activation = RELU) -> Bound:
    """Lemma 11: SD_F2 ≤ |c| √(2 (B₀² K + K₀²) / N_{k,d}), with B₀ = d + α − 2, K = k (k + d − 2).

    With these constants it fails in 13 known cases, all with d ≤ 4 and k ≤ 3.

    Args:
        pair: a `SteinPair`.
        activation: σ, an `Activation`.

    Returns:
        A `Bound`, whose value is the exact SD_F2.

    >>> lemma11(SteinPair(5, 6)).holds, lemma11(SteinPair(1, 3)).holds
    (True, False)
    """
    _check_pair(pair, SteinPair)
    scale = math.exp(log_field_scale(pair, activation))
    upper = scale * _paper_constants(pair, activation)[1] / _root_n(pair)
    return Bound(0.0, pair.f2_stein(activation), upper)


def theorem3(pair: SteinPair, activation: Activation = RELU) -> Bound:
    """Theorem 3: SD_F1 / SD_F2 ≥ K₀ √N_{k,d} / √(2 (B₀² K + K₀²)), from Lemmas 10 and 11.

    SD_F2 is integrated over the features, as in `theorem2`, so N enters only the limit.

    Args:
        pair: a `SteinPair`.
        activation: σ, an `Activation`.

    Returns:
        A `Bound`, whose value is the exact ratio.

    Raises:
        ValueError: if `pair` is not a `SteinPair`, or if the activation gives F2 = 0 on it.

    >>> bound = theorem3(SteinPair(5, 6))
    >>> round(bound.lower, 2), round(bound.value, 2)
    (7.59, 10.83)
    """
    _check_pair(pair, SteinPair)
    ratio = _ratio(pair.f1_stein(activation), integrated_f2_stein(pair, activation))
    top, bottom = _paper_constants(pair, activation)
    return Bound(top / bottom * _root_n(pair) if top else 0.0, ratio, math.inf)


def theorem4(f1: float, max_sliced: float) -> Bound:
    """Theorem 4 with explicit constants: F1 ≤ max-sliced W_1 ≤ √2 F1 + 3.04 √F1.

    It is for ReLU with bias, supports in the unit ball, and exact suprema.

    Args:
        f1: a number, or that metric's result.
        max_sliced: a number, or that metric's result.

    Returns:
        A `Bound`, whose value is `max_sliced`.

    >>> theorem4(0.25, 0.5).holds
    True
    """
    f1 = _as_distance("f1", f1)
    upper = math.sqrt(2) * f1 + 3.04 * math.sqrt(f1)
    return Bound(f1, _as_distance("max_sliced", max_sliced), upper)


def theorem5(f2_arcsine: float, sliced: float) -> Bound:
    """Theorem 5 with explicit constants: F̃2² ≤ sliced W_1 ≤ 4.70 F̃2 + 3.71 √F̃2.

    The conditions are those of `theorem4`.

    Args:
        f2_arcsine: a number, or the result of `f2_ipm` with `measure="arcsine"`.
        sliced: a number, or that metric's result.

    Returns:
        A `Bound`, whose value is `sliced`.

    >>> theorem5(0.25, 0.5).lower
    0.0625
    """
    f2 = _as_distance("f2_arcsine", f2_arcsine)
    return Bound(f2**2, _as_distance("sliced", sliced), 4.70 * f2 + 3.71 * math.sqrt(f2))


def _as_distance(name: str, value: float) -> float:
    return as_real(name, getattr(value, "value", value), 0)


def _check_pair(pair: object, kind: type) -> None:
    if not isinstance(pair, kind):
        raise ValueError(f"pair must be a {kind.__name__}, got {pair!r}")


def _ratio(f1: float, f2: float) -> float:
    if f2 < 1e-300:
        raise ValueError(
            "activation gives F2 = 0 on this pair, or a value that underflows, so there is no ratio"
        )
    return f1 / f2


def _root_n(pair: LegendrePair | SteinPair) -> float:
    return math.exp(math.log(n_harmonics(pair.degree, pair.dim)) / 2)


def _paper_constants(pair: SteinPair, activation: Activation) -> tuple[int, float]:
    """K₀ and √(2 (B₀² K + K₀²))."""
    k, d = pair.degree, pair.dim
    k0, b0 = k * (d + k - 3), d + activation.alpha - 2
    return k0, math.sqrt(2 * (b0**2 * k * (k + d - 2) + k0**2))
