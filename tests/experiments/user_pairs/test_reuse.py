"""When the cells of a user's own pair are reused, and when they are computed again."""

import dataclasses
import functools
import os
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from commands import stamps
from frameworks import require
from sepmetrics.experiments import sample_size, sweep
from sepmetrics.experiments._user_pairs.snapshot import Snapshot


def fingerprint(code):
    return Snapshot(code).version


def defined(source, **names):
    """As in a notebook cell."""
    names |= {"__name__": "__main__", "np": np, "functools": functools, "dataclasses": dataclasses}
    exec(source, names)
    return names["pair"]


@pytest.mark.parametrize(
    "source",
    [
        "def pair(n): return n * VALUE",
        "K = VALUE\ndef pair(n): return [K * i for i in n]",
        "def pair(n, k=VALUE): return n * k",
        "def pair(n, *, k=VALUE): return n * k",
        "def inner(): return VALUE\ndef pair(n): return pair(inner())",
        "pair = (lambda k: lambda n: n * k)(np.full(5000, 1.0) + VALUE * (np.arange(5000) == 77))",
        "pair = functools.partial(np.add, {'a': [VALUE]})",
        "@functools.cache\ndef inner(): return VALUE\ndef pair(n): return inner()",
        "class P:\n    def __call__(self): return self.k\npair = P()\npair.k = VALUE",
        "class P:\n @staticmethod\n def k(): return VALUE\n def f(self): ...\npair = P().f",
        "@dataclasses.dataclass(slots=True)\nclass P:\n k: int\np = P(VALUE)\npair = lambda: p",
        "@dataclasses.dataclass\nclass P:\n f: object = lambda: VALUE\npair = P()",
        "import scipy.stats\nlaw = scipy.stats.t(VALUE)\ndef pair(n): return law.rvs(n)",
        "import sepmetrics\npair = sepmetrics.pairs.GaussianPair(VALUE).sample",
        "mine.k = VALUE\ndef pair(n): return n * mine.k",
        "mine.k = VALUE\ndef pair(n, module=mine): return n * module.k",
        "mine.sub = type(mine)('mine.sub')\nmine.sub.k = VALUE\ndef pair(): return mine.sub.k",
        "def pair(): return pair.k\npair.k = VALUE",
        "def f(kVALUE): ...\ndef pair(**options): return f(**options)",
        "import collections\npair = collections.defaultdict(lambda: VALUE)",
        "import collections\npair = collections.deque([lambda: VALUE])",
        "import typing\nclass P(typing.NamedTuple):\n def f(self): return VALUE\npair = P()",
        "class P:\n @functools.cached_property\n def k(self): return VALUE\npair = P()",
        "class P(dict):\n def __call__(self): return VALUE\npair = P()",
        "class A: __slots__ = 'k',\nclass P(A): __slots__ = ()\npair = P()\npair.k = VALUE",
        "class P: ...\npair = functools.update_wrapper(P(), len)\npair.k = VALUE",
        "a = np.ma.array([1, 2, 3, 4], mask=np.arange(1, 5) == VALUE)\npair = lambda: a",
        "import types\nm = types.MappingProxyType({'k': VALUE})\npair = lambda: m",
        "values = {'k': VALUE}.values()\npair = lambda: values",
        "def pair(n): return n in {'a', 'b', VALUE}",
        "import enum\nclass K(enum.Enum): A = VALUE\npair = lambda: K.A",
        "mine.other = type(mine)('other')\nmine.other.back, mine.k = mine, VALUE\npair = mine",
    ],
)
def test_a_changed_value_changes_the_digest_and_a_comment_does_not(source):
    def digest(value, prefix=""):
        text = prefix + source.replace("VALUE", value)
        return fingerprint(defined(text, mine=types.ModuleType("mine")))

    assert digest("3") == digest("3", "# A comment.\n\nunused = 1\n") != digest("4")


def test_the_digest_of_a_scipy_law_ignores_the_global_generator():
    law = stats.t(3)
    before = fingerprint(law)
    law.rvs()
    assert fingerprint(law) == before


def test_the_digest_of_tensors_and_of_a_formula():
    torch, sympy = require("torch"), require("sympy")
    t = sympy.Symbol("t")
    for make in (
        lambda k: torch.full((3,), k, dtype=torch.bfloat16),
        lambda k: torch.nn.ParameterList([torch.full((3,), k)]),
        lambda k: sympy.lambdify(t, k * sympy.sin(t)),
    ):
        # All are kept, so that no two have one address.
        first, same, other = map(make, (3.0, 3.0, 4.0))
        assert fingerprint(first) == fingerprint(same) != fingerprint(other)


def test_a_set_that_holds_its_owner_errs_towards_a_new_digest():
    source = "class P: ...\npair = P()\npair.k, pair.all = VALUE, {pair}"
    assert len({fingerprint(defined(source.replace("VALUE", k))) for k in "34"}) == 2


def test_a_cached_function_reaches_the_worker():
    source = "@functools.cache\ndef pair(n): return n and n + pair(n - 1)"
    assert Snapshot(defined(source)).load()(4) == 10


def gap(x, y):
    return y.mean() - x.mean()


def swept(pair, path, dims=(1,), metric=gap):
    options = {"samples": 500, "repetitions": 1, "results": path / "results", "jobs": 1}
    return round(sweep(pair, dims, metrics={"gap": metric}, **options).rows[-2]["mean"])


@pytest.mark.slow
def test_a_file_that_changes_in_one_dimension(tmp_path):
    def pair(n, dim, rng):
        x, y = rng.normal(size=(2, n, dim))
        return x, y + np.loadtxt(tmp_path / f"{dim}.txt")

    for dim in (1, 2):
        (tmp_path / f"{dim}.txt").write_text("3")
    assert swept(pair, tmp_path, [1, 2]) == 3
    kept = stamps(tmp_path)
    (tmp_path / "2.txt").write_text("7")
    assert swept(pair, tmp_path, [1, 2]) == 7
    assert kept < stamps(tmp_path)
    assert len(stamps(tmp_path)) == 3


@pytest.mark.slow
def test_a_variable_that_a_metric_or_a_test_reads(tmp_path, monkeypatch):
    def pair(n, dim, rng):
        return rng.normal(size=(2, n, dim))

    def read(x, y):
        return float(os.environ["OWN_VALUE"])

    for value, rows in ((0, 8), (1, np.inf)):
        monkeypatch.setenv("OWN_VALUE", str(value))
        assert swept(pair, tmp_path, metric=read) == value
        found = sample_size(pair, [1], tests={"t": read}, results=tmp_path / "results", jobs=1)
        assert found.rows[0]["mean"] == rows


@pytest.mark.slow
def test_a_module_that_the_pair_imports_even_if_the_trial_draws_the_same(tmp_path, monkeypatch):
    def pair(n, dim, rng):
        import lazily

        x, y = rng.normal(size=(2, n, dim))
        return x, y + lazily.SHIFT * (n > 5000)

    monkeypatch.syspath_prepend(tmp_path)
    for shift in (1, 22):
        (tmp_path / "lazily.py").write_text(f"SHIFT = {shift}")
        options = {"samples": 3000, "repetitions": 1, "results": tmp_path / "results", "jobs": 1}
        assert round(sweep(pair, [1], metrics={"gap": gap}, **options).rows[0]["mean"]) == shift


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "cells"), [(sys.exit, 1), (os._exit, 2)])
def test_code_that_needs_its_full_size_resumes_unless_the_trial_dies(ending, cells, tmp_path):
    def pair(n, dim, rng):
        return rng.normal(size=(2, n, dim))

    def metric(x, y):
        return 1 if len(x) == 500 else ending(1)

    assert [swept(pair, tmp_path, metric=metric) for _ in range(2)] == [1, 1]
    assert len(stamps(tmp_path)) == cells


PROGRAM = """
import dataclasses, typing
import numpy as np
from numpy import linspace
from scipy import stats
from sepmetrics.experiments import sample_size, sweep
import helper

@dataclasses.dataclass
class Law(typing.Generic[typing.TypeVar("T")]):
    names: frozenset = frozenset("abcdefgh")

LAW, OWN, SHIFT = stats.t(3), Law(), {shift}

def pair(n, dim, rng):
    x = LAW.rvs((n, dim), random_state=rng) * linspace(1, 2, dim)
    return x, helper.noise((n, dim)) + np.asarray(SHIFT) + len(OWN.names & {{"a", "b", "z"}})

for _ in range(2):
    sweep(pair, [2], metrics="f2_ipm", samples=20, repetitions=2, results="results", jobs=1)
sample_size(pair, [2], tests="f2", max_samples=20, draws=2, results="results", jobs=1)
"""


def check_resumes(path, shift, *folders):
    (path / "helper.py").write_text("import numpy as np\ndef noise(s): return np.random.random(s)")
    (path / "program.py").write_text(PROGRAM.format(shift=shift))
    found = []
    for seed in "12":
        places = [*map(str, folders), *filter(None, [os.environ.get("PYTHONPATH")])]
        variables = os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(places)}
        subprocess.run([sys.executable, "program.py"], cwd=path, env=variables, check=True)
        found.append(stamps(path))
    assert found[0] == found[1]
    assert len(found[0]) == 3


@pytest.mark.slow
def test_a_new_process_resumes_with_numpy_on_the_pythonpath(tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (elsewhere / folder.name).symlink_to(folder)
    check_resumes(tmp_path, "0.5", elsewhere)


@pytest.mark.slow
def test_a_new_process_resumes_with_tensors(tmp_path):
    require("torch")
    check_resumes(tmp_path, "__import__('torch').ones(2)")


@pytest.mark.parametrize(
    ("folder", "record", "installed"),
    [
        (".local/lib/python3/site-packages", "", True),
        ("target", "library/__init__.py,,", True),
        ("clone", "__editable__.library.pth,,", False),
    ],
)
def test_a_library_is_known_wherever_it_lies(folder, record, installed, tmp_path, monkeypatch):
    """It holds a lock, so it can be sent only by name."""
    (info := tmp_path / folder / "library-1.0.dist-info").mkdir(parents=True)
    (info / "RECORD").write_text(record)
    library = types.ModuleType("library")
    library.__file__ = str(tmp_path / folder / "library/__init__.py")
    exec("import threading\nlock = threading.Lock()\ndef draw(): return lock", vars(library))
    monkeypatch.setitem(sys.modules, "library", library)
    if installed:
        assert Snapshot([library, library.draw]).load() == [library, library.draw]
    else:
        with pytest.raises(ValueError, match="could not be sent"):
            Snapshot(library.draw)
