"""The paper's pairs of distributions and your own: samplers, and exact values of the metrics."""

from .._core.public import publish as _publish
from ._gaussian import GaussianPair
from ._legendre import LegendrePair, indistinguishable_pair
from ._ridge import RidgePair
from ._stein import SteinPair
from ._zonal import ZonalPair

__all__ = [
    "GaussianPair",
    "LegendrePair",
    "RidgePair",
    "SteinPair",
    "ZonalPair",
    "indistinguishable_pair",
]
_publish(__name__)
