"""Yes/no answers: a choice of two, of which only the share of yes is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro.distributions import BernoulliProbs, Distribution, constraints
from scipy.special import rel_entr

from bodyself.data.pooling import Given
from bodyself.kernels.chain import safe_log
from bodyself.responses.base import FEWEST_TRIALS, Forecast, Response, Source, Summary
from bodyself.responses.categories import ONE_ANSWER, ChoiceResponse, binned_rates, underlying
from bodyself.responses.overdispersion import varied_rates
from bodyself.responses.trend import SURE, trend

RISING = 1.645  # standard errors


@dataclass(frozen=True)
class YesNoResponse(ChoiceResponse):
    """If it is the `opposite`, the model predicts its complement."""

    opposite: bool = False

    outcomes = np.array([[1.0], [0.0]])

    @property
    def parts(self) -> Mapping[str, str]:
        return {self.name: ""}

    @property
    def source(self) -> str:
        return self.column.complement if self.opposite else self.name

    def fault(self, predicted: Distribution | None = None) -> str:
        binary = predicted is None or predicted.support is constraints.boolean
        return "" if binary else f"{self.name} is yes/no, so needs a Bernoulli"

    def decode(self, source: Source, dataset: np.ndarray) -> Given | None:
        if (yes := source.answers(self.name)) is None:
            return None
        no = source.table["trials"].to_numpy() - yes
        return Given(np.nan_to_num(np.column_stack([yes, no]), copy=False))

    def encode(self, drawn: np.ndarray) -> Any:
        return drawn.astype(int)

    def with_aliases(self, given: Given) -> dict[str, Given]:
        other = self.column.complement
        return {self.name: given} | ({other: Given(given.tallies[:, ::-1])} if other else {})

    def alias(self) -> Response | None:
        own = self.column
        if not own.complement:
            return None
        other = replace(own, complement=self.name, direction=-own.direction, chance=1 - own.chance)
        return replace(self, name=own.complement, column=other, opposite=not self.opposite)

    def log_prob(self, predicted: Distribution, outcomes: Any) -> Array:
        # NumPyro clamps a probability, which would allow an answer that the model rules out.
        if type(underlying(predicted)) is BernoulliProbs:
            return safe_log(jnp.where(outcomes == 1, predicted.mean, 1 - predicted.mean))
        return predicted.log_prob(outcomes)

    def moments(self, predicted: Distribution) -> dict[str, tuple[Array, Array]]:
        mean = 1 - predicted.mean if self.opposite else predicted.mean
        return {self.name: (mean, predicted.variance)}

    def _replicated_rates(
        self, seen: Summary, forecast: Forecast, random: np.random.Generator
    ) -> np.ndarray:
        """They vary as people's usually do. Fitting that variation would explain away a misfit."""
        rates, repeated = forecast.means.clip(0, 1), seen.trials > 1
        if forecast.overdispersed:
            rates[repeated] = varied_rates(rates[repeated], random)
        return rates

    def divergence(self, seen: Summary, expected: np.ndarray) -> float:
        model, data = binned_rates(seen, expected)
        return float((rel_entr(model, data) + rel_entr(np.maximum(1 - model, 0), 1 - data)).sum())

    def oddity(self, seen: Summary, along: str | None) -> tuple[str, bool]:
        column, total = self.column, seen.trials.sum()
        rate = np.average(seen.observed, weights=seen.trials)
        if total < FEWEST_TRIALS:
            return "", False
        if rate in (0, 1):
            return ONE_ANSWER, True
        if not column.direction or along is None:
            return "", False
        by_value, by_size = (
            column.direction * trend(stimulus, seen.observed, seen.trials, seen.conditions)
            for stimulus in (seen.design[along], np.abs(seen.design[along]))
        )
        expected, other = (by_size, by_value) if column.symmetric else (by_value, by_size)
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

    def binomial(self, given: Given) -> tuple[np.ndarray, np.ndarray] | None:
        return given.counts, given.tallies[:, 0]
