"""The experiments, by the figure that shows them."""

from collections.abc import Iterable

from .._run.cells import Cell
from .._training.study import TRAINING
from .ipm_separation import IPM_SEPARATION
from .power import POWER_STUDY
from .sliced_separation import SLICED_SEPARATION
from .stein_separation import STEIN_SEPARATION

EXPERIMENTS = {
    "2": IPM_SEPARATION,
    "3": STEIN_SEPARATION,
    "4": SLICED_SEPARATION,
    "training": TRAINING,
    "power": POWER_STUDY,
}
BY_NAME = {experiment.name: experiment for experiment in EXPERIMENTS.values()}


def cost(cells: Iterable[Cell]) -> float:
    return sum(BY_NAME[cell.experiment].cost(cell) for cell in cells)
