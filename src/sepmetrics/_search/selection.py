"""Learning directions, with or without held-out rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol, TypeVar

import numpy as np

from .._core.samples import FOLDS
from .._core.threads import tracked
from .._core.types import Array
from .multistart import MAX_STEPS
from .objective import Maximum, Objective, best_of

# A fold only ranks the search among the candidates, which its last small gains do not change.
_FOLD_STEPS = 20
# One fold of so many rows ranks them well enough.
_ENOUGH_ROWS = 5000

Problem = TypeVar("Problem", bound=Objective[Any])


class Search(Protocol):
    """The ways to find directions for one objective on its data."""

    @property
    def candidates(self) -> Array:
        """(roles, targets, ...): cheap directions, each in a role that is the same on any rows."""

    def candidate(self, role: int) -> Array:
        """(targets, ...): one of those, which may cost much less."""

    def run(self, max_steps: int, progress: bool) -> Maximum:
        """The full search."""


def maximise(
    objective: Problem,
    prepare: Callable[[Problem, np.random.Generator], Search],
    directions: Array | None,
    holdout: float,
    rng: np.random.Generator,
    progress: bool,
) -> tuple[Maximum, float, Problem]:
    """The best directions, the norm of their values, and the objective that those are from.

    On held-out rows the values are weighted as in the fit, since a norm would bring the bias back.
    """
    fit, held = (
        map(objective.on, objective.data.split(holdout, rng)) if holdout else (objective, None)
    )
    if directions is not None:
        best = best_of(directions, fit.values(directions, progress))
    elif holdout:
        best = select(fit, prepare, type(fit).values, rng, progress)
    else:
        best = prepare(fit, rng).run(MAX_STEPS, progress)
    values = best.values if held is None else held.values(best.directions).diagonal()
    return best, float(best.weights @ values), held or fit


def select(
    objective: Problem,
    prepare: Callable[[Problem, np.random.Generator], Search],
    score: Callable[[Problem, Array], Array],
    rng: np.random.Generator,
    progress: bool,
) -> Maximum:
    """Choose among the candidates and the full search by cross-validation, then refit.

    The direction with the largest training value overfits when the rows are few. A metric scores
    a direction by its value; a test wants the clearest difference, so by its value per noise.
    """

    def scored(data: Any, roles: Array) -> list[Maximum]:
        count, targets = roles.shape[:2]
        scores = score(objective.on(data), np.concatenate(roles)).reshape(targets, count, targets)
        return list(map(Maximum, roles, np.einsum("trt->rt", scores)))

    totals = np.zeros(())
    for train, validation in tracked(objective.data.folds(), progress, FOLDS):
        search = prepare(objective.on(train), rng)
        roles = np.concatenate([search.candidates, search.run(_FOLD_STEPS, False).directions[None]])
        outcomes = zip(scored(train, roles), scored(validation, roles), strict=True)
        totals = totals + np.array([fit.weights @ held.values for fit, held in outcomes])
        if validation.size >= _ENOUGH_ROWS:
            break
    winner, search = int(totals.argmax()), prepare(objective, rng)
    if winner < len(totals) - 1:
        return scored(objective.data, search.candidate(winner)[None])[0]
    best = search.run(MAX_STEPS, progress)
    return replace(scored(objective.data, best.directions[None])[0], converged=best.converged)
