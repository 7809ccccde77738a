"""The hash follows the code that a cell runs, wherever that code lives, and nothing else."""

import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import sepmetrics as sm
from frameworks import require
from sepmetrics.experiments._run.source_hash import current_estimators, defining_file, source_hash
from sepmetrics.experiments._studies.catalogue import BY_NAME

PACKAGE = Path(sm.__file__).parent
pytestmark = pytest.mark.parametrize("name", BY_NAME)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(PACKAGE, tmp_path / "copy")


def study(name):
    return defining_file(BY_NAME[name]).relative_to(PACKAGE)


def changes_hash(copy, name, file, edit=lambda text: text + "EDITED = 1\n"):
    text = file.read_text(encoding="utf-8")
    file.write_text(edit(text), encoding="utf-8")
    edited = source_hash(copy / study(name))
    file.write_text(text, encoding="utf-8")
    return edited != current_estimators()[name]


@pytest.mark.slow
def test_every_file_that_a_cell_runs_is_hashed(name, copy):
    for extra in BY_NAME[name].extras:
        require(extra)
    cell, files = BY_NAME[name].cells("quick", samples=64, features=4, steps=2)[0], set()
    with threadpool_limits(1):
        sys.setprofile(lambda frame, *_: files.add(Path(frame.f_code.co_filename)))
        try:
            BY_NAME[name].measure(cell, np.random.default_rng(0))
        finally:
            sys.setprofile(None)
    own = [copy / file.relative_to(PACKAGE) for file in files if file.is_relative_to(PACKAGE)]
    assert len(own) > 10
    assert [file for file in own if not changes_hash(copy, name, file)] == []


@pytest.mark.slow
def test_drawing_scheduling_and_other_experiments_are_not(name, copy):
    others = [str(study(other)) for other in BY_NAME if other != name]
    for pattern in ("_style.py", "slurm.py", *others):
        assert not changes_hash(copy, name, next(copy.rglob(pattern))), pattern
    # Only the power study runs the tests, whose reports import their own pictures.
    for pattern in ("*two_sample.py", "*colours.py"):
        assert changes_hash(copy, name, next(copy.rglob(pattern))) == (name == "power"), pattern


@pytest.mark.slow
def test_the_c_source_is_hashed_without_its_comments(name, copy):
    source = copy / "_sums/_tile.c"
    edited = changes_hash(copy, name, source, lambda text: text.replace("CHUNK 96", "CHUNK 48"))
    # The losses do not use the tile.
    assert edited == (name != "training")
    assert not changes_hash(copy, name, source, lambda text: text + "/* A comment. */")


@pytest.mark.slow
def test_comments_and_docstrings_are_not(name, copy):
    def reworded(text):
        return "# A comment.\n" + re.sub(r'"""(?=\w)', '"""Reworded. ', text)

    assert not changes_hash(copy, name, next(copy.rglob("*validation.py")), reworded)
