"""Correct and wrong draws. Each function gives the arguments of `check_fit`."""

from typing import Any

import emcee
import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.special import expit

import sepmetrics as sm

from .problems import Array

Arguments = dict[str, Any]


def autoregressive(rng: Generator, shape: tuple[int, int, int], rho: float) -> Array:
    noise = rng.standard_normal(shape)
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise, axis=1)


def standard(x: Array) -> Arguments:
    return {"x": x, "score": -x}


def gamma(shape: float, n: int, rng: Generator) -> Arguments:
    x = rng.gamma(shape, 5, n)
    return {"x": x, "score": 4 / x - 1 / 5}


def metropolis(
    log_density: Any, score: Any, start: Array, step: float, rng: Generator
) -> Arguments:
    """Chains of 1000 draws from the rows of `start`, which are draws of the model."""
    state, density, draws = start, log_density(start), []
    for move in rng.normal(0, step, (1000, *start.shape)):
        proposed = log_density(state + move)
        moves = density - proposed < rng.exponential(size=len(start))
        state, density = state + move * moves[:, None], np.where(moves, proposed, density)
        draws.append(state)
    x = np.stack(draws, axis=1)
    return {"x": x, "score": score(x)}


def logistic_density(x: Array) -> Array:
    return -2 * np.logaddexp(x / 2, -x / 2).sum(axis=-1)


def logistic_chains(rng: Generator) -> Arguments:
    start = rng.logistic(size=(4, 3))
    return metropolis(logistic_density, lambda x: -np.tanh(x / 2), start, 2.2, rng)


def student_chains(rng: Generator) -> Arguments:
    start = rng.standard_t(3, (8, 2))
    return metropolis(
        lambda x: -2 * np.log(3 + x**2).sum(axis=-1), lambda x: -4 * x / (3 + x**2), start, 2.5, rng
    )


def ensemble(walkers: int, steps: int, rng: Generator) -> Arguments:
    """emcee's walkers move along lines through each other, so they are not independent chains."""
    sampler = emcee.EnsembleSampler(walkers, 3, logistic_density, vectorize=True)
    sampler.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    sampler.run_mcmc(rng.logistic(size=(walkers, 3)), steps)
    x = sampler.get_chain().swapaxes(0, 1)
    return {"x": x, "score": -np.tanh(x / 2)}


def importance_resampled(rng: Generator) -> Arguments:
    """The last step of sequential Monte Carlo."""
    proposed = rng.normal(0, 1.5, (1000, 3))
    weights = np.exp((1 / 1.5**2 - 1) * (proposed**2).sum(axis=1) / 2)
    return standard(rng.choice(proposed, 1000, p=weights / weights.sum()))


def faint_slow_part(rng: Generator) -> Arguments:
    slow = autoregressive(rng, (4, 1000, 3), 0.99)
    return standard(0.95**0.5 * rng.standard_normal(slow.shape) + 0.05**0.5 * slow)


def slow_axis(rng: Generator) -> Arguments:
    x, axis = rng.standard_normal((4, 1000, 20)), rng.choice([-1, 1], 20) / 20**0.5
    return standard(x + (autoregressive(rng, (4, 1000, 1), 0.99) - x @ axis[:, None]) * axis)


def warm_up(rng: Generator) -> Arguments:
    x = rng.standard_normal((1000, 3))
    x[:20, 0] += np.linspace(30, 0, 20)
    return standard(x)


def funnel(rng: Generator) -> Arguments:
    """v is N(0, 1), and each of four more columns is N(0, exp v)."""
    x = rng.standard_normal((1000, 5))
    x[:, 1:] *= np.exp(x[:, :1] / 2)

    def log_density(x: Array) -> float:
        return -(x[0] ** 2 + 4 * x[0] + x[1:] @ x[1:] * np.exp(-x[0])) / 2

    score = -x * np.exp(-x[:, :1])
    score[:, 0] = -x[:, 0] - 2 - (x[:, 1:] * score[:, 1:]).sum(axis=1) / 2
    return {"x": x, "score": score, "log_density": log_density}


def banana(rng: Generator) -> Arguments:
    x = rng.standard_normal((1000, 2))
    x[:, 1] = 0.5 * x[:, 1] + x[:, 0] ** 2
    return {"x": x, "log_density": lambda x: -(x[0] ** 2) / 2 - 2 * (x[1] - x[0] ** 2) ** 2}


def cauchy(rng: Generator) -> Arguments:
    x = rng.standard_cauchy((1000, 3))
    return {"x": x, "score": -2 * x / (1 + x**2), "log_density": lambda x: -np.log1p(x * x).sum()}


def constrained(rng: Generator) -> Arguments:
    """An exponential scale, and a flat simplex of three."""
    x = {"scale": rng.exponential(size=(2, 250)), "shares": rng.dirichlet([1, 1, 1], (2, 250))}
    rules = {"scale": "positive", "shares": "simplex"}
    return {"x": x, "log_density": lambda draw: -draw["scale"], "constraints": rules}


def modes(shares: list[float], rng: Generator) -> Arguments:
    """Logistic modes of equal mass and unequal widths, in five dimensions."""
    count = len(shares)
    centres, widths = 16 * np.eye(count, 5), np.linspace(1, 0.6, count)[:, None]
    labels = rng.choice(count, 1000, p=shares)
    x = centres[labels] + widths[labels] * rng.logistic(size=(1000, 5))

    def each(x: Array) -> Array:
        return logistic_density((x[..., None, :] - centres) / widths) - 5 * np.log(widths[:, 0])

    def score(x: Array) -> Array:
        parts = np.exp(each(x) - np.logaddexp.reduce(each(x), axis=1, keepdims=True))
        return -(parts[..., None] * np.tanh((x[:, None] - centres) / widths / 2) / widths).sum(1)

    return {"x": x, "score": score, "log_density": lambda x: np.logaddexp.reduce(each(x))}


def boltzmann_machine(noise: float, rng: Generator) -> Arguments:
    """p(x, h) ∝ exp(xᵀBh / 2 + bᵀx + cᵀh − ‖x‖² / 2), drawn by Gibbs sampling with a noisy B."""
    weights, b, c = rng.choice([-1.0, 1.0], (50, 40)), rng.normal(size=50), rng.normal(size=40)
    noisy, x = weights + rng.normal(0, noise, weights.shape), rng.standard_normal((1000, 50))
    for _ in range(100):
        h = np.where(rng.random((1000, 40)) < expit(x @ noisy + 2 * c), 1.0, -1.0)
        x = h @ noisy.T / 2 + b + rng.standard_normal(x.shape)
    return {"x": x, "score": b - x + np.tanh(x @ weights / 2 + c) @ weights.T / 2}


def hidden_bumps(dim: int, n: int, rng: Generator) -> Arguments:
    x, (axis,) = rng.standard_normal((n, dim)), sm.sphere.sample_uniform(1, dim, rng=rng)
    along = 0.9 * rng.choice([-1, 1], n) + 0.19**0.5 * rng.standard_normal(n)
    return standard(x + np.outer(along - x @ axis, axis))


def hidden_variance(dim: int, n: int, rng: Generator) -> Arguments:
    pair = sm.pairs.GaussianPair(dim, variance=0.3, axis=rng.standard_normal(dim))
    return standard(pair.sample(n, rng=rng)[1])


def sphere(n: int, true_model: bool, rng: Generator) -> Arguments:
    pair = sm.pairs.SteinPair(4, 3, gamma=5)
    x = pair.sample(n, rng=rng)[true_model]
    return {"x": x, "score": pair.score(x), "domain": "sphere"}


def beside_a_correlation(rng: Generator) -> Arguments:
    covariance = np.array([[1, 0.9999, 0], [0.9999, 1, 0], [0, 0, 1]])
    x = rng.multivariate_normal([0, 0, 0.15], covariance, 1000)
    return {"x": x, "score": -x @ np.linalg.inv(covariance)}


def langevin(rng: Generator) -> Arguments:
    """On a Gaussian an unadjusted step h is an AR(1) chain, too wide by (1 − h / 2σ²)^−½."""
    step, deviations = 0.09, np.array([1, 1, 0.384, 1, 1])
    rates = step / deviations**2
    x = np.concatenate([autoregressive(rng, (4, 2000, 1), 1 - rate) for rate in rates], axis=2)
    x *= deviations / np.sqrt(1 - rates / 2)
    return {"x": x, "score": -x / deviations**2}
