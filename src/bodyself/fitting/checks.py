"""Checks on each participant: do the answers make sense, and can the model reproduce them?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from bodyself.fitting.overdispersion import varied_rates
from bodyself.fitting.predictions import CHECKED, Layout, Observed, binned, column_of
from bodyself.inference.estimates import Quantities
from bodyself.model import Column, Model
from bodyself.model.trend import SURE, trend

FEWEST_TRIALS = 12  # fewer cannot show that answers are odd
RISING = 1.645  # standard errors
MISFIT = 0.01  # the predictive p below which a fit's status says so
REJECTING = 0.001  # the same, combined over people, below which the data reject a model
# A shared miss in the rate of yes is tolerated up to SLIGHT, or PULL over a table's trials. Both
# were set on the true curves of simulated studies, and on the speech data.
SLIGHT, PULL = 0.02, 3
MISFIT_MESSAGE = "the model misses these answers"


def judged(
    model: Model, found: Quantities, observed: Sequence[Observed], layout: Layout
) -> Quantities:
    """One table's quantities, with messages on odd answers. These may leave some with no value."""
    odd = [_oddity(x, column_of(model, x.response), layout.along[x.response]) for x in observed]
    messages = [message for message, _ in odd if message]
    if not any(hopeless for _, hopeless in odd):
        return replace(found, messages=messages + found.messages)
    doubtful = {caveat.quantity for caveat in model.caveats}
    names = [name for name, (quantity, _) in found.origins.items() if quantity in doubtful]
    return replace(found, opens={name: {"lower", "upper"} for name in names}, messages=messages)


def _oddity(seen: Observed, column: Column, along: str | None) -> tuple[str, bool]:
    """What is odd about one table's yes/no answers, and whether it rules out a threshold."""
    total, rate = seen.trials.sum(), np.average(seen.observed, weights=seen.trials)
    if not seen.binary or total < FEWEST_TRIALS:
        return "", False
    if rate in (0, 1):
        return "gives one answer only", True
    if not column.direction or along is None:
        return "", False
    with_value, with_size = (
        column.direction * trend(stimulus, seen.observed, seen.trials, seen.conditions)
        for stimulus in (seen.design[along], np.abs(seen.design[along]))
    )
    expected, other = (with_size, with_value) if column.symmetric else (with_value, with_size)
    # A window where the model has a slope, or the reverse, is the model's fault: a misfit.
    if abs(other) > max(SURE, abs(expected) + 1):
        return "", False
    if expected < -SURE:
        return f"answers run the wrong way with {along}, so yes and no may be swapped", True
    if not expected < RISING:
        return "", False
    if abs(rate - column.chance) < SURE * np.sqrt(column.chance * (1 - column.chance) / total):
        return f"may answer at random, with no dependence on {along}", True
    return f"answers show no clear dependence on {along}", False


def predictive_p(
    seen: Observed, means: np.ndarray, variances: np.ndarray, overdispersed: bool = False
) -> float:
    """How often data simulated from the posterior misfit more than the observed data do.

    `means` and `variances` are a trial's, rows × draws. The misfit is χ² over the bins of `kl`.
    With `overdispersed`, the simulated rates vary as people's usually do. Fitting that
    variation to these answers would explain away any misfit.
    """
    order = np.argsort(seen.bins, stable=True)
    starts = np.flatnonzero(np.diff(seen.bins[order], prepend=-1))

    def by_bin(x: np.ndarray) -> np.ndarray:
        return np.add.reduceat(x[order], starts)

    trials = seen.trials[:, None]
    expected, spread = by_bin(trials * means), by_bin(trials * variances) + 1e-12

    def misfit(totals: np.ndarray) -> np.ndarray:
        return ((totals - expected) ** 2 / spread).sum(0)

    observed = misfit(by_bin(trials * seen.observed[:, None]))
    if not seen.binary:
        return float(chdtrc(len(starts), observed).mean())
    # The same numbers for every table, so that a result does not depend on its company.
    random = np.random.default_rng(0)
    rates, repeated = means.clip(0, 1), seen.trials > 1
    if overdispersed:
        rates[repeated] = varied_rates(rates[repeated], random)
    replicated = misfit(by_bin(random.binomial(trials.astype(int), rates)))
    return float((replicated >= observed * (1 - 1e-9)).mean())


def rejected(
    fits: pd.DataFrame, predictions: pd.DataFrame, by: Sequence[str], layout: Layout
) -> bool:
    """Whether the data reject a model, from its fits and predictions for everyone.

    Either its checks fail as a whole in some condition (Fisher's method), or it misses everyone's
    yes/no answers in the same way, too slightly to show in any one person.
    """
    checks = fits.dropna(subset="predictive_p")
    surprise = -2 * np.log(checks["predictive_p"].clip(lower=0.5 / CHECKED))
    levels = [checks[name] for name in by] or np.zeros(len(checks))
    found = [chdtrc(2 * len(x), x.sum()) for _, x in surprise.groupby(levels)]
    for name, about in layout.described().items():
        rows = predictions[predictions["response"] == name]
        if about["kind"] == "yes/no" and about["along"] and len(rows):
            conditions = list(dict.fromkeys([*by, *about["conditions"]]))
            found.append(
                _shared_misfit(rows, about["along"], conditions, checks["trials"].median())
            )
    return bool(min(found, default=1) < REJECTING)


def _shared_misfit(rows: pd.DataFrame, along: str, conditions: list[str], trials: float) -> float:
    """The p of χ² on the residuals summed over people, in tables of so many `trials`."""
    count, rate = rows["trials"], rows["predicted"]
    parts = {"count": count, "residual": count * (rows["observed"] - rate)}
    parts["variance"] = count * rate * (1 - rate)
    bins = [*(rows[name] for name in conditions), binned(rows[along].to_numpy(), count.to_numpy())]
    each = pd.DataFrame(parts).groupby([*bins, rows["participant"]]).sum()
    people = each.groupby(level=list(range(len(bins))))
    total = people.sum()
    variance = np.fmax(total["variance"], people["residual"].var() * people.size())
    # Priors pull everyone's fit the same way, which a large study would show in a true model too.
    tolerated = max(SLIGHT, PULL / trials) * total["count"]
    return chdtrc(len(total), (total["residual"] ** 2 / (variance + tolerated**2)).sum())
