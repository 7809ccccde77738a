"""The Wasserstein distance of a projection as a landscape for the search."""

from dataclasses import dataclass

import numpy as np

from ._geometry import Geometry, normalised, usable
from ._learning import Contrast
from ._projected import frame_slopes, line_distances, line_slopes
from ._search import Found, search
from ._starts import scattered_normals
from ._types import Array

_STARTS = 384
_SCREENING_ROWS = 200


@dataclass(frozen=True)
class LineContrast(Contrast):
    p: float

    def values(self, directions: Array) -> Array:
        return line_distances(self.samples, directions, self.p)[None]

    def slopes(self, directions: Array, targets: Array, widths: Array) -> tuple[Array, Array]:
        table = line_slopes(self.samples, directions, self.p)
        return table[:, 0], table[:, 1:]

    def spreads(self, directions: Array) -> Array:
        return self.samples.project(directions).pooled().std(axis=0)

    def complete(self, normals: Array, rows: Array) -> Array:
        return normals

    def climb(self, starts: Array, rows: Array, rng: np.random.Generator, progress: bool) -> Found:
        starts = np.vstack([starts, scattered_normals(rows, _STARTS, rng)])
        geometry = _centred_geometry(rows)
        return search(self, starts, geometry, max_steps=self.max_steps, progress=progress)


@dataclass(frozen=True)
class FrameContrast(Contrast):
    """Projections on q > 1 dimensions. Each value is a transport problem, so starts are few."""

    p: float
    rank: int

    def values(self, directions: Array) -> Array:
        return frame_slopes(self.samples, directions, self.p)[None, :, 0]

    def slopes(self, directions: Array, targets: Array, widths: Array) -> tuple[Array, Array]:
        table = frame_slopes(self.samples, directions, self.p)
        return table[:, 0], table[:, 1:].reshape(directions.shape)

    def spreads(self, directions: Array) -> Array:
        return np.linalg.norm((self.samples.pooled() @ directions.mT).std(axis=1), axis=1)

    def complete(self, normals: Array, rows: Array) -> Array:
        """Extend each normal with the best remainders of the others, judged on their own lines."""
        line, spare = LineContrast(self.samples, self.p), np.eye(self.rank, self.samples.dim)
        frames = []
        for normal in normals:
            frame = normal[None]
            while len(frame) < self.rank:
                options = _remainders(np.vstack([normals, spare]), frame)
                frame = np.vstack([frame, options[line.values(options).argmax()]])
            frames.append(frame)
        return normalised(np.array(frames))

    def climb(self, starts: Array, rows: Array, rng: np.random.Generator, progress: bool) -> Found:
        sizes = len(self.samples.x), len(self.samples.y)
        few = self.samples.take(*(rng.permutation(n)[:_SCREENING_ROWS] for n in sizes))
        noise = normalised(rng.standard_normal((32, *starts.shape[1:])))
        options = np.concatenate([starts, noise])
        best = options[np.argsort(-self.on(few).values(options)[0])[:5]]
        starts = np.concatenate([self._greedy_frame(starts[:, 0], rows, rng)[None], best])
        geometry = _centred_geometry(rows)
        return search(
            self,
            starts,
            geometry,
            scouts=4,
            finalists=1,
            max_steps=self.max_steps,
            progress=progress,
        )

    def _greedy_frame(self, normals: Array, rows: Array, rng: np.random.Generator) -> Array:
        """The best line, then the best line orthogonal to it, and so on."""
        frame = np.zeros((0, self.samples.dim))
        spare = np.eye(self.rank, self.samples.dim)
        while len(frame) < self.rank:
            x, y, rest = (
                points - points @ frame.T @ frame
                for points in (self.samples.x.points, self.samples.y.points, rows)
            )
            line = LineContrast(self.samples.with_points(x, y), self.p)
            found = line.climb(normals, rest, rng, False).directions
            frame = np.vstack([frame, _remainders(np.vstack([found, spare]), frame)[0]])
        return normalised(frame[None])[0]


def _remainders(normals: Array, frame: Array) -> Array:
    """The unit parts orthogonal to the frame, of the normals that have one."""
    rest = normals - normals @ frame.T @ frame
    return usable(rest[np.linalg.norm(rest, axis=1) > 1e-6])


def _centred_geometry(rows: Array) -> Geometry:
    return Geometry(rows - rows.mean(axis=0), bias=False)
