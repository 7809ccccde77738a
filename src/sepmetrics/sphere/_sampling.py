"""Samplers on the sphere."""

from __future__ import annotations

import itertools

import numpy as np
from numpy.typing import ArrayLike

from .._core.arrays import as_array, as_axis, checked_call
from .._core.threads import tracked
from .._core.types import Array, Seed, Vectorised
from .._core.validation import as_integer, as_real, as_rng, check_flags, check_memory
from ._zonal import AngleLaw, draw, tabulate

_BATCH_SIZE = 2**18
# Rejection is refused once it is sure to need more random coordinates than this.
_MAX_PROPOSED = 10**11
_GIVE_UP_AFTER = 2**26


def as_row_count(n: int, dim: int, samples: int = 1) -> int:
    n = as_integer("n", n, 1)
    check_memory(f"n = {n:,} rows in dimension {dim}", 8 * samples * n * dim, "draw in batches")
    return n


def uniform_rows(n: int, dim: int, rng: np.random.Generator) -> Array:
    rows = rng.standard_normal((n, dim))
    rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return rows


def sample_uniform(n: int, dim: int, *, rng: Seed = None) -> Array:
    """Points from τ, the uniform probability on the sphere: g / ‖g‖ for Gaussian g.

    Args:
        n: the number of rows.
        dim: the dimension d of the space around the sphere, at least 2.
        rng: a seed or a NumPy Generator.

    Returns:
        Unit rows, of shape (n, dim).

    >>> np.linalg.norm(sample_uniform(2, 5, rng=0), axis=1)
    array([1., 1.])
    """
    dim = as_integer("dim", dim, 2)
    return uniform_rows(as_row_count(n, dim), dim, as_rng(rng))


def sample_rejection(
    density: Vectorised,
    bound: float,
    n: int,
    dim: int,
    *,
    rng: Seed = None,
    progress: bool = False,
) -> Array:
    """Points from density · τ: keep a uniform x with probability density(x) / bound.

    This is the paper's sampler.

    Args:
        density: maps (m, dim) points to (m,) unnormalised values.
        bound: at least the largest value of `density`.
        n: the number of rows.
        dim: the dimension d of the space around the sphere, at least 2.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        Unit rows, of shape (n, dim).

    Raises:
        ValueError: if the density is negative or exceeds `bound`, or if the run would draw over
            10¹¹ coordinates.

    See Also:
        `sample_zonal` is much faster, for a density that depends on one coordinate.

    >>> x = sample_rejection(lambda p: p[:, 0] > 0, 1.0, 100, 3, rng=0)
    >>> bool(np.all(x[:, 0] > 0))
    True
    """
    dim, bound, rng = as_integer("dim", dim, 2), as_real("bound", bound), as_rng(rng)
    n = as_row_count(n, dim)
    if bound <= 0:
        raise ValueError(f"bound must be positive, got {bound!r}")
    sample, batch = np.empty((n, dim)), max(1, _BATCH_SIZE // dim)
    kept, expected = 0, 0.0
    for proposed in tracked(itertools.count(batch, batch), progress):
        points = uniform_rows(batch, dim, rng)
        chances = _density_values(density, points) / bound
        if chances.max() > 1 + 1e-12:
            raise ValueError(
                f"density reached {chances.max() * bound:.6g}, above bound = {bound:.6g}: "
                "the sample would be biased"
            )
        accepted = points[rng.random(batch) < chances][: n - kept]
        sample[kept : kept + len(accepted)] = accepted
        kept, expected = kept + len(accepted), expected + chances.sum()
        if kept == n:
            break
        drawn = proposed * dim
        # The rate is known once a few rows are due; a rate near 0 needs the longer look.
        if (expected > 10 or drawn > _GIVE_UP_AFTER) and n * drawn > _MAX_PROPOSED * expected:
            raise ValueError(
                f"density has an acceptance rate of {expected / proposed:.2g} over {proposed:,} "
                f"proposals, too low to draw n = {n:,} rows: lower bound, or use the zonal sampler"
            )
    return sample


def sample_zonal(
    density: Vectorised,
    n: int,
    dim: int,
    *,
    axis: ArrayLike | None = None,
    log: bool = False,
    rng: Seed = None,
    progress: bool = False,
) -> Array:
    """Points from density(⟨x, axis⟩) · τ, as x = t · axis + √(1 − t²) ξ with ξ uniform.

    t comes from a table of its CDF that is refined from 8192 even steps in the angle.
    An isolated spike that falls between them is missed.

    Args:
        density: maps (m,) values of t to (m,) unnormalised values. It is relative to τ, so a
            constant gives the uniform law.
        n: the number of rows.
        dim: the dimension d of the space around the sphere, at least 2.
        axis: a (d,) vector; the last coordinate axis by default.
        log: whether `density` returns logarithms, with −inf for 0. In high dimension the mass can
            lie where the density itself underflows.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        Unit rows, of shape (n, dim).

    Raises:
        ValueError: if the density is negative, is 0 everywhere, underflows where the mass lies,
            or is too irregular to tabulate.

    >>> x = sample_zonal(lambda t: t > 0.5, 100, 30, rng=0)
    >>> bool(np.all(x[:, -1] > 0.5))
    True
    >>> x = sample_zonal(lambda t: 1500 * t, 100, 3072, log=True, rng=0)
    >>> float(x[:, -1].mean().round(1))
    0.4
    """
    dim, rng = as_integer("dim", dim, 2), as_rng(rng)
    n, pole = as_row_count(n, dim), as_axis(axis, dim)
    check_flags(log=log)
    if not callable(density):
        raise ValueError(f"density must be callable, got {density!r}")

    def log_density(t: Array) -> Array:
        with np.errstate(divide="ignore"):
            return log_values("density", density, t) if log else np.log(_density_values(density, t))

    law = tabulate(log_density, dim)
    if not log:
        _check_underflow(density, law)
    return draw([law], n, pole, rng, progress)[0]


def log_values(name: str, log_density: Vectorised, t: Array) -> Array:
    """Checked like any other values, except that −inf is allowed."""
    if not callable(log_density):
        raise ValueError(f"{name} must be callable, got {log_density!r}")
    vanishes = np.zeros(0, dtype=bool)

    def finite(heights: Array) -> Array:
        nonlocal vanishes
        given = np.asarray(log_density(heights))
        vanishes = given == -np.inf
        return np.where(vanishes, 0, given) if np.any(vanishes) else given

    values = checked_call(name, finite, t, t.shape)
    return np.where(vanishes, -np.inf, values)


def _check_underflow(density: Vectorised, law: AngleLaw) -> None:
    """A true 0 is reached by a jump or a slope, and an underflow through the smallest floats."""
    values = as_array("the value of density", density(law.heights()))
    limits = np.finfo(values.dtype)
    # A constant factor may have been applied after the underflow.
    faint = values < limits.tiny / limits.eps * max(1, values.max())
    if values.min() < limits.tiny and law.has_mass(faint):
        raise ValueError(
            "density underflows where the mass lies, so the sample would be biased: pass its "
            "logarithm, with log=True"
        )


def _density_values(density: Vectorised, inputs: Array) -> Array:
    values = checked_call("density", density, inputs, (len(inputs),))
    if values.min() < 0:
        raise ValueError(f"density must not be negative, got {values.min():.6g}")
    return values
