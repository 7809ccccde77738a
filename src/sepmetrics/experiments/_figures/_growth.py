"""F1, F2 and their ratio, which grows exponentially when the degree grows with the dimension."""

from matplotlib.figure import Figure

from ... import bounds
from ...pairs import LegendrePair, SteinPair
from .._studies.series import Row, formula_row
from ._style import F1, F2, RATIO, Sheet


def draw(figure: Figure) -> list[Row]:
    rows = []
    for dim in range(4, 201, 4):
        # ReLU sees even degrees in the IPM, and odd ones in the Stein discrepancy.
        legendre, stein = LegendrePair(dim, dim), SteinPair(dim - 1, dim)
        ipm, discrepancy = bounds.theorem2(legendre), bounds.theorem3(stein)
        values = {
            "ratio_ipm": ipm.value,
            "ratio_stein": discrepancy.value,
            "ratio_stein_bound": discrepancy.lower,
            "f1_ipm": legendre.f1_ipm(),
            "f2_ipm": legendre.f2_ipm(),
            "f1_stein": stein.f1_stein(),
            "f2_stein": stein.f2_stein(),
        }
        rows += [formula_row(dim, series, value) for series, value in values.items()]
    sheet = Sheet(figure, rows)
    sheet.right.sharey(sheet.left)
    for ax, kind in zip(sheet.panels, ("ipm", "stein"), strict=True):
        for series, colour in (("ratio", RATIO), ("f1", F1), ("f2", F2)):
            sheet.draw(ax, f"{series}_{kind}", colour, "exact")
    sheet.draw(sheet.right, "ratio_stein_bound", RATIO, "bound")
    sheet.left.set(title="IPM, degree $k = d$", ylabel="value, or ratio")
    sheet.left.set_yticks([10.0**power for power in range(-120, 61, 30)])
    sheet.right.set(title="Stein discrepancy, degree $k = d - 1$")
    ipm_f1, stein_f1 = (sheet.rows_of(f"f1_{kind}")[-1].exact for kind in ("ipm", "stein"))
    sheet.explain(
        {"$F_1$": F1, "$F_2$": F2, "ratio of $F_1$ to $F_2$": RATIO},
        {"exact": "exact", "bound": "Theorem 3's bound (under the ratio at this scale)"},
        "Legendre pair (left) and Stein pair with γ = 1 (right), ReLU, at every fourth dimension. "
        "Nothing is sampled.\nEach added dimension about doubles the ratio. "
        f"At $d$ = {sheet.dims[-1]}, $F_1$ itself is {_scientific(ipm_f1)} (left) and "
        f"{_scientific(stein_f1)} (right).",
    )
    return rows


def _scientific(value: float) -> str:
    digit, power = f"{value:.0e}".split("e")
    return rf"${digit} \cdot 10^{{{int(power)}}}$"
