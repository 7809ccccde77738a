"""What the examples in docstrings need."""

import numpy as np
import pytest

# doctest finds only what is loaded, and some functions load when they are first used.
from sepmetrics import *  # noqa: F403


@pytest.fixture(autouse=True, scope="session")
def _numpy_in_doctests(doctest_namespace):
    doctest_namespace["np"] = np
