"""Half precision, autocast, rows far from 0, and one row far from the others."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import sepmetrics as sm
from frameworks import DEVICE, assert_close, each, loss_of
from oracles import DIFFERENTIABLE, unit


def far_from_zero(case, spread, rng):
    """With more rows, so that the loss is a small part of the sums behind it."""
    x, other = rng.normal(size=(200, 3)), 1.2 * rng.normal(size=(200 if case.stein else 150, 3))
    if case.options.get("domain") == "sphere":
        return case.but(x=unit(x), score=2000 + spread * other)
    if case.stein:
        return case.but(x=2000 + spread * x, score=(0.3 - x) / spread)
    sizes = {"x_weights": 200, "y_weights": 150}
    weights = {name: rng.uniform(1, 2, n) for name, n in sizes.items() if name in case.arrays}
    return case.but(x=2000 + spread * x, y=2000 + spread * (other + 0.3), **weights)


def rounded(case, library, dtype):
    return case.but(**{n: library.numpy(library.array(a, dtype)) for n, a in case.arrays.items()})


@each(activations=DIFFERENTIABLE[3:])
@pytest.mark.parametrize(("dtype", "spread"), [("float16", 1), ("bfloat16", 20)])
@pytest.mark.usefixtures("without_float64")
def test_half_precision_is_within_a_hundredth(case, dtype, spread, library, rng):
    if dtype == "bfloat16" and library.kind is np.ndarray:
        dtype = "float32"
    case = rounded(far_from_zero(case, spread, rng), library, dtype)
    result = library.run(case, case.arrays, dtype)
    assert str(loss_of(result).dtype).endswith("float32")
    assert_close(library.numpy(loss_of(result)), case.value(), 0.01)
    if case.learned:
        assert str(result[1].dtype).endswith(dtype)
        assert np.isfinite(library.numpy(result[1])).all()


@each()
def test_half_precision_keeps_the_gradient(case, framework, rng):
    # Narrow rows round to equal ones, where a transport cost has a kink and no single gradient.
    spread = 100 if "wasserstein" in str(case) else 1
    case = rounded(far_from_zero(case, spread, rng), framework, "float16")
    half, double = (framework.gradients(case, case.arrays, t) for t in ("float16", "float64"))
    assert all(np.isfinite(gradient).all() for gradient in half.values())
    name = case.variables[0]
    assert_close(half[name], double[name], 0.01)


@each()
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_autocast_changes_nothing(case, dtype, in_torch, rng):
    torch, case = in_torch.torch, far_from_zero(case, 1, rng)

    def under_autocast(**given):
        with torch.autocast(DEVICE, getattr(torch, dtype)):
            return case(**given)

    loss = loss_of(in_torch.run(under_autocast, case.arrays, "float32"))
    assert_close(in_torch.numpy(loss), case.value(in_torch, "float32"), 1e-6)
    cast, plain = (in_torch.gradients(f, case.arrays, "float32") for f in (under_autocast, case))
    assert_close(cast[case.variables[0]], plain[case.variables[0]], 1e-6)


ONE_FAR_ROW = {"x": np.array([[0], [1], [1e9]]), "y": np.array([[2], [3], [1e9]])}


@pytest.mark.parametrize(
    ("loss", "direction"),
    [
        (sm.losses.sliced_wasserstein, [1.0]),
        (sm.losses.max_sliced_wasserstein, [1.0]),
        (sm.losses.f1_ipm, [1.0, 0.0]),
        (sm.losses.f2_ipm, [1.0, 0.0]),
    ],
)
def test_one_far_row_does_not_round_the_others_away(loss, direction, library):
    arrays = ONE_FAR_ROW | {"directions": np.array([direction])}
    assert_close(library.numpy(loss_of(library.run(loss, arrays, "float32"))), 4 / 3, 1e-6)
    if library.kind is not np.ndarray:
        assert_close(library.gradients(loss, arrays, "float32")["y"][:2, 0], [1 / 3, 1 / 3], 1e-6)


@pytest.mark.usefixtures("without_float64")
def test_rows_without_weight_do_not_set_the_centre(library):
    padding, weights = np.full((9, 1), 1e9), np.arange(11) < 2
    arrays = {name: np.vstack([rows[:2], padding]) for name, rows in ONE_FAR_ROW.items()}
    arrays |= {"directions": np.eye(1), "x_weights": 1.0 * weights, "y_weights": 1.0 * weights}
    assert_close(
        library.numpy(library.run(sm.losses.sliced_wasserstein, arrays, "float32")), 2, 1e-6
    )


@pytest.mark.parametrize("dim", [1, 10, 300])
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.usefixtures("without_float64")
def test_a_far_row_under_a_given_width(dim, shared, library, rng):
    def loss(x, y):
        return sm.losses.mmd(x, y, widths=dim**0.5, squared=True)

    for far in np.geomspace(1e3, 1e9, 7):
        x, y = rng.normal(size=(2, 20, dim)).astype(np.float32)
        x[3] *= far
        y[7] = x[3] if shared else y[7]
        rows, signs = np.vstack([x, y]), np.repeat([1, -1], 20) / 20
        exact = signs @ np.exp(-cdist(rows, rows, "sqeuclidean") / (2 * dim)) @ signs
        assert_close(library.numpy(library.run(loss, {"x": x, "y": y}, "float32")), exact, 1e-4)
