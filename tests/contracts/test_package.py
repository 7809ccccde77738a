"""The package as a whole: its imports, its signatures and its manual."""

import inspect
import operator
import os
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import sepmetrics as sm
from frameworks import require
from public_calls import public_functions
from sepmetrics import experiments

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TEXTS = {name: path.read_text(encoding="utf-8") for name, path in PAGES.items()}
EXAMPLES = [code for text in TEXTS.values() for code in re.findall(r"```python\n([^`]*)```", text)]
FUNCTIONS = public_functions() | {f"losses.{n}": getattr(sm.losses, n) for n in sm.losses.__all__}
PUBLIC = {
    f"{package.__name__}.{name}": value
    for package in (sm, sm.bounds, sm.losses, sm.pairs, sm.plotting, sm.sphere, experiments)
    for name in package.__all__
    if callable(value := getattr(package, name))
}


def test_importing_loads_no_plotting_and_no_extra():
    heavy = {"matplotlib", "ot", "submitit", "pandas", "polars", "pyarrow", "torch", "jax"}
    heavy |= {"sklearn", "scipy.stats", "scipy.optimize", "scipy.spatial", "joblib", "tqdm"}
    heavy |= {"sepmetrics._compare", "sepmetrics._check_fit"}
    code = f"import sys, sepmetrics; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_has_an_example_and_is_in_the_manual(name):
    function = FUNCTIONS[name]
    assert ">>>" in function.__doc__
    listed = ", ".join(re.findall(r"^ +([\w, ]+): ", function.__doc__, re.M)).split(", ")
    assert set(inspect.signature(function).parameters) <= {"self", *listed}
    assert name.rpartition(".")[2] in TEXTS["api.md"] + TEXTS["paper.md"]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_signature_reads_as_in_the_source(name):
    """An alias such as `ArrayLike` would otherwise be spelled out."""
    value = PUBLIC[name]
    methods = vars(value).items() if isinstance(value, type) else ()
    for function in (value, *(m for n, m in methods if inspect.isfunction(m) and n[0] != "_")):
        parameters = inspect.signature(function).parameters.values()
        assert all(p.annotation is p.empty or isinstance(p.annotation, str) for p in parameters)


@pytest.mark.parametrize("name", [name for name in PUBLIC if isinstance(PUBLIC[name], type)])
def test_the_types_of_a_public_class_resolve(name):
    assert set(typing.get_type_hints(PUBLIC[name])) == set(PUBLIC[name].__dataclass_fields__)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_pickles_by_its_public_module(name):
    assert f"{PUBLIC[name].__module__}.{PUBLIC[name].__name__}" == name


@pytest.mark.parametrize("name", [name for name in sm.__all__ if name in public_functions()])
def test_data_is_positional_and_options_are_not(name):
    parameters = list(inspect.signature(getattr(sm, name)).parameters.values())
    assert [p.name for p in parameters[:2]] in (["x", "y"], ["x", "score"], ["real", "models"])
    assert all(p.kind is p.KEYWORD_ONLY for p in parameters[2:])


@pytest.mark.parametrize(
    "code",
    [
        # A sweep is a whole run, in processes of its own.
        pytest.param(
            code,
            id=str(number),
            marks=[pytest.mark.slow] * ("sweep(" in code or "sample_size(" in code),
        )
        for number, code in enumerate(EXAMPLES)
    ],
)
def test_an_example_prints_what_its_comments_say(code, capsys, tmp_path, monkeypatch):
    for framework in re.findall(r"^import (torch|jax|emcee|numpyro|arviz|cmdstanpy)\b", code, re.M):
        require(framework)
    if "cmdstanpy" in code and "CMDSTAN" not in os.environ:
        pytest.skip("set CMDSTAN to the folder of a CmdStan installation")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(
        r"^(?:print.*  #|# >) (.*)", code, re.M
    )


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", TEXTS[page])
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []


def test_the_map_of_the_paper_names_real_functions_and_tests():
    assert all(
        map(callable, operator.attrgetter(*re.findall(r"`sm\.([\w.]+)`", TEXTS["paper.md"]))(sm))
    )
    for file, test in re.findall(r"`(\S+)::(\w+)`", TEXTS["paper.md"]):
        assert f"def {test}(" in (ROOT / "tests" / file).read_text(encoding="utf-8")
