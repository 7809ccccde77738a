"""The metrics as differentiable losses, on arrays of PyTorch, JAX or NumPy."""

from .._core.public import publish as _publish
from ._directions import random_directions
from ._gaussian_kernel import combined, mmd
from ._ipm import f1_ipm, f2_ipm
from ._stein import f1_stein, f2_stein
from ._wasserstein import max_sliced_wasserstein, sliced_wasserstein

__all__ = [
    "combined",
    "f1_ipm",
    "f1_stein",
    "f2_ipm",
    "f2_stein",
    "max_sliced_wasserstein",
    "mmd",
    "random_directions",
    "sliced_wasserstein",
]
_publish(__name__)
