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
    for flat in (run.get_samples(), {"shares": run.get_samples()["shares"]}, arviz.extract(result)):
        with pytest.raises(ValueError, match="group_by_chain=True"):
            check(flat, **given)


def test_a_deterministic_site_of_numpyro_is_named_if_it_is_blocked(rng):
    numpyro, jnp = require("numpyro"), require("jax.numpy")

    def model():
        twice = numpyro.deterministic("twice", 2 * jnp.log(numpyro.sample("a", laws.LogNormal())))
        numpyro.sample("y", laws.Normal(twice, 2), obs=0.0)

    laws = numpyro.distributions
    sampled = numpyro.handlers.block(model, lambda site: site["type"] == "deterministic")
    given = {
        "log_density": lambda draw: numpyro.infer.util.log_density(sampled, (), {}, draw)[0],
        "constraints": {"a": "positive"},
    }
    # The prior and the likelihood each give log a a precision of 1.
    logs = jnp.asarray(rng.normal(0, 0.5**0.5, (2, 300)))
    (finding,) = check({"a": jnp.exp(logs), "twice": 2 * logs}, **given).findings
    assert (finding.kind, finding.columns) == ("model", ("twice",))
    assert check({"a": jnp.exp(logs)}, **given).pvalue > 0.01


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
