"""The picture of a spectrum: both sizes by degree, the parts of F2², and a map."""

from typing import Any, Protocol

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._core.types import Array
from ..sphere._harmonics import spherical_harmonics
from .colours import BLUE, VERMILION

# A degree is drawn as differing below this adjusted p-value.
_LEVEL = 0.05
# A peak is drawn from so many standard errors.
_CLEAR = 2
_GREY = "0.6"


class ByDegree(Protocol):
    @property
    def degrees(self) -> Array: ...
    @property
    def energies(self) -> Array: ...
    @property
    def standard_errors(self) -> Array: ...
    @property
    def peaks(self) -> Array: ...
    @property
    def peak_errors(self) -> Array: ...
    @property
    def pvalues(self) -> Array: ...


def draw_spectrum(found: ByDegree, parts: Array, harmonics: list[Array], against: str) -> Figure:
    differs = found.pvalues <= _LEVEL
    figure = pyplot.figure(figsize=(9.5, 8 if harmonics else 4.6), layout="constrained")
    grid = figure.add_gridspec(1 + bool(harmonics), 2)
    sizes, shares = figure.add_subplot(grid[0, 0]), figure.add_subplot(grid[0, 1])
    draw_sizes(sizes, found)
    _draw_shares(shares, found, parts)
    for ax in (sizes, shares):
        ax.set(xlabel="degree: coarse on the left, fine on the right")
        ax.set_xlim(0.4, len(differs) + 0.6)
        ax.xaxis.set_major_locator(MaxNLocator(16, integer=True))
        ax.spines[["top", "right"]].set_visible(False)
        if ax.get_legend_handles_labels()[0]:
            ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), frameon=False, fontsize=9)
    sizes.set(title="How much the densities differ", ylabel="multiples of the uniform density")
    shares.set_title("What a fixed kernel makes of it")
    if harmonics:
        _draw_map(
            figure.add_subplot(grid[1, :], projection="mollweide"), harmonics, differs, against
        )
    listed = ", ".join(map(str, found.degrees[differs]))
    count, least = differs.sum(), found.pvalues.min()
    where = f"{count} degrees" if count > 8 else f"degree{'s' * int(count > 1)} {listed}"
    verdict = f"x differs from {against} at {where}"
    if not count:
        verdict = f"No difference from {against} was found up to degree {len(differs)}"
    figure.suptitle(f"{verdict} (p = {least:.3g})", weight="bold")
    return figure


def draw_sizes(ax: Axes, found: ByDegree) -> None:
    """√E_k and M_k with bars of two standard errors, for the degrees that differ."""
    degrees, reach = found.degrees, _CLEAR * found.standard_errors
    differs = (found.pvalues <= _LEVEL) & (found.energies > 0)
    low, middle, high = np.sqrt(np.maximum([found.energies + s * reach for s in (-1, 0, 1)], 0))
    style: dict[str, Any] = {"linestyle": "", "markersize": 5, "elinewidth": 1}
    if (clear := differs & (found.peaks > _CLEAR * found.peak_errors)).any():
        label = "at the best direction found: a learned feature uses this"
        bars = _CLEAR * found.peak_errors[clear]
        ax.errorbar(
            degrees[clear], found.peaks[clear], bars, marker="D", color=BLUE, label=label, **style
        )
    if differs.any():
        label = "root mean square over directions: a fixed kernel uses this"
        errors = np.array([middle - low, high - middle])[:, differs]
        ax.errorbar(
            degrees[differs],
            middle[differs],
            errors,
            marker="o",
            color=VERMILION,
            label=label,
            **style,
        )
    if not differs.all():
        limits = np.sqrt(np.maximum(found.energies, 0) + reach)[~differs]
        label = "within noise: the root mean square is under about this"
        ax.plot(
            degrees[~differs],
            limits,
            marker="v",
            color=_GREY,
            linestyle="",
            fillstyle="none",
            label=label,
        )
    if high.max() > 0:
        ax.set_yscale("log", nonpositive="clip")
        drawn = np.r_[
            middle[differs], found.peaks[clear], np.sqrt(np.maximum(found.energies, 0) + reach)
        ]
        ax.set_ylim(drawn[drawn > 0].min() / 3, drawn.max() * 3)


def _draw_shares(ax: Axes, found: ByDegree, parts: Array) -> None:
    """Noise has no share, so only the degrees that differ count."""
    differs = (found.pvalues <= _LEVEL) & (found.energies > 0)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(ylim=(0, 1.12), ylabel="share, among the degrees that differ")
    if not differs.any():
        ax.text(0.5, 0.5, "no degree differs", ha="center", color=_GREY, transform=ax.transAxes)
        return
    for offset, values, colour, label in (
        (-0.2, found.energies, _GREY, "of the squared difference of the densities"),
        (0.2, parts, VERMILION, "of the squared distance $F_2$, by ReLU features without a bias"),
    ):
        shares = values[differs] / (values[differs].sum() or 1.0)
        bars = ax.bar(found.degrees[differs] + offset, shares, 0.4, color=colour, label=label)
        if len(differs) <= 12:
            texts = ["<1" if 0 < share < 0.005 else f"{100 * share:.0f}" for share in shares]
            ax.bar_label(bars, texts, fontsize=7)


def _draw_map(ax: Axes, harmonics: list[Array], differs: Array, against: str) -> None:
    longitudes, latitudes = np.linspace(-np.pi, np.pi, 181), np.linspace(-np.pi, np.pi, 91) / 2
    across, up = np.meshgrid(longitudes, latitudes)
    points = np.stack([np.cos(up) * np.cos(across), np.cos(up) * np.sin(across), np.sin(up)], -1)
    shown = 1 + np.flatnonzero(differs if differs.any() else ~differs)
    parts = [spherical_harmonics(k, points.reshape(-1, 3)) @ harmonics[k - 1] for k in shown.tolist()]
    values = np.sum(parts, axis=0).reshape(up.shape)
    limit = np.abs(values).max() or 1.0
    mesh = ax.pcolormesh(
        across,
        up,
        values,
        shading="gouraud",
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
        rasterized=True,
    )
    which = "the degrees that differ" if differs.any() else "all degrees, each within noise"
    ax.set_title(f"Where x is denser (red) or sparser (blue) than {against}: {which}", pad=12)
    ax.set_xlabel("north is the third column, and longitude 0 the first")
    ax.tick_params(labelsize=7)
    ax.figure.colorbar(mesh, ax=ax, shrink=0.8, label="multiples of the uniform density")
