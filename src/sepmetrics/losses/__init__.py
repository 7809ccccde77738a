"""The metrics as differentiable losses, on arrays of PyTorch, JAX or NumPy.

A loss never inspects its values. A missing entry, a negative weight, a zero direction, a row more
than 1% off the sphere, or `unbiased` where only one row has weight makes it NaN or infinite, and so
does the second derivative of a kernel. Gradients are finite at y = x, at repeated rows and at a
zero row. At a weight of 0, the gradient is the slope of raising it. Rows that are sharded over a
JAX mesh with explicit axes are first gathered onto each device.

Precision:

- Half precision is computed and returned in float32, and autocast is off inside a loss. A loss
  that is compiled under autocast works in float64, which is slow on most GPUs, because
  `torch.compile` would run its backward pass under autocast. So call it outside autocast.
- JAX's products are kept at full precision. PyTorch's TF32 is a global setting, and its rounding
  reorders the projections, which moves the gradients of the sliced losses.
- In float32, F2's kernel resolves about 3e-4 of the rows' scale, which one far row can set. Below
  that the root may be 0 with no gradient: use `squared=True` or float64.
- In float32, a Gaussian kernel of width σ on rows of radius r has a relative error of about
  1e-7 (r / σ)². So very narrow ones need float64, as do those from about σ = 1000 r. `combined`
  takes scales from about 1e-19 to 1e18, and is NaN above them.
- Means of features and transport plans are worked out in float64, except in JAX without
  `jax_enable_x64` and on PyTorch devices other than the CPU and CUDA. There one far row can round
  the others away, and weights that are not whole numbers can misplace 1e-7 of the mass, which
  across a gap g moves W_p by up to g · 10^(−7/p).
"""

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
