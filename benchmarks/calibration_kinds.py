"""`calibration` for ratings, measures, detection and estimates."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import bodyself
from benchmarks.calibration import HEADER, STUDIES, scored
from tests.plain_observers import detection, estimates, rated

__all__ = ["HEADER", "run"]
CUTS = [1.5, 2.9, 3.5, 4.1, 5.6, 6.5]


def ratings(random, people, changed):
    location = random.normal(4, 1.5, (people, 1)) + 1.2 * changed
    return {"rating": rated(random, location + random.normal(0, 0.7, location.shape), 1, CUTS)}


def measures(random, people, changed):
    values = random.normal(20, 4, (people, 1)) + random.normal(2 * changed, 2, (people, 3))
    values[0, 1] *= 100
    return {"measure": values}


def detections(random, own, changed):
    signal, (d_prime, criterion, m_ratio) = np.tile([0, 1], 60), own[:3] * [0.4, 0.2, 0.2]
    criterion += 0.1 + 0.4 * changed
    answers = detection(random, signal, d_prime + 1.5, criterion, m_ratio + 0.8, [0.6], [0.8])
    return dict(zip(("signal", "detected", "confidence"), (signal, *answers), strict=True))


def localisations(strategy, random, own, changed):
    pairs = [(-10, -10), (-10, 0), (0, 10), (10, -10), (10, 10), (np.nan, 0), (10, np.nan)]
    first, second = np.tile(pairs, (30, 1)).T
    sigmas = np.exp(0.2 * own[:2]) * [3, 4 + 2 * changed]
    p_common = 1 / (1 + np.exp(-0.5 * own[2]))
    found = estimates(random, first, second, strategy, p_common, sigmas, 0, 15)
    answers = np.clip((found / 5).round(), -2, 2) * 5
    return {"first": first, "second": second} | dict(
        zip(("first_estimate", "second_estimate"), answers, strict=True)
    )


def one_answer(respond, people, random):
    """Conditions a and b are alike, and c differs."""
    [(name, values)] = respond(random, people, np.array([0, 0, 1])).items()
    rows = pd.DataFrame(product(range(people), "abc"), columns=["participant", "task"])
    return rows.assign(**{name: values.ravel()})


def many_trials(respond, people, random):
    """One quantity differs between a and b, and another does not. A lone person is typical."""
    tables = []
    for person, traits in enumerate(random.normal(size=(people, 3))):
        for changed, task in enumerate("ab"):
            own = (traits + random.normal(0, 0.4, 3)) * (people > 1)
            labels = {"participant": person, "task": task}
            tables.append(pd.DataFrame(respond(random, own, changed) | labels))
    return pd.concat(tables, ignore_index=True)


@dataclass(frozen=True)
class Scenario:
    """`null` and `effect` each name a quantity, and the condition that is compared with a."""

    name: str
    model: str
    simulated: Callable
    null: tuple
    effect: tuple
    truth: float
    target: bool = True


def cue(name, model, strategy, people, null):
    simulated = partial(many_trials, partial(localisations, strategy), people)
    return Scenario(name, model, simulated, (null, "b"), ("sigma_second", "b"), 2)


RISE = np.diff(ratings(np.random.default_rng(0), 10**6, np.array([0, 1]))["rating"].mean(0))[0]
MEANS = ("mean", "b"), ("mean", "c")
SCENARIOS = [
    Scenario(
        "`rating`: 24 people, one answer each",
        "rating",
        partial(one_answer, ratings, 24),
        *MEANS,
        RISE,
    ),
    Scenario(
        "`mean`: 20 people, one value each, and one a hundred times too large",
        "mean",
        partial(one_answer, measures, 20),
        *MEANS,
        2,
    ),
    Scenario(
        "`sdt`: 12 people, 120 trials with confidence",
        "sdt",
        partial(many_trials, detections, 12),
        ("meta_d_prime", "b"),
        ("criterion", "b"),
        0.4,
    ),
    cue("`cue-fusion`: 8 people, 210 trials", "cue-fusion", "fusion", 8, "sigma_first"),
    cue("`cue-separate`: one person", "cue-separate", "separate", 1, "sigma_first"),
    cue("`cue-bci`: one person", "cue-bci", "averaging", 1, "p_common"),
]


def one_study(scenario, seed):
    table = scenario.simulated(np.random.default_rng([SCENARIOS.index(scenario), seed]))
    study = bodyself.fit(table, scenario.model, by="task")
    rows = study.contrasts.query("first == 'a'").set_index(["parameter", "second"])
    null, effect = rows.loc[scenario.null], rows.loc[scenario.effect]
    return null, effect, {null.status, effect.status} != {"ok"}


def run(folder):
    for scenario in SCENARIOS:
        yield scored(scenario, [one_study(scenario, seed) for seed in range(STUDIES)])
