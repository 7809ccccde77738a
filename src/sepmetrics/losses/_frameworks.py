"""What the array API leaves out. No other file of the losses tells the frameworks apart."""

import contextlib
from typing import Any

from array_api_compat import device, is_jax_array

from .._core.namespaces import is_torch
from .._core.types import Tensor


def stop_gradient(array: Tensor) -> Tensor:
    if is_torch(array):
        return array.detach()
    if is_jax_array(array):
        import jax

        return jax.lax.stop_gradient(array)
    return array


def full_precision(like: Tensor) -> contextlib.AbstractContextManager[Any]:
    """Keep matrix products in their own dtype: a loss is a small difference of large sums."""
    if is_torch(like):
        import torch

        if like.is_meta:
            return contextlib.nullcontext()
        return torch.autocast(like.device.type, enabled=False)
    if is_jax_array(like):
        import jax

        return jax.default_matmul_precision("highest")
    return contextlib.nullcontext()


def device_of(array: Tensor) -> Any:
    """None where JAX does the placing: for an array that is traced, sharded or free to move."""
    if is_torch(array):
        return array.device
    if is_jax_array(array) and (
        device(array) is None or not array.committed or len(array.devices()) > 1
    ):
        return None
    return device(array)
