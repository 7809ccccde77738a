"""The losses on real data that they were not tuned on; and why a learned one alone collapses."""

import numpy as np
from sklearn import datasets

import sepmetrics as sm
from sepmetrics.experiments._training.descent import Loss, fixed, learned
from sepmetrics.experiments._training.digits import HELD_OUT, scores, train_networks

from .problems import Array
from .report import Table

L, STEPS, BATCH = sm.losses, 1200, 128


def patches() -> Array:
    """6 × 6 grey patches of scikit-learn's two photographs."""
    grey = np.mean(datasets.load_sample_images().images, axis=3)[:, :426, :636] / 255
    return grey.reshape(2, 71, 6, 106, 6).swapaxes(2, 3).reshape(-1, 36)


def tumours() -> Array:
    rows = datasets.load_breast_cancer().data
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def in_units(loss: Loss, scale: float) -> Loss:
    return lambda x, y: loss(scale * (x + 3), scale * (y + 3))


def one_then_another(first: Loss, second: Loss) -> Loss:
    calls = iter(range(STEPS))
    return lambda x, y: (first if next(calls) < STEPS // 2 else second)(x, y)


def trained(table: Table, title: str, data: Array, losses: dict[str, Loss], batch: int) -> None:
    rng = np.random.default_rng(0)
    held, train = np.split(rng.permutation(data), [min(HELD_OUT, len(data) // 3)])
    bounded = data.min() >= 0
    for name, rows in train_networks(train, losses, STEPS, batch, rng, bounded).items():
        found = scores(rows[: len(held)], held).values()
        variance = rows.var(axis=0).sum() / held.var(axis=0).sum()
        table.row(title, name, *(f"{value:.2f}" for value in (*found, variance)))


def run() -> bool:
    table = Table("Data", "Loss", "Held-out W₂", "Precision", "Recall", "Variance, of the data's")
    rng = np.random.default_rng(1)
    for title, data in (("patches", patches()), ("tumours", tumours())):
        dim = data.shape[1]
        losses = {
            "`combined`": learned(L.combined, dim, rng),
            "`mmd`": L.mmd,
            "`sliced_wasserstein`": fixed(L.sliced_wasserstein, 64, dim, rng),
            "`max_sliced_wasserstein`": learned(L.max_sliced_wasserstein, dim, rng),
        }
        trained(table, title, data, losses, BATCH)

    digits = datasets.load_digits().data / 16
    losses = {
        f"`combined`, in units of {scale:g}": in_units(learned(L.combined, 64, rng), scale)
        for scale in (0.001, 1000)
    }
    losses["`combined`, then `max_sliced_wasserstein`"] = one_then_another(
        learned(L.combined, 64, rng), learned(L.max_sliced_wasserstein, 64, rng)
    )
    trained(table, "digits", digits, losses, BATCH)
    for batch in (32, 128, 1024):
        loss = learned(L.max_sliced_wasserstein, 64, rng)
        trained(
            table, "digits", digits, {f"`max_sliced_wasserstein`, batches of {batch}": loss}, batch
        )
    return True
