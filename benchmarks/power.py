"""`power`: its speed and memory, and how often the contrast finds a false difference."""

from dataclasses import dataclass, replace
from unittest.mock import patch

import pandas as pd

import bodyself
from benchmarks.cohorts import DELAYS, psignifit_seconds
from benchmarks.timing import Line, command
from bodyself.inference.chains import THOROUGH
from bodyself.planning import studies as power

DESIGN = pd.DataFrame({"delay": DELAYS, "trials": 24})
RANGES = {"threshold": (120, 280), "slope": (0.01, 0.04), "lapse": (0, 0.1)}
FALSE_ALARMS = (2, 8)  # per cent


@dataclass(frozen=True)
class Rate(Line):
    @property
    def met(self):
        return FALSE_ALARMS[0] <= self.ours <= FALSE_ALARMS[1]

    def __str__(self):
        target = f"{FALSE_ALARMS[0]} to {FALSE_ALARMS[1]}%, {'met' if self.met else 'MISSED'}"
        return f"| {self.what} | {self.ours:.1f}% | | | {target} | {self.note} |"


def speed(folder):
    DESIGN.to_csv(folder / "design.csv", index=False)
    options = ["--effect", "threshold=15", "--effect-sd", "10", "--participants", "5,10,15,20,25"]
    options += [f"--range={name}={low}:{high}" for name, (low, high) in RANGES.items()]

    def curve(studies):  # of 50 fits each
        arguments = "power", "psychometric", folder / "design.csv", *options, "--studies", studies
        return command(*arguments, cache=folder / "cache")

    curve(20)  # Fills the compilation cache.
    (_, small), (seconds, large) = curve(20), curve(200)
    what = "A power curve of 10,000 `psychometric` fits, the whole command"
    yield Line(what, seconds, "psignifit, 20 tables", 20 * psignifit_seconds(), 1)
    yield Line("Its peak memory", large, "1,000 fits", small, 0.8, "MB")


def false_alarms(groups, spread):
    options = {"effect_sd": spread, "groups": groups, "participants": [8, 16], "studies": 500}
    result = bodyself.power(
        "psychometric", DESIGN, effect={"threshold": 0}, range=RANGES, **options
    )
    for row in result.curve.itertuples():
        people = f"two groups of {row.participants}" if groups else f"{row.participants} people"
        what = f"False alarms in 500 studies of {people}, SD of the effect {spread} ms"
        yield Rate(what, 100 * row.power, note=f"± {100 * row.power_se:.1f}")


def short_cut():
    """The same studies, judged by the short chain and by one as long as those of `fit` together."""
    options = {"effect": {"threshold": 15}, "effect_sd": 15, "participants": 20, "studies": 100}
    short = bodyself.power("psychometric", DESIGN, range=RANGES, **options).curve.iloc[0]
    with patch.object(power, "QUICK", replace(THOROUGH, chains=1, blocks=24, kept=0, most=24)):
        long = bodyself.power("psychometric", DESIGN, range=RANGES, **options).curve.iloc[0]
    note = f"power {short.power:.0%} and {long.power:.0%}; "
    note += f"margin {short.margin:.1f} and {long.margin:.1f} ms"
    gap = max(100 * abs(short.power - long.power), 1e-9)  # The ratio needs a positive number.
    return Line(
        "What the short chain changes",
        gap,
        "simulation error",
        100 * long.power_se,
        1,
        "points",
        note,
    )


def run(folder):
    yield from speed(folder)
    yield short_cut()
    for groups in (False, True):
        for spread in (0, 20):
            yield from false_alarms(groups, spread)
