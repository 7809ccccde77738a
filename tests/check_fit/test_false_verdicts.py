"""Correct draws that must not be blamed on the sampler, and what a pass says of itself."""

import re

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from scipy.special import expit

from draws import chains, check
from sepmetrics._check_fit.dependence import chain_blocks
from sepmetrics._check_fit.explaining.divergences import divergence_pvalue


def negated(x):
    return {name: -values for name, values in x.items()}


def test_copies_of_a_draw_share_a_block(rng):
    picks = rng.integers(1000, size=1000)
    x = rng.normal(size=(1000, 3))[picks]
    blocks = chain_blocks(x, -x, 1)
    rows = np.concatenate(blocks.rows)
    parted = sum(len(set(picks[own])) for own in rows) - len(set(picks[rows.ravel()]))
    # Only a set that lies across the end of a block can be parted.
    assert parted < len(rows)
    assert 300 < blocks.effective_size < 700


@pytest.mark.slow
def test_resampled_draws_keep_the_level(rng):
    samples = (rng.choice(rng.normal(size=(500, 5)), 500) for _ in range(200))
    rate = np.mean([check(x, rng=rng).pvalue <= 0.05 for x in samples])
    assert rate < 0.05 + 3 * (0.05 * 0.95 / 200) ** 0.5


@pytest.mark.parametrize(
    "derive",
    [
        lambda a, b, z: a[:, None] + b[:, None] * z,
        lambda a, b, z: expit(z @ [1, 2, 3] + a),
        lambda a, b, z: np.exp(a),
        lambda a, b, z: a * b,
    ],
)
def test_a_derived_quantity_is_named(derive, rng):
    x = {"a": rng.normal(size=600), "b": rng.normal(size=600), "z": rng.normal(size=(600, 3))}
    x["m"] = derive(**x)
    with pytest.raises(ValueError, match=r"^x has .*m, which the other draws determine"):
        check(x, negated)
    with pytest.raises(ValueError, match=r"^x has m.*, on which the model does not depend"):
        check(x, negated(x) | {"m": 0 * x["m"]})


def test_a_correlation_matrix_has_its_fixed_entries_named(rng):
    matrices = [np.corrcoef(rng.normal(size=(3, 6))) for _ in range(200)]
    with pytest.raises(ValueError, match=r"for R\[0, 0\], R\[1, 1\] and R\[2, 2\].*run itself"):
        check({"R": np.array([matrices])}, negated)


def test_a_boundary_anywhere_is_a_finding_about_the_model(rng):
    x = np.column_stack([2 + np.abs(rng.normal(size=1000)), rng.normal(size=1000)])
    (finding,) = check(x, [2, 0] - x).findings
    assert (finding.kind, finding.columns) == ("model", (0,))
    assert "column 0 = 2," in finding.description
    for sign in (1, -1):
        (finding,) = check(sign * np.sort(rng.normal(size=(1000, 3)), axis=1)).findings
        assert (finding.kind, finding.columns) == ("model", (0, 1, 2))


def test_a_joint_bound_is_found_by_the_density(rng):
    x = rng.normal(size=(8000, 3))
    x = x[x[:, 0] + x[:, 2] < 0]
    report = check(x, -x, log_density=lambda x: -x @ x / 2 if x[0] + x[2] < 0 else -np.inf)
    (finding,) = report.findings
    assert (finding.kind, finding.columns) == ("model", (0, 2))


def test_copies_of_a_few_draws_are_refused(rng):
    with pytest.raises(ValueError, match="Only 15 of its draws are distinct"):
        check(rng.choice(rng.normal(size=(15, 2)), 2000))


def test_an_abrupt_end_does_not_excuse_a_wrong_shape(rng):
    assert check(rng.uniform(-1.7, 1.7, (1000, 2))).findings[0].kind == "shape"


def test_one_direction_is_not_blamed_for_a_factor_on_all(rng):
    for _ in range(5):
        x = rng.normal(size=(200, 10))
        x = np.linalg.qr(x - x.mean(axis=0))[0] * 200**0.5 / 1.38
        assert check(x).findings[0].estimate == pytest.approx(1 / 1.38, rel=0.02)


def test_draws_without_an_axis_of_chains(rng):
    x = {"mu": rng.normal(size=300), "z": rng.normal(0, 1.5, (300, 2))}
    report = check(x, negated)
    assert report.columns == ("mu", "z[0]", "z[1]")
    assert report.statistic == check({k: v[None] for k, v in x.items()}, negated).statistic


def test_coordinates_name_the_entries(rng):
    values = rng.normal([0, 0, 1, 0], 1, (2, 200, 4))
    x = xr.Dataset({"theta": (("chain", "draw", "school"), values)}, {"school": [1, 2, 3, 4]})
    finding = check(x, -x).findings[0]
    own = x.theta.sel(school=3).values.ravel()
    assert finding.columns == ("theta[3]",)
    assert (finding.statistic, finding.x_value) == ("mean", pytest.approx(own.mean()))
    assert finding.y_value == pytest.approx(0, abs=1e-6)
    assert finding.x_rows == tuple(np.argsort(-own)[:10])


def test_sorted_rows_and_too_few_draws_are_refused(rng):
    with pytest.raises(ValueError, match="only sorted, shuffle them"):
        check(np.sort(rng.normal(size=500)))
    with pytest.raises(ValueError, match=r"^x is too short.* 40 draws of 2,000 parameters"):
        check(rng.normal(size=(40, 2000)))


def with_divergences(x, flags):
    axes, coordinates = ("chain", "draw"), {"draw": np.arange(x.shape[1])}
    posterior = xr.Dataset({"a": (axes, x[..., 0]), "b": (axes, x[..., 1])}, coordinates)
    statistics = xr.Dataset({"diverging": (axes[::-1], flags.T)}, coordinates)
    return xr.DataTree.from_dict({"posterior": posterior, "sample_stats": statistics})


def test_divergences_are_a_finding_with_their_place(rng):
    x = chains(rng, (4, 1000, 2), 0.3)
    flags = (x[..., 1] < -1) & (rng.random((4, 1000)) < 0.1)
    report = check(with_divergences(x, flags), negated)
    finding = next(own for own in report.findings if own.kind == "divergences")
    assert (finding.columns, finding.estimate) == (("b",), flags.mean())
    assert f"b is low: the median of b is {np.median(x[flags, 1]):.3g} " in finding.description
    assert flags.ravel()[list(finding.x_rows)].all()
    assert report.pvalue == 1 / 200 == np.mean([1, *(report.null_distribution >= report.statistic)])


def test_a_rare_divergence_is_mentioned_and_changes_no_pvalue(rng):
    x, flags = chains(rng, (4, 1000, 2), 0.3), np.arange(4000).reshape(4, -1) % 1500 == 0
    reports = [check(with_divergences(x, own), negated, alpha=1e-3) for own in (flags, flags < 0)]
    assert reports[0].pvalue == reports[1].pvalue
    assert str(reports[0]).startswith("The draws pass, but 3 of them diverged")
    assert str(reports[1]).startswith("No misfit was found, but the weights of any modes were not")


def test_the_pvalue_of_divergences_against_scipy():
    expected = 10 * stats.binom.sf(19, 4000, 0.0025)
    assert divergence_pvalue(np.arange(4000) < 20) == pytest.approx(expected)


def test_a_pass_says_what_it_would_have_shown(rng):
    x = rng.normal(size=(2000, 3))
    shift, ratio = map(float, re.findall(r"\d\.\d+", check(x, alpha=0.004).notes[0]))
    # For a Gaussian the errors are 1/√n and 1/√(2n), and a test needs three to six of them.
    assert 3 < shift * 2000**0.5 < 6
    assert 3 < np.log(ratio) * 4000**0.5 < 6
