import pytest

from frameworks import Jax, NumPy, Torch


@pytest.fixture
def in_numpy():
    return NumPy()


@pytest.fixture
def in_torch():
    return Torch()


@pytest.fixture
def in_jax():
    library = Jax()
    library.jax.config.update("jax_enable_x64", True)
    yield library
    library.jax.config.update("jax_enable_x64", False)


@pytest.fixture(params=["numpy", "torch", "jax"])
def library(request):
    return request.getfixturevalue(f"in_{request.param}")


@pytest.fixture(params=["torch", "jax"])
def framework(request):
    return request.getfixturevalue(f"in_{request.param}")


@pytest.fixture
def without_float64(library):
    if hasattr(library, "jax"):
        library.jax.config.update("jax_enable_x64", False)
