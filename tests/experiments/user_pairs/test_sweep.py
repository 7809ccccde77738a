"""`sweep` and `sample_size`, on pairs that a user writes."""

import csv
import functools
import math
import sys
import threading
import types

import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats

import sepmetrics as sm
from commands import stamps
from sepmetrics.experiments import Sweep, sample_size, sweep
from sepmetrics.experiments._studies.crossing import crossing
from sepmetrics.experiments._studies.series import Row


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def shifted_by(shift):
    return lambda n, dim, rng: (rng.normal(size=(n, dim)), rng.normal(size=(n, dim)) + shift)


@pytest.mark.slow
def test_a_sweep_has_floors_marks_and_exact_values(tmp_path, capsys):
    def pair(n, dim, rng):
        x, y = sm.pairs.GaussianPair(dim, axis=rng.normal(size=dim)).sample(2 * n, rng=rng)
        return x[:n], (y if dim == 2 else x)[n:]

    exact = {"f1_ipm": lambda dim: sm.pairs.GaussianPair(dim).f1_ipm() * (dim == 2)}
    result = sweep(pair, [3, 2], samples=800, repetitions=6, exact=exact, jobs=1)
    rows = {(row["dim"], row["series"]): row for row in result.rows}
    names = {name for _, name in rows if not name.endswith("_baseline")}
    assert result.unresolved == {(3, name) for name in names}
    assert len(rows) == 2 * 2 * len(names) == 16
    f1 = rows[2, "f1_ipm"]
    assert abs(f1["mean"] - f1["exact"]) < 5 * f1["standard_error"]
    assert all(0 < rows[2, f"{name}_baseline"]["mean"] < rows[2, name]["mean"] for name in names)
    legend = [text.get_text() for text in result.plot().axes[0].get_legend().get_texts()]
    assert {"exact", "within noise", "direction not found"} <= set(legend)
    result.to_csv(tmp_path / "own.csv")
    assert list(next(csv.DictReader((tmp_path / "own.csv").open()))) == list(result.rows[0])
    assert capsys.readouterr() == ("", "")


@pytest.mark.slow
def test_cells_are_kept_beside_a_failure_and_reused_until_the_pair_changes(tmp_path):
    def run(shift, dims):
        def pair(n, dim, rng):
            x, y = rng.normal(size=(2, n, dim))
            return x, y + {3: np.nan, 4: np.zeros((2, 1, 1))}.get(dim, shift)

        metrics = {"$gap_": lambda x, y: y.mean() - x.mean()}
        return sweep(
            pair, dims, metrics=metrics, repetitions=2, results=tmp_path / "results", jobs=1
        )

    with pytest.raises(
        ValueError, match=r"dim = 3, .*NaN.*dim = 4, .*shape.*other 2 cells are kept"
    ):
        run(1, [2, 3, 4])
    kept = stamps(tmp_path)
    result = run(1, [2])
    assert (stamps(tmp_path), round(result.rows[0]["mean"])) == (kept, 1)
    result.plot().draw_without_rendering()
    assert round(run(5, [2]).rows[0]["mean"]) == 5


@pytest.mark.slow
def test_a_worker_runs_a_module_as_it_stands_in_memory(monkeypatch):
    module = types.ModuleType("only_here")
    code = "def pair(n, dim, rng): return rng.random((n, dim)), rng.random((n, dim)) + SHIFT"
    exec(code, vars(module))
    monkeypatch.setitem(sys.modules, "only_here", module)
    module.SHIFT, metrics = 5, {"gap": lambda x, y: y.mean() - x.mean()}
    assert round(sweep(module.pair, [2], metrics=metrics, jobs=1).rows[0]["mean"]) == 5
    module.SHIFT = threading.Lock()
    with pytest.raises(ValueError, match=r"could not be sent to a worker.*lock"):
        sweep(module.pair, [2])


@pytest.mark.parametrize("power", [0.5, 0.8, 0.95])
@pytest.mark.slow
def test_the_crossing_of_a_z_test(power, rng):
    """A one-sided z-test of a shift of 0.2 needs ((z_0.95 + z_power) / 0.2)² rows."""
    critical = stats.norm.isf(0.05)
    truth = ((critical + stats.norm.ppf(power)) / 0.2) ** 2

    def rejects(n):
        return rng.normal(0.2 * math.sqrt(n)) > critical

    found = [crossing(rejects, power, 8, 3200, 100) for _ in range(40)]
    assert (
        np.mean([one.low <= truth <= one.high for one in found]) >= 0.95 - 3 * (0.0475 / 40) ** 0.5
    )
    errors = np.log([one.rows / truth for one in found])
    assert abs(errors.mean()) < 4 * errors.std() / 40**0.5


@pytest.mark.slow
def test_sample_sizes_of_a_t_test_and_of_a_blind_one():
    tests = {"t": lambda x, y: stats.ttest_ind(x[:, 0], y[:, 0]), "blind": lambda x, y: 1.0}
    result = sample_size(shifted_by(0.5), [1], tests=tests, draws=300, jobs=1)
    t, blind = result.rows
    assert abs(t["mean"] - 63.8) < 4 * t["standard_error"] < 30
    assert (blind["mean"], blind["min"], result.unresolved) == (math.inf, 3200, {(1, "blind")})
    result.plot().draw_without_rendering()


@pytest.mark.parametrize(
    ("function", "options"),
    [
        *((sweep, {name: value}) for name, value in [("pair", 3), ("dims", []), ("metrics", "f3")]),
        *((sweep, {name: value}) for name, value in [("samples", 2), ("jobs", 0), ("results", 1)]),
        (sweep, {"exact": {"f9": abs}}),
        (sweep, {"bias": "no"}),
        (sweep, {"activation": sm.Activation}),
        (sample_size, {"bias": "yes"}),
        (sweep, {"slurm": {"queue": "a"}}),
        (sample_size, {"power": 1}),
        (sample_size, {"tests": []}),
        (sample_size, {"max_samples": 10**12}),
    ],
)
def test_bad_arguments_are_named(function, options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))}"):
        function(**{"pair": shifted_by(1), "dims": [2]} | options)


@pytest.mark.parametrize("mean", [math.inf, 0.0, -1.0])
def test_a_figure_in_which_nothing_is_resolved(mean):
    rows = [Row(dim, "f2", mean, min(mean, 200), mean)._asdict() for dim in (2, 8)]
    figure = Sweep(rows, frozenset({(2, "f2"), (8, "f2")}), "", "").plot()
    figure.draw_without_rendering()
    low, high = figure.axes[0].get_xlim()
    assert low < 2 < 8 < high


@pytest.mark.slow
def test_a_pair_that_ignores_its_generator_is_refused():
    law = stats.norm()

    def pair(n, dim, rng):
        return rng.normal(size=(n, dim)), law.rvs((n, dim))

    with pytest.raises(ValueError, match="the same y in every repetition at dim = 2"):
        sweep(pair, [2], metrics="f2_ipm", samples=20, repetitions=2, jobs=1)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.slow
def test_sample_size_refuses_a_pair_with_a_seed_of_its_own(side):
    def pair(n, dim, rng):
        samples = [rng.normal(size=(n, dim)), rng.normal(size=(n, dim))]
        samples[side] = np.random.default_rng(0).normal(size=(n, dim))
        return samples

    with pytest.raises(ValueError, match=f"at dim = 2, .*the same {'xy'[side]} twice"):
        sample_size(pair, [2], tests="f2", jobs=1)


@pytest.mark.slow
def test_repeated_draws_are_refused_from_12_distinct_values():
    def cycle(distinct):
        def pair(n, dim, rng):
            return np.arange(n) % distinct, rng.normal(size=n)

        return sweep(pair, [1], metrics="f2_ipm", samples=20, repetitions=2, jobs=1)

    assert cycle(11).rows[0]["mean"] > 0
    with pytest.raises(ValueError, match="the same x in every repetition"):
        cycle(12)


@pytest.mark.slow
def test_sample_size_accepts_a_point_mass():
    def pair(n, dim, rng):
        return np.zeros((n, dim)), rng.normal(size=(n, dim)) + 9

    (row,) = sample_size(pair, [1], tests="f2", draws=20, jobs=1).rows
    assert row["mean"] == 8


@pytest.mark.slow
def test_a_metric_that_falls_is_resolved_and_gets_columns_from_flat_samples():
    def pair(n, dim, rng):
        return rng.normal(size=n), rng.normal(size=n) + 5

    metrics = {"likeness": lambda x, y: -abs(x[:, 0].mean() - y[:, 0].mean())}
    assert not sweep(pair, [1], metrics=metrics, samples=50, jobs=1).unresolved


@pytest.mark.slow
def test_one_repetition_resolves_nothing_and_keeps_its_heights():
    metrics = {"gap": lambda x, y: y.mean() - x.mean()}
    result = sweep(shifted_by(5), [1, 2], metrics=metrics, samples=20, repetitions=1, jobs=1)
    assert result.unresolved == {(1, "gap"), (2, "gap")}
    figure = result.plot()
    assert "cannot tell signal from noise" in figure.get_supxlabel()
    legend = [text.get_text() for text in figure.axes[0].get_legend().get_texts()]
    assert "one draw, not tested" in legend
    assert "within noise" not in legend
    assert list(figure.axes[0].lines[0].get_ydata()) == [r["mean"] for r in result.rows[::2]]


@pytest.mark.slow
def test_one_repetition_refuses_a_pair_with_a_seed_of_its_own():
    def pair(n, dim, rng):
        return rng.normal(size=(n, dim)), np.random.default_rng(0).normal(size=(n, dim))

    with pytest.raises(ValueError, match="the same y twice"):
        sweep(pair, [2], metrics="f2_ipm", samples=20, repetitions=1, jobs=1)


@pytest.mark.slow
@pytest.mark.parametrize("activation", [sm.Activation(), sm.Activation(b=1)], ids=["relu", "abs"])
def test_a_sweep_without_a_bias_meets_the_exact_values_of_a_legendre_pair(activation):
    def pair(n, dim, rng):
        return sm.pairs.LegendrePair(2, dim).sample(n, rng=rng)

    law, metrics = sm.pairs.LegendrePair(2, 3), ["f1_ipm", "f2_ipm"]
    result = sweep(pair, [3], metrics=metrics, activation=activation, bias=False, jobs=1)
    for row in result.rows[::2]:
        exact = getattr(law, row["series"])(activation)
        assert abs(row["mean"] - exact) < 4 * row["standard_error"] < exact / 5
    name = "(α, a, b) = (1, 1, 1)" if activation.b else "ReLU"
    assert f"Features of F1 and F2: {name}, without a bias." in result.plot().get_supxlabel()


@pytest.mark.parametrize(
    ("features", "seen", "caption"),
    [
        ({}, True, "ReLU, with a bias"),
        ({"activation": np.square, "bias": False}, False, "square, without a bias"),
        ({"activation": np.square}, True, "square, with a bias"),
    ],
)
@pytest.mark.slow
def test_sample_size_uses_the_features_that_it_names(features, seen, caption):
    """Even features without a bias cannot tell a law from its mirror image."""

    def pair(n, dim, rng):
        return rng.normal(3, size=n), rng.normal(-3, size=n)

    result = sample_size(pair, [1], tests="f2", max_samples=50, draws=30, jobs=1, **features)
    assert (result.rows[0]["mean"] < math.inf) == seen
    assert f"Features of F2: {caption}." in result.plot().get_supxlabel()


@pytest.mark.slow
def test_a_random_metric_or_test_is_given_a_generator():
    def noise(x, y, rng=None):
        return np.random.default_rng(rng).random()

    def swept():
        metrics = {"given": noise, "chosen": functools.partial(noise, rng=7)}
        rows = sweep(shifted_by(0), [1], metrics=metrics, samples=8, repetitions=2, jobs=1).rows
        return [(row["min"], row["max"]) for row in rows[::2]]

    given, chosen = swept()
    assert given[0] < given[1]
    assert [given, (noise(0, 0, 7),) * 2] == swept() == [given, chosen]
    tests = {"needs it": lambda x, y, *, rng: 0.01 * rng.random()}
    assert sample_size(shifted_by(0), [1], tests=tests, jobs=1).rows[0]["mean"] == 8


@pytest.mark.slow
def test_a_test_must_return_a_p_value_and_have_a_name_that_is_drawn():
    for value in (np.False_, 7.0):
        with pytest.raises(ValueError, match="must return a p-value"):
            sample_size(shifted_by(0), [1], tests={"t": lambda x, y, p=value: p}, jobs=1)
    with pytest.raises(ValueError, match="kept for the noise floors"):
        sample_size(shifted_by(0), [1], tests={"t_baseline": stats.ttest_ind})


def test_an_interval_with_no_upper_end_is_drawn():
    rows = [Row(2, "t", 900.0, 400.0, math.inf)._asdict()]
    (bar,) = Sweep(rows, frozenset(), "rows", "").plot().axes[0].texts
    assert bar.xy == (2, 400)


def test_a_plot_keeps_the_settings_that_a_backend_makes_on_loading(monkeypatch):
    """Without them, a notebook shows no later figure."""
    figure = pyplot.figure

    def first_figure(**options):
        pyplot.rcParams["lines.linewidth"] = 7
        return figure(**options)

    monkeypatch.setattr(pyplot, "figure", first_figure)
    with pyplot.rc_context():
        row = Row(2, "f2_ipm", 1.0, 0.5, 2.0, 0.1, math.nan)._asdict()
        pyplot.close(Sweep([row], frozenset(), "distance", "").plot())
        assert pyplot.rcParams["lines.linewidth"] == 7


@pytest.mark.slow
def test_a_returned_pair_gives_its_bias_and_its_exact_values():
    def watson(n, dim, rng):
        return sm.pairs.ZonalPair(lambda t: 4 * t**2, np.zeros_like, dim, axis=rng.normal(size=dim))

    def varying(n, dim, rng):
        return sm.pairs.GaussianPair(dim, variance=rng.random())

    pair, options = watson(0, 4, np.random.default_rng(0)), {"repetitions": 6, "jobs": 1}
    for bias in (None, True):
        result = sweep(watson, [4], metrics=["f1_ipm", "f2_ipm"], bias=bias, **options)
        for row in result.rows[::2]:
            exact = getattr(pair, row["series"])(bias=bool(bias))
            assert row["exact"] == pytest.approx(exact)
            assert abs(row["mean"] - exact) < 6 * row["standard_error"] < exact / 2
        assert f"ReLU, {'with' if bias else 'without'} a bias" in result._caption
    # Laws that change from call to call have no one exact value.
    assert np.isnan(sweep(varying, [2], metrics="f2_ipm", samples=50, **options).rows[0]["exact"])
    needed = sample_size(watson, [3], tests="f2", draws=10, jobs=1)
    assert "without a bias" in needed._caption
    assert needed.rows[0]["mean"] < 1000
