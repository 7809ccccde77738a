"""Rejection rates at level 0.05, beside two fixed-kernel tests on the same draws."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits

import sepmetrics as sm

from .recovery import hidden_shape
from .report import Table

Array = NDArray[np.floating]
Pair = tuple[Array, Array]
Outcome = Callable[[Generator], list[bool]]
LEVEL, RESAMPLES = 0.05, 199
LEVEL_DRAWS, POWER_DRAWS = 1000, 100
TWO_SAMPLE = ("f1", "max_sliced", "f2", "sliced")
PEERS = ("Gaussian MMD", "energy")
FIT = ("f1", "f2")


def peer_pvalues(x: Array, y: Array, rng: Generator) -> list[float]:
    """MMD with the median-distance Gaussian kernel, and the energy test, on the raw columns."""
    distances = pdist(np.vstack([x, y]))
    full = squareform(distances)
    observed = np.repeat([1 / len(x), -1 / len(y)], [len(x), len(y)])
    contrasts = np.array([observed, *(rng.permutation(observed) for _ in range(RESAMPLES))])
    kernels = np.exp(-((full / np.median(distances)) ** 2) / 2), -full
    statistics = [(contrasts @ kernel * contrasts).sum(axis=1) for kernel in kernels]
    return [np.mean(values >= values[0]) for values in statistics]


def two_sample(draw: Callable[[Generator], Pair], rng: Generator) -> list[bool]:
    x, y = draw(rng)
    test = partial(sm.two_sample_test, x, y, n_resamples=RESAMPLES, rng=rng)
    pvalues = [test(metric=metric).pvalue for metric in TWO_SAMPLE] + peer_pvalues(x, y, rng)
    return [pvalue <= LEVEL for pvalue in pvalues]


def gaussians(rng: Generator) -> Pair:
    return rng.standard_normal((100, 10)), rng.standard_normal((100, 10))


def cauchy(rng: Generator) -> Pair:
    return rng.standard_cauchy((100, 10)), rng.standard_cauchy((100, 10))


@cache
def threes() -> Array:
    images, labels = load_digits(return_X_y=True)
    return images[labels == 3]


def digit_halves(rng: Generator) -> Pair:
    x, y = np.array_split(rng.permutation(threes()), 2)
    return x, y


def marked_digits(rng: Generator) -> Pair:
    x, y = digit_halves(rng)
    y[:, 0] += rng.choice([-4, 4], len(y))
    return x, y


def points_at_pixel_0(rng: Generator) -> list[bool]:
    test = partial(sm.two_sample_test, *marked_digits(rng), n_resamples=1, rng=rng)
    return [test(metric=metric).importance.argmax() == 0 for metric in TWO_SAMPLE[:2]]


def narrow_axis(rng: Generator) -> Pair:
    return sm.pairs.GaussianPair(100, axis=rng.standard_normal(100)).sample(600, rng=rng)


def two_bumps(rng: Generator) -> Pair:
    return hidden_shape(30, 2000, rng)[:2]


def small_shift(rng: Generator) -> Pair:
    return rng.standard_normal((200, 100)), rng.standard_normal((200, 100)) + 0.07


def goodness_of_fit(
    x: Array, score: Array, domain: str, rng: Generator, alpha: int = 1
) -> list[bool]:
    test = partial(sm.goodness_of_fit_test, x, score, domain=domain, n_resamples=RESAMPLES, rng=rng)
    return [test(metric=metric, activation=sm.Activation(alpha)).pvalue <= LEVEL for metric in FIT]


def on_sphere(degree: int, n: int, true_model: bool, rng: Generator) -> list[bool]:
    pair = sm.pairs.SteinPair(degree, 3, gamma=5)
    x = pair.sample(n, rng=rng)[true_model]
    return goodness_of_fit(x, pair.score(x), "sphere", rng)


def on_space(variance: float, n: int, rng: Generator) -> list[bool]:
    x = sm.pairs.GaussianPair(5, variance=variance).sample(n, rng=rng)[1]
    return goodness_of_fit(x, -x, "euclidean", rng)


def on_plane(alpha: int, n: int, rng: Generator) -> list[bool]:
    x = rng.standard_normal((n, 2))
    return goodness_of_fit(x, -x, "euclidean", rng, alpha)


def rates(
    columns: tuple[str, ...], draws: int, cases: list[tuple[str, Outcome, float, float, int]]
) -> bool:
    """Each case ends with the range that is its target, and how many columns are held to it."""
    table = Table(f"Case, {draws} draws", *columns, "Target")
    for name, outcome, low, high, held in cases:
        tasks = (delayed(outcome)(np.random.default_rng(seed)) for seed in range(draws))
        cells = [
            table.judged(
                f"{rate:.{3 if draws > 100 else 2}f}", index >= held or low <= rate <= high
            )
            for index, rate in enumerate(np.mean(Parallel(-1)(tasks), axis=0))
        ]
        target = f"≥ {low} for {', '.join(columns[:held])}" if low else f"≤ {high}"
        table.row(name, *cells, target if held else "")
    return table.all_met


def level(draws: int = LEVEL_DRAWS) -> bool:
    samples = {
        "Gaussian, n = 100, d = 10": gaussians,
        "Cauchy, n = 100, d = 10": cauchy,
        "shuffled halves of the digit 3": digit_halves,
    }
    models = {
        "SteinPair(3, 3, gamma=5), n = 300": partial(on_sphere, 3, 300, True),
        "Gaussian in R⁵, n = 300": partial(on_space, 1, 300),
    }
    pairs = [(name, partial(two_sample, draw), 0, 0.07, 4) for name, draw in samples.items()]
    fits = [(name, outcome, 0, 0.08, 2) for name, outcome in models.items()]
    # Where the bootstrap alone is too liberal.
    fits += [
        (f"Gaussian in R², α = {alpha}, n = {n}", partial(on_plane, alpha, n), 0, 0.08, 2)
        for alpha, n in ((1, 40), (3, 100))
    ]
    return rates(FIT, draws, fits) & rates(TWO_SAMPLE + PEERS, draws, pairs)


def power() -> bool:
    pairs = [
        ("GaussianPair(100), n = 600", partial(two_sample, narrow_axis), 0.9, 1, 2),
        ("the digit 3, ±4 on pixel 0", partial(two_sample, marked_digits), 0.85, 1, 2),
        ("two bumps along an axis of 30, n = 2000", partial(two_sample, two_bumps), 0.9, 1, 2),
        ("0.07 added to all of d = 100, n = 200", partial(two_sample, small_shift), 0, 1, 0),
    ]
    directions = [("the digit 3: pixel 0 is the most important", points_at_pixel_0, 0.85, 1, 2)]
    fits = [
        ("uniform against SteinPair(3, 3, gamma=5)", partial(on_sphere, 3, 2000, False), 0.9, 1, 2),
        ("uniform against SteinPair(4, 3, gamma=5)", partial(on_sphere, 4, 2000, False), 0.9, 1, 1),
        ("Gaussian in R⁵, one variance doubled", partial(on_space, 2, 2000), 0.9, 1, 2),
    ]
    tables = (TWO_SAMPLE + PEERS, pairs), (TWO_SAMPLE[:2], directions), (FIT, fits)
    met = [rates(columns, POWER_DRAWS, cases) for columns, cases in tables]
    return all(met)
