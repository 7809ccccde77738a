"""`rank`: its order, its level between equal models, and its shares of copies."""

from collections.abc import Callable

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from sklearn import datasets
from sklearn.mixture import GaussianMixture

from sepmetrics._compare.reading.samples import read_samples
from sepmetrics._compare.reading.table import as_pooled_table
from sepmetrics._rank.copies import Copies
from sepmetrics._rank.criteria import held_out_distance
from sepmetrics._rank.rank import _nearer

from .problems import Array
from .report import Table

ROWS, DRAWS = 1300, 100
SPOILED = (0.1, 0.3, 0.6)


def colours(count: int, rng: Generator) -> Array:
    """Real rows, of which there are many: the colours of two nearby pixels of a photograph."""
    image = datasets.load_sample_image("china.jpg")
    return rng.choice(np.dstack([image[:, :-8], image[:, 8:]]).reshape(-1, 6), count) * 1.0


def spoiled(rows: Array, share: float, rng: Generator) -> Array:
    count = round(share * len(rows))
    return np.vstack([rng.permuted(rows[:count], axis=0), rows[count:]])


def ranked(seed: int) -> list[bool]:
    """Whether the spoiled models are in order, and whether each of two equal pairs is separated."""
    rng = np.random.default_rng(seed)
    real, *rows = np.split(colours(6 * ROWS, rng), 6)
    shares = dict(zip("abcde", (*SPOILED, *SPOILED[:2]), strict=True))
    models = {name: spoiled(own, shares[name], rng) for name, own in zip(shares, rows, strict=True)}
    # What `rank` orders them by, without the time that their findings take.
    found = {
        name: [held_out_distance(as_pooled_table(read_samples(real, own)), ROWS, rng).estimate]
        for name, own in models.items()
    }
    nearer = {(a, b): _nearer(found[a], found[b]) for a, b in ("ad", "da", "be", "eb")}
    separated = [2 * min(nearer[a, b], nearer[b, a]) <= 0.05 for a, b in ("ad", "be")]
    return [found["a"][0].value < found["b"][0].value < found["c"][0].value, *separated]


def copied(data: Callable[[Generator], Array], train_share: float, seed: int) -> list[float]:
    """The estimate for an honest model, and the errors for 30% of exact and of noisy copies."""
    rng = np.random.default_rng(seed)
    rows = data(rng)
    rows = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-9)
    train, real = np.split(rows, [round(train_share * len(rows))])
    honest = rng.permutation(GaussianMixture(3, random_state=seed).fit(train).sample(1000)[0])
    copies, some = Copies(train, real, rng), rng.choice(train, 300)
    mixed = [np.vstack([honest[300:], some + rng.normal(0, sd, some.shape)]) for sd in (0, 0.02)]
    return [copies.of(honest).share, *(abs(copies.of(own).share - 0.3) for own in mixed)]


def order() -> bool:
    table = Table(f"n = {ROWS}, {DRAWS} draws", "Share of draws", "Target")
    outcomes = np.array(Parallel(-1)(delayed(ranked)(seed) for seed in range(DRAWS)))
    right, separated = outcomes[:, 0].mean(), outcomes[:, 1:].mean()
    table.row(
        "10%, 30% and 60% are in order", table.judged(f"{right:.2f}", right >= 0.95), "≥ 0.95"
    )
    table.row("equal models differ", table.judged(f"{separated:.3f}", separated <= 0.07), "≤ 0.07")
    return table.all_met


def copies() -> bool:
    shares = Table("Worst of 10 draws", "Train's share", "Honest", "Exact: error", "Noisy: error")
    for name, data in {
        "digits": lambda rng: rng.permutation(datasets.load_digits().data),
        "colours": lambda rng: colours(2600, rng),
        "tumours, each row about three times": lambda rng: rng.choice(
            datasets.load_breast_cancer().data, 1700
        ),
    }.items():
        for train_share in (0.2, 0.5, 0.8):
            worst = np.max([copied(data, train_share, seed) for seed in range(10)], axis=0)
            limits = zip(worst, (0.08, 0.1, 0.1), strict=True)
            shares.row(
                name, f"{train_share}", *(shares.judged(f"{w:.2f}", w <= m) for w, m in limits)
            )
    return shares.all_met


def run() -> bool:
    return order() & copies()
