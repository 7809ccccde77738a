"""The F1 and F2 integral probability metrics."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._core.activations import RELU, Activation, check_homogeneous, check_vectorised
from .._core.arrays import as_directions
from .._core.result_types import F1Result, F2Result, Witness
from .._core.samples import Sample, TwoSamples, as_two_samples
from .._core.types import Array, Kernel, Seed, Vectorised
from .._core.validation import as_estimator_rng, as_holdout, check_choice, check_flags, check_memory
from .._formulas.estimates import u_statistic
from .._search.gap import GapSearch
from .._search.objectives import GapObjective
from .._search.selection import maximise
from .._search.starts import check_searchable
from .._sums.gaps import feature_means, gaps_and_noise, moment_gaps
from .._sums.kernels import KernelTile, gram_matrix, gram_tiles, pooled_tiles, quadratic_forms
from ..sphere._kernels import check_kernel
from ._control_variates import Mean
from ._directions import MEASURES
from ._f2_method import check_unbiased, features_result, kernel_or_features, kernel_result
from ._importance import importance
from ._intervals.f2 import Blocks
from ._intervals.mean import as_confidence_level, held_out_interval
from ._resolution import hit_share, kernel_lost_a_difference
from ._surrogates import controls_pay, gap_controls, mean_over_directions


def f1_ipm(
    x: ArrayLike,
    y: ArrayLike,
    *,
    activation: Vectorised = RELU,
    bias: bool = True,
    directions: ArrayLike | None = None,
    holdout: float = 0.0,
    paired: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    confidence_level: float | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> F1Result:
    """The feature-learning metric F1 = sup_θ |E_x σ(⟨θ, x̃⟩) − E_y σ(⟨θ, ỹ⟩)|, equation (4).

    A search gives a lower bound on the sample supremum, which is itself too high by order √(d/n).

    Args:
        x, y: the samples, (n_x, d) and (n_y, d).
        activation: σ, an `Activation` or any vectorised callable.
        bias: whether x̃ is (x, 1), so that θ has D = d + 1 entries, or x itself.
        directions: (m, D). If given, the best of them is taken in place of a search.
        holdout: the fraction of rows kept out of the fit and used for the value, which is then
            free of the upward bias and can be negative.
        paired: whether row i of x and of y are one draw, and so are split together.
        x_weights, y_weights: relative weights of the rows, (n_x,) and (n_y,).
        confidence_level: if given, such as 0.95, the result's `interval` covers the population
            value at the learned direction. It needs `holdout`, and is unbounded if all rows are
            equal.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        An `F1Result`, with the value, the best direction and its feature as a `Witness`.

    Raises:
        ValueError: if a sample has a missing, infinite or textual entry, if the columns do not
            match, or if the work is past a limit.

    See Also:
        `f2_ipm` averages over the same features, and `losses.f1_ipm` has gradients.
        `two_sample_test` says whether the value is beyond chance.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, equation (4) and Theorem 2.

    >>> result = f1_ipm([2.0, 2.0], [0.0, 0.0], bias=False, rng=0)
    >>> result.value, result.witness([3.0])
    (2.0, array([3.]))
    """
    check_vectorised(activation)
    check_flags(bias=bias)
    holdout, rng = as_holdout(holdout), as_estimator_rng(rng)
    level = as_confidence_level(confidence_level, holdout)
    samples = as_two_samples(x, y, x_weights, y_weights, paired)
    dim, columns = samples.dim, samples.columns
    if directions is None:
        check_searchable(samples.size, dim)
    given = None if directions is None else as_directions(directions, dim, bias, columns)
    objective = GapObjective(samples, activation, bias)
    best, value, held = maximise(objective, GapSearch, given, holdout, rng, progress)
    (theta,), (sign,) = best.directions, best.weights
    witness = Witness(theta.copy(), dim, float(sign), activation, columns)
    shares = importance(samples, theta[None, :dim])
    interval = None if level is None else _witness_interval(witness, samples, held.data, level)
    return F1Result(value, theta, best.converged, witness, columns, shares, interval)


def _witness_interval(
    witness: Witness, samples: TwoSamples, held: TwoSamples, level: float
) -> tuple[float, float]:
    x_held, y_held = witness(held.x.points), witness(held.y.points)
    x_values, y_values = witness(samples.x.points), witness(samples.y.points)
    seen = np.append(x_values, y_values)
    if not samples.paired:
        return held_out_interval([(x_held, held.x.weights), (y_held, held.y.weights)], seen, level)
    # If no pair differs, only the values themselves show by how much one could.
    if np.any(x_values != y_values):
        seen = np.append(x_values - y_values, 0)
    return held_out_interval([(x_held - y_held, held.x.weights)], seen, level)


def f2_ipm(
    x: ArrayLike,
    y: ArrayLike,
    *,
    activation: Vectorised = RELU,
    bias: bool = True,
    kernel: Kernel = None,
    measure: str = "uniform",
    method: str = "auto",
    n_features: int | None = None,
    directions: ArrayLike | None = None,
    unbiased: bool = False,
    paired: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    confidence_level: float | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> F2Result:
    """The fixed-kernel metric F2 = (E_θ [E_x σ(⟨θ, x̃⟩) − E_y σ(⟨θ, ỹ⟩)]²)^½, equation (3).

    The plug-in value is too high by a noise floor of order 1/√n.

    Args:
        x, y: the samples, (n_x, d) and (n_y, d).
        activation: σ, an `Activation`, or with features any vectorised callable.
        bias: whether x̃ is (x, 1), so that θ has D = d + 1 entries, or x itself.
        kernel: another fixed kernel in place of the features' own, on up to 100,000 rows in all.
            `"ntk"` is the neural tangent kernel of the same features, k + ⟨x̃, ỹ⟩ k′ / (D + 2α − 2),
            where k′ is the kernel of σ′. `"gaussian"` is the kernel of `losses.mmd`. A callable
            maps (m, d) and (n, d) rows to their (m, n) Gram matrix. The last two have no σ or bias.
        measure: the law of θ, `"uniform"` or `"arcsine"` (equation (19)).
        method: `"kernel"` is the closed form, in O(n²) time, for up to 100,000 rows in all.
            `"features"` averages over directions. `"auto"` takes the kernel where it applies,
            there are at most 10,000 rows in all and `n_features` is not given. It changes method
            if the first one cannot resolve the difference.
        n_features: the number of random directions, 4096 by default. What the means and
            covariances explain of their variation is subtracted.
        directions: (m, D). If given, the mean is over exactly these.
        unbiased: whether to remove the noise floor from `squared`, with a U-statistic.
        paired: whether row i of x and of y are one draw, and so one unit of that U-statistic.
        x_weights, y_weights: relative weights of the rows, (n_x,) and (n_y,).
        confidence_level: if given, such as 0.95, the result's `interval` covers the population
            value, whatever the bias of `value`. It is unbounded if all rows are equal.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        An `F2Result`, with the value, its square and the method that ran.

    Raises:
        ValueError: if a sample has a missing, infinite or textual entry, if the columns do not
            match, or if the work is past a limit. It is also raised if the method cannot resolve
            the difference between the samples.

    See Also:
        `f1_ipm` takes the best of the same features, `f2_kernel` is the kernel, and `losses.f2_ipm`
        has gradients.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, equations (3) and (20).

    >>> result = f2_ipm([2.0, 2.0], [0.0, 0.0], bias=False)
    >>> round(result.squared, 12), result.method
    (2.0, 'kernel')
    """
    check_vectorised(activation)
    check_flags(bias=bias, unbiased=unbiased)
    check_choice("measure", measure, MEASURES)
    if measure == "arcsine" and not bias:
        raise ValueError("measure='arcsine' is a law of the bias, so it needs bias=True")
    samples = as_two_samples(x, y, x_weights, y_weights, paired)
    check_kernel(kernel, activation, samples.x.points)
    if unbiased:
        check_unbiased("x", samples.x.weights)
        check_unbiased("y", samples.y.weights)
    level, rng = as_confidence_level(confidence_level), as_estimator_rng(rng)
    sides, given = (samples.x, samples.y), None
    if directions is not None:
        given = as_directions(directions, samples.dim, bias, samples.columns)

    def by_kernel() -> F2Result | None:
        pooled = Sample(samples.pooled(), np.append(samples.x.weights, samples.y.weights) / 2)
        tile = pooled_tiles(pooled, activation, bias, kernel)
        squared, plug_in = _kernel_squared(samples, tile, unbiased, progress)
        lost = kernel_lost_a_difference(samples, activation, bias, kernel, plug_in)
        if lost or level is None:
            return None if lost else kernel_result(squared, unbiased)
        blocks = Blocks.draw(sides, samples.paired, rng)
        gram = blocks.kernel_gram(tile, progress)
        return replace(kernel_result(squared, unbiased), interval=blocks.interval(gram, level))

    def by_features(thetas: Array) -> tuple[F2Result, float]:
        if unbiased:
            gaps, noise = gaps_and_noise(samples, thetas, activation, progress)
        else:
            gaps, noise = moment_gaps(samples, thetas, activation, progress), np.zeros(())
        share = hit_share(samples, activation, thetas, gaps) if given is None else 1.0
        terms, controls = gaps**2 - noise, None
        if (
            given is None
            and isinstance(activation, Activation)
            and controls_pay(samples, len(thetas), 2)
        ):
            controls = gap_controls(samples, thetas, activation, measure, rng)
        squared = mean_over_directions(terms, controls, signed=unbiased)
        if level is None:
            return features_result(squared), share
        blocks = Blocks.draw(sides, samples.paired, rng)
        gram = blocks.feature_gram(
            lambda side, rows, some: feature_means(sides[side].take(rows), some, activation), thetas
        )
        correction = Mean(squared.value - terms.mean(), squared.error) if given is None else None
        return replace(
            features_result(squared), interval=blocks.interval(gram, level, correction)
        ), share

    return kernel_or_features(
        by_kernel,
        by_features,
        [samples.x.points, samples.y.points],
        activation=activation,
        bias=bias,
        measure=measure,
        method=method,
        n_features=n_features,
        directions=given,
        kernel=kernel,
        rng=rng,
    )


def f2_kernel(
    x: ArrayLike,
    y: ArrayLike,
    *,
    activation: Activation = RELU,
    bias: bool = True,
    progress: bool = False,
) -> Array:
    """The kernel k(x, y) = E_θ σ(⟨θ, x̃⟩) σ(⟨θ, ỹ⟩) of uniform features, equation (1).

    Args:
        x, y: the samples, (n_x, d) and (n_y, d).
        activation: σ, an `Activation`.
        bias: whether x̃ is (x, 1), so that θ has D = d + 1 entries, or x itself.
        progress: whether to show a progress bar.

    Returns:
        The float64 Gram matrix, of shape (n_x, n_y).

    Raises:
        ValueError: if a sample has a missing, infinite or textual entry, if the columns do not
            match, or if the work is past a limit.

    See Also:
        `f2_ipm` is the maximum mean discrepancy of this kernel.

    >>> f2_kernel([[1, 0]], [[1, 0], [-1, 0]], bias=False)
    array([[0.25, 0.  ]])
    """
    check_homogeneous(activation, "f2_kernel")
    check_flags(bias=bias)
    samples = as_two_samples(x, y)
    shape = len(samples.x), len(samples.y)
    check_memory(
        f"the {shape} Gram matrix of x and y",
        8 * math.prod(shape),
        "f2_ipm sums it in tiles; or pass x in batches",
    )
    tile = gram_tiles(samples.x.points, samples.y.points, activation, bias)
    return gram_matrix(tile, shape, progress)


def _kernel_squared(
    samples: TwoSamples, tile: KernelTile, unbiased: bool, progress: bool
) -> tuple[float, float]:
    """F2², and the plug-in F2² that shows how much of the kernel's entries cancelled."""
    x, y, n = samples.x, samples.y, len(samples.x)
    if unbiased and samples.paired:

        def difference(rows: slice, columns: slice) -> Array:
            y_rows, y_columns = (slice(s.start + n, s.stop + n) for s in (rows, columns))
            within = tile(rows, columns) + tile(y_rows, y_columns)
            return within - (tile(rows, y_columns) + tile(y_rows, columns))

        forms, diagonal = quadratic_forms(difference, x.weights[:, None], progress)
        return float(u_statistic(forms[0], x.weights**2 @ diagonal, x.weights)), forms[0]

    vectors = np.zeros((samples.size, 3))
    vectors[:n, [0, 1]], vectors[n:, [0, 2]] = x.weights[:, None], -y.weights[:, None]
    (plug_in, x_form, y_form), diagonal = quadratic_forms(tile, vectors, progress)
    squared = plug_in
    if unbiased:
        squared += u_statistic(x_form, x.weights**2 @ diagonal[:n], x.weights) - x_form
        squared += u_statistic(y_form, y.weights**2 @ diagonal[n:], y.weights) - y_form
    return squared, plug_in
