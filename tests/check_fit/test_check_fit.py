import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import sepmetrics as sm
from draws import chains, check
from oracles import assert_level, unit
from sepmetrics._check_fit import check_fit as function
from sepmetrics._check_fit.dependence import chain_blocks
from sepmetrics._check_fit.families.kernel import Kernel
from sepmetrics._check_fit.scored import ScoredDraws
from sepmetrics._check_fit.stein_terms import Lines, _profiles
from sepmetrics._formulas.stein import SteinOperator
from sepmetrics._search.gaussian_approximation import GaussianApproximation
from sepmetrics._sums.stein_field import SteinField


@pytest.mark.parametrize("on_sphere", [False, True])
def test_the_terms_against_finite_differences(on_sphere, rng):
    onto = unit if on_sphere else np.asarray
    x, score, (v, w) = (
        onto(rng.normal(size=(9, 3))),
        rng.normal(size=(9, 3)),
        rng.normal(size=(2, 3, 1)),
    )
    operator = SteinOperator(sm.Activation(), False, on_sphere, True)
    lines = Lines(SteinField(operator, x, operator.drift(x, score)), x[0], v, w, np.eye(2, 1))

    def h(points):
        return np.array([value for value, _ in _profiles((onto(points) - x[0]) @ w)])

    drift = score - on_sphere * ((score * x).sum(axis=1, keepdims=True) + 2) * x
    assert_allclose(
        lines.terms(), drift @ v * h(x) + (h(x + 1e-6 * v.T) - h(x - 1e-6 * v.T)) / 2e-6, atol=1e-4
    )


def test_the_approximation_of_a_gaussian_model_is_that_model_whatever_the_sample(rng):
    covariance, x = np.cov(rng.normal(size=(3, 5))), rng.exponential(size=(50, 3))
    reference = GaussianApproximation.fit(x, (7 - x) @ np.linalg.inv(covariance), 50)
    assert_allclose(reference.centre, 7)
    assert_allclose(reference.factor @ reference.factor.T, covariance)


@pytest.mark.parametrize("independent_rows", [1, 1000])
def test_the_centre_leaves_a_stein_term_of_heavy_tails_unbiased(independent_rows, rng):
    ratios = []
    for x in rng.standard_cauchy((300, 1000, 3)):
        scores = -2 * x / (1 + x * x)
        reference = GaussianApproximation.fit(x, scores, independent_rows)
        soft = np.tanh((x - reference.centre) @ reference.whiten)
        terms = scores @ reference.factor * soft + 1 - soft * soft
        ratios += list(terms.sum(axis=0) / np.linalg.norm(terms, axis=0))
    assert abs(np.mean(ratios)) < 4 / np.sqrt(len(ratios))


@pytest.mark.slow
@pytest.mark.parametrize(("shape", "rho"), [((1, 40, 2), 0), ((2, 1500, 1), 0.9)])
def test_level(shape, rho, rng):
    assert_level(
        [check(chains(rng, shape, rho), n_resamples=39, rng=rng).pvalue for _ in range(350)]
    )


@pytest.mark.parametrize("rho", [0, 0.9])
def test_the_effective_size(rho, rng):
    size = check(chains(rng, (4, 10_000, 2), rho)).effective_size
    assert_allclose(size, 40_000 * (1 - rho) / (1 + rho), rtol=0.25)


def test_every_form_gives_the_same_report(rng):
    x = rng.normal(0.2, size=(200, 2))
    frame, expected = pd.DataFrame(x, columns=["a", "b"]), check(x).null_distribution
    mapping = {"a": x[None, :, 0], "b": x[None, :, 1]}
    dataset = xr.Dataset({name: (("chain", "draw"), values) for name, values in mapping.items()})
    for form in (
        (x[None], -x[None]),
        (x.tolist(), -x),
        (frame, -frame[["b", "a"]]),
        (dataset, -dataset),
    ):
        assert_allclose(check(*form).null_distribution, expected)


def test_many_short_chains_are_their_own_blocks(rng):
    x = chains(rng, (200, 20, 2), 0.99)
    assert check(x).effective_size == 200
    assert check(x + 0.5).pvalue <= 0.01


def test_the_sphere(rng):
    pair = sm.pairs.SteinPair(4, 3, gamma=5)
    uniform, model = pair.sample(2000, rng=rng)
    assert check(uniform, pair.score, domain="sphere").pvalue <= 0.01
    assert check(model, -pair.score(model), domain="sphere").findings[0].kind == "model"


@pytest.mark.parametrize("on_sphere", [False, True])
def test_the_kernel_terms_against_finite_differences(on_sphere, rng):
    onto = unit if on_sphere else np.asarray
    x, score = onto(rng.normal(size=(60, 3))), rng.normal(size=(60, 3))
    operator = SteinOperator(sm.Activation(), False, on_sphere, True)
    field = SteinField(operator, x, operator.drift(x, score))
    kernel = Kernel(ScoredDraws(field, chain_blocks(x, score, 1), x, np.eye(3), None), rng)

    def h(points):
        t = (onto(points) - kernel._centre) @ kernel._normals
        return np.hstack([np.tanh(t[:, :3]), np.cos(t[:, 3:] + kernel._phases)])

    slopes = np.stack([(h(x + e) - h(x - e)) / 2e-6 for e in 1e-6 * np.eye(3)], axis=1)
    expected = (field.drift[..., None] * h(x)[:, None] + slopes) / field.drift.std(0)[:, None]
    assert_allclose(kernel.features(np.arange(60)).reshape(60, 3, -1)[..., 1:], expected, atol=1e-4)


@pytest.mark.parametrize("spread_over", [1, 20])
def test_a_faint_slow_part_lengthens_the_blocks(spread_over, rng):
    x, slow = rng.normal(size=(4, 4000, 20)), chains(rng, (4, 4000, 1), 0.99)
    assert chain_blocks(np.concatenate(x), -np.concatenate(x), 4).rows.shape[2] < 50
    x[..., :spread_over] += 0.05**0.5 * slow
    assert chain_blocks(np.concatenate(x), -np.concatenate(x), 4).rows.shape[2] > 300


def many_modes(rng):
    """Each draw has a mode of its own, which is moved in its own way, linearly in its centre."""
    centres, turn = 3 * rng.normal(size=(1000, 30)), rng.normal(size=(30, 30))
    noise = rng.normal(size=(1000, 30)) + 0.008 * centres @ (turn - turn.T)
    return centres + noise, -noise


def hidden_bumps(rng):
    x, axis = rng.normal(size=(1500, 16)), unit(rng.choice([-1.0, 1.0], (1, 16)))[0]
    along = 0.95 * rng.choice([-1, 1], 1500) + 0.31 * rng.normal(size=1500)
    x += np.outer(along - x @ axis, axis)
    return x, -x


@pytest.mark.parametrize(("name", "problem"), [("kernel", many_modes), ("learned", hidden_bumps)])
def test_a_family_sees_what_the_others_miss(name, problem, rng, monkeypatch):
    problems = [problem(rng) for _ in range(3)]
    assert max(check(*own).pvalue for own in problems) <= 0.01
    rest = tuple(family for family in function.FAMILIES if family.name != name)
    monkeypatch.setattr(function, "FAMILIES", rest)
    assert max(check(*own).pvalue for own in problems) > 0.05


def test_short_or_stuck_chains_get_an_error_and_no_p_value(rng):
    for x in (
        chains(rng, (4, 300, 2), 0.995),
        chains(rng, (1, 300, 2), 0.95),
        np.ones((500, 2)),
        [1.0, 2.0],
    ):
        with pytest.raises(ValueError, match=r"effective size is about \d+, and at least \d+ is"):
            check(x)


@pytest.mark.parametrize(
    ("x", "score", "message"),
    [
        (np.ones((9, 2)), np.ones((9, 3)), "^score must have the shape"),
        (np.ones((2, 9, 2, 2)), np.negative, "^x must have shape"),
        (np.ones((2, 0, 2)), np.negative, "^x is empty"),
        ([1, np.nan], np.negative, "^x must be finite"),
        ({"a": np.ones(9), "b": np.ones(8)}, np.negative, "each to one of shape"),
        ({"a": np.ones((2, 9))}, {"b": np.ones((2, 9))}, "^score must be a mapping"),
        ({"a": np.ones((2, 9))}, {"a": np.ones((9, 2))}, r"^score\['a'\] must have the shape"),
    ],
)
def test_bad_input_is_named(x, score, message):
    with pytest.raises(ValueError, match=message):
        check(x, score)
