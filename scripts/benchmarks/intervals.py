"""The coverage, width and cost of the intervals, and the gain from control variates."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from scipy.special import betaln, ndtr
from sklearn.datasets import load_digits

import sepmetrics as sm

from .problems import Array, Pair
from .report import Table

LEVEL, DRAWS, SIZES, SEEDS = 0.95, 500, (5000, 200), 200
# Above this, learned metrics choose among given directions and the others draw fewer, for speed.
_SEARCHED_ROWS = 1000
# The metric, with options, on one draw of n rows; and the value that its interval should cover.
Trial = Callable[[int, Generator], tuple[Callable[..., Any], Callable[[Any], float]]]


def relu_mean(mean: Array, deviation: Array) -> Array:
    ratio = mean / deviation
    return mean * ndtr(ratio) + deviation * np.exp(-(ratio**2) / 2) / np.sqrt(2 * np.pi)


class Gaussians:
    """N(0, I) against the same moved by `shift`, and with `variance`, along the last axis."""

    bias = True

    def __init__(self, dim: int, shift: float, variance: float) -> None:
        self.dim, self.shift, self.variance = dim, shift, variance

    def sample(self, n: int, rng: Generator) -> Pair:
        x, y = rng.standard_normal((2, n, self.dim))
        y[:, -1] = self.shift + np.sqrt(self.variance) * y[:, -1]
        return x, y

    def _along(self, normals: Array) -> tuple[Array, Array, Array]:
        squares, last = (normals**2).sum(axis=-1), normals[..., -1]
        return self.shift * last, np.sqrt(squares), np.sqrt(squares + (self.variance - 1) * last**2)

    def gap(self, thetas: Array) -> Array:
        mean, x, y = self._along(thetas[..., :-1])
        return relu_mean(thetas[..., -1], x) - relu_mean(thetas[..., -1] + mean, y)

    def distance(self, normals: Array) -> Array:
        mean, x, y = self._along(normals)
        stretch = np.abs(x - y) + 1e-100 * np.abs(mean) + 1e-300
        return relu_mean(mean, stretch) + relu_mean(-mean, stretch)

    def averages(self) -> tuple[float, float]:
        """F2 and sliced W_1: by the pair's own formulas, or else by 400,000 exact directions."""
        if not self.shift:
            pair = sm.pairs.GaussianPair(self.dim, variance=self.variance)
            return pair.f2_ipm(), pair.sliced_wasserstein()
        thetas = sm.sphere.sample_uniform(400_000, self.dim + 1, rng=0)
        return np.sqrt(np.mean(self.gap(thetas) ** 2)), self.shift * sphere_moment(self.dim, 1)


class Legendre:
    """LegendrePair(2, 3). Along θ the two densities differ by γ P(⟨θ, axis⟩) P(t) / 2."""

    bias, pair = False, sm.pairs.LegendrePair(2, 3)

    def sample(self, n: int, rng: Generator) -> Pair:
        return self.pair.sample(n, rng=rng)

    def gap(self, theta: Array) -> Array:
        return -self.pair.f1_ipm() * sm.sphere.legendre(2, 3, theta[-1])

    def distance(self, normal: Array) -> Array:
        # γ = 3 √3, and the CDFs differ by γ P · t (t² − 1) / 4.
        return 3 * np.sqrt(3) / 8 * np.abs(sm.sphere.legendre(2, 3, normal[-1]))

    def averages(self) -> tuple[float, float]:
        return self.pair.f2_ipm(), 1 / 4


def near_the_axis(dim: int, bias: bool, rng: Generator) -> Array:
    return rng.normal(np.eye(1, dim + bias, dim - 1), 0.2 / np.sqrt(dim), (8, dim + bias))


def two_sample_trials(laws: Gaussians | Legendre) -> dict[str, Trial]:
    f2, sliced = laws.averages()
    truths = {
        "f1_ipm": lambda result: result.witness.sign * laws.gap(result.direction),
        "f2_ipm": lambda _: f2,
        "max_sliced_wasserstein": lambda result: laws.distance(result.direction),
        "sliced_wasserstein": lambda _: sliced,
    }

    def trial(
        name: str, n: int, rng: Generator
    ) -> tuple[Callable[..., Any], Callable[[Any], float]]:
        options = {"bias": laws.bias} if "ipm" in name else {}
        options |= {"holdout": 0.5} if name.startswith(("f1", "max")) else {}
        x, y = laws.sample(n, rng)
        if n > _SEARCHED_ROWS and "holdout" in options:
            options["directions"] = near_the_axis(x.shape[1], options.get("bias", False), rng)
        elif n > _SEARCHED_ROWS:
            options |= {"n_features": 256} if name == "f2_ipm" else {"n_projections": 64}
        return partial(getattr(sm, name), x, y, **options), truths[name]

    return {name: partial(trial, name) for name in truths}


def stein_trials(differ: bool) -> dict[str, Trial]:
    """SteinPair(2, 3, gamma=5), whose field is c (3 ∇L + 6 L θ); or its model's own sample."""
    pair = sm.pairs.SteinPair(2, 3, gamma=5)
    scale = pair.f2_stein() / np.sqrt(18)

    def field_value(result: Any) -> float:
        thetas = result.direction
        field = 3 * sm.sphere.legendre_harmonic_gradient(2, thetas)
        field += 6 * sm.sphere.legendre_harmonic(2, thetas)[:, None] * thetas
        return differ * scale * field.diagonal() @ result.weights

    def trial(
        name: str, n: int, rng: Generator
    ) -> tuple[Callable[..., Any], Callable[[Any], float]]:
        call = partial(
            getattr(sm, name), pair.sample(n, rng=rng)[not differ], pair.score, domain="sphere"
        )
        if name == "f1_stein":
            given = rng.standard_normal((64, 3)) if n > _SEARCHED_ROWS else None
            return partial(call, holdout=0.5, directions=given), field_value
        return partial(
            call, n_features=256 if n > _SEARCHED_ROWS else None
        ), lambda _: differ * pair.f2_stein()

    return {name: partial(trial, name) for name in ("f1_stein", "f2_stein")}


def one_draw(trial: Trial, n: int, seed: int) -> tuple[float, ...]:
    call, truth = trial(n, np.random.default_rng(seed))
    started = time.process_time()
    result = call(confidence_level=LEVEL, rng=seed)
    middle, plain = time.process_time(), np.nan
    if seed < 20:
        call(rng=seed)
        plain = time.process_time() - middle
    low, high = result.interval
    return low <= truth(result) <= high, result.value, high - low, low, middle - started, plain


def coverage(draws: int = DRAWS, sizes: tuple[int, ...] = SIZES) -> bool:
    cases = {
        "GaussianPair(5)": two_sample_trials(Gaussians(5, 0, 0.1)),
        "LegendrePair(2, 3)": two_sample_trials(Legendre()),
        "SteinPair(2, 3, gamma=5)": stein_trials(True),
        "a shift of 2, d = 50": two_sample_trials(Gaussians(50, 2, 1)),
        "no difference": two_sample_trials(Gaussians(3, 0, 1)) | stein_trials(False),
    }
    table = Table(f"Case, {draws} draws", "Metric", "n", "Coverage", "Width", "Time")
    for n in sizes:
        for case, trials in cases.items():
            for name, trial in trials.items():
                tasks = (delayed(one_draw)(trial, n, seed) for seed in range(draws))
                covered, values, widths, lows, seconds, plain = np.array(Parallel(-1)(tasks)).T
                width = np.median(widths) / np.ptp(np.quantile(values, [0.025, 0.975]))
                cost, transport = np.median(seconds[:20] / plain[:20]), "wasserstein" in name
                # A difference is clear where the low end is nearly always over half of the value.
                clear = np.mean(lows > values / 2) > 0.9 and case != "no difference"
                table.row(
                    *(case, f"`{name}`", str(n)),
                    table.judged(f"{covered.mean():.3f}", covered.mean() >= 0.92),
                    table.judged(f"{width:.1f}×", width <= (3 if transport else 1.5))
                    if clear
                    else "",
                    table.judged(f"{cost:.1f}×", cost <= (20 if transport else 3)),
                )
    return table.all_met


def control_variates() -> bool:
    images, labels = load_digits(return_X_y=True)
    x, y = images[labels == 3], images[labels == 8]
    table = Table("Digits 3 against 8", "Variance, plain / ours", "Bias, standard errors")
    for name, p, count, width in (("W_1", 1, 256, 64), ("W_2", 2, 256, 64), ("F2", 2, 4096, 65)):
        if name == "F2":
            metric, exact = partial(sm.f2_ipm, x, y, method="features"), sm.f2_ipm(x, y).squared
        else:
            metric = partial(sm.sliced_wasserstein, x, y, p=p)
            exact = metric(n_projections=100_000, rng=SEEDS).value ** p
        ours = np.array([metric(rng=seed).value for seed in range(SEEDS)])
        plain = [
            metric(directions=sm.sphere.sample_uniform(count, width, rng=seed)).value
            for seed in range(SEEDS)
        ]
        gain, bias = (
            np.var(plain) / ours.var(),
            (np.mean(ours**p) - exact) / np.std(ours**p) * SEEDS**0.5,
        )
        table.row(
            name,
            table.judged(f"{gain:.0f}×", gain >= 100),
            table.judged(f"{bias:.1f}", abs(bias) < 3),
        )

    errors = Table("A shift of 3 in d = 100, n = 200", *(f"p = {p}" for p in (1, 2, 4, 8, 16)))
    x, other = np.random.default_rng(0).standard_normal((2, 200, 100))
    for name, y in (("of the same rows", x + 0.3), ("of other rows", other + 0.3)):
        cells = []
        for p in (1, 2, 4, 8, 16):
            metric = partial(sm.sliced_wasserstein, x, y, p=p)
            exact = (
                3 * sphere_moment(100, p) ** (1 / p)
                if "same" in name
                else metric(n_projections=40_000, rng=SEEDS).value
            )
            results = [metric(rng=seed) for seed in range(SEEDS)]
            share = np.mean([abs(r.value - exact) <= 2 * r.monte_carlo_error for r in results])
            cells.append(errors.judged(f"{share:.2f}", share >= 0.9))
        errors.row(f"within 2 errors, {name}", *cells)
    return table.all_met and errors.all_met


def sphere_moment(dim: int, p: float) -> float:
    """E|u|^p for a coordinate u, whose square has a beta law."""
    return np.exp(betaln((p + 1) / 2, (dim - 1) / 2) - betaln(1 / 2, (dim - 1) / 2))
