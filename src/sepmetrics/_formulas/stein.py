"""The Stein operator, equation (10), applied to a feature."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._core.namespaces import namespace
from .._core.types import Tensor


class Part(NamedTuple):
    """At row r, coordinate i, direction j: by_row[r, i] · feature[r, j] · by_direction[i, j]."""

    by_row: Tensor
    feature: Tensor
    by_direction: Tensor

    def summed(self) -> Tensor:
        """(d, m): the sum over rows."""
        return self.by_row.mT @ self.feature * self.by_direction


def squared_parts(parts: list[Part]) -> Iterator[Part]:
    """The parts of the square of their sum."""
    for i, first in enumerate(parts):
        for j, second in enumerate(parts[: i + 1]):
            yield Part(
                first.by_row * second.by_row,
                first.feature * second.feature,
                first.by_direction * second.by_direction * (1 if i == j else 2),
            )


@dataclass(frozen=True)
class SteinOperator:
    """With θ = (w, β) and z = ⟨θ, x̃⟩, a row's term in the field G(θ) is

    - drift σ(z) + σ′(z) w on R^d;
    - drift σ(z) + σ′(z) (w − ⟨w, x⟩ x) on the sphere;
    - drift σ(z) alone if the sample's own score is known, so that nothing is integrated `by_parts`.
    """

    # The closed forms need an `Activation`, and the sums take any callable.
    activation: Any
    bias: bool
    on_sphere: bool
    by_parts: bool

    def drift(self, x: Tensor, score: Tensor) -> Tensor:
        """From the model's score, less the sample's own if that is known."""
        if not self.on_sphere:
            return score
        normal = (score * x).sum(axis=-1) + self.by_parts * (x.shape[-1] - 1)
        return score - normal[..., None] * x

    def parts(
        self,
        x: Tensor,
        drift: Tensor,
        thetas: Tensor,
        z: Tensor,
        value: Tensor,
        slope: Tensor | None,
    ) -> list[Part]:
        """The term as a sum of products, so that any sum over rows is a matrix product.

        `value` is σ(z), and `slope` is σ′(z) if the operator needs it. A factor that is 1 has
        one column, or one entry.
        """
        xp, dim = namespace(x), x.shape[-1]
        one = xp.ones_like(thetas[:1, :1], dtype=x.dtype)
        parts = [Part(drift, value, one)]
        if slope is not None:
            parts.append(Part(xp.ones_like(x[..., :1]), slope, thetas[:, :dim].T))
            if self.on_sphere:
                parts.append(Part(x, slope * (z - thetas[:, dim:].sum(axis=1)), -one))
        return parts

    def along(
        self, x: Tensor, drift: Tensor, fields: Tensor, normals: Tensor
    ) -> tuple[Tensor, Tensor]:
        """a and b in a h + b h′, the term of the test field v h(⟨w, x⟩). v and w are (d, m)."""
        b = (fields * normals).sum(axis=-2, keepdims=True)
        return drift @ fields, b - (x @ fields) * (x @ normals) if self.on_sphere else b
