"""The paper's pairs of distributions: samplers, and exact values to check estimates against."""

from ._gaussian import GaussianPair
from ._legendre import LegendrePair, indistinguishable_pair
from ._stein import SteinPair

__all__ = ["GaussianPair", "LegendrePair", "SteinPair", "indistinguishable_pair"]
