"""Checks of options and limits. Every failure is a ValueError that names the argument."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from .types import Array, Seed

MEMORY_LIMIT = 4 * 2**30


def as_real(name: str, value: Any, minimum: float = -math.inf) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    # torch.compile can follow a comparison of a symbolic float, but not math.isfinite.
    if not (is_number and abs(float(value)) < math.inf):
        raise ValueError(f"{name} must be a finite number, got {value!r}")
    if value < minimum:
        raise ValueError(f"{name} must be at least {minimum:g}, got {value!r}")
    return float(value)


def as_integer(name: str, value: Any, minimum: int) -> int:
    if not as_real(name, value, minimum).is_integer():
        raise ValueError(f"{name} must be an integer, got {value!r}")
    return int(value)


def as_holdout(value: Any) -> float:
    if not 0 <= as_real("holdout", value) < 1:
        raise ValueError(f"holdout must be a fraction in [0, 1), got {value!r}")
    return float(value)


def as_test_holdout(holdout: float, learned: bool) -> float:
    if as_holdout(holdout) == 0 and learned:
        raise ValueError("holdout must be above 0: a learned feature is tested on held-out rows")
    return float(holdout)


def check_flags(**flags: Any) -> None:
    for name, value in flags.items():
        if value not in (True, False):
            raise ValueError(f"{name} must be True or False, got {value!r}")


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_memory(what: str, n_bytes: float, cheaper: str) -> None:
    if n_bytes > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would need {n_bytes / 2**30:,.1f} GiB of memory, above the limit of "
            f"{MEMORY_LIMIT // 2**30} GiB: {cheaper}"
        )


def check_result(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise ValueError(
            "activation is not finite on these rows: it returned NaN or inf, or the rows are so "
            "large that it overflowed"
        )
    return values


def as_rng(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise ValueError(f"rng must be a seed or a NumPy Generator: {error}") from error


def as_estimator_rng(rng: Seed) -> np.random.Generator:
    """A stream of its own, so that directions are not copies of rows drawn from the same seed."""
    return np.random.default_rng(as_rng(rng).integers(2**63, size=4))
