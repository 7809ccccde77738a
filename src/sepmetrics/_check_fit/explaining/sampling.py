"""Findings about how the sampler ran: warm-up, chains that disagree, and the weights of modes."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.special import ndtri

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._reports.report import Finding, Kind, Summary, as_finding, bulk_of
from ..._reports.sentences import called, factor, in_standard_deviations, named, percents
from ..._reports.views import Trace, View
from ..families.chains import ChainWitness
from ..families.transient import Stretch, outwardness
from ..scored import ScoredDraws
from .misfits import ratio_size

# A trace shows about so many draws, and a stretch gets as many again.
_TRACED = 1000
# A stretch ends at its last draw that is further out than this share of the other draws.
_FAR = 0.99
# A column is named if it is at least this share as far off as the one that is furthest.
_NAMED_SHARE = 0.5
# Of two chains, one is to blame if its Stein term is off by so many times the other's.
_WORSE = 2.0
_QUANTILE = float(ndtri(0.975))


def about_a_stretch(draws: ScoredDraws, names: Sequence[Hashable], stretch: Stretch) -> Finding:
    series, chain = outwardness(draws).max(axis=2), stretch.chain
    start, stop, values = stretch.start, stretch.stop, draws.natural.reshape(*series.shape, -1)
    rest = np.delete(series, slice(start, stop), axis=1)
    if len(far := start + np.flatnonzero(series[chain, start:stop] > np.quantile(rest, _FAR))):
        start, stop = start and int(far[0]), int(far[-1]) + 1
    others = np.delete(values, slice(start, stop), axis=1).reshape(-1, len(names))
    gaps = values[chain, stretch.peak] - np.median(others, axis=0)
    away = np.abs(gaps).mean(axis=0) / (
        np.apply_along_axis(clipped, 0, others).std(axis=0) + 1e-300
    )
    columns = _furthest(away)
    count, in_chain = stop - start, f" of chain {chain}" * (draws.chains > 1)
    if count == 1:
        subject = f"Draw {start:,}{in_chain} is"
    elif start:
        subject = f"Draws {start:,} to {stop - 1:,}{in_chain} are"
    else:
        subject = f"The first {count:,} draws{in_chain} are"
    sentence = f"{subject} far from the rest in {named([names[column] for column in columns])}"
    length = series.shape[1]
    shown = np.union1d(
        np.arange(0, length, 1 + length // _TRACED), np.arange(start, stop, 1 + count // _TRACED)
    )
    trace = values[:, shown, columns[0]]
    return as_finding(
        0.0,
        sentence + ", as in warm-up" * (not start),
        np.bincount(columns, away[columns] ** 2 + 1e-300, len(names)),
        np.log1p(series).ravel(),
        None,
        [Trace(called(names[columns[0]]), shown, trace, (chain, start, stop))],
        kind=Kind.TRANSIENT,
        columns=tuple(names[column] for column in columns),
        size=float(away.max()) * count / length,
        estimate=count,
    )


def about_chains(draws: ScoredDraws, names: Sequence[Hashable], witness: ChainWitness) -> Finding:
    column, chain, blamed = witness.column, witness.chain, True
    if draws.chains == 2:
        # Each is as far from the other, so only the model can tell which one is off.
        terms = draws.lines_along(draws.readout[:, [column]]).terms()[int(not witness.in_mean)]
        off = np.abs(terms.reshape(2, -1).mean(axis=1))
        noise = terms.reshape(2, -1).std(axis=1).min() / math.sqrt(draws.blocks.effective_size / 2)
        chain, blamed = int(off.argmax()), off.max() > _WORSE * max(off.min(), _QUANTILE * noise)
    values = draws.natural[:, column]
    own = np.arange(len(values)) // (len(values) // draws.chains) == chain
    shift, relative, ratio = _location_and_spread(values[~own], values[own])
    # The error of a difference of two means, in standard deviations.
    error = _QUANTILE / math.sqrt(draws.blocks.effective_size * own.mean() * (1 - own.mean()))
    name, size, estimate, interval = called(names[column]), math.nan, math.nan, (math.nan,) * 2
    if math.isnan(ratio):
        how = "never moves" if not np.ptp(values[own]) else "alone moves"
    # A chain in another mode is far from the centre too, which the witness may take for a spread.
    elif witness.in_mean or abs(relative) > max(ratio, 1 / ratio):
        how = f"is {'higher' if shift > 0 else 'lower'} by {in_standard_deviations(relative)}"
        margin = error * abs(shift / (relative or math.nan))
        size, estimate, interval = abs(relative), shift, (shift - margin, shift + margin)
    else:
        how, margin = f"is {factor(ratio)} times as spread out", math.exp(error / math.sqrt(2))
        size = ratio_size(ratio)
        estimate, interval = ratio, (ratio / margin, ratio * margin)
    others = f"chain {1 - chain}" if draws.chains == 2 else "the others"
    sentence = f"Chain {chain} disagrees with {others}: its {name} {how}"
    if not blamed:
        sentence = f"The two chains disagree: in the {('first', 'second')[chain]}, {name} {how}"
    return as_finding(
        0.0,
        sentence,
        witness.strengths,
        own * 1.0,
        None,
        [View(name, {others: values[~own], f"chain {chain}": values[own]})],
        kind=Kind.CHAINS,
        columns=tuple(names[j] for j in dict.fromkeys([column, *bulk_of(witness.strengths)])),
        size=size,
        estimate=estimate,
        interval=(interval[0], interval[1]),
    )


def about_weights(
    draws: ScoredDraws, names: Sequence[Hashable], mode: int, pvalue: float
) -> Finding:
    assert draws.modes is not None
    labels, masses, errors = draws.modes
    shares = np.bincount(labels, minlength=len(masses)) / len(labels)
    mode = int((shares - masses).argmax()) if len(masses) == 2 else mode
    own, x, gap = labels == mode, draws.natural, shares[mode] - masses[mode]
    centres = np.array([np.median(x[labels == label], axis=0) for label in range(len(masses))])
    away = np.abs(centres - centres[mode]).max(axis=0) / (
        (x - centres[labels]).std(axis=0) + 1e-300
    )
    columns = _furthest(away)
    place = " and ".join(f"{called(names[j])} = {centres[mode, j]:.3g}" for j in columns[:2])
    share, mass = percents(shares[mode], masses[mode])
    sentence = (
        f"Of {len(masses)} modes, the one near {place} has {share} of the draws, against {mass} "
        "in the model"
    )
    margin = _QUANTILE * math.hypot(draws.blocks.means(own[:, None] * 1.0)[1][0], errors[mode])
    # Evenly spaced in the cumulative weight: a resample that has the model's shares.
    order, values = np.argsort(labels, kind="stable"), x[:, columns[0]]
    weight = (masses / shares)[labels[order]].cumsum()
    resampled = order[np.searchsorted(weight, np.linspace(0, weight[-1], len(x), endpoint=False))]
    narrower = min(math.sqrt(part * (1 - part)) for part in (shares[mode], masses[mode]))
    return as_finding(
        pvalue,
        sentence,
        np.bincount(columns, away[columns] ** 2 + 1e-300, len(names)),
        np.log(shares / np.maximum(masses, 1e-300))[labels],
        None,
        [View(called(names[columns[0]]), {"draws": values, "model": values[resampled]})],
        kind=Kind.WEIGHTS,
        columns=tuple(names[column] for column in columns),
        size=abs(gap) / max(narrower, 1 / math.sqrt(len(x))),
        estimate=gap,
        interval=(gap - margin, gap + margin),
        summary=Summary("share", shares[mode], masses[mode]),
    )


def _location_and_spread(x: Array, y: Array) -> tuple[float, float, float]:
    """The shift from x to y, the same in deviations, and the ratio of y's deviation to x's.

    The last two are NaN where there are too few distinct values.
    """
    x, y = clipped(x), clipped(y)
    shift = float(y.mean() - x.mean())
    x_spread, y_spread = (float((side - side[0]).std()) for side in (x, y))
    within = math.sqrt((len(x) * x_spread**2 + len(y) * y_spread**2) / (len(x) + len(y)))
    return shift, shift / (within or math.nan), (y_spread or math.nan) / (x_spread or math.nan)


def _furthest(away: Array) -> list[int]:
    order = np.argsort(-away, kind="stable")
    return order[away[order] >= _NAMED_SHARE * away.max()].tolist()
