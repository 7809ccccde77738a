"""A program written against release 3f87b33: it calls the names that this release added.

`results.json`, `signatures.json`, `objects.pickle`, `cells/` and `csv/` were made by that
release. Never regenerate them, and never edit a call here.
"""

import json

import numpy as np
import pandas as pd
from matplotlib import pyplot

import sepmetrics as sm
from released.program import X, Y
from released.second.program import read_report
from sepmetrics import losses
from sepmetrics.experiments import sample_size, sweep

ROWS = np.random.default_rng(0).standard_normal((4, 200, 4))
REPORTS = ("table", "related", "images", "given", "ordered", "transient")


def shifted(n, dim, rng):
    return rng.normal(size=(n, dim)), rng.normal(size=(n, dim)) + 2 * np.eye(dim)[0]


def experiments(results=None):
    options = {"results": results, "jobs": 1, "seed": 0}
    metrics, exact = ["f1_ipm", "max_sliced_wasserstein"], {"max_sliced_wasserstein": lambda d: 2}
    return {
        "sweep": sweep(
            shifted, [2, 3], metrics=metrics, samples=200, repetitions=4, exact=exact, **options
        ),
        "sample_size": sample_size(shifted, [2], tests="f2", draws=20, max_samples=64, **options),
    }


def objects():
    """Reports with each kind of picture and their distances not yet read, and the other results."""
    x, y, train, noise = ROWS
    first, second = (pd.DataFrame(rows, columns=list("abcd")) for rows in (x, y))
    moved = y + 3 * np.eye(4)[2]
    related = second.assign(b=second.a + 0.1 * second.b)
    chains = ROWS[..., :2] + 30 * np.exp(-np.arange(200) / 4)[:, None]
    options = {"n_resamples": 99, "rng": 0}
    return experiments() | {
        "table": sm.compare(first, second.assign(c=second.c + 3), min_size=0.1, **options),
        "related": sm.compare(first, related, features={"a": lambda t: t.a}, **options),
        "images": sm.compare(x.reshape(200, 2, 2), moved.reshape(200, 2, 2), **options),
        "given": sm.compare(x, moved, given=[0], alpha=0.02, **options),
        "ordered": sm.compare(x, moved, ordered=True, **options),
        "transient": sm.check_fit(chains, lambda draws: -draws, **options),
        "ranking": sm.rank(x, {"far": moved, "copy": train + 1e-3 * noise}, train=train, rng=0),
        "functions": [sm.compare, sm.rank, sm.check_fit, sweep, sample_size],
        "losses": [losses.mmd, losses.combined],
    }


def drawn(result):
    figure = result.plot()
    figure.draw_without_rendering()
    pyplot.close(figure)
    return len(figure.axes) > 0


def read(kept):
    """What does not depend on the random draws: these differences are plain."""
    ranking, table = kept["ranking"], kept["table"]
    assert all(json.dumps(kept[name].to_dict()) for name in (*REPORTS, "ranking"))
    assert all(name in str(ranking) and name in ranking._repr_html_() for name in ranking.order)
    finding, (low, high) = table.findings[0], table.distance_interval
    rows = {(row["dim"], row["series"]): row for row in kept["sweep"].rows}
    found = rows[2, "max_sliced_wasserstein"]
    return {name: read_report(kept[name])[:2] for name in REPORTS} | {
        "finding": [finding.kind == "shift", finding.columns == ("c",), round(finding.estimate)],
        "distance": [0.5 < low <= table.distance <= high, table.column_sizes.argmax()],
        "ranking": [ranking.order == ("copy", "far"), ranking.copied["copy"] > 0.9, drawn(ranking)],
        "ranked": [ranking.distances["far"] > 0.5, ranking.pvalues["copy", "far"] < 0.01],
        "sweep": [len(rows), round(found["mean"]), found["exact"], drawn(kept["sweep"])],
        "sample_size": [kept["sample_size"].rows[0]["mean"] < 64, drawn(kept["sample_size"])],
        "functions": [len(function.__name__) for function in kept["functions"] + kept["losses"]],
    }


def results():
    return read(objects()) | {"mmd": [losses.mmd(X, Y)]}
