"""The learned stage as a whole, and how it shares the level with the battery."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..._core.threads import tracked
from ..._resampling.swaps import Swaps
from ..pooled import Pooled
from . import scans, waves
from .evidence import Evidence

# With fewer matches, only a difference that the battery sees anyway could pay for a search.
MIN_MATCHES = 800
# The stage's share of the level. More finds fainter hidden features, at the cost of all others.
SHARE = 0.12
# The searches' prior weights.
_WAVES, _PAIRS, _TRIPLES, _SEGMENTS = 3.0, 2.0, 2.0, 3.0


def searches(
    pooled: Pooled, swaps: Swaps, rng: np.random.Generator
) -> list[tuple[float, Callable[[], Evidence]]]:
    """Those that apply, with their weights."""
    if len(swaps) < MIN_MATCHES or pooled.shape.columns < 2:
        return []
    dim = pooled.shape.dim
    options = [
        (_PAIRS, scans.pairs, scans.pair_cost(dim)),
        (_TRIPLES, scans.triples, scans.triple_cost(dim)),
        (_SEGMENTS, scans.segments, scans.segment_cost(dim)),
    ]
    options = [option for option in options if scans.affordable(option[2])]
    ranks = scans.Ranks(pooled, swaps) if options else None
    found: list[tuple[float, Callable[[], Evidence]]] = [
        (weight, partial(scan, ranks)) for weight, scan, _ in options if ranks
    ]
    if dim <= waves.MAX_DIM:
        found.append((_WAVES, partial(waves.evidence, pooled, swaps, rng)))
    return found


def best_evidence(weighted: list[tuple[float, Callable[[], Evidence]]], progress: bool) -> Evidence:
    """By Bonferroni's bound, with the stage's share of the level allowed for."""
    total = sum(weight for weight, _ in weighted) / SHARE
    found = [(weight, search()) for weight, search in tracked(weighted, progress)]
    adjusted = [Evidence(e.log_pvalue + math.log(total / weight), e.witness) for weight, e in found]
    return min(adjusted, key=lambda evidence: evidence.log_pvalue)


def battery_resamples(count: int, spent: float) -> int:
    """So many that the battery's rank over 1 + count takes only the level that is not `spent`."""
    return math.ceil((1 + count) / (1 - spent)) - 1
