"""The search for the line or the subspace with the largest Wasserstein distance."""

from functools import cached_property

import numpy as np

from .._core.types import Array
from .geometry import GEOMETRY_ROWS, Geometry, normalised, usable
from .multistart import MAX_STEPS, multistart
from .objective import Maximum
from .objectives import FrameObjective, LineObjective
from .starts import SIMPLE_ROLES, scattered_normals, simple_normal, simple_normals

_STARTS = 384
_SCREENING_ROWS = 200


class LineSearch:
    def __init__(self, objective: LineObjective, rng: np.random.Generator) -> None:
        self._objective, self._rng = objective, rng
        self._rows = objective.data.draw_rows(GEOMETRY_ROWS // 2, rng)

    @cached_property
    def _starts(self) -> Array:
        return np.vstack(simple_normals(self._objective.data, self._rng))

    @property
    def candidates(self) -> Array:
        return self._starts[:SIMPLE_ROLES, None]

    def candidate(self, role: int) -> Array:
        return simple_normal(self._objective.data, role, self._rng)

    def run(self, max_steps: int, progress: bool) -> Maximum:
        return _best_line(self._objective, self._starts, self._rows, self._rng, max_steps, progress)


class FrameSearch:
    """Each value is a transport problem, so starts are few."""

    def __init__(self, objective: FrameObjective, rng: np.random.Generator) -> None:
        self._objective, self._rng = objective, rng
        self._rows = objective.data.draw_rows(GEOMETRY_ROWS // 2, rng)
        self._spare = np.eye(objective.rank, objective.data.dim)
        normals, runners_up = simple_normals(objective.data, rng)
        self._starts = self._extended(np.vstack([normals, runners_up]))
        self.candidates = self._starts[: len(normals), None]

    def candidate(self, role: int) -> Array:
        return self.candidates[role]

    def run(self, max_steps: int, progress: bool) -> Maximum:
        objective, samples, rng = self._objective, self._objective.data, self._rng
        sizes = len(samples.x), len(samples.y)
        few = samples.take(*(rng.permutation(n)[:_SCREENING_ROWS] for n in sizes))
        noise = normalised(rng.standard_normal((32, *self._starts.shape[1:])))
        options = np.concatenate([self._starts, noise])
        best = options[np.argsort(-objective.on(few).values(options)[0])[:5]]
        return multistart(
            objective,
            np.concatenate([self._greedy_frame()[None], best]),
            _centred_geometry(self._rows),
            rng,
            short_runs=4,
            long_runs=1,
            max_steps=max_steps,
            progress=progress,
        )

    def _extended(self, normals: Array) -> Array:
        """Each normal with the best remainders of the others, judged on their own lines."""
        line, frames = LineObjective(self._objective.data, self._objective.p), []
        for normal in normals:
            frame = normal[None]
            while len(frame) < self._objective.rank:
                options = _remainders(np.vstack([normals, self._spare]), frame)
                frame = np.vstack([frame, options[line.values(options).argmax()]])
            frames.append(frame)
        return normalised(np.array(frames))

    def _greedy_frame(self) -> Array:
        """The best line, then the best line orthogonal to it, and so on."""
        samples = self._objective.data
        frame = np.zeros((0, samples.dim))
        while len(frame) < self._objective.rank:
            x, y, rows = (
                points - points @ frame.T @ frame
                for points in (samples.x.points, samples.y.points, self._rows)
            )
            line = LineObjective(samples.with_points(x, y), self._objective.p)
            best = _best_line(line, self._starts[:, 0], rows, self._rng, MAX_STEPS, False)
            options = _remainders(np.vstack([best.directions, self._spare]), frame)
            frame = np.vstack([frame, options[0]])
        return normalised(frame[None])[0]


def _best_line(
    objective: LineObjective,
    starts: Array,
    rows: Array,
    rng: np.random.Generator,
    max_steps: int,
    progress: bool,
) -> Maximum:
    starts = np.vstack([starts, scattered_normals(rows, _STARTS, rng)])
    geometry = _centred_geometry(rows)
    return multistart(objective, starts, geometry, rng, max_steps=max_steps, progress=progress)


def _remainders(normals: Array, frame: Array) -> Array:
    """The unit parts orthogonal to the frame, of the normals that have one."""
    rest = normals - normals @ frame.T @ frame
    return usable(rest[np.linalg.norm(rest, axis=1) > 1e-6])


def _centred_geometry(rows: Array) -> Geometry:
    return Geometry(rows - rows.mean(axis=0), bias=False)
