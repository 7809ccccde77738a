"""Integrals under N(0, I), and under the same with another law of the height t along the axis."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from .._core.activations import sigma
from .._core.types import Array, Vectorised
from ..sphere._quadrature import cosine_rule, latitude_reach, panel_rule
from ._accuracy import InexactError, panels, settled
from ._slices import BENDS, LEVELS, NOISE_REACH, Rule, Slices, split_gauss_rule, split_panels

# Tails are followed out to 2 to this power.
_LAST_OCTAVE = 200
_MAX_ATOMS, _LEAST_MASS = 1000, 1e-15


def quantiles(law: Any, levels: Array) -> Array:
    """SciPy's frozen laws call this `ppf`, and its newer ones `icdf`."""
    return np.asarray((law.ppf if hasattr(law, "ppf") else law.icdf)(levels), dtype=np.float64)


class RidgeLaws(Slices):
    """u is standard normal, and ρ is 1. The panels reach as far out as this activation matters."""

    def __init__(self, law: Any, dim: int, activation: Vectorised) -> None:
        self.dim, self._law, self._activation = dim, law, activation
        self._atoms, self._chances = _atoms(law)
        levels, octaves = ndtr(np.linspace(-5, 5, 257)), 2.0 ** np.arange(_LAST_OCTAVE + 1)
        ends = np.nan_to_num(np.ravel(law.support()), posinf=0, neginf=0)
        cells = np.r_[ndtri(levels), quantiles(law, levels), ends, octaves, -octaves]
        # Two edges that differ by rounding would put a node on an end of the support.
        close = np.isclose(cells[:, None], ends, rtol=1e-4, atol=0).any(axis=1)
        self.edges = panels("law", self._weighted, np.union1d(cells[~close], ends))
        if np.abs(self.edges).max() == octaves[-1]:
            raise InexactError(
                "law has tails so heavy that this metric is infinite, or converges too slowly"
            )
        covered = np.r_[ndtri(LEVELS), quantiles(law, LEVELS), self._atoms]
        inner = self.edges[(covered.min() < self.edges) & (self.edges < covered.max())]
        covered = np.append(covered, inner)
        self.cloud = covered, np.ones_like(covered), ndtri(LEVELS)

    def _densities(self, t: Array) -> Array:
        """That of μ, and that of ν unless it has atoms."""
        normal = np.exp(-t * t / 2)
        if len(self._atoms):
            return normal[None]
        with np.errstate(all="ignore"):
            own = self._law.pdf(t)
        # Some formulas overflow far out, and some are infinite at an end of the support.
        return np.array([normal, np.where(np.isfinite(own), own, 0)])

    def _weighted(self, t: Array) -> Array:
        densities = self._densities(t)
        reached = np.where(densities.max(axis=0) > 1e-250, t, 0)
        # A smooth bound on the feature's size needs fewer panels than its absolute value.
        sizes = np.hypot(1, np.hypot(*sigma(self._activation, np.array([reached, -reached]))))
        return np.concatenate([densities, densities * sizes])

    def rule(self, angle: float, kinks: Array, nodes: int) -> Rule:
        cuts = kinks[:, None] / math.cos(angle) + math.tan(angle) * BENDS
        t, weights = (
            own.reshape(len(kinks), -1)
            for own in panel_rule(*split_panels(self.edges, cuts), nodes)
        )
        masses = self._densities(t) * weights
        masses /= masses.sum(axis=-1, keepdims=True)
        if not len(self._atoms):
            return Rule(t, np.ones_like(t), masses[0] - masses[1])
        atoms, chances = (np.tile(own, (len(t), 1)) for own in (self._atoms, self._chances))
        t = np.hstack([t, atoms])
        return Rule(t, np.ones_like(t), np.hstack([masses[0], -chances]))

    def noise_rule(self, kinks: Array, nodes: int) -> tuple[Array, Array]:
        noise, weights = split_gauss_rule(kinks, NOISE_REACH, nodes)
        weights *= np.exp(-noise * noise / 2)
        return noise, weights / weights.sum(axis=-1, keepdims=True)

    def relu_means(self, centres: Array, spreads: Array) -> Array:
        ratios = np.clip(centres / spreads, -38, 38)
        return centres * ndtr(ratios) + spreads * np.exp(-ratios * ratios / 2) / math.sqrt(math.tau)

    def f2_ipm(self, measure: str, bias: bool) -> float:
        """The root mean square of the gap, over θ = (cos φ · ξ, sin φ)."""

        def symmetric_rule(power: int, fineness: float, corners: Array) -> tuple[Array, Array]:
            reach = latitude_reach(power, NOISE_REACH)
            edges = np.union1d([-reach, 0, reach], np.clip(corners, -reach, reach))
            return cosine_rule(edges, power, round(16 * fineness))

        def root_mean_square(fineness: float) -> float:
            latitudes, chances = np.array([-1, 1]) * math.pi / 2, np.full(2, 0.5)
            if self.dim > 1:
                latitudes, chances = symmetric_rule(self.dim - 2, fineness, np.zeros(1))
            tilts, weights = np.zeros(1), np.ones(1)
            if bias:
                # On a line there is no noise to round off the corners of the law.
                corners = np.arctan(
                    np.append(self.edges, self._atoms) if self.dim == 1 else [-1, 1]
                )
                power = self.dim - 1 if measure == "uniform" else 0
                tilts, weights = symmetric_rule(power, fineness, np.append(corners, -corners))
            gaps = [
                self.gaps(self._activation, fineness, math.pi / 2 - latitude, np.tan(tilts))
                for latitude in latitudes
            ]
            return math.sqrt(chances @ np.square(gaps) @ weights)

        return settled("F2", root_mean_square, self.rounding(self._activation, bias))


def _atoms(law: Any) -> tuple[Array, Array]:
    """The values of a discrete law and their probabilities; none for a continuous one."""
    median = quantiles(law, np.array(0.5))
    if hasattr(law, "pdf") and not (hasattr(law, "pmf") and law.pmf(median)):
        return np.zeros(0), np.zeros(0)
    atoms, levels = list[float](), [0.0]
    while levels[-1] < 1 - 2 * _LEAST_MASS:
        if len(atoms) == _MAX_ATOMS:
            raise InexactError(f"law has over {_MAX_ATOMS} values, too many for exact metrics")
        # Some quantiles come from a root finder, which returns the last atom just above its level.
        tried = np.minimum(levels[-1] + _LEAST_MASS * 10.0 ** np.arange(7), 1 - _LEAST_MASS)
        found = quantiles(law, tried)
        atoms.append(float(found[np.argmax(found > (atoms[-1] if atoms else -math.inf))]))
        # SciPy's own value of a shifted atom can fall a rounding short of it.
        above = atoms[-1] + 1e-12 * max(abs(atoms[-1]), abs(float(median)), 1)
        levels.append(max(float(law.cdf(above)), levels[-1] + _LEAST_MASS))
    return np.array(atoms), np.diff(levels) / levels[-1]
