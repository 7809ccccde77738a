"""Fixed-kernel (F2) and feature-learning (F1) probability metrics, after arXiv:2106.05739."""

from importlib.metadata import version as _version

from . import bounds, pairs, plotting, sphere
from ._activations import Activation
from ._goodness_of_fit import goodness_of_fit_test
from ._ipm import f1_ipm, f2_ipm
from ._kernels import f2_kernel
from ._stein import f1_stein, f2_stein
from ._two_sample import two_sample_test
from ._wasserstein import max_sliced_wasserstein, sliced_wasserstein

__version__ = _version("sepmetrics")
__all__ = [
    "Activation",
    "bounds",
    "f1_ipm",
    "f1_stein",
    "f2_ipm",
    "f2_kernel",
    "f2_stein",
    "goodness_of_fit_test",
    "max_sliced_wasserstein",
    "pairs",
    "plotting",
    "sliced_wasserstein",
    "sphere",
    "two_sample_test",
]
