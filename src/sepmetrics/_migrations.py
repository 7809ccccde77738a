"""How the pickles and the cells of earlier releases open.

Up to version 0.2, a pickle named the private file of each class and function. A stand-in for that
file gives today's public object of the same name, and fills in the fields that it has gained.
An earlier cell gets today's names. It may lack a series, and the figures draw those that it has.
"""

import importlib
import math
import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import numpy as np

from ._reports import views
from ._reports.report import Distance
from .sphere._zonal import AngleLaw

State = dict[str, Any]

# For each public package, the private files that released pickles name. A file that is still there
# is found before its stand-in, so this list stays right when one moves.
_FILES = {
    "sepmetrics": """
        _activations _averaging _goodness_of_fit _ipm _kernels _stein _two_sample _wasserstein
        _core.activations _core.results _drawing.report
        _metrics _metrics.ipm _metrics.stein _metrics.wasserstein
        _inference _inference.goodness_of_fit _inference.report _inference.two_sample
        _inference.check_fit _inference.check_fit.function
        _inference.compare _inference.compare.function
        _inference.compare.ranking _inference.compare.ranking.function
        _inference.reporting _inference.reporting.ranking _inference.reporting.report
        _inference.reporting.views
        _inference.single_metric _inference.single_metric.goodness_of_fit
        _inference.single_metric.two_sample
    """,
    "sepmetrics.experiments": "_cli _own _own.result _own.sample_size _own.sweep",
    "sepmetrics.losses": "_directions _gaussian_kernel _ipm _stein _wasserstein",
    "sepmetrics.pairs": "_gaussian _legendre _stein",
    "sepmetrics.plotting": "_results",
    "sepmetrics.sphere": "_funk_hecke _harmonics _legendre _sampling _zonal",
}
_PACKAGES = {f"{home}.{file}": home for home, files in _FILES.items() for file in files.split()}
# The private classes that those pickles hold.
_PARTS = {"AngleLaw": AngleLaw, "Distance": Distance, **views.PANELS}


def install() -> None:
    sys.meta_path.append(_StandIns())
    # Version 0.1 kept `HypothesisResult` in a file whose name a folder now has.
    vars(importlib.import_module("._resampling", __package__))["__getattr__"] = partial(
        _released, "sepmetrics"
    )


class _StandIns:
    """A finder and a loader, as `importlib` defines them."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in _PACKAGES else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_released, _PACKAGES[module.__name__])


def _released(package: str, name: str) -> Any:
    public = importlib.import_module(package)
    if name in _PARTS:
        return _PARTS[name]
    if name not in public.__all__:
        raise AttributeError(name)
    current = getattr(public, name)
    return _upgrading(current, _UPGRADES[name]) if name in _UPGRADES else current


def _upgrading(current: type, upgrade: Callable[[State], State]) -> type:
    """A subclass whose objects become `current` ones as they are unpickled."""

    def restore(self: Any, state: State) -> None:
        object.__setattr__(self, "__class__", current)
        getattr(self, "__setstate__", vars(self).update)(upgrade(state))

    return type(current.__name__, (current,), {"__setstate__": restore})


def _finding(state: State) -> State:
    panels = state.pop("_view"), *state.pop("_more_views", ())
    unknown = {"size": math.nan, "estimate": math.nan, "interval": (math.nan, math.nan)}
    added = {"kind": "", "columns": (), "weights": (), **unknown}
    return added | state | {"_panels": list(map(views.as_plain, panels))}


def _report(state: State) -> State:
    sizes = state.pop("_sizes", None)
    distance = state.pop("_distance", (math.nan, (math.nan, math.nan)))
    unknown = np.full(len(state["columns"]), np.nan)
    changed = {"column_sizes": unknown if sizes is None else sizes, "_distance": tuple(distance)}
    return {"_alpha": 0.05, "column_information": unknown, "_summaries": {}} | state | changed


def _with(**added: Any) -> Callable[[State], State]:
    return lambda state: added | state


_UPGRADES = {
    "F1Result": _with(importance=None),
    "F1SteinResult": _with(weights=None),
    "MaxSlicedResult": _with(importance=None),
    "Finding": _finding,
    "Report": _report,
    "Ranking": _with(_has_real_rows=frozenset()),
}


def upgraded_cell(experiment: str, values: dict[str, float]) -> dict[str, float]:
    """The values of a stored cell, under today's names.

    The first cells of Figure 4 took their unbiased estimates from independent rows. They take the
    place of the coupled ones, with a mark for the figure.
    """
    if experiment != "sliced_separation" or "f2_ipm_coupled_squared" in values:
        return values
    renamed = {name.replace("_unbiased_", "_coupled_"): value for name, value in values.items()}
    return renamed | {"uncoupled": 1.0}
