"""Whatever a released version could run or had stored keeps working. See tests/released."""

import csv
import inspect
import itertools
import json
import operator
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import sepmetrics as sm
from commands import folders
from released import program as first
from released.second import program as second
from released.third import program as third
from sepmetrics.experiments._arguments import build_parser
from sepmetrics.experiments._cli import main
from sepmetrics.experiments._run.cells import Cell
from sepmetrics.experiments._run.store import Store

RELEASES = {"67ad1f5": first, "0697176": second, "3f87b33": third}
each_release = pytest.mark.parametrize("program", RELEASES.values(), ids=RELEASES)
# A released default that gave wrong results, and the one that took its place.
MENDED_DEFAULTS = {("compare", "ordered", "False"): "None"}


def beside(program, name):
    return Path(program.__file__).with_name(name)


def recorded(program, name):
    return json.loads(beside(program, f"{name}.json").read_text())


@pytest.mark.parametrize(
    "program", [first, second, pytest.param(third, marks=pytest.mark.slow)], ids=RELEASES
)
def test_the_program_gives_the_same_results(program):
    results = program.results()
    for name, expected in recorded(program, "results").items():
        assert_allclose(results[name], expected, rtol=1e-9, atol=1e-14, err_msg=name)


@each_release
def test_arguments_keep_their_names_order_and_defaults(program):
    for name, released in recorded(program, "signatures").items():
        now = first.signature(operator.attrgetter(name)(sm))
        mended = [[*old[:2], MENDED_DEFAULTS.get((name, old[0], old[2]))] for old in released]
        now = [released[mended.index(new)] if new in mended else new for new in now]
        # An argument that had to be given may gain a default.
        needed = {old[0]: old for old in released if old[2] == repr(inspect.Parameter.empty)}
        now = [[*new[:2], needed.get(new[0], new)[2]] for new in now]
        assert [parameter for parameter in now if parameter in released] == released, name
        assert all(new[1] == "KEYWORD_ONLY" for new in now if new not in released), name


@each_release
def test_pickles_load_whole(program):
    kept = pickle.loads(beside(program, "objects.pickle").read_bytes())
    for name, values in program.read(kept).items():
        assert_allclose(values, recorded(program, "results")[name], rtol=1e-9, err_msg=name)
    objects = [item for item in kept.values() if not isinstance(item, list)]
    assert all(repr(item).startswith(type(item).__name__) for item in objects)


@each_release
def test_what_was_opened_pickles_again_with_no_private_name(program):
    content = pickle.dumps(pickle.loads(beside(program, "objects.pickle").read_bytes()))
    assert not re.findall(rb"sepmetrics(?:\.\w+)*\._\w+", content)
    for name, values in program.read(pickle.loads(content)).items():
        assert_allclose(values, recorded(program, "results")[name], rtol=1e-9, err_msg=name)


@each_release
def test_pickles_load_before_any_import(program):
    code = "import pickle, sys; print(len(pickle.load(sys.stdin.buffer)))"
    content = beside(program, "objects.pickle").read_bytes()
    assert int(subprocess.check_output([sys.executable, "-c", code], input=content)) == 11


@pytest.mark.parametrize(
    ("release", "figure"), [*itertools.product(RELEASES, "234"), ("0697176", "training")]
)
@pytest.mark.slow
def test_stored_cells_plot_with_the_same_numbers(release, figure, tmp_path):
    def table(folder):
        name = f"figure{figure}.csv" if figure.isdigit() else f"{figure}.csv"
        header, *rows = csv.reader((folder / name).read_text().splitlines())
        return header, [row[:2] for row in rows], [[float(v or "nan") for v in r[2:]] for r in rows]

    shutil.copytree(beside(RELEASES[release], "cells"), tmp_path / "results")
    assert main(["plot", figure, *folders(tmp_path)]) == 0
    now, released = table(tmp_path / "out"), table(beside(RELEASES[release], "csv"))
    assert now[:2] == released[:2]
    # A CSV holds six digits.
    assert_allclose(now[2], released[2], rtol=5e-6)


@pytest.mark.slow
def test_cells_of_a_users_pair_are_read_and_kept(tmp_path):
    shutil.copytree(beside(third, "cells"), tmp_path, dirs_exist_ok=True)
    files = [*tmp_path.glob("sweep/*.json"), *tmp_path.glob("sample_size/*.json")]
    records = {file: json.loads(file.read_text()) for file in files}
    third.experiments(tmp_path)
    assert len(records) == 9
    for file, record in records.items():
        cell = Cell.from_parameters(record["parameters"])
        store = Store(tmp_path, {cell.experiment: record["estimator"]})
        assert (store.path(cell), cell.seed) == (file, record["seed"])
        assert store.read(cell) == record["values"]


@pytest.mark.parametrize(
    "line",
    [
        "reproduce 1 separation --out a --results b --jobs 2 --preset quick --seed 1",
        "reproduce --slurm --partition a --account b --time 1-00:00:00 --mem 4G --no-wait",
        "status 2 --dims 3 4 --degree 2 --samples 1e5 --features 9 --repetitions 2",
        "plot 3 4 --out a --preset paper",
        "reproduce training --steps 5 --activation 1 1 -0.2 --memory 4G --slurm",
    ],
)
def test_flags_are_still_understood(line):
    assert build_parser().parse_args(line.split()).command == line.split()[0]


def test_a_pickled_method_of_a_class_that_moved_opens():
    content = b"\x80\x04csepmetrics._inference.reporting.report\nReport.to_dict\n."
    assert pickle.loads(content) is sm.Report.to_dict
