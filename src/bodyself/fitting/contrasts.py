"""Do conditions or groups differ, and does a quantity go with a covariate?

A contrast compares typical people on the quantity's own scale, draw by draw.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.integrate import trapezoid
from scipy.special import stdtrit
from scipy.stats import invgamma

from bodyself.fitting.conditions import Measured, Question, averaged, questions
from bodyself.fitting.covariates import Covariate
from bodyself.fitting.population import Estimate
from bodyself.inference.chains import USABLE, diagnose

TEXT = ["model", "parameter", "first", "second", "column", "kind", "method", "unit", "at", "status"]
COLUMNS = ["model", "parameter", "first", "second", "estimate", "lower", "upper", "column", "kind"]
COLUMNS += ["participants", "method", "unit", "at", "effect_size", "bayes_factor", "status"]

# The scales of the Cauchy priors on the standardised effect of a difference, and of a slope.
DIFFERENCE_SCALE, SLOPE_SCALE = math.sqrt(2) / 2, math.sqrt(2) / 4

OK = "ok"
EMPTY = "a condition has no data"
ALONE = "a group has only one person"
BOUND = "the data give only a bound in one condition"
CONSTANT = "the covariate does not vary within the groups"
UNCONVERGED = "the chains did not converge"
UNIDENTIFIED = "the data do not identify this quantity"


@dataclass(frozen=True)
class Contrasts:
    """One quantity's rows of `contrasts.csv`. Without an `estimate`, they have no numbers."""

    own: Measured
    estimate: Estimate | None
    bounds: Sequence[int] = ()  # the conditions in which a lone participant has only a bound

    def rows(self, covariates: Mapping[str, Covariate]) -> Iterator[dict[str, Any]]:
        for question in questions(self.own.levels):
            if row := self.difference(question):
                yield row
        for number, (name, covariate) in enumerate(covariates.items()):
            if row := self._relation(number, name, covariate):
                yield row

    def difference(self, question: Question) -> dict[str, Any] | None:
        """None if the quantity's scope leaves no room for it."""
        weights = np.array([question.weight(one.levels) for one in self.own.conditions])
        paired = self.own.paired
        kind = "paired" if question.column in paired else "groups"
        row = _named(question, kind if question.column in question.weights else "interaction")
        groups = self._groups(question, weights, paired)
        row["participants"] = self.own.entries["person"][
            weights[self.own.entries["condition"]] != 0
        ].nunique()
        if np.count_nonzero(weights) < math.prod(map(len, question.weights.values())):
            return row | {"status": EMPTY}
        if self.estimate is None:
            return row
        typical = self.estimate.typical[..., weights != 0]
        draws = typical @ weights[weights != 0]
        if np.abs(draws).max() <= 1e-12 * np.abs(typical).max():
            return None
        row |= self._judged(draws, weights, groups)
        if row["status"] == OK and self.estimate.details:
            sizes = np.array([group.people for group in groups])
            effective = 1 / (np.array([group.weight for group in groups]) ** 2 / sizes).sum()
            row["bayes_factor"] = bayes_factor(row, effective, (sizes - 1).sum(), DIFFERENCE_SCALE)
            row["effect_size"] = row["estimate"] / _pooled_sd(groups)
        return row

    def _relation(self, number: int, name: str, covariate: Covariate) -> dict[str, Any] | None:
        """The change in the mean over conditions, for each unit of a covariate."""
        question = Question(name, f"{name} = x", f"{name} = x + 1", averaged(self.own.levels))
        weights = np.full(len(self.own.conditions), 1 / len(self.own.conditions))
        people = int(covariate.known[self.own.entries["person"].unique()].sum())
        row = _named(question, "covariate") | {"participants": people}
        groups = self._groups(question, weights, self.own.paired)
        freedom = people - len(groups) - 1
        if math.isinf(covariate.sd) or freedom < 1:
            return row | {"status": CONSTANT if freedom > 0 else "too few people have a value"}
        if self.estimate is None or self.estimate.details is None:
            return row
        draws = self.estimate.details.trends[:, :, number] @ weights / covariate.sd
        if not draws.any():
            return None
        row |= self._judged(draws, weights, [])
        if row["status"] == OK:
            row["bayes_factor"] = bayes_factor(row, people, freedom, SLOPE_SCALE)
            row["effect_size"] = row["estimate"] * covariate.sd / _pooled_sd(groups)
        return row

    def _judged(
        self, draws: np.ndarray, weights: np.ndarray, groups: list["_Group"]
    ) -> dict[str, Any]:
        assert self.estimate is not None
        if not np.isfinite(draws).all():
            return {"status": "the quantity has no value for a typical person"}
        if not converged(draws)[0]:
            return {"status": UNCONVERGED}
        status = OK if self.estimate.identified[weights != 0].all() else UNIDENTIFIED
        if any(group.people < 2 for group in groups) and self.own.entries["person"].nunique() > 1:
            status = ALONE
        return interval(draws) | {"status": BOUND if weights[list(self.bounds)].any() else status}

    def _groups(self, question: Question, weights: np.ndarray, paired: list[str]) -> list["_Group"]:
        """The separate sets of people in a question, with each person's own part of it."""
        numbers = np.flatnonzero(weights).tolist()
        apart: dict[tuple[tuple[str, str], ...], list[int]] = {}
        for i in numbers:
            pairs = self.own.conditions[i].levels.items()
            apart.setdefault(tuple(x for x in pairs if x[0] not in paired), []).append(i)
        groups, details = [], self.estimate and self.estimate.details
        for levels, conditions in apart.items():
            entries = self.own.entries[self.own.entries["condition"].isin(conditions)]
            weight, scores = question.weight(dict(levels)), np.empty((1, 0))
            if details:
                entries = entries[~details.guessing[entries["person"]]]
                wide = entries.reset_index().pivot(
                    index="person", columns="condition", values="index"
                )
                complete = wide.dropna().to_numpy(int)
                scores = details.values[:, complete] @ (
                    weights[wide.columns.to_numpy(int)] / weight
                )
            groups.append(_Group(weight, entries["person"].nunique(), scores))
        return groups


class _Group(NamedTuple):
    weight: float
    people: int
    scores: np.ndarray  # draws × those with every condition


def interval(
    draws: np.ndarray, names: tuple[str, ...] = ("estimate", "lower", "upper")
) -> dict[str, float]:
    """The median and the central 95%."""
    return dict(zip(names, np.quantile(draws, [0.5, 0.025, 0.975]).tolist(), strict=True))


def converged(draws: np.ndarray) -> tuple[bool, float, float]:
    """Whether chains × draws may be reported; and their R-hat and effective size."""
    if len(draws) == 1 or not np.ptp(draws):  # One person's own draws, or a constant.
        return True, np.nan, np.nan
    rhat, effective = diagnose(draws)
    return USABLE.met(rhat, effective), float(rhat), float(effective)


def bayes_factor(found: Mapping[str, float], people: float, freedom: float, scale: float) -> float:
    """The default Bayes factor of a t-test (Rouder et al. 2009) that gave this interval.

    Unlike one from the model's own priors, it does not depend on the range of stimuli tested.
    """
    estimate = found["estimate"]
    half = estimate - found["lower"] if estimate > 0 else found["upper"] - estimate
    if not half > 0:
        return np.nan
    t_squared = (stdtrit(freedom, 0.975) * estimate / half) ** 2
    log_g = np.linspace(-12, 30, 2000)
    g = np.exp(log_g)
    spread = 1 + people * g
    gain = np.log1p(t_squared / freedom) - np.log1p(t_squared / (spread * freedom))
    log_terms = (freedom + 1) / 2 * gain - np.log(spread) / 2 + log_g
    log_terms += invgamma.logpdf(g, 0.5, scale=scale**2 / 2)
    return float(trapezoid(np.exp(np.minimum(log_terms, 700)), log_g))


def _pooled_sd(groups: list[_Group]) -> float:
    """The posterior median of the SD of people's scores, within their groups."""
    several = [group.scores for group in groups if group.scores.shape[1] > 1]
    if not several:
        return np.nan
    squares = sum(x.var(1) * x.shape[1] for x in several)
    return float(np.median(np.sqrt(squares / sum(x.shape[1] - 1 for x in several)))) or np.nan


def _named(question: Question, kind: str) -> dict[str, Any]:
    names = {"column": question.column, "first": question.first, "second": question.second}
    return names | {"at": question.at, "kind": kind}
