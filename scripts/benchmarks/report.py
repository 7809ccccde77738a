"""Markdown tables that are printed row by row and remember a missed target."""

import platform
from importlib.metadata import version

from joblib import cpu_count
from threadpoolctl import threadpool_info


def describe_machine() -> str:
    blas = next(library for library in threadpool_info() if library["user_api"] == "blas")
    names = ("numpy", "scipy", "POT", "dcor", "torch", "jax", "geomloss")
    return (
        f"{cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"{blas['internal_api']} ({blas.get('architecture')}), "
        + ", ".join(f"{name} {version(name)}" for name in names)
    )


class Table:
    def __init__(self, *header: str) -> None:
        self.all_met = True
        print()
        self.row(*header)
        print("|---" * len(header) + "|")

    def row(self, *cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

    def judged(self, text: str, met: bool) -> str:
        self.all_met &= met
        return text if met else f"**{text}, missed**"
