"""Pictures of a learned direction and of a test. Each draws on an Axes and returns it."""

from .._core.public import publish as _publish
from ._results import plot_direction, plot_null_distribution, plot_projection

__all__ = ["plot_direction", "plot_null_distribution", "plot_projection"]
_publish(__name__)
