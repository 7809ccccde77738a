"""The paper's metrics, F1 and F2 side by side, and the tests by one of them.

Every name here is also in `sepmetrics` itself.
"""

from .goodness_of_fit import goodness_of_fit_test
from .ipm import f1_ipm, f2_ipm, f2_kernel
from .spectra import Spectrum, spectrum
from .stein import f1_stein, f2_stein
from .two_sample import two_sample_test
from .wasserstein import max_sliced_wasserstein, sliced_wasserstein

__all__ = [
    "Spectrum",
    "f1_ipm",
    "f1_stein",
    "f2_ipm",
    "f2_kernel",
    "f2_stein",
    "goodness_of_fit_test",
    "max_sliced_wasserstein",
    "sliced_wasserstein",
    "spectrum",
    "two_sample_test",
]
