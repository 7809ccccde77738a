"""How often the search finds a difference along an axis that it is never shown."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.stats import ortho_group

import sepmetrics as sm

from .report import Table

Array = NDArray[np.floating]
DRAWS, NEEDED, RUGGED_DRAWS = 10, 9, 200


def legendre(degree: int, dim: int, n: int, rng: Generator) -> float:
    pair = sm.pairs.LegendrePair(degree, dim, axis=rng.standard_normal(dim))
    return sm.f1_ipm(*pair.sample(n, rng=rng), bias=pair.bias, rng=rng).value / pair.f1_ipm()


def gaussian(metric: str, dim: int, n: int, rng: Generator) -> float:
    pair = sm.pairs.GaussianPair(dim, axis=rng.standard_normal(dim))
    return getattr(sm, metric)(*pair.sample(n, rng=rng), rng=rng).value / getattr(pair, metric)()


def hidden_shape(
    dim: int, n: int, rng: Generator, uniform: bool = False
) -> tuple[Array, Array, Array]:
    """x, y and an axis along which y has two bumps, or is uniform. Both have covariance I."""
    axis = sm.sphere.sample_uniform(1, dim, rng=rng)[0]
    x, y = rng.standard_normal((2, n, dim))
    along = 0.95 * rng.choice([-1, 1], n) + np.sqrt(1 - 0.95**2) * rng.standard_normal(n)
    along = rng.uniform(-(3**0.5), 3**0.5, n) if uniform else along
    return x, y + np.outer(along - y @ axis, axis), axis


def shape(metric: str, rng: Generator) -> float:
    x, y, axis = hidden_shape(10, 10_000, rng)
    normal = getattr(sm, metric)(x, y, rng=rng).direction[: len(axis)]
    return abs(normal @ axis) / np.linalg.norm(normal)


def pursuit(metric: str, dim: int, n: int, uniform: bool, rng: Generator) -> float:
    x, y, axis = hidden_shape(dim, n, rng, uniform)
    kinks = [np.append(side * axis, b) for side in (1, -1) for b in np.linspace(-3, 3, 61)]
    function = partial(getattr(sm, metric), x, y)
    return function(rng=rng).value / function(directions=kinks if metric == F1 else axis).value


def rugged(seed: int) -> tuple[float, float]:
    """The two discontinuous searches over a dense grid, on skewed, discrete or multimodal rows."""
    rng = np.random.default_rng(seed)
    n, dim = rng.choice([50, 100, 300, 600]), 2 + seed % 2
    laws = (
        lambda: rng.lognormal(0, rng.uniform(0.5, 1), (n, dim)),
        lambda: rng.poisson(rng.uniform(1, 4, dim), (n, dim)),
        lambda: rng.normal(rng.normal(0, 3, (4, dim))[rng.integers(4, size=n)], 0.5),
    )
    x, y, grid = laws[seed % 3](), laws[seed % 3](), rng.standard_normal((50_000, dim + 1))
    step = partial(sm.f1_ipm, x, y, activation=sm.Activation(0))
    relu = partial(sm.f1_stein, x, (x.mean(axis=0) - x) / x.var(axis=0), domain="euclidean")
    return tuple(f(rng=rng).value / f(directions=grid).value for f in (step, relu))


def plane(rng: Generator) -> float:
    """The cosine of the larger principal angle to a plane in which y has variance 0.1."""
    basis = np.linalg.qr(rng.standard_normal((20, 2)))[0]
    x, y = rng.standard_normal((2, 1000, 20))
    y += (np.sqrt(0.1) - 1) * y @ basis @ basis.T
    found = sm.max_sliced_wasserstein(x, y, subspace_dim=2, rng=rng).direction
    return np.linalg.svd(found @ basis, compute_uv=False).min()


def rotated_f1_stein(pair: sm.pairs.SteinPair, axis: Array) -> float:
    """The exact value about another axis. It differs, as each coordinate has its own supremum.

    That of the field K L θ + B ∇L lies in the plane of the coordinate and the axis.
    """
    k, d = pair.degree, pair.dim
    angles, circle = np.linspace(0, 2 * np.pi, 10_000), np.zeros((10_000, d))
    circle[:, 0], circle[:, -1] = np.sin(angles), np.cos(angles)
    field = k * (k + d - 2) * sm.sphere.legendre_harmonic(k, circle)[:, None] * circle
    field += d * sm.sphere.legendre_harmonic_gradient(k, circle)

    def size(cosines: Array) -> float:
        components = field[:, [0, -1]] @ [np.sqrt(1 - cosines**2), cosines]
        return np.linalg.norm(np.abs(components).max(axis=0))

    return pair.f1_stein() * size(axis) / size(pair.axis)


def stein(rng: Generator) -> float:
    pair, rotation = sm.pairs.SteinPair(3, 4, gamma=20), ortho_group.rvs(4, random_state=rng)
    x, _ = pair.sample(50_000, rng=rng)
    found = sm.f1_stein(x @ rotation, pair.score(x) @ rotation, domain="sphere", rng=rng)
    return found.value / rotated_f1_stein(pair, pair.axis @ rotation)


F1, MAX_SLICED = "f1_ipm", "max_sliced_wasserstein"
RATIO, COSINE, AXIS = "value / exact", "cosine", "value / on the axis"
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
    *(
        (
            f"`{name}`, {law}, d = {dim}, n = {n}",
            AXIS,
            0.05,
            partial(pursuit, name, dim, n, law == "uniform"),
        )
        for name in (MAX_SLICED, F1)
        for law, dim, n in (
            ("two bumps", 20, 1000),
            ("two bumps", 30, 2000),
            ("two bumps", 60, 6000),
            ("uniform", 30, 4000),
        )
    ),
    ("`subspace_dim=2`, a plane in R²⁰, n = 1000", COSINE, 0.05, plane),
    ("`f1_stein`, SteinPair(3, 4, gamma=20), n = 5·10⁴", RATIO, 0.1, stein),
]


def run() -> bool:
    table = Table("Case", "Measure", "Range", "Allowed", f"Draws of {DRAWS}", "Seconds a draw")
    for name, measure, limit, draw in CASES:
        started = time.perf_counter()
        results = np.array([draw(np.random.default_rng(seed)) for seed in range(DRAWS)])
        hits = np.count_nonzero((np.abs(results - 1) if measure == RATIO else 1 - results) <= limit)
        table.row(
            name,
            measure,
            f"{results.min():.3f} to {results.max():.3f}",
            f"1 ± {limit}" if measure == RATIO else f"above {1 - limit}",
            table.judged(str(hits), hits >= NEEDED),
            f"{(time.perf_counter() - started) / DRAWS:.1f}",
        )
    misses = Table(f"Search, {RUGGED_DRAWS} draws", "Over 5% below the grid", "Target")
    shares = np.mean(np.less(Parallel(-1)(map(delayed(rugged), range(RUGGED_DRAWS))), 0.95), axis=0)
    for name, share in zip(("`f1_ipm`, α = 0", "`f1_stein`, ReLU"), shares, strict=True):
        misses.row(name, misses.judged(f"{share:.3f}", share < 0.03), "< 0.03")
    return table.all_met and misses.all_met
