"""`Report.distance` against known total variations and against boosting; and the time of both."""

import time

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from scipy.special import ndtr
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import sepmetrics as sm

from .problems import Array
from .report import Table
from .timing import peak_megabytes, problem, race

KNOWN_DRAWS, PEER_DRAWS = 200, 8
# A shift of one Gaussian column by s has a total variation of 2 Φ(s / 2) − 1.
SHIFTS = (0.0, 1.0, 4.0)


def boosting(x: Array, y: Array) -> float:
    """Five-fold, with scikit-learn's defaults."""
    in_y, trees = (
        np.arange(len(x) + len(y)) >= len(x),
        HistGradientBoostingClassifier(random_state=0),
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    guesses = cross_val_predict(trees, np.vstack([x, y]), in_y, cv=folds)
    return guesses[in_y].mean() - guesses[~in_y].mean()


def _known(shift: float, seed: int) -> tuple[float, float]:
    x, y = np.random.default_rng(seed).normal(size=(2, 150, 2))
    report = sm.compare(x, y + np.array([shift, 0]), n_resamples=1, rng=seed)
    return report.distance, report.distance_interval[0]


def _spoiled(name: str, rng: Generator) -> tuple[Array, Array]:
    """Halves of a real table. In half of y's rows, each column is shuffled on its own."""
    x, y = np.array_split(rng.permutation(getattr(datasets, f"load_{name}")().data), 2)
    y[: len(y) // 2] = rng.permuted(y[: len(y) // 2], axis=0)
    return x, rng.permutation(y)


def _beside_boosting(name: str, seed: int) -> tuple[float, float]:
    rng = np.random.default_rng(seed)
    x, y = (
        sm.pairs.GaussianPair(10).sample(1000, rng=rng) if name == "pair" else _spoiled(name, rng)
    )
    return sm.compare(x, y, n_resamples=1, rng=rng).distance, boosting(x, y)


def run() -> bool:
    known = Table(f"Total variation, {KNOWN_DRAWS} draws", "Mean distance", "Low end is at most it")
    for shift in SHIFTS:
        truth = 2 * ndtr(shift / 2) - 1
        values, lows = np.transpose(
            Parallel(-1)(delayed(_known)(shift, s) for s in range(KNOWN_DRAWS))
        )
        under = np.mean(lows <= truth)
        known.row(
            f"{truth:.3f}", f"{values.mean():.3f}", known.judged(f"{under:.3f}", under >= 0.95)
        )
    peer = Table(f"Mean of {PEER_DRAWS} draws", "`distance`", "Five-fold boosting")
    for name in ("pair", "breast_cancer", "diabetes", "digits"):
        ours, theirs = np.mean(
            Parallel(-1)(delayed(_beside_boosting)(name, s) for s in range(PEER_DRAWS)), axis=0
        )
        title = "GaussianPair(10), n = 1000" if name == "pair" else name.replace("_", " ")
        peer.row(title, peer.judged(f"{ours:.3f}", ours >= theirs - 0.03), f"{theirs:.3f}")
    return known.all_met and peer.all_met


def speed() -> bool:
    table = Table("Rows a side, d = 50", "Boosting, s", "`compare`, s", "Ratio", "Extra memory, MB")
    for rows, rounds, target in ((2000, 3, 1.5), (100_000, 1, 1.7)):
        x, y, _ = problem(rows, 50, 1, np.float64)

        def ours(x: Array = x, y: Array = y) -> float:
            return sm.compare(x, y, rng=0).distance

        (theirs, own), _ = race(lambda x=x, y=y: boosting(x, y), ours, rounds=rounds)
        ratio = table.judged(f"{theirs / own:.2f}×", target * own <= theirs)
        peak = peak_megabytes(ours)
        table.row(
            f"{rows:,}",
            f"{theirs:.3g}",
            f"{own:.3g}",
            ratio,
            table.judged(f"{peak:.0f}", peak < 500),
        )
    return table.all_met


def unequal() -> bool:
    rows = np.random.default_rng(0).normal(size=(150_400, 10))
    works = [
        lambda n=n: sm.compare(rows[:n], rows[n:], rng=0).pvalue for n in (len(rows) // 2, 400)
    ]
    seconds, peaks = race(*works, rounds=1)[0], list(map(peak_megabytes, works))
    table = Table("150,400 rows, d = 10", "Split evenly", "400 against the rest")
    for name, (even, own) in (("Seconds", seconds), ("Extra MB", peaks)):
        table.row(name, f"{even:.3g}", table.judged(f"{own:.3g}", own <= 2 * even))
    return table.all_met


def largest() -> bool:
    table = Table("Rows a side, d = 10", "`compare`, s", "Extra memory, MB")
    (x, y, _), started = problem(5_000_000, 10, 1, np.float64), time.perf_counter()
    peak = peak_megabytes(lambda: sm.compare(x, y, rng=0).distance)
    seconds = time.perf_counter() - started
    table.row(f"{len(x):,}", f"{seconds:.0f}", table.judged(f"{peak:.0f}", peak < 4000))
    return table.all_met
