"""Simulated studies of an effect, each judged by the contrast that `fit` reports."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bodyself.analysis.checks import judged
from bodyself.analysis.cohort import Cohort
from bodyself.analysis.contrasts import UNKNOWN, contrasts
from bodyself.analysis.effects import Effect, Measure
from bodyself.analysis.entries import Entry, gather
from bodyself.analysis.estimates import Quantities, quantities
from bodyself.analysis.predictions import Layout, Observed
from bodyself.analysis.tables import observe
from bodyself.analysis.virtual import Observers, simulate_tables
from bodyself.data.pooling import Arrays, Trials
from bodyself.inference.individual import Fit, draw_tables

TOGETHER = 400  # tables that share their prior draws
CONDITION = "simulated condition"

Task = tuple[int, int]
"""The position of a number of trials, and the first of a block of studies."""


@dataclass(frozen=True)
class Plan:
    """Studies with two conditions of the same people or, if not `paired`, two groups.

    `designs` holds the templates for each number of trials. `participants` rises: only the largest
    study is simulated, and each smaller one is its first so many people.
    """

    effect: Effect
    observers: Observers
    designs: Sequence[Sequence[Trials]]
    participants: Sequence[int]
    studies: int
    paired: bool
    seed: int

    @property
    def block(self) -> int:
        """The studies in one task."""
        return max(1, TOGETHER // (2 * self.participants[-1]))

    @property
    def tasks(self) -> list[Task]:
        firsts = range(0, self.studies, self.block)
        return [(design, first) for design in range(len(self.designs)) for first in firsts]

    def run(self, task: Task) -> Arrays:
        """Each study's contrast: studies × sizes × (estimate, lower, upper, people counted)."""
        design, first = task
        studies, most = min(self.block, self.studies - first), self.participants[-1]
        # Every number of trials meets the same observers, which steadies their comparison.
        random = np.random.default_rng([self.seed, first])
        before, after = self.effect.pairs(self.observers, studies * most, random)
        if not self.paired:
            before, _ = self.effect.pairs(self.observers, studies * most, random)
        templates = [self.designs[design][i] for i in random.permutation(len(self.designs[design]))]
        target = self.effect.measure.target
        both = [simulate_tables(target, points, templates, random) for points in (before, after)]
        tables = [table for pair in zip(*both, strict=True) for table in pair]
        entries = [
            own
            for at in range(0, len(tables), TOGETHER)
            for own in self._entries(tables[at : at + TOGETHER], at, int(random.integers(2**63)))
        ]
        found = [
            [_contrast(entries[start : start + 2 * size]) for size in self.participants]
            for start in range(0, len(entries), 2 * most)
        ]
        return {"contrasts": np.array(found, float)}

    def _entries(self, tables: list[Trials], first: int, seed: int) -> list[list[Entry]]:
        """Each table's entries. Tables alternate between the conditions, from number `first`."""
        measure, numbers = self.effect.measure, first + np.arange(len(tables))
        found = _fitted(measure, tables, seed)
        people = numbers // 2 if self.paired else numbers
        labels = pd.DataFrame({"participant": people, CONDITION: numbers % 2}).astype(str)
        entries: list[list[Entry]] = [[] for _ in tables]
        for entry in gather(labels, found).get(measure.quantity, []):
            if entry.name in measure.names:
                entries[entry.table].append(entry)
        return entries


def with_trials(template: Trials, trials: int) -> Trials:
    """The same design with so many trials in all, shared among its rows in the same proportions."""
    total = template.total()
    wanted = np.diff(np.floor(np.cumsum(total) * trials / total.sum() + 0.5), prepend=0)
    counts = {name: np.round(wanted * count / total) for name, count in template.counts.items()}
    return replace(template, counts=counts).rows(wanted > 0)


def power_table(plan: Plan, results: Iterable[Arrays]) -> pd.DataFrame:
    """A row for each number of trials and of participants, from the results of `plan.tasks`."""
    sums = np.zeros((len(plan.designs), len(plan.participants), 5))
    for (design, _), result in zip(plan.tasks, results, strict=True):
        estimate, lower, upper, counted = np.moveaxis(result["contrasts"], -1, 0)
        size, answered = plan.effect.size, np.isfinite(upper - lower)
        # An interval on the wrong side of 0 has not detected the effect.
        detected = ((lower > 0) & (size >= 0)) | ((upper < 0) & (size <= 0))
        given = [np.where(answered, x, 0) for x in (estimate, (upper - lower) / 2)]
        sums[design] += np.stack([detected, answered, counted, *given], axis=-1).sum(0)
    detected, answered, counted, estimate, margin = sums.reshape(-1, 5).T
    participants = np.tile(plan.participants, len(plan.designs))
    trials = [round(np.mean([one.total().sum() for one in own])) for own in plan.designs]
    power, some = detected / plan.studies, np.where(answered > 0, answered, np.nan)
    lower, upper = wilson(power, plan.studies)
    return pd.DataFrame(
        {
            "trials": np.repeat(trials, len(plan.participants)),
            "participants": participants,
            "power": power,
            "power_se": np.sqrt(power * (1 - power) / plan.studies),
            "lower": lower,
            "upper": upper,
            "estimate": estimate / some,
            "margin": margin / some,
            "counted": counted / (plan.studies * participants * (1 if plan.paired else 2)),
            "studies": plan.studies,
        }
    )


def wilson(share: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval, which unlike ± 2 standard errors has a width at 0 and at 1."""
    pull = ndtri(0.975) ** 2 / count
    middle, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.clip((middle - half) / (1 + pull), 0, 1), np.clip((middle + half) / (1 + pull), 0, 1)


def _fitted(measure: Measure, tables: list[Trials], seed: int) -> list[Quantities | None]:
    """Each table's quantities as `fit` has them: without values where the answers are hopeless."""
    model, target, joined = measure.model, measure.target, Trials.joined(tables)
    joined = replace(joined, design={"cell": np.zeros(len(joined.table)), **joined.design})
    cohort = Cohort(pd.DataFrame(index=range(len(tables))), joined, [])
    layout = Layout.of([model], cohort, list(model.responses))

    def described(fit: Fit, table: Trials, observed: list[Observed]) -> Quantities | None:
        if not math.isfinite(fit.log_evidence):
            return None
        return judged(model, quantities(model, target, fit.draws, table), observed, layout)

    return list(map(described, draw_tables(target, tables, seed), tables, observe(cohort, layout)))


def _contrast(tables: Sequence[Sequence[Entry]]) -> tuple[float, ...]:
    entries = [entry for own in tables for entry in own]
    for row in contrasts(entries) if entries else ():
        if row["column"] == CONDITION:
            return row["estimate"], row["lower"], row["upper"], row["participants"]
    return *UNKNOWN, 0
