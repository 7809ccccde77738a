"""The examples in docstrings take NumPy as `np`, as a notebook would."""

import numpy as np
import pytest


@pytest.fixture(autouse=True, scope="session")
def _numpy_in_doctests(doctest_namespace):
    doctest_namespace["np"] = np
