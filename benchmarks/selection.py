"""How often the comparison of families names a winner: on noise, and where there is one."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.timing import Line, timed
from bodyself.fitting.frequencies import random_effects

PEOPLE, STUDIES = 20, 400
SURE = 0.95


@dataclass(frozen=True)
class Rate(Line):
    allowed: tuple[float, float] = (0, 100)  # per cent

    @property
    def met(self):
        return self.allowed[0] <= self.ours <= self.allowed[1]

    def __str__(self):
        target = f"{self.allowed[0]} to {self.allowed[1]}%, {'met' if self.met else 'MISSED'}"
        return f"| {self.what} | {self.ours:.1f}% | | | {target} | {self.note} |"


# The log evidences of further families, as participants × families.
RIVALS = {
    "no other rival": np.empty((PEOPLE, 0)),
    "two hopeless rivals": np.full((PEOPLE, 2), -30.0),
    "a rival that wins for one guesser": np.where(np.arange(PEOPLE)[:, None] < 1, 15.0, -30.0),
}


def winners(draw, rivals):
    """The percentage of studies that each family wins."""
    random = np.random.default_rng(0)
    protected = [random_effects(np.hstack([draw(random), rivals]))[2] for _ in range(STUDIES)]
    return 100 * (np.array(protected) >= SURE).mean(axis=0)


def on_noise(families, others):
    spreads = [0.05, 0.5, 1, 3]  # nats, of each evidence
    rates = [
        winners(lambda random, sd=sd: random.normal(0, sd, (PEOPLE, families)), RIVALS[others])
        for sd in spreads
    ]
    note = ", ".join(f"{x.sum():.1f}% at SD {sd}" for x, sd in zip(rates, spreads, strict=True))
    what = f"A winner among {families} families that differ by noise, with {others}"
    return Rate(what, np.sum(rates, axis=1).max(), note=note, allowed=(0, 5))


def favoured(others):
    def draw(random):
        return np.where(random.random((PEOPLE, 1)) < 0.9, [3.0, 0.0], [0.0, 3.0])

    what = f"The family that 90% favour by 3 nats wins, with {others}"
    return Rate(what, winners(draw, RIVALS[others])[0], allowed=(85, 100))


def run(folder):
    for people, families in [(30, 5), (30, 12), (100_000, 3)]:
        evidence = np.random.default_rng(0).normal(size=(people, families))
        seconds, _ = timed(lambda evidence=evidence: random_effects(evidence), 3)
        yield Line(f"Comparing {families} families in {people:,} people", seconds)
    for families, others in product([2, 3, 4], RIVALS):
        yield on_noise(families, others)
    for others in RIVALS:
        yield favoured(others)
