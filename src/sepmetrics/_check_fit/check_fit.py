"""One test of whether a sampler's draws come from a model, known by its score or its density."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._core.activations import RELU
from .._core.types import Array, Seed
from .._core.validation import as_estimator_rng, as_integer, check_choice, check_flags, check_memory
from .._formulas.stein import SteinOperator
from .._reports.report import ColumnMeasures, Finding, Report, as_report, as_thresholds
from .._resampling.battery.battery import Battery, sums_kept
from .._resampling.battery.family import Shape
from .._resampling.battery.sums import BlockSigns, SignedSums
from .._resampling.nulls import sign_flips
from .._resampling.pvalues import merged, observed_pvalue
from .._sums.stein_field import SteinField
from .dependence import ChainBlocks, chain_blocks
from .explaining.divergences import about_divergences, divergence_pvalue
from .explaining.explanation import Explanation
from .families import FAMILIES, columns
from .modes.masses import Modes, weigh_modes
from .reading.inputs import as_model
from .scored import ScoredDraws

# A finding gives the places of so many draws.
_ROWS = 10
# With fewer blocks than this, only a large misfit can be found.
_FEW_BLOCKS = 12


def check_fit(
    x: Any,
    score: Any = None,
    *,
    domain: str = "euclidean",
    log_density: Callable[[Any], Any] | None = None,
    constraints: Mapping[Any, Any] | None = None,
    alpha: float = 0.05,
    min_size: float = 0.0,
    n_resamples: int = 999,
    rng: Seed = None,
    progress: bool = False,
) -> Report:
    """A test of draws against a model, by Stein's identity for operator (10), and what is off.

    Under the model E[⟨s, v⟩ h + ⟨v, ∇h⟩] = 0 for any test field v h(x). Such terms are summed over
    blocks of draws that span several autocorrelation times, and whole blocks change sign at random.
    The families of terms are combined as in `compare`. The level is asymptotic. Do not thin.

    With a log density, the modes that the draws visit are weighed too. On R^d the density must be
    smooth, and any boundary must be named in `constraints`. Chains with an effective size under 36
    are refused. Divergences that the sampler reports are a finding if their share is clearly above
    0.25%.

    Args:
        x: a NumPyro `MCMC` or an emcee `EnsembleSampler`, which brings its own model. Or the draws:
            (n, d) or a table, read as one chain in order; (chains, draws, d); a mapping or a
            NamedTuple of (chains, draws, ...) or of (draws, ...) arrays; or ArviZ's or xarray's
            containers, whose axes `chain` and `draw` may come in any order.
        score: the gradient of the model's log density at the draws, in the form of x. A callable
            gets all the draws as one (n, d) array, or a mapping like x if x is one.
        domain: `"euclidean"` or `"sphere"`.
        log_density: a function of one draw, up to a constant, in place of `score` or beside it.
            JAX or PyTorch draws are differentiated by that library, and others by finite
            differences, in up to 5 million calls.
        constraints: from a name, a column or a tuple of them to `"positive"`, `"simplex"` or
            `(low, high)`. Draws, score, density and findings all stay on the user's scale.
        alpha: the level at which findings are given.
        min_size: smaller findings are counted but not listed. The p-value does not change.
        n_resamples: the number of sign flips.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        A `Report`, with the p-value and findings that name the parameters.

    Raises:
        ValueError: if the chains are too short or their axes are out of order, if a draw breaks its
            constraint or has no finite density, if the score is not the gradient of the density, or
            if x holds quantities that are fixed, discrete or computed from the others.

    See Also:
        `compare` checks draws against other draws, for a model with no density.
        `goodness_of_fit_test` tests independent rows with a single metric.

    References:
        For Stein tests of dependent draws by random signs, see Chwialkowski, Strathmann and Gretton
        (2016), "A Kernel Test of Goodness of Fit".

    >>> draws = np.random.default_rng(0).normal(scale=[1, 1.5], size=(4, 500, 2))
    >>> print(check_fit(draws, log_density=lambda x: -x @ x / 2, rng=0))
    The draws do not fit the model (p = 0.001; 2,000 draws in 4 chains, effective size 2,000).
    1. column 1 is 1.5 times too wide (p = 0.001)
    """
    check_choice("domain", domain, ("sphere", "euclidean"))
    check_flags(progress=progress)
    count, rng = as_integer("n_resamples", n_resamples, 1), as_estimator_rng(rng)
    alpha, min_size = as_thresholds(alpha, min_size)
    on_sphere = domain == "sphere"
    model = as_model(x, score, log_density, constraints, on_sphere, progress)
    reported, chains, diverged = model.reported, model.draws.chains, model.draws.diverged
    (size, dim), divergent = reported.values.shape, 0 if diverged is None else int(diverged.sum())
    also_diverged = f". The sampler also diverged at {divergent:,} of the draws" * bool(divergent)
    blocks = chain_blocks(model.points, model.scores, chains, model.if_too_short + also_diverged)
    rows, modes = np.concatenate(blocks.rows), None
    if model.densities is not None and not on_sphere:
        modes = weigh_modes(model.points, model.scores, model.densities, model.densities_at, rng)
    shape = Shape(
        rows=size,
        columns=dim,
        dim=model.points.shape[1],
        chains=len(blocks.rows) * (blocks.rows.shape[1] > 1),
        on_sphere=on_sphere,
        length=size // len(blocks.rows),
        blocks=len(rows),
        modes=len(modes.masses) if modes and modes.reliable else 0,
    )
    check_memory(
        f"n_resamples = {count:,} on {dim:,} parameters in {chains:,} chains",
        8 * (count + len(rows)) * (len(rows) + sums_kept(FAMILIES, shape)),
        "lower n_resamples",
    )
    signs = BlockSigns(rows, sign_flips(len(rows), count, rng).astype(np.float32))
    operator = SteinOperator(RELU, False, on_sphere, by_parts=True)

    def tested(points: Array, scores: Array) -> tuple[Battery, ScoredDraws]:
        field = SteinField(operator, points, operator.drift(points, scores))
        scored = ScoredDraws(field, blocks, reported.values, reported.readout, modes)
        return Battery(FAMILIES, scored, shape, partial(SignedSums, signs), rng, progress), scored

    battery, scored = tested(model.points, model.scores)
    found = Explanation(battery, scored, model, alpha, rng, lambda *other: tested(*other)[0].pvalue)
    statistics, findings = battery.statistics, found.findings
    if diverged is not None and divergent:
        statistics = merged(statistics, count, pvalue := divergence_pvalue(diverged))
        if pvalue <= alpha:
            findings = [about_divergences(diverged, reported), *findings]
        elif battery.pvalue <= alpha:
            found.notes.append(f"The sampler also diverged at {divergent:,} of the draws.")
    passed = observed_pvalue(statistics) > alpha
    weighed = model.densities is not None and not on_sphere and (not modes or modes.reliable)
    notes = found.notes + ([] if found.overriding else _limits(blocks, modes, count, alpha))
    if passed:
        notes = [
            *filter(None, [found.sensitivity]),
            *notes,
            "A mode or a region that no draw reached is not checked.",
        ]
    unknown = np.full(dim, np.nan)
    in_chains = f" in {chains:,} chains" if chains > 1 else ""
    return as_report(
        statistics,
        [] if passed else list(map(_with_rows, findings)),
        alpha=alpha,
        min_size=min_size,
        verdicts=_verdicts(battery.pvalue <= alpha, divergent, weighed),
        summary=f"{size:,} draws{in_chains}, effective size {blocks.effective_size:,}",
        notes=notes + model.remarks,
        columns=reported.names,
        column_pvalues=battery.outcomes[columns].fitted.profiles.pvalues,
        measures=ColumnMeasures(unknown if found.sizes is None else found.sizes, unknown),
        effective_size=blocks.effective_size,
        shape=(dim,),
    )


def _verdicts(misfit: bool, divergent: int, weighed: bool) -> tuple[str, str]:
    """Of a pass, and of a rejection."""
    passed = "No misfit was found"
    if divergent:
        passed = f"The draws pass, but {divergent:,} of them diverged"
    if not weighed:
        passed += f", {'and' if divergent else 'but'} the weights of any modes were not checked"
    if misfit:
        return passed, "The draws do not fit the model"
    return passed, "The sampler diverged too often for its draws to be trusted"


def _with_rows(finding: Finding) -> Finding:
    scores = finding.x_scores
    rows = np.argsort(-scores, kind="stable")[:_ROWS]
    return replace(finding, x_rows=tuple(rows[scores[rows] > scores.min()].tolist()))


def _limits(blocks: ChainBlocks, modes: Modes | None, count: int, alpha: float) -> list[str]:
    """What the test could not have seen."""
    notes = []
    if modes and not modes.reliable:
        notes.append(
            "The draws lie in several modes, or along a curve. The masses of those parts could not "
            "be estimated reliably, so their weights were not checked."
        )
    if math.prod(blocks.rows.shape[:2]) < _FEW_BLOCKS:
        notes.append(
            "The chains are short for their slowest part, so only a large misfit can show."
        )
    if 1 / (1 + count) > alpha:
        notes.append(f"With so few resamples, no misfit could reach p = {alpha:g}.")
    return notes
