"""The paper's pairs of distributions: samplers, and exact values to check estimates against."""

from .._core.public import publish as _publish
from ._gaussian import GaussianPair
from ._legendre import LegendrePair, indistinguishable_pair
from ._stein import SteinPair

__all__ = ["GaussianPair", "LegendrePair", "SteinPair", "indistinguishable_pair"]
_publish(__name__)
