"""Fixed-kernel (F2) and feature-learning (F1) probability metrics, after arXiv:2106.05739."""

import importlib as _importlib
import typing as _typing
from importlib.metadata import version as _version

from . import _migrations, bounds, metrics, pairs, plotting, sphere
from ._core.activations import Activation
from ._core.public import publish as _publish
from ._core.result_types import (
    F1Result,
    F1SteinResult,
    F2Result,
    HypothesisResult,
    MaxSlicedResult,
    SlicedResult,
    Witness,
)
from ._reports.ranking import Ranking
from ._reports.report import Finding, Report
from .metrics import (
    Spectrum,
    f1_ipm,
    f1_stein,
    f2_ipm,
    f2_kernel,
    f2_stein,
    goodness_of_fit_test,
    max_sliced_wasserstein,
    sliced_wasserstein,
    spectrum,
    two_sample_test,
)

# These are over half of the package, so they load when they are first used.
if _typing.TYPE_CHECKING:
    from . import losses
    from ._check_fit.check_fit import check_fit
    from ._compare.compare import compare
    from ._rank.rank import rank
else:

    def __getattr__(name: str) -> object:
        if name == "losses":
            return _importlib.import_module(".losses", __name__)
        if name not in ("check_fit", "compare", "rank"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        function = getattr(_importlib.import_module(f"._{name}.{name}", __name__), name)
        function.__module__ = __name__
        return globals().setdefault(name, function)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = _version("sepmetrics")
__all__ = [
    "Activation",
    "F1Result",
    "F1SteinResult",
    "F2Result",
    "Finding",
    "HypothesisResult",
    "MaxSlicedResult",
    "Ranking",
    "Report",
    "SlicedResult",
    "Spectrum",
    "Witness",
    "bounds",
    "check_fit",
    "compare",
    "f1_ipm",
    "f1_stein",
    "f2_ipm",
    "f2_kernel",
    "f2_stein",
    "goodness_of_fit_test",
    "losses",
    "max_sliced_wasserstein",
    "metrics",
    "pairs",
    "plotting",
    "rank",
    "sliced_wasserstein",
    "spectrum",
    "sphere",
    "two_sample_test",
]
_publish(__name__)
_migrations.install()
