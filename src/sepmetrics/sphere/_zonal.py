"""Inverse-CDF sampling of laws that depend on one coordinate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from .._core.threads import spans, thread_map
from .._core.types import Array

_FIRST_CELLS = 4096
_MAX_CELLS = 2**21
_MAX_ROUNDS = 40
_CELL_MASS_ERROR = 1e-10
_BLOCK_SIZE = 2**17


@dataclass(frozen=True)
class AngleLaw:
    """The law of the angle to the axis: its CDF, linear between the nodes `angles`."""

    angles: Array
    cdf: Array

    def quantile(self, levels: Array) -> Array:
        return np.interp(levels, self.cdf, self.angles)

    def heights(self) -> Array:
        """t in the middle of each cell."""
        return _heights(_middles(self.angles))

    def has_mass(self, cells: Array) -> bool:
        """Whether these cells hold more than the table's own error."""
        return bool(np.diff(self.cdf)[cells].sum() > _CELL_MASS_ERROR)


def tabulate(
    log_density: Callable[[Array], Array], dim: int, kinks: Array | None = None
) -> AngleLaw:
    """Tabulate a log density of t = cos(angle), halving each cell until its mass is settled.

    In the angle the sphere's own weight, sin^(d−2), is bounded even on the circle.
    """

    def log_angle_density(angles: Array) -> Array:
        return log_density(_heights(angles)) + xlogy(dim - 2, np.sin(angles))

    nodes = np.linspace(0, np.pi, _FIRST_CELLS + 1)
    if kinks is not None:
        nodes = np.union1d(nodes, np.arccos(kinks))
    log_ends, log_middles = log_angle_density(nodes), log_angle_density(_middles(nodes))
    for _ in range(_MAX_ROUNDS):
        peak = max(log_ends.max(), log_middles.max())
        if peak == -np.inf:
            raise ValueError(
                "density is 0 wherever it was evaluated: the acceptance rate is 0. If it "
                "underflows, pass its logarithm, with log=True"
            )
        ends, widths = np.exp(log_ends - peak), np.diff(nodes)
        masses = np.exp(log_middles - peak) * widths
        errors = np.abs(masses - (ends[1:] + ends[:-1]) / 2 * widths)
        unsettled = errors > _CELL_MASS_ERROR * masses.sum()
        if not unsettled.any():
            cdf = np.append(0, np.cumsum(masses))
            return AngleLaw(nodes, cdf / cdf[-1])
        if len(nodes) > _MAX_CELLS:
            break
        # A middle becomes an end, so only the halves' own middles are new.
        halved = np.flatnonzero(unsettled) + 1
        nodes = np.insert(nodes, halved, _middles(nodes)[unsettled])
        log_ends = np.insert(log_ends, halved, log_middles[unsettled])
        log_middles, new = (
            np.repeat(log_middles, 1 + unsettled),
            np.repeat(unsettled, 1 + unsettled),
        )
        log_middles[new] = log_angle_density(_middles(nodes)[new])
    raise ValueError("density is too irregular to tabulate: use sample_rejection")


def _heights(angles: Array) -> Array:
    inside = np.nextafter(1.0, 0.0)
    return np.clip(np.cos(angles), -inside, inside)


def _middles(nodes: Array) -> Array:
    return (nodes[1:] + nodes[:-1]) / 2


def draw(
    laws: Sequence[AngleLaw], n: int, axis: Array, rng: np.random.Generator, progress: bool = False
) -> list[Array]:
    """One (n, d) sample per law. Row i of each has the same quantile and the same meridian."""
    dim = len(axis)
    samples = [np.empty((n, dim)) for _ in laws]
    blocks = spans(n, max(1, _BLOCK_SIZE // dim))
    # Rows are drawn about the last coordinate axis, then reflected onto the given one. The
    # reflection goes to whichever of ±axis is farther, so its normal is never small.
    side = -1.0 if axis[-1] > 0 else 1.0
    normal = np.eye(1, dim, dim - 1)[0] - side * axis
    normal *= np.sqrt(2) / np.linalg.norm(normal)

    def fill(task: tuple[slice, int]) -> None:
        rows, seed = task
        block_rng = np.random.default_rng(seed)
        meridians = block_rng.standard_normal((rows.stop - rows.start, dim - 1))
        lengths = np.sqrt(np.einsum("ij,ij->i", meridians, meridians))
        levels = block_rng.random(len(meridians))
        # Table look-ups in increasing order stay in cache, which repays the sort.
        order = np.argsort(levels)
        angles = np.empty_like(levels)
        for law, sample in zip(laws, samples, strict=True):
            angles[order] = law.quantile(levels[order])
            block = sample[rows]
            np.multiply(meridians, (np.sin(angles) / lengths)[:, None], out=block[:, :-1])
            if axis[:-1].any():
                block[:, -1] = side * np.cos(angles)
                block -= np.outer(block @ normal, normal)
            else:
                block[:, -1] = axis[-1] * np.cos(angles)

    seeds = rng.integers(2**63, size=len(blocks)).tolist()
    list(thread_map(fill, list(zip(blocks, seeds, strict=True)), progress))
    return samples
