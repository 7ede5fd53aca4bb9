"""The result of `fit`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from bodyself.errors import InputError
from bodyself.fitting.comparison import leading_models
from bodyself.fitting.draws import read_draws, write_draws
from bodyself.fitting.migration import from_format_1
from bodyself.fitting.study_plots import StudyPlots
from bodyself.fitting.summary import Wording, summarise, wording
from bodyself.output import REPORT
from bodyself.output.folder import Content, check_writable, read_folder, write_folder
from bodyself.output.notebook import notebook_html
from bodyself.text import counted, visible

_TABLES = ("fits", "parameters", "comparison", "contrasts", "population", "predictions", "curves")
_DRAWS, _SUMMARY, _FIGURES = "draws.nc", "summary.txt", ("curves.png", "curves.pdf")


@dataclass(frozen=True, eq=False, repr=False)
class Study(StudyPlots):
    """Models fitted to every participant, and compared. Each table has the `by` columns too.

    Attributes:
        fits: A row a model and participant: the evidence, and a `status`.
        parameters: Posterior medians and 95% intervals of parameters and derived quantities.
        comparison: A row a model: how its family fares in the group.
        contrasts: Differences between conditions and groups, and relations to traits.
        population: Each quantity's typical value and spread in each condition.
        predictions: Observed and predicted responses for each distinct design row.
        curves: Predicted responses on a fine grid.
        draws: Posterior draws of each `"model.parameter"`, over chain, draw and table.
        run: The options, priors, seed and versions, and how the table was understood.
    """

    fits: pd.DataFrame
    parameters: pd.DataFrame
    comparison: pd.DataFrame
    contrasts: pd.DataFrame
    population: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    draws: xr.Dataset
    run: dict[str, Any]

    def __repr__(self) -> str:
        models = ", ".join(self.fits["model"].unique())
        people = counted(self.fits["participant"].nunique(), "participant")
        by = f" by {', '.join(self.run['by'])}" if self.run["by"] else ""
        return f"<Study: {models}; {people}{by}. Print its summary() for the findings.>"

    def _repr_html_(self) -> str:
        said = self._wording()
        sentences = [said.data[0], *said.verdicts, *said.differences, *said.left_out, *said.flags]
        shown = ("comparison", "contrasts", "population", "parameters", "fits")
        return notebook_html("Study", sentences, {name: getattr(self, name) for name in shown})

    def summary(self) -> str:
        """The findings in plain words, about a screen long."""
        return visible(summarise(self._wording()))

    def _wording(self) -> Wording:
        group = self.comparison, self.contrasts, self.population
        return wording(self.fits, self.parameters, *group, self.run)

    def save(self, folder: str | Path) -> None:
        """Write everything into `folder`, replacing an earlier fit there and nothing else."""
        # Matplotlib is slow to import, and a study that is not saved does not need it.
        from bodyself.fitting.curve_plots import curves_figure
        from bodyself.fitting.report import study_report
        from bodyself.output.style import save_figure

        leading = leading_models(self.comparison, self.run["by"])
        figure = curves_figure(self.predictions, self.curves, self.run, leading)
        files: dict[str, Content] = {
            **{f"{name}.csv": getattr(self, name) for name in _TABLES},
            _DRAWS: partial(write_draws, self.draws),
            _SUMMARY: self.summary() + "\n",
            **dict.fromkeys(_FIGURES, partial(save_figure, figure)),
            REPORT: study_report(self, self._wording()),
        }
        write_folder(folder, "fit", files, self.run)


def check_folder(folder: str | Path) -> None:
    """Raise now the error that `Study.save` would raise about `folder` after the work."""
    tables = [f"{name}.csv" for name in _TABLES]
    check_writable(folder, "fit", [*tables, _DRAWS, _SUMMARY, *_FIGURES, REPORT])


def load(folder: str | Path) -> Study:
    """Read the study that `Study.save` or `bodyself fit --out` wrote into `folder`."""
    files, run = read_folder(folder, "fit", {_DRAWS: read_draws})
    lacking = [f"{name}.csv" for name in _TABLES if f"{name}.csv" not in files]
    lacking += [key for key in ("by", "reading", "responses") if key not in run]
    if lacking:
        raise InputError(f"The run.json in {folder} is damaged: it lacks {', '.join(lacking)}.")
    tables = {name: files[f"{name}.csv"] for name in _TABLES}
    if run.get("first_format") == 1 and "status" not in tables["contrasts"]:
        from_format_1(tables, run)
    return Study(**tables, draws=files[_DRAWS], run=run)
