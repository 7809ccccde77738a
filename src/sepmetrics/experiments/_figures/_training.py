"""The errors that training leaves, and the digits that it draws."""

import numpy as np
from matplotlib.figure import Figure, SubFigure

from ..._drawing.colours import BLACK, ORANGE, SKY
from .._run.cells import Cell
from .._studies.series import Row
from .._training.descent import KEPT_DIRECTIONS
from .._training.digits import BATCH_DIVISOR, HELD_OUT, STEP_FACTOR, images_of, is_digits
from .._training.energy_model import BATCH_FACTOR, MAX_ENERGY_DIM
from ._style import F1, F2, MAX_SLICED, SLICED, Sheet, activation_name, tick_dimensions

_GENERATOR = {
    "f1_ipm": ("$F_1$", F1),
    "max_sliced": ("max-sliced $W_1$", MAX_SLICED),
    "f2_ipm": ("$F_2$", F2),
    "sliced": ("sliced $W_1$", SLICED),
    "mmd": ("MMD", SKY),
    "combined": ("combined", ORANGE),
}
_SCORES = {"w2": "held-out $W_2$", "precision": "precision", "recall": "recall"}


def draw(figure: Figure, rows: list[Row], stored: dict[Cell, dict[str, float]]) -> None:
    """A run with named dimensions has no digits."""
    digits = [cell for cell in stored if is_digits(cell)]
    others = [cell for cell in stored if not is_digits(cell)]
    heights = [3.5] * bool(others) + [2.3] * bool(digits)
    figure.set_figheight(sum(heights))
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    if others:
        own = [row for row in rows if not row.series.startswith("digits_")]
        _draw_pairs(Sheet(parts[0], own), others[-1], 1 + max(c.repetition for c in others))
    if digits:
        _draw_digits(parts[-1], {row.series: row for row in rows}, digits, stored[digits[0]])


def _draw_pairs(sheet: Sheet, cell: Cell, seeds: int) -> None:
    losses = {series: own for series, own in _GENERATOR.items() if sheet.rows_of(series)}
    for series, (_, colour) in losses.items():
        sheet.draw(sheet.left, series, colour, "estimate")
    sheet.draw(sheet.left, "generator_start", BLACK, "exact")
    tick_dimensions(sheet.left, sheet.dims)
    if sheet.rows_of("f1_stein"):
        sheet.draw(sheet.right, "f1_stein", F1, "estimate")
        sheet.draw(sheet.right, "f2_stein", F2, "estimate")
        sheet.draw(sheet.right, "energy_start", BLACK, "exact")
        tick_dimensions(sheet.right, sheet.column("f1_stein", "dim").tolist())
    else:
        note = f"fitted only up to $d$ = {MAX_ENERGY_DIM}"
        sheet.right.text(0.5, 0.5, note, ha="center", transform=sheet.right.transAxes)
        sheet.right.set_xticks([])
    sheet.left.set(
        title="A generator, on the Gaussian pair", ylabel="error in the covariance's root"
    )
    sheet.right.set(title="An energy, on the Stein pair", ylabel="relative error in the score")
    for ax in (sheet.left, sheet.right):
        ax.set(yscale="linear", ylim=(0, None))
    sheet.explain(
        dict(losses.values()),
        {"exact": "before training", "estimate": "after, at the best rate: mean, min to max"},
        f"Hidden axes; exact errors; {activation_name(cell.activation)}; Stein pair of degree "
        f"{cell.degree} with γ = 1; {cell.steps:,} steps of Adam; seeds: {seeds}.\n"
        f"Batches: {cell.samples:,} rows, and {BATCH_FACTOR * cell.samples:,} on the right. "
        f"Directions: {KEPT_DIRECTIONS} learned, or {cell.features:,} fresh at each step.",
    )


def _draw_digits(
    part: SubFigure, rows: dict[str, Row], cells: list[Cell], first: dict[str, float]
) -> None:
    shown, cell = _GENERATOR | {"data": ("training rows", BLACK)}, cells[0]
    places, (names, colours) = np.arange(len(shown)), zip(*shown.values(), strict=True)
    pictures, *axes = part.subplots(1, 4, sharey=True, width_ratios=(2.2, 1, 1, 1))
    for place, series in enumerate(shown):
        strip = np.hstack([np.pad(image, 1) for image in images_of(series, first)])
        extent = 0, len(strip.T) / len(strip), place + 0.5, place - 0.5
        pictures.imshow(strip, cmap="gray_r", vmin=0, vmax=1, extent=extent, aspect="auto")
    pictures.set(xticks=[], xlabel="the first images of the first seed", frame_on=False)
    pictures.set_yticks(places, names)
    pictures.set_ylim(len(shown) - 0.5, -0.5)
    pictures.grid(visible=False)
    for ax, (score, label) in zip(axes, _SCORES.items(), strict=True):
        means, lows, highs = np.transpose([rows[f"digits_{name}_{score}"][2:5] for name in shown])
        ax.hlines(places, lows, highs, colors=colours)
        ax.scatter(means, places, s=12, c=colours, zorder=3)
        ax.set(xlabel=label, xlim=None if score == "w2" else (-0.08, 1.08))
    part.suptitle("A generator, on the 8 × 8 digits", size=8.5)
    part.supxlabel(
        f"Mean, min to max; {STEP_FACTOR * (cell.steps or 0):,} steps; batches of "
        f"{cell.samples // BATCH_DIVISOR:,}; {HELD_OUT} held-out digits; seeds: {len(cells)}.",
        size=7,
    )
