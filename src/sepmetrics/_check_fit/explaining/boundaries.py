"""A boundary that the user did not name, at which Stein's identity fails for correct draws."""

import numpy as np

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._reports.report import Finding, Kind, as_finding
from ..._reports.sentences import called, listed, named
from ..._reports.views import View
from ..reading.constraints import Constraints
from ..reading.model import Model

# In standard deviations: draws this near to 0 or 1 suggest a bound, and this near pile up at it.
_NEAR, _AT = 0.25, 0.1
# They pile up if so many are there, and this share. A density that vanishes there has fewer.
_PILE, _PILED_SHARE = 4, 0.015
_NAMED = 3
# The density is tried beside so many draws. It ends there if it does so at this share of them.
_TRIED, _OUTSIDE = 2000, 0.005
# So many of the points outside show which columns set the boundary.
_RETURNED = 8


def near_a_bound(model: Model) -> dict[int, tuple[int, bool]]:
    """For each column near 0 or 1: that bound, and whether the draws pile up at it."""
    found = {}
    for column in np.flatnonzero(model.reported.unbounded).tolist():
        x = model.reported.values[:, column]
        for bound, distances in ((1, 1 - x), (0, x)):
            if x.min() >= 0 and 0 <= distances.min() < _NEAR * clipped(distances).std():
                piled = _piles_up(distances)
                if piled or column not in found:
                    found[column] = bound, piled
    return found


def about_a_bound(model: Model, bounds: dict[int, int]) -> Finding:
    (first, bound), names = next(iter(bounds.items())), model.reported.names
    values, where = (
        model.reported.values[:, first],
        " or ".join(map(str, sorted({*bounds.values()}))),
    )
    sentence = (
        f"The draws of {named([names[column] for column in bounds])} pile up at {where}. If the "
        "model has a boundary there, the test does not apply"
    )
    return _finding(model, sentence, list(bounds), called(names[first]), values, bound)


def end_of_the_density(model: Model, rng: np.random.Generator) -> Finding | None:
    """A boundary of any shape, where the density is 0 one short step from the draws."""
    if model.densities is None:
        return None
    starts, first, second = model.points[rng.integers(len(model.points), size=(3, _TRIED))]
    # A step along the gap between two draws suits any scales and correlations.
    steps = _AT * (first - second) / np.sqrt(2)
    densities = model.densities_at(starts + steps)
    if densities is None or (outside := np.isinf(densities)).mean() < _OUTSIDE:
        return None
    # A coordinate is involved if it alone can bring such a point back.
    moves = np.diag(model.points.std(axis=0) / 2)
    moved = (starts + steps)[outside][:_RETURNED, None] + np.vstack([moves, -moves])
    if (densities := model.densities_at(np.concatenate(moved))) is None:
        return None
    back = np.isfinite(densities).reshape(-1, len(moves)).sum(axis=0)
    parts = back @ np.abs(model.reported.readout)
    columns = np.flatnonzero(parts >= parts.max() / 4).tolist()
    names, values = model.reported.names, model.reported.values[:, columns[0]]
    sentence = (
        f"The density ends just beside some draws, along {named([names[j] for j in columns])}. At "
        "such a boundary the test does not apply"
    )
    return _finding(model, sentence, columns, called(names[columns[0]]), values, values)


def abrupt_ends(model: Model) -> tuple[Finding, Array, Array] | None:
    """Where the draws end abruptly; and their free coordinates and scores within those ends.

    An ordered pair ends at a gap of 0.
    """
    names, readout = model.reported.names, model.reported.readout
    columns = np.flatnonzero(model.reported.unbounded).tolist()
    places = {column: int(readout[:, column].argmax()) for column in columns}
    u, scores = model.points.copy(), model.scores.copy()
    low, high = np.full(u.shape[1], -np.inf), np.full(u.shape[1], np.inf)
    ends: list[tuple[list[int], str, Array, float]] = []
    # From the last, so that each gap is taken to a column that is still as it was.
    for column in reversed(columns):
        place, name = places[column], called(names[column])
        gaps = u[:, place] - u[:, places.get(column - 1, place)]
        if (sign := np.sign(gaps[0])) and _piles_up(sign * gaps):
            u[:, place] = gaps
            (low if sign > 0 else high)[place] = -sign * _margin(sign * gaps)
            scores[:, places[column - 1]] += scores[:, place]
            ends.append(([column - 1, column], f"{name} − {called(names[column - 1])}", gaps, 0.0))
            continue
        values = u[:, place]
        for sign, edge, bounds in ((-1, values.max(), high), (1, values.min(), low)):
            if _piles_up(distances := sign * (values - edge)):
                bounds[place] = edge - sign * _margin(distances)
                ends.append(([column], name, values, edge))
    rules = Constraints(low, high, [])
    if not ends:
        return None
    ends.reverse()
    texts = [f"{name} = {edge:.3g}" for _, name, _, edge in ends[:_NAMED]]
    texts += [f"{len(ends) - _NAMED} more"] * (len(ends) > _NAMED)
    sentence = (
        f"The draws end abruptly at {listed(texts)}, and seem to fit the model inside. If the "
        "model has a boundary there, the test does not apply"
    )
    involved = sorted({column for own, *_ in ends for column in own})
    finding = _finding(model, sentence, involved, *ends[0][1:])
    return finding, rules.free(u), rules.free_scores(u, scores)


def _piles_up(distances: Array) -> bool:
    close = np.count_nonzero(distances < _AT * clipped(distances).std())
    return bool(distances.min() >= 0 and close >= max(_PILE, _PILED_SHARE * len(distances)))


def _margin(distances: Array) -> float:
    """The usual gap between draws at an end, which is also that from the last to the bound."""
    nearest = np.unique(distances)[: _PILE + 1]
    return float(np.ptp(nearest)) / _PILE + 1e-300


def _finding(
    model: Model, sentence: str, columns: list[int], label: str, values: Array, bound: float | Array
) -> Finding:
    names = model.reported.names
    return as_finding(
        0.0,
        sentence,
        np.bincount(columns, minlength=len(names)).astype(float),
        -np.abs(values - bound),
        None,
        [View(label, {"draws": clipped(values)})],
        kind=Kind.MODEL,
        columns=tuple(names[column] for column in columns),
    )
