from .._core.types import Array

def closed_bins(
    x: Array,
    y: Array,
    item_size: int,
    bins: int,
    places: Array,
    jumps: Array,
    x_weights: Array = ...,
    y_weights: Array = ...,
    /,
) -> tuple[float, int, float]: ...
