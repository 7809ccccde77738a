"""The array API namespace of an array of NumPy, PyTorch or JAX."""

import sys
from typing import Any

from array_api_compat import array_namespace

from .types import Tensor


def is_torch(array: Any) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def namespace(array: Tensor) -> Any:
    # torch.compile prints twenty warnings about the caches in array-api-compat's own look-up.
    if is_torch(array):
        import array_api_compat.torch

        return array_api_compat.torch
    return array_namespace(array)
