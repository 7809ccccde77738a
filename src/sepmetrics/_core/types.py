"""Type aliases shared by the package."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
# An array of NumPy, PyTorch or JAX. Code that takes one allows leading batch axes.
Tensor = Any
Columns = tuple[Hashable, ...] | None
Vectorised = Callable[[Array], ArrayLike]
# A name, or a function from two sets of rows to their Gram matrix. None is the features' own.
Kernel = str | Callable[[Array, Array], ArrayLike] | None
Seed = (
    int
    | Sequence[int]
    | np.random.SeedSequence
    | np.random.BitGenerator
    | np.random.Generator
    | None
)
