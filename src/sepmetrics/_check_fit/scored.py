"""The draws and the model's score, as the families see them."""

import math
from functools import cached_property

import numpy as np

from .._core.types import Array
from .._search.gaussian_approximation import GaussianApproximation
from .._sums.stein_field import SteinField
from .dependence import ChainBlocks
from .modes.masses import Modes
from .stein_terms import Lines


class ScoredDraws:
    """`field` is in free coordinates, `natural` on the user's scale, and `readout` links them."""

    def __init__(
        self,
        field: SteinField,
        blocks: ChainBlocks,
        natural: Array,
        readout: Array,
        modes: Modes | None,
    ) -> None:
        self.field, self.blocks, self.chains = field, blocks, len(blocks.rows)
        self.natural, self.readout, self.modes = natural, readout, modes
        if field.operator.on_sphere:
            # The sphere sets its own metric, so only a common scale is free.
            scales = np.full(field.dim, math.sqrt(field.points.var(axis=0).mean()) or 1.0)
            centre = field.points.mean(axis=0)
            self.gaussian = GaussianApproximation(centre, scales, np.eye(field.dim))
        else:
            self.gaussian = GaussianApproximation.fit(
                field.points, field.drift, blocks.effective_size
            )

    @cached_property
    def axes(self) -> Lines:
        """The whitened axes, which several families use."""
        gaussian = self.gaussian
        return Lines.of(self.field, gaussian.centre, gaussian.factor, gaussian.whiten)

    def lines_along(self, normals: Array) -> Lines:
        """For a Gaussian model, the terms of the field M w depend on ⟨w, x⟩ alone."""
        factor = self.gaussian.factor
        normals = normals / np.linalg.norm(factor.T @ normals, axis=0)
        return Lines.of(self.field, self.gaussian.centre, factor @ (factor.T @ normals), normals)
