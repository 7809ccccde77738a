"""A training step of the losses on any of PyTorch's devices, beside the other ways to write it."""

import math
import time
from functools import partial

import numpy as np
import ot
import torch
from geomloss import SamplesLoss
from numpy.testing import assert_allclose

import sepmetrics as sm

from .report import Table
from .timing import problem

L = sm.losses
SIZES, DIM, SLICES, WIDTH = (256, 4096, 32_768), 64, 256, 8.0
ROUNDS = 7


def plain_sliced(x, y, w):
    return ((w @ x.T).sort().values - (w @ y.T).sort().values).abs().mean()


def plain_mmd(x, y):
    def mean(a, b):
        return torch.exp(torch.cdist(a, b) ** 2 / (-2 * WIDTH**2)).mean()

    return (mean(x, x) + mean(y, y) - 2 * mean(x, y)).sqrt()


def plain_f2(x, y):
    def mean(a, b):
        norms = a.norm(dim=1)[:, None] * b.norm(dim=1)
        cosines = (a @ b.T / norms).clamp(-1 + 1e-6, 1 - 1e-6)
        return (norms * ((1 - cosines**2).sqrt() + (math.pi - cosines.acos()) * cosines)).mean()

    return ((mean(x, x) + mean(y, y) - 2 * mean(x, y)) / (2 * math.pi * DIM)).sqrt()


def step(loss, x, y):
    """The best milliseconds of a forward and backward pass, and the loss. NaN if it cannot fit."""
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        try:
            value = loss(x, y)
            # Reading a number waits for the device.
            torch.autograd.grad(value, x)[0][0, 0].item()
        except torch.OutOfMemoryError:
            return math.nan, math.nan
        times.append(time.perf_counter() - started)
    return 1e3 * min(times), value.item()


def run(device: str = "cuda") -> bool:
    table = Table("Loss", "n", "Ours, ms", "Plain PyTorch, ms", "POT or GeomLoss, ms", "Ratio")
    geomloss = SamplesLoss("gaussian", blur=WIDTH, backend="tensorized")
    # Dense kernels of the largest size take tens of gigabytes.
    for rows in SIZES[: 2 if device == "cpu" else None]:
        x, y, w = (
            torch.tensor(own, device=device) for own in problem(rows, DIM, SLICES, np.float32)
        )
        x, y = x.requires_grad_(), 1.2 * y + 0.1
        ways = {
            "`sliced_wasserstein`": (
                partial(L.sliced_wasserstein, directions=w),
                partial(plain_sliced, w=w),
                partial(ot.sliced_wasserstein_distance, p=1, projections=w.T),
            ),
            "`mmd`": (
                partial(L.mmd, widths=WIDTH),
                plain_mmd,
                lambda x, y: (2 * geomloss(x, y)).sqrt(),
            ),
            "`f2_ipm`": (partial(L.f2_ipm, bias=False), plain_f2),
        }
        for name, losses in ways.items():
            times, values = np.array([step(loss, x, y) for loss in losses]).T
            assert_allclose(values[~np.isnan(values)], values[0], rtol=1e-2)
            ratio = np.fmin.reduce(times[1:]) / times[0]
            texts = ["out of memory" if math.isnan(own) else f"{own:.3g}" for own in times]
            judged = "" if math.isnan(ratio) else table.judged(f"{ratio:.2f}×", ratio >= 1)
            table.row(name, f"{rows:,}", *[*texts, ""][:3], judged)
    return table.all_met
