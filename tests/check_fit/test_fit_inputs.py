"""The forms of draws, densities and constraints that `check_fit` takes or refuses."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

from draws import chains, check
from oracles import unit
from sepmetrics._check_fit.reading.constraints import as_constraints
from sepmetrics._check_fit.reading.draws import as_draws
from sepmetrics._check_fit.reading.model import Model

RULES = {"scale": "positive", "rate": (-1, 3), "top": (None, 2), "shares": "simplex"}


def constrained(rng, size=(2, 150)):
    return {
        "scale": rng.gamma(3, size=size),
        "shares": rng.dirichlet([1, 2, 3], (*size, 2)),
        "rate": 4 * rng.beta(2, 1, size) - 1,
        "top": 2 - rng.exponential(size=size),
        "free": rng.normal(size=size),
    }


def density(x):
    simplexes = (np.log(x["shares"]) * [0, 1, 2]).sum()
    bounded = 2 * np.log(x["scale"]) - x["scale"] + np.log(x["rate"] + 1) + x["top"]
    return simplexes + bounded - x["free"] ** 2 / 2


def score(x):
    return {
        "scale": 2 / x["scale"] - 1,
        "shares": [0, 1, 2] / x["shares"],
        "rate": 1 / (x["rate"] + 1),
        "top": np.ones_like(x["top"]),
        "free": -x["free"],
    }


def model_of(x, given, log_density, rules=None):
    draws = as_draws(x)
    return Model(draws, as_constraints(rules, draws), given, log_density, False, False)


def test_the_free_score_against_finite_differences_of_the_map(rng):
    x = constrained(rng, (1, 5))
    exact, differenced = model_of(x, score, None, RULES), model_of(x, None, density, RULES)
    rules, u = exact.constraints, exact.points
    assert_allclose(rules.natural(u), exact.draws.points)
    assert_allclose(differenced.scores, exact.scores, atol=1e-5)
    # Without each simplex's last entry the map is square.
    kept, steps = np.delete(np.arange(10), [3, 6]), 1e-6 * np.eye(8)
    slopes = [
        (rules.natural(row + steps) - rules.natural(row - steps))[:, kept] / 2e-6 for row in u
    ]
    assert_allclose(np.linalg.slogdet(slopes)[1], rules.log_jacobian(exact.draws.points), atol=1e-6)


def test_constrained_draws_fit_and_findings_are_on_their_scale(rng):
    x = constrained(rng, (4, 500))
    assert check(x, score, constraints=RULES).pvalue > 0.01
    (finding,) = check(x | {"scale": 1.25 * x["scale"]}, score, constraints=RULES).findings
    assert (finding.kind, finding.columns) == ("shift", ("scale",))
    assert abs(finding.estimate - 0.75) < 4 * 1.25 * (3 / 2000) ** 0.5
    x["shares"][:, :, 1] = rng.dirichlet([1, 2, 6], (4, 500))
    assert check(x, score, constraints=RULES).findings[0].columns[0] == "shares[1, 2]"


def test_each_way_to_name_a_simplex(rng):
    x = rng.dirichlet([2, 3, 4], 200)
    expected = check(x, [1, 2, 3] / x, constraints={(0, 1, 2): "simplex"}).statistic
    for draws, rules in (
        (x, {range(3): "simplex"}),
        (pd.DataFrame(x, columns=list("abc")), dict.fromkeys("abc", "simplex")),
    ):
        assert check(draws, [1, 2, 3] / x, constraints=rules).statistic == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_finite_differences_suit_the_precision_and_the_units(dtype, rng):
    scales = np.array([1e-3, 50])
    x = 7 + scales * rng.logistic(size=(200, 2))
    found = model_of(x, None, lambda x: dtype(stats.logistic.logpdf(x, 7, scales).sum() - 1000))
    assert_allclose(found.scores * scales, -np.tanh((x - 7) / scales / 2), atol=2e-3)


def test_a_density_on_the_sphere(rng):
    x = unit(rng.normal(size=(300, 3)))
    by_score = check(x, np.tile([0, 0, 0.2], (300, 1)), domain="sphere")
    by_density = check(x, log_density=lambda x: 0.2 * x[2], domain="sphere")
    assert by_density.statistic == pytest.approx(by_score.statistic, abs=1e-2)


def test_labelled_axes_and_other_containers(rng):
    x = chains(rng, (3, 300, 2), 0.3)
    expected, Point = check(x).statistic, namedtuple("Point", "a b")
    turned = xr.DataArray(x.swapaxes(0, 1), dims=("draw", "chain", "k"))
    dataset = xr.Dataset({"theta": turned})
    for form in (
        (turned, np.negative),
        (turned, -turned.values),
        (dataset, -dataset),
        (dataset, {"theta": -turned.values}),
        (xr.DataTree.from_dict({"posterior": dataset}), lambda x: {"theta": -x["theta"]}),
        (Point(x[..., 0], x[..., 1]), lambda x: Point(-x.a, -x.b)),
    ):
        assert check(*form).statistic == pytest.approx(expected)
    scalar = turned[..., 0].rename("mu")
    assert check(scalar).statistic == pytest.approx(check(x[..., :1]).statistic)
    assert check(scalar, log_density=lambda mu: -(mu**2) / 2).columns == ("mu",)


def test_draws_in_another_order_are_refused(rng):
    x = chains(rng, (8, 400, 3), 0.6)
    stacked = xr.Dataset({"b": (("chain", "draw", "k"), x)}).stack(sample=("chain", "draw"))
    for draws, remedy in (
        (x.swapaxes(0, 1), r"swapaxes\(0, 1\)"),
        ({"b": x.swapaxes(0, 1)}, r"swapaxes\(0, 1\)"),
        (chains(rng, (8, 400, 3), 0.9).swapaxes(0, 1).reshape(-1, 3), "interleave 8 walkers"),
        ({"b": x[0]}, "group_by_chain=True"),
        ({"b": rng.normal(size=(400, 3))}, "group_by_chain=True"),
        ({"b": x[0], "a": x[1, 1:, 0]}, "each to one of shape"),
        (stacked, "group_by_chain=True"),
        (x[[0, 1, 0]], "identical chains, 0 and 2"),
    ):
        with pytest.raises(ValueError, match=f"^x.*{remedy}"):
            check(draws)


def test_many_short_chains_from_one_start_are_not_taken_for_draws(rng):
    x = chains(rng, (300, 8, 1), 0.8) + 3 * 0.8 ** np.arange(8)[:, None]
    assert check({"a": x}, {"a": -x}).pvalue <= 0.01


def spoiled(name, index, value):
    x = constrained(np.random.default_rng(0))
    x[name][index] = value
    return x


GOOD = constrained(np.random.default_rng(0))


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (GOOD, {"log_density": None}, "^score or log_density must be given"),
        (GOOD, {"log_density": 3.0}, "^log_density must be a function"),
        (GOOD, {"log_density": lambda x: x["shares"]}, "^log_density must return one number"),
        (GOOD, {"log_density": lambda x: None}, "^log_density must return a real number"),
        (GOOD, {"constraints": ["positive"]}, "^constraints must map"),
        (GOOD, {"constraints": {"sigma": "positive"}}, "^constraints names 'sigma'"),
        (GOOD, {"constraints": {"rate": (3, -1)}}, r"^constraints\['rate'\] must be"),
        (GOOD, {"constraints": {"scale": "simplex"}}, "^constraints makes a simplex of scale"),
        (GOOD, {"constraints": {"scale": (0, 99), 0: "positive"}}, "^constraints has more than"),
        (spoiled("scale", (1, 7), -2), {}, "^x has scale = -2 at draw 7 of chain 1"),
        (
            spoiled("shares", (0, 3, 1), 0.5),
            {},
            r"^x has shares\[1, 0\].* 1.5 at draw 3 of chain 0",
        ),
        (
            spoiled("scale", (1, 7), -0.01),
            {"constraints": None},
            "^log_density is not finite at draw 7 of chain 1, where scale = -0.01",
        ),
        (
            GOOD,
            {"score": lambda x: score(x) | {"free": -1.1 * x["free"]}},
            "^score is not the gradient of log_density in free",
        ),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises(ValueError, match=message):
        check(x, **{"score": None, "log_density": density, "constraints": RULES} | options)


def test_too_many_finite_differences_are_refused_before_any_call(rng):
    with pytest.raises(ValueError, match=r"^log_density would be called 6,000,000 times"):
        check(rng.normal(size=(30_000, 100)), log_density=pytest.fail)


@pytest.mark.parametrize("centre", [0, 1e4])
def test_a_right_score_agrees_with_single_precision_in_a_python_float(centre, rng):
    def log_density(x):
        return float(-((x.astype(np.float32) - centre) ** 2).sum() / 2 - 30)

    x = centre + rng.normal(size=(200, 3))
    model_of(x, centre - x, log_density)
    with pytest.raises(ValueError, match=r"^score is not the gradient"):
        model_of(x, 2 * (centre - x), log_density)


def test_finite_differences_far_from_the_origin(rng):
    x = 1e12 + rng.normal(size=(200, 2))
    found = model_of(x, None, lambda x: -((x - 1e12) ** 2).sum() / 2)
    assert_allclose(found.scores, 1e12 - x, atol=1e-3)


def test_a_few_steps_of_many_walkers_are_refused(rng):
    with pytest.raises(ValueError, match=r"swapaxes\(0, 1\)"):
        check(chains(rng, (200, 10, 2), 0.9).swapaxes(0, 1))


def test_chains_in_the_order_of_their_modes_are_not_taken_for_draws(rng):
    x = rng.normal(size=(40, 50, 2))
    x[32:] += 10
    assert as_draws(x).chains == 40


def test_a_constant_parameter_in_many_chains_is_refused(rng):
    with pytest.raises(ValueError, match=r"^x has the same value in every draw for column 1"):
        check(rng.normal(size=(50, 100, 2)) * [1, 0])


def test_a_density_that_pytorch_cannot_differentiate():
    x = pytest.importorskip("torch").linspace(-1, 1, 50)
    for log_density in (lambda x: (-x * x).item(), lambda x: (-x * x).detach()):
        with pytest.raises(ValueError, match=r"^log_density must return a tensor"):
            model_of(x, None, log_density)


@pytest.mark.parametrize("count", [20, 32])
def test_long_chains_of_independent_draws_are_not_taken_for_draws(count, rng):
    assert as_draws(rng.normal(size=(count, 2000, 3))).chains == count
