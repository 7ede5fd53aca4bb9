"""What a fit found and how it was run: all that its words, plots and report are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import xarray as xr

from bodyself.setup.record import Call, ModelRecord, ModelRun


@dataclass(frozen=True, kw_only=True)
class FittedModel(ModelRecord):
    rejected: bool = False  # whether its predictions miss the group's data

    @property
    def nuisances(self) -> set[str]:
        """The parameters that get no sentence, with and without their levels."""
        names = [name for name, about in self.parameters.items() if about.nuisance]
        return {*names, *(name.partition("[")[0] for name in names)}


@dataclass(frozen=True)
class LeftOut:
    """Participants on whom a model's population does not rest."""

    model: str
    who: list[str]
    why: str


@dataclass(frozen=True, kw_only=True)
class FitRun(ModelRun):
    """`reading` says how the data were understood, and `responses` how each is plotted."""

    models: Mapping[str, FittedModel]
    call: Call | None = None  # format 1 may lack it
    by: list[str]
    covariates: list[str]
    pool: bool
    left_out: list[LeftOut] = field(default_factory=list)
    data_hash: str
    reading: Mapping[str, Any]
    responses: dict[str, dict[str, Any]]
    group_methods: list[str] | None = None  # those that gave the numbers of an earlier format


@dataclass(frozen=True, eq=False, repr=False)
class StudyData:
    """The attributes of `Study`, which describes them."""

    fits: pd.DataFrame
    parameters: pd.DataFrame
    comparison: pd.DataFrame
    contrasts: pd.DataFrame
    population: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    draws: xr.Dataset
    run: FitRun
