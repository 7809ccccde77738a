"""The families of `compare`, one to a file. Each sees the pooled rows, and never their labels."""

from ..._resampling.battery.family import Family
from ..pooled import Pooled
from . import (
    clusters,
    columns,
    interactions,
    kernels,
    leverage,
    moments,
    neighbourhoods,
    projections,
    residuals,
    tails,
)

FAMILIES: tuple[Family[Pooled], ...] = (
    columns,
    kernels,
    neighbourhoods,
    moments,
    projections,
    tails,
    clusters,
    interactions,
    residuals,
    leverage,
)
