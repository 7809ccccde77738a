"""From the arguments of `check_fit` to a model in free coordinates."""

import sys
from typing import Any

import numpy as np

from ..._core.arrays import check_on_sphere
from ..._reports.sentences import named
from .constraints import as_constraints
from .draws import Draws, as_draws, check_size, fixed_columns
from .emcee_run import emcee_model
from .model import Model
from .numpyro_run import numpyro_model


def as_model(
    x: Any, score: Any, log_density: Any, constraints: Any, on_sphere: bool, progress: bool
) -> Model:
    given = {"score": score, "log_density": log_density, "domain": on_sphere or None}
    if _is_a(x, "numpyro.infer", "MCMC"):
        _check_alone(given | {"constraints": constraints})
        return numpyro_model(x, progress)
    if _is_a(x, "emcee", "EnsembleSampler"):
        _check_alone(given)
        return emcee_model(x, constraints, progress)
    draws = as_draws(x)
    check_size(draws)
    _check_that_all_move(draws)
    if on_sphere:
        check_on_sphere("x", draws.points)
        if constraints:
            raise ValueError('constraints cannot be used with domain="sphere"')
    return Model(draws, as_constraints(constraints, draws), score, log_density, on_sphere, progress)


def _is_a(x: Any, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(x, getattr(sys.modules[module], name))


def _check_alone(given: dict[str, Any]) -> None:
    if extra := [name for name, value in given.items() if value is not None]:
        raise ValueError(
            f"{named(extra)} cannot be given beside a sampler's own object, which holds its model: "
            "to check against another model, pass the draws"
        )


def _check_that_all_move(draws: Draws) -> None:
    """If none moves, the chain is stuck, and the check of its length says so."""
    fixed = fixed_columns(draws.points)
    if fixed.any() and not fixed.all():
        names = named([draws.columns[column] for column in np.flatnonzero(fixed)])
        raise ValueError(
            f"x has the same value in every draw for {names}. Leave out what is fixed. For a "
            "correlation matrix or its factor, pass NumPyro's run itself, or the sampler's "
            "unconstrained draws with their density"
        )
