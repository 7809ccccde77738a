"""What `check_fit` says of a fault that was planted."""

import json

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

from draws import chains, check


def logistic(x):
    return -np.tanh(x / 2)


def student(x):
    return -4 * x / (3 + x * x)


def first(report, kind, *columns):
    finding = report.findings[0]
    assert (finding.kind, set(finding.columns)) == (kind, set(columns))
    json.dumps(report.to_dict(), allow_nan=False)
    report.plot().draw_without_rendering()
    pyplot.close("all")
    return finding


def assert_estimates(finding, truth, error):
    """Within 4 standard errors, and with an interval of about the width that they give."""
    assert abs(finding.estimate - truth) < 4 * error
    assert 0.7 < np.ptp(finding.interval) / (3.92 * error) < 1.4


@pytest.mark.parametrize(("shift", "scale"), [(0.3, 1), (-2, 1), (0, 1.3), (0, 0.5)])
def test_the_parameter_is_named_with_its_size(shift, scale, rng):
    z = chains(rng, (4, 3000, 5), 0.5)
    z[..., 3] = shift + scale * z[..., 3]
    draws = {"mu": z[..., 0], "theta": 100 * z[..., 1:] + 7}
    report = check(draws, lambda x: {"theta": (7 - x["theta"]) / 1e4, "mu": -x["mu"]})
    assert report.columns == ("mu", "theta[0]", "theta[1]", "theta[2]", "theta[3]")
    finding = first(report, "shift" if shift else "spread", "theta[2]")
    # The autocorrelation times of x and of x² are 3 and 5 / 3.
    if shift:
        assert_estimates(finding, 100 * shift, 100 * (3 / 12_000) ** 0.5)
    else:
        assert_estimates(finding, scale, scale * (5 / 3 / 24_000) ** 0.5)
    size = abs(shift) or (max(scale, 1 / scale) - 1) * (2 / np.pi) ** 0.5
    assert_allclose([finding.size, report.column_sizes[3]], size, atol=0.07)
    assert (len(report.findings), finding.importance[3], finding.y_scores) == (1, 1, None)
    worse = np.sign(shift) * z[..., 3] if shift else (scale - 1) * np.abs(z[..., 3])
    assert np.corrcoef(finding.x_scores, worse.ravel())[0, 1] > 0.8
    # The picture has the model's law beside the draws.
    assert abs(finding._panels[0].samples["model"].std() - 100) < 2


@pytest.mark.parametrize("form", ["callable", "density", "array"])
def test_far_from_a_gaussian_a_size_is_right_or_left_out(form, rng):
    def report(x, score, density):
        given = {"callable": {"score": score}, "array": {"score": score(x)}}
        return check(x, **given.get(form, {"log_density": density}))

    x = rng.logistic(size=(1000, 2)) + np.array([0, 10])
    shifted = report(x, logistic, lambda x: -2 * np.logaddexp(x / 2, -x / 2).sum())
    x = rng.standard_t(3, (1000, 2)) * [10, 1]
    wide = report(x, student, lambda x: -2 * np.log(3 + x * x).sum())
    findings = first(shifted, "shift", 1), first(wide, "spread", 0)
    assert len(shifted.findings) == 1
    if form == "array":
        assert np.isnan([(own.size, own.estimate) for own in findings]).all()
    else:
        # The information is 1/3 in a logistic's centre, and 1 in the log of a t₃'s scale.
        assert_estimates(findings[0], 10, (3 / 1000) ** 0.5)
        assert_estimates(findings[1], 10, 10 / 1000**0.5)


def test_mean_field_draws(rng):
    precision = np.linalg.inv([[1, (8 / 9) ** 0.5], [(8 / 9) ** 0.5, 1]])
    *narrow, pair = check(rng.normal(size=(4000, 2)) / 3, lambda x: -x @ precision).findings
    assert ([own.kind for own in narrow], pair.kind) == (["spread"] * 2, "dependence")
    for own in narrow:
        assert_estimates(own, 1 / 3, 1 / 3 / 8000**0.5)
    assert_estimates(pair, -6 / np.pi * np.arcsin((8 / 9) ** 0.5 / 2), 1 / 4000**0.5)


def test_a_missing_correlation(rng):
    precision = np.linalg.inv([[1, 0, 0], [0, 1, 0.2], [0, 0.2, 1]])
    first(check(rng.normal(size=(3000, 3)), lambda x: -x @ precision), "dependence", 1, 2)


@pytest.mark.parametrize("score", [np.negative, student])
def test_a_wrong_shape(score, rng):
    x = rng.normal(size=(3000, 2)) if score is np.negative else rng.standard_t(3, (3000, 2))
    x[:, 1] = rng.uniform(-1.73, 1.73, 3000)
    first(check(x, score), "shape", 1)


def test_a_hidden_axis_is_a_combination(rng):
    x, axis = rng.normal(size=(3000, 9)), np.full(9, 1 / 3)
    (finding,) = check(x - 0.5 * np.outer(x @ axis, axis)).findings
    assert (finding.kind, len(set(np.sign(finding.weights)))) == ("spread", 1)
    assert abs(finding.estimate - 0.5) < 4 * 0.5 / 3000**0.5


def test_many_small_misfits_are_one_finding(rng):
    finding = first(check(rng.normal(0, 1.06, (400, 60))), "spread", *range(60))
    assert abs(finding.estimate - 1.06) < 4 / 48_000**0.5


def test_one_key_for_three_columns(rng):
    first(check(rng.normal(size=(500, 1)).repeat(3, axis=1)), "dependence", 0, 1, 2)


@pytest.mark.parametrize("stuck", [False, True])
def test_a_chain_that_disagrees(stuck, rng):
    # Each chain fits its own mode of the model, so only the comparison can tell.
    z = chains(rng, (4, 1000, 2), 0.5)
    x = z.copy()
    x[2, :, 1] = 0.3 if stuck else x[2, :, 1] + 30
    finding = first(check(x, -(x if stuck else z)), "chains", 1)
    assert finding.x_scores.reshape(4, -1).mean(axis=1).argmax() == 2


@pytest.mark.parametrize("chain", [0, 1])
def test_of_two_chains_the_one_that_is_off_is_blamed(chain, rng):
    x = rng.normal(size=(2, 500, 2))
    x[chain, :, 0] += 1
    finding = first(check(x), "chains", 0)
    assert finding.x_scores.reshape(2, -1).mean(axis=1).argmax() == chain
    assert_estimates(finding, 1, (2 / 500) ** 0.5)


@pytest.mark.parametrize(("start", "values"), [(0, np.linspace(30, 0, 20)), (400, np.full(40, 6))])
def test_a_transient(start, values, rng):
    x = rng.normal(size=(2, 1000, 3))
    x[1, start : start + len(values), 2] += values
    chain, begin, end = first(check(x), "transient", 2)._panels[0].marked
    assert (chain, begin) == (1, start)
    assert abs(end - start - len(values)) <= 4


def test_a_wrong_sign_is_not_a_valley(rng):
    first(check(rng.normal(size=(300, 2)), np.positive), "model", 0, 1)
    first(check(rng.normal(size=(300, 2)), log_density=lambda x: x @ x / 2), "model", 0, 1)
    between = check(rng.normal(0, 0.58, 300), lambda x: 2 * np.tanh(2 * x) - x)
    assert {own.kind for own in between.findings} <= {"spread", "shape"}
    assert between.findings


def test_a_boundary_that_was_not_named(rng):
    shares, scale = rng.dirichlet([2, 3, 4], 500), rng.exponential(size=500)
    for report, columns in (
        (check(shares, [1, 2, 3] / shares), (0, 1, 2)),
        (check(scale, -np.ones(500)), (0,)),
    ):
        first(report, "model", *columns)
        assert "constraints" in report.notes[0]


def two_modes(x):
    return np.logaddexp(-(x - 5) @ (x - 5) / 2, -2 * (x + 5) @ (x + 5) + len(x) * np.log(2))


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_the_weights_of_modes(share, rng):
    upper, noise = rng.random((1000, 1)) < share, rng.normal(size=(1000, 3))
    x, score = np.where(upper, 5 + noise, noise / 2 - 5), np.where(upper, -noise, -2 * noise)
    report = check(x, score, log_density=two_modes)
    if share == 0.5:
        assert report.pvalue > 0.01
        return
    finding = first(report, "weights", 0, 1, 2)
    assert_estimates(finding, 0.2, (0.21 / 1000) ** 0.5)
    assert (finding.x_scores[upper[:, 0]] > 0).all() == (share > 0.5)


def test_modes_whose_masses_cannot_be_estimated_get_a_note(rng):
    # No ellipse follows a thin ring.
    sides, angles = rng.random(2000) < 0.7, rng.uniform(0, 2 * np.pi, 2000)
    radii = stats.norm.rvs(1, 1e-4, 2000, random_state=rng)
    x = np.column_stack([radii * np.cos(angles) + 10 * sides, radii * np.sin(angles)])
    x = np.column_stack([x, rng.normal(size=2000) + 20 * sides])

    def log_density(x):
        side = x[0] > 5
        return -(((np.hypot(x[0] - 10 * side, x[1]) - 1) / 1e-4) ** 2 + (x[2] - 20 * side) ** 2) / 2

    report = check(x, log_density=log_density)
    assert "weights" not in {own.kind for own in report.findings}
    assert any("weights were not checked" in note for note in report.notes)


def even_modes(x):
    return np.logaddexp(-x @ x / 2, -(x - [10, 0]) @ (x - [10, 0]) / 2)


def test_a_chain_in_another_mode_is_called_higher(rng):
    x = rng.normal(size=(4, 500, 2))
    x[3, :, 0] += 10
    findings = check(x, None, log_density=even_modes).findings
    (finding,) = (own for own in findings if own.kind == "chains")
    assert finding.description.startswith("Chain 3 disagrees with the others: its column 0 is high")


def test_a_mode_with_too_few_draws_is_said_not_to_be_weighed(rng):
    x = rng.normal(size=(1000, 2))
    x[rng.choice(1000, 10, replace=False), 0] += 10
    assert "weights were not checked" in str(check(x, None, log_density=even_modes))


def test_a_boundary_does_not_put_blame_on_other_parameters(rng):
    scale = np.abs(rng.normal(size=2000))
    x = np.column_stack([scale, scale + rng.normal(size=2000)])
    report = check(x, x @ [[-2, 1], [1, -1]])
    first(report, "model", 0)
    assert len(report.findings) == 1


def test_a_lone_parameter_has_no_others_to_depend_on(rng):
    x = np.exp(4 * rng.normal(size=1000))
    report = check(x, -(np.log(x) / 9 + 1) / x, constraints={0: "positive"})
    assert "the rest" not in report.findings[0].description


@pytest.mark.parametrize("shift", [-3, 3])
def test_a_shift_among_correlated_columns_has_its_own_direction(shift, rng):
    covariance = 0.8 + 0.2 * np.eye(30)
    x = rng.multivariate_normal(np.zeros(30), covariance, 500)
    x[:, 0] += shift
    report = check(x, -x @ np.linalg.inv(covariance))
    first = report.findings[0]
    assert (first.kind, first.columns, np.sign(first.estimate)) == ("shift", (0,), np.sign(shift))
