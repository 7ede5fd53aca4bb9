"""How often a person's 95% interval covers their threshold, when their rate varies by level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

import bodyself

HEADER = ["η", "Levels", "Trials a level", "Covered", "Median width", "Called a misfit", "Target"]
PEOPLE = 400
LEAST = {0: 92, 0.2: 90}  # per cent covered, for each η


@dataclass(frozen=True)
class Coverage:
    eta: float
    levels: int
    trials: int
    covered: float
    width: float
    misfits: float

    @property
    def met(self):
        return self.covered >= LEAST[self.eta]

    def __str__(self):
        target = f"at least {LEAST[self.eta]}%, {'met' if self.met else 'MISSED'}"
        design = f"{self.eta:g} | {self.levels} | {self.trials}"
        found = f"{self.covered:.1f}% | {self.width:.0f} ms | {self.misfits:.1f}%"
        return f"| {design} | {found} | {target} |"


def coverage(eta, levels, trials, people=PEOPLE):
    random = np.random.default_rng([1, levels, trials])
    delays = np.linspace(0, 400, levels)
    threshold, slope = random.uniform([140, 0.015], [260, 0.04], (people, 2)).T[..., None]
    guess, lapse = random.uniform(0, 0.05, (2, people, 1))
    rates = guess + (1 - guess - lapse) * expit(slope * (delays - threshold))
    if eta:
        rates = random.beta(rates * (1 / eta**2 - 1), (1 - rates) * (1 / eta**2 - 1))
    table = pd.DataFrame(
        {
            "participant": np.repeat(np.arange(people), levels),
            "delay": np.tile(delays, people),
            "detected": random.binomial(trials, rates).ravel(),
            "trials": trials,
        }
    )
    study = bodyself.fit(table, "psychometric", pool=False)
    found = study.parameters.query("parameter == 'threshold'")
    truth = threshold[found["participant"].astype(int), 0]
    covered = ((found["lower"] < truth) & (truth < found["upper"])).mean()
    width = (found["upper"] - found["lower"]).median()
    misfits = study.fits["status"].str.contains("misses").mean()
    return Coverage(eta, levels, trials, 100 * covered, width, 100 * misfits)


def run(folder):
    for eta in LEAST:
        for levels in (6, 10):
            for trials in (40, 100):
                yield coverage(eta, levels, trials)
