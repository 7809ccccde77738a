"""What an experiment is, and the independent cells that a run of it is made of."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from ..._core.activations import RELU, Activation
from .._studies.series import Row, Values

REPETITIONS = {"quick": 3, "default": 10, "paper": 10}
# Figure 4 splits its rows in two, and the fitting half in three.
MIN_SAMPLES = 8
# The parameters of the stored format, which two experiments fill from other fields of a cell.
_STORED = (
    *("experiment", "dim", "degree", "samples", "features", "repetition", "base_seed"),
    *("activation", "steps"),
)
_STORED_AS = {
    "power": {"draws": "features"},
    "sample_size": {"draws": "features", "test": "repetition"},
}


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One repetition in one dimension. These parameters alone decide its numbers."""

    experiment: str
    dim: int
    samples: int
    base_seed: int
    degree: int | None = None
    features: int = 0
    repetition: int = 0
    activation: Activation = RELU
    steps: int | None = None
    # Of a search for the rows that a test needs: the most runs of the test, and its place.
    draws: int = 0
    test: int = 0

    @property
    def parameters(self) -> dict[str, Any]:
        """As stored. An activation and steps are left unsaid where they have their defaults."""
        values = asdict(self)
        for name, stored in _STORED_AS.get(self.experiment, {}).items():
            values[stored] = values[name]
        defaults = [("activation", asdict(RELU)), ("steps", None)]
        return {name: values[name] for name in _STORED if (name, values[name]) not in defaults}

    @classmethod
    def from_parameters(cls, parameters: dict[str, Any]) -> Self:
        values = dict(parameters)
        values["activation"] = Activation(**parameters.get("activation", {}))
        for name, stored in _STORED_AS.get(values["experiment"], {}).items():
            values[name] = values.pop(stored)
        return cls(**values)

    @property
    def key(self) -> str:
        # 52 bits, which any JSON reader holds exactly.
        return digest(self.parameters)[:13]

    @property
    def seed(self) -> int:
        return int(self.key, 16)

    def __str__(self) -> str:
        name = "test" if "test" in _STORED_AS.get(self.experiment, {}) else "repetition"
        return f"{self.experiment} dim={self.dim} {name}={getattr(self, name)}"


@dataclass(frozen=True)
class Experiment:
    name: str
    # Roughly its seconds on one core. Only the order of work and the progress bar use it.
    cost: Callable[[Cell], float]
    measure: Callable[[Cell, np.random.Generator], dict[str, float]]
    # Of a user's own experiment: a digest of the code and the values that it was given.
    version: str = ""
    # Those that `measure` imports, each the name of its package. Drawing needs none.
    extras: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Study(Experiment):
    """An experiment of the command line, with its presets."""

    degree: int | None
    # For each preset and dimension, the rows and the features.
    presets: dict[str, dict[int, tuple[int, int]]]
    check: Callable[[Cell], None]
    summarise: Callable[[Cell, Values], list[Row]]
    repetitions: dict[str, int] = field(default_factory=REPETITIONS.copy)
    # The field of a cell that the presets' second number and `--features` fill.
    count: str = "features"
    # For each preset, if the experiment trains.
    steps: dict[str, int] | None = None

    def cells(
        self,
        preset: str = "default",
        *,
        dims: Sequence[int] | None = None,
        degree: int | None = None,
        samples: int | None = None,
        features: int | None = None,
        repetitions: int | None = None,
        seed: int = 0,
        activation: Activation = RELU,
        steps: int | None = None,
    ) -> list[Cell]:
        """A dimension that the preset lacks takes the sizes of its nearest one."""
        sizes, cells = self.presets[preset], []
        # Only the pairs that have a degree have exact values for other activations.
        activation = activation if self.degree else RELU
        steps = (steps or self.steps[preset]) if self.steps else None
        for dim in sorted(set(dims or sizes)):
            rows, columns = sizes[min((abs(known - dim), known) for known in sizes)[1]]
            first = Cell(
                experiment=self.name,
                dim=dim,
                degree=self.degree and (degree or self.degree),
                samples=samples or rows,
                base_seed=seed,
                activation=activation,
                steps=steps,
            )
            count: dict[str, Any] = {self.count: features or columns}
            cells += [
                replace(first, repetition=repetition, **count)
                for repetition in range(repetitions or self.repetitions[preset])
            ]
            self.check(cells[-1])
        return cells
