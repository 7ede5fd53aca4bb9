"""The results folder of `explain`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bodyself.output.folder import Content, check_writable, write_folder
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


@dataclass(frozen=True, eq=False)
class Beliefs:
    """The table that `explain` returned, and the options that made it."""

    table: pd.DataFrame
    options: Mapping[str, Any]

    def save(self, folder: str | Path) -> None:
        """Write the table, its figure and `run.json`."""
        run = ExplainRun(options=as_json(self.options), **self.table.attrs)
        figure = beliefs_figure(self.table, run.units, run.time_unit)
        files: dict[str, Content] = {_TABLE: self.table, _FIGURE: figure_bytes(figure, "png")}
        write_folder(folder, "explain", files, run.as_dict())

    @classmethod
    def check_folder(cls, folder: str | Path) -> None:
        """Raise now the error that `save` would raise about `folder` after the work."""
        check_writable(folder, "explain", [_TABLE, _FIGURE])
