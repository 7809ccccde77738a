"""How often the search finds a difference along an axis that it is never shown."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.stats import ortho_group

import sepmetrics as sm

from .report import Table

DRAWS, NEEDED = 10, 9


def legendre(degree: int, dim: int, n: int, rng: Generator) -> float:
    pair = sm.pairs.LegendrePair(degree, dim, axis=rng.standard_normal(dim))
    return sm.f1_ipm(*pair.sample(n, rng=rng), bias=pair.bias, rng=rng).value / pair.f1_ipm()


def gaussian(metric: str, dim: int, n: int, rng: Generator) -> float:
    pair = sm.pairs.GaussianPair(dim, axis=rng.standard_normal(dim))
    return getattr(sm, metric)(*pair.sample(n, rng=rng), rng=rng).value / getattr(pair, metric)()


def shape(metric: str, rng: Generator) -> float:
    """A Gaussian against two bumps of the same mean and variance."""
    n, dim = 10_000, 10
    axis = sm.sphere.sample_uniform(1, dim, rng=rng)[0]
    x, y = rng.standard_normal((2, n, dim))
    bumps = 0.95 * rng.choice([-1, 1], n) + np.sqrt(1 - 0.95**2) * rng.standard_normal(n)
    y += np.outer(bumps - y @ axis, axis)
    normal = getattr(sm, metric)(x, y, rng=rng).direction[:dim]
    return abs(normal @ axis) / np.linalg.norm(normal)


def plane(rng: Generator) -> float:
    """The cosine of the larger principal angle to a plane in which y has variance 0.1."""
    basis = np.linalg.qr(rng.standard_normal((20, 2)))[0]
    x, y = rng.standard_normal((2, 1000, 20))
    y += (np.sqrt(0.1) - 1) * y @ basis @ basis.T
    found = sm.max_sliced_wasserstein(x, y, subspace_dim=2, rng=rng).direction
    return np.linalg.svd(found @ basis, compute_uv=False).min()


def rotated_f1_stein(pair: sm.pairs.SteinPair, axis: NDArray[np.floating]) -> float:
    """The exact value about another axis. It differs, as each coordinate has its own supremum.

    That of the field K L θ + B ∇L lies in the plane of the coordinate and the axis.
    """
    k, d = pair.degree, pair.dim
    angles, circle = np.linspace(0, 2 * np.pi, 10_000), np.zeros((10_000, d))
    circle[:, 0], circle[:, -1] = np.sin(angles), np.cos(angles)
    field = k * (k + d - 2) * sm.sphere.legendre_harmonic(k, circle)[:, None] * circle
    field += d * sm.sphere.legendre_harmonic_gradient(k, circle)

    def size(cosines: NDArray[np.floating]) -> float:
        components = field[:, [0, -1]] @ [np.sqrt(1 - cosines**2), cosines]
        return np.linalg.norm(np.abs(components).max(axis=0))

    return pair.f1_stein() * size(axis) / size(pair.axis)


def stein(rng: Generator) -> float:
    pair, rotation = sm.pairs.SteinPair(3, 4, gamma=20), ortho_group.rvs(4, random_state=rng)
    x, _ = pair.sample(50_000, rng=rng)
    found = sm.f1_stein(x @ rotation, pair.score(x) @ rotation, domain="sphere", rng=rng)
    return found.value / rotated_f1_stein(pair, pair.axis @ rotation)


F1, MAX_SLICED = "f1_ipm", "max_sliced_wasserstein"
RATIO, COSINE = "value / exact", "cosine"
# The case, what is measured, how far from 1 it may be, and one draw.
CASES: list[tuple[str, str, float, Callable[[Generator], float]]] = [
    (f"`{F1}`, LegendrePair(6, 16), n = 5·10⁴", RATIO, 0.1, partial(legendre, 6, 16, 50_000)),
    (f"`{F1}`, LegendrePair(4, 30), n = 10⁵", RATIO, 0.1, partial(legendre, 4, 30, 100_000)),
    *(
        (f"`{name}`, GaussianPair({dim}), n = {n:,}", RATIO, limit, partial(gaussian, name, dim, n))
        for name, limit in ((MAX_SLICED, 0.06), (F1, 0.12))
        for dim, n in ((100, 5000), (1000, 50_000))
    ),
    *(
        (f"`{name}`, two moments equal, d = 10, n = 10⁴", COSINE, 0.02, partial(shape, name))
        for name in (MAX_SLICED, F1)
    ),
    ("`subspace_dim=2`, a plane in R²⁰, n = 1000", COSINE, 0.05, plane),
    ("`f1_stein`, SteinPair(3, 4, gamma=20), n = 5·10⁴", RATIO, 0.1, stein),
]


def run() -> bool:
    table = Table("Case", "Measure", "Range", "Allowed", f"Draws of {DRAWS}", "Seconds a draw")
    for name, measure, limit, draw in CASES:
        started = time.perf_counter()
        results = np.array([draw(np.random.default_rng(seed)) for seed in range(DRAWS)])
        hits = np.count_nonzero(np.abs(results - 1) <= limit)
        table.row(
            name,
            measure,
            f"{results.min():.3f} to {results.max():.3f}",
            f"1 ± {limit}" if measure == RATIO else f"above {1 - limit}",
            table.judged(str(hits), hits >= NEEDED),
            f"{(time.perf_counter() - started) / DRAWS:.1f}",
        )
    return table.all_met
