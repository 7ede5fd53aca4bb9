"""The population of a model that is not identified: of each quantity that data do measure."""

from collections.abc import Mapping, Sequence

import jax
import numpy as np

from bodyself.data.pooling import Trials
from bodyself.fitting.conditions import Condition, Measured
from bodyself.fitting.population import PRIOR_BLOCKS, Details, Estimate, Request
from bodyself.fitting.reliability import reliability
from bodyself.inference import chains
from bodyself.inference.estimates import quantities
from bodyself.inference.marginal import COMPONENTS, Prior, log_likelihood
from bodyself.inference.structure import Slot
from bodyself.inference.target import Target
from bodyself.model import Model
from bodyself.model.compiled import Compiled
from bodyself.model.formula import Formula
from bodyself.model.priors import centre_and_scale
from bodyself.runtime import Arrays
from bodyself.runtime.batches import padded


def derived_priors(
    model: Model, trials: Sequence[Trials], own: Mapping[str, Measured]
) -> dict[str, Prior]:
    """Each quantity's prior, on the first design that has it. Constants have none."""
    target = Target(Formula.of(model))
    points = np.vstack([target.formula.prior_points(0, block) for block in range(PRIOR_BLOCKS)])
    drawn: dict[int, Arrays] = {}
    priors = {}
    for quantity, one in own.items():
        dataset, name = one.places()[0]
        if dataset not in drawn:
            drawn[dataset] = quantities(model, target, points, trials[dataset]).draws
        draws = drawn[dataset][name]
        if len(np.unique(draws[np.isfinite(draws)])) > COMPONENTS:
            priors[quantity] = Prior.of(draws)
    return priors


def fit_derived(quantity: str, prior: Prior, found: Sequence[Arrays], request: Request) -> Estimate:
    """One quantity's population, from each dataset's own draws of it."""
    conditions, own = request.conditions, request.measured[quantity]
    varied = {one.name: one.varied for one in own.conditions}
    centre, scale = centre_and_scale(prior.draws)
    scale = scale or prior.draws.std()
    slots = [
        Slot(quantity, {**repeat, **levels}, centre, scale, scale)
        for repeat in conditions.repeats
        for levels in varied.values()
    ]
    group = np.array([one.group for one in own.conditions])
    slot = np.array([x.repeat * len(varied) + [*varied].index(x.name) for x in own.conditions])
    person, condition, _ = own.entries.to_numpy().T
    draws = [found[dataset][name] for dataset, name in own.places()]

    shape = padded(len(conditions.people)), len(conditions.repeats), len(varied)
    entry = np.full(shape, -1)
    entry.reshape(shape[0], -1)[person, slot[condition]] = np.arange(len(draws))
    marginals = jax.tree.map(lambda *x: np.array(x)[entry], *map(prior.marginal, draws))
    data = marginals._replace(present=1.0 * (entry >= 0))
    # A chain that started at a stray draw on an end of the window might never leave it.
    middling = np.linspace(0.2, 0.8, request.effort.chains + 2)[1:-1]
    starts = prior.unconstrained(np.quantile(draws, middling, axis=1))
    starts = np.where(entry >= 0, starts[:, entry], np.nan)[:, : len(conditions.people)]
    likelihood = chains.Likelihood(Compiled(()), log_likelihood, data)
    hierarchy, sampled = request.sample(slots, likelihood, starts)

    means = hierarchy.typical(sampled.coefficients)[..., group, slot]
    before = np.repeat(prior.constrained(prior.draws[::32, None]), len(slot), axis=1)
    if not sampled.values.size:
        return Estimate(prior.constrained(means), before)
    middle, steps = means[:, :, None], hierarchy.trends(sampled.coefficients)[..., slot] / 2

    def effects(one: Condition) -> np.ndarray:
        place = slot[own.conditions.index(one)]
        return hierarchy.effects(np.concatenate(sampled.sds), one.group, [place])[:, 0]

    details = Details(
        prior.scale,
        hierarchy.spreads(sampled.sds)[..., group, slot],
        prior.constrained(middle + steps) - prior.constrained(middle - steps),
        prior.constrained(np.concatenate(sampled.values)[:, person, slot[condition]]),
        sampled.guessing.mean(0) > 0.5,
        reliability(own, effects),
    )
    return Estimate(prior.constrained(means), before, details)
