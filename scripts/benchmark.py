"""Measure sepmetrics against its targets, and print the tables of docs/ as Markdown.

It needs the `benchmark` extra. The exit status is 1 if a target is missed.
"""

import argparse
import sys
from functools import partial

from benchmarks import (
    accelerator,
    compare,
    designs,
    distance,
    fit,
    fit_runs,
    fit_truth,
    importing,
    intervals,
    losses,
    power,
    ranking,
    real_training,
    recovery,
    spectrum,
    speed,
    truth,
)
from benchmarks.report import describe_machine

PARTS = {
    "speed": speed.ratios,
    "lines": speed.lines,
    "search": speed.search,
    "scaling": speed.scaling,
    "import": importing.run,
    "recovery": recovery.run,
    "spectrum-level": spectrum.level,
    "spectrum-power": spectrum.power,
    "spectrum-scaling": spectrum.scaling,
    "level": power.level,
    "power": power.power,
    "fit-level": fit.level,
    "fit-power": fit.power,
    "fit-runs": fit_runs.level,
    "fit-directions": fit_runs.directions,
    "fit-sensitivity": fit.sensitivity,
    "fit-truth": fit_truth.run,
    "check-fit": lambda: fit.level() & fit.power(),
    "compare-speed": distance.speed,
    "compare-unequal": distance.unequal,
    "compare-scaling": distance.largest,
    "coverage": intervals.coverage,
    "coverage-hard": intervals.hard_coverage,
    "control-variates": intervals.control_variates,
    "compare-power": compare.power,
    "compare-level": compare.level,
    "compare-hidden": compare.hidden_power,
    "compare-designs": designs.run,
    "compare-distance": distance.run,
    "compare-truth": truth.run,
    "compare-natural": truth.natural,
    "compare-explaining": truth.cost,
    "losses": losses.cost,
    "losses-device": accelerator.run,
    "losses-real": real_training.run,
    "rank": ranking.run,
    "losses-recovery": losses.recovery,
}
WITH_DRAWS = ("level", "coverage", "coverage-hard", "fit-level", "fit-runs", "fit-truth")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(PARTS))
    parser.add_argument("--draws", type=int, help=f"for {', '.join(WITH_DRAWS)}")
    parser.add_argument("--device", default="cuda", help="for losses-device")
    options = parser.parse_args()
    runs = PARTS | {
        part: partial(PARTS[part], options.draws) for part in WITH_DRAWS if options.draws
    }
    runs["losses-device"] = partial(accelerator.run, options.device)
    print(describe_machine())
    met = [runs[part]() for part in options.parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
