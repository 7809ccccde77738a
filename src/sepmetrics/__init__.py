"""Fixed-kernel (F2) and feature-learning (F1) probability metrics, after arXiv:2106.05739."""

from importlib.metadata import version as _version

from . import _migrations, bounds, losses, metrics, pairs, plotting, sphere
from ._check_fit.check_fit import check_fit
from ._compare.compare import compare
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
from ._rank.rank import rank
from ._reports.ranking import Ranking
from ._reports.report import Finding, Report
from .metrics import (
    f1_ipm,
    f1_stein,
    f2_ipm,
    f2_kernel,
    f2_stein,
    goodness_of_fit_test,
    max_sliced_wasserstein,
    sliced_wasserstein,
    two_sample_test,
)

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
    "sphere",
    "two_sample_test",
]
_publish(__name__)
_migrations.install()
