"""The level and power of `check_fit`."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

import sepmetrics as sm

from .power import LEVEL, LEVEL_DRAWS, POWER_DRAWS, RESAMPLES, rates
from .problems import Array, Pair


def autoregressive(rng: Generator, shape: tuple[int, int, int], rho: float) -> Array:
    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise, axis=1)


def standard(x: Array) -> Pair:
    return x, -x


def gamma(shape: float, n: int, rng: Generator) -> Pair:
    x = rng.gamma(shape, 5, n)
    return x, 4 / x - 1 / 5


def metropolis(rng: Generator) -> Pair:
    """Four chains on three independent logistic laws."""
    state, steps = rng.logistic(size=(4, 3)), rng.normal(0, 2.2, (1000, 4, 3))
    density, draws = -2 * np.log(np.cosh(state / 2)).sum(axis=1), []
    for step, threshold in zip(steps, rng.exponential(size=(1000, 4)), strict=True):
        proposed = -2 * np.log(np.cosh((state + step) / 2)).sum(axis=1)
        moves = density - proposed < threshold
        state, density = state + step * moves[:, None], np.where(moves, proposed, density)
        draws.append(state)
    x = np.stack(draws, axis=1)
    return x, -np.tanh(x / 2)


def sphere(n: int, true_model: bool, rng: Generator) -> Pair:
    pair = sm.pairs.SteinPair(4, 3, gamma=5)
    x = pair.sample(n, rng=rng)[true_model]
    return x, pair.score(x)


def beside_a_correlation(rng: Generator) -> Pair:
    covariance = np.array([[1, 0.9999, 0], [0.9999, 1, 0], [0, 0, 1]])
    x = rng.multivariate_normal([0, 0, 0.15], covariance, 1000)
    return x, -x @ np.linalg.inv(covariance)


def langevin(rng: Generator) -> Pair:
    """On a Gaussian an unadjusted step h is an AR(1) chain, too wide by (1 − h / 2σ²)^−½."""
    step, deviations = 0.09, np.array([1, 1, 0.384, 1, 1])
    rates = step / deviations**2
    x = np.concatenate([autoregressive(rng, (4, 2000, 1), 1 - rate) for rate in rates], axis=2)
    x *= deviations / np.sqrt(1 - rates / 2)
    return x, -x / deviations**2


def rejects(
    draw: Callable[[Generator], Pair], rng: Generator, domain: str = "euclidean"
) -> list[bool]:
    """Whether the test rejects, and whether it refuses the draws as too few."""
    try:
        report = sm.check_fit(*draw(rng), domain=domain, n_resamples=RESAMPLES, rng=rng)
    except ValueError as error:
        if "too short" not in str(error):
            raise
        return [False, True]
    return [report.pvalue <= LEVEL, False]


def blames_the_wide_one(rng: Generator) -> list[bool]:
    findings = sm.check_fit(
        *langevin(rng), domain="euclidean", n_resamples=RESAMPLES, rng=rng
    ).findings
    return [bool(findings) and findings[0].importance.argmax() == 2, False]


def run(level_draws: int = LEVEL_DRAWS) -> bool:
    correct = {
        "independent; d = 3, n = 40": lambda r: standard(r.normal(size=(40, 3))),
        "independent; d = 3, n = 300": lambda r: standard(r.normal(size=(300, 3))),
        "Gamma(5, 5); n = 500": partial(gamma, 5, 500),
        "AR(1), ρ = 0.9; d = 3, one chain of 2000": lambda r: standard(
            autoregressive(r, (1, 2000, 3), 0.9)
        ),
        "AR(1), ρ = 0.99; d = 2, 4 chains of 6000": lambda r: standard(
            autoregressive(r, (4, 6000, 2), 0.99)
        ),
        "Metropolis on logistic laws; d = 3, 4 chains of 1000": metropolis,
    }
    wrong = {
        "a shift of 0.15 beside a correlation of 0.9999; d = 3, n = 1000": beside_a_correlation,
        "Laplace for N(0, I); d = 15, n = 1000": lambda r: standard(
            r.laplace(0, 0.5**0.5, (1000, 15))
        ),
        "one variance of 0.3; d = 100, n = 1000": lambda r: standard(
            sm.pairs.GaussianPair(100, variance=0.3).sample(1000, rng=r)[1]
        ),
        "one deviation 20% too large; d = 5, 4 chains of 2000, τ = 22": lambda r: standard(
            autoregressive(r, (4, 2000, 5), 0.913) * [1, 1, 1.2, 1, 1]
        ),
    }
    on_sphere = partial(rejects, domain="sphere")
    levels = [(name, partial(rejects, draw), 0, 0.07, 1) for name, draw in correct.items()]
    levels.append(
        (
            "SteinPair(4, 3, gamma=5); n = 300",
            partial(on_sphere, partial(sphere, 300, True)),
            0,
            0.07,
            1,
        )
    )
    powers = [(name, partial(rejects, draw), 0.95, 1, 1) for name, draw in wrong.items()]
    powers += [
        (
            "Gamma(5.3, 5) for Gamma(5, 5); n = 500",
            partial(rejects, partial(gamma, 5.3, 500)),
            0.75,
            1,
            1,
        ),
        (
            "unadjusted Langevin, one deviation 20% too large: named first",
            blames_the_wide_one,
            0.9,
            1,
            1,
        ),
        (
            "uniform for SteinPair(4, 3, gamma=5); n = 2000",
            partial(on_sphere, partial(sphere, 2000, False)),
            0.9,
            1,
            1,
        ),
    ]
    return rates(("`check_fit`", "Refused"), level_draws, levels) & rates(
        ("`check_fit`", "Refused"), POWER_DRAWS, powers
    )
