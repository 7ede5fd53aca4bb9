"""From the options of `recover` and `power` to their templates and virtual observers."""

from collections.abc import Mapping, Sequence

import numpy as np

from bodyself.data.pooling import Trials
from bodyself.errors import InputError
from bodyself.model import Model
from bodyself.runtime import Arrays
from bodyself.setup.cohort import Cohort
from bodyself.setup.prepare import Setup
from bodyself.simulation.observers import Observers, Ranges

MOST_MEASURED = 100_000  # trials a person with a continuous response, which need a row each


def templates_of(setup: Setup, by: Sequence[str] = ()) -> list[Trials]:
    """The design of each participant at each level of `by`, with the inputs of all the models."""
    cohort = Cohort.of(setup, by, blank=True)
    templates = [one for one in cohort.trials.split(len(cohort.datasets)) if len(one.dataset)]
    if cohort.trials.values and max(one.total().sum() for one in templates) > MOST_MEASURED:
        raise InputError(f"The design has over {MOST_MEASURED:,} trials a person. Ask for fewer.")
    return templates


def observers_of(
    model: Model,
    templates: Sequence[Trials],
    *,
    like: Arrays | None,
    ranges: Ranges,
    set: Mapping[str, float] | None,
    seed: int,
) -> Observers:
    """Observers from a saved fit's draws, or from the prior. All have the values in `set`."""
    held = {
        match: (float(value), float(value))
        for name, value in (set or {}).items()
        for match in model.matching(name)
        if match in model.free_names
    }
    return Observers.of(model, fullest(templates), like=like, ranges={**ranges, **held}, seed=seed)


def fullest(templates: Sequence[Trials]) -> Trials:
    """The template that best stands for all: one person may lack a level of a varied parameter."""
    return max(templates, key=lambda one: (len(np.unique(one.design["cell"])), len(one.dataset)))
