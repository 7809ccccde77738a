"""Stein tests of whether a sample comes from a model known by its score."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ._activations import RELU, Activation
from ._features import u_statistic
from ._kernels import MAX_KERNEL_ROWS, quadratic_forms
from ._precision import kernel_cancels
from ._resampling import (
    HypothesisResult,
    as_resample_count,
    as_test_holdout,
    null_means,
    random_signs,
    ranked,
)
from ._samples import split_rows
from ._stein_field import SteinField, as_stein_field
from ._stein_kernel import stein_tiles
from ._stein_search import clearest_field
from ._types import Seed, Vectorised
from ._validation import as_rng, check_choice

_USUAL_SCALE = 4


def goodness_of_fit_test(
    x: ArrayLike,
    score: Vectorised | ArrayLike,
    *,
    domain: str,
    metric: str = "f2",
    activation: Activation = RELU,
    bias: bool = True,
    holdout: float = 0.5,
    n_resamples: int = 999,
    rng: Seed = None,
    progress: bool = False,
) -> HypothesisResult:
    """A bootstrap test that x comes from the model, by Stein's identity for operator (10).

    For `"f2"` the statistic is the unbiased squared discrepancy (12), on up to 100,000 rows. For
    `"f1"` a test field is learned on some rows, and the statistic is its mean Stein term on the
    `holdout` fraction. p = (1 + resamples as extreme) / (1 + n_resamples). The level is
    asymptotic and assumes independent rows: thin an MCMC chain first.

    `x` is (n, d); `score` and `domain` are as in `f2_stein`. Keep the `bias`: without it ReLU
    features on the sphere are blind to every even degree from 4 up.

    Features have power near unit scale. So on R^d, if a column's scale is outside [1/4, 4] or its
    centre is over 4 scales from 0, x and the model are both standardised first.

    >>> x = np.random.default_rng(0).normal(loc=1.0, size=(200, 2))
    >>> goodness_of_fit_test(x, lambda x: -x, domain="euclidean", rng=0).pvalue
    0.001
    """
    check_choice("metric", metric, ("f1", "f2"))
    holdout, rng = as_test_holdout(holdout, metric == "f1"), as_rng(rng)
    field = as_stein_field(x, score, None, domain, activation, bias)
    n = len(field.points)
    count = as_resample_count(n_resamples, n)

    if not field.on_sphere:
        field = _near_unit_scale(field)

    if metric == "f1":
        fit, held = map(field.take, split_rows("x", n, holdout, rng))
        terms = held.row_terms(clearest_field(fit, rng, progress))
        return ranked(np.append(terms.mean(), null_means(terms, count, rng)), np.abs(terms).max())

    if not 2 <= n <= MAX_KERNEL_ROWS:
        raise ValueError(
            f"x must have from 2 rows to a limit of {MAX_KERNEL_ROWS:,} for metric='f2', got "
            f"{n:,}; metric='f1' takes time linear in the rows"
        )
    if kernel_cancels(field.bias, field.points):
        raise ValueError(
            "x varies by under a millionth of its size, so the kernel would be all rounding: use "
            "metric='f1'"
        )
    forms, diagonal = quadratic_forms(stein_tiles(field), random_signs(n, count, rng), progress)
    return ranked(
        u_statistic(forms / n**2, diagonal.sum() / n**2, np.full(n, 1 / n)), diagonal.mean()
    )


def _near_unit_scale(field: SteinField) -> SteinField:
    """The same question in standardised coordinates, where the score is multiplied by the scale.

    The sample's own mean and deviation would absorb a misfit and disturb the level. Corrected by
    the score, they are close to the model's, whatever the sample's noise.
    """
    x, score = field.points.astype(np.float64), field.drift.astype(np.float64)
    deviations, pulls = (x - x[0]).std(axis=0), np.sqrt(np.mean(score**2, axis=0))
    scales = np.sqrt(
        np.divide(deviations, pulls, out=np.ones(field.dim), where=deviations * pulls > 0)
    )
    centre = x.mean(axis=0) + scales**2 * score.mean(axis=0)
    if np.max([scales, 1 / scales, np.abs(centre) / scales]) <= _USUAL_SCALE:
        return field
    return replace(field, points=(x - centre) / scales, drift=score * scales)
