"""`check_fit` on real output of NumPyro, ArviZ and emcee."""

import copy
import math
import warnings
from functools import partial

import emcee
import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from joblib import Parallel, delayed
from numpyro.infer import MCMC, NUTS, SVI, Trace_ELBO, util
from numpyro.infer.autoguide import AutoNormal

import sepmetrics as sm

from .power import LEVEL, RESAMPLES
from .report import Table

with warnings.catch_warnings(action="ignore"):
    import arviz

CHAINS, RUNS = 4, 100
# The eight schools of Rubin (1981): the estimated effects, and their standard errors.
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
_data = np.random.default_rng(0)
INPUTS = _data.normal(size=(25, 3)) @ [[1, 1, 0], [0, 1, 0], [0, 0, 1]]
LABELS = 1 * (_data.logistic(size=25) < INPUTS @ [1, 1, 0])
COUNTS, OUTLYING = _data.poisson(_data.gamma(2, 2, 10)), _data.standard_t(2, 12)
LIFETIMES = 3 * _data.weibull(1.5, 8)
sample = numpyro.sample


def centred_schools():
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    sample("y", dist.Normal(sample("theta", dist.Normal(mu, tau).expand([8])), ERRORS), obs=EFFECTS)


def schools():
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    theta = mu + tau * sample("z", dist.Normal().expand([8]))
    sample("y", dist.Normal(theta, ERRORS), obs=EFFECTS)


def logistic():
    beta = sample("beta", dist.Normal(0, 5).expand([3]))
    sample("y", dist.Bernoulli(logits=INPUTS @ beta), obs=LABELS)


def rates():
    prior = dist.Gamma(sample("a", dist.Exponential(0.3)), sample("b", dist.Exponential(1)))
    sample("y", dist.Poisson(sample("rate", prior.expand([10]))), obs=COUNTS)


def student():
    freedom, scale = sample("nu", dist.Gamma(2, 0.2)), sample("scale", dist.HalfNormal(3))
    sample("y", dist.StudentT(freedom, sample("mu", dist.Normal(0, 5)), scale), obs=OUTLYING)


def weibull():
    scale, shape = sample("scale", dist.HalfCauchy(3)), sample("shape", dist.LogNormal())
    sample("y", dist.Weibull(scale, shape), obs=LIFETIMES)


# Each with its positive sites.
MODELS = {
    schools: ["tau"],
    logistic: [],
    rates: ["a", "b", "rate"],
    student: ["nu", "scale"],
    weibull: ["scale", "shape"],
}


def _runs(model, count):
    """One compiled loop over many chains, handed out as separate runs of four chains."""
    sizes = {"num_warmup": 500, "num_samples": 1000, "num_chains": CHAINS * count}
    one_by_one = partial(partial, jax.lax.map)
    whole = MCMC(NUTS(model), chain_method=one_by_one, progress_bar=False, **sizes)
    whole.run(jax.random.key(0))
    for chains in np.arange(CHAINS * count).reshape(count, CHAINS):
        run = copy.copy(whole)
        run._states = jax.tree.map(lambda values, own=chains: values[own], whole._states)
        yield run


def _options(model):
    density = jax.jit(lambda draw: util.log_density(model, (), {}, draw)[0])
    return {"log_density": density, "constraints": dict.fromkeys(MODELS[model], "positive")}


def _outcome(x, seed, **options):
    """Whether it is rejected, whether for its divergences, and whether it is refused."""
    try:
        report = sm.check_fit(x, n_resamples=RESAMPLES, rng=seed, **options)
    except ValueError as error:
        if "too short" not in str(error):
            raise
        return False, False, True
    return report.pvalue <= LEVEL, any(own.kind == "divergences" for own in report.findings), False


def _numpyro(model, count):
    outcomes = []
    for seed, run in enumerate(_runs(model, count)):
        outcomes.append((*_outcome(run, seed), bool(run.get_extra_fields(True)["diverging"].any())))
        jax.clear_caches()
    return outcomes


def _arviz(model, count):
    options, outcomes = _options(model), []
    score = jax.jit(jax.vmap(jax.vmap(jax.grad(options.pop("log_density")))))
    for seed, run in enumerate(_runs(model, count)):
        draws, flags = run.get_samples(True), run.get_extra_fields(True)
        result = arviz.from_dict(posterior=draws, sample_stats=flags)
        found = _outcome(result, seed, score=score(draws), **options)
        outcomes.append((*found, bool(flags["diverging"].any())))
    return outcomes


def _emcee(count):
    mean, variance = float(LIFETIMES[:4].mean()), float(LIFETIMES[:4].var())

    def log_density(draw):
        centre, scale = draw.tolist()
        if not 0 < scale < 3:
            return -math.inf
        return -2 * (variance + (mean - centre) ** 2) / scale**2 - 4 * math.log(scale)

    outcomes = []
    for seed in range(count):
        sampler = emcee.EnsembleSampler(16, 2, log_density)
        sampler.random_state = np.random.RandomState(seed).get_state()
        sampler.run_mcmc(np.random.default_rng(seed).normal(1, 0.01, (16, 2)), 2000)
        outcomes.append((*_outcome(sampler, seed), False))
    return outcomes


def level(draws=RUNS):
    cases = {
        "NumPyro's run: the non-centred eight schools": partial(_numpyro, schools, draws),
        "ArviZ's result: the non-centred eight schools": partial(_arviz, schools, 3 * draws),
        "emcee's sampler: a scale that piles up at a bound": partial(_emcee, draws),
        "NumPyro's run: the centred eight schools": partial(_numpyro, centred_schools, draws // 10),
    }
    table = Table("Output", "Runs", "Rejected", "For divergences", "Refused", "Has a divergence")
    found = Parallel(-1, return_as="generator")(delayed(own)() for own in cases.values())
    for name, outcomes in zip(cases, found, strict=True):
        shares = np.mean(outcomes, axis=0)
        first, *texts = (f"{share:.3f}" for share in shares)
        met = shares[0] + shares[2] >= 0.9 if " centred" in name else shares[0] <= 0.07
        table.row(name, str(len(outcomes)), table.judged(first, met), *texts)
    return table.all_met


def _by_column(draws):
    return {
        name + f"[{j}]" * (values.ndim > 1): column
        for name, values in draws.items()
        for j, column in enumerate(np.reshape(values, (len(values), -1)).T)
    }


def _directions(model):
    """For each finding about one parameter's centre or spread: whether a long run agrees."""
    kernel = NUTS(model, target_accept_prob=0.95)
    long = MCMC(kernel, num_warmup=1000, num_samples=40_000, progress_bar=False)
    long.run(jax.random.key(0))
    guide, steps = AutoNormal(model), numpyro.optim.Adam(lambda step: 0.05 / (1 + step / 300))
    fit = SVI(model, guide, steps, Trace_ELBO(8)).run(jax.random.key(1), 6000, progress_bar=False)
    truth, options, agree = _by_column(long.get_samples()), _options(model), []
    for seed, size in enumerate([500, 1000, 2000, 4000] * 2):
        draws = guide.sample_posterior(jax.random.key(seed), fit.params, sample_shape=(size,))
        by_chain = {name: values[None] for name, values in draws.items()}
        for finding in sm.check_fit(by_chain, rng=seed, **options).findings:
            if finding.statistic in ("mean", "sd") and not finding.weights:
                drawn, true = (own[finding.columns[0]] for own in (_by_column(draws), truth))
                higher = {"high": drawn.mean() > true.mean(), "wide": drawn.std() > true.std()}
                holds = higher | {"low": not higher["high"], "narrow": not higher["wide"]}
                agree += [holds[way] for way in holds if f"too {way}" in finding.description]
    return agree


def directions():
    table = Table("Mean-field fit", "Directions stated in 8 reports", "Wrong")
    for model, agree in zip(MODELS, Parallel(-1)(map(delayed(_directions), MODELS)), strict=True):
        table.row(
            model.__name__, str(len(agree)), table.judged(str(agree.count(False)), all(agree))
        )
    return table.all_met
