"""Whatever a released version could run or had stored keeps working. See released/program.py."""

import csv
import json
import operator
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import sepmetrics as sm
from commands import folders
from released import program
from sepmetrics.experiments._arguments import build_parser
from sepmetrics.experiments._cli import main

FOLDER = Path(__file__).with_name("released")
RESULTS, SIGNATURES = (
    json.loads((FOLDER / f"{name}.json").read_text()) for name in ("results", "signatures")
)


def test_the_program_gives_the_same_results():
    results = program.results()
    for name, expected in RESULTS.items():
        assert_allclose(results[name], expected, rtol=1e-9, atol=1e-14, err_msg=name)


@pytest.mark.parametrize("name", SIGNATURES)
def test_arguments_keep_their_names_order_and_defaults(name):
    now, released = program.signature(operator.attrgetter(name)(sm)), SIGNATURES[name]
    assert [parameter for parameter in now if parameter in released] == released
    assert all(new[1] == "KEYWORD_ONLY" for new in now if new not in released)


def test_pickles_load_whole():
    kept = pickle.loads((FOLDER / "objects.pickle").read_bytes())
    for name, values in program.read(kept).items():
        assert_allclose(values, RESULTS[name], rtol=1e-9, err_msg=name)
    assert all(repr(item).startswith(type(item).__name__) for item in kept.values())


def test_pickles_load_before_any_import():
    code = "import pickle, sys; print(len(pickle.load(sys.stdin.buffer)))"
    content = (FOLDER / "objects.pickle").read_bytes()
    assert int(subprocess.check_output([sys.executable, "-c", code], input=content)) == 11


@pytest.mark.parametrize("figure", "234")
def test_stored_cells_plot_with_the_same_numbers(figure, tmp_path):
    def table(folder):
        header, *rows = csv.reader((folder / f"figure{figure}.csv").read_text().splitlines())
        return header, [row[:2] for row in rows], [[float(v or "nan") for v in r[2:]] for r in rows]

    shutil.copytree(FOLDER / "cells", tmp_path / "results")
    assert main(["plot", figure, *folders(tmp_path)]) == 0
    now, released = table(tmp_path / "out"), table(FOLDER / "csv")
    assert now[:2] == released[:2]
    # A CSV holds six digits.
    assert_allclose(now[2], released[2], rtol=5e-6)


@pytest.mark.parametrize(
    "line",
    [
        "reproduce 1 separation --out a --results b --jobs 2 --preset quick --seed 1",
        "reproduce --slurm --partition a --account b --time 1-00:00:00 --mem 4G --no-wait",
        "status 2 --dims 3 4 --degree 2 --samples 1e5 --features 9 --repetitions 2",
        "plot 3 4 --out a --preset paper",
    ],
)
def test_flags_are_still_understood(line):
    assert build_parser().parse_args(line.split()).command == line.split()[0]
