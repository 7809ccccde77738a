"""The time of `import sepmetrics`, against that of the libraries which it cannot do without."""

import subprocess
import sys
import time

from .report import Table

_ROUNDS, _TARGET = 9, 1.6


def _seconds(statement: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", statement], check=True)
    return time.perf_counter() - start


def run() -> bool:
    statements = "import numpy, scipy.linalg, scipy.special", "import sepmetrics"
    rounds = [list(map(_seconds, statements)) for _ in range(_ROUNDS)]
    theirs, ours = map(min, zip(*rounds, strict=True))
    table = Table("NumPy and SciPy, s", "sepmetrics, s", "Ratio", "Target")
    ratio = table.judged(f"{ours / theirs:.2f}×", ours / theirs < _TARGET)
    table.row(f"{theirs:.2f}", f"{ours:.2f}", ratio, f"< {_TARGET}×")
    return table.all_met
