"""The exact values of a sweep: those that the user gives, or those that a pair object knows."""

import contextlib
import inspect
import math
from collections.abc import Mapping
from typing import Any

from ..._core.activations import RELU
from ..._core.validation import as_real
from ...pairs._accuracy import InexactError
from .given import PAIR_TYPES, Given

# So many repetitions compute them, to show whether each call returns the same laws.
CHECKED_REPETITIONS = 2


def given_values(exact: Any, names: list[str], dims: list[int]) -> dict[tuple[int, str], float]:
    if exact is None:
        return {}
    if not isinstance(exact, Mapping) or not all(
        name in names and callable(f) for name, f in exact.items()
    ):
        raise ValueError(
            f"exact must map some of {', '.join(names)} to functions of dim, got {exact!r}"
        )
    return {
        (d, name): as_real(f"exact[{name!r}]({d})", f(d)) for name, f in exact.items() for d in dims
    }


def known_values(source: Any, given: Given) -> dict[str, float]:
    """What a cell stores: each of the library's metrics that the pair has for these features."""
    if not isinstance(source, PAIR_TYPES):
        return {}
    wanted = {"activation": given.activation, "bias": given.bias_for(source)}
    usual, values = {"activation": RELU, "bias": source.bias}, {}
    for name, function in given.named.items():
        if function or not (method := getattr(source, name, None)):
            continue
        options = {k: v for k, v in wanted.items() if v != usual[k] and name.endswith("_ipm")}
        if options.keys() <= inspect.signature(method).parameters.keys():
            with contextlib.suppress(InexactError):
                values[f"{name}_exact"] = method(**options)
    return values


def stored_value(name: str, repetitions: list[dict[str, float]]) -> float:
    """NaN unless the repetitions agree on it."""
    first, *others = (
        one.get(f"{name}_exact", math.nan) for one in repetitions[:CHECKED_REPETITIONS]
    )
    return first if all(math.isclose(first, other, rel_tol=1e-5) for other in others) else math.nan
