"""The results folder of `explain`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bodyself.output.folder import check_writable, write_folder
from bodyself.output.record import Run, as_json
from bodyself.output.style import figure_bytes
from bodyself.simulation.belief_plots import beliefs_figure

_TABLE, _FIGURE = "beliefs.csv", "beliefs.png"


@dataclass(frozen=True, kw_only=True)
class ExplainRun(Run):
    options: dict[str, Any]
    notes: list[str]
    time_unit: str
    units: dict[str, str]


def save(beliefs: pd.DataFrame, options: Mapping[str, Any], folder: str | Path) -> None:
    """Write what `explain` returned, its figure, and `run.json` with the options that made it."""
    run = ExplainRun(options=as_json(options), **beliefs.attrs)
    figure = figure_bytes(beliefs_figure(beliefs, run.units, run.time_unit), "png")
    write_folder(folder, "explain", {_TABLE: beliefs, _FIGURE: figure}, run.as_dict())


def check_folder(folder: str | Path) -> None:
    check_writable(folder, "explain", [_TABLE, _FIGURE])
