"""Which findings a rejection gets. One that would spoil the others is given alone."""

from collections.abc import Callable

import numpy as np

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._reports.report import Finding, Kind, as_finding, bulk_of, size_for_order
from ..._reports.sentences import called, named
from ..._reports.views import SCATTERED_DRAWS, Scatter, View
from ..._resampling.battery.battery import Battery
from ..._resampling.battery.family import Family
from ..._resampling.battery.profiles import LineWitness, Role, clearest_role
from ..families import chains, columns, learned, transient, weights
from ..reading.model import Model
from ..scored import ScoredDraws
from ..stein_terms import ROLES
from .boundaries import about_a_bound, abrupt_ends, end_of_the_density, near_a_bound
from .correction import correction
from .degeneracy import exact_relation
from .derived import check_no_derived
from .parameters import Parameters, sizes_between
from .sampling import about_a_stretch, about_chains, about_weights
from .sensitivity import sensitivity

# By Stein's identity a column has a covariance of −1 with its score. Above this it is reversed.
_OUTWARD = 0.25
# A sign is blamed only for a misfit this clear, and only if the other sign leaves none so clear.
_CLEAR = 0.01
# Between two modes a true score points outward too, but not so many times further out.
_FURTHER = 30
# A combination is given beside single parameters if it is so many times as far off as any of them.
_LARGER = 2
# Findings under this size do not disturb the terms of the other parameters.
_SMALL = 0.3


class Explanation:
    """`retest` gives the p-value of the same draws in other coordinates, or with other scores."""

    def __init__(
        self,
        battery: Battery,
        draws: ScoredDraws,
        model: Model,
        alpha: float,
        rng: np.random.Generator,
        retest: Callable[[Array, Array], float],
    ) -> None:
        self._battery, self._draws, self._model, self._alpha = battery, draws, model, alpha
        self._names, self._rng, self._retest = model.reported.names, rng, retest
        self._flat = not draws.field.operator.on_sphere
        self.notes: list[str] = []
        self.sizes: Array | None = None
        self.findings: list[Finding] = []
        self.sensitivity: str | None = None
        self.overriding = self._overriding() if battery.pvalue <= alpha else None
        if battery.pvalue <= alpha:
            self.findings = [self.overriding] if self.overriding else self._all()
        elif self._flat:
            fixed = correction(draws, None, model.search_rows)
            expected = model.reported.natural(fixed.points)
            self.sizes = sizes_between(draws.natural, expected)
            self.sensitivity = sensitivity(draws, fixed, expected, alpha)

    def _is_off(self, family: Family[ScoredDraws]) -> bool:
        battery = self._battery
        return family in battery.outcomes and (
            family is battery.by_strength()[0] or battery.family_pvalue(family) <= self._alpha
        )

    def _overriding(self) -> Finding | None:
        relation = exact_relation(self._model) if self._flat else None
        if self._flat and not (relation and relation.kind == Kind.MODEL):
            check_no_derived(self._model)
        if self._has_the_wrong_sign():
            return self._about_the_sign()
        if self._is_off(transient):
            self.notes.append("So few draws can hide all else: leave them out, and check again.")
            return about_a_stretch(self._draws, self._names, self._battery.witness(transient))
        if not relation:
            return None
        self.notes.append(
            'Name them in constraints, as "simplex", and check again.'
            if relation.kind == Kind.MODEL
            else "No density gives such draws. Look for a random key that was used twice, and "
            "leave out any quantity that is computed from the others."
        )
        return relation

    def _all(self) -> list[Finding]:
        battery, draws, names, found = self._battery, self._draws, self._names, []
        if self._is_off(weights):
            mode = battery.witness(weights)
            found.append(about_weights(draws, names, mode, battery.family_pvalue(weights)))
        # The next two spoil whatever else would be said of their parameters.
        first = (
            [about_chains(draws, names, battery.witness(chains))] if self._is_off(chains) else []
        )
        stein = [own for own in battery.by_strength() if own not in (weights, chains, transient)]
        if not self._is_off(stein[0]):
            return first + found
        if self._flat and (boundary := self._boundary()):
            # The best affine map is then wrong in every column that depends on these.
            return [*first, boundary, *found]
        spoiled = {name for finding in first for name in finding.columns}
        rest = self._about_parameters(stein[0], needed=not first)
        rest = [own for own in rest if spoiled.isdisjoint(own.columns)]
        if self._flat and any(np.isnan(own.size) and own.kind != Kind.SHAPE for own in rest):
            self.notes.append("A size is left out where it could not be estimated reliably.")
        return first + found + rest

    def _boundary(self) -> Finding | None:
        """One that would explain the rejection. One that only might gets a note."""
        model = self._model
        bounds = near_a_bound(model)
        piled = {column: bound for column, (bound, at) in bounds.items() if at}
        found = about_a_bound(model, piled) if piled else end_of_the_density(model, self._rng)
        suspects = [self._names[column] for column in bounds]
        if not found and self._battery.pvalue <= _CLEAR and (ends := abrupt_ends(model)):
            found = ends[0] if self._fits(*ends[1:]) else None
            suspects = list(dict.fromkeys([*suspects, *ends[0].columns]))
        if found or suspects:
            self.notes.append(
                f"If the model bounds {named(found.columns if found else suspects)}, say so in "
                "constraints: without that, correct draws are rejected. For an order or any other "
                "joint bound, choose parameters in which it is a plain one."
            )
        return found

    def _about_parameters(self, family: Family[ScoredDraws], needed: bool) -> list[Finding]:
        """`family` is the strongest. If a finding is `needed`, it need not be clear on its own."""
        witness = self._battery.witness(family)
        on_a_line = isinstance(witness, LineWitness)
        if not self._flat:
            return [self._on_the_sphere(family, witness) if on_a_line else self._diffuse(witness)]
        parameters = Parameters(self._draws, self._model, self._alpha)
        found, self.sizes = parameters.findings(), parameters.sizes
        if not needed:
            return found
        # The learned lines are the best account of a combination, whichever family saw it first.
        source, line = learned if self._is_off(learned) else family, None
        if source is not columns and isinstance(own := self._battery.witness(source), LineWitness):
            fitted = self._battery.outcomes[source].fitted
            rows = fitted.unseen if source is learned else slice(None)
            line = parameters.about_a_line(fitted.lines.normals[:, own.line], rows)
        z = self._battery.outcomes[columns].sums.z.reshape(len(self._names), len(ROLES), -1)
        together = parameters.about_all(z, apart_from=found)
        if found:
            largest = max(map(size_for_order, found))
            if line and line.size > _LARGER * largest:
                return [line]
            # The few that stand out of many alike would have their sizes overstated.
            if together and together.pvalue <= _CLEAR and largest < _SMALL:
                return [together, *(own for own in found if own.kind != together.kind)]
            return found
        options = [parameters.about_the_clearest(), parameters.about_a_pair(), line, together]
        best = min(filter(None, options), key=lambda own: own.pvalue)
        return [best if on_a_line or best.pvalue <= self._alpha else self._diffuse(witness)]

    def _diffuse(self, witness: tuple[Array, Array]) -> Finding:
        strengths, misfits = witness
        strengths = strengths @ self._draws.readout**2
        leading = tuple(self._names[column] for column in bulk_of(strengths))
        sentence = f"The joint shape of {named(leading)} is wrong"
        if len(leading) == 1:
            sentence = f"{called(leading[0])} has the wrong shape"
            sentence += ", or depends wrongly on the rest" * (len(self._names) > 1)
        view = View("misfit of a draw, whose mean in the model is 0", {"draws": clipped(misfits)})
        return as_finding(
            0.0, sentence, strengths, misfits, None, [view], kind=Kind.SHAPE, columns=leading
        )

    def _on_the_sphere(self, family: Family[ScoredDraws], witness: LineWitness) -> Finding:
        """No affine map keeps the sphere, so a misfit there is given in standard errors."""
        outcome = self._battery.outcomes[family]
        t_scores = outcome.sums.t_scores.reshape(-1, len(ROLES))[witness.line]
        role, strength = clearest_role(ROLES, t_scores)
        line = outcome.fitted.lines.take(slice(witness.line, witness.line + 1))
        importance = line.normals[:, 0] ** 2
        leading = tuple(self._names[column] for column in bulk_of(importance))
        subject = called(leading[0]) if len(leading) == 1 else f"A combination of {named(leading)}"
        return as_finding(
            0.0,
            f"{subject} has the wrong {role}, by {abs(strength):.1f} standard errors",
            importance,
            np.sign(strength) * line.terms()[list(t_scores).index(strength), :, 0],
            None,
            [View(subject, {"draws": line.coordinates()[0][:, 0]})],
            kind={Role.LOCATION: Kind.SHIFT, Role.SPREAD: Kind.SPREAD}.get(role, Kind.SHAPE),
            columns=leading,
        )

    def _has_the_wrong_sign(self) -> bool:
        model = self._model
        if self._flat:
            centred = model.points - model.points.mean(axis=0)
            if np.median((centred * model.scores).mean(axis=0)) <= _OUTWARD:
                return False
            further = _FURTHER * centred[model.search_rows]
            scores = model.scores_at(model.points.mean(axis=0) + further)
            if scores is not None and np.median(further * scores) < 0:
                return False
        elif self._battery.pvalue > _CLEAR:
            return False
        return self._fits(model.points, model.reversed_scores())

    def _fits(self, points: Array, scores: Array) -> bool:
        return self._retest(points, scores) > max(_CLEAR, 1 / len(self._battery.statistics))

    def _about_the_sign(self) -> Finding:
        t, a, _ = self._battery.outcomes[columns].fitted.lines.coordinates()
        points = np.column_stack([t[:, 0], a[:, 0]])[:: 1 + len(t) // SCATTERED_DRAWS]
        view = Scatter((called(self._names[0]), "its score, which should fall"), {"draws": points})
        return as_finding(
            0.0,
            f"{self._model.given_by} most likely has the wrong sign: the draws fit −1 times it",
            np.ones(len(self._names)),
            (a * t).mean(axis=1),
            None,
            [view],
            kind=Kind.MODEL,
            columns=tuple(self._names),
        )
