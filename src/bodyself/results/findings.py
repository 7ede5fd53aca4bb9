"""Contrasts, populations and flags as plain sentences, for the summary and the report."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bodyself.analysis.estimates import LITTLE_LEARNED

MOST_SENTENCES = 12
MISFIT = 0.01  # a predictive p below which a fit is pointed out


def informed(
    contrasts: pd.DataFrame, parameters: pd.DataFrame, models: Sequence[str]
) -> pd.DataFrame:
    """The contrasts of these models, but for what the data hardly informed."""
    names = parameters["parameter"].str.partition("[")[0]
    learned = parameters["learned"].groupby([parameters["model"], names]).median()
    known = learned.index[learned >= LITTLE_LEARNED]
    quantities = pd.MultiIndex.from_frame(contrasts[["model", "parameter"]])
    return contrasts[contrasts["model"].isin(models) & quantities.isin(known)]


def differences(
    contrasts: pd.DataFrame, parameters: pd.DataFrame, models: Sequence[str]
) -> list[str]:
    """A sentence for each informed contrast of these models."""
    rows = list(informed(contrasts, parameters, models).itertuples())
    sentences = _capped([_difference(row) for row in rows], "contrasts")
    if len(rows) > 4:
        sentences.append("The intervals are not adjusted for the number of comparisons.")
    return sentences


def _difference(row: Any) -> str:
    subject = f"{row.model}: {row.parameter}"
    where = {
        "covariate": f"for each unit of {row.column}",
        "interaction": f"for {row.second} than for {row.first}",
    }.get(row.kind, f"at {row.column}={row.second} than at {row.first}")
    if np.isnan(row.lower):
        return f"{subject} cannot be compared {where.replace(' than ', ' and ')}: too few values."
    sign, word = (1, "higher") if row.estimate >= 0 else (-1, "lower")
    lower, upper = sorted([sign * row.lower, sign * row.upper])
    size = interval(sign * row.estimate, lower, upper, row.unit)
    verdict = "a clear" if row.lower > 0 or row.upper < 0 else "no clear"
    noun = {"covariate": "relation", "interaction": "interaction"}.get(row.kind, "difference")
    basis = {"paired": ", paired", "groups": ", separate groups"}.get(row.kind, "")
    basis += ", pooled" * (row.method == "pooled")
    return (
        f"{subject} is {word} by {size} {where}: {verdict} {noun} (n = {row.participants}{basis})."
    )


def populations(population: pd.DataFrame, models: Sequence[str]) -> list[str]:
    """A sentence for each pooled quantity and condition, and for those that were not pooled."""
    own = population[population["model"].isin(models)]
    conditions = own.columns[2 : own.columns.get_loc("estimate")]
    sentences = []
    for _, row in own[own["status"] == "ok"].iterrows():
        levels = ", ".join(f"{name}={level}" for name, level in row[conditions].dropna().items())
        typical = interval(row["estimate"], row["lower"], row["upper"], row["unit"])
        scale = row["unit"] if row["scale"] == "linear" else f"on the {row['scale']} scale"
        sentences.append(
            f"{row['model']}: typical {row['parameter']}{f' at {levels}' * bool(levels)} is "
            f"{typical}, with an SD between people of {number(row['spread'])} {scale}".strip()
            + "."
        )
    refusals = own[own["status"] != "ok"].groupby(["model", "status"], sort=False)["parameter"]
    return _capped(sentences, "population") + [
        f"{model}: {listed(names.unique())}: {status}." for (model, status), names in refusals
    ]


def flags(fits: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """These models' fits with something wrong, a failed predictive check included; and failures."""
    missed = fits["model"].isin(models) & (fits["predictive_p"] < MISFIT)
    status = fits["status"].where(~missed, fits["status"] + "; the model misses these answers")
    shown = fits["model"].isin(models) | fits["log_evidence"].isna()
    return fits.assign(status=status.str.removeprefix("ok; "))[shown & (status != "ok")]


def interval(estimate: float, lower: float, upper: float, unit: str) -> str:
    return f"{number(estimate)} {unit}".strip() + f" ({number(lower)} to {number(upper)})"


def _capped(sentences: list[str], table: str) -> list[str]:
    more = len(sentences) - MOST_SENTENCES
    return sentences[:MOST_SENTENCES] + [f"And {more} more, in the {table} table."] * (more > 0)


def listed(names: Iterable[str], most: int = 12) -> str:
    names = list(names)
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")
