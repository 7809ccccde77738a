"""Learning a direction from two samples, with or without held-out rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ._geometry import GEOMETRY_ROWS
from ._parallel import tracked
from ._samples import FOLDS, TwoSamples
from ._search import MAX_STEPS, Found, best_of
from ._starts import check_searchable, coordinate_normals, moment_normals
from ._types import Array

# A fold only ranks the search among the candidates, which its last small gains do not change.
_FOLD_STEPS = 20


@dataclass(frozen=True)
class Contrast(ABC):
    """A landscape that measures how two samples differ along a direction."""

    samples: TwoSamples
    max_steps: int = field(default=MAX_STEPS, kw_only=True)

    def on(self, samples: TwoSamples) -> Self:
        return replace(self, samples=samples)

    @property
    def jumps(self) -> bool:
        return False

    @abstractmethod
    def values(self, directions: Array) -> Array:
        """The true signed values, (1, m)."""

    @abstractmethod
    def slopes(self, directions: Array, targets: Array, widths: Array) -> tuple[Array, Array]:
        """Values and gradients."""

    @abstractmethod
    def complete(self, normals: Array, rows: Array) -> Array:
        """The best direction along each unit normal in R^d. `rows` are some of the pooled rows."""

    @abstractmethod
    def climb(self, starts: Array, rows: Array, rng: np.random.Generator, progress: bool) -> Found:
        """The full search, from these starts and more of its own."""

    @abstractmethod
    def spreads(self, directions: Array) -> Array:
        """The scale of each direction's value on these samples."""


def maximise(
    contrast: Contrast,
    directions: Array | None,
    holdout: float,
    rng: np.random.Generator,
    progress: bool,
) -> tuple[Found, float]:
    """The best direction and its value: on any held-out rows, with the fitted sign."""
    if directions is None:
        check_searchable(contrast.samples.size, contrast.samples.dim)
    fit, held = contrast.samples.split(holdout, rng) if holdout else (contrast.samples, None)
    if directions is not None:
        found = best_of(contrast.on(fit), directions)
    elif holdout:
        found = select(contrast.on(fit), rng, progress, standardised=False)
    else:
        found = _Candidates(contrast, rng).searched(progress)
    if held is None:
        return found, abs(float(found.values[0]))
    return found, sign_of(found) * float(contrast.on(held).values(found.directions)[0, 0])


def sign_of(found: Found) -> float:
    return -1.0 if found.values[0] < 0 else 1.0


def select(
    contrast: Contrast, rng: np.random.Generator, progress: bool, *, standardised: bool
) -> Found:
    """Choose among simple directions and the full search by cross-validation, then refit.

    The direction with the largest training value overfits when the rows are few. A test wants the
    clearest difference, so it divides each score by its spread; a metric wants the largest.
    """
    scores = np.zeros(())
    for train, validation in tracked(contrast.samples.folds(), progress, FOLDS):
        fitted = _Candidates(replace(contrast, samples=train, max_steps=_FOLD_STEPS), rng)
        directions = np.concatenate([fitted.simple, fitted.searched(False).directions])
        signs = np.sign(contrast.on(train).values(directions)[0])
        values = signs * contrast.on(validation).values(directions)[0]
        if standardised:
            spreads = contrast.on(validation).spreads(directions)
            values = values / np.where(spreads > 0, spreads, np.inf)
        scores = scores + values
    winner, fitted = int(scores.argmax()), _Candidates(contrast, rng)
    if winner == len(fitted.simple):
        return fitted.searched(progress)
    return best_of(contrast, fitted.simple[winner : winner + 1])


class _Candidates:
    """The simple directions, each in a role that is the same on any rows, and the search."""

    def __init__(self, contrast: Contrast, rng: np.random.Generator) -> None:
        self._contrast, self._rng = contrast, rng
        self._rows = contrast.samples.draw_rows(GEOMETRY_ROWS // 2, rng)
        axes, runners_up = coordinate_normals(contrast.samples, rng)
        normals = np.vstack([axes, moment_normals(contrast.samples), runners_up])
        self._starts = contrast.complete(normals, self._rows)
        self.simple = self._starts[: len(normals) - len(runners_up)]

    def searched(self, progress: bool) -> Found:
        return self._contrast.climb(self._starts, self._rows, self._rng, progress)
