"""Random directions, in the library of the data."""

from __future__ import annotations

from .._core.namespaces import namespace
from .._core.types import Seed, Tensor
from .._core.validation import as_estimator_rng, as_integer
from ..metrics._directions import draw_directions
from ._frameworks import device_of
from ._inputs import check_arrays, float_dtype


def random_directions(count: int, width: int, *, like: Tensor, rng: Seed = None) -> Tensor:
    """Rows drawn from τ, the uniform law on the unit sphere of equations (1) and (17).

    NumPy draws them. Call it outside `jax.jit`, which would keep the first draw for ever.

    Args:
        count: the number m of rows.
        width: their length: d for slices, and d + 1 for features with a bias.
        like: an array whose library, floating dtype and device the result takes.
        rng: a seed or a NumPy Generator. Pass one Generator to get new rows at each call.

    Returns:
        An array of unit rows, of shape (count, width).

    >>> import numpy as np
    >>> rows = random_directions(5, 3, like=np.zeros(1, np.float32), rng=0)
    >>> rows.shape, rows.dtype.name
    ((5, 3), 'float32')
    """
    count, width = as_integer("count", count, 1), as_integer("width", width, 1)
    check_arrays(like=like)
    rows = draw_directions("lower count", count, width, False, "uniform", as_estimator_rng(rng))
    return namespace(like).asarray(rows, dtype=float_dtype(like), device=device_of(like))
