"""The peak of each degree: F1 with the activation P_k, measured on held-out rows."""

import math
from functools import partial

import numpy as np

from .._core.samples import Sample, TwoSamples, split_rows
from .._core.threads import tracked
from .._core.types import Array
from .._formulas.estimates import standard_error
from .._search.geometry import GEOMETRY_ROWS, Geometry, usable
from .._search.moments import moment_normals
from .._search.multistart import multistart
from .._search.objectives import GapObjective
from ..sphere._legendre import polynomial
from ..sphere._sampling import uniform_rows

# The search takes half of each sample, up to so many rows, and starts from so many of them.
_FIT_ROWS, _STARTS = 20_000, 400
_MAX_STEPS = 40


def peaks(
    x: Array,
    y: Array | None,
    max_degree: int,
    paired: bool,
    rng: np.random.Generator,
    progress: bool,
) -> tuple[Array, Array, Array]:
    """For each degree the held-out |gap|, its standard error, and the direction."""
    dim, given = x.shape[1], {"x": x} if y is None else {"x": x, "y": y}
    splits = [
        split_rows(name, len(rows), max(0.5, 1 - _FIT_ROWS / len(rows)), rng)
        for name, rows in given.items()
    ]
    splits = splits[:1] * 2 if paired else splits
    fit = [Sample.even(rows[own]) for rows, (own, _) in zip(given.values(), splits, strict=True)]
    if y is None:
        contrast = TwoSamples(fit[0], Sample.even(uniform_rows(len(fit[0]), dim, rng)))
        # Every P_k has mean 0 under the uniform law, as it has on a row of no weight.
        samples = TwoSamples(fit[0], Sample(x[:1], np.zeros(1)))
    else:
        contrast = samples = TwoSamples(fit[0], fit[1], paired)
    rows = contrast.draw_rows(GEOMETRY_ROWS // 2, rng)
    starts = usable(np.vstack([rng.permutation(rows)[:_STARTS], moment_normals(contrast)]))
    geometry, degrees, directions = Geometry(rows, False), range(1, max_degree + 1), []
    signs = []
    for degree in tracked(degrees, progress):
        objective = GapObjective(samples, partial(polynomial, degree, dim), False)
        best = multistart(objective, starts, geometry, rng, max_steps=_MAX_STEPS)
        # A harmonic of odd degree is turned so that x is the denser at the direction.
        sign, odd = float(best.weights[0]), degree % 2
        directions.append(best.directions[0] * (sign if odd else 1))
        signs.append(1 if odd else sign)

    gaps, errors = [], []
    for degree, direction, sign in zip(degrees, directions, signs, strict=True):
        terms = [
            side * polynomial(degree, dim, (own @ direction.astype(own.dtype))[held].astype(float))
            for side, own, (_, held) in zip((sign, -sign), given.values(), splits, strict=False)
        ]
        terms = [terms[0] + terms[1]] if paired else terms
        gaps.append(sum(own.mean() for own in terms))
        errors.append(math.hypot(*map(standard_error, terms)))
    return np.array(gaps), np.array(errors), np.array(directions)
