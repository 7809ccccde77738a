"""`rank`: the order, what decides it, and the shares of copies."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

import sepmetrics as sm
from sepmetrics._rank.copies import Copies
from sepmetrics._rank.criteria import energy_distance


def table(rng, rows=300, shift=0.0):
    return pd.DataFrame(
        {
            "size": rng.normal(shift, 1, rows),
            "weight": np.where(rng.random(rows) < 0.1, np.nan, 100 * rng.normal(size=rows)),
            "depth": rng.exponential(size=rows),
            "colour": rng.choice(["red", "green", "blue"], rows),
        }
    )


def test_a_mixed_table_with_a_model_that_copies(rng):
    real, train = table(rng), table(rng, 400)
    models = {"far": table(rng, 900, 2), "$<copy>": train[:300], "near": table(rng, 300, 1)}
    found = sm.rank(real, models, train=train, rng=0)
    assert found.order == ("$<copy>", "near", "far")
    assert found.pvalues["near", "far"] < 0.01 < 0.9 < found.pvalues["far", "near"]
    assert found.distances["far"] == found.reports["far"].distance
    assert found.intervals["far"][0] < 2 * stats.norm.cdf(1) - 1
    assert_allclose(list(found.copied.values()), [1, 0, 0], atol=0.08)
    lines = str(found).splitlines()
    assert ["copies" in line for line in lines[1:4]] == [True, False, False]
    assert found.reports["far"].findings[0].description in lines[3]
    assert "from at most 300 rows" in found.notes[-1]
    assert "&lt;copy&gt;" in found._repr_html_()
    plain = json.dumps(found.to_dict(), allow_nan=False)
    assert json.dumps(pickle.loads(pickle.dumps(found)).to_dict()) == plain
    found.plot().draw_without_rendering()
    pyplot.close("all")


def test_long_names_that_differ_in_the_middle_stay_apart(rng):
    real, *made = rng.normal(size=(3, 60, 2))
    names = [f"runs/a_long_name_of_an_experiment/seed_{j}/checkpoints/last.pt" for j in (1, 2)]
    found = sm.rank(real, {names[0]: made[0] + 9, names[1]: made[1] + 20}, rng=0)
    figure = found.plot()
    figure.draw_without_rendering()
    ticks = [tick.get_text() for tick in figure.axes[0].get_yticklabels()]
    for name, line, tick in zip(names, str(found).splitlines()[1:3], ticks, strict=True):
        assert name in line
        assert name in tick
        assert name in found.notes[0]
    pyplot.close("all")


def test_images_that_are_all_easy_to_tell(rng):
    real, *made = rng.normal(size=(4, 100, 3, 3))
    found = sm.rank(
        real, {shift: x + shift for shift, x in zip((9, 20, 6), made, strict=True)}, rng=0
    )
    assert (found.order, found.copied) == ((6, 9, 20), None)
    assert found.pvalues[6, 9] < 0.001
    assert "energy distance" in found.notes[0]


def test_rounding_that_decides_is_named(rng):
    real, right, wrong = rng.normal(0, 1.5, (3, 400, 3))
    found = sm.rank(real.round(), {"right": right, "wrong": (wrong + 1).round()}, rng=0)
    assert found.order == ("wrong", "right")
    assert found.notes[-1].endswith("the order would be right, wrong.")


@pytest.mark.slow
def test_rounding_too_fine_to_see_is_not_blamed(rng):
    real, *made = rng.normal(size=(13, 100, 3))
    found = sm.rank(real.round(2), {j: rows + 0.5 for j, rows in enumerate(made)}, rng=0)
    assert not [note for note in found.notes if "Rounding adds" in note]


def test_no_model_is_nearer_than_a_distance_of_zero(rng):
    real, honest = rng.normal(size=(2, 200, 4))
    found = sm.rank(real, {"same": real, "honest": honest}, rng=0)
    assert found.pvalues["same", "honest"] > 0.05


def test_one_wild_entry_does_not_decide_the_order(rng):
    real, *made = rng.normal(size=(4, 100, 2))
    models = {shift: rows + shift for shift, rows in zip((9, 20, 6), made, strict=True)}
    models[9][0, 0] = 1e200
    found = sm.rank(real, models, rng=0)
    assert found.order == (6, 9, 20)
    assert np.isfinite(list(found.pvalues.values())).all()


def test_a_model_with_names_among_arrays(rng):
    real, train, honest = rng.normal(size=(3, 200, 3))
    models = {"frame": pd.DataFrame(honest + 9, columns=list("abc")), "near": honest + 6}
    found = sm.rank(real, models | {"copy": train}, train=train, rng=0)
    assert found.order == ("copy", "near", "frame")
    assert found.copied["copy"] > 0.9


def test_a_vague_share_names_its_model(rng):
    real, train, honest = rng.normal(size=(3, 700, 4))
    five = train[np.arange(700) % 5]
    models = {"five": five + 0.001, "exact": five, "honest": honest}
    found = sm.rank(real, models, train=train, rng=0)
    assert found.notes[0].startswith("Rows of exact copy")
    (note,) = [note for note in found.notes if "uncertain" in note]
    assert "for five" in note
    assert "honest" not in note
    found = sm.rank(real[:50], {"honest": honest[:50]}, train=real[:50], rng=0)
    assert found.notes[0].startswith("The shares of copies are unknown")


def test_the_energy_distance_and_its_error(rng):
    x, y = rng.normal(size=(400, 1)), rng.normal(1, 1, (300, 1))
    assert energy_distance(x, y).value == pytest.approx(
        stats.energy_distance(x[:, 0], y[:, 0]) ** 2, abs=2 * (1 / 400 + 1 / 300)
    )
    found = [energy_distance(*rng.normal([[[0]], [[1]]], 1, (2, 100, 1))) for _ in range(200)]
    errors = [np.sqrt(own.real_terms @ own.real_terms + own.variance) for own in found]
    assert_allclose(np.std([own.value for own in found]), np.mean(errors), rtol=4 / 400**0.5)


@pytest.mark.parametrize("sizes", [(1000, 1000), (300, 1500), (1600, 400)])
@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("repeats", [False, True])
def test_the_share_of_copies(sizes, noise, repeats, rng):
    rows = rng.normal(size=(sum(sizes), 8))
    rows = rng.choice(rows, len(rows)) if repeats else rows
    train, real = np.split(rows, sizes[:1])
    copies, honest = Copies(train, real, rng), rng.normal(size=(1000, 8))
    assert copies.of(honest).share < 0.08
    honest[:400] = rng.choice(train, 400) + rng.normal(0, noise, (400, 8))
    assert abs(copies.of(honest).share - 0.4) < 0.1


def test_seeds_and_progress(rng, capsys):
    real, made = rng.normal(size=(2, 40, 2))
    first = sm.rank(real, {"a": made}, rng=5).to_dict()
    assert capsys.readouterr() == ("", "")
    assert sm.rank(real.tolist(), {"a": made}, rng=5, progress=True).to_dict() == first
    assert capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": [np.ones((30, 2))]}, "^models must map"),
        ({"models": {}}, "^models must map"),
        ({"models": dict.fromkeys([1, "1"], np.ones((30, 2)))}, "^models has 2 names.*'1'"),
        ({"models": {"a": np.ones((30, 3))}}, r"^models\['a'\].*wrong shape"),
        ({"models": {"a": np.ones((5, 2))}}, r"^models\['a'\] has 5 rows"),
        ({"train": np.ones((30, 3))}, "^train.*wrong shape"),
    ],
)
def test_bad_input_is_named(change, message, rng):
    with pytest.raises(ValueError, match=message):
        sm.rank(rng.normal(size=(30, 2)), **{"models": {"a": np.ones((30, 2))}} | change)


def test_a_close_fit_is_no_copy(rng):
    train, real = np.split(rng.normal(size=(1500, 60)), [150])
    fitted = rng.multivariate_normal(train.mean(axis=0), np.cov(train.T), 1000)
    assert Copies(train, real, rng).of(fitted).share < 0.08


def test_copies_among_dense_rows_count_in_full(rng):
    """Half of these are not clearly nearer to their original than to another row."""
    train, real, made = rng.normal(size=(3, 2000, 3))
    made[:1200] = train[:1200] + rng.normal(0, 0.04, (1200, 3))
    found = Copies(train, real, rng).of(made)
    assert abs(found.share - 0.6) < 3 * found.error


@pytest.mark.parametrize(("rows", "shift"), [(100, 2), (500, 0.5)])
def test_a_model_of_training_rows_that_differ_from_real_is_no_copier(rows, shift, rng):
    real, train, honest = rng.normal(size=(3, rows, 2))
    models = {"honest": honest + shift, "copy": train + shift}
    found = sm.rank(real, models, train=train + shift, rng=0)
    assert found.notes[0].startswith("Rows of copy copy")
    assert any("not split at random" in note for note in found.notes)
    assert np.isnan(found.copied["honest"])
    assert found.copied["copy"] == 1
    near = Copies(train + shift, real, rng).of(train + shift + rng.normal(0, 1e-4, train.shape))
    assert near.share > 0.95
