"""The model in free coordinates, from its score, its log density, or both."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..._core.namespaces import is_torch, namespace
from ..._core.threads import tracked
from ..._core.types import Array
from ..._reports.sentences import called
from .constraints import Constraints
from .density import Density
from .draws import Draws

# Finite differences call the density twice for each entry of each distinct draw.
MAX_CALLS = 5_000_000
# A search for the misfit's size takes its steps on so many entries, within these numbers of draws.
_SEARCH_ENTRIES, _SEARCH_DRAWS = 3000, (300, 1000)
# A score is held against the density at so many draws. It is wrong if a quarter of them are off by
# this share of its size, beyond what rounding allows.
_CHECKED, _DISAGREEMENT = 24, 0.02
# Differences are taken over at most this many standard deviations.
_LONGEST_STEP = 0.1


class Reported(NamedTuple):
    """The parameters on the user's scale.

    `natural` computes their `values` from free coordinates. `readout` is (free, d): for each, a
    combination of free coordinates that rises with it. `unbounded` marks those for which no
    constraint is known, though they may have one.
    """

    names: tuple[Hashable, ...]
    values: Array
    natural: Callable[[Array], Array]
    readout: Array
    unbounded: Array


class Model:
    """`points` and `scores` are those of the draws. `densities` is None without a log density.

    `reported` says how findings name the parameters and scale them. `remarks` go into the report,
    and `if_too_short` ends the message that refuses short chains.
    """

    def __init__(
        self,
        draws: Draws,
        constraints: Constraints,
        score: Any,
        log_density: Any,
        on_sphere: bool,
        progress: bool,
    ) -> None:
        if score is None and log_density is None:
            raise ValueError("score or log_density must be given, to say what the model is")
        if log_density is not None and not callable(log_density):
            raise ValueError(
                f"log_density must be a function of one draw, got {type(log_density).__name__}"
            )
        self.draws, self.constraints = draws, constraints
        self._score, self._on_sphere = score, on_sphere
        self._density = None if log_density is None else Density(log_density, draws)
        self._convert: Callable[[Array], Any] = np.asarray
        self.points = constraints.free(draws.points)
        self.reported = Reported(
            draws.columns,
            draws.points,
            constraints.natural,
            constraints.readout,
            ~constraints.constrained,
        )
        self.remarks: list[str] = []
        unsorted = ". If the rows are not a chain, and only sorted, shuffle them instead"
        self.if_too_short = unsorted * (draws.chains == 1)
        self.densities: Array | None = None
        self._evaluate(progress)
        # A callable score takes all the draws at once, and a density any number.
        count = int(np.clip(_SEARCH_ENTRIES // self.points.shape[1], *_SEARCH_DRAWS))
        stride = 1 if callable(score) else max(1, len(self.points) // count)
        self.search_rows = np.arange(0, len(self.points), stride)

    def _evaluate(self, progress: bool) -> None:
        if self._density is not None:
            self._check_cost()
            self.densities = self._densities(self.points, self.draws.points)
            if not (finite := np.isfinite(self.densities)).all():
                row = int(finite.argmin())
                raise self._not_finite("log_density", finite, row, self._culprit(row, finite))
        if self._score is None:
            self.scores = self._gradients(self.points, self.draws.points, progress)
            if len(bad := np.argwhere(~np.isfinite(self.scores))):
                finite = np.asarray(np.isfinite(self.scores).all(axis=1))
                raise self._not_finite("the gradient of log_density", finite, *bad[0])
        else:
            given = self._first_call() if callable(self._score) else self._score
            natural = self.draws.scores(given, callable(self._score))
            self.scores = self.constraints.free_scores(self.draws.points, natural)
            if self._density is not None:
                self._check_agreement()

    @property
    def given_by(self) -> str:
        return "log_density" if self._score is None else "score"

    def reversed_scores(self) -> Array:
        """If the user's function had the other sign."""
        x = self.draws.points
        return 2 * self.constraints.free_scores(x, np.zeros_like(x)) - self.scores

    def scores_at(self, points: Array) -> Array | None:
        """At moved copies of all the draws, or of the `search_rows`. None if there are none."""
        if not callable(self._score) and (self._density is None or self._too_dear(len(points))):
            return None

        def scores() -> Array:
            x = self.constraints.natural(points)
            if not callable(self._score):
                return self._gradients(points, x, False)
            values = self._score(self.draws.all(x, self._convert))
            return self.constraints.free_scores(x, self.draws.scores(values, True))

        found = _attempted(scores)
        return found if found is not None and np.isfinite(found).all() else None

    def densities_at(self, points: Array) -> Array | None:
        """The log density, which is −inf where it is not a number. None if the function raises."""
        found = _attempted(lambda: self._densities(points, self.constraints.natural(points)))
        return None if found is None else np.where(found < np.inf, found, -np.inf)

    def _first_call(self) -> Any:
        """A callable gets NumPy arrays, unless it takes only those of the draws' own library."""
        try:
            return self._score(self.draws.all(self.draws.points, self._convert))
        except Exception:
            if (like := self.draws.like) is None:
                raise
            self._convert = like.new_tensor if is_torch(like) else namespace(like).asarray
            return self._score(self.draws.all(self.draws.points, self._convert))

    def _densities(self, points: Array, x: Array) -> Array:
        assert self._density is not None
        x = x / np.linalg.norm(x, axis=1, keepdims=True) if self._on_sphere else x
        new, places = _runs(points)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._density.values(x[new])[places] + self.constraints.log_jacobian(x)

    def _gradients(self, points: Array, x: Array, progress: bool) -> Array:
        assert self._density is not None
        new, places = _runs(points)
        if self.draws.like is not None:
            gradients = self._density.values_and_gradients(x[new], progress)[1][places]
            return self.constraints.free_scores(x, gradients)
        points, steps = points[new], self._steps()
        gradients = np.empty_like(points)
        for column in tracked(range(len(steps)), progress):
            ends = [points.copy(), points.copy()]
            ends[0][:, column] += steps[column]
            ends[1][:, column] -= steps[column]
            high, low = (self._densities(end, self.constraints.natural(end)) for end in ends)
            with np.errstate(invalid="ignore"):
                gradients[:, column] = (high - low) / (ends[0][:, column] - ends[1][:, column])
        return gradients[places]

    def _steps(self) -> Array:
        """Central differences balance rounding against curvature at the rounding's cube root."""
        return self._spreads * np.minimum(self._noise() ** (1 / 3), _LONGEST_STEP)

    @cached_property
    def _spreads(self) -> Array:
        spreads = np.subtract(*np.quantile(self.points, [0.84, 0.16], axis=0)) / 2
        return np.where(spreads > 0, spreads, 1)

    def _noise(self) -> Array:
        """For each coordinate: the rounding of the density, and what that of the draw adds."""
        assert self._density is not None
        assert self.densities is not None
        offsets = np.abs(np.median(self.points, axis=0)) / self._spreads
        return self._density.rounding * (1 + np.median(np.abs(self.densities)) + offsets)

    def _too_dear(self, rows: int) -> bool:
        return self.draws.like is None and 2 * rows * self.points.shape[1] > MAX_CALLS

    def _check_cost(self) -> None:
        rows = int(_runs(self.points)[0].sum())
        if self._score is None and self._too_dear(rows):
            raise ValueError(
                f"log_density would be called {2 * rows * self.points.shape[1]:,} times for finite "
                f"differences, past the limit of {MAX_CALLS:,}: give score too, pass JAX or "
                "PyTorch draws, or thin them"
            )

    def _not_finite(self, name: str, finite: Array, row: int, coordinate: int) -> ValueError:
        return ValueError(
            f"{name} is not finite at {self.draws.place(row)}, where "
            f"{self.draws.entry(row, self._column_of(coordinate))}; that is so at "
            f"{np.sum(~finite):,} of {len(finite):,} draws. If the model has a boundary, name it "
            "in constraints, or choose parameters in which it is a plain bound"
        )

    def _culprit(self, row: int, finite: Array) -> int:
        """The coordinate that alone makes a usual draw as bad, or else the most unusual one."""
        usual = self.points[finite] if finite.any() else self.points
        centre = np.median(usual, axis=0)
        mixed = np.where(np.eye(len(centre), dtype=bool), self.points[row], centre)
        densities = self.densities_at(mixed)
        spoils = np.zeros(len(centre)) if densities is None else np.isinf(densities)
        away = np.abs(self.points[row] - centre) / (usual.std(axis=0) + 1e-300)
        return int(np.lexsort((away, spoils))[-1])

    def _column_of(self, coordinate: int) -> int:
        return int(self.constraints.readout[coordinate].argmax())

    def _check_agreement(self) -> None:
        rows = np.linspace(0, len(self.points) - 1, _CHECKED).astype(int)
        x, given = self.draws.points[rows], self.scores[rows]
        derived = self._gradients(self.points[rows], x, False)
        gaps = given - derived
        if self._on_sphere:
            gaps -= (gaps * x).sum(axis=1, keepdims=True) * x
        allowed = _DISAGREEMENT * np.abs(given).mean(axis=0) + 4 * self._noise() / self._steps()
        excess = np.quantile(np.nan_to_num(np.abs(gaps), posinf=0), 0.75, axis=0) / allowed
        if excess[worst := int(excess.argmax())] > 1:
            at = int(np.nan_to_num(np.abs(gaps[:, worst]), posinf=0).argmax())
            name = called(self.draws.columns[column := self._column_of(worst)])
            numbers = f": it is {given[at, worst]:.4g}, against {derived[at, worst]:.4g}"
            numbers = "" if self.constraints.constrained[column] else numbers
            raise ValueError(
                f"score is not the gradient of log_density in {name}, as at "
                f"{self.draws.place(rows[at])}{numbers}"
                ". One of the two is wrong, so the draws were not judged"
            )


def _runs(points: Array) -> tuple[Array, Array]:
    """A rejected proposal repeats a draw: which rows are new, and where each row is among them."""
    new = np.append(True, (points[1:] != points[:-1]).any(axis=1))
    return new, new.cumsum() - 1


def _attempted(evaluate: Callable[[], Array]) -> Array | None:
    """Away from the draws a user's function may fail in any way, and that is no fault of theirs."""
    try:
        with np.errstate(all="ignore"):
            return evaluate()
    except Exception:
        return None
