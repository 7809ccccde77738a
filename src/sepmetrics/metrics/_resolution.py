"""Telling an F2 that is 0 from one that rounding, or the draw of the features, has lost."""

import numpy as np

from .._core.activations import Activation, preactivations, sigma
from .._core.samples import Sample, TwoSamples
from .._core.types import Array, Kernel, Vectorised
from .._sums.gaps import feature_means, moment_gaps
from .._sums.kernels import typical_entry
from ..sphere._sampling import uniform_rows

_PROBES = 32
# So many directions with a gap give a fair mean, wherever their kinks are.
_ENOUGH_GAPS = 20


def kernel_lost_a_difference(
    samples: TwoSamples, activation: Vectorised, bias: bool, kernel: Kernel, plug_in: float
) -> bool:
    """Whether F2² has under 3 good digits, as when the samples share a huge column or row."""
    if kernel not in (None, "ntk"):
        return False
    assert isinstance(activation, Activation)
    typical = typical_entry(samples.pooled(), activation, bias)
    # A step's kernel is linear in the angle, and arccos keeps half the digits of a small one.
    has_step = activation.alpha == (kernel == "ntk")
    if abs(plug_in) >= (1e-7 if has_step else 1e-13) * typical:
        return False
    # Gaps are not squared, so a few of them tell a lost difference from a true 0.
    thetas = uniform_rows(_PROBES, samples.dim + bias, np.random.default_rng(0))
    gaps = moment_gaps(samples, thetas, activation)
    if np.abs(gaps).max() > 1e-14 * typical**0.5:
        return True
    return activation.gives_distance(bias=bias) and not hit_share(samples, activation, thetas, gaps)


def hit_share(samples: TwoSamples, activation: Vectorised, thetas: Array, gaps: Array) -> float:
    """The share of the features whose kink passes among the rows; or 1 where that is no concern.

    Any other feature is a polynomial on the data, blind to all but its first α moments.
    """
    if not isinstance(activation, Activation) or thetas.shape[1] == 1:
        return 1.0
    rounding = 1e-13 * np.abs(sigma(activation, preactivations(samples.x.points[:1], thetas))).max()
    seen = np.count_nonzero(np.abs(gaps) > rounding)
    if seen >= min(_ENOUGH_GAPS, len(gaps) / 2) or not activation.gives_distance():
        return 1.0
    pooled = samples.pooled()
    above = feature_means(Sample.even(pooled), thetas, Activation(0))
    hits = np.count_nonzero(np.abs(above - 0.5) < 0.5 - 0.25 / len(pooled))
    if hits >= _ENOUGH_GAPS or _same_measure(samples):
        return 1.0
    return float(hits / len(thetas))


def _same_measure(samples: TwoSamples) -> bool:
    index = np.unique(samples.pooled(), axis=0, return_inverse=True)[1]
    masses = np.bincount(index.ravel(), np.append(samples.x.weights, -samples.y.weights))
    return bool(np.abs(masses).sum() < 1e-9)
