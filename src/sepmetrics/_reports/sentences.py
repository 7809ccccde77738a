"""The words and numbers that sentences are made of."""

import math
from collections.abc import Hashable, Sequence
from itertools import zip_longest

import numpy as np

_NAMED = 3
# A name may be a survey's question, which differs from the next by one word in the middle.
NAME_CHARACTERS = 150
_MAX_DECIMALS = 8
_LONGEST_IN_FULL = 1e9


def shortened(text: str, most: int) -> str:
    """On one line. Both ends are kept, since long names often differ only in the last part."""
    text = " ".join(text.splitlines())
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def shortened_apart(names: Sequence[Hashable], most: int) -> list[str]:
    """Names that would be shortened alike skip from their start to their first difference."""
    texts = [" ".join(str(name).splitlines()) for name in names]
    short, start = [shortened(text, most) for text in texts], most // 4
    labels = []
    for text, label in zip(texts, short, strict=True):
        alike = {other for other, own in zip(texts, short, strict=True) if own == label}
        places = [j for j, own in enumerate(zip_longest(*alike)) if len(set(own)) > 1]
        if places:
            skipped = f"{text[:start]}…{text[places[0] - start :]}"
            label = skipped if len(skipped) <= most else skipped[: most - 1] + "…"
        labels.append(label)
    return labels


def called(name: Hashable) -> str:
    numbered = isinstance(name, int | np.integer)
    return f"column {name}" if numbered else shortened(str(name), NAME_CHARACTERS)


def listed(texts: Sequence[str], conjunction: str = "and") -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def named(names: Sequence[Hashable]) -> str:
    """The first few, and how many more there are."""
    shown = names if len(names) <= _NAMED + 1 else names[:_NAMED]
    more = [f"{len(names) - len(shown)} more"] * (len(names) > len(shown))
    if len(names) > 1 and all(isinstance(name, int | np.integer) for name in shown):
        return "columns " + listed([*map(str, shown), *more])
    return listed([*map(called, shown), *more])


def apart(first: float, second: float, decimals: int) -> tuple[str, str]:
    """With enough decimals to show their difference."""
    gap = abs(first - second)
    decimals = min(max(decimals, math.ceil(-math.log10(gap / 2)) if gap else 0), _MAX_DECIMALS)
    return f"{first:z.{decimals}f}", f"{second:z.{decimals}f}"


def percents(*shares: float) -> list[str]:
    """Only none is 0% and only all is 100%, and shares that differ are written differently."""
    texts = []
    for share in shares:
        nearest = min(share, 1 - share)
        gaps = [nearest / 2.5, *(abs(share - other) for other in shares)]
        least = min((gap for gap in gaps if gap > 1e-12), default=1)
        decimals = min(max(math.ceil(-math.log10(50 * least)), 0), _MAX_DECIMALS)
        texts.append(f"{share:z.{decimals if nearest > 1e-12 else 0}%}")
    return texts


def percentage_points(gap: float) -> str:
    return f"{float(f'{100 * abs(gap):.2g}'):g} percentage points"


def in_standard_deviations(size: float) -> str:
    in_full = 9.9 <= abs(size) < _LONGEST_IN_FULL
    return f"{abs(size):{',.0f' if in_full else '#.2g'}} standard deviations"


def factor(ratio: float) -> str:
    if 0.1 < ratio < 1.2:
        return apart(ratio, 1, 2)[0]
    return f"{float(f'{ratio:.{2 if ratio < 10 else 3}g}'):g}"
