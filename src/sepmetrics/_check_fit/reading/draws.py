"""A sampler's draws, in any of the forms that samplers give them."""

import itertools
import math
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from array_api_compat import is_jax_array

from ..._core.arrays import as_array, as_points
from ..._core.labelled_axes import aligned
from ..._core.namespaces import is_torch
from ..._core.tables import column_order, columns_of
from ..._core.types import Array, Tensor
from ..._reports.sentences import called
from .orientation import BY_CHAIN, check_chains

_MAX_DIM = 2048
# Values that differ by so few roundings of float32 are the same.
_LAST_BITS = 8


class Draws:
    """Float64 (chains · draws, d) points, one chain after another, and the form that they came in.

    `like` is one of the user's arrays if those are PyTorch's or JAX's, and None otherwise.
    """

    points: Array
    chains: int
    columns: tuple[Hashable, ...]
    like: Any
    # Whether the axes came with names.
    labelled: bool
    # For each draw, whether the sampler reported a divergence. None if it reports none.
    diverged: Array | None = None

    def one(self, row: Tensor) -> Any:
        """A (d,) row of any array library, as a log density takes it."""
        raise NotImplementedError

    def all(self, points: Array, convert: Callable[[Array], Tensor]) -> Any:
        """As many points as there are draws, as a callable score takes them."""
        raise NotImplementedError

    def scores(self, values: Any, computed: bool) -> Array:
        """As (n, d). They were `computed` from `all`, or else given in the form of x."""
        raise NotImplementedError

    def entries_of(self, name: Hashable) -> Array | None:
        """The columns of a parameter, in its own shape."""
        return np.array(self.columns.index(name)) if name in self.columns else None

    def place(self, row: int) -> str:
        chain, draw = divmod(int(row), len(self.points) // self.chains)
        return f"draw {draw}" + f" of chain {chain}" * (self.chains > 1)

    def entry(self, row: int, column: int) -> str:
        return f"{called(self.columns[column])} = {self.points[row, column]:.6g}"


def as_draws(x: Any) -> Draws:
    given, x = x, _posterior(x)
    named = isinstance(x, Mapping) or hasattr(x, "_asdict")
    draws = NamedDraws(x) if named else ArrayDraws(x)
    check_chains(draws.points.reshape(draws.chains, -1, len(draws.columns)), named, draws.labelled)
    if x is not given and "sample_stats" in given and "diverging" in given["sample_stats"]:
        # The user may have cut the draws and not their statistics.
        flags = given["sample_stats"]["diverging"]
        flags = flags.sel({axis: x[axis].values for axis in ("chain", "draw") if axis in x.coords})
        draws.diverged = np.asarray(_chains_first("x", flags), bool).ravel()
    return draws


def check_size(draws: Draws) -> None:
    size, dim = draws.points.shape
    if dim > _MAX_DIM:
        raise ValueError(f"x has {dim:,} parameters, past the limit of {_MAX_DIM:,}: use f2_stein")
    if size < dim:
        raise ValueError(
            f"x is too short to judge: it has {size:,} draws of {dim:,} parameters, and the test "
            "keeps its level only with at least as many draws as parameters"
        )


def fixed_columns(points: Array) -> Array:
    """Which columns are the same in every draw, up to the last bits of float32."""
    sizes = np.abs(points[0])
    fixed = np.ptp(points, axis=0) <= _LAST_BITS * np.finfo(np.float32).eps * sizes
    for column in np.flatnonzero(fixed):
        # Double precision can vary freely within so little.
        fixed[column] = len(np.unique(points[:, column])) <= 2 * _LAST_BITS + 1
    return fixed


class ArrayDraws(Draws):
    def __init__(self, x: Any) -> None:
        self._given, self.like = x, _of_a_framework([x])
        self._x, self.labelled = _chains_first("x", x), _has_draw_axis(x)
        entries = as_array("x", self._x)
        if not 1 <= entries.ndim <= 3:
            raise ValueError(f"x must have shape (n, d) or (chains, draws, d), got {entries.shape}")
        in_chains = entries.ndim == 3 or (self.labelled and "chain" in x.dims)
        self.chains = len(entries) if in_chains else 1
        points = as_points("x", np.concatenate(entries) if in_chains and len(entries) else entries)
        self._scalar = entries.ndim == 1 + in_chains
        self._shape, self._dtype, self.points = entries.shape, points.dtype, points.astype(float)
        self._names = None if in_chains else columns_of(self._x)
        labels: Any = self._names
        if self.labelled and in_chains:
            labels = [x.name or 0] if self._scalar else self._x.indexes.get(self._x.dims[2])
        self.columns = tuple(range(points.shape[1]) if labels is None else labels)

    def one(self, row: Tensor) -> Any:
        return row[0] if self._scalar else row

    def all(self, points: Array, convert: Callable[[Array], Tensor]) -> Any:
        return convert(points.astype(self._dtype))

    def scores(self, values: Any, computed: bool) -> Array:
        values = values if computed else _as_x_was_turned(values, self._given)
        values = aligned("score", values, self._x, same_rows=True)
        scores, flat = as_array("score", values), self.points.shape
        if scores.shape not in (self._shape, flat) and (*scores.shape, 1) != flat:
            raise ValueError(f"score must have the shape of x, {self._shape}, got {scores.shape}")
        order = column_order("score", columns_of(values), self._names)
        return scores.reshape(flat)[:, order or slice(None)].astype(np.float64, order="C")


class NamedDraws(Draws):
    def __init__(self, x: Any) -> None:
        self._tuple = None if isinstance(x, Mapping) else type(x)
        self._given = given = _as_mapping(x)
        self._x = {key: _with_chains(f"x[{key!r}]", given[key]) for key in given}
        self.like = _of_a_framework(self._x.values())
        self.labelled = all(map(_has_draw_axis, self._x.values()))
        arrays = {key: as_array(f"x[{key!r}]", value) for key, value in self._x.items()}
        self._dtypes = {key: array.dtype for key, array in arrays.items()}
        self._shapes = shapes = {key: array.shape for key, array in arrays.items()}
        # The axes of the draws: chains and draws, or draws alone if the shapes allow nothing else.
        by_chain = len({shape[:2] for shape in shapes.values()}) == 1
        axes = 2 if by_chain and min(map(len, shapes.values())) > 1 else 1
        leading = {shape[:axes] for shape in shapes.values()}
        if len(leading) != 1 or any(not shape or 0 in shape for shape in shapes.values()):
            raise ValueError(
                "x must map each name to an array of shape (chains, draws, ...), or each to one of "
                f"shape (draws, ...), got {shapes}"
            )
        self.chains, self._length = (1, *leading.pop())[-2:]
        self._own_shapes = {key: shape[axes:] for key, shape in shapes.items()}
        self.columns = tuple(
            f"{key}[{', '.join(map(str, index))}]" if index else key
            for key, shape in self._own_shapes.items()
            for index in itertools.product(*_labels(self._x[key], shape))
        )
        ends = np.cumsum([math.prod(shape) for shape in self._own_shapes.values()]).tolist()
        self.spans = dict(zip(shapes, map(slice, [0, *ends], ends), strict=False))
        self.points = self._stacked(arrays)

    def one(self, row: Tensor) -> Any:
        return self._packed(
            {key: row[own].reshape(self._own_shapes[key])[()] for key, own in self.spans.items()}
        )

    def all(self, points: Array, convert: Callable[[Array], Tensor]) -> Any:
        return self._packed(
            {
                key: convert(points[:, own].astype(self._dtypes[key]).reshape(self._shapes[key]))
                for key, own in self.spans.items()
            }
        )

    def scores(self, values: Any, computed: bool) -> Array:
        values = _as_mapping(_posterior(values))
        if not isinstance(values, Mapping) or set(values) != set(self._x):
            raise ValueError(f"score must be a mapping with the names of x, {list(self._x)}")
        arrays = {}
        for key, shape in self._shapes.items():
            name, own = f"score[{key!r}]", values[key]
            own = own if computed else _as_x_was_turned(own, self._given[key])
            own = aligned(name, _with_chains(name, own), self._x[key], same_rows=True)
            arrays[key] = as_array(name, own)
            if arrays[key].shape != shape:
                raise ValueError(
                    f"{name} must have the shape of x[{key!r}], {shape}, got {arrays[key].shape}"
                )
        return self._stacked(arrays)

    def entries_of(self, name: Hashable) -> Array | None:
        if name in self.spans:
            return np.arange(len(self.columns))[self.spans[name]].reshape(self._own_shapes[name])
        return super().entries_of(name)

    def _packed(self, values: dict[Any, Any]) -> Any:
        return values if self._tuple is None else self._tuple(**values)

    def _stacked(self, arrays: dict[Hashable, Array]) -> Array:
        flat = [array.reshape(self.chains * self._length, -1) for array in arrays.values()]
        return np.hstack(flat, dtype=np.float64)


def _posterior(x: Any) -> Any:
    """ArviZ keeps the draws in one group, of an InferenceData or of an xarray DataTree."""
    is_tree = hasattr(type(x), "children")
    if not is_tree and not hasattr(type(x), "add_groups"):
        return x
    if "posterior" in x:
        return x["posterior"].to_dataset() if is_tree else x["posterior"]
    if is_tree and x.data_vars:
        return x.to_dataset()
    raise ValueError(f"x has no group 'posterior', only {list(x)}: pass the group with the draws")


def _labels(values: Any, shape: tuple[int, ...]) -> list[Any]:
    """For each of a parameter's own axes: xarray's coordinates, or else the positions."""
    if _has_draw_axis(values):
        return [values[axis].values.tolist() for axis in values.dims[2:]]
    return list(map(range, shape))


def _as_mapping(x: Any) -> Any:
    return x._asdict() if hasattr(type(x), "_asdict") else x


def _of_a_framework(arrays: Any) -> Any:
    return next((array for array in arrays if is_torch(array) or is_jax_array(array)), None)


def _has_draw_axis(x: Any) -> bool:
    return hasattr(type(x), "dims") and "draw" in x.dims


def _chains_first(name: str, x: Any) -> Any:
    """An xarray's names say which axis is which."""
    if _has_draw_axis(x):
        return x.transpose("chain", "draw", ..., missing_dims="ignore")
    stacked = hasattr(type(x), "dims") and {"chain", "draw"} <= set(x.coords)
    if stacked and (name != "x" or x["draw"].dims != x.dims[:1]):
        raise ValueError(f"{name} has its chains and draws stacked on one axis: {BY_CHAIN}")
    return x


def _with_chains(name: str, x: Any) -> Any:
    one_chain = _has_draw_axis(x) and "chain" not in x.dims
    return _chains_first(name, x.expand_dims("chain") if one_chain else x)


def _as_x_was_turned(values: Any, x: Any) -> Any:
    """Plain values in the shape of a labelled x get its labels."""
    plain = _has_draw_axis(x) and not hasattr(type(values), "dims")
    return x.copy(data=values) if plain and np.shape(values) == x.shape else values
