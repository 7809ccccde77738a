"""Experiments against the dimension: the paper's figures, and the same for a pair of your own."""

from .._core.public import publish as _publish
from ._cli import main
from ._user_pairs.result import Sweep
from ._user_pairs.sample_size import sample_size
from ._user_pairs.sweep import sweep

__all__ = ["Sweep", "main", "sample_size", "sweep"]
_publish(__name__)
