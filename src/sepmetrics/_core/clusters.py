"""k-means, by scikit-learn."""

import functools
import warnings

import numpy as np
from threadpoolctl import ThreadpoolController

from .threads import alone
from .types import Array


def k_means(
    points: Array, count: int, rng: np.random.Generator, restarts: int = 1, iterations: int = 300
) -> tuple[Array, Array]:
    """The centres, and each row's cluster. Rows that repeat may leave some clusters empty."""
    # Imported here so that `import sepmetrics` does not load scikit-learn.
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    seed = int(rng.integers(2**31))
    means = KMeans(min(count, len(points)), n_init=restarts, max_iter=iterations, random_state=seed)
    # On one thread the sums have one order, so the clusters do not depend on the machine's cores.
    ignoring = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with alone(), ignoring, _openmp().limit(limits=1):
        means.fit(points)
    return means.cluster_centers_, means.labels_


@functools.cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
