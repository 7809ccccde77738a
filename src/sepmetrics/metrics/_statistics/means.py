"""Statistics of one number for each row."""

import numpy as np

from ..._core.types import Array


def _weighted_sums(values: Array, multipliers: Array) -> Array:
    """values @ multipliers, without a float copy of all the multipliers."""
    return np.einsum("i,ij->j", values, multipliers)


def mean_gap(values: Array, labels: Array) -> Array:
    """The mean of the values labelled 1, less that of the others."""
    n_x = labels.sum(axis=0)
    return _weighted_sums(values - values.mean(), labels) * (1 / n_x + 1 / (len(values) - n_x))


def signed_mean(terms: Array, signs: Array) -> Array:
    return _weighted_sums(terms, signs) / len(terms)


def studentised_mean(terms: Array, counts: Array) -> Array:
    """The mean of the centred terms, rescaled from the resample's deviation to the sample's."""
    n, deviation = len(terms), terms.std()
    unit = (terms - terms.mean()) / (deviation or 1.0)
    means, squares = signed_mean(unit, counts), signed_mean(unit**2, counts)
    # The floor keeps a resample of equal terms finite.
    return deviation * means / np.sqrt(np.maximum(squares - means**2, 1 / n**2))
