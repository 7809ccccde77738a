"""A user's log density on many rows, and its gradient by the library of the draws."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..._core.namespaces import is_torch
from ..._core.tables import without_framework
from ..._core.threads import spans, tracked
from ..._core.types import Array, Tensor
from .draws import Draws

# JAX takes so many draws at once, all in one shape so that it compiles once.
BATCH = 256


class Density:
    """`rounding` is the relative precision of the values that the function has returned."""

    def __init__(self, function: Callable[[Any], Any], draws: Draws) -> None:
        self._function, self._draws, self.rounding = function, draws, float(np.finfo(float).eps)

    def values(self, x: Array) -> Array:
        if self._draws.like is not None:
            return self.values_and_gradients(x)[0]
        values = np.array([without_framework(self._at(row)) for row in x.copy()])
        if values.dtype.kind not in "fiu":
            raise ValueError(f"log_density must return a real number, got {values[0]!r}")
        # By the values and not their type, since float() and item() hide single precision.
        finite = values[np.abs(values) <= np.finfo(np.float32).max]
        if len(finite) and (finite.astype(np.float32) == finite).all():
            self.rounding = float(np.finfo(np.float32).eps)
        return values.astype(np.float64)

    def values_and_gradients(self, x: Array, progress: bool = False) -> tuple[Array, Array]:
        batch = self._torch_batch if is_torch(self._draws.like) else self._jax_batch
        parts = [batch(x[rows]) for rows in tracked(spans(len(x), BATCH), progress)]
        values, gradients = (np.concatenate(own, dtype=float) for own in zip(*parts, strict=True))
        return values, gradients

    def _at(self, row: Tensor) -> Tensor:
        value = self._function(self._draws.one(row))
        if isinstance(value, float):
            return value
        if isinstance(value, tuple | list) or set(getattr(value, "shape", ())) - {1}:
            raise ValueError(
                "log_density must return one number for one draw, got "
                f"{getattr(value, 'shape', type(value).__name__)}: sum its terms"
            )
        return value.sum() if hasattr(value, "sum") else value

    def _torch_batch(self, x: Array) -> tuple[Array, Array]:
        import torch

        # A loop, since torch.func cannot batch a density that branches or validates its argument.
        with torch.enable_grad():
            rows = self._draws.like.new_tensor(x).requires_grad_()
            each = [self._at(row) for row in rows]
            if not all(map(is_torch, each)) or not (values := torch.stack(each)).requires_grad:
                raise ValueError(
                    "log_density must return a tensor that PyTorch can differentiate, since x is "
                    "PyTorch's: drop any item() or detach(), or pass x as NumPy arrays"
                )
            (gradients,) = torch.autograd.grad(values.sum(), rows)
        return without_framework(values), without_framework(gradients)

    def _jax_batch(self, x: Array) -> tuple[Array, Array]:
        padded = x[np.arange(BATCH).clip(max=len(x) - 1)].astype(self._draws.like.dtype)
        values, gradients = (np.asarray(own)[: len(x)] for own in self._compiled(padded))
        return values, gradients

    @cached_property
    def _compiled(self) -> Any:
        import jax

        return jax.jit(jax.vmap(jax.value_and_grad(self._at)))
