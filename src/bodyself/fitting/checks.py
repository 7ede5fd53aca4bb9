"""Checks on each participant: do the answers make sense, and can the model reproduce them?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from bodyself.fitting.predictions import CHECKED, Layout, Observed, binned
from bodyself.inference.estimates import Quantities
from bodyself.model import Model

MISFIT = 0.01  # the predictive p below which a fit's status says so
REJECTING = 0.001  # the same, combined over people, below which the data reject a model
# A shared miss in the rate of yes is tolerated up to SLIGHT, or PULL over a dataset's trials. Both
# were set on the true curves of simulated studies, and on the speech data.
SLIGHT, PULL = 0.02, 3
MISFIT_MESSAGE = "the model misses these answers"


def judged(
    model: Model, found: Quantities, observed: Sequence[Observed], layout: Layout
) -> Quantities:
    """One dataset's quantities, with messages on odd answers, which may leave some unknown."""
    odd = [model.predicting(x.response).oddity(x, layout.along[x.response.name]) for x in observed]
    messages = [message for message, _ in odd if message]
    if not any(hopeless for _, hopeless in odd):
        return replace(found, messages=messages + found.messages)
    doubtful = {caveat.quantity for caveat in model.caveats}
    names = [name for name, (quantity, _) in found.origins.items() if quantity in doubtful]
    return replace(found, opens={name: {"lower", "upper"} for name in names}, messages=messages)


def rejected(
    fits: pd.DataFrame, predictions: pd.DataFrame, by: Sequence[str], layout: Layout
) -> bool:
    """Whether the data reject a model, from its fits and predictions for everyone.

    Either its checks fail as a whole in some condition (Fisher's method), or it misses everyone's
    shares of answers in the same way, too slightly to show in any one person.
    """
    checks = fits.dropna(subset="predictive_p")
    surprise = -2 * np.log(checks["predictive_p"].clip(lower=0.5 / CHECKED))
    levels = [checks[name] for name in by] or np.zeros(len(checks))
    found = [chdtrc(2 * len(x), x.sum()) for _, x in surprise.groupby(levels)]
    for name, about in layout.described(layout.along).items():
        rows = predictions[predictions["response"] == name]
        if layout.responses[name].pools and about["along"] and len(rows):
            conditions = [
                *dict.fromkeys([*by, *about["conditions"]]),
                *[name] * bool(about["levels"]),
            ]
            found.append(
                _shared_misfit(rows, about["along"], conditions, checks["trials"].median())
            )
    return bool(min(found, default=1) < REJECTING)


def _shared_misfit(rows: pd.DataFrame, along: str, conditions: list[str], trials: float) -> float:
    """The p of χ² on the residuals summed over people, in datasets of so many `trials`."""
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
