import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from commands import cell_files, folders
from sepmetrics.experiments._cli import main
from sepmetrics.experiments._run.cells import Cell
from sepmetrics.experiments._run.source_hash import current_estimators
from sepmetrics.experiments._run.store import Store

CELL = Cell(experiment="ipm_separation", dim=4, degree=2, samples=400, features=16, base_seed=0)
OPTIONS = ["2", "--dims=4", "--degree=2", "--samples=400", "--features=16", "--repetitions=1"]


@pytest.fixture
def released(tmp_path):
    """A folder in format 1, which every release must open. Never regenerate it."""
    shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "results")
    (file,) = cell_files(tmp_path)
    return file


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "results", current_estimators())
    store.path(CELL).parent.mkdir(parents=True)
    store.write(CELL, {"f1_ipm": 0.25}, 1.0, 1000)
    return store


def test_format_1_opens_whole(released, tmp_path):
    record = json.loads(released.read_text())
    store = Store(tmp_path / "results", {CELL.experiment: record["estimator"]})
    assert store.read(CELL) == record["values"]
    assert CELL.seed == record["seed"]
    assert main(["plot", *folders(tmp_path)]) == 0
    assert (
        f"4,f1_ipm,{record['values']['f1_ipm']:.6g}," in (tmp_path / "out/figure2.csv").read_text()
    )


def test_the_fields_written_are_those_of_the_format(store):
    (fixture,) = Path(__file__).with_name("format_1").glob("*/*.json")
    assert list(json.loads(store.path(CELL).read_text())) == list(json.loads(fixture.read_text()))


@pytest.mark.parametrize(
    "name", ["dim", "degree", "samples", "features", "repetition", "base_seed"]
)
def test_other_parameters_have_another_seed_and_no_values(store, name):
    other = replace(CELL, **{name: 77})
    assert store.read(CELL) == {"f1_ipm": 0.25}
    assert store.read(other) is None
    assert other.seed != CELL.seed


def test_another_estimator_reuses_nothing(store):
    assert Store(store.folder, {CELL.experiment: "0123456789"}).read(CELL) is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda _: b"[]",
        lambda _: b"\xff\x00\x81",
        lambda b: b.replace(b"0.25", b"0.26"),
    ],
)
def test_damage_is_noticed(store, damage, capsys):
    path = store.path(CELL)
    path.write_bytes(damage(path.read_bytes()))
    assert store.finished([CELL]) == {}
    assert f"{path} is damaged" in capsys.readouterr().err
    assert path.exists()


@pytest.mark.parametrize("command", ["reproduce", "plot"])
def test_a_newer_format_is_refused_and_left_alone(store, command, tmp_path, capsys):
    store.path(CELL).write_text(content := '{"format_version": 2}')
    assert main([command, *OPTIONS, *folders(tmp_path)]) == 2
    assert "format version 2" in capsys.readouterr().err
    assert store.path(CELL).read_text() == content


def test_a_newer_request_is_not_overwritten(store, tmp_path):
    request = store.path(CELL).with_name("last-request")
    request.write_text(content := '{"format_version": 2}')
    assert main(["reproduce", *OPTIONS, *folders(tmp_path)]) == 2
    assert request.read_text() == content


def test_a_failed_write_leaves_the_old_file_whole(store, monkeypatch):
    def full_disk(_):
        raise OSError("no space")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=f"could not write {store.path(CELL)}: no space"):
        store.write(CELL, {"f1_ipm": 0.5}, 1.0, 1000)
    assert store.read(CELL) == {"f1_ipm": 0.25}
    assert list(store.path(CELL).parent.iterdir()) == [store.path(CELL)]
