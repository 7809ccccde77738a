"""The families of `check_fit`, one to a file. Each sees the draws, and never the signs."""

from ..._resampling.battery.family import Family
from ..scored import ScoredDraws
from . import chains, columns, kernel, learned, lines, pairs, transient, weights, whitened_axes

FAMILIES: tuple[Family[ScoredDraws], ...] = (
    columns,
    lines,
    whitened_axes,
    pairs,
    kernel,
    learned,
    chains,
    transient,
    weights,
)
