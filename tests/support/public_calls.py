"""One valid call of every public function. test_inputs.py varies whichever arguments it has."""

import dataclasses
import inspect
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import laplace

import sepmetrics as sm
from oracles import unit
from sepmetrics import bounds, pairs, plotting, sphere


@dataclasses.dataclass
class Call:
    function: Callable
    arguments: dict
    variant: str = ""

    def __str__(self):
        return self.function.__qualname__ + self.variant

    def takes(self, name):
        return name in inspect.signature(self.function).parameters

    def result(self, **changes):
        defaults = {"rng": 1} if self.takes("rng") else {}
        defaults |= {"ax": Figure().subplots()} if self.takes("ax") else {}
        return self.function(**defaults | self.arguments | changes)

    def __call__(self, **changes):
        return numbers(self.result(**changes))


def numbers(result):
    if isinstance(result, Axes):
        return np.array(result.dataLim.extents)
    if isinstance(result, sm.Spectrum):
        return np.r_[result.energies, result.standard_errors, result.pvalue]
    if hasattr(result, "pvalue"):
        return np.array([result.statistic, result.pvalue])
    if hasattr(result, "axis"):
        return result.axis
    return np.array(getattr(result, "value", result), dtype=float)


def call(function, variant="", **arguments):
    return Call(function, arguments, variant)


_rng = np.random.default_rng(7)
# Whole numbers, so that each can be given as an integer type too.
X, Y, SCORE, OWN_SCORE = (_rng.integers(200, size=(n, 3)).astype(float) for n in (24, 17, 24, 24))
WEIGHTS = {"x_weights": 1.0 + np.arange(24) % 3, "y_weights": 1.0 + np.arange(17) % 4}
THETAS = _rng.integers(1, 9, size=(5, 4)).astype(float)
AXIS = np.array([1.0, 2.0, 2.0])
ON_SPHERE = unit(_rng.normal(size=(24, 3)))
TWO = {"x": X, "y": Y}
SPACE = {"x": X, "score": SCORE, "domain": "euclidean"}
SPHERE = {"x": ON_SPHERE, "score": SCORE, "domain": "sphere"}
LEGENDRE, STEIN, GAUSSIAN = pairs.LegendrePair(2, 3), pairs.SteinPair(3, 3), pairs.GaussianPair(3)
ZONAL, RIDGE = pairs.ZonalPair(np.sin, np.cos, 3), pairs.RidgePair(laplace(), 3)
LEARNED = sm.f1_ipm(X, Y, directions=THETAS)

CALLS = [
    call(sm.Activation().__call__, z=X),
    call(sm.Activation().gives_distance),
    call(sm.f2_kernel, **TWO),
    call(sm.f1_ipm, **TWO, **WEIGHTS),
    call(sm.f1_ipm, "-given", **TWO, **WEIGHTS, directions=THETAS),
    call(LEARNED.witness.__call__, points=X),
    call(sm.f2_ipm, **TWO, **WEIGHTS),
    call(sm.f2_ipm, "-features", **TWO, **WEIGHTS, n_features=600),
    call(sm.f2_ipm, "-given", **TWO, **WEIGHTS, directions=THETAS),
    call(sm.sliced_wasserstein, **TWO, **WEIGHTS, n_projections=9),
    call(sm.sliced_wasserstein, "-planes", **TWO, **WEIGHTS, n_projections=3, subspace_dim=2),
    call(sm.max_sliced_wasserstein, **TWO, **WEIGHTS),
    call(sm.max_sliced_wasserstein, "-given", **TWO, **WEIGHTS, directions=THETAS[:, :3]),
    call(sm.f1_stein, **SPACE, sample_score=OWN_SCORE),
    call(sm.f1_stein, "-sphere", **SPHERE, bias=True, directions=THETAS),
    call(sm.f2_stein, **SPACE),
    call(sm.f2_stein, "-sphere", **SPHERE, sample_score=OWN_SCORE, n_features=50),
    *(
        call(sm.two_sample_test, f"-{metric}", **TWO, metric=metric, n_resamples=19)
        for metric in ("f1", "f2", "sliced", "max_sliced")
    ),
    call(sm.goodness_of_fit_test, "-f1", **SPACE, metric="f1", n_resamples=19),
    call(sm.goodness_of_fit_test, "-sphere", **SPHERE, n_resamples=19),
    call(sm.spectrum, x=ON_SPHERE, max_degree=2, learned=False, n_resamples=19),
    call(sphere.legendre, degree=3, dim=3, t=X),
    call(sphere.legendre_derivative, degree=3, dim=3, t=X),
    call(sphere.legendre_roots, degree=3, dim=3),
    call(sphere.n_harmonics, degree=3, dim=3),
    call(sphere.funk_hecke, activation=sm.Activation(), degree=2, dim=3),
    call(sphere.legendre_harmonic, degree=3, x=X, axis=AXIS),
    call(sphere.legendre_harmonic_gradient, degree=3, x=ON_SPHERE, axis=AXIS),
    call(sphere.spherical_harmonics, degree=3, x=ON_SPHERE),
    call(sphere.sample_uniform, n=5, dim=3),
    call(sphere.sample_rejection, density=lambda p: p[:, 0] ** 2, bound=1, n=5, dim=3),
    call(sphere.sample_zonal, density=np.exp, n=50_000, dim=3, axis=AXIS),
    call(pairs.LegendrePair, degree=2, dim=3, axis=AXIS),
    call(pairs.SteinPair, degree=2, dim=3),
    call(pairs.GaussianPair, dim=3, axis=AXIS),
    call(pairs.ZonalPair, log_mu=np.sin, log_nu=np.cos, dim=3, axis=AXIS),
    call(pairs.RidgePair, law=RIDGE.law, dim=3, axis=AXIS),
    call(pairs.indistinguishable_pair, dim=3),
    *(call(pair.sample, n=5) for pair in (LEGENDRE, STEIN, GAUSSIAN, ZONAL, RIDGE)),
    call(ZONAL.score, x=ON_SPHERE),
    call(STEIN.score, x=ON_SPHERE),
    *map(call, (LEGENDRE.f1_ipm, LEGENDRE.f2_ipm, STEIN.f1_stein, STEIN.f2_stein)),
    *map(call, (GAUSSIAN.f1_ipm, GAUSSIAN.f2_ipm)),
    *map(call, (GAUSSIAN.sliced_wasserstein, GAUSSIAN.max_sliced_wasserstein)),
    call(bounds.theorem2, pair=LEGENDRE),
    *(call(bound, pair=STEIN) for bound in (bounds.lemma10, bounds.lemma11, bounds.theorem3)),
    call(bounds.theorem4, f1=0.1, max_sliced=0.2),
    call(bounds.theorem5, f2_arcsine=0.1, sliced=0.2),
    call(plotting.plot_projection, **TWO, result=LEARNED),
    call(plotting.plot_direction, result=LEARNED),
    call(plotting.plot_null_distribution, result=sm.two_sample_test(X, Y, metric="f2", rng=0)),
]


# These take gaps, text and any shape, so their awkward inputs are in their own test files.
REPORTS = [
    call(sm.compare, **TWO, n_resamples=19),
    call(sm.check_fit, x=_rng.normal(size=(99, 2)), score=np.negative, domain="euclidean"),
]


def public_functions():
    """By qualified name: the exported functions, and the methods of the exported classes."""
    found = {}
    for module in (sm, sphere, pairs, bounds, plotting):
        for item in (getattr(module, name) for name in module.__all__):
            members = vars(item).items() if inspect.isclass(item) else [("", item)]
            found |= {
                member.__qualname__: member
                for name, member in members
                if inspect.isfunction(member) and not name.startswith("_")
            }
    return found
