"""Pairs of samples that differ, for measuring power. Each is drawn from a Generator."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

import sepmetrics as sm

from .recovery import hidden_shape

Array = NDArray[np.floating]
Pair = tuple[Array, Array]
Problem = Callable[[Generator], Pair]


def normal(rng: Generator, n: int, dim: int) -> Pair:
    return rng.standard_normal((n, dim)), rng.standard_normal((n, dim))


def axis(rng: Generator, dim: int) -> Array:
    return sm.sphere.sample_uniform(1, dim, rng=rng)[0]


def shifted(n: int, shift: Array) -> Problem:
    return lambda rng: (rng.normal(size=(n, len(shift))), rng.normal(shift, size=(n, len(shift))))


def wider_mode(rng: Generator) -> Pair:
    x, y = normal(rng, 500, 2)
    x_corners, y_corners = rng.choice([-20, 20], (2, 500, 2))
    y[(y_corners < 0).all(axis=1)] *= 1.6
    return x + x_corners, y + y_corners


def ripples(dim: int, height: float) -> Problem:
    """Each half of each side holds a smooth bump and a dip, with a random sign in each cell."""

    def draw(rng: Generator) -> Pair:
        signs, proposals = rng.choice([-1, 1], 2**dim), rng.random((4000, dim))
        quarters, within = np.divmod(4 * proposals, 1)
        bumps = (-1) ** quarters * np.exp(1 - 1 / (4 * within * (1 - within)))
        cells = (quarters // 2 @ 2 ** np.arange(dim)).astype(int)
        density = 1 + height * signs[cells] * bumps.prod(axis=1)
        return rng.random((500, dim)), proposals[rng.uniform(0, 2, 4000) < density][:500]

    return draw


def tilted_modes(rng: Generator) -> Pair:
    x, y = normal(rng, 180, 2)
    x_modes, y_modes = rng.integers(9, size=(2, 180))
    rho = np.array([-20, -22, -24, -26, 0, 20, 22, 24, 26])[y_modes] / 30
    y[:, 1] = rho * y[:, 0] + np.sqrt(1 - rho**2) * y[:, 1]
    return tuple(
        np.column_stack(np.divmod(modes, 3)) + 0.03**0.5 * noise
        for modes, noise in ((x_modes, x), (y_modes, y))
    )


def opposite_correlations(rng: Generator) -> Pair:
    x, y = normal(rng, 700, 10)
    x_modes, y_modes = rng.choice([-0.5, 0.5], (2, 700, 1))
    y[:, 1:2] = np.sqrt(0.75) * y[:, 1:2] - y_modes * y[:, :1]
    return x + x_modes / 2, y + y_modes / 2


def copied_columns(rng: Generator) -> Pair:
    x, y = normal(rng, 100, 1000)
    y[:, :5] = np.sqrt(3) * y[:, :1]
    return x, y


def rare_group(rng: Generator) -> Pair:
    x, y = normal(rng, 500, 30)
    return x, y + np.outer(rng.binomial(1, 0.04, 500), 4 * axis(rng, 30))


def all_wider(rng: Generator) -> Pair:
    return rng.normal(size=(100, 200)), rng.normal(0, 1.02, (100, 200))


def mixed_signs(rng: Generator) -> Pair:
    return shifted(200, rng.choice([-0.06, 0.06], 100))(rng)


def sparse_counts(rng: Generator) -> Pair:
    rates = rng.gamma(1, 1, 60)
    return rng.poisson(rates, (150, 60)), rng.poisson(
        rates * np.repeat([1.25, 1], [8, 52]), (150, 60)
    )


def tail_dependence(rng: Generator) -> Pair:
    x, y = normal(rng, 300, 6)
    x_mixing, y_mixing = rng.chisquare(5, (300, 6)), rng.chisquare(5, (300, 1))
    return x / np.sqrt(x_mixing), y / np.sqrt(y_mixing)


def gap_in_a_spiral(rng: Generator) -> Pair:
    x, y = rng.uniform(1, 4, (2, 500))
    y = y[np.abs(y - 2.5) > 0.05]
    embedding = rng.standard_normal((2, 8))
    return tuple(
        np.column_stack([t * np.cos(5 * t), t * np.sin(5 * t)]) @ embedding
        + rng.normal(0, 0.1, (len(t), 8))
        for t in (x, y)
    )


def checkerboard(rng: Generator) -> Pair:
    x, y = rng.random((400, 10)), rng.random((2000, 10))
    dark = np.floor(4 * y[:, :2]).sum(axis=1) % 2
    return x, y[rng.random(2000) < 1 - 0.6 * dark][:400]


def rounded_column(rng: Generator) -> Pair:
    x, y = normal(rng, 200, 8)
    y[:, 0] = np.round(2 * y[:, 0]) / 2
    return x, y


def perturbed_network(rng: Generator) -> Pair:
    hidden, weights = rng.standard_normal((4, 32)), rng.standard_normal((32, 20))
    changed = weights + 0.03 * rng.standard_normal(weights.shape)
    return tuple(
        np.maximum(latent @ hidden, 0) @ w + 2 * rng.standard_normal((200, 20))
        for latent, w in zip(normal(rng, 200, 4), (weights, changed), strict=True)
    )


# The families and their weights were chosen with these in view.
TUNED: dict[str, Problem] = {
    "four modes, one 1.6 times wider; d = 2, n = 500": wider_mode,
    "ripples on a line; n = 500": ripples(1, 0.3),
    "ripples on a square; n = 500": ripples(2, 0.6),
    "nine modes, tilted; d = 2, n = 180": tilted_modes,
    "two overlapping modes, opposite correlations; d = 10, n = 700": opposite_correlations,
    "0.06 added to every column; d = 100, n = 200": shifted(200, np.full(100, 0.06)),
    "the same with random signs": mixed_signs,
    "GaussianPair(100); n = 200": lambda rng: sm.pairs.GaussianPair(
        100, axis=axis(rng, 100)
    ).sample(200, rng=rng),
    "LegendrePair(4, 10); n = 300": lambda rng: sm.pairs.LegendrePair(
        4, 10, axis=axis(rng, 10)
    ).sample(300, rng=rng),
    "0.6 added to two columns; d = 500, n = 100": shifted(100, np.repeat([0.6, 0], [2, 498])),
    "five columns are one, and wider; d = 1000, n = 100": copied_columns,
    "4% of the rows moved by 4; d = 30, n = 500": rare_group,
    "two bumps along a hidden axis; d = 15, n = 500": lambda rng: hidden_shape(15, 500, rng)[:2],
    "every column 2% wider; d = 200, n = 100": all_wider,
}
# These were written afterwards, and nothing was changed for them.
UNSEEN: dict[str, Problem] = {
    "eight Poisson rates up by a quarter; d = 60, n = 150": sparse_counts,
    "the same margins, with tail dependence; d = 6, n = 300": tail_dependence,
    "a gap of 3% in a spiral; d = 8, n = 500": gap_in_a_spiral,
    "a faint 4 × 4 checkerboard in two columns; d = 10, n = 400": checkerboard,
    "one column rounded to halves; d = 8, n = 200": rounded_column,
    "a generator's last layer perturbed by 3%; d = 20, n = 200": perturbed_network,
}
