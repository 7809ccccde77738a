"""The moment gap g(θ) as a landscape for the search."""

from dataclasses import dataclass, replace

import numpy as np

from ._activations import Activation, value_and_slope
from ._features import feature_sums, moment_gaps
from ._geometry import Geometry, normalised, usable
from ._learning import Contrast
from ._samples import Sample
from ._search import Found, best_of, search
from ._starts import scattered_normals, with_random_offsets
from ._types import Array

_STARTS = 1024
_KINK_QUANTILES = np.linspace(0, 1, 11)


@dataclass(frozen=True)
class GapContrast(Contrast):
    activation: Activation
    bias: bool

    @property
    def jumps(self) -> bool:
        return self.activation.alpha == 0

    def values(self, directions: Array) -> Array:
        return moment_gaps(self.samples, directions, self.activation)[None]

    def slopes(self, directions: Array, targets: Array, widths: Array) -> tuple[Array, Array]:
        def sums(sample: Sample) -> Array:
            def reduce(rows: slice, columns: slice, z: Array) -> Array:
                weights = sample.weights[rows].astype(z.dtype)
                value, slope = value_and_slope(self.activation, z, widths[columns])
                by_offset = weights @ slope
                slope *= weights[:, None]
                return np.vstack([weights @ value, sample.points[rows].T @ slope, by_offset])

            return feature_sums([sample.points], directions, reduce)

        gaps = sums(self.samples.x) - sums(self.samples.y)
        return gaps[0], gaps[1 : 1 + directions.shape[1]].T

    def spreads(self, directions: Array) -> Array:
        projected = self.samples.project(directions[:, : self.samples.dim]).pooled()
        return projected.std(axis=0) ** self.activation.alpha

    def complete(self, normals: Array, rows: Array) -> Array:
        # On the projected samples normal j is coordinate j, so trying many offsets is cheap.
        count = len(normals)
        kinks = np.zeros((count, 1))
        if self.bias:
            kinks = np.hstack([kinks, np.quantile(rows @ normals.T, _KINK_QUANTILES, axis=0).T])
        trials = np.zeros((count, kinks.shape[1], count + 1))
        trials[np.arange(count), :, np.arange(count)] = 1
        trials[..., -1] = -kinks
        trials = normalised(np.hstack([trials, -trials]).reshape(-1, count + 1))
        gaps = self.on(self.samples.project(normals)).values(trials).reshape(count, -1)
        best = trials.reshape(count, -1, count + 1)[np.arange(count), np.abs(gaps).argmax(axis=1)]
        return np.hstack([best[:, :-1] @ normals, best[:, count : count + self.bias]])

    def climb(self, starts: Array, rows: Array, rng: np.random.Generator, progress: bool) -> Found:
        if not (self.jumps and self.bias):
            return self._search(starts, rows, rng, progress)
        # A step ignores the length of θ, so it can be sought on standardised columns.
        centre, scales = rows.mean(axis=0), (rows - rows[0]).std(axis=0)
        scales[scales == 0] = 1
        x, y = (
            ((sample.points - centre) / scales).astype(sample.points.dtype)
            for sample in (self.samples.x, self.samples.y)
        )
        starts = np.column_stack([starts[:, :-1] * scales, starts @ np.append(centre, 1)])
        found = self.on(self.samples.with_points(x, y))._search(
            normalised(starts), (rows - centre) / scales, rng, progress
        )
        normal = found.directions[0, :-1] / scales
        climbed = np.append(normal, found.directions[0, -1] - normal @ centre)
        options = usable(np.vstack([climbed, self._best_step(normal)]))
        return replace(best_of(self, options), converged=found.converged)

    def _search(
        self, starts: Array, rows: Array, rng: np.random.Generator, progress: bool
    ) -> Found:
        scattered = scattered_normals(rows, _STARTS, rng)
        if self.bias:
            scattered = with_random_offsets(scattered, rows, rng)
        starts = np.vstack([starts, scattered])
        starts = np.vstack([starts, self._through_origin(starts[:64], rows.mean(axis=0))])
        geometry = Geometry(rows, self.bias)
        return search(self, starts, geometry, max_steps=self.max_steps, progress=progress)

    def _through_origin(self, starts: Array, centre: Array) -> Array:
        """The starts turned so that their kinks meet both the origin and the data's centre.

        Far from the origin, any other kink in the data spends nearly all of ‖θ‖ on its bias.
        """
        normals, axis = starts[:, : len(centre)], usable(centre[None])
        turned = usable(normals - normals @ axis.T @ axis)
        return np.hstack([turned, np.zeros((len(turned), int(self.bias)))])

    def _best_step(self, normal: Array) -> Array:
        """The exact best threshold along a normal: where the two CDFs differ most."""
        line = self.samples.project(normal[None])
        places, index = np.unique(line.pooled().ravel().astype(np.float64), return_inverse=True)
        gaps = np.bincount(index, np.append(line.x.weights, -line.y.weights)).cumsum()
        best = np.abs(gaps).argmax()
        return np.append(normal, -places[best : best + 2].mean())
