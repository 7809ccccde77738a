"""The F1 and F2 Stein discrepancies."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ._activations import RELU, Activation
from ._averaging import F2Result, check_unbiased, f2_directions
from ._features import u_statistic
from ._kernels import quadratic_forms
from ._precision import kernel_cancels
from ._samples import split_rows
from ._search import best_of
from ._stein_field import as_stein_field
from ._stein_kernel import stein_tiles
from ._stein_search import largest_field
from ._types import Array, Seed, Vectorised
from ._validation import as_directions, as_holdout, as_rng, check_flags


@dataclass(frozen=True, eq=False)
class F1SteinResult:
    """`direction` is (d, D): row i is the unit θ of coordinate i of the test field."""

    value: float
    direction: Array = field(repr=False)
    converged: bool

    def __float__(self) -> float:
        return self.value


def f1_stein(
    x: ArrayLike,
    score: Vectorised | ArrayLike,
    *,
    domain: str,
    activation: Activation = RELU,
    bias: bool | None = None,
    sample_score: Vectorised | ArrayLike | None = None,
    directions: ArrayLike | None = None,
    holdout: float = 0.0,
    rng: Seed = None,
    progress: bool = False,
) -> F1SteinResult:
    """The feature-learning Stein discrepancy (Σ_i sup_θ G_i(θ)²)^½, for the operator (10).

    G, the arguments and their shapes are those of `f2_stein`. There is one supremum for each
    coordinate, so the value depends on the basis. Given (m, D) `directions`, each coordinate
    takes the best of them; otherwise it is searched for, in at most 1000 dimensions.

    With `holdout`, that fraction of rows is kept out of the fit, and the value is
    ⟨G_fit / ‖G_fit‖, G_held⟩: free of the search's upward bias, and possibly negative.

    >>> x = np.random.default_rng(0).normal(loc=1.0, size=(4000, 2))
    >>> f1_stein(x, lambda x: -x, domain="euclidean", holdout=0.5, rng=0).value > 1
    True
    """
    holdout, rng = as_holdout(holdout), as_rng(rng)
    fit = held = as_stein_field(x, score, sample_score, domain, activation, bias)
    given = None if directions is None else as_directions(directions, fit.dim, fit.bias)
    if holdout:
        fit, held = map(fit.take, split_rows("x", len(fit.points), holdout, rng))
    found = largest_field(fit, rng, progress) if given is None else best_of(fit, given)
    value = held.row_terms(found).mean() if holdout else np.linalg.norm(found.values)
    return F1SteinResult(float(value), found.directions, found.converged)


def f2_stein(
    x: ArrayLike,
    score: Vectorised | ArrayLike,
    *,
    domain: str,
    activation: Activation = RELU,
    bias: bool | None = None,
    sample_score: Vectorised | ArrayLike | None = None,
    method: str = "auto",
    n_features: int | None = None,
    directions: ArrayLike | None = None,
    unbiased: bool = False,
    rng: Seed = None,
    progress: bool = False,
) -> F2Result:
    """The kernel Stein discrepancy (E_θ ‖G(θ)‖²)^½, equations (10) and (12).

    With θ = (w, β), z = ⟨θ, x̃⟩ and s the model's score, G(θ) is the mean over the rows of

    - s(x) σ(z) + σ′(z) w for `domain="euclidean"`;
    - (s(x) − (d − 1) x) σ(z) + σ′(z) (w − ⟨w, x⟩ x) for `"sphere"`, s projected on the tangent;
    - (s − s_x)(x) σ(z) given the sample's own `sample_score` s_x: less noisy, and α may be 0.

    `x` is (n, d). A score is a callable on (n, d) points, or the (n, d) array of its values.
    `bias=None` means none on the sphere and one on R^d. `method`, `n_features`, `directions`
    and `unbiased` are as in `f2_ipm`.

    >>> x = np.random.default_rng(0).normal(size=(500, 2))
    >>> wrong, right = (f2_stein(x, mean - x, domain="euclidean").value for mean in (1, 0))
    >>> wrong > 4 * right
    True
    """
    check_flags(unbiased=unbiased)
    terms = as_stein_field(x, score, sample_score, domain, activation, bias)
    weights = np.full(len(terms.points), 1 / len(terms.points))
    if unbiased:
        check_unbiased("x", weights)
    cancels = kernel_cancels(terms.bias, terms.points)
    thetas = f2_directions(
        method,
        "x that varies by under a millionth of its size, or of the bias 1" if cancels else None,
        shape=(len(weights), terms.dim),
        bias=terms.bias,
        measure="uniform",
        n_features=n_features,
        directions=directions,
        rng=rng,
    )
    if thetas is None:
        (squared,), diagonal = quadratic_forms(stein_tiles(terms), weights[:, None], progress)
        if unbiased:
            squared = u_statistic(squared, weights**2 @ diagonal, weights)
        return F2Result.from_kernel(squared, unbiased)
    if unbiased:
        return F2Result.from_features(terms.unbiased_squares(thetas, progress))
    return F2Result.from_features((terms.values(thetas, progress) ** 2).sum(axis=0))
