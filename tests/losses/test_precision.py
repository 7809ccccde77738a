"""Half precision, autocast, and rows far from 0."""

import numpy as np
import pytest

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
