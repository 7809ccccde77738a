"""Exact metrics between two laws that differ along one axis, from their projections on lines.

On a line at the angle ω to the axis a row lies at t cos ω + ρ u sin ω. Here t is its height along
the axis, ρ is a function of t, and u is noise that has one law under both μ and ν. So the mean of a
feature is an integral over t and u.
"""

import math
from abc import ABC, abstractmethod
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import ndtr

from .._core.activations import RELU, sigma
from .._core.threads import spans
from .._core.types import Array, Vectorised
from ..sphere._legendre import log_density_constant
from ..sphere._quadrature import gauss_rule, latitude_reach
from ._accuracy import InexactError, climbed, closer_where_flat, largest, settled, turning_points

# Of a difference of two means, as a share of their size.
_ROUNDING = 2e-14
# The noise is cut at so many deviations, and a kink is rounded off within these of them.
NOISE_REACH, BENDS = 9.0, np.array([-8, -2.5, 2.5, 8])
# Quantile levels that reach into the tails.
LEVELS = ndtr(np.linspace(-5.5, 5.5, 33))
_KINKS_AT_ONCE = 16


class Rule(NamedTuple):
    """For each kink, nodes t with their ρ, and their masses under μ less those under ν."""

    heights: Array
    radii: Array
    masses: Array


class Slices(ABC):
    """`cloud` is t, ρ and u at points that cover both laws, and `edges` are those of the panels."""

    dim: int
    edges: Array
    cloud: tuple[Array, Array, Array]

    @abstractmethod
    def rule(self, angle: float, kinks: Array, nodes: int) -> Rule:
        """It is split wherever the mean over u of a feature with that kink is not smooth."""

    @abstractmethod
    def noise_rule(self, kinks: Array, nodes: int) -> tuple[Array, Array]:
        """Nodes u and their probabilities along a new last axis, split at each kink."""

    @abstractmethod
    def relu_means(self, centres: Array, spreads: Array) -> Array:
        """E (centre + spread · u)₊."""

    def features(
        self, activation: Vectorised, angle: float, kinks: Array, rule: Rule, fineness: float
    ) -> tuple[Array, Array]:
        """u, and its probabilities times σ(⟨θ, x̃⟩), at every node of a rule.

        θ ∝ (ξ, −kink), for the unit ξ at that angle.
        """
        centres, spreads = _projected(angle, kinks, rule)
        noise, chances = np.zeros(1), np.ones(1)
        if spreads.any():
            zeros = -centres / np.maximum(spreads, 1e-200)
            noise, chances = self.noise_rule(zeros, round(32 * fineness))
        z = (centres[..., None] + spreads[..., None] * noise) / np.hypot(1, kinks)[:, None, None]
        return noise, sigma(activation, z) * chances

    def gaps(self, activation: Vectorised, fineness: float, angle: float, kinks: Array) -> Array:
        """g(θ) for each kink."""
        if activation == RELU:
            return self._relu_gaps(fineness, angle, kinks) / np.hypot(1, kinks)
        gaps = np.empty(len(kinks))
        for some in spans(len(kinks), _KINKS_AT_ONCE):
            rule = self.rule(angle, kinks[some], round(22 * fineness))
            values = self.features(activation, angle, kinks[some], rule, fineness)[1]
            gaps[some] = np.einsum("ktu,kt->k", values, rule.masses)
        return gaps

    def f1_ipm(self, activation: Vectorised, bias: bool) -> float:
        def best_gap(fineness: float, angle: float) -> float:
            gaps = partial(self.gaps, activation, fineness, angle)
            if not bias:
                return float(gaps(np.zeros(1))[0])
            # A feature that is smooth may do best with its centre outside the rows.
            far = np.tan(np.linspace(-1.5, 1.5, round(8 * fineness)))
            return largest(gaps, np.union1d(self._kinks(angle, fineness), far), round(3 * fineness))

        def search(fineness: float) -> float:
            by_angle = np.vectorize(partial(best_gap, fineness), otypes=[float])
            return largest(by_angle, self._angles(fineness), round(3 * fineness))

        return settled("F1", search, self.rounding(activation, bias))

    def max_sliced_wasserstein(self) -> float:
        def search(fineness: float) -> float:
            angles = self._angles(fineness)
            # Opposite directions give one line.
            angles = angles[: len(angles) // 2 + 2]
            return largest(partial(self._distances, fineness), angles, round(3 * fineness))

        return settled("max-sliced W1", search, self.rounding(RELU, False))

    def sliced_wasserstein(self) -> float:
        if (peak := self.max_sliced_wasserstein()) == 0 or self.dim == 1:
            return peak
        rounding, reach = self.rounding(RELU, False), latitude_reach(self.dim - 2, NOISE_REACH)

        def mean(fineness: float) -> float:
            def distances(latitudes: Array) -> Array:
                return self._distances(fineness, math.pi / 2 - latitudes)

            def weighted(latitude: float) -> float:
                return float(
                    distances(np.array([latitude]))[0] * math.cos(latitude) ** (self.dim - 2)
                )

            # W₁ has a kink where it touches 0, and its square a smooth minimum.
            grid = np.linspace(0, reach, 16 + len(self.edges))
            squares = distances(grid) ** 2
            turns = turning_points(squares)
            dips = turns[squares[turns] < squares[turns - 1]]
            corners = climbed(lambda own: distances(own) ** 2, grid, squares, dips, 4)[0]
            total, error, *_ = scipy.integrate.quad(
                weighted,
                0,
                reach,
                points=corners,
                epsabs=rounding * reach,
                epsrel=1e-6,
                full_output=1,
            )
            if error > 1e-5 * total:
                raise InexactError(
                    "sliced W1 cannot be computed to six digits, since it is too small beside "
                    "rounding or the laws are too rough"
                )
            return float(2 * total * math.exp(log_density_constant(self.dim)))

        return settled("sliced W1", mean, 0.0)

    def rounding(self, activation: Vectorised, bias: bool) -> float:
        """The size below which a gap is lost."""
        # The far tails of the cloud hold too little mass to count.
        z = np.quantile(np.abs(self.cloud[0]), 0.75) * np.linspace(-1, 1, 33)
        return _ROUNDING * float(np.abs(sigma(activation, np.add.outer(z, [0, bias]))).max())

    def _relu_gaps(self, fineness: float, angle: float, kinks: Array) -> Array:
        """H(b) = E_μ (⟨ξ, x⟩ − b)₊ − E_ν (⟨ξ, y⟩ − b)₊."""
        rule = self.rule(angle, kinks, round(22 * fineness))
        centres, spreads = _projected(angle, kinks, rule)
        # Below 0, mirroring the feature keeps it small, and changes it by a linear function.
        sides = np.where(kinks < 0, -1.0, 1.0)[:, None]
        values = self.relu_means(sides * centres, np.maximum(spreads, 1e-100))
        values += (sides < 0) * rule.heights * math.cos(angle)
        return np.einsum("kt,kt->k", values, rule.masses)

    def _distances(self, fineness: float, angles: Array) -> Array:
        """W₁ on each line: the total variation of H, whose slope is the gap between the CDFs."""
        distances, rounding = [], self.rounding(RELU, False)
        rule = self.rule(0.0, np.zeros(1), round(22 * fineness))
        mean_gap = float(np.sum(rule.heights * rule.masses))
        for angle in angles:
            gaps, kinks = partial(self._relu_gaps, fineness, angle), self._kinks(angle, fineness)
            kinks, found = closer_where_flat(gaps, kinks, rounding)
            values = np.r_[mean_gap * math.cos(angle), found, 0]
            turns = turning_points(values[1:-1], rounding / 4)
            values[turns + 1] = climbed(gaps, kinks, values[1:-1], turns, round(3 * fineness))[1]
            distances.append(np.abs(np.diff(values)).sum())
        return np.array(distances)

    def _kinks(self, angle: float, fineness: float) -> Array:
        """A grid over where the rows lie on that line."""
        heights, radii, noise = self.cloud
        places = np.unique(math.cos(angle) * heights + np.outer(noise, _sine(angle) * radii))
        ranks = np.linspace(0, len(places) - 1, round(fineness * (24 + len(self.edges))))
        # On the axis itself the cloud is coarse, but it holds every atom.
        own = places if len(places) <= len(heights) else places[:1]
        even = np.linspace(places[0], places[-1], round(12 * fineness))
        grid = np.unique(np.r_[np.interp(ranks, np.arange(len(places)), places), even, own])
        return grid[np.append(True, np.diff(grid) > 1e-9 * np.abs(grid[1:]))]

    def _angles(self, fineness: float) -> Array:
        """A grid from 0 to π and a step beyond, which is closer where a typical line lies."""
        if self.dim == 1:
            return np.array([0, math.pi])
        half = np.linspace(0, math.pi / 2, round(fineness * (6 + len(self.edges) / 4)))
        near = np.array([0.3, 1, 2]) / math.sqrt(self.dim)
        half = np.r_[-half[1], np.union1d(half, math.pi / 2 - near[near < 0.8 * half[1]])]
        return np.append(half, math.pi - half[-2::-1])


def _sine(angle: float) -> float:
    """|sin ω|, and exactly 0 at π."""
    return abs(math.sin(min(angle, math.pi - angle)))


def _projected(angle: float, kinks: Array, rule: Rule) -> tuple[Array, Array]:
    return rule.heights * math.cos(angle) - kinks[:, None], rule.radii * _sine(angle)


def split_panels(edges: Array, cuts: Array) -> tuple[Array, Array]:
    """The starts and stops of the panels, for each row of further cuts."""
    inside = np.clip(cuts, edges[0], edges[-1])
    merged = np.sort(np.hstack([np.broadcast_to(edges, (len(cuts), len(edges))), inside]))
    return merged[:, :-1], merged[:, 1:]


def split_gauss_rule(kinks: Array, reach: float, nodes: int) -> tuple[Array, Array]:
    """On (−reach, reach), along a new last axis. A kink outside it splits it in the middle."""
    points, weights = gauss_rule(nodes)
    middles = np.where(np.abs(kinks) < reach, kinks, 0)[..., None]
    lengths = (reach + np.repeat([1, -1], nodes) * middles) / 2
    return middles + lengths * np.append(points - 1, points + 1), lengths * np.tile(weights, 2)
