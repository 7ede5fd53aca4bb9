"""`sdt`: signal detection with equal variances, and meta-d′ (Maniscalco & Lau 2012).

The evidence is Normal(±d′/2, 1), and the answer is yes above the criterion c. Confidence is that of
an ideal observer with the sensitivity meta-d′ = M·d′ and the criterion M·c, given the answer. Each
step in confidence lies a further gap away from that criterion.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import jax.numpy as jnp
import pandas as pd
from jax import Array
from jax.scipy.special import ndtr
from numpyro.distributions import CategoricalProbs, Distribution, LogNormal, Normal

from bodyself.model import Column, Design, Model, Parameter, Quantity, Values
from bodyself.model.yes_no import YesNo, normal, normal_tail
from bodyself.observers.citations import MANISCALCO
from bodyself.observers.columns import DETECTED
from bodyself.observers.scales import scale_levels

SIGNAL = Column("yes/no", meaning="1 if there was a signal, and 0 if not")
_OTHERWISE = "Bin it with --compute, or do without it: --column confidence=none."


def sdt(table: pd.DataFrame, *, scale: Sequence[int] = ()) -> Model:
    model = Model(
        name="sdt",
        descriptive=True,
        description="Signal detection: d′ and criterion, and meta-d′ if there is a confidence",
        parameters={
            "d_prime": Parameter(Normal(1.0, 1.5), "", "sensitivity", 1.5),
            "criterion": Parameter(Normal(0.0, 1.0), "", "reluctance to say yes"),
        },
        inputs={"signal": SIGNAL},
        responses={"detected": DETECTED},
        predict=predict_answer,
    )
    if not (levels := scale_levels(table, "confidence", scale, _OTHERWISE)):
        return model
    gaps = {
        _gap(answer, level): Parameter(
            LogNormal(math.log(1.2 / len(levels)), 1.0),
            meaning=f"further evidence that a {answer} needs for a confidence of {level}",
            nuisance=True,
        )
        for answer in ("no", "yes")
        for level in levels[1:]
    }
    ratio = Parameter(Normal(0.8, 0.6), "", "meta-d′ / d′", 1.0)
    responses, notes = {}, [f"Confidence was taken to rise from {levels[0]} to {levels[-1]}."]
    if unrated := _unrated(table):
        responses["detected"] = replace(DETECTED, unless="confidence")
        notes.append(f"Rows without a confidence count by their answer alone: {unrated:,}.")
    return replace(
        model,
        citation=MANISCALCO,
        parameters={**model.parameters, "m_ratio": ratio, **gaps},
        responses=responses | {"confidence": Column("rated", levels=levels)},
        predict=Rated(levels),
        derive=derive,
        quantities={"meta_d_prime": Quantity("", "the sensitivity that confidence shows")},
        notes=tuple(notes),
    )


def _unrated(table: pd.DataFrame) -> int:
    answers = table.filter(["detected", "same"]).notna().any(axis="columns")
    return int((answers & table["confidence"].isna()).sum()) if "confidence" in table else 0


def predict_answer(values: Values, design: Design) -> dict[str, Distribution]:
    return {
        "detected": YesNo(normal(_past_criterion(values, design)), jnp.zeros(()), jnp.zeros(()))
    }


def derive(values: Values, design: Design) -> dict[str, Array]:
    return {"meta_d_prime": values["m_ratio"] * values["d_prime"]}


@dataclass(frozen=True)
class Rated:
    """A model's `predict`, for the answer together with its confidence."""

    levels: tuple[int, ...]

    def __call__(self, values: Values, design: Design) -> dict[str, Distribution]:
        def shares(answer: str, evidence: Array) -> Array:
            """P(answer) · P(confidence | answer), from the mean evidence for that answer."""
            gaps = jnp.cumsum(jnp.array([0, *(values[_gap(answer, x)] for x in self.levels[1:])]))
            factor, exponent = map(jnp.asarray, normal_tail(gaps - values["m_ratio"] * evidence))
            at_least = factor / factor[:, :1] * jnp.exp(exponent - exponent[:, :1])
            return ndtr(evidence) * -jnp.diff(at_least, append=0)

        evidence = _past_criterion(values, design)[:, None]
        both = jnp.hstack([shares("no", -evidence)[:, ::-1], shares("yes", evidence)])
        rated = CategoricalProbs(both, validate_args=False)
        return predict_answer(values, design) | {"confidence": rated}


def _past_criterion(values: Values, design: Design) -> Array:
    return values["d_prime"] * (design["signal"] - 0.5) - values["criterion"]


def _gap(answer: str, level: int) -> str:
    return f"gap_{answer}_{level}".replace("-", "minus_")
