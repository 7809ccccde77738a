"""The Stein operator, equation (10), applied to a feature."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.activations import Activation
from .._core.types import Array


class Part(NamedTuple):
    """At row r, coordinate i, direction j: by_row[r, i] · feature[r, j] · by_direction[i, j]."""

    by_row: Array
    feature: Array
    by_direction: Array


@dataclass(frozen=True)
class SteinOperator:
    """With θ = (w, β) and z = ⟨θ, x̃⟩, a row's term in the field G(θ) is

    - drift σ(z) + σ′(z) w on R^d;
    - drift σ(z) + σ′(z) (w − ⟨w, x⟩ x) on the sphere;
    - drift σ(z) alone if the sample's own score is known, so that nothing is integrated `by_parts`.
    """

    activation: Activation
    bias: bool
    on_sphere: bool
    by_parts: bool

    def drift(self, x: Array, score: Array) -> Array:
        """From the model's score, less the sample's own if that is known."""
        if not self.on_sphere:
            return score
        normal = (score * x).sum(axis=1) + self.by_parts * (x.shape[1] - 1)
        return score - normal[:, None] * x

    def parts(
        self, x: Array, drift: Array, thetas: Array, z: Array, value: Array, slope: Array | None
    ) -> list[Part]:
        """The term as a sum of products, so that any sum over rows is a matrix product.

        `value` is σ(z), and `slope` is σ′(z) if the operator needs it. A factor that is 1 has
        one column, or one entry.
        """
        one, dim = np.ones((1, 1), x.dtype), x.shape[1]
        parts = [Part(drift, value, one)]
        if slope is not None:
            parts.append(Part(np.ones_like(x[:, :1]), slope, thetas[:, :dim].T))
            if self.on_sphere:
                parts.append(Part(x, slope * (z - thetas[:, dim:].sum(axis=1)), -one))
        return parts

    def along(self, x: Array, drift: Array, fields: Array, normals: Array) -> tuple[Array, Array]:
        """a and b in a h + b h′, the term of the test field v h(⟨w, x⟩). v and w are (d, m)."""
        b = (fields * normals).sum(axis=0)
        return drift @ fields, b - (x @ fields) * (x @ normals) if self.on_sphere else b
