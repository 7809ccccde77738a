"""The layers and the three seams of docs/architecture.md."""

import ast
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sepmetrics as sm
from sepmetrics._core.activations import RELU
from sepmetrics._core.samples import as_two_samples
from sepmetrics._resampling import nulls
from sepmetrics._sums.kernels import gram_tiles
from sepmetrics.experiments._run.source_hash import imported_files
from sepmetrics.metrics._statistics import f2, means, sliced
from sepmetrics.metrics.stein import as_stein_field

PACKAGE = Path(sm.__file__).parent
LAYERS = ["_core", "sphere", "_drawing", "_formulas", "_sums", "_search", "_resampling", "metrics"]
LAYERS += ["pairs", "bounds.py", "losses", "_reports", "plotting", "_check_fit", "_compare"]
LAYERS += ["_rank", "_migrations.py", "__init__.py", "experiments", "__main__.py"]
TREES = {file: ast.parse(file.read_bytes()) for file in PACKAGE.rglob("*.py")}


def name(file):
    return file.relative_to(PACKAGE).as_posix()


def imports(prefix):
    """(importer, imported) for the files under a prefix."""
    found = [
        (name(file), name(target))
        for file, tree in TREES.items()
        if name(file).startswith(prefix)
        for target in imported_files(file, tree)
    ]
    assert found
    return found


def test_imports_run_down_the_layers():
    def layer(file):
        return LAYERS.index(file.partition("/")[0])

    assert [pair for pair in imports("") if layer(pair[0]) < layer(pair[1])] == []


def test_the_two_reports_share_their_parts_and_not_each_other():
    assert not [pair for pair in imports("_compare") if pair[1].startswith("_check_fit")]


def test_only_the_reading_of_compare_touches_the_users_containers():
    readers = ("_core/tables.py", "_core/arrays.py", "_core/labelled_axes.py")
    files = {source for source, target in imports("_compare") if target in readers}
    # These two check the shapes before the reading, and what the user's features return.
    others = {"_compare/limits.py", "_compare/user_features.py"}
    assert {file for file in files if not file.startswith("_compare/reading/")} == others


def test_only_the_figures_and_the_package_itself_use_the_migrations():
    users = {source for source, target in imports("") if target == "_migrations.py"}
    assert users == {"__init__.py", "experiments/_figures/__init__.py"}


def test_the_package_imports_itself_only_relatively():
    statements = (
        n for t in TREES.values() for n in ast.walk(t) if isinstance(n, ast.Import | ast.ImportFrom)
    )
    assert [line for line in map(ast.unparse, statements) if " sepmetrics" in line] == []


def test_exact_values_use_no_estimator():
    allowed = ("_core", "sphere", "pairs")
    assert [pair for pair in imports("pairs") if not pair[1].startswith(allowed)] == []


def test_one_file_of_the_losses_tells_the_frameworks_apart():
    def names_one(tree):
        imported = (n.name for n in ast.walk(tree) if isinstance(n, ast.alias))
        return any(word.partition(".")[0] in ("torch", "jax") for word in imported)

    files = [file for file in PACKAGE.glob("losses/*.py") if names_one(TREES[file])]
    assert sorted(file.name for file in files) == [
        "_frameworks.py",
        "_jax_sort.py",
        "_torch_sort.py",
    ]
    users = [source for source, target in imports("losses") if target.endswith("_sort.py")]
    assert users == ["losses/_frameworks.py"] * 2


def test_a_formula_neither_tiles_nor_draws():
    assert not [pair for pair in imports("_formulas") if pair[1] == "_core/threads.py"]
    for file in PACKAGE.glob("_formulas/*.py"):
        assert not [word for word in ("rng", "out=", "TILE") if word in ast.unparse(TREES[file])]


def test_statistics_and_nulls_know_nothing_of_each_other():
    assert all(target.startswith("_core") for _, target in imports("_resampling/nulls.py"))
    for prefix in ("metrics/_statistics", "_resampling/battery", "_compare/families"):
        assert not [pair for pair in imports(prefix) if "nulls" in pair[1]]


def test_no_file_lies_more_than_two_folders_deep():
    assert max(name(file).count("/") for file in TREES) == 2


def test_no_folder_outgrows_one_job():
    assert max(Counter(file.parent for file in TREES).values()) <= 16


def test_a_statistic_treats_every_column_alike(rng):
    samples, terms = as_two_samples(rng.normal(size=(9, 2)), rng.random((7, 2))), rng.random(16)
    field = as_stein_field(samples.pooled(), np.cos, None, "euclidean", RELU, True)
    labels, order = nulls.sample_labels(9, 7, False, 5, rng), np.roll(np.arange(6), 2)
    for statistic in (
        partial(means.mean_gap, terms),
        partial(means.signed_mean, terms),
        partial(means.studentised_mean, terms),
        partial(f2.kernel_gap_squares, samples, gram_tiles(*[samples.pooled()] * 2, RELU, True)),
        partial(f2.feature_gaps, samples, RELU, rng.normal(size=(4, 3))),
        partial(sliced.sliced_distances, samples, np.eye(2)),
        lambda signs: f2.stein_squares(field.kernel_tiles(), signs)[0],
    ):
        assert_allclose(statistic(labels[:, order]), statistic(labels)[order])


@pytest.mark.parametrize(("paired", "arrangements"), [(False, 20), (True, 8)])
def test_a_null_draws_its_arrangements_evenly(paired, arrangements, rng):
    labels = nulls.sample_labels(3, 3, paired, 20_000, rng)
    counts = np.unique(labels, axis=1, return_counts=True)[1]
    assert labels[:, 0].tolist() == [1, 1, 1, 0, 0, 0]
    assert_allclose(
        counts, np.full(arrangements, 20_000 / arrangements), atol=4.5 * counts[0] ** 0.5
    )
