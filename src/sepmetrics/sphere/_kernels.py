"""The fixed kernels that `kernel=` takes, and the weight that each gives to every degree.

On the sphere a kernel that ignores rotations is κ(t) = Σ b_k P_k(t), at the cosine t. Its
eigenvalue is μ_k = b_k / N_k, so MMD² = Σ μ_k E_k for the energies E_k of a difference.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._core.activations import RELU, Activation, derivative, sigma
from .._core.arrays import checked_call
from .._core.threads import TILE_SIZE, spans
from .._core.types import Array, Kernel, Vectorised
from ._funk_hecke import log_funk_hecke
from ._harmonics import log_harmonic_counts
from ._legendre import scaled_sequence
from ._quadrature import cosine_rule, latitude_reach
from ._sampling import uniform_rows

# 1 / 2σ² for each width σ of "gaussian", in units of the rows' radius: from √2 down to 1 / √8.
GAUSSIAN_RATES = (0.25, 0.5, 1.0, 2.0, 4.0)
_PROBE_ROWS = 64
# A kernel that works in float32 still passes.
_SINGLE = 1e-5
# Of a coefficient on an orthonormal polynomial, as a share of the function's root mean square.
_ROUNDING = 1e-14


def checked_gram(kernel: Callable[[Array, Array], ArrayLike], x: Array, y: Array) -> Array:
    return checked_call("kernel", lambda rows: kernel(rows, y.copy()), x, (len(x), len(y)))


def check_kernel(kernel: Kernel, activation: Vectorised, points: Array) -> None:
    """A callable is tried on a few of the points."""
    if kernel is None:
        return
    if not callable(kernel) and not (isinstance(kernel, str) and kernel in ("ntk", "gaussian")):
        raise ValueError(f"kernel must be 'ntk', 'gaussian' or a callable, got {kernel!r}")
    if kernel == "ntk":
        if not (isinstance(activation, Activation) and activation.alpha):
            raise ValueError("kernel='ntk' needs an activation that is an Activation, alpha >= 1")
    elif activation != RELU:
        raise ValueError("activation has no part in this kernel: give only one of the two")
    if callable(kernel):
        rows = points[:_PROBE_ROWS].astype(np.float64)
        gram = checked_gram(kernel, rows, rows)
        # Only differences of measures are weighed, so −‖x − y‖ will do.
        centring = np.eye(len(rows)) - 1 / len(rows)
        least = np.linalg.eigvalsh(centring @ gram @ centring)[0] / len(rows)
        if max(np.abs(gram - gram.T).max(), -least) > _SINGLE * np.abs(gram).max():
            raise ValueError(
                "kernel must be symmetric and positive definite, and is not on these rows. "
                "A distance is no kernel, but its negative often is"
            )


class Weights(NamedTuple):
    """b_k from degree 0 up, a bound on the rounding of each, and their sum over all degrees."""

    values: Array
    errors: Array
    total: float


def kernel_weights(
    activation: Vectorised,
    bias: bool,
    kernel: Kernel,
    radius: float,
    max_degree: int,
    dim: int,
    fineness: float,
) -> Weights:
    """`radius` sets the Gaussian widths, and `fineness` multiplies the nodes of any quadrature."""
    check_kernel(kernel, activation, uniform_rows(_PROBE_ROWS, dim, np.random.default_rng(0)))
    if callable(kernel):
        return _callable_weights(kernel, max_degree, dim, fineness)
    if kernel == "gaussian":
        own = [_gaussian_weights(rate / radius**2, max_degree, dim) for rate in GAUSSIAN_RATES]
        return Weights(np.mean(own, axis=0), np.zeros(max_degree + 1), 1.0)
    weights = _feature_weights(activation, bias, max_degree, dim, fineness)
    if kernel is None:
        return weights
    assert isinstance(activation, Activation)
    slopes = _feature_weights(derivative(activation), bias, max_degree + 1, dim, fineness)
    divisor = dim + bias + 2 * activation.alpha - 2

    def with_first_layer(own: Array, of_slopes: Array) -> Array:
        """⟨x̃, ỹ⟩ is t + bias, and t P_k = ((k + d − 2) P_{k+1} + k P_{k−1}) / (2k + d − 2)."""
        k = np.arange(len(of_slopes))
        down = of_slopes * k / np.maximum(2 * k + dim - 2, 1)
        times_t = down[1:] + np.append(0, (of_slopes - down)[:-2])
        return own + (times_t + bias * of_slopes[:-1]) / divisor

    return Weights(
        with_first_layer(weights.values, slopes.values),
        with_first_layer(weights.errors, slopes.errors),
        weights.total + (1 + bias) * slopes.total / divisor,
    )


def _feature_weights(
    activation: Vectorised, bias: bool, max_degree: int, dim: int, fineness: float
) -> Weights:
    """N_k E λ_k², over the features σ(t cos φ + sin φ). Without a bias φ is 0."""
    angles, chances = np.zeros(1), np.ones(1)
    if bias:
        # At ±π/4 the kink leaves the sphere.
        reach = latitude_reach(dim - 1)
        edges = np.union1d(np.linspace(-reach, reach, 5), np.linspace(-1, 1, 3) * math.pi / 4)
        angles, chances = cosine_rule(edges[np.abs(edges) <= reach], dim - 1, round(24 * fineness))
    kinks = np.arcsin(np.clip(-np.tan(angles), -1, 1))
    t, masses = _height_rule(kinks, max_degree, dim, fineness)
    roots, total = np.zeros((max_degree + 1, len(angles))), 0.0
    for part in spans(len(t), max(256, 8 * TILE_SIZE // max(roots.shape))):
        values = sigma(activation, t[part, None] * np.cos(angles) + np.sin(angles))
        roots += _orthonormal(max_degree, dim, t[part], masses[part]) @ values
        total += masses[part] @ values**2 @ chances
    if isinstance(activation, Activation) and not bias:
        logs = [log_funk_hecke(activation, k, dim)[1] for k in range(max_degree + 1)]
        exact = np.exp(2 * np.array(logs) + log_harmonic_counts(max_degree, dim))
        return Weights(exact, np.zeros_like(exact), total)
    weights, noise = roots**2 @ chances, _ROUNDING * math.sqrt(total)
    return Weights(weights * (weights > noise**2), noise * (2 * np.sqrt(weights) + noise), total)


def _gaussian_weights(rate: float, max_degree: int, dim: int) -> Array:
    """Of exp(−2 rate (1 − t)): N_k I_{k+d/2−1}(2 rate), scaled to sum to 1.

    The Bessel functions leave the range of a double, but their ratios are a continued fraction.
    """
    top = max_degree + 50 + int(4 * math.sqrt(rate * (dim + 100)))
    ratios = np.zeros(top + 1)
    for k in reversed(range(top)):
        ratios[k] = 1 / ((k + dim / 2) / rate + ratios[k + 1])
    logs = np.append(0, np.log(ratios[:-1]).cumsum()) + log_harmonic_counts(top, dim)
    weights = np.exp(logs - logs.max())
    return weights[: max_degree + 1] / weights.sum()


def _callable_weights(
    kernel: Callable[[Array, Array], ArrayLike], max_degree: int, dim: int, fineness: float
) -> Weights:
    def profile(t: Array) -> Array:
        rows = np.zeros((len(t), dim))
        rows[:, 0], rows[:, 1] = t, np.sqrt(1 - t * t)
        return checked_gram(kernel, np.eye(1, dim), rows)[0]

    x, y = np.split(uniform_rows(16, dim, np.random.default_rng(0)), 2)
    peak, gram = float(profile(np.ones(1))[0]), checked_gram(kernel, x, y).ravel()
    if np.abs(gram - profile((x @ y.T).ravel())).max() > _SINGLE * np.abs(gram).max():
        raise ValueError(
            "kernel must depend only on the angle between two unit rows to split by degree"
        )
    t, masses = _height_rule(np.zeros(1), max_degree, dim, fineness)
    roots, square = np.zeros(max_degree + 1), 0.0
    for part in spans(len(t), max(256, TILE_SIZE // max(dim, max_degree))):
        values = profile(t[part])
        roots += _orthonormal(max_degree, dim, t[part], masses[part]) @ values
        square += masses[part] @ values**2
    noise = _ROUNDING * math.sqrt(square)
    # Past this size a weight is all rounding anyway.
    scales = np.exp(np.minimum(log_harmonic_counts(max_degree, dim) / 2, 200))
    return Weights(scales * roots * (np.abs(roots) > noise), scales * noise, peak)


def _height_rule(kinks: Array, max_degree: int, dim: int, fineness: float) -> tuple[Array, Array]:
    """Nodes t and their probabilities, for functions with `kinks` at these latitudes."""
    reach = latitude_reach(dim - 2)
    cells = round(fineness * (16 + max_degree * reach / 4))
    edges = np.union1d(np.linspace(-reach, reach, cells + 1), np.clip(kinks, -reach, reach))
    latitudes, masses = cosine_rule(edges, dim - 2, 20)
    return np.sin(latitudes), masses


def _orthonormal(max_degree: int, dim: int, t: Array, factors: Array) -> Array:
    """(degrees, nodes): √N_k P_k(t) times the factors, which keep it within range."""
    halves = log_harmonic_counts(max_degree, dim) / 2 / math.log(2)
    whole = np.floor(halves).astype(np.int32)
    rows = zip(scaled_sequence(max_degree, dim, t), whole, 2 ** (halves - whole), strict=True)
    return np.array(
        [np.ldexp(own * rest * factors, power + more) for (own, power), more, rest in rows]
    )
