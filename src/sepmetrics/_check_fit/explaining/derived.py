"""Quantities among the draws that are no parameters: with them, correct draws would not fit."""

from collections.abc import Hashable, Iterator

import numpy as np
from scipy.special import logit

from ..._core.scaling import standardised
from ..._core.types import Array
from ..._reports.sentences import named
from ..reading.draws import NamedDraws
from ..reading.model import Model

# A standardised combination with less variance than this is constant, up to float32's rounding.
CONSTANT = 1e-9
# Each name costs a few regressions, on up to so many terms and so many times as many draws.
_MAX_NAMES, _MAX_TERMS, _DRAWS_PER_TERM = 32, 600, 3
# So many entries of a name are tried.
_TRIED = 8
_REMEDY = "such as a deterministic site or a generated quantity, or pass NumPyro's run itself"


def check_no_derived(model: Model) -> None:
    names, unbounded = model.reported.names, model.reported.unbounded
    flat = ~model.scores.any(axis=0) @ (model.reported.readout != 0)
    if ignored := [names[column] for column in np.flatnonzero(flat & unbounded)]:
        raise ValueError(
            f"x has {named(ignored)}, on which the model does not depend. If the model is flat "
            f"between bounds, name them in constraints. Leave out what is no parameter, {_REMEDY}"
        )
    if unbounded.any() and (derived := list(_functions_of_the_rest(model))):
        raise ValueError(
            f"x has {named(derived)}, which the other draws determine exactly, and no density "
            f"gives such draws. Look for a random key that was used twice. Leave out what is "
            f"computed from the parameters, {_REMEDY}"
        )


def _functions_of_the_rest(model: Model) -> Iterator[Hashable]:
    """Under a link, linear in the other names, their logs and their products with a scalar."""
    if not isinstance(draws := model.draws, NamedDraws) or not 1 < len(draws.spans) <= _MAX_NAMES:
        return
    x = np.unique(draws.points[:: 1 + len(draws.points) // (10 * _MAX_TERMS)], axis=0)
    x = x[:: max(1, len(x) // (_DRAWS_PER_TERM * _MAX_TERMS))]
    parts = {name: x[:, own] for name, own in draws.spans.items()}
    most = min(_MAX_TERMS, len(x) // _DRAWS_PER_TERM)
    for name, own in parts.items():
        others = [part for key, part in parts.items() if key != name]
        terms = np.empty((len(x), 0))
        for more in _terms(sorted(others, key=lambda part: part.shape[1])):
            if terms.shape[1] + more.shape[1] <= most:
                terms = np.hstack([terms, more])
        if terms.shape[1]:
            terms, targets = standardised(terms)[0], standardised(_links(own[:, -_TRIED:]))[0]
            left = targets - terms @ np.linalg.lstsq(terms, targets)[0]
            if (left.var(axis=0) < CONSTANT).any():
                yield name


def _terms(parts: list[Array]) -> Iterator[Array]:
    yield from parts
    yield from (np.log(part) for part in parts if (part > 0).all())
    for place, scalar in enumerate(parts):
        if scalar.shape[1] == 1:
            yield from (scalar * part for part in parts[place:])


def _links(values: Array) -> Array:
    positive = values[:, (values > 0).all(axis=0)]
    return np.hstack([values, np.log(positive), logit(positive[:, (positive < 1).all(axis=0)])])
