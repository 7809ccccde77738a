"""The losses: a training step's time and memory, and what the kept directions find."""

import multiprocessing
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jax
import numpy as np
import ot
import torch
from geomloss import SamplesLoss
from numpy.testing import assert_allclose

import sepmetrics as sm

from .report import Table
from .timing import Array, problem, race

L = sm.losses
ROWS, DIM, SLICES, KEPT = 1024, 64, 256, 16
KERNEL_ROWS = 10_000
CALLS = 8
SEEDS, BATCHES, BATCH_ROWS = 10, 400, 256


def repeated(loss: Callable[[], torch.Tensor]) -> float:
    for _ in range(CALLS):
        value = loss()
        value.backward()
    return value.item()


def warm(loss: Callable[..., tuple], x: torch.Tensor, y: torch.Tensor, width: int) -> Callable:
    directions = L.random_directions(KEPT, width, like=x, rng=0)

    def step() -> torch.Tensor:
        nonlocal directions
        value, directions = loss(x, y, directions)
        return value

    return step


def pot_sliced(x: Array, y: Array, w: Array) -> Array:
    # POT cannot make its own weights from an array that JAX is tracing.
    even = jax.numpy.full(len(x), 1 / len(x)) if isinstance(x, jax.Array) else None
    return ot.sliced_wasserstein_distance(x, y, even, even, p=1, projections=w.T)


def repeated_in_jax(loss: Callable[..., Array], *arrays: Array) -> Callable[[], float]:
    step, on_device = jax.jit(jax.value_and_grad(loss)), jax.device_put(arrays)
    step(*on_device)
    return lambda: float([jax.block_until_ready(step(*on_device)) for _ in range(CALLS)][-1][0])


def dense_mmd(x: torch.Tensor, y: torch.Tensor, widths: list[float]) -> torch.Tensor:
    def mean(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        squares = torch.cdist(a, b) ** 2
        return sum(torch.exp(squares / (-2 * width**2)).mean() for width in widths) / len(widths)

    return (mean(x, x) + mean(y, y) - 2 * mean(x, y)).sqrt()


def step_times() -> bool:
    table = Table("Forward and backward", "Against", "Theirs, ms", "Ours, ms", "Ratio", "Target")
    arrays = problem(ROWS, DIM, SLICES, np.float32)
    x, y, w = map(torch.tensor, arrays)
    x.requires_grad_()
    stein = partial(L.f1_stein, domain="euclidean")
    steps = {
        "POT": lambda: pot_sliced(x, y, w),
        "sliced": lambda: L.sliced_wasserstein(x, y, w),
        "max_sliced_wasserstein": warm(L.max_sliced_wasserstein, x, y, DIM),
        "f1_ipm": warm(L.f1_ipm, x, y, DIM + 1),
        "f1_stein": warm(stein, y, x, DIM + 1),
    }
    in_torch = [partial(repeated, step) for step in steps.values()]
    in_jax = [repeated_in_jax(loss, *arrays) for loss in (L.sliced_wasserstein, pot_sliced)]
    seconds, values = race(*in_torch, *in_jax, rounds=3)
    assert_allclose([values[1], *values[-2:]], values[0], rtol=1e-4)
    pot, sliced, *learned, jitted, pot_jitted = (1e3 * total / CALLS for total in seconds)

    def report(work: str, peer: str, theirs: float, ours: float, target: float) -> None:
        ratio = table.judged(f"{theirs / ours:.1f}×", theirs >= target * ours)
        table.row(work, peer, f"{theirs:.3g}", f"{ours:.3g}", ratio, f"{target}×")

    report(f"`sliced_wasserstein`, {SLICES} slices", "POT", pot, sliced, 3)
    for name, ours in zip(list(steps)[2:], learned, strict=True):
        report(f"`{name}`, {KEPT} kept directions", "that sliced step", sliced, ours, 1)
    report("`sliced_wasserstein` under `jax.jit`", "POT under `jax.jit`", pot_jitted, jitted, 2)

    # Five widths against the plain code, and one against GeomLoss, whose loss is half the square.
    widths, geomloss = [16 / 2 ** (k / 2) for k in range(5)], SamplesLoss("gaussian", blur=8.0)
    for rows, own, name, peer, target in (
        (256, None, "dense PyTorch", partial(dense_mmd, widths=widths), 1),
        (4096, 8.0, "GeomLoss, tensorised", lambda x, y: (2 * geomloss(x, y)).sqrt(), 1.5),
    ):
        x, y = map(torch.tensor, problem(rows, DIM, 1, np.float32)[:2])
        y = 1.2 * y
        assert_allclose(L.mmd(x, y, widths=own or widths), peer(x, y), rtol=1e-3)
        x.requires_grad_()
        steps = partial(L.mmd, x, y, widths=own), partial(peer, x, y)
        ours, theirs = race(*(partial(repeated, step) for step in steps), rounds=3)[0]
        work = f"`mmd`, n = {rows}, {'one width' if own else 'five widths'}"
        report(work, name, 1e3 * theirs / CALLS, 1e3 * ours / CALLS, target)
    return table.all_met


def resident_megabytes(field: str) -> float:
    """Linux only. Unlike `getrusage`, this does not count the parent process's peak."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def kernel_step(name: str) -> tuple[float, float]:
    """Seconds and megabytes, in a process of its own."""
    rows = problem(KERNEL_ROWS, DIM, 1, np.float32)[:2]
    x, y = torch.tensor(rows[0], requires_grad=True), torch.tensor(rows[1])
    steps = {
        "GeomLoss": lambda: SamplesLoss("energy", backend="tensorized")(x, y).backward(),
        "`f2_ipm`": lambda: L.f2_ipm(x, y).backward(),
        "`f2_stein`": lambda: L.f2_stein(y, x, domain="euclidean").backward(),
        "`f2_ipm` under `jax.jit`, with compiling": lambda: jax.block_until_ready(
            jax.jit(jax.grad(L.f2_ipm))(*rows)
        ),
    }
    before, started = resident_megabytes("VmRSS"), time.perf_counter()
    steps[name]()
    return time.perf_counter() - started, resident_megabytes("VmHWM") - before


def kernel_memory() -> bool:
    table = Table("The kernel, n = 10⁴", "Seconds", "Peak MB", "Target")
    names = ["GeomLoss", "`f2_ipm`", "`f2_stein`", "`f2_ipm` under `jax.jit`, with compiling"]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        (seconds, theirs), *ours = pool.map(kernel_step, names, chunksize=1)
    table.row("GeomLoss's tensorised energy loss", f"{seconds:.2g}", f"{theirs:.0f}", "")
    for name, (seconds, peak) in zip(names[1:], ours, strict=True):
        memory = table.judged(f"{peak:.0f}", peak <= theirs)
        table.row(name, f"{seconds:.2g}", memory, "at most GeomLoss's")
    return table.all_met


def cost() -> bool:
    return all([step_times(), kernel_memory()])


# What y is along the hidden axis, from a standard normal z and a random sign.
ALONG_AXIS: dict[str, Callable[[Array, Array], Array]] = {
    "variance 0.1 (tuned on)": lambda z, _: 0.1**0.5 * z,
    "variance 1.5": lambda z, _: 1.5**0.5 * z,
    "a shift of 0.5": lambda z, _: z + 0.5,
    "skewed; two moments equal": lambda z, _: (z * z - 1) / 2**0.5,
    "two bumps; two moments equal": lambda z, sign: 0.95 * sign + (1 - 0.95**2) ** 0.5 * z,
}


def finds_axis(loss: Callable[..., tuple], along: Callable, dim: int, seed: int) -> bool:
    rng = np.random.default_rng(seed)
    (axis,) = sm.sphere.sample_uniform(1, dim, rng=rng).astype(np.float32)
    directions = L.random_directions(KEPT, dim + (loss is L.f1_ipm), like=axis, rng=rng)
    for _ in range(BATCHES):
        x, y = rng.standard_normal((2, BATCH_ROWS, dim), dtype=np.float32)
        y += np.outer(along(y @ axis, rng.choice([-1, 1], BATCH_ROWS)) - y @ axis, axis)
        _, directions = loss(x, y, directions)
    normals = directions[:, :dim]
    return bool((abs(normals @ axis) > 0.8 * np.linalg.norm(normals, axis=1)).any())


def recovery() -> bool:
    dims = (10, 30, 300)
    table = Table("Along a hidden axis", *(f"d = {dim}" for dim in dims))
    for name, along in ALONG_AXIS.items():
        counts = (
            [
                sum(finds_axis(loss, along, dim, seed) for seed in range(SEEDS))
                for loss in (L.f1_ipm, L.max_sliced_wasserstein)
            ]
            for dim in dims
        )
        table.row(name, *(f"{f1}, {max_sliced}" for f1, max_sliced in counts))
    return True
