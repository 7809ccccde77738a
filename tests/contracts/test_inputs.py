"""Each kind of awkward input, in every public function that has such an argument."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

import sepmetrics as sm
from frameworks import require
from oracles import ACTIVATIONS, DIFFERENTIABLE, unit
from public_calls import CALLS, ON_SPHERE, REPORTS, SCORE, WEIGHTS, X, Y, public_functions

same = partial(assert_allclose, rtol=1e-9, atol=1e-12)


def each(condition, calls=CALLS):
    return pytest.mark.parametrize("call", [call for call in calls if condition(call)], ids=str)


def each_argument(condition):
    cases = [
        (c, name) for c in CALLS for name, value in c.arguments.items() if condition(name, value)
    ]
    return pytest.mark.parametrize(("call", "name"), cases, ids=str)


def arrays(call):
    return {name: value for name, value in call.arguments.items() if isinstance(value, np.ndarray)}


def tables(call):
    return {n: v for n, v in arrays(call).items() if n in ("x", "y", "score", "sample_score")}


def is_metric(call):
    return "x_weights" in call.arguments


def unconstrained(call):
    return len(tables(call)) > 1 and call.arguments["x"] is X and not call.takes("ax")


def test_every_public_function_is_in_the_table():
    assert set(public_functions()) <= {
        "Report.plot",
        "Report.to_dict",
        # These have their own file.
        *("rank", "Ranking.plot", "Ranking.to_dict", "Spectrum.f2_parts", "Spectrum.plot"),
        *(name for name in public_functions() if name.startswith(("ZonalPair.", "RidgePair."))),
        *(c.function.__qualname__ for c in CALLS + REPORTS),
    }


def read_only(array, _):
    array = array.copy()
    array.flags.writeable = False
    return array


def memory_mapped(array, path):
    np.save(path, array)
    return np.load(path, mmap_mode="r")


CONTAINERS = {
    "list": lambda array, _: array.tolist(),
    "pandas": lambda array, _: (pd.DataFrame if array.ndim == 2 else pd.Series)(array),
    "read-only": read_only,
    "Fortran": lambda array, _: np.asfortranarray(array),
    "strided": lambda array, _: np.repeat(array[::-1], 2, axis=0)[::-2],
    "memory-mapped": memory_mapped,
    "unmasked": lambda array, _: np.ma.masked_array(array, False),
    "big-endian": lambda array, _: array.astype(">f8"),
    "object": lambda array, _: (
        spoiled(array, array.flat[-1].astype(np.float32), object)
        if array.flat[-1] % 1 == 0
        else array
    ),
    "int64": lambda array, _: array if (array % 1).any() else array.astype(np.int64),
    "uint8": lambda array, _: array if (array % 1).any() else array.astype(np.uint8),
}


@each(arrays)
def test_containers_and_integers_give_the_arrays_value(call, tmp_path):
    before = {name: array.copy() for name, array in arrays(call).items()}
    expected = call()
    for kind, convert in CONTAINERS.items():
        changed = {name: convert(array, tmp_path / f"{name}.npy") for name, array in before.items()}
        same(call(**changed), expected, err_msg=kind)
    assert all(np.array_equal(call.arguments[name], array) for name, array in before.items())


@each(unconstrained)
def test_booleans_are_zeros_and_ones(call):
    flags = {name: array > 99 for name, array in tables(call).items()}
    same(call(**flags), call(**{name: array.astype(float) for name, array in flags.items()}))


LABELLED = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "Arrow": pa.Table.from_pandas,
    "xarray": xr.DataArray,
}


@each(lambda call: len(tables(call)) > 1)
@pytest.mark.parametrize("convert", LABELLED.values(), ids=LABELLED)
def test_columns_are_matched_by_name(call, convert):
    named = tables(call) | {n: v for n, v in arrays(call).items() if n == "directions"}
    frames = {n: pd.DataFrame(v, columns=[*"abc", "bias"][: v.shape[1]]) for n, v in named.items()}
    others = {name: frame.iloc[:, ::-1] for name, frame in frames.items() if name != "x"}
    given = {name: convert(frame) for name, frame in (frames | others).items()}
    same(call(**given), call())
    for name, frame in others.items():
        with pytest.raises(ValueError, match=f"^{name} must have the same column names"):
            call(**given | {name: convert(frame.rename(columns={"a": "z"}))})


@each(lambda call: "directions" in call.arguments)
def test_unnamed_directions_go_by_position(call):
    x = pd.DataFrame(call.arguments["x"], columns=list("abc"))
    same(call(x=x, directions=pd.DataFrame(call.arguments["directions"])), call())


@each(unconstrained)
@pytest.mark.parametrize("kind", ["pandas", "polars", "Arrow"])
def test_the_bad_column_is_named(call, kind):
    gap = pd.array([None, *range(len(X) - 1)], dtype="Int64")
    for bad in ("text", pd.Timestamp("2020-01-01"), gap):
        frame = pd.DataFrame(X, columns=list("abc")).assign(b=bad)
        with pytest.raises(ValueError, match=r"^x column 'b' .*compare"):
            call(x=LABELLED[kind](frame))


@each(unconstrained)
@pytest.mark.parametrize("library", ["torch", "jax"])
def test_tensors_give_the_arrays_value(call, library):
    module = require(library)
    # bfloat16 holds these whole numbers exactly.
    if library == "torch":
        kinds = [
            partial(module.tensor, dtype=t, requires_grad=True)
            for t in (module.float64, module.bfloat16)
        ]
    else:
        kinds = [partial(module.numpy.array, dtype=module.numpy.bfloat16)]
    for convert in kinds:
        same(call(**{name: convert(array) for name, array in arrays(call).items()}), call())


def spoiled(array, entry, dtype=float):
    array = array.astype(dtype)
    array.flat[-1] = entry
    return array


@each_argument(lambda _, value: isinstance(value, np.ndarray))
def test_missing_data_is_named(call, name):
    array = call.arguments[name]
    for cause, bad in (
        ("NaN", spoiled(array, np.nan)),
        ("NaN", spoiled(array, None, object)),
        ("inf", spoiled(array, -np.inf)),
        ("missing", spoiled(array, pd.NA, object)),
        ("masked", np.ma.masked_invalid(spoiled(array, np.nan))),
        ("text", spoiled(array, "7", object)),
        ("text", pd.DataFrame(array).assign(label="a")),
        ("complex", array + 1j),
        ("rectangular", [[1, 2], [3]]),
    ):
        with pytest.raises(ValueError, match=f"^{name} .*{cause}"):
            call(**{name: bad})


@each_argument(lambda name, value: isinstance(value, np.ndarray) and name not in ("t", "z"))
def test_wrong_shapes_are_named(call, name):
    array = call.arguments[name]
    for bad in [array[:0], array[None, None]] + [array[..., :-1]] * (name != "x"):
        with pytest.raises(ValueError, match=f"^{name} .*(no rows|shape)"):
            call(**{name: bad})


@each_argument(lambda name, _: name in ("axis", "directions"))
def test_directions_are_normalised_and_never_zero(call, name):
    same(call(**{name: 1e200 * call.arguments[name]}), call(), rtol=1e-7)
    with pytest.raises(ValueError, match=f"^{name} contains a zero vector"):
        call(**{name: 0 * call.arguments[name]})


@each_argument(lambda name, _: name in ("score", "sample_score"))
def test_a_callable_score_is_checked_and_cannot_change_x(call, name):
    def careless(points):
        points[:] = call.arguments[name]
        return points

    same(call(**{name: careless}), call())
    for cause, bad in (("shape", lambda x: x.sum(axis=1)), ("NaN", lambda x: x * np.nan)):
        with pytest.raises(ValueError, match=f"^{name} .*{cause}"):
            call(**{name: bad})


@each(is_metric)
def test_weights_are_relative_and_follow_their_rows(call):
    expected, weights = call(), WEIGHTS["x_weights"]
    same(call(x_weights=1e-9 * weights), expected)
    # A search starts elsewhere on other rows, and stops within its tolerance.
    error = 1e-3 if hasattr(call.result(), "converged") and not call.variant else 1e-9
    same(call(x=X[::-1], x_weights=weights[::-1]), expected, rtol=error)
    same(call(x=X.repeat(weights.astype(int), axis=0), x_weights=None), expected, rtol=error)
    same(call(x=np.vstack([X, 1e9 * X[0]]), x_weights=np.append(weights, 0)), expected)


@each_argument(lambda name, _: name in WEIGHTS)
def test_bad_weights_are_named(call, name):
    weights = WEIGHTS[name]
    for cause, bad in (("negative", spoiled(weights, -1)), ("all zero", 0 * weights)):
        with pytest.raises(ValueError, match=f"^{name} .*{cause}"):
            call(**{name: bad})


@each(lambda call: unconstrained(call) and call.variant not in ("-given", "-planes"))
def test_a_flat_sample_is_one_column(call):
    flat = {name: array[:, 0] for name, array in tables(call).items()}
    same(call(**flat), call(**{name: array[:, None] for name, array in flat.items()}))


@each(unconstrained)
def test_float32_far_from_the_origin(call):
    moved = {n: (v / 50 + 1e4).astype(np.float32) for n, v in tables(call).items() if n in "xy"}
    same(call(**moved), call(**{name: array.astype(float) for name, array in moved.items()}))
    if call.takes("p"):
        same(call(**moved), call(x=X / 50, y=Y / 50), rtol=1e-3)


@each(unconstrained)
def test_constant_columns_give_finite_values(call):
    changed = {name: array * [1, 0, 0] + [0, 0, 5] for name, array in tables(call).items()}
    assert np.isfinite(call(**changed)).all()


@each(lambda call: is_metric(call) and call.takes("bias") and call.variant != "-given")
@pytest.mark.parametrize("activation", ACTIVATIONS[:4], ids=str)
def test_cosines_at_plus_and_minus_one(call, activation):
    x = np.vstack([ON_SPHERE, np.zeros(3)])
    options = {
        "x": x,
        "activation": activation,
        "bias": False,
        "x_weights": None,
        "y_weights": None,
    }
    assert call(y=x, **options) < 1e-7
    assert 0 < call(y=-x, **options) < np.inf


@pytest.mark.parametrize("activation", DIFFERENTIABLE, ids=str)
@pytest.mark.parametrize("domain", ["sphere", "euclidean"])
@pytest.mark.parametrize("bias", [False, True])
def test_stein_kernel_is_continuous_at_equal_and_opposite_rows(activation, domain, bias):
    x = np.vstack([ON_SPHERE, ON_SPHERE, -ON_SPHERE])
    nudged = unit(x + 1e-7 * np.random.default_rng(0).normal(size=x.shape))
    f2 = partial(sm.f2_stein, score=np.cos, domain=domain, activation=activation, bias=bias)
    same(f2(x).value, f2(nudged).value, rtol=1e-5)


@each(lambda call: call.arguments.get("x") is ON_SPHERE)
def test_rows_must_be_on_the_sphere_to_float32_rounding(call):
    same(call(x=ON_SPHERE.astype(np.float32)), call(), rtol=1e-4, atol=1e-5)
    with pytest.raises(ValueError, match=r"^x must lie on the unit sphere.*norm 2"):
        call(x=2 * ON_SPHERE)


@each(lambda call: call.arguments.get("domain") == "sphere")
def test_only_the_tangent_part_of_a_score_counts(call):
    same(call(score=SCORE + 5 * ON_SPHERE), call())


@each(lambda call: call.takes("rng"), CALLS + REPORTS)
def test_seeds_and_threads(call):
    expected = call(rng=5)
    same(call(rng=np.random.default_rng(5)), expected)
    for threads in (1, 3):
        with threadpool_limits(threads):
            same(call(rng=5), expected)
    with pytest.raises(ValueError, match=r"^rng must"):
        call(rng="five")


@each(lambda call: call.takes("progress"), CALLS + REPORTS)
def test_only_a_progress_bar_is_printed(call, capsys):
    expected = call()
    assert capsys.readouterr() == ("", "")
    same(call(progress=True), expected)
    printed = capsys.readouterr()
    assert not printed.out
    assert "it/s" in printed.err


BAD_OPTIONS = {
    **dict.fromkeys(["n", "n_features", "n_projections", "n_resamples"], (0, 2.5, "9")),
    **dict.fromkeys(["subspace_dim", "dim", "bins", "top"], (0, 2.5, None)),
    **dict.fromkeys(["method", "measure", "metric", "domain"], ("other", None)),
    "kind": ("other",),
    **dict.fromkeys(["bias", "paired", "unbiased", "standardize", "coupled"], ("no",)),
    **dict.fromkeys(["variance", "bound", "f1", "sliced", "degree"], (-1, np.nan)),
    "holdout": (-0.1, 1, np.nan),
    "confidence_level": (0, 1, 95, "0.95"),
    "p": (0.5, np.inf),
    "gamma": (np.inf,),
    "activation": ("relu", sm.Activation),
    "pair": (None,),
}


@each(lambda call: any(map(call.takes, BAD_OPTIONS)), CALLS + REPORTS)
def test_bad_options_are_named(call):
    for name in filter(call.takes, BAD_OPTIONS):
        for bad in BAD_OPTIONS[name]:
            with pytest.raises(ValueError, match=f"^{name} "):
                call(**{name: bad})


def labelled(array):
    coordinates = {"row": np.arange(len(array)), "feature": list("abc")[: array.shape[1]]}
    return xr.DataArray(array, coordinates, ("row", "feature"))


@each(lambda call: len(tables(call)) > 1 and not call.takes("ax"), CALLS + REPORTS)
def test_labelled_axes_are_matched_by_name(call):
    given = {name: labelled(array) for name, array in tables(call).items()}
    for name in given.keys() - {"x"}:
        # A score belongs to its row, and the rows of y have no order to keep.
        given[name] = given[name][:: 1 if name == "y" else -1, ::-1].T
    same(call(**given), call())


@pytest.mark.parametrize("container", [lambda array: array, lambda array: xr.Dataset({"b": array})])
def test_the_labelled_score_of_chains_is_matched_by_name(container, rng):
    labels = {"chain": [0, 1], "draw": np.arange(60), "k": ["u", "v"]}
    x = xr.DataArray(rng.normal(size=(2, 60, 2)), labels, tuple(labels))
    check = partial(sm.check_fit, container(x), domain="euclidean", n_resamples=19, rng=0)
    same(
        check(score=container(-x[::-1, :, ::-1].T)).statistic, check(score=container(-x)).statistic
    )


@each(lambda call: call.takes("paired") and not call.variant, CALLS + REPORTS)
@pytest.mark.parametrize("convert", [pd.DataFrame, lambda rows: pd.Series(rows[:, 0]), labelled])
def test_pairs_whose_index_is_in_another_order_are_refused(call, convert):
    unweighted = {name: None for name in WEIGHTS if call.takes(name)}
    with pytest.raises(ValueError, match=r"^paired=True .* index"):
        call(x=convert(X), y=convert(SCORE)[::-1], paired=True, **unweighted)


def test_pairs_go_by_position_under_one_index_or_two_unrelated_ones():
    test = partial(sm.two_sample_test, metric="f2", paired=True, n_resamples=19, rng=0)
    x, y = pd.DataFrame(X)[::-1], pd.DataFrame(SCORE)[::-1]
    for other in (y, y.set_axis(y.index + 24)):
        same(test(x, other).statistic, test(X, SCORE).statistic)
    with pytest.raises(ValueError, match=r"^paired=True .* index"):
        test(x, y[::-1])


@each(lambda call: "x" in call.arguments, CALLS + REPORTS)
@pytest.mark.filterwarnings("error")
def test_a_container_that_is_not_read_says_what_to_pass(call):
    for name, array in tables(call).items():
        frame = pd.DataFrame(array).rename(columns=str)
        refused = {"collect": pl.from_pandas(frame).lazy(), "DataFrame": frame.to_records()}
        # check_fit takes a Dataset, as a mapping of chains.
        if call.function is not sm.check_fit:
            refused["to_dataframe"] = frame.to_xarray()
        for remedy, value in refused.items():
            with pytest.raises(ValueError, match=f"^{name} .*pass .*{remedy}"):
                call(**{name: value})


@each(lambda call: call.arguments.get("x") is X and "y" in call.arguments, CALLS + REPORTS)
def test_integers_of_128_bits(call):
    wide = {n: pl.DataFrame(v).cast(pl.Int128) for n, v in arrays(call).items() if n in "xy"}
    weights = {n: pl.Series(v).cast(pl.Int128) for n, v in arrays(call).items() if n in WEIGHTS}
    same(call(**wide, **weights), call())


def test_repeated_names_go_by_position_where_they_agree():
    x, y = (pd.DataFrame(rows, columns=list("aab")) for rows in (X, Y))
    test = partial(sm.two_sample_test, metric="f2", n_resamples=19, rng=0)
    same(test(x, y).statistic, test(X, Y).statistic)
    with pytest.raises(ValueError, match=r"^y must have the same column names as x, each once"):
        test(x, y.iloc[:, ::-1])
