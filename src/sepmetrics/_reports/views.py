"""What a finding's picture shows."""

from typing import Any, NamedTuple

from .._core.types import Array

# A scatter plot of draws shows at most so many.
SCATTERED_DRAWS = 800


class View(NamedTuple):
    """One value for each row, by sample. With `levels` they index those. `marks` are lines."""

    label: str
    samples: dict[str, Array]
    levels: tuple[str, ...] = ()
    marks: tuple[float, ...] = ()
    title: str = ""
    # The name of a centre, and its value in x and in y.
    centres: tuple[str, float, float] | None = None


class Scatter(NamedTuple):
    """Two values for each row, by sample. The `marked` rows are those that the finding is about."""

    labels: tuple[str, str]
    samples: dict[str, Array]
    marked: Array | None = None
    diagonal: bool = False
    title: str = ""


class Examples(NamedTuple):
    """A few images of each sample."""

    samples: dict[str, Array]
    title: str = "least like the other sample"


class Trace(NamedTuple):
    """(chains, k) values at the k numbered `draws`. One chain is `marked` over a span of them."""

    label: str
    draws: Array
    values: Array
    marked: tuple[int, int, int]
    title: str = ""


Panel = View | Scatter | Examples | Trace
PANELS = {kind.__name__: kind for kind in (View, Scatter, Examples, Trace)}


def as_plain(panel: Panel) -> tuple[str, dict[str, Any]]:
    """As a pickle holds it, with no private class."""
    return type(panel).__name__, panel._asdict()


def titled(panel: Panel, title: str) -> Panel:
    return panel._replace(title=title)
