"""The picture of a spectrum: both sizes by degree, their ratio, and a map."""

from typing import Any, Protocol

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._core.types import Array
from ..sphere._harmonics import spherical_harmonics
from .colours import BLACK, BLUE, VERMILION

# A degree is drawn as differing below this adjusted p-value.
_LEVEL = 0.05
# A peak is drawn from so many standard errors.
_CLEAR = 2
_GREY = "0.5"
_DOTS: dict[str, Any] = {"markersize": 5, "elinewidth": 1}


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


def draw_spectrum(found: ByDegree, counts: Array, harmonics: list[Array], against: str) -> Figure:
    """`counts` are the N_k."""
    differs = found.pvalues <= _LEVEL
    figure = pyplot.figure(figsize=(9.5, 8.5 if harmonics else 4.6), layout="constrained")
    rows = figure.subfigures(1 + bool(harmonics), squeeze=False)[:, 0]
    sizes, gains = rows[0].subplots(1, 2)
    draw_sizes(sizes, found)
    _draw_gains(gains, found, counts)
    for ax in (sizes, gains):
        ax.set(xlabel="degree: coarse on the left, fine on the right")
        ax.set_xlim(0.4, len(differs) + 0.6)
        ax.xaxis.set_major_locator(MaxNLocator(16, integer=True))
        ax.spines[["top", "right"]].set_visible(False)
        if ax.get_legend_handles_labels()[0]:
            ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), frameon=False, fontsize=9)
    sizes.set(title="How much the densities differ", ylabel="multiples of the uniform density")
    gains.set(title="What a learned feature gains", ylabel="times a fixed kernel's signal")
    if harmonics:
        _draw_map(rows[1].add_subplot(projection="mollweide"), harmonics, differs, against)
    listed = ", ".join(map(str, found.degrees[differs]))
    count, least = differs.sum(), found.pvalues.min()
    where = f"{count} degrees" if count > 8 else f"degree{'s' * int(count > 1)} {listed}"
    verdict = f"x differs from {against} at {where}"
    if not count:
        verdict = f"No difference from {against} was found up to degree {len(differs)}"
    figure.suptitle(f"{verdict} (p = {least:.3g})", weight="bold")
    return figure


def _resolved(found: ByDegree) -> tuple[Array, Array]:
    """The degrees whose energy stands out from noise, and those of them whose peak does too."""
    differs = (found.pvalues <= _LEVEL) & (found.energies > 0)
    return differs, differs & (found.peaks > _CLEAR * found.peak_errors)


def draw_sizes(ax: Axes, found: ByDegree) -> None:
    """√E_k and M_k with bars of two standard errors, for the degrees that differ."""
    degrees, reach, (differs, clear) = (
        found.degrees,
        _CLEAR * found.standard_errors,
        _resolved(found),
    )
    energies = np.maximum(found.energies, 0)
    low, middle, high = np.sqrt([np.maximum(energies - reach, 0), energies, energies + reach])
    if clear.any():
        label = "at the best direction found, which a learned feature can use"
        bars = _CLEAR * found.peak_errors[clear]
        ax.errorbar(degrees[clear], found.peaks[clear], bars, fmt="D", c=BLUE, label=label, **_DOTS)
    if differs.any():
        label = "averaged over all directions, as a fixed kernel must"
        errors = np.array([middle - low, high - middle])[:, differs]
        ax.errorbar(
            degrees[differs], middle[differs], errors, fmt="o", c=VERMILION, label=label, **_DOTS
        )
    if not differs.all():
        label = "within noise, which would hide an average up to about this"
        ax.plot(degrees[~differs], high[~differs], "v", c=_GREY, fillstyle="none", label=label)
    if (drawn := np.r_[middle[differs], found.peaks[clear], high]).any():
        ax.set_yscale("log", nonpositive="clip")
        ax.set_ylim(drawn[drawn > 0].min() / 3, drawn.max() * 3)


def _draw_gains(ax: Axes, found: ByDegree, counts: Array) -> None:
    """M_k / √E_k, which is F1 / F2 on that part of the difference for any σ that sees it."""
    clear = _resolved(found)[1]
    ax.plot(
        found.degrees, np.sqrt(counts), ".-.", c=BLACK, lw=1, label="the most that it can be, √N"
    )
    ax.set(yscale="log", ylim=(0.7, 3 * np.sqrt(counts.max())))
    if not clear.any():
        ax.text(0.5, 0.05, "no peak was resolved", ha="center", c=_GREY, transform=ax.transAxes)
        return
    peaks, energies = found.peaks[clear], found.energies[clear]
    gains = peaks / np.sqrt(energies)
    errors = np.hypot(found.peak_errors[clear] / peaks, found.standard_errors[clear] / energies / 2)
    bars = gains * np.abs(np.expm1(np.outer([-_CLEAR, _CLEAR], errors)))
    label = "the best direction over the average"
    ax.errorbar(found.degrees[clear], gains, bars, fmt="D", c=BLUE, label=label, **_DOTS)
    for degree, gain in zip(found.degrees[clear], gains, strict=True) if len(clear) <= 12 else ():
        text = f"{float(f'{gain:.2g}'):g}"
        ax.annotate(text, (degree, gain), (5, -10), textcoords="offset points", c=BLUE)


def _draw_map(ax: Axes, harmonics: list[Array], differs: Array, against: str) -> None:
    longitudes, latitudes = np.linspace(-np.pi, np.pi, 181), np.linspace(-np.pi, np.pi, 91) / 2
    across, up = np.meshgrid(longitudes, latitudes)
    points = np.stack([np.cos(up) * np.cos(across), np.cos(up) * np.sin(across), np.sin(up)], -1)
    shown = 1 + np.flatnonzero(differs if differs.any() else ~differs)
    parts = [
        spherical_harmonics(k, points.reshape(-1, 3)) @ harmonics[k - 1] for k in shown.tolist()
    ]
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
