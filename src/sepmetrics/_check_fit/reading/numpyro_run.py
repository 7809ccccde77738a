"""A NumPyro `MCMC` as a model. Its density and its transforms are NumPyro's own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.threads import spans
from ..._core.types import Array
from ..._reports.sentences import named
from .constraints import as_constraints
from .density import BATCH
from .draws import ArrayDraws, Draws, NamedDraws, check_size, fixed_columns
from .model import Model, Reported

# The slope of a transform is taken over this share of a standard deviation.
_STEP = 0.1


def numpyro_model(run: Any, progress: bool) -> Model:
    import jax
    from numpyro.handlers import seed, substitute, trace
    from numpyro.infer import util

    steps = getattr(run.last_state, "i", np.inf)
    if run.last_state is None or (run.post_warmup_state and np.max(steps) == run.num_warmup):
        raise ValueError("x has no draws yet: call its run first")
    samples, program = run.get_samples(group_by_chain=True), getattr(run.sampler, "model", None)
    if program is None:
        # NumPyro has no public name for this, nor for the arguments below.
        draws = NamedDraws(samples) if isinstance(samples, dict) else ArrayDraws(samples)
        return _in_free_coordinates(run, draws, run.sampler._potential_fn, progress)
    arguments, options, key = run._args, run._kwargs, jax.random.key(0)
    first = {name: values[0, 0] for name, values in samples.items()}
    sites = trace(substitute(seed(program, key), first)).get_trace(*arguments, **options)
    names = _parameters(sites, samples)
    found = util.initialize_model(
        key,
        program,
        init_strategy=util.init_to_value(values={name: first[name] for name in names}),
        model_args=arguments,
        model_kwargs=options,
        validate_grad=False,
    )
    natural = {name: samples[name] for name in names}

    def unconstrained(draw: dict[str, Any]) -> Any:
        free = util.unconstrain_fn(seed(program, key), arguments, options, draw)
        return {name: free[name] for name in names}

    draws = NamedDraws(jax.jit(jax.vmap(jax.vmap(unconstrained)))(natural))
    model = _in_free_coordinates(run, draws, found.potential_fn, progress)

    def constrained(row: Any) -> Any:
        draw = found.postprocess_fn(draws.one(row))
        return jax.numpy.concatenate([draw[name].ravel() for name in names])

    model.reported = _reported(NamedDraws(natural), model.points, jax.jit(jax.vmap(constrained)))
    return model


def _parameters(sites: dict[str, Any], samples: dict[str, Any]) -> list[str]:
    """The sampled sites. Deterministic ones follow from them, and are set aside."""
    latent = {
        name: site
        for name, site in sites.items()
        if site["type"] == "sample" and not site["is_observed"]
    }
    discrete = [name for name, site in latent.items() if site["fn"].support.is_discrete]
    if sampled := [name for name in discrete if name in samples]:
        raise ValueError(
            f"x has draws of discrete sites, {named(sampled)}, and Stein's identity needs a "
            "gradient in every parameter: sum them out of the model, or use compare on two runs"
        )
    if missing := [name for name in latent if name not in samples and name not in discrete]:
        raise ValueError(f"x kept no draws of {named(missing)}, and the density needs them")
    for name, site in sites.items():
        if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
            raise ValueError(f"x subsamples the plate {name}, so its density is not known exactly")
    return [name for name in latent if name in samples]


def _in_free_coordinates(
    run: Any, draws: Draws, potential: Callable[[Any], Any], progress: bool
) -> Model:
    check_size(draws)
    # A kernel that wraps another has the flags under a longer name, if the user kept them.
    for name, flags in run.get_extra_fields(group_by_chain=True).items():
        if name.endswith("diverging"):
            draws.diverged = np.asarray(flags, bool).ravel()
    model = Model(
        draws, as_constraints(None, draws), None, lambda draw: -potential(draw), False, progress
    )
    model.if_too_short = ""
    if draws.diverged is None and hasattr(run.last_state, "hmc_state"):
        model.remarks.append("The run kept no record of divergences, so they were not checked.")
    return model


def _reported(draws: Draws, free: Array, constrained: Callable[[Array], Any]) -> Reported:
    """A matrix has entries that are fixed or that mirror others, and those are left out."""
    _, firsts = np.unique(draws.points.astype(np.float32), axis=1, return_index=True)
    kept = np.setdiff1d(firsts, np.flatnonzero(fixed_columns(draws.points)))

    def natural(u: Array) -> Array:
        # Every batch has one shape, so that JAX compiles once.
        padded = np.resize(u, (len(u) + -len(u) % BATCH, u.shape[1]))
        parts = [constrained(padded[rows]) for rows in spans(len(padded), BATCH)]
        return np.concatenate(parts, dtype=float)[: len(u), kept]

    centre, steps = np.median(free, axis=0), _STEP * free.std(axis=0) + 1e-300
    rises = natural(centre + np.diag(steps)) - natural(centre - np.diag(steps))
    slopes = rises / steps[:, None]
    readout = slopes / (np.abs(slopes).max(axis=0) + 1e-300)
    names = tuple(draws.columns[column] for column in kept)
    return Reported(names, draws.points[:, kept], natural, readout, np.zeros(len(kept), bool))
