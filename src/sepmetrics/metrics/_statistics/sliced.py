"""The sliced W_1 distance."""

import numpy as np

from ..._core.samples import TwoSamples
from ..._core.threads import spans, thread_map
from ..._core.types import Array

_BLOCK_SIZE = 2**17


def sliced_distances(
    samples: TwoSamples, normals: Array, labels: Array, progress: bool = False
) -> Array:
    """W_1 is the area between the two CDFs, so one sort of a line serves every labelling."""
    pooled, (n, count) = samples.pooled(), labels.shape
    share = len(samples.x) / n

    def areas(normal: Array) -> Array:
        line = pooled @ normal
        order = np.argsort(line)
        widths = np.diff(line[order])
        total, seen = np.zeros(count), np.zeros(count)
        for ranks in spans(n - 1, max(1, _BLOCK_SIZE // count)):
            excess = labels[order[ranks]] - share
            excess[0] += seen
            seen = np.cumsum(excess, axis=0, out=excess)[-1].copy()
            total += np.dot(widths[ranks], np.abs(excess, out=excess))
        return total

    totals = np.mean(list(thread_map(areas, list(normals), progress)), axis=0)
    return totals * (1 / len(samples.x) + 1 / len(samples.y))
