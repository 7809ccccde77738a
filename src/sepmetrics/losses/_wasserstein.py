"""The sliced and max-sliced Wasserstein losses."""

from __future__ import annotations

from .._core.namespaces import namespace
from .._core.types import Tensor
from .._core.validation import as_integer, as_real
from ._ascent import values_and_directions
from ._frameworks import full_precision
from ._gradients import guarded_power_mean
from ._inputs import as_directions, as_loss, as_samples, centred, like_given
from ._objectives import BatchLineObjective
from ._transport import line_distances


def sliced_wasserstein(
    x: Tensor,
    y: Tensor,
    directions: Tensor,
    *,
    p: float = 1,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
) -> Tensor:
    """The sliced distance (mean_θ W_p(⟨θ, x⟩, ⟨θ, y⟩)^p)^(1/p), equation (17), as a loss.

    Args:
        x, y: the samples, (..., n_x, d) and (..., n_y, d). The loss has their leading shape.
        directions: (m, d), best drawn afresh for each call by `random_directions`.
        p: the order of the distance, at least 1.
        x_weights, y_weights: relative weights of the rows, (..., n_x) and (..., n_y).

    Returns:
        The loss, in the library of x.

    Raises:
        ValueError: if the arrays mix libraries or devices, or have the wrong shapes. A bad value
            cannot be read here, and makes the loss NaN or infinite.

    See Also:
        `sepmetrics.sliced_wasserstein` gives errors and intervals.

    >>> import numpy as np
    >>> sliced_wasserstein(np.zeros((1, 2)), np.array([[3.0, 4.0]]), np.eye(2))
    array(3.5)
    """
    p, samples = as_real("p", p, 1), as_samples(x, y, x_weights, y_weights)
    with full_precision(x):
        normals = as_directions(directions, samples[0].points, False)
        return as_loss(
            guarded_power_mean(line_distances(*centred(*samples), normals, p), None, p), x, y
        )


def max_sliced_wasserstein(
    x: Tensor,
    y: Tensor,
    directions: Tensor,
    *,
    p: float = 1,
    steps: int = 1,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The max-sliced distance max_θ W_p(⟨θ, x⟩, ⟨θ, y⟩), equation (16), as a learned loss.

    Each step corrects one direction, whose batch noise favours a generator that is too narrow. So
    on real data, one that is trained on this alone loses its variety. `combined` keeps it.

    Args:
        x, y: the samples, (..., n_x, d) and (..., n_y, d). The loss has their leading shape.
        directions: (m, d). Start from about 16 `random_directions`.
        p: the order of the distance, at least 1.
        steps: the number of steps of ascent that the directions take, on detached data. The loss
            is taken before the last, so with 0 or 1 it is at the given directions.
        x_weights, y_weights: relative weights of the rows, (..., n_x) and (..., n_y).

    Returns:
        The loss, and the directions to pass to the next call.

    Raises:
        ValueError: if the arrays mix libraries or devices, or have the wrong shapes. A bad value
            cannot be read here, and makes the loss NaN or infinite.

    See Also:
        `sepmetrics.max_sliced_wasserstein` searches from many starts, and gives intervals.

    >>> import numpy as np
    >>> x, y = np.zeros((1, 2)), np.array([[3.0, 4.0]])
    >>> loss, directions = max_sliced_wasserstein(x, y, np.eye(2), steps=30)
    >>> float(loss.round(3))
    5.0
    """
    p, steps = as_real("p", p, 1), as_integer("steps", steps, 0)
    samples = as_samples(x, y, x_weights, y_weights)
    with full_precision(x):
        normals = as_directions(directions, samples[0].points, False)
        distances, moved = values_and_directions(
            BatchLineObjective(centred(*samples), p), normals, steps
        )
        return as_loss(namespace(x).max(distances, axis=(-2, -1)), x, y), like_given(
            moved, directions
        )
