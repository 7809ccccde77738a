"""Integrals under two zonal laws, in the angle ψ to the axis: t = cos ψ and ρ = sin ψ."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, xlogy

from .._core.types import Array, Kernel, Vectorised
from ..sphere._kernels import kernel_weights
from ..sphere._legendre import log_density_constant, polynomials
from ..sphere._quadrature import latitude_reach, panel_rule
from ._accuracy import InexactError, panels, settled
from ._slices import BENDS, LEVELS, NOISE_REACH, Rule, Slices, split_gauss_rule, split_panels

MAX_DEGREE = 2048
_CELLS = 1024
# A series is first tried with few degrees, whose weights cost less.
_SERIES_LENGTHS = (32, 128, 512, MAX_DEGREE)
# Of a mean of P_k, as a share of the mean of |P_k|.
_ROUNDING = 2e-14


class Squares(NamedTuple):
    """For each degree up to `MAX_DEGREE`, the square of a moment and a bound on its error."""

    values: Array
    errors: Array


class ZonalLaws(Slices):
    """u is one coordinate on the sphere of one dimension less."""

    def __init__(self, log_densities: list[Callable[[Array], Array]], dim: int) -> None:
        self.dim, self._log_densities, self._peaks = dim, log_densities, np.zeros(2)
        cells = np.linspace(0, math.pi, _CELLS + 1)
        self._peaks = self._logs(panel_rule(cells[:-1], cells[1:], 20)[0].ravel()).max(axis=1)
        self.edges = panels("log_mu and log_nu", self._densities, cells)
        angles, masses = self._fine_rule(20)
        typical = [np.interp(LEVELS, own.cumsum(), angles) for own in masses]
        covered = np.concatenate([*typical, self.edges])
        noise = np.sin(np.linspace(-1, 1, len(LEVELS)) * latitude_reach(dim, 5.5))
        self.cloud = np.cos(covered), np.sin(covered), noise

    def _logs(self, angles: Array) -> Array:
        heights = np.clip(np.cos(angles), np.nextafter(-1, 0), np.nextafter(1, 0)).ravel()
        logs = [
            own(heights) - peak for own, peak in zip(self._log_densities, self._peaks, strict=True)
        ]
        return np.reshape(logs, (2, *angles.shape)) + xlogy(self.dim - 2, np.abs(np.sin(angles)))

    def _densities(self, angles: Array) -> Array:
        return np.exp(self._logs(angles))

    def _masses(self, starts: Array, stops: Array, nodes: int) -> tuple[Array, Array]:
        """Angles, and their probabilities under μ and under ν."""
        shape = (*starts.shape[:-1], -1)
        angles, weights = (own.reshape(shape) for own in panel_rule(starts, stops, nodes))
        masses = self._densities(angles) * weights
        return angles, masses / masses.sum(axis=-1, keepdims=True)

    def _fine_rule(self, nodes: int) -> tuple[Array, Array]:
        """For polynomials of any degree up to the limit, which can weigh far tails heavily."""
        edges = np.union1d(self.edges, np.linspace(0, math.pi, _CELLS + 1))
        angles, masses = self._masses(edges[:-1], edges[1:], nodes)
        kept = masses.max(axis=0) > 1e-200
        return angles[kept], masses[:, kept]

    def split_masses(self, angle: float, kinks: Array, nodes: int) -> tuple[Array, Array]:
        """Split where a kink touches a circle of latitude, and about where it halves one."""
        cosine, cap = math.cos(angle), np.arccos(np.clip(kinks, -1, 1))[:, None]
        touching = np.arccos(np.cos(cap + np.array([-angle, angle])))
        centres = np.clip(kinks / cosine, -1, 1)[:, None]
        widths = np.sqrt((1 - centres**2) / (self.dim - 1)) * math.tan(angle)
        halving = np.arccos(np.clip(centres + widths * BENDS, -1, 1))
        return self._masses(*split_panels(self.edges, np.hstack([touching, halving])), nodes)

    def rule(self, angle: float, kinks: Array, nodes: int) -> Rule:
        angles, (mu, nu) = self.split_masses(angle, kinks, nodes)
        return Rule(np.cos(angles), np.sin(angles), mu - nu)

    def noise_rule(self, kinks: Array, nodes: int) -> tuple[Array, Array]:
        if self.dim == 2:
            return np.array([-1.0, 1.0]), np.full(2, 0.5)
        reach = latitude_reach(self.dim - 3, NOISE_REACH)
        latitudes, weights = split_gauss_rule(np.arcsin(np.clip(kinks, -1, 1)), reach, nodes)
        noise = np.sin(latitudes)
        weights *= np.exp((self.dim - 3) / 2 * np.log1p(-np.minimum(noise**2, 1 - 1e-16)))
        return noise, weights / weights.sum(axis=-1, keepdims=True)

    def relu_means(self, centres: Array, spreads: Array) -> Array:
        if self.dim == 2:
            return (np.maximum(centres + spreads, 0) + np.maximum(centres - spreads, 0)) / 2
        half, ratios = self.dim / 2 - 1, np.clip(centres / spreads, -1, 1)
        first_moment = math.exp(log_density_constant(self.dim - 1)) / (self.dim - 2)
        # The incomplete beta function is slow, and most nodes lie far from the kink.
        above, near = 1.0 * (ratios > 0), ratios**2 < NOISE_REACH**2 / self.dim
        above[near] = betainc(half, half, (1 + ratios[near]) / 2)
        return centres * above + spreads * first_moment * (1 - ratios**2) ** half

    def squared_moments(self, signed: Callable[[Array, Array], Array], dim: int) -> Squares:
        """Of P_{k,dim}, under the masses `signed(angles, masses)`. One within rounding is 0."""
        moments = []
        for nodes in (20, 24):
            angles, masses = self._fine_rule(nodes)
            terms = signed(angles, masses)
            sums, sizes = terms.sum(axis=0), np.abs(terms).sum(axis=0)
            values = chain([np.ones_like(angles)], polynomials(MAX_DEGREE, dim, np.cos(angles)))
            # Not by BLAS, whose threads make thousands of short products slow on a busy machine.
            found = [((own * sums).sum(), (np.abs(own) * sizes).sum()) for own in values]
            moments.append(np.array(found).T)
        (rough, _), (fine, sizes) = moments
        errors = np.abs(fine - rough) + _ROUNDING * sizes
        fine = np.where(np.abs(fine) > 4 * errors, np.abs(fine), 0)
        return Squares(fine**2, 2 * fine * errors)

    @cached_property
    def differences(self) -> Squares:
        """c_k², for c_k = E_μ P_k(t) − E_ν P_k(t)."""
        return self.squared_moments(lambda _, masses: masses * [[1], [-1]], self.dim)

    def radius(self) -> float:
        """The mean distance of a row from the centre of the two laws together."""
        angles, masses = self._fine_rule(20)
        chances, heights = masses.mean(axis=0), np.cos(angles)
        return float(chances @ np.hypot(heights - chances @ heights, np.sin(angles)))

    def series(
        self, what: str, squares: Squares, activation: Vectorised, bias: bool, kernel: Kernel
    ) -> float:
        """(Σ b_k · square_k)^½ over the kernel's weights, cut where the error is least."""
        # No later square is taken to exceed those of the last quarter.
        later = np.maximum.accumulate(squares.values[::-1])[::-1]
        later = later[np.minimum(np.arange(1, MAX_DEGREE + 2), 3 * MAX_DEGREE // 4)]
        radius = self.radius()

        def total(fineness: float) -> float:
            for top in _SERIES_LENGTHS:
                weights = kernel_weights(activation, bias, kernel, radius, top, self.dim, fineness)
                values, errors = (own[: top + 1] for own in squares)
                sums = np.cumsum(weights.values * values)
                rest = np.abs(weights.total - weights.values.cumsum()) + weights.errors.cumsum()
                rounding = np.cumsum(weights.errors * values + np.abs(weights.values) * errors)
                bounds = rounding + rest * later[: top + 1]
                cut = bounds.argmin()
                if bounds[cut] <= 1e-6 * sums[cut]:
                    return math.sqrt(sums[cut])
                if sums[cut] + bounds[cut] <= 1e-20 * abs(weights.total) * squares.values.max():
                    return 0.0
            raise InexactError(
                f"{what} cannot be computed to six digits from {MAX_DEGREE} degrees: the laws are "
                "too rough or concentrated, or the value is too small beside rounding"
            )

        return settled(what, total, 0.0)
