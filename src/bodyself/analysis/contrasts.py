"""Do conditions or groups differ, and does a quantity go with a trait? From individual fits.

Each person's conditions are first combined draw by draw into one score with its own uncertainty.
The scores then enter a random-effects regression, in which an uncertain person counts for less.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from bodyself.analysis.entries import (
    Entry,
    Question,
    averaged,
    kind_of,
    levels_of,
    questions,
    within_people,
)

COLUMNS = ["model", "parameter", "first", "second", "estimate", "lower", "upper"]
COLUMNS += ["column", "kind", "participants", "method", "unit"]
UNKNOWN = (np.nan, np.nan, np.nan)

Scores = dict[tuple[str, tuple[tuple[str, str], ...]], np.ndarray]
"""Draws, by participant and the levels of their group."""


def contrasts(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """The rows of `contrasts.csv` for one quantity."""
    within, rows = within_people(entries), []
    for question in questions(levels_of(entries)):
        scores = _scores(entries, question, within)
        groups, design = _indicators(scores)
        needed = prod(len(own) for name, own in question.weights.items() if name not in within)
        weights = np.array([question.weight(dict(group)) for group in groups])
        found = (
            combine(list(scores.values()), design, weights) if len(groups) == needed else UNKNOWN
        )
        rows.append(row(question, kind_of(question, within), found, len(scores)))
    return rows


def relation(entries: Sequence[Entry], trait: str, values: Mapping[str, float]) -> dict[str, Any]:
    """The change in a person's mean for each unit of a trait, within their group."""
    question = Question(trait, f"{trait} = x", f"{trait} = x + 1", averaged(levels_of(entries)))
    known = [one for one in entries if one.participant in values]
    scores = _scores(known, question, within_people(entries))
    groups, design = _indicators(scores)
    traits = np.array([values[participant] for participant, _ in scores])
    design = np.column_stack([design, traits - traits[:1]])
    found = combine(list(scores.values()), design, np.eye(len(groups) + 1)[-1])
    return row(question, "covariate", found, len(scores))


def row(
    question: Question, kind: str, found: Sequence[float], people: int, method: str = "individual"
) -> dict[str, Any]:
    named = {"first": question.first, "second": question.second, "column": question.column}
    interval = dict(zip(("estimate", "lower", "upper"), found, strict=True))
    return named | interval | {"kind": kind, "participants": people, "method": method}


def combine(
    scores: Sequence[np.ndarray], design: np.ndarray, weights: np.ndarray
) -> tuple[float, float, float]:
    """`weights` · the coefficients of the scores on `design`, and its 95% interval.

    The interval comes from the people's own uncertainties. If they scatter more than those
    explain, it widens to a t interval on the scatter, which assumes no equal variances.
    """
    count, terms = design.shape
    if not count or np.linalg.matrix_rank(design) < terms:
        return UNKNOWN
    low, middle, high = np.quantile(scores, [0.1587, 0.5, 0.8413], axis=1)
    own = ((high - low) / 2) ** 2 + 1e-12 * np.var(scores) + 1e-100

    def fitted(between: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weighted = design.T / (own + between)
        solution = np.linalg.solve(weighted @ design, weighted)
        return solution, middle - design @ (solution @ middle), own + between

    def excess(between: float) -> float:  # Paule and Mandel's equation for the variance
        _, residuals, variances = fitted(between)
        return (residuals**2 / variances).sum() - (count - terms)

    most = 2 * count * np.var(middle)
    between = brentq(excess, 0, most, xtol=1e-9 * most) if count > terms and excess(0) > 0 else 0
    solution, residuals, variances = fitted(between)
    influence, leverage = weights @ solution, (design * solution.T).sum(1)
    alone = leverage > 1 - 1e-9
    if count > 1 and (alone & (np.abs(influence) > 1e-12)).any():
        return influence @ middle, np.nan, np.nan  # One person cannot show how their group varies.
    half = ndtri(0.975) * np.sqrt(influence**2 @ own)
    if between:
        shares = influence**2 * variances
        freedom = max(1, shares.sum() ** 2 / (shares @ shares) * (count - terms) / count)
        scatter = ((influence * residuals)[~alone] ** 2 / (1 - leverage[~alone])).sum()
        half = max(half, stdtrit(freedom, 0.975) * np.sqrt(scatter))
    return influence @ middle, influence @ middle - half, influence @ middle + half


def _scores(entries: Sequence[Entry], question: Question, within: Sequence[str]) -> Scores:
    """The scores of those with a value, and not a mere bound, in every condition needed."""
    totals: Scores = {}
    counts: Counter[Any] = Counter()
    for one in entries:
        if question.weight(one.levels) and not one.ends:
            group = tuple((name, level) for name, level in one.levels.items() if name not in within)
            weight = question.weight({name: one.levels[name] for name in within})
            key = one.participant, group
            totals[key] = totals.get(key, 0) + weight * one.draws
            counts[key] += 1
    needed = prod(len(question.weights[name]) for name in within)
    complete = {
        key: x for key, x in totals.items() if counts[key] == needed and np.isfinite(x).all()
    }
    # Someone who turns up in two groups would be counted as two people.
    groups = Counter(participant for participant, _ in complete)
    return {key: x for key, x in complete.items() if groups[key[0]] == 1}


def _indicators(scores: Scores) -> tuple[list[Any], np.ndarray]:
    groups = list(dict.fromkeys(group for _, group in scores))
    design = [[group == one for one in groups] for _, group in scores]
    return groups, np.array(design, float).reshape(len(scores), len(groups))
