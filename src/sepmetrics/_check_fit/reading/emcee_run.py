"""An emcee `EnsembleSampler` as a model. Each walker is a chain."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.types import Array
from ..._reports.sentences import named
from .constraints import as_constraints
from .density import Density
from .draws import ArrayDraws, Draws, NamedDraws, check_size
from .model import MAX_CALLS, Model

# Steps that are closer than this share of an autocorrelation time cost calls, and add nothing.
_CLOSE = 0.1
# A bound counts within so many standard deviations of the draws, and must hold at so many of them.
_REACH, _CONFIRMING = 2.0, 8
_BISECTIONS = 60


def emcee_model(sampler: Any, constraints: Any, progress: bool) -> Model:
    if not sampler.iteration:
        raise ValueError("x has no draws yet: call its run_mcmc first")
    # emcee keeps the warm-up among its steps, and does not say where it ends.
    dropped = sampler.iteration // 2
    with np.errstate(invalid="ignore"):
        time = np.nan_to_num(sampler.get_autocorr_time(discard=dropped, tol=0).min())
    calls = 2 * sampler.ndim * sampler.nwalkers * (sampler.iteration - dropped)
    thin = max(int(_CLOSE * time), math.ceil(calls / MAX_CALLS))
    chains = sampler.get_chain(discard=dropped, thin=thin).swapaxes(0, 1)
    draws: Draws = ArrayDraws(chains)
    if sampler.params_are_named:
        draws = NamedDraws({key: chains[..., own] for key, own in sampler.parameter_names.items()})
    check_size(draws)
    log_density = _log_density(sampler)
    bounds = _bounds(Density(log_density, draws), draws) if constraints is None else {}
    rules = as_constraints(bounds or constraints, draws)
    model = Model(draws, rules, None, log_density, False, progress)
    thinned = f", and one in {thin:,} of the rest was used" * (thin > 1)
    model.remarks.append(f"The first {dropped:,} steps were left out as warm-up{thinned}.")
    model.if_too_short = (
        f". Those draws are from the second half of the run, so it needs {2 * thin} steps for each"
    )
    if bounds:
        model.remarks.append(f"The density's own bounds were used for {named(list(bounds))}.")
    return model


def _log_density(sampler: Any) -> Callable[[Any], Any]:
    """Without the sampler's pool, which may be closed by now."""
    wrapped = sampler.log_prob_fn

    def at(draw: Any) -> Any:
        if sampler.vectorize:
            batch = [draw] if sampler.params_are_named else draw[None]
            value = wrapped.f(batch, *wrapped.args, **wrapped.kwargs)[0]
        else:
            value = wrapped.f(draw, *wrapped.args, **wrapped.kwargs)
        # Blobs come after the density.
        return next(iter(value)) if np.iterable(value) else value

    return at


def _bounds(density: Density, draws: Draws) -> dict[Any, tuple[float, float]]:
    """emcee's priors state a range by returning −inf outside it."""
    some = draws.points[np.linspace(0, len(draws.points) - 1, _CONFIRMING).astype(int)]
    bounds = {}
    for column, values in enumerate(draws.points.T):
        reach = _REACH * values.std()
        low = _edge(density, some, column, values.min(), values.min() - reach)
        high = _edge(density, some, column, values.max(), values.max() + reach)
        if math.isfinite(low) or math.isfinite(high):
            bounds[draws.columns[column]] = low, high
    return bounds


def _edge(density: Density, rows: Array, column: int, inside: float, outside: float) -> float:
    """Where between these two values the density ends for all the rows alike, or else ±inf."""

    def finite(value: float) -> Array:
        moved = rows.copy()
        moved[:, column] = value
        with np.errstate(all="ignore"):
            return np.isfinite(density.values(moved))

    none = math.copysign(math.inf, outside - inside)
    if finite(outside).any():
        return none
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if finite(middle).any() else (inside, middle)
    return outside if finite(inside).all() else none
