"""The spectrum of a difference on the sphere: F2 and F1, one degree at a time."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .._core.activations import RELU, check_vectorised
from .._core.arrays import as_points, check_on_sphere
from .._core.samples import Sample, TwoSamples, as_two_samples
from .._core.threads import spans
from .._core.types import Array, Kernel, Seed, Vectorised
from .._core.validation import as_estimator_rng, as_integer, check_flags
from .._resampling.combining import minus_log_p
from .._resampling.nulls import as_resample_count
from .._resampling.pvalues import rank_pvalues
from .._resampling.repeats import counted_once
from .._search.starts import check_searchable
from .._sums.kernels import mean_radius
from ..sphere._harmonics import log_harmonic_counts, spherical_harmonics
from ..sphere._kernels import kernel_weights
from ..sphere._quadrature import cosine_rule, latitude_reach
from ._energies import Energies, energies
from ._peaks import peaks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_DEGREE = 64
# The square of N_k, and its inverse, must stay within the range of a double.
_MAX_LOG_COUNT = 300
_MIN_ROWS, _MIN_LEARNED_ROWS = 2, 8
_FINENESS = 4.0


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The result of `spectrum`. f is the density of x less that of y, and f_k its part of degree k.

    Attributes:
        degrees: 1 to `max_degree`. The next fields have one entry for each.
        energies: the unbiased estimate of E_k = ‖f_k‖², which is what a fixed kernel can use. It
            can be negative.
        standard_errors: those of the energies.
        peaks: |f_k| at a learned direction, measured on held-out rows: an unbiased estimate of a
            lower bound on M_k = max |f_k|, which is what a learned feature can use. It can be
            negative, and is NaN with `learned=False`.
        peak_errors: the standard errors of the peaks.
        directions: (degrees, d), the unit vectors at which the peaks were measured.
        pvalues: for each degree, that f_k = 0, adjusted for all the degrees. Where the laws differ
            at another degree, its level is only asymptotic.
        pvalue: the least of those, which tests that no degree up to `max_degree` differs.
    """

    degrees: Array
    energies: Array
    standard_errors: Array
    peaks: Array
    peak_errors: Array
    directions: Array
    pvalues: Array
    pvalue: float
    # That of the Gaussian kernel; and on the ordinary sphere, f_k in the basis of harmonics.
    _radius: float = field(repr=False)
    _harmonics: list[Array] = field(repr=False)
    _against: str = field(repr=False)

    def __repr__(self) -> str:
        lines = [
            f"Spectrum of x against {self._against}: p = {self.pvalue:.3g}",
            f"{'degree':>6}  {'energy':^22}  {'peak':^22}  adjusted p",
        ]
        for k, degree in enumerate(self.degrees):
            energy = f"{self.energies[k]:>10.3g} ± {self.standard_errors[k]:<9.2g}"
            peak = f"{self.peaks[k]:>10.3g} ± {self.peak_errors[k]:<9.2g}"
            lines.append(f"{degree:>6}  {energy}  {peak}  {self.pvalues[k]:.3g}")
        return "\n".join(lines)

    def f2_parts(
        self, activation: Vectorised = RELU, bias: bool = False, kernel: Kernel = None
    ) -> Array:
        """Each degree's part μ_k E_k of the unbiased F2², equation (3), for the eigenvalues μ_k.

        Over all degrees they add up to the `squared` of `f2_ipm` with `unbiased=True`. Without a
        bias μ_k = λ_{k,d}(σ)², from equation (46).

        Args:
            activation: σ, an `Activation` or any vectorised callable.
            bias: whether features have an offset.
            kernel: another fixed kernel, as in `f2_ipm`. A callable must depend only on the angle
                between two rows.

        >>> poles = np.tile([0.0, 0.0, 1.0], (2, 1))
        >>> spectrum(poles, max_degree=3, learned=False, rng=0).f2_parts().round(4)
        array([0.0833, 0.0195, 0.    ])
        """
        check_vectorised(activation)
        check_flags(bias=bias)
        top, dim = len(self.degrees), self.directions.shape[1]
        weights = kernel_weights(activation, bias, kernel, self._radius, top, dim, _FINENESS)
        return weights.values[1:] * self.energies / _harmonic_counts(top, dim) + 0.0

    def plot(self) -> Figure:
        """A Figure of √E_k and M_k by degree and of their ratio, with a map of f if d = 3.

        Bars are two standard errors, and a degree counts as differing at an adjusted p ≤ 0.05.

        >>> len(spectrum(np.eye(4), max_degree=2, learned=False, rng=0).plot().axes)
        2
        """
        # Imported here so that `import sepmetrics` does not load Matplotlib.
        from .._drawing.spectrum import draw_spectrum

        counts = _harmonic_counts(*self.directions.shape)
        return draw_spectrum(self, counts, self._harmonics, self._against)


def spectrum(
    x: ArrayLike,
    y: ArrayLike | None = None,
    *,
    max_degree: int = 8,
    learned: bool = True,
    paired: bool = False,
    n_resamples: int = 999,
    rng: Seed = None,
    progress: bool = False,
) -> Spectrum:
    """The energy E_k = N² F2(P_k)² and the peak M_k = N F1(P_k) of a difference, at each degree k.

    These are equations (3) and (4) with the Legendre polynomial as the activation, and N = N_{k,d}.
    Always √E_k ≤ M_k ≤ √(N E_k), and the pair of Theorem 2 attains the upper end. `pvalue` is from
    permutations, so its level is exact for independent rows. Between two samples the p-values count
    copies of a row once, as in `two_sample_test`, and the estimates take all the rows.

    Up to 20,000 rows in all, or 5000 without y, the energies use every pair of rows. Past that
    they use pairs within random blocks. Time is then at most linear in the rows, and the energies
    stay unbiased but gain precision more slowly.

    Args:
        x, y: the samples, (n_x, d) and (n_y, d), of unit rows. Without y, x is compared with the
            uniform law.
        max_degree: the highest degree, up to 64.
        learned: whether to search for the peaks, on half of each sample and at most 20,000 rows.
        paired: whether row i of x and of y are one draw.
        n_resamples: the number of permutations.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        A `Spectrum`.

    Raises:
        ValueError: if a row is not a unit vector or has a missing entry, if the columns do not
            match, or if the work is past a limit.

    See Also:
        `pairs.ZonalPair.energies` gives exact energies.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, equation (45) and Theorem 2.

    >>> from sepmetrics.pairs import LegendrePair
    >>> found = spectrum(*LegendrePair(3, 5).sample(200, rng=0), max_degree=4, rng=0)
    >>> found.degrees[found.pvalues < 0.01]
    array([3])
    """
    check_flags(learned=learned, paired=paired)
    top, rng = as_integer("max_degree", max_degree, 1), as_estimator_rng(rng)
    resamples = as_resample_count(n_resamples, 0)
    sides = _as_sides(x, y, paired, _MIN_LEARNED_ROWS if learned else _MIN_ROWS)
    first, second = sides[0].points, sides[1].points if y is not None else None
    dim = first.shape[1]
    limit = np.count_nonzero(log_harmonic_counts(_MAX_DEGREE, dim)[1:] < _MAX_LOG_COUNT)
    if top > limit:
        raise ValueError(f"max_degree is limited to {limit} in {dim:,} columns, got {top:,}")
    if learned:
        check_searchable(sum(map(len, sides)), dim, "pass learned=False")

    counts = _harmonic_counts(top, dim)
    found = energies(first, second, top, paired, resamples, rng, progress)
    # The spread over rows counts the noise of pairs twice, and that noise is also its floor.
    variances = np.maximum(found.variances - found.null_variances, found.null_variances)
    tested = found
    if y is not None:
        distinct = counted_once(TwoSamples(sides[0], sides[1], paired), rng)
        if distinct.size < sum(map(len, sides)):
            rows = distinct.x.points, distinct.y.points
            tested = energies(*rows, top, paired, resamples, rng, progress)
    pvalues = _pvalues(tested)
    gaps, errors, directions = (
        np.full(top, np.nan),
        np.full(top, np.nan),
        np.full((top, dim), np.nan),
    )
    if learned:
        gaps, errors, directions = peaks(first, second, top, paired, rng, progress)
    return Spectrum(
        degrees=np.arange(1, top + 1),
        energies=counts * found.estimates,
        standard_errors=counts * np.sqrt(variances),
        peaks=counts * gaps,
        peak_errors=counts * errors,
        directions=directions,
        pvalues=pvalues,
        pvalue=float(pvalues.min()),
        _radius=(mean_radius(sides) or 1.0) if y is not None else _radius_with_uniform(sides[0]),
        _harmonics=[_coefficients(sides, k) for k in range(1, top + 1)] if dim == 3 else [],
        _against="the uniform law" if y is None else "y",
    )


def _as_sides(x: ArrayLike, y: ArrayLike | None, paired: bool, least: int) -> list[Sample]:
    if y is None and paired:
        raise ValueError("paired=True needs y")
    samples = None if y is None else as_two_samples(x, y, paired=paired)
    sides = [samples.x, samples.y] if samples else [Sample.even(as_points("x", x))]
    for name, side in zip("xy", sides, strict=False):
        check_on_sphere(name, side.points)
        if len(side) < least:
            more = ", or 2 with learned=False" * (least > _MIN_ROWS)
            raise ValueError(f"{name} must have at least {least} rows{more}, got {len(side)}")
    return sides


def _harmonic_counts(max_degree: int, dim: int) -> Array:
    return np.exp(log_harmonic_counts(max_degree, dim)[1:])


def _pvalues(found: Energies) -> Array:
    """The clearest degree has the exact p-value of the whole. Any other must pass both nulls."""

    def adjusted(statistics: Array) -> Array:
        # The rule for ties assumes a size near 1.
        scores = np.array([minus_log_p(own / (np.abs(own).mean() or 1.0)) for own in statistics])
        return rank_pvalues(scores[:, 0], scores.max(axis=0))

    observed, flipped = found.statistics[:, :1], found.flipped[:, 1:]
    exact, own = adjusted(found.statistics), adjusted(np.hstack([observed, flipped]))
    clarity = (observed[:, 0] - flipped.mean(axis=1)) / (flipped.std(axis=1) + 1e-300)
    own[np.lexsort((-clarity, exact))[0]] = 0
    return np.maximum(exact, own)


def _radius_with_uniform(sample: Sample) -> float:
    """As `mean_radius`, where the other sample is the uniform law."""
    centre, dim = sample.mean() / 2, sample.points.shape[1]
    latitudes, chances = cosine_rule(latitude_reach(dim - 2) * np.linspace(-1, 1, 5), dim - 2, 32)
    uniform = chances @ np.hypot(np.sin(latitudes) - np.linalg.norm(centre), np.cos(latitudes))
    own = np.sqrt(1 - 2 * (sample.points @ centre.astype(sample.points.dtype)) + centre @ centre)
    return float(own.mean() + uniform) / 2


def _coefficients(sides: list[Sample], degree: int) -> Array:
    parts = (
        sign * side.weights[rows] @ spherical_harmonics(degree, side.points[rows])
        for sign, side in zip((1, -1), sides, strict=False)
        for rows in spans(len(side), 8192)
    )
    return np.sum(list(parts), axis=0)
