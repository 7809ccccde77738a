"""Weights that are zero, tiny or dominant, and masses that are exactly equal."""

import numpy as np
import pytest

from frameworks import NORMALS, THETAS, TWO, UNBIASED, Case, L, assert_close
from sepmetrics._formulas.transport import merged_plan

WASSERSTEIN = [L.sliced_wasserstein, L.max_sliced_wasserstein]
BOTH_WAYS = {"directions": np.array([[1.0], [-1.0]])}


@pytest.mark.parametrize("function", WASSERSTEIN)
@pytest.mark.parametrize("counts", [None, [1.0], [1.0, 2, 3, 7]])
@pytest.mark.usefixtures("without_float64")
def test_no_mass_crosses_between_equal_clusters_in_float32(function, counts, library, rng):
    x, y = (np.repeat([[0.0], [100.0]], [n, 2 * n], 0) for n in (20, 30))
    arrays = {"x": x + rng.random(x.shape), "y": y + rng.random(y.shape)} | BOTH_WAYS
    if counts:
        arrays["x_weights"] = np.resize(counts, 60)
    case = Case(function, "", arrays, {"p": 4})
    assert_close(case.value(library, "float32"), case.metric(), 1e-4)


@pytest.mark.parametrize("sign", [1.0, -1.0])
def test_a_tiny_weight_counts_at_either_end_of_a_line(sign, library):
    arrays = {"x": [[0], [1000]], "y": [[0.1]], "x_weights": [1, 2e-8], "directions": [[sign]]}
    loss = Case(L.sliced_wasserstein, "", arrays, {"p": 2}).value(library, "float32")
    assert_close(loss, (0.1**2 + 2e-8 * 999.9**2) ** 0.5, 1e-5)


@pytest.mark.parametrize("function", WASSERSTEIN)
@pytest.mark.parametrize("p", [1, 2])
def test_a_zero_weight_has_the_slope_of_raising_it(function, p, framework, rng):
    arrays = {"directions": rng.normal(size=(8, 2))}
    for name, n in (("x", 300), ("y", 250)):
        arrays[name] = rng.normal(size=(n, 2))
        arrays[f"{name}_weights"] = rng.uniform(1, 2, n) * (rng.random(n) < 0.5)
    case = Case(function, "", arrays, {"p": p})
    gradients, value = framework.gradients(case, arrays), case.metric()
    for name in ("x_weights", "y_weights"):
        raised = arrays[name] + 1e-7 * np.eye(len(arrays[name]))
        slopes = np.array([case.but(**{name: w}).metric() - value for w in raised]) / 1e-7
        assert_close(gradients[name], slopes, 1e-5)


@pytest.mark.parametrize("directions", [{}, THETAS], ids=["kernel", "features"])
@pytest.mark.usefixtures("without_float64")
def test_one_row_can_have_nearly_all_the_weight(directions, library):
    weights = np.exp(-20.0 * (np.arange(9) != 4))
    case = Case(L.f2_ipm, "", TWO | directions | {"x_weights": weights}, UNBIASED)
    assert_close(case.value(library, "float32"), case.metric(), 1e-4)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
@pytest.mark.usefixtures("without_float64")
def test_the_scale_of_the_weights_is_free(scale, library):
    weights = {"x_weights": np.arange(9.0), "y_weights": np.arange(7.0)}
    case = Case(L.sliced_wasserstein, "", TWO | NORMALS | weights)
    scaled = case.but(**{name: scale * w for name, w in weights.items()})
    assert_close(scaled.value(library, "float32"), case.metric(), 1e-5)


def test_levels_that_rounding_swapped_keep_their_own_rows():
    x_levels, y_levels = np.array([0.5, np.nextafter(0.5, 0), 1]), np.array([0.25, 1])
    x_rows, y_rows, _, order = merged_plan(x_levels, y_levels)
    assert (x_rows.tolist(), y_rows.tolist()) == ([0, 0, 1, 2, 2], [0, 1, 1, 1, 1])
    assert order.tolist() == [3, 0, 1, 2, 4]
