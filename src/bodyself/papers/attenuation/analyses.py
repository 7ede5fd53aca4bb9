"""What the paper does in both experiments: fit, compare models, recover, and vary the chain."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from bodyself.fitting.fit import fit
from bodyself.model import Model
from bodyself.observers.delay_hmm import delay_hmm, relabel
from bodyself.observers.touch_hmm import touch_hmm
from bodyself.papers.attenuation.cohorts import LABELS, Experiment, answered
from bodyself.papers.attenuation.costs import SUREST, Protocol, divergence
from bodyself.papers.attenuation.fitting import (
    detection,
    draw_starts,
    minimise_cost,
    observed_rates,
)

COMPARISONS = {
    "touch": [("touch-hmm", "bias"), ("bias", "uniform")],
    "delay": [("delay-hmm", "bias"), ("fusion", "bias"), ("separation", "bias")],
}
STRETCHES = (0.5, 2)  # of the paper's chain length


@dataclass(frozen=True)
class Optimum:
    """Each dataset's best point under the paper's cost. `rows` hold its `predicted` rates."""

    name: str
    protocol: Protocol
    rows: pd.DataFrame
    starts: np.ndarray
    points: np.ndarray
    costs: np.ndarray

    @classmethod
    def of(cls, experiment: Experiment, seed: int) -> Self:
        rows, protocol = experiment.rows(), experiment.protocol
        starts = draw_starts(protocol, rows["dataset"].nunique(), seed)
        return cls.fitted(experiment.name, protocol, rows, starts)

    @classmethod
    def fitted(cls, name: str, protocol: Protocol, rows: pd.DataFrame, starts: np.ndarray) -> Self:
        points, costs = minimise_cost(protocol, rows, starts)
        predicted = detection(protocol, points, rows)
        rows = rows.assign(observed=rows["detected"] / rows["trials"], predicted=predicted)
        return cls(name, protocol, rows, starts, points, costs)

    @property
    def labels(self) -> pd.DataFrame:
        return self.rows.drop_duplicates("dataset")[LABELS].reset_index(drop=True)

    def parameters(self) -> pd.DataFrame:
        """Datasets × parameters. Averages of `delay-hmm` make sense only in one labelling."""
        values = self.protocol.values(self.points)
        values = dict(relabel(values)) if self.name == "delay" else values
        return pd.DataFrame({name: np.asarray(values[name]) for name in self.protocol.names})

    def divergences(self, predicted: np.ndarray | None = None) -> np.ndarray:
        """Eq 4 for each dataset, summed over its conditions."""
        rates = self.rows["predicted"].to_numpy() if predicted is None else predicted
        terms = divergence(np.clip(rates, SUREST, 1 - SUREST), observed_rates(self.rows))
        return np.bincount(self.rows["dataset"], terms)


def evidence(experiment: Experiment, seed: int) -> pd.DataFrame:
    """`fits.csv` for the paper's models.

    The causal models have no lapse, as in the paper. `fusion` and `separation` keep theirs: without
    it, one contrary answer would leave them no probability at all.
    """

    def causal(table: pd.DataFrame) -> Model:
        return (touch_hmm if experiment.name == "touch" else delay_hmm)(table).fix({"lapse": 0})

    _, *rivals = dict.fromkeys(name for pair in COMPARISONS[experiment.name] for name in pair)
    counts = experiment.counts.drop(columns="step", errors="ignore")
    unit = {"delay": "ms"} if "delay" in counts else None
    study = fit(
        counts, [causal, *rivals], by="condition", seed=seed, column={"trials": "trials"}, unit=unit
    )
    return study.fits


def differences(name: str, fits: pd.DataFrame) -> pd.DataFrame:
    """Each participant's differences in log evidence: the paper's (Eq 3), and our default."""
    kinds = {"log_evidence_laplace": "laplace", "log_evidence": "sampled"}
    each = fits.set_index(["model", *LABELS])[list(kinds)].rename(columns=kinds).sort_index()
    found = {f"{a} - {b}": each.loc[a] - each.loc[b] for a, b in COMPARISONS[name]}
    return pd.concat(found, names=["comparison"]).reset_index()


def recovery(optimum: Optimum, random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulate the design again from the fitted observers, and fit that.

    Gives the true and recovered parameters, and the same for the probabilities of detection.
    """
    again = answered(optimum.protocol, optimum.points, optimum.rows, random)
    found = Optimum.fitted(optimum.name, optimum.protocol, again, optimum.starts)
    true, recovered = (
        x.labels.join(x.parameters()).melt(LABELS, var_name="parameter", value_name=kind)
        for x, kind in [(optimum, "true"), (found, "recovered")]
    )
    predictions = optimum.rows[[*LABELS, *optimum.protocol.inputs]].assign(
        true=optimum.rows["predicted"], recovered=found.rows["predicted"]
    )
    return true.merge(recovered), predictions.drop(columns="step", errors="ignore")


def chain_length(optimum: Optimum) -> pd.DataFrame:
    """The divergence from the data at each length, with the parameters kept and fitted anew."""
    own = optimum.divergences()
    parts = [optimum.labels.assign(steps=optimum.protocol.steps, kl_kept=own, kl_refitted=own)]
    for stretch in STRETCHES:
        other = replace(optimum.protocol, steps=round(stretch * optimum.protocol.steps))
        kept = optimum.divergences(detection(other, optimum.points, optimum.rows))
        anew = Optimum.fitted(optimum.name, other, optimum.rows, optimum.starts).divergences()
        parts.append(optimum.labels.assign(steps=other.steps, kl_kept=kept, kl_refitted=anew))
    return pd.concat(parts).sort_values("steps", kind="stable")
