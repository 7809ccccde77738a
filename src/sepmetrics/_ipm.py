"""The F1 and F2 integral probability metrics."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ._activations import RELU, Activation, activate, check_homogeneous, check_vectorised
from ._averaging import F2Result, check_unbiased, f2_directions
from ._features import MEASURES, gaps_and_noise, moment_gaps, preactivations, u_statistic
from ._gap_contrast import GapContrast
from ._kernels import gram_tiles, quadratic_forms, typical_entry
from ._learning import maximise, sign_of
from ._precision import kernel_cancels
from ._samples import TwoSamples, as_two_samples
from ._types import Array, Columns, Seed, Vectorised
from ._validation import as_directions, as_holdout, as_points, as_rng, check_choice, check_flags
from .sphere._sampling import uniform_rows


@dataclass(frozen=True, eq=False)
class Witness:
    """The signed feature x ↦ sign · σ(⟨θ, x̃⟩). It maps (n, dim) points to (n,) values."""

    theta: Array = field(repr=False)
    dim: int
    sign: float
    activation: Activation
    columns: Columns = field(repr=False)

    def __call__(self, points: ArrayLike) -> Array:
        rows = as_points("points", points, self.columns, self.dim)
        return self.sign * activate(self.activation, preactivations(rows, self.theta))


@dataclass(frozen=True, eq=False)
class F1Result:
    """`direction` is the unit θ, bias last; `witness(points)` is its feature, higher on x.

    `columns` holds the column names of x, if it had any.
    """

    value: float
    direction: Array = field(repr=False)
    converged: bool
    witness: Witness = field(repr=False)
    columns: Columns = field(repr=False)

    def __float__(self) -> float:
        return self.value


def f1_ipm(
    x: ArrayLike,
    y: ArrayLike,
    *,
    activation: Activation = RELU,
    bias: bool = True,
    directions: ArrayLike | None = None,
    holdout: float = 0.0,
    paired: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> F1Result:
    """The feature-learning metric F1 = sup_θ |E_x σ(⟨θ, x̃⟩) − E_y σ(⟨θ, ỹ⟩)|, equation (4).

    `x` is (n_x, d) and `y` is (n_y, d); weights are (n_x,) and (n_y,). θ is a unit vector in
    R^D, D = d + 1 with `bias`. Given (m, D) `directions`, the best of them is taken. Otherwise
    a search gives a lower bound on the sample supremum, itself too high by order √(d/n).

    `holdout` is the fraction of rows kept out of the fit and used for the value, which is then
    free of that bias and can be negative. `paired` rows are split together.

    >>> result = f1_ipm([2.0, 2.0], [0.0, 0.0], bias=False, rng=0)
    >>> result.value, result.witness([3.0])
    (2.0, array([3.]))
    """
    check_homogeneous(activation, "f1_ipm")
    check_flags(bias=bias)
    holdout, rng = as_holdout(holdout), as_rng(rng)
    samples = as_two_samples(x, y, x_weights, y_weights, paired)
    given = None if directions is None else as_directions(directions, samples.dim, bias)
    found, value = maximise(GapContrast(samples, activation, bias), given, holdout, rng, progress)
    theta = found.directions[0]
    witness = Witness(theta.copy(), samples.dim, sign_of(found), activation, samples.columns)
    return F1Result(value, theta, found.converged, witness, samples.columns)


def f2_ipm(
    x: ArrayLike,
    y: ArrayLike,
    *,
    activation: Vectorised = RELU,
    bias: bool = True,
    measure: str = "uniform",
    method: str = "auto",
    n_features: int | None = None,
    directions: ArrayLike | None = None,
    unbiased: bool = False,
    paired: bool = False,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    rng: Seed = None,
    progress: bool = False,
) -> F2Result:
    """The fixed-kernel metric F2 = (E_θ [E_x σ(⟨θ, x̃⟩) − E_y σ(⟨θ, ỹ⟩)]²)^½, equation (3).

    `x` is (n_x, d) and `y` is (n_y, d); weights are (n_x,) and (n_y,). θ is drawn from `measure`,
    `"uniform"` or `"arcsine"` (equation (19)), or runs over the given (m, D) `directions`.

    `method="kernel"` is the closed form, in O(n²) time, for up to 100,000 rows in all.
    `"features"` averages over `n_features` directions (4096 by default) and takes any vectorised
    activation. `"auto"` takes the kernel where it applies, there are at most 10,000 rows in all,
    `n_features` is not given, and rounding does not swamp the kernel's sum.

    The plug-in value is too high by a noise floor of order 1/√n. `unbiased` removes it from
    `squared` with a U-statistic over rows, or over pairs of rows if they are `paired`.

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
    if unbiased:
        check_unbiased("x", samples.x.weights)
        check_unbiased("y", samples.y.weights)
    choose = partial(
        f2_directions,
        method,
        shape=(samples.size, samples.dim),
        bias=bias,
        measure=measure,
        n_features=n_features,
        directions=directions,
        rng=rng,
    )
    thetas = choose(kernel_obstacle(samples, activation, bias, measure))
    if thetas is None:
        assert isinstance(activation, Activation)
        squared, plug_in = _kernel_squared(samples, activation, bias, unbiased, progress)
        if not kernel_lost_a_difference(samples, activation, bias, plug_in):
            return F2Result.from_kernel(squared, unbiased)
        thetas = choose("x and y that differ by under a millionth of their size")
        assert thetas is not None
    if unbiased:
        gaps, noise = gaps_and_noise(samples, thetas, activation, progress)
        return F2Result.from_features(gaps**2 - noise)
    return F2Result.from_features(moment_gaps(samples, thetas, activation, progress) ** 2)


def kernel_obstacle(
    samples: TwoSamples, activation: Vectorised, bias: bool, measure: str
) -> str | None:
    if not isinstance(activation, Activation):
        return "a callable activation"
    if measure != "uniform":
        return f"measure={measure!r}"
    if kernel_cancels(bias, samples.x.points, samples.y.points):
        return "x and y that vary by under a millionth of their size, or of the bias 1"
    return None


def kernel_lost_a_difference(
    samples: TwoSamples, activation: Activation, bias: bool, plug_in: float
) -> bool:
    """Whether F2² has under 3 good digits, as when the samples share a huge column or row."""
    typical = typical_entry(samples.pooled(), activation, bias)
    if abs(plug_in) >= 1e-13 * typical:
        return False
    # Gaps are not squared, so a few of them tell a lost difference from a true 0.
    thetas = uniform_rows(32, samples.dim + bias, np.random.default_rng(0))
    return bool(np.abs(moment_gaps(samples, thetas, activation)).max() > 1e-14 * typical**0.5)


def _kernel_squared(
    samples: TwoSamples, activation: Activation, bias: bool, unbiased: bool, progress: bool
) -> tuple[Array, float]:
    """F2², and the plug-in F2² that shows how much of the kernel's entries cancelled."""
    pooled, x, y = samples.pooled(), samples.x, samples.y
    tile = gram_tiles(pooled, pooled, activation, bias)
    n = len(x)
    if unbiased and samples.paired:

        def difference(rows: slice, columns: slice) -> Array:
            y_rows, y_columns = (slice(s.start + n, s.stop + n) for s in (rows, columns))
            within = tile(rows, columns) + tile(y_rows, y_columns)
            return within - (tile(rows, y_columns) + tile(y_rows, columns))

        forms, diagonal = quadratic_forms(difference, x.weights[:, None], progress)
        return u_statistic(forms[0], x.weights**2 @ diagonal, x.weights), forms[0]

    vectors = np.zeros((samples.size, 3))
    vectors[:n, [0, 1]], vectors[n:, [0, 2]] = x.weights[:, None], -y.weights[:, None]
    (plug_in, x_form, y_form), diagonal = quadratic_forms(tile, vectors, progress)
    squared = plug_in
    if unbiased:
        squared += u_statistic(x_form, x.weights**2 @ diagonal[:n], x.weights) - x_form
        squared += u_statistic(y_form, y.weights**2 @ diagonal[n:], y.weights) - y_form
    return squared, plug_in
