"""Simulate data sets from known observers, and fit every model to each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from bodyself.data.groups import distinct_rows
from bodyself.data.pooling import Trials
from bodyself.inference.estimates import estimates, quantities
from bodyself.inference.individual import DRAWS, Fit, draw_datasets
from bodyself.inference.target import Target
from bodyself.model import Model
from bodyself.model.formula import Formula
from bodyself.responses.overdispersion import widened
from bodyself.runtime import Arrays
from bodyself.runtime.checkpoints import task_key
from bodyself.setup.cohort import seen_by, shared_responses
from bodyself.simulation.observers import Observers, behaviour, mean_responses, simulate_datasets

TOGETHER = 250  # data sets in a task: datasets of yes/no answers share most of their fits' work
TOGETHER_MEASURED = 25  # those with a continuous response share none
CURVE_DRAWS = 128  # averaged into a fitted curve
ESTIMATES: tuple[str, ...] = ("dataset", "parameter", "truth", "estimate", "lower", "upper")
ESTIMATES += ("learned", "unit", "kind")


class Batch(NamedTuple):
    """Some consecutive data sets of one generating model."""

    model: int
    start: int
    stop: int


@dataclass(frozen=True)
class Simulation:
    """All that determines the numbers. Data set i has the design of template i, in a cycle."""

    models: Sequence[Model]
    observers: Sequence[Observers]
    templates: Sequence[Trials]
    datasets: int
    seed: int

    @property
    def responses(self) -> list[str]:
        """The names of their parts."""
        return [part for one in self.models[0].kinds.values() for part in one.parts]

    def _target(self, model: Model) -> Target:
        """One that predicts the responses under the first model's names."""
        shown = [model.predicting(one) for one in shared_responses(self.models)]
        return Target(Formula.of(model).showing(shown))

    def batches(self) -> list[Batch]:
        size = TOGETHER_MEASURED if self.templates[0].values else TOGETHER
        edges = np.linspace(0, self.datasets, -(-self.datasets // size) + 1).astype(int).tolist()
        return [Batch(i, *ends) for i in range(len(self.models)) for ends in pairwise(edges)]

    def key(self) -> str:
        rows = Trials.joined(self.templates)
        rows = rows.rows(distinct_rows([0 * rows.dataset, *rows.design.values()])[1])
        acts = [behaviour(Target(Formula.of(model)), rows) for model in self.models]
        return task_key("recover", acts, self.observers, self.templates, self.batches(), self.seed)

    def __call__(self, batch: Batch) -> Arrays:
        """The columns in `ESTIMATES`, and measures of each fit as data sets × fitted models."""
        random = np.random.default_rng([self.seed, batch.model, batch.start])
        targets = [Target(Formula.of(model)) for model in self.models]
        templates = [self.templates[i % len(self.templates)] for i in range(*batch[1:])]
        truth = self.observers[batch.model].draw(len(templates), random)
        designs = _by_design(templates)
        datasets: dict[int, Trials] = {}
        for template, own in designs:
            made = simulate_datasets(targets[batch.model], truth[own], [template], random)
            datasets.update(zip(own, made, strict=True))
        trials = Trials.joined([datasets[i] for i in range(len(truth))])
        seed = int(random.integers(2**62))

        fitted, evidence, doubts, found = [], [], [], {}
        for number, (model, target) in enumerate(zip(self.models, targets, strict=True)):
            fits = draw_datasets(target, seen_by(model, trials).split(len(truth)), seed)
            evidence.append([fit.log_evidence for fit in fits])
            doubts.append([bool(fit.problem) for fit in fits])
            draws = np.array([fit.draws[:CURVE_DRAWS] for fit in fits])
            fitted.append(self._curves(self._target(model), draws, designs))
            if number == batch.model:
                if model.overdispersed:
                    fits = self._widened(target, fits, datasets, fitted[-1], seed)
                found = _recovered(model, target, truth, fits, designs, seed)
        true = self._curves(self._target(self.models[batch.model]), truth[:, None], designs)
        return found | {
            "log_evidence": np.array(evidence).T,
            "doubtful": np.array(doubts).T,
            "error": np.stack([_distances(x, true, templates) for x in fitted], 1),
            "gap": np.stack([_distances(x, fitted[batch.model], templates) for x in fitted], 1),
        }

    def _widened(
        self,
        target: Target,
        fits: list[Fit],
        datasets: dict[int, Trials],
        curves: dict[int, np.ndarray],
        seed: int,
    ) -> list[Fit]:
        """The fits with the draws that `fit` reports, which allow for overdispersion."""
        prior, found = target.formula.prior_points(seed)[:DRAWS], []
        for i, fit in enumerate(fits):
            answers = [
                (*counts, curves[i][self.responses.index(name)])
                for name, one in self.models[0].kinds.items()
                # Only without values are its rows those of the design.
                if not datasets[i].values and (counts := one.binomial(datasets[i].responses[name]))
            ]
            draws = widened(fit.draws, prior, *np.hstack(answers)) if answers else fit.draws
            found.append(replace(fit, draws=draws))
        return found

    def _curves(
        self, target: Target, draws: np.ndarray, designs: list[tuple[Trials, list[int]]]
    ) -> dict[int, np.ndarray]:
        """Each data set's mean responses, responses × rows, averaged over its draws."""
        curves: dict[int, np.ndarray] = {}
        for template, own in designs:
            rows = len(template.dataset)
            step = max(1, 2**20 // (rows * draws.shape[1]))  # Bounds the memory of a long design.
            for some in (own[at : at + step] for at in range(0, len(own), step)):
                means = mean_responses(target, np.concatenate(draws[some]), template)
                each = [means[name] for name in self.responses]
                stacked = np.stack(each, 1).reshape(len(some), -1, len(each), rows)
                curves.update(zip(some, stacked.mean(1), strict=True))
        return curves


def _by_design(templates: Sequence[Trials]) -> list[tuple[Trials, list[int]]]:
    """Each distinct design, and the positions of the data sets that have it."""
    designs: dict[str, tuple[Trials, list[int]]] = {}
    for i, template in enumerate(templates):
        designs.setdefault(template.fingerprint(), (template, []))[1].append(i)
    return list(designs.values())


def _distances(
    first: dict[int, np.ndarray], second: dict[int, np.ndarray], templates: Sequence[Trials]
) -> np.ndarray:
    """The root mean square difference over a design's trials, data sets × responses."""
    squares = [
        np.average((first[i] - second[i]) ** 2, axis=1, weights=template.total())
        for i, template in enumerate(templates)
    ]
    return np.sqrt(squares)


def _recovered(
    model: Model,
    target: Target,
    truth: np.ndarray,
    fits: Sequence[Fit],
    designs: list[tuple[Trials, list[int]]],
    seed: int,
) -> dict[str, np.ndarray]:
    """A row for each data set and quantity: the truth, beside what `fit` would report."""
    rows: list[dict[str, Any]] = []
    for template, own in designs if target.dimensions else ():
        prior = quantities(model, target, target.formula.prior_points(seed)[:DRAWS], template)
        # `quantities` relabels, so the truth and the draws of a symmetric model are comparable.
        true = quantities(model, target, truth[own], template).draws
        for place, i in enumerate(own):
            if np.isfinite(fits[i].draws).all():
                posterior = quantities(model, target, fits[i].draws, template)
                rows += [
                    row | {"dataset": i, "truth": true[row["parameter"]][place]}
                    for row in estimates(posterior, prior)
                    if row["parameter"] in true
                ]
    rows.sort(key=lambda row: row["dataset"])
    return {name: np.array([row[name] for row in rows]) for name in ESTIMATES}
