"""Summaries of repetitions: the rows of a figure's CSV. NaN stands for an empty field."""

import math
from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..._formulas.estimates import root_of, standard_error

# Each stored quantity, with one entry per repetition.
Values = dict[str, Array]


class Row(NamedTuple):
    dim: int
    series: str
    mean: float = math.nan
    min: float = math.nan
    max: float = math.nan
    standard_error: float = math.nan
    exact: float = math.nan


def formula_row(dim: int, series: str, value: float) -> Row:
    return Row(dim, series, value, value, value, 0.0, value)


def mean_row(dim: int, series: str, values: Array, exact: float) -> Row:
    error = _known(standard_error(values), values)
    return Row(dim, series, values.mean(), values.min(), values.max(), error, exact)


def unbiased_row(dim: int, series: str, squares: Array, exact: float) -> Row:
    """Average the squares before the root, which would bring the bias back. 0 is unresolved."""
    value, error = root_of(float(squares.mean()), standard_error(squares), 2)
    roots = np.sqrt(np.maximum(squares, 0))
    return Row(dim, series, value, roots.min(), roots.max(), _known(error, squares), exact)


def learned_rows(dim: int, series: str, values: Values, exact: float) -> list[Row]:
    """None if the cells do not have that series."""
    name = f"{series}_learned"
    return [mean_row(dim, name, values[name], exact)] if name in values else []


def separation_rows(
    dim: int, kind: str, f1: Array, values: Values, exact_f1: float, exact_f2: float
) -> list[Row]:
    """F1, both estimates of F2, and both ratios."""
    plug_in, squares = values[f"f2_{kind}"], values[f"f2_{kind}_unbiased_squared"]
    top = mean_row(dim, f"f1_{kind}", f1, exact_f1)
    biased = mean_row(dim, f"f2_{kind}", plug_in, exact_f2)
    unbiased = unbiased_row(dim, f"f2_{kind}_unbiased", squares, exact_f2)

    def ratio(series: str, bottom: Row, terms: Array, power: float) -> Row:
        exact = exact_f1 / exact_f2
        if bottom.mean <= 0:
            return Row(dim, series, exact=exact)
        mean = top.mean / bottom.mean
        error = mean * _known(standard_error(f1 / top.mean - power * terms / terms.mean()), terms)
        highest = top.max / bottom.min if bottom.min else math.inf
        return Row(dim, series, mean, top.min / bottom.max, highest, error, exact)

    ratios = ratio("ratio", biased, plug_in, 1), ratio("ratio_unbiased", unbiased, squares, 0.5)
    return [top, biased, unbiased, *ratios]


def _known(error: float, repetitions: Array) -> float:
    return error if len(repetitions) > 1 else math.nan
