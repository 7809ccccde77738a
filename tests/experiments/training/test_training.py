"""The training experiment. Whatever trains needs PyTorch; its judges and its drawing do not."""

import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm

import sepmetrics as sm
from commands import cell_files, finish, folders, start, stored_values
from frameworks import require
from oracles import sphere_rule, unit
from sepmetrics.experiments._cli import main
from sepmetrics.experiments._figures import render
from sepmetrics.experiments._run.source_hash import current_estimators
from sepmetrics.experiments._run.store import Store
from sepmetrics.experiments._training.digits import scores
from sepmetrics.experiments._training.energy_model import model_score, score_error
from sepmetrics.experiments._training.generator import generator_error, starting_error
from sepmetrics.experiments._training.study import TRAINING


def test_the_generators_error_is_that_of_the_covariances_roots(rng):
    pair, matrix = sm.pairs.GaussianPair(4, axis=rng.normal(size=4)), rng.normal(size=(4, 4))
    target = sqrtm(np.eye(4) - 0.9 * np.outer(pair.axis, pair.axis))
    expected = np.abs(np.linalg.eigvalsh(sqrtm(matrix.T @ matrix) - target)).max()
    assert_allclose(generator_error(matrix, pair), expected)
    assert_allclose(generator_error(np.eye(4), pair), starting_error(pair))
    assert generator_error(np.linalg.qr(matrix)[0] @ target, pair) < 1e-12


@pytest.mark.parametrize("degree", [1, 2, 3, 5])
def test_the_energy_models_score_and_its_error(degree, rng):
    pair, parameters = sm.pairs.SteinPair(degree, 4, gamma=2), rng.normal(size=(3, 5))
    x, weights = sphere_rule(4, degree + 2)
    score = model_score(parameters, x, degree)
    score -= (score * x).sum(axis=1, keepdims=True) * x
    terms = [
        row[-1] * sm.sphere.legendre_harmonic_gradient(degree, x, axis=unit(row[:-1]))
        for row in parameters
    ]
    assert_allclose(score, sum(terms), atol=1e-10)
    error, size = (weights @ (s**2).sum(axis=1) for s in (score - pair.score(x), pair.score(x)))
    assert_allclose(score_error(parameters, pair, pair.axis), np.sqrt(error / size))


def test_every_loss_trains():
    require("torch")
    (cell,) = TRAINING.cells(dims=[3], samples=128, features=16, steps=100, repetitions=1)
    values = TRAINING.measure(cell, np.random.default_rng(cell.seed))
    rows = TRAINING.summarise(cell, {name: np.array([v]) for name, v in values.items()})
    errors = {row.series: row.mean for row in rows}
    for loss in ("f1_ipm", "max_sliced", "f2_ipm", "sliced", "mmd", "combined"):
        assert errors[loss] < errors["generator_start"] / 2
    assert max(errors["f1_stein"], errors["f2_stein"]) < errors["energy_start"] / 2


def test_the_scores_of_generated_rows(rng):
    held = rng.normal(size=(60, 3))
    assert scores(held[::-1] + 0.1, held)["w2"] == pytest.approx(0.03**0.5)
    few = scores(np.repeat(held[:6], 10, axis=0), held)
    assert (few["precision"], few["recall"]) == (1, 0.1)


def test_training_on_the_digits_and_its_picture(tmp_path):
    require("torch")
    cell = TRAINING.cells("quick", samples=128, steps=40)[-1]
    values = TRAINING.measure(cell, np.random.default_rng(cell.seed))
    assert values["digits_data_w2"] < values["digits_combined_w2"] < 2.2
    with (
        render("training", [cell], {cell: values}, None, tmp_path)
        .with_suffix(".csv")
        .open() as file
    ):
        assert len(list(csv.DictReader(file))) == 7 * 3


# JAX, if an earlier test loaded it, warns of any fork; this one goes straight on to exec.
@pytest.mark.filterwarnings("ignore:os.fork:RuntimeWarning")
def test_the_command_gives_the_same_cells_on_any_number_of_cores(tmp_path):
    require("torch")
    small = ["training", "--dims", "3", "40", "--steps", "3", "--preset", "quick"]
    for jobs in "12":
        finish(start(tmp_path / jobs, *small, "--repetitions", "1", "--jobs", jobs))
    assert stored_values(tmp_path / "1") == stored_values(tmp_path / "2")
    record = json.loads(cell_files(tmp_path / "1")[0].read_text())
    assert (record["parameters"]["steps"], "torch" in record["versions"]) == (3, True)
    assert (tmp_path / "1/out/training.png").exists()


@pytest.fixture
def without_torch(monkeypatch):
    monkeypatch.setattr("sepmetrics.experiments._cli.find_spec", lambda name: None)


@pytest.mark.usefixtures("without_torch")
def test_without_pytorch_the_command_names_the_extra(tmp_path, capsys):
    assert main(["reproduce", "training", *folders(tmp_path)]) == 2
    assert ".[torch]" in capsys.readouterr().err
    assert main(["status", "--results", str(tmp_path / "results")]) == 0
    assert "training" not in capsys.readouterr().out


@pytest.mark.parametrize("dim", [3, 100])
@pytest.mark.usefixtures("without_torch")
def test_stored_cells_are_drawn_at_the_rate_with_the_lowest_mean(dim, tmp_path):
    store = Store(tmp_path / "results", current_estimators())
    cells = TRAINING.cells(dims=[dim], repetitions=2)
    (store.folder / "training").mkdir(parents=True)
    store.remember_request(cells)
    losses = ["f1_ipm", "max_sliced", "f2_ipm", "sliced"] + ["f1_stein", "f2_stein"] * (dim == 3)
    # The best single run is at the other rate.
    for cell, errors in zip(cells, ({0.1: 0.1, 0.2: 0.2}, {0.1: 0.9, 0.2: 0.4}), strict=True):
        store.write(cell, {f"{s}@{rate}": e for s in losses for rate, e in errors.items()}, 1, 1)
    assert main(["plot", *folders(tmp_path)]) == 0
    rows = csv.DictReader((tmp_path / "out/training.csv").read_text().splitlines())
    best = [(row["mean"], row["min"], row["max"]) for row in rows if row["series"] in losses]
    assert best == [("0.3", "0.2", "0.4")] * len(losses)


@pytest.mark.parametrize(
    "flags",
    ["--activation 0 1 0", "--degree 4", "--degree 21", "--dims 5000", "--samples 1e6"],
)
def test_work_that_cannot_train_is_refused(flags, tmp_path, capsys):
    assert main(["reproduce", "training", *flags.split(), *folders(tmp_path)]) == 2
    assert flags.split()[0] in capsys.readouterr().err
