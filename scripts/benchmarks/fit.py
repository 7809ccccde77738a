"""The level and power of `check_fit`."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

import sepmetrics as sm

from . import fit_problems as problems
from .fit_problems import Arguments, autoregressive, standard
from .power import FIT, LEVEL, LEVEL_DRAWS, POWER_DRAWS, RESAMPLES, rates

Problem = Callable[[Generator], Arguments]

CORRECT: dict[str, Problem] = {
    "independent; d = 3, n = 40": lambda r: standard(r.normal(size=(40, 3))),
    "independent; d = 20, n = 300": lambda r: standard(r.normal(size=(300, 20))),
    "independent; d = n = 100": lambda r: standard(r.normal(size=(100, 100))),
    "500 draws, resampled; d = 5": lambda r: standard(r.choice(r.normal(size=(500, 5)), 500)),
    "importance resampling from a wider law; d = 3, n = 1000": problems.importance_resampled,
    "Gamma(5, 5); n = 500": partial(problems.gamma, 5, 500),
    "AR(1), ρ = 0.9; d = 3, one chain of 2000": lambda r: standard(
        autoregressive(r, (1, 2000, 3), 0.9)
    ),
    "AR(1), ρ = 0.99; d = 2, 4 chains of 6000": lambda r: standard(
        autoregressive(r, (4, 6000, 2), 0.99)
    ),
    "5% of each column is AR(1) with ρ = 0.99; d = 3, 4 chains of 1000": problems.faint_slow_part,
    "one such axis, spread over d = 20; 4 chains of 1000": problems.slow_axis,
    "Metropolis on logistic laws; d = 3, 4 chains of 1000": problems.logistic_chains,
    "Metropolis on t₃ laws; d = 2, 8 chains of 1000": problems.student_chains,
    "emcee on logistic laws; d = 3, 16 walkers of 1500": partial(problems.ensemble, 16, 1500),
    "the same with 64 walkers of 150": partial(problems.ensemble, 64, 150),
    "a scale and a simplex, by finite differences; n = 500": problems.constrained,
    "a funnel, with its density; d = 5, n = 1000": problems.funnel,
    "a banana, with its density; d = 2, n = 1000": problems.banana,
    "Cauchy laws, with their density; d = 3, n = 1000": problems.cauchy,
    "two modes, with their density; d = 5, n = 1000": partial(problems.modes, [0.5, 0.5]),
    "the Boltzmann machine; d = 50, n = 1000": partial(problems.boltzmann_machine, 0),
    "SteinPair(4, 3, gamma=5); n = 300": partial(problems.sphere, 300, True),
}
# Each with the power that it must reach.
WRONG: dict[str, tuple[Problem, float]] = {
    "a shift of 0.15 beside a correlation of 0.9999; d = 3, n = 1000": (
        problems.beside_a_correlation,
        0.95,
    ),
    "Laplace for N(0, I); d = 15, n = 1000": (
        lambda r: standard(r.laplace(0, 0.5**0.5, (1000, 15))),
        0.95,
    ),
    "one variance of 0.3; d = 100, n = 1000": (
        lambda r: standard(sm.pairs.GaussianPair(100, variance=0.3).sample(1000, rng=r)[1]),
        0.95,
    ),
    "one deviation 20% too large; d = 5, 4 chains of 2000, τ = 22": (
        lambda r: standard(autoregressive(r, (4, 2000, 5), 0.913) * [1, 1, 1.2, 1, 1]),
        0.95,
    ),
    "unadjusted Langevin; d = 5, 4 chains of 2000": (problems.langevin, 0.95),
    "Gamma(5.3, 5) for Gamma(5, 5); n = 500": (partial(problems.gamma, 5.3, 500), 0.75),
    "the first 20 of 1000 draws fall from 30 to 0; d = 3": (problems.warm_up, 0.95),
    "two modes, shares of 0.7 for 0.5; d = 5, n = 1000": (partial(problems.modes, [0.7, 0.3]), 0.9),
    "four modes, one share of 0.34 for 0.25; d = 5, n = 1000": (
        partial(problems.modes, [0.34, 0.22, 0.22, 0.22]),
        0.9,
    ),
}
# Independent rows, which the tests of one metric take too.
SHARED: dict[str, tuple[Problem, float]] = {
    "the Boltzmann machine, noise of 0.01": (partial(problems.boltzmann_machine, 0.01), 0.3),
    "the Boltzmann machine, noise of 0.02": (partial(problems.boltzmann_machine, 0.02), 0.95),
    "0.06 added to every column, with random signs; d = 20, n = 300": (
        lambda r: standard(r.normal(0, 1, (300, 20)) + r.choice([-0.06, 0.06], 20)),
        0,
    ),
    "every column 3% wider; d = 20, n = 300": (lambda r: standard(r.normal(0, 1.03, (300, 20))), 0),
    "a variance of 0.3 on a hidden axis; d = 40, n = 300": (
        partial(problems.hidden_variance, 40, 300),
        0,
    ),
    "two bumps on a hidden axis; d = 12, n = 600": (partial(problems.hidden_bumps, 12, 600), 0),
    "uniform for SteinPair(4, 3, gamma=5); n = 300": (partial(problems.sphere, 300, False), 0),
}


def rejects(problem: Problem, rng: Generator) -> list[bool]:
    """Whether the test rejects, and whether it refuses the draws as too few."""
    try:
        report = sm.check_fit(**problem(rng), n_resamples=RESAMPLES, rng=rng)
    except ValueError as error:
        if "too short" not in str(error):
            raise
        return [False, True]
    return [report.pvalue <= LEVEL, False]


def each_rejects(problem: Problem, rng: Generator) -> list[bool]:
    options = {"domain": "euclidean", "n_resamples": RESAMPLES, "rng": rng} | problem(rng)
    singles = [sm.goodness_of_fit_test(**options, metric=metric) for metric in FIT]
    return [test.pvalue <= LEVEL for test in (sm.check_fit(**options), *singles)]


def level(draws: int = LEVEL_DRAWS) -> bool:
    cases = [(name, partial(rejects, own), 0.0, 0.07, 1) for name, own in CORRECT.items()]
    return rates(("`check_fit`", "Refused"), draws, cases)


def power() -> bool:
    alone = [(name, partial(rejects, own), low, 1.0, 1) for name, (own, low) in WRONG.items()]
    shared = [
        (name, partial(each_rejects, own), low, 1.0, int(low > 0))
        for name, (own, low) in SHARED.items()
    ]
    return rates(("`check_fit`", "Refused"), POWER_DRAWS, alone) & rates(
        ("`check_fit`", *FIT), POWER_DRAWS, shared
    )


def _stated_misfit(problem: Problem, is_shift: bool, rng: Generator) -> list[bool]:
    """Whether the misfit that a pass says it would have shown is found in fresh draws."""
    while (report := sm.check_fit(**problem(rng), n_resamples=RESAMPLES, rng=rng)).findings:
        pass
    shift, ratio = map(float, re.findall(r"\d+\.\d+|\d+", report.notes[0]))
    arguments = problem(rng)
    first = arguments["x"][..., 0]
    first += shift * first.std() if is_shift else first * (ratio - 1)
    return rejects(lambda _: arguments, rng)[:1]


def sensitivity() -> bool:
    def normal(x: np.ndarray) -> Arguments:
        return {"x": x, "score": np.negative}

    def logistic(rng: Generator) -> Arguments:
        return {"x": rng.logistic(size=(1000, 10)), "score": lambda x: -np.tanh(x / 2)}

    laws: dict[str, Problem] = {
        "independent; d = 2, n = 200": lambda r: normal(r.normal(size=(200, 2))),
        "independent; d = 50, n = 1000": lambda r: normal(r.normal(size=(1000, 50))),
        "AR(1), ρ = 0.9; d = 5, 4 chains of 1000": lambda r: normal(
            autoregressive(r, (4, 1000, 5), 0.9)
        ),
        "logistic laws; d = 10, n = 1000": logistic,
    }
    cases = [
        (f"{name}; the stated {way}", partial(_stated_misfit, own, way == "shift"), 0.7, 1.0, 1)
        for name, own in laws.items()
        for way in ("shift", "spread")
    ]
    return rates(("`check_fit`",), POWER_DRAWS, cases)
