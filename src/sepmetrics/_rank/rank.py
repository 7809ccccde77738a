"""Which of several models is nearest to some real rows."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtr

from .._compare.compare import N_RESAMPLES, report_on
from .._compare.distance import Estimate
from .._compare.limits import check_shapes
from .._compare.reading.samples import Samples, read_samples
from .._compare.reading.table import PooledTable, as_pooled_table
from .._core.threads import tracked
from .._core.types import Seed
from .._core.validation import as_estimator_rng, check_flags
from .._reports.ranking import Ranking, labels
from .._reports.report import Kind
from .._reports.sentences import listed, percents
from .copies import Copied, Copies, share_in_real
from .criteria import ENERGY_ROWS, energy_distance, held_out_distance, rounded_alike
from .geometry import common_coordinates

# From this distance up, the trees tell nearly every row apart, and so cannot say which is worse.
_SATURATED = 0.9
# A model is flagged from this share of copies, if that share is clear.
_COPYING = 0.1
# A share of copies with a larger error gets a note.
_VAGUE = 0.05
# Rounding is mentioned if it adds this much to a distance.
_ROUNDING = 0.05
_TOLD_APART = 0.05
# Fewer rows leave the trees nothing to learn from.
_MIN_ROWS = 20

Name = TypeVar("Name", bound=Hashable)
# For each model: its distance, that distance once rounding is alike, and its energy distance.
Criteria = dict[Name, list[Estimate]]


def rank(
    real: Any,
    models: Mapping[Any, Any],
    *,
    train: Any = None,
    categorical: Any = (),
    rng: Seed = None,
    progress: bool = False,
) -> Ranking:
    """Models in order of sup_A |ν(A) − μ(A)|, the total variation from the real rows.

    This is equation (4) with indicators for features. It is `compare`'s `distance`, from no more
    rows of any model than the smallest has. Models that are all at 0.9 or more are ordered by that
    distance once rounding is alike, and then by the energy distance.

    Args:
        real: rows that no model was fitted to, in any form that `compare` takes.
        models: a mapping from names to each model's rows, in the same form.
        train: the rows that the models were fitted to. The share that each copies is then found.
        categorical: the columns, by name or by number, whose numbers are labels.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        A `Ranking`, with the order, each model's distance and `Report`, and its share of copies.

    Raises:
        ValueError: if there is no model, if two names read alike, if a model's columns do not match
            those of `real`, or if a sample has under 20 rows.

    See Also:
        `compare` describes the faults of one model, and `losses.combined` trains one.

    >>> real, noise = np.random.default_rng(0).normal(size=(2, 300, 2))
    >>> rank(real, {"far": noise + 2, "near": noise + 0.5}, rng=0).order
    ('near', 'far')
    """
    if not isinstance(models, Mapping) or not models:
        raise ValueError(
            "models must map at least one name to a model's rows, got "
            f"{'none' if isinstance(models, Mapping) else type(models).__name__}"
        )
    text, count = Counter(map(str, models)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"models has {count} names that read as {text!r}: give each its own")
    check_flags(progress=progress)
    rng = as_estimator_rng(rng)
    read = {n: _read(f"models[{n!r}]", real, rows, categorical) for n, rows in models.items()}
    tables = {name: table for name, (_, table) in read.items()}
    trained = [] if train is None else [_read("train", real, train, categorical)[1]]
    points, others = common_coordinates([*tables.values(), *trained])
    some = points[rng.permutation(len(points))[:ENERGY_ROWS]]
    copies = Copies(others.pop(), points, rng) if trained else None
    fewest = min(table.n_y for table in tables.values())

    reports, copied, criteria = {}, {}, Criteria[Hashable]()
    for (name, table), rows in tracked(list(zip(tables.items(), others, strict=True)), progress):
        report = report_on(*read[name], as_estimator_rng(rng))
        repeats = any(one.kind == Kind.REPEATS and one.estimate > 0 for one in report.findings)
        distance, rounded = held_out_distance(table, fewest, rng, repeats), rounded_alike(table)
        reports[name] = replace(report, _distance=distance)
        criteria[name] = [
            distance.estimate,
            (held_out_distance(rounded, fewest, rng, repeats) if rounded else distance).estimate,
            energy_distance(some, rows[rng.permutation(len(rows))[:ENERGY_ROWS]]),
        ]
        if copies:
            copied[name] = copies.of(rows)

    order = _order(criteria)
    flagged = [n for n in order if copies and copied[n].clear and copied[n].share >= _COPYING]
    label = labels(order)
    notes = (
        _on_copies(
            {label[n]: copied[n] for n in order}, [label[n] for n in flagged], copies.drifted
        )
        if copies
        else []
    )
    if leaked := {n: share for n in order if (share := share_in_real(tables[n]))}:
        shares = listed([f"{percents(leaked[n])[0]} of the rows of {label[n]}" for n in leaked])
        notes.append(
            f"{shares} are also rows of real. A model that has seen real is nearer to it with "
            "nothing learned, so its rank says little."
        )
    notes += _on_criteria({label[n]: criteria[n] for n in order})
    if any(table.n_y > fewest for table in tables.values()):
        notes.append(
            f"Each distance is from at most {fewest:,} rows of its model, the fewest that one has."
        )
    pairs = list(itertools.permutations(order, 2))
    return Ranking(
        order=order,
        reports={name: reports[name] for name in order},
        pvalues={(a, b): min(len(pairs) * _nearer(criteria[a], criteria[b]), 1) for a, b in pairs},
        copied={name: copied[name].share for name in order} if copies else None,
        notes=tuple(notes),
        _flagged=frozenset(flagged),
        _has_real_rows=frozenset(leaked),
    )


def _read(name: str, real: Any, rows: Any, categorical: Any) -> tuple[Samples, PooledTable]:
    try:
        check_shapes(real, rows, N_RESAMPLES)
        samples = read_samples(real, rows)
        table = as_pooled_table(samples, categorical)
    except ValueError as error:
        raise ValueError(f"{name}, as y, cannot be compared with real, as x: {error}") from error
    for own, count in (("real", table.n_x), (name, table.n_y)):
        if count < _MIN_ROWS:
            raise ValueError(f"{own} has {count} rows, and at least {_MIN_ROWS} are needed")
    return samples, table


def _order(criteria: Criteria[Name], first: int = 0) -> tuple[Name, ...]:
    def key(name: Name) -> list[float]:
        *distances, energy = (own.value for own in criteria[name][first:])
        return [*(min(value, _SATURATED) for value in distances), energy]

    return tuple(sorted(criteria, key=key))


def _nearer(first: Sequence[Estimate], second: Sequence[Estimate]) -> float:
    """One-sided, by the first criterion on which they are not both saturated."""
    pairs = list(zip(first, second, strict=True))
    a, b = next((own for own in pairs[:-1] if min(e.value for e in own) < _SATURATED), pairs[-1])
    # The two share the real rows, whose noise partly cancels.
    variance = np.sum((a.real_terms - b.real_terms) ** 2) + a.variance + b.variance
    gap = max(a.value, 0) - max(b.value, 0)
    return float(ndtr(gap / math.sqrt(variance + 1e-300)))


def _rounding_adds(distance: Estimate, rounded: Estimate) -> bool:
    """The two come from different fits, which on few rows differ by chance."""
    added = distance.value - max(rounded.value, 0)
    return added >= _ROUNDING and _nearer([rounded], [distance]) <= _TOLD_APART


def _on_criteria(criteria: Criteria[str]) -> list[str]:
    order, notes = _order(criteria), []
    if len(easy := [name for name in order if criteria[name][0].value >= _SATURATED]) > 1:
        ways = []
        if any(criteria[name][1].value < _SATURATED for name in easy):
            ways.append("their distances once rounding is alike")
        if sum(criteria[name][1].value >= _SATURATED for name in easy) > 1:
            ways.append("the energy distance")
        notes.append(
            f"Nearly every row of {listed(easy)} can be told from a real one, so these are in "
            f"order of {', and then of '.join(ways)}."
        )
    if moved := [name for name in order if _rounding_adds(*criteria[name][:2])]:
        values = listed([f"{max(criteria[name][1].value, 0):.2f}" for name in moved])
        notes.append(
            f"Rounding adds to the distance of {listed(moved)}. With both sides rounded alike, it "
            f"would be {values}."
        )
    without, pairs = _order(criteria, first=1), itertools.combinations(order, 2)
    turned = [(criteria[a], criteria[b]) for a, b in pairs if without.index(a) > without.index(b)]
    # Two models that neither order tells apart may change places by chance.
    if any(min(_nearer(a, b), _nearer(b[1:], a[1:])) <= _TOLD_APART for a, b in turned):
        notes.append(f"With rounding alike, the order would be {', '.join(without)}.")
    return notes


def _on_copies(copied: dict[str, Copied], flagged: Sequence[str], drifted: bool) -> list[str]:
    notes = []
    if flagged:
        notes.append(
            f"Rows of {listed(flagged)} copy training rows. Copies can be near to the real rows "
            "with nothing learned, so their rank says little."
        )
    if drifted:
        notes.append(
            "The rows of train are nearer to each other than to those of real, as if they were not "
            "split at random. So only very close copies are counted, and other shares are unknown."
        )
    elif any(math.isnan(own.share) for own in copied.values()):
        notes.append(
            "The shares of copies are unknown, since real has too few rows that differ from those "
            "of train."
        )
    elif vague := [name for name, own in copied.items() if own.error > _VAGUE and not own.verbatim]:
        amounts = [f"±{min(2 * copied[name].error, 1):.0%} for {name}" for name in vague]
        notes.append(
            f"The share of copies is uncertain by {listed(amounts)}. More distinct rows in real, "
            "train and the model would narrow that."
        )
    return notes
