"""Real output of emcee, NumPyro and ArviZ, and draws of PyTorch and JAX."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

from draws import check
from frameworks import require
from sepmetrics._check_fit.reading.constraints import as_constraints
from sepmetrics._check_fit.reading.draws import as_draws
from sepmetrics._check_fit.reading.model import Model


def test_emcee(rng):
    sampler = require("emcee").EnsembleSampler(16, 3, lambda x: -(x * x).sum(1) / 2, vectorize=True)
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(rng.normal(size=(16, 3)), 2000)
    for draws in (sampler.get_chain(), sampler.get_chain(flat=True)):
        with pytest.raises(ValueError, match=r"swapaxes\(0, 1\)"):
            check(draws)
    draws = sampler.get_chain().swapaxes(0, 1)
    assert check(draws).pvalue > 0.01
    assert check(draws * [1, 1.3, 1]).findings[0].columns == (1,)
    assert check(sampler, None).pvalue > 0.01


def test_emcee_with_names_arguments_blobs_and_a_bound(rng):
    def log_density(draw, rate):
        inside = draw["scale"] > 2
        return (-rate * draw["scale"] - draw["b"] @ draw["b"] / 2 if inside else -np.inf), 7

    options = {"args": [1.0], "parameter_names": {"scale": 0, "b": [1, 2]}}
    sampler = require("emcee").EnsembleSampler(16, 3, log_density, **options)
    with pytest.raises(ValueError, match=r"^x has no draws yet"):
        check(sampler, None)
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(rng.normal(9, 0.01, (16, 3)), 3000)
    report = check(sampler, None)
    assert report.pvalue > 0.01
    assert report.columns == ("scale", "b[0]", "b[1]")
    assert "own bounds were used for scale" in report.notes[-1]
    sampler.log_prob_fn.args = [2.0]
    assert check(sampler, None).findings[0].columns == ("scale",)
    with pytest.raises(ValueError, match=r"^score cannot be given beside"):
        check(sampler)


def run_of(kernel, *arguments, **named):
    options = {"num_warmup": 500, "num_samples": 1000, "num_chains": 4, "progress_bar": False}
    run = require("numpyro").infer.MCMC(kernel, chain_method="vectorized", **options)
    run.run(require("jax").random.key(0), *arguments, **named)
    return run


def test_a_run_of_numpyro_brings_its_arguments_constraints_and_derived_sites(rng):
    numpyro = require("numpyro")
    laws = numpyro.distributions

    def model(outputs, centre):
        matrix = numpyro.sample("R", laws.LKJ(2, 2.0))
        top = numpyro.sample("top", laws.Gamma(5, 1))
        half = numpyro.deterministic("half", numpyro.sample("below", laws.Uniform(0, top)) / 2)
        numpyro.sample("mu", laws.Normal(centre, 1))
        numpyro.sample("y", laws.MultivariateNormal(half, matrix), obs=outputs)

    run = run_of(numpyro.infer.NUTS(model), rng.normal(1, 1, (10, 2)), centre=0.0)
    report = check(run, None)
    assert report.pvalue > 0.01
    assert report.columns == ("R[0, 1]", "top", "below", "mu")
    run._kwargs = {"centre": 0.5}
    finding = check(run, None).findings[0]
    assert (finding.kind, finding.columns) == ("shift", ("mu",))
    assert finding.x_value == pytest.approx(float(run.get_samples()["mu"].mean()), abs=1e-5)
    assert finding.y_value == pytest.approx(0.5, abs=4 / report.effective_size**0.5)


def test_the_centred_eight_schools_diverge_where_tau_is_low():
    numpyro = require("numpyro")
    laws = numpyro.distributions
    # From Rubin (1981).
    effects, errors = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])

    def model():
        mu, tau = numpyro.sample("mu", laws.Normal(0, 5)), numpyro.sample("tau", laws.HalfCauchy(5))
        theta = numpyro.sample("theta", laws.Normal(mu, tau).expand([8]))
        numpyro.sample("y", laws.Normal(theta, errors), obs=effects)

    run = run_of(numpyro.infer.NUTS(model))
    (finding,) = (own for own in check(run, None).findings if own.kind == "divergences")
    assert finding.estimate == pytest.approx(float(run.get_extra_fields()["diverging"].mean()))
    assert "where tau is low" in finding.description


def test_a_run_on_a_potential_and_one_with_a_discrete_site(rng):
    numpyro = require("numpyro")
    kernel = numpyro.infer.NUTS(potential_fn=lambda x: x @ x / 2)
    assert check(run_of(kernel, init_params=rng.normal(size=(4, 2))), None).pvalue > 0.01

    def model():
        point = numpyro.sample("point", numpyro.distributions.Bernoulli(0.5))
        numpyro.sample("mu", numpyro.distributions.Normal(point, 1))

    kernel = numpyro.infer.DiscreteHMCGibbs(numpyro.infer.NUTS(model))
    run = numpyro.infer.MCMC(kernel, num_warmup=10, num_samples=10, progress_bar=False)
    run.run(require("jax").random.key(0))
    with pytest.raises(ValueError, match=r"^x has draws of discrete sites, point"):
        check(run, None)


def test_numpyro_and_arviz(rng):
    numpyro, jax = require("numpyro"), require("jax")
    with warnings.catch_warnings(action="ignore"):
        arviz = require("arviz")
    laws, inputs = numpyro.distributions, rng.normal(size=(30, 3))
    outputs = inputs @ [0.2, 0.3, 0.5] + rng.normal(size=30)

    def model():
        shares = numpyro.sample("shares", laws.Dirichlet(np.ones(3)))
        scale = numpyro.sample("scale", laws.HalfNormal(2))
        numpyro.sample("y", laws.Normal(inputs @ shares, scale), obs=outputs)

    options = {"num_warmup": 300, "num_samples": 500, "num_chains": 2, "progress_bar": False}
    run = numpyro.infer.MCMC(numpyro.infer.NUTS(model), chain_method="vectorized", **options)
    run.run(jax.random.key(0))
    given = {
        "log_density": lambda draw: numpyro.infer.util.log_density(model, (), {}, draw)[0],
        "constraints": {"shares": "simplex", "scale": "positive"},
    }
    draws, result = run.get_samples(group_by_chain=True), arviz.from_numpyro(run)
    report = check(draws, **given)
    assert report.pvalue > 0.01
    wide = check(draws | {"scale": 1.1 * draws["scale"]}, **given).findings[0]
    assert (wide.kind, wide.columns) == ("shift", ("scale",))
    # ArviZ holds NumPy arrays, so this compares finite differences with JAX's gradient.
    compiled = given | {"log_density": jax.jit(given["log_density"])}
    assert check(result, **compiled).statistic == pytest.approx(report.statistic, abs=0.2)
    assert check(run.get_samples(), **given).pvalue > 0.01
    for flat in ({"shares": run.get_samples()["shares"]}, arviz.extract(result)):
        with pytest.raises(ValueError, match="group_by_chain=True"):
            check(flat, **given)


@pytest.mark.parametrize("name", ["torch", "jax"])
def test_a_density_is_differentiated_by_the_library_of_the_draws(name, rng):
    xp = require({"torch": "torch", "jax": "jax.numpy"}[name])
    x = rng.logistic(size=(2, 150, 2)).astype(np.float32)
    draws = as_draws({"a": xp.asarray(x[..., 0]), "b": xp.asarray(x[..., 1:])})

    def density(draw):
        return -2 * xp.log(xp.cosh(draw["a"] / 2)) - draw["b"][0] ** 4

    model = Model(draws, as_constraints(None, draws), None, density, False, False)
    expected = np.dstack([-np.tanh(x[..., 0] / 2), -4 * x[..., 1] ** 3])
    assert_allclose(model.scores, np.concatenate(expected), rtol=1e-4, atol=1e-6)


def test_a_score_may_take_tensors_or_numpy(rng):
    torch, x = require("torch"), rng.normal(size=(300, 2))
    by_torch = torch.func.vmap(torch.func.grad(lambda row: -row @ row / 2))
    for score in (by_torch, lambda x: -x.astype(float)):
        assert check(torch.tensor(x), score).statistic == pytest.approx(check(x).statistic)
