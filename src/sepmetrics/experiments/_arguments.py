"""The grammar of the `sepmetrics` command."""

import argparse
import math
import os
import re
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from .._sums.compiled import INSTRUCTION_SETS
from ..sphere._legendre import MAX_TABLE_DEGREE
from ._run.cells import MIN_SAMPLES, REPETITIONS

DEFAULT_FIGURES = ("1", "2", "3", "4", "separation", "spectrum")
FIGURES = (*DEFAULT_FIGURES, "training", "power")
SELECTION = (
    "preset",
    "dims",
    "degree",
    "samples",
    "features",
    "repetitions",
    "seed",
    "activation",
    "steps",
)
SLURM_FLAGS = ("partition", "account", "time", "memory", "no_wait")
MAX_REPETITIONS = 10_000
_MAX_STEPS = 100_000


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sepmetrics", description="Reproduce the figures of arXiv:2106.05739."
    )
    engine_in_use = f"compiled tile, {INSTRUCTION_SETS[0]}" if INSTRUCTION_SETS else "BLAS"
    parser.add_argument(
        "--version",
        action="version",
        version=f"sepmetrics {version('sepmetrics')} ({engine_in_use})",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    recall = " Without cell options, it takes the cells that were last requested."
    reproduce = _command(commands.add_parser, "reproduce", "Compute missing cells, then draw.")
    _command(commands.add_parser, "status", "Count done, queued, failed and missing cells.", recall)
    plot = _command(commands.add_parser, "plot", "Draw from the stored cells.", recall)
    for command in (reproduce, plot):
        command.add_argument(
            "--out",
            type=_folder,
            default="figures",
            help="folder for the figures (default: figures)",
        )

    engine = reproduce.add_mutually_exclusive_group()
    engine.add_argument("--jobs", type=_whole(1), metavar="J", help="cores to use (default: all)")
    engine.add_argument("--slurm", action="store_true", help="run each cell as a Slurm task")
    slurm = reproduce.add_argument_group("with --slurm")
    slurm.add_argument("--partition", help="default: the cluster's")
    slurm.add_argument("--account", help="default: the cluster's")
    slurm.add_argument(
        "--time",
        type=as_minutes,
        help="limit per cell: minutes or [D-]HH:MM:SS (default: by preset)",
    )
    slurm.add_argument(
        "--memory", "--mem", type=as_megabytes, help="per cell: 4G or 1500M (default: by preset)"
    )
    slurm.add_argument("--no-wait", action="store_true", help="submit, and return without drawing")
    return parser


def _command(
    add: Callable[..., argparse.ArgumentParser], name: str, summary: str, details: str = ""
) -> argparse.ArgumentParser:
    # Abbreviations would stop working whenever a flag is added.
    command = add(name, help=summary, description=summary + details, allow_abbrev=False)
    command.add_argument(
        "figures",
        nargs="*",
        type=_figure,
        metavar="FIGURE",
        help=f"any of {', '.join(FIGURES)} (default: all but training and power)",
    )
    command.add_argument(
        "--results", type=_folder, default="results", help="folder of cells (default: results)"
    )
    cells = command.add_argument_group("cell options, which override the preset")
    cells.add_argument("--preset", choices=list(REPETITIONS), help="sizes (default: default)")
    cells.add_argument("--dims", type=_whole(2), nargs="+", metavar="D", help="dimensions")
    cells.add_argument(
        "--degree",
        type=_whole(1, MAX_TABLE_DEGREE),
        metavar="K",
        help="degree in Figures 1 to 3, training and power",
    )
    cells.add_argument(
        "--activation",
        type=float,
        nargs=3,
        metavar=("ALPHA", "A", "B"),
        help="a (z)+^alpha + b (-z)+^alpha in Figures 2 and 3 and training (default: 1 1 0, ReLU)",
    )
    cells.add_argument(
        "--samples",
        type=_whole(MIN_SAMPLES),
        metavar="N",
        help="rows per sample, or the most in power",
    )
    cells.add_argument(
        "--features", type=_whole(1), metavar="M", help="features or slices, or draws in power"
    )
    cells.add_argument(
        "--repetitions", type=_whole(1, MAX_REPETITIONS), metavar="R", help="cells per dimension"
    )
    cells.add_argument("--steps", type=_whole(1, _MAX_STEPS), metavar="T", help="steps in training")
    cells.add_argument("--seed", type=_whole(0), metavar="S", help="base seed (default: 0)")
    return command


def _folder(text: str) -> Path:
    # A shell leaves the ~ of --results=~/x alone.
    return Path(os.path.expanduser(text))


def _figure(text: str) -> str:
    if text not in FIGURES:
        raise argparse.ArgumentTypeError(f"must be one of {', '.join(FIGURES)}, got {text!r}")
    return text


def _whole(minimum: int, maximum: float = math.inf) -> Callable[[str], int]:
    def integer(text: str) -> int:
        number = int(text) if text.isdigit() else float(text)
        if number % 1 != 0 or number < minimum:
            raise argparse.ArgumentTypeError(
                f"must be an integer of at least {minimum}, got {text}"
            )
        if number > maximum:
            raise argparse.ArgumentTypeError(f"is limited to {maximum:,}, got {text}")
        return int(number)

    return integer


def as_minutes(text: str) -> int:
    if clock := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", text):
        days, hours, minutes, seconds = map(int, clock.groups("0"))
        text = str(1440 * days + 60 * hours + minutes + (seconds > 0))
    if not text.isdigit() or int(text) < 3:
        raise argparse.ArgumentTypeError(
            "must be minutes or [D-]HH:MM:SS, and at least 3 minutes, because submitit stops a "
            "job up to 150 s early"
        )
    return int(text)


def as_megabytes(text: str) -> int:
    size = re.fullmatch(r"(\d+(?:\.\d+)?)([MG])B?", text.upper())
    if not size or float(size[1]) == 0:
        raise argparse.ArgumentTypeError(
            f"must be a size with its unit, as 4G or 1500M, got {text}"
        )
    return round(float(size[1]) * (1024 if size[2] == "G" else 1))
