"""The transitions that a Hamiltonian sampler reported as divergent, and where they gather."""

import math

import numpy as np
import scipy
from scipy.special import bdtrc, ndtri

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._reports.report import Finding, Kind, Summary, as_finding
from ..._reports.sentences import called, listed, percents
from ..._reports.views import View
from ..reading.model import Reported

# A healthy run may diverge at up to this share of its draws.
HEALTHY_RATE = 0.0025
# Their p-value is multiplied by this, and so adds at most a tenth to the test's level.
_WEIGHT = 10
# The level at which a parameter is named, and the most that are.
_LEVEL, _NAMED = 0.01, 3
# A parameter is named beside the clearest one from this share of its z-score.
_SECOND = 0.75


def divergence_pvalue(diverged: Array) -> float:
    tail = bdtrc(np.count_nonzero(diverged) - 1, len(diverged), HEALTHY_RATE)
    return min(_WEIGHT * float(tail), 1.0)


def about_divergences(diverged: Array, reported: Reported) -> Finding:
    names, x, share = reported.names, reported.values, float(diverged.mean())
    sentence = f"{diverged.sum():,} of the {len(x):,} draws diverged, or {percents(share)[0]}"
    # A chain that is stuck repeats one divergent draw.
    places = np.flatnonzero(diverged)[np.unique(x[diverged], axis=0, return_index=True)[1]]
    ranks = scipy.stats.rankdata(x, axis=0)[places] / (len(x) + 1)
    z = (ranks.mean(axis=0) - 0.5) * math.sqrt(12 * len(places))
    order = np.argsort(-np.abs(z), kind="stable")
    least = max(-ndtri(_LEVEL / (2 * len(names))), _SECOND * np.abs(z).max())
    columns, first = [j for j in order[:_NAMED] if abs(z[j]) >= least], order[0]
    samples = {"divergent draws": clipped(x[:, first])[diverged]}
    if not diverged.all():
        samples = {"other draws": clipped(x[:, first])[~diverged]} | samples
    if columns:
        where = listed([f"{called(names[j])} is {'high' if z[j] > 0 else 'low'}" for j in columns])
        there, elsewhere = (np.median(x[own, first]) for own in (diverged, ~diverged))
        sentence += (
            f". They gather where {where}: the median of {called(names[first])} is {there:.3g} "
            f"in them, against {elsewhere:.3g} in the rest"
        )
    return as_finding(
        divergence_pvalue(diverged),
        sentence,
        z**2 + 1e-300,
        diverged * 1.0,
        None,
        [View(called(names[first]), samples)],
        kind=Kind.DIVERGENCES,
        columns=tuple(names[j] for j in columns),
        estimate=share,
        summary=Summary("share", share, math.nan),
    )
