"""What the array API leaves out. No other file of the losses tells the frameworks apart."""

import contextlib
from collections.abc import Callable
from typing import Any

from array_api_compat import device, is_jax_array

from .._core.namespaces import is_torch, namespace
from .._core.threads import spans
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


def compiled_under_autocast(like: Tensor) -> bool:
    """torch.compile then runs the backward pass under autocast too, whatever the forward pass
    said. Only float64 is left alone."""
    if not is_torch(like) or like.is_meta:
        return False
    import torch

    return torch.compiler.is_compiling() and torch.is_autocast_enabled(like.device.type)


def replicated(array: Tensor) -> Tensor:
    """Whole on each device of a JAX mesh with explicit axes, which refuses to sum across them."""
    if is_torch(array) or not is_jax_array(array):
        return array
    import jax

    if not any((sharding := jax.typeof(array).sharding).spec):
        return array
    whole = jax.sharding.NamedSharding(sharding.mesh, jax.sharding.PartitionSpec())
    return jax.sharding.reshard(array, whole)


def widest_float(like: Tensor) -> Any:
    """float64, but for JAX without its x64 option and for devices that may lack it."""
    if is_torch(like):
        xp = namespace(like)
        return xp.float64 if like.device.type in ("cpu", "cuda", "meta") else xp.float32
    return namespace(like).asarray(0.0).dtype


def argsort(values: Tensor) -> Tensor:
    """Along the last axis."""
    values = stop_gradient(values)
    if is_torch(values) and values.device.type == "cpu":
        from ._torch_sort import cpu_argsort

        return cpu_argsort(values)
    if not is_torch(values) and is_jax_array(values):
        from ._jax_sort import jax_argsort

        return jax_argsort(values)
    return namespace(values).argsort(values, axis=-1, stable=False)


def take(values: Tensor, indices: Tensor) -> Tensor:
    """Along the last axis."""
    if is_torch(values):
        # array-api-compat first wraps negative indices, which takes half as long as the sort.
        return values.take_along_dim(indices, dim=-1)
    return namespace(values).take_along_axis(values, indices, axis=-1)


def by_strips(strip: Callable[[Any], Tensor], rows: Tensor, height: int) -> Tensor:
    """(..., n, k): what `strip` gives for each run of the n `rows`, with one in memory at a time.

    `strip` takes a slice, or an array of indices.
    """
    xp, count = namespace(rows), rows.shape[-2]
    if count <= height:
        return strip(slice(None))
    if not is_torch(rows) and is_jax_array(rows):
        import jax

        index = xp.arange(-(-count // height) * height).clip(max=count - 1).reshape(-1, height)
        if not isinstance(index, jax.core.Tracer):
            return xp.concat([strip(span) for span in spans(count, height)], axis=-2)
        # Unrolled, the strips would compile slowly, and XLA would keep many at once.
        strips = xp.moveaxis(jax.lax.map(strip, index), 0, -3)
        return strips.reshape(*strips.shape[:-3], -1, strips.shape[-1])[..., :count, :]
    # Small results that were kept one by one would pin the strips' freed memory between them.
    first = strip(slice(height))
    result = xp.concat([first, xp.zeros_like(rows[..., height:, :1] * first[..., :1, :])], axis=-2)
    for span in spans(count, height)[1:]:
        result[..., span, :] = strip(span)
    return result


def device_of(array: Tensor) -> Any:
    """None where JAX does the placing: for an array that is traced, sharded or free to move."""
    if is_torch(array):
        return array.device
    if is_jax_array(array) and (
        device(array) is None or not array.committed or len(array.devices()) > 1
    ):
        return None
    return device(array)
