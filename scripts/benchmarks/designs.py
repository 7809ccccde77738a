"""The level and power of `compare` in each design, on repeated rows, and on series."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

import sepmetrics as sm

from .compare import rejects
from .power import LEVEL_DRAWS, POWER_DRAWS, RESAMPLES, rates
from .problems import Array

DEPENDENT_DRAWS = 400


def series(rho: float, n: int, dim: int, rng: Generator, shift: float = 0.0) -> tuple[Array, Array]:
    """Two halves of one stationary series."""
    noise = rng.standard_normal((2 * n + 500, dim))
    rows = lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=0)[500:]
    return rows[:n], rows[n:] + shift * np.eye(dim)[0]


def covariates(count: int, noise: float, n: int, rng: Generator, drift: float = 0.0) -> Array:
    """They are 0.7 higher in y. The last two columns follow them, one of them along a curve."""
    given = rng.standard_normal((2, n, count)) + np.array([0, 0.7])[:, None, None]
    total = given.sum(axis=2, keepdims=True) / np.sqrt(count)
    others = np.concatenate([total, np.sin(2 * total) + given[..., :1] ** 2 / 2], axis=2)
    others += noise * rng.standard_normal((2, n, 2))
    others[1, :, 0] += drift
    return np.concatenate([given, others], axis=2)


def categories(n: int, rng: Generator) -> Array:
    kinds = np.array([rng.choice(4, n, p=shares) for shares in ([0.25] * 4, [0.1, 0.1, 0.2, 0.6])])
    return np.dstack([kinds, kinds + rng.standard_normal((2, n)), rng.exponential(1 + kinds)])


def shops(n: int, rng: Generator) -> Array:
    """Each of 40 shops has few rows, so that a stratum could span most of the ages."""
    return np.dstack([rng.integers(40, size=(2, n)), covariates(1, 0.3, n, rng)])


def clustered(groups: Array, noise: float, rng: Generator) -> Array:
    effects = rng.standard_normal((groups.max() + 1, 3))[groups]
    return effects + noise * rng.standard_normal(effects.shape)


def repeated(how: str, n: int, dim: int, rng: Generator, zeros: float = 0.0) -> list[Array]:
    """Two samples of one law, whose rows are then copied. A share of them may be all `zeros`."""
    samples = rng.standard_normal((2, n, dim)) * (rng.random((2, n, 1)) >= zeros)
    copies = {
        "tenth": lambda: 1 + (rng.random(n) < 0.1),
        "bootstrap": lambda: rng.multinomial(n, np.full(n, 1 / n)),
        "join": lambda: rng.geometric(0.3, n),
        "long join": lambda: np.minimum(rng.zipf(2, n), 200),
    }[how]
    return [np.repeat(own, copies(), axis=0) for own in samples]


def repeated_pairs(n: int, rng: Generator) -> Array:
    return (rng.standard_normal((n, 3)) + rng.standard_normal((2, n, 3)))[
        :, rng.integers(n, size=n)
    ]


def fares(n: int, rng: Generator) -> Array:
    """Two related columns on grids, whose rows sometimes meet by chance."""
    miles = rng.lognormal(0.5, 0.8, (2, n)).round(2)
    return np.stack([miles, np.round(5 + 5 * miles + rng.normal(0, 2, (2, n))) / 2], axis=-1)


def bootstrapped_fares(n: int, rng: Generator) -> list[Array]:
    return [own[rng.integers(n, size=n)] for own in fares(n, rng)]


def blames_the_fare(n: int, rng: Generator) -> list[bool]:
    x, y = fares(n, rng)
    y[:, 0] = y[:, 0].round()
    return [sm.compare(x, y, n_resamples=39, rng=rng).column_pvalues[1] <= 0.05]


def runs(length: int, values: int, n: int, rng: Generator) -> Array:
    """The first column keeps its value for `length` rows on average."""
    rows = rng.standard_normal((2, n, 3))
    run = np.cumsum(rng.random(2 * n) < 1 / length).reshape(2, n)
    rows[..., 0] = rng.integers(values, size=2 * n + 1)[run]
    return rows


def one_slow_column(n: int, rng: Generator) -> Array:
    rows = rng.standard_normal((2, n, 70))
    rows[..., 66:67] = series(0.95, n, 1, rng)
    return rows


def related(n: int, sort: bool, rng: Generator) -> list[Array]:
    """The last column is 0.25 higher in y. The other two have a correlation of 0.9."""
    samples = rng.standard_normal((2, n, 3)) @ np.array([[1, 0.9, 0], [0, 0.44, 0], [0, 0, 1]])
    samples[1, :, 2] += 0.25
    return [own[np.argsort(own[:, 0])] if sort else own for own in samples]


def counts(n: int, rng: Generator) -> Array:
    return rng.poisson(np.array([1, 1.15])[:, None, None], (2, n, 4))


def _sized(x_sizes: Any, y_sizes: Any) -> Callable[..., list[bool]]:
    sizes = np.append(x_sizes, y_sizes)
    groups, n_x = np.repeat(np.arange(len(sizes)), sizes), np.sum(x_sizes)
    return partial(
        rejects,
        lambda rng: np.split(clustered(groups, 0.5, rng), [n_x]),
        x_groups=groups[:n_x],
        y_groups=groups[n_x:],
    )


def _unless_refused(draw: Callable[..., Any], rng: Generator, **options: Any) -> list[bool]:
    """Rows that `given` cannot match count as not rejected."""
    try:
        return rejects(draw, rng, **options)
    except ValueError as error:
        if not str(error).startswith("given cannot match"):
            raise
        return [False]


def _case(draw: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[..., list[bool]]:
    return partial(_unless_refused, partial(draw, *arguments), **options)


def _large() -> dict[str, Any]:
    pairs, both = np.array([np.arange(1600)] * 2), np.array([np.arange(850) // 5] * 2)
    apart = np.arange(3400).reshape(2, -1) // 2
    return {
        "850 and 1250 rows of counts; d = 3": partial(
            rejects, lambda rng: np.split(rng.poisson(2, (2100, 3)), [850])
        ),
        "1600 pairs that are equal to 10⁻⁶": _case(clustered, pairs, 1e-6, paired=True),
        "170 subjects on both sides": _case(
            clustered, both, 0.5, x_groups=both[0], y_groups=both[1]
        ),
        "850 subjects a side, 2 rows each": _case(
            clustered, apart, 0.5, x_groups=apart[0], y_groups=apart[1]
        ),
    }


LEVELS = _large() | {
    "given a category; n = 300": _case(categories, 300, given=[0], categorical=[0]),
    "given one number and 40 categories; n = 300": _case(shops, 300, given=[0, 1], categorical=[0]),
    "given one number, noise 0.03; n = 300": _case(covariates, 1, 0.03, 300, given=[0]),
    "given two numbers, noise 0.3; n = 300": _case(covariates, 2, 0.3, 300, given=[0, 1]),
    "given two numbers, noise 0.03; n = 300": _case(covariates, 2, 0.03, 300, given=[0, 1]),
    "ordered, ρ = 0.8; d = 2, n = 1000": _case(series, 0.8, 1000, 2, ordered=True),
    "ordered, ρ = 0.95; d = 2, n = 3000": _case(series, 0.95, 3000, 2, ordered=True),
}
# What the default does with rows that are not independent.
DEPENDENT = {
    **{
        f"a series, ρ = {rho}; d = 3, n = {n}": _case(series, rho, n, 3)
        for n in (300, 1000)
        for rho in (0.2, 0.3, 0.5, 0.8, 0.9, 0.95)
    },
    "a category in runs of 8; n = 400": _case(runs, 8, 6, 400, categorical=[0]),
    "a flag in runs of 20; n = 400": _case(runs, 20, 2, 400),
    "ρ = 0.95 in one column of 70; n = 400": _case(one_slow_column, 400),
    "a tenth of the rows twice; d = 4, n = 200": _case(repeated, "tenth", 200, 4),
    "both bootstrapped; d = 4, n = 200": _case(repeated, "bootstrap", 200, 4),
    "both bootstrapped; d = 1, n = 50": _case(repeated, "bootstrap", 50, 1),
    "both bootstrapped, a third of the rows 0": partial(
        rejects, partial(repeated, "bootstrap", 200, 4, zeros=1 / 3)
    ),
    "joined to 3 rows each on average; n = 100": _case(repeated, "join", 100, 4),
    "joined to 1 to 200 rows each; n = 100": _case(repeated, "long join", 100, 4),
    "related columns on grids, bootstrapped; n = 500": _case(bootstrapped_fares, 500),
    "the unchanged one of those, when the other is rounded": partial(blames_the_fare, 500),
    "200 bootstrapped pairs": _case(repeated_pairs, 200, paired=True),
    "12 subjects of 20 rows, and 40 of 2": _sized([20] * 12, [2] * 40),
    "subjects of 1 to 30 rows, and of 1 to 6": _sized(np.arange(1, 31), 1 + np.arange(48) % 6),
}
POWERS = {
    "a shift of 0.25; d = 3, n = 300": _case(related, 300, False),
    "the same, with the rows sorted by another column": _case(related, 300, True),
    "four columns of counts, with means of 1 and 1.15; n = 300": _case(counts, 300),
    "given one number, a drift of half the noise; n = 300": partial(
        _unless_refused, partial(covariates, 1, 0.3, 300, drift=0.15), given=[0]
    ),
    "given two numbers, the same": partial(
        _unless_refused, partial(covariates, 2, 0.3, 300, drift=0.15), given=[0, 1]
    ),
    "ordered, ρ = 0.8, a shift of 0.5; d = 2, n = 2000": partial(
        rejects, partial(series, 0.8, 2000, 2, shift=0.5), ordered=True
    ),
}


def run(draws: int = LEVEL_DRAWS) -> bool:
    powers = [
        (name, partial(outcome, n_resamples=RESAMPLES), 0, 1, 0) for name, outcome in POWERS.items()
    ]
    levels, dependent = (
        [(name, outcome, 0, 0.07, 1) for name, outcome in cases.items()]
        for cases in (LEVELS, DEPENDENT)
    )
    tables = (POWER_DRAWS, powers), (draws, levels), (min(draws, DEPENDENT_DRAWS), dependent)
    met = [rates(("`compare`",), count, cases) for count, cases in tables]
    return all(met)
