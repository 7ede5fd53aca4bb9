"""Are the group's statements right? Simulated studies with a known truth, under `fit`'s defaults.

The studies are made without bodyself. In each, one quantity truly differs and another does not, so
the same fit is scored for its coverage, its bias and its false alarms.
"""

import os
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import bodyself

HEADER = ["Studies", "Null", "False alarms", "Effect", "Covered", "Mean / truth", "Failed", ""]
STUDIES = int(os.environ.get("BODYSELF_STUDIES", 200))
DELAYS = np.array([0, 83, 167, 250, 333, 417])

# Threshold (ms), ln slope, logit guess and logit lapse: a typical person, and their SDs between
# people and between one person's conditions.
TYPICAL = np.array([200, np.log(0.025), logit(0.02), logit(0.02)])
TRAITS, DEVIATIONS = np.array([30, 0.25, 0.5, 0.5]), np.array([15, 0.12, 0.2, 0.2])
LATER, STEEPER = np.array([40, 0, 0, 0]), np.array([0, np.log(1.5), 0, 0])


@dataclass(frozen=True)
class Group:
    """`changes` are added to `TYPICAL` in each condition. `spread` multiplies the people's SDs."""

    people: int
    changes: dict
    spread: float = 1.0
    guessers: int = 0
    missing: float = 0.0  # the share of people who lack one condition


@dataclass(frozen=True, eq=False)
class Scenario:
    """`null` and `effect` each name a quantity and the column of its contrast.

    Where the design cannot tell the two apart, no analysis is calibrated, and there is no `target`.
    """

    name: str
    groups: dict
    null: tuple
    effect: tuple
    truth: float
    trials: int = 24
    traits: np.ndarray = field(default_factory=TRAITS.copy)
    target: bool = True

    def simulated(self, random):
        tables = []
        for name, group in self.groups.items():
            for person in range(group.people):
                own = TYPICAL + group.spread * random.normal(0, self.traits)
                lacking = random.choice([*group.changes]) if random.random() < group.missing else ""
                for condition, change in group.changes.items():
                    at = own + change + group.spread * random.normal(0, DEVIATIONS)
                    guess, lapse = expit(at[2:])
                    p = guess + (1 - guess - lapse) * expit(np.exp(at[1]) * (DELAYS - at[0]))
                    yes = random.binomial(
                        self.trials, 0 * p + 0.5 if person < group.guessers else p
                    )
                    labels = {"participant": f"{name}{person}", "group": name, "task": condition}
                    rows = {"delay": DELAYS, "detected": yes, "trials": self.trials}
                    tables += [pd.DataFrame(labels | rows)] * (condition != lacking)
        return pd.concat(tables, ignore_index=True)


def paired(people, change, first=0, **options):
    return {"all": Group(people, {"a": first, "b": first + change}, **options)}


THRESHOLD, SLOPE = ("threshold", "task"), ("slope", "task")
SCENARIOS = [
    Scenario(
        "24 and 8 people, with SDs of 17 and 50 ms",
        {"a": Group(24, {"a": 0}, 0.5), "b": Group(8, {"a": STEEPER * 1.5}, 1.5)},
        ("threshold", "group"),
        ("slope", "group"),
        0.025 * (1.5**1.5 - 1),
    ),
    Scenario(
        "Floors of 0.02 and 0.25",
        paired(16, np.array([0, 0, logit(0.25) - logit(0.02), 0])),
        THRESHOLD,
        ("guess", "task"),
        0.23,
    ),
    Scenario(
        "A fifth of the thresholds beyond the range tested",
        paired(20, 1.75 * LATER, np.array([125, 0, 0, 0])),
        SLOPE,
        THRESHOLD,
        70,
        traits=TRAITS * [2, 1, 1, 1],
    ),
    Scenario("One guesser in 20", paired(20, STEEPER, guessers=1), THRESHOLD, SLOPE, 0.0125),
    Scenario("30 trials a condition", paired(20, LATER), SLOPE, THRESHOLD, 40, trials=5),
    Scenario(
        "A mixed 2 × 2, in which a fifth lack a condition",
        {
            "a": Group(10, {"a": 0, "b": LATER}, missing=0.2),
            "b": Group(10, {"a": LATER / 2, "b": 1.5 * LATER}, missing=0.2),
        },
        ("threshold", "group × task"),
        THRESHOLD,
        40,
    ),
    Scenario(
        "8 people, with ceilings of 0.98 and 0.70 that the stimuli barely reach",
        paired(8, np.array([0, 0, 0, logit(0.3) - logit(0.02)]), np.array([50, -0.33, 0, 0])),
        THRESHOLD,
        ("lapse", "task"),
        0.28,
        target=False,
    ),
    Scenario(
        "Two groups of 6",
        {"a": Group(6, {"a": 0}), "b": Group(6, {"a": STEEPER})},
        ("threshold", "group"),
        ("slope", "group"),
        0.0125,
    ),
]


@dataclass(frozen=True)
class Row:
    """Percentages of the studies, and the mean estimate over the truth."""

    scenario: Scenario
    alarms: float
    covered: float
    ratio: float
    failed: float

    @property
    def met(self):
        calibrated = 2 <= self.alarms <= 8 and 92 <= self.covered <= 98
        sound = calibrated and abs(self.ratio - 1) <= 0.1 and self.failed < 2
        return sound or not self.scenario.target

    def __str__(self):
        null, effect = (f"`{x}`, {y}" for x, y in (self.scenario.null, self.scenario.effect))
        figures = f"{self.alarms:.1f}% | {effect} | {self.covered:.1f}% | {self.ratio:.2f}"
        verdict = ("met" if self.met else "MISSED") if self.scenario.target else "no target"
        return f"| {self.scenario.name} | {null} | {figures} | {self.failed:.1f}% | {verdict} |"


def one_study(scenario, seed):
    """The two contrasts; and whether anything failed to converge, or either is not reported."""
    table = scenario.simulated(np.random.default_rng([SCENARIOS.index(scenario), seed]))
    by = [name for name in ("group", "task") if table[name].nunique() > 1]
    study = bodyself.fit(table, "psychometric", by=by)
    rows = study.contrasts.query("at == ''").set_index(["parameter", "column"])
    null, effect = rows.loc[scenario.null], rows.loc[scenario.effect]
    statuses = pd.concat([study.contrasts["status"], study.population["status"]])
    failed = statuses.str.contains("converge").any() or {null.status, effect.status} != {"ok"}
    return null, effect, failed


def scored(scenario, results):
    nulls, effects, failed = zip(*results, strict=True)
    null, effect = (pd.DataFrame(rows).query("status == 'ok'") for rows in (nulls, effects))
    return Row(
        scenario,
        100 * ((null["lower"] > 0) | (null["upper"] < 0)).mean(),
        100 * ((effect["lower"] < scenario.truth) & (effect["upper"] > scenario.truth)).mean(),
        effect["estimate"].mean() / scenario.truth,
        100 * np.mean(failed),
    )


def run(folder):
    for scenario in SCENARIOS:
        yield scored(scenario, [one_study(scenario, seed) for seed in range(STUDIES)])
