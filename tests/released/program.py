"""A program written against release 67ad1f5: it calls every public name, and draws no estimate.

`results.json`, `signatures.json`, `objects.pickle`, `cells/` and `csv/` were made by that
release. Never regenerate them, and never edit a call here.
"""

import inspect

import numpy as np
from matplotlib.figure import Figure

import sepmetrics as sm
from sepmetrics import bounds, pairs, plotting, sphere


def grid(rows, columns, phase):
    return np.sin(phase + np.arange(rows * columns) ** 1.5).reshape(rows, columns)


X, Y, THETAS = grid(24, 3, 0), 2 * grid(17, 3, 1) + [3, 0, 0], grid(6, 4, 2)
UNIT = X / np.linalg.norm(X, axis=1, keepdims=True)
WEIGHTS = {"x_weights": 1 + np.arange(24) % 3, "y_weights": 1 + np.arange(17) % 4}
LEAKY = sm.Activation(alpha=1, a=1.0, b=-0.2)


def objects():
    """One of each result type and pair. The pairs have filled their cached tables."""
    legendre = pairs.LegendrePair(4, 3, axis=[1, 2, 2])
    stein = pairs.SteinPair(3, 3, gamma=2.0)
    legendre.sample(2, rng=0), legendre.f1_ipm(), stein.sample(2, rng=0)
    return {
        "activation": LEAKY,
        "f1": sm.f1_ipm(X, Y, activation=LEAKY, directions=THETAS, **WEIGHTS),
        "f2": sm.f2_ipm(X, Y, directions=THETAS, unbiased=True, **WEIGHTS),
        "f1_stein": sm.f1_stein(X, -2 * X, domain="euclidean", directions=THETAS),
        "sliced": sm.sliced_wasserstein(X, Y, p=2, directions=THETAS[:, :3], **WEIGHTS),
        "max_sliced": sm.max_sliced_wasserstein(X, Y, directions=THETAS[:, :3], **WEIGHTS),
        "test": sm.two_sample_test(X, Y + 20, n_resamples=19, rng=0),
        "bound": bounds.theorem3(stein),
        "legendre": legendre,
        "stein": stein,
        "gaussian": pairs.GaussianPair(3, variance=0.5, axis=[1, 2, 2]),
    }


def read(kept):
    """What a user reads from those objects, whether they are new or unpickled."""
    f1, f2, stein_f1, best = (kept[name] for name in ("f1", "f2", "f1_stein", "max_sliced"))
    legendre, stein, gaussian, test = (kept[n] for n in ("legendre", "stein", "gaussian", "test"))
    activation, bound = kept["activation"], kept["bound"]
    assert (f2.method, f1.columns, best.columns, test.columns) == ("features", None, None, None)
    return {
        "activation": [*activation([-2, 3]), activation.gives_distance(bias=True)],
        "f1": [float(f1), f1.converged, *f1.direction, *f1.witness(X[:2])],
        "f2": [float(f2), f2.squared, f2.monte_carlo_error],
        "f1_stein": [float(stein_f1), stein_f1.converged, *stein_f1.direction.flat],
        "sliced": [float(kept["sliced"]), kept["sliced"].monte_carlo_error],
        "max_sliced": [float(best), best.converged, *best.direction],
        "test": [
            *(test.pvalue, test.statistic > 0, len(test.null_distribution)),
            *(np.linalg.norm(test.direction), test.witness(X).mean() > test.witness(Y + 20).mean()),
        ],
        "bound": [bound.lower, bound.value, bound.holds],
        "legendre": [legendre.f1_ipm(), legendre.f2_ipm(LEAKY), legendre.bias, *legendre.axis],
        "stein": [stein.f1_stein(), stein.f2_stein(LEAKY), stein.gamma, *stein.score(UNIT)[0]],
        "gaussian": [
            *(gaussian.f1_ipm(), gaussian.f2_ipm(), gaussian.f2_ipm("arcsine"), gaussian.variance),
            *(gaussian.sliced_wasserstein(), gaussian.max_sliced_wasserstein()),
        ],
        "samples": np.shape([pair.sample(4, rng=0) for pair in (legendre, stein, gaussian)]),
        "plots": [
            len(plotting.plot_projection(X, Y, f1, bins=5, ax=Figure().subplots()).patches),
            len(plotting.plot_direction(best, names="abc", top=2, ax=Figure().subplots()).patches),
            len(plotting.plot_null_distribution(test, bins=5, ax=Figure().subplots()).lines),
        ],
    }


def results():
    kept = objects()
    legendre, stein, plane = kept["legendre"], kept["stein"], np.eye(3)[:2]
    on_sphere = {"domain": "sphere", "bias": True}
    limits = [
        *(bounds.theorem2(legendre), bounds.lemma10(stein), bounds.lemma11(stein)),
        *(bounds.theorem4(0.2, 0.3), bounds.theorem5(0.2, 0.3), bounds.Bound(1, 3, 2)),
    ]
    return read(kept) | {
        "f2_kernel": sm.f2_kernel(X[:2], Y[:2], activation=sm.Activation(2), bias=False).ravel(),
        "f2_ipm": [
            sm.f2_ipm(X, Y).value,
            sm.f2_ipm(X[:17], Y, method="kernel", unbiased=True, paired=True).squared,
            sm.f2_ipm(X, Y, activation=np.tanh, directions=THETAS).value,
        ],
        "f2_stein": [
            sm.f2_stein(X, np.cos, domain="euclidean", unbiased=True).squared,
            sm.f2_stein(UNIT, stein.score, **on_sphere).value,
            sm.f2_stein(UNIT, stein.score, directions=THETAS, unbiased=True, **on_sphere).squared,
            sm.f2_stein(UNIT, stein.score, sample_score=np.zeros_like, domain="sphere").value,
        ],
        "planes": [
            sm.sliced_wasserstein(X, Y, subspace_dim=2, directions=plane).value,
            sm.max_sliced_wasserstein(X, Y, p=2, subspace_dim=2, directions=plane).value,
        ],
        "statistics": [
            sm.two_sample_test(X, Y, metric="f2", standardize=False).statistic,
            sm.two_sample_test(X[:, 0], Y[:, 0], metric="sliced").statistic,
            sm.goodness_of_fit_test(X, -2 * X, domain="euclidean", metric="f2").statistic,
        ],
        "bounds": [[b.lower, b.value, min(b.upper, 1e9), b.holds] for b in limits],
        "indistinguishable_pair": pairs.indistinguishable_pair(4).degree,
        "polynomials": [
            *(sphere.legendre(5, 4, 0.3), sphere.legendre_derivative(5, 4, 0.3)),
            *(sphere.n_harmonics(5, 4), sphere.funk_hecke(LEAKY, 2, 4)),
            *sphere.legendre_roots(5, 4),
            *sphere.legendre_roots(1000, 1000)[::111],
        ],
        "harmonics": [
            *sphere.legendre_harmonic(3, X[:2], axis=[1, 2, 2]),
            *sphere.legendre_harmonic_gradient(3, UNIT[:1])[0],
            *sphere.spherical_harmonics(2, UNIT[:1])[0],
        ],
        "samplers": np.linalg.norm(
            [
                sphere.sample_uniform(2, 3, rng=0),
                sphere.sample_rejection(lambda p: p[:, 0] ** 2, 1.0, 2, 3, rng=0),
                sphere.sample_zonal(np.exp, 2, 3, axis=[1, 0, 0], rng=0),
            ],
            axis=2,
        ),
    }


def signature(function):
    return [
        [parameter.name, parameter.kind.name, repr(parameter.default)]
        for parameter in inspect.signature(function).parameters.values()
    ]
