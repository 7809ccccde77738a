"""Figure 1: where the two laws of the Legendre pair put their mass on the sphere in R³."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.integrate import trapezoid

from ...sphere import legendre

DEGREE = 6
_TILT = np.radians(25)


class Densities(NamedTuple):
    """Relative to the uniform law, at height t along the axis."""

    t: float
    mu: float
    nu: float


def draw(figure: Figure, degree: int) -> list[Densities]:
    # In R³ the height of a uniform point is uniform on (−1, 1).
    fine = np.linspace(-1, 1, 200_001)
    gamma = 4 / trapezoid(np.abs(legendre(degree, 3, fine)), fine)
    # The visible half of the sphere, seen from above its equator.
    right, up = np.meshgrid(*2 * [np.linspace(-1, 1, 700)])
    hidden = right**2 + up**2 > 1
    depth = np.sqrt(np.where(hidden, 0, 1 - right**2 - up**2))
    heights = np.where(hidden, 0, up * np.cos(_TILT) + depth * np.sin(_TILT))
    signed = gamma * legendre(degree, 3, heights)

    figure.set_size_inches(5.5, 2.9)
    axes = figure.subplots(1, 2)
    titles = r"$\mu$: density $\gamma\,(-L)_+$", r"$\nu$: density $\gamma\,(L)_+$"
    for ax, side, title in zip(axes, (-1, 1), titles, strict=True):
        density = np.ma.masked_array(np.maximum(side * signed, 0), hidden)
        image = ax.imshow(density, origin="lower", cmap="viridis", vmin=0, vmax=gamma)
        ax.set_title(title)
        ax.set_axis_off()
    figure.colorbar(image, ax=axes, shrink=0.8, label="density relative to uniform")
    figure.supxlabel(
        f"Legendre pair of degree {degree} on the sphere in $\\mathbb{{R}}^3$. The axis points up, "
        "tilted 25° towards the reader.",
        size=7,
    )
    t = np.linspace(-1, 1, 201).round(2)
    values = gamma * legendre(degree, 3, t)
    return list(map(Densities, t, np.maximum(-values, 0), np.maximum(values, 0)))
