"""A study's plots, one to an axes, for notebooks and for figures of one's own."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from bodyself.errors import InputError
from bodyself.fitting.contrasts import OK
from bodyself.fitting.findings import QUESTION, headlines, preferred
from bodyself.output.notebook import chosen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from bodyself.fitting.series import Series


class StudyPlots:
    """Each method draws on `ax`, or on a new pyplot figure, and returns the axes."""

    comparison: pd.DataFrame
    contrasts: pd.DataFrame
    predictions: pd.DataFrame
    curves: pd.DataFrame
    run: dict[str, Any]

    def plot_curves(
        self, model: str | None = None, *, response: str | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """The group's mean data ± standard error, and the curves of `model` or the leading one."""
        return _plot_series(ax, self._series(response), self._model(model))

    def plot_participant(
        self,
        participant: object,
        model: str | None = None,
        *,
        response: str | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """One participant's data, and the curves of `model` or the group's leading one."""
        name = chosen("participant", participant, self.predictions["participant"].astype(str))
        series, model = self._series(response), self._model(model)
        points, lines = (
            x[x["participant"].astype(str) == name] for x in (series.points, series.lines)
        )
        own = replace(series, points=points, lines=lines)
        return _plot_series(ax, own, model, title=f"{name}: {model}")

    def plot_comparison(self, measure: str = "difference", *, ax: "Axes | None" = None) -> "Axes":
        """Each family's `difference` in log evidence, `frequency` or `protected_exceedance`."""
        from bodyself.fitting.group_plots import MEASURES, plot_comparison
        from bodyself.output.style import axes_or_new

        measure = chosen("measure", measure, MEASURES)
        return plot_comparison(axes_or_new(ax), self.comparison, self.run["by"], measure)

    def plot_contrasts(self, parameter: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """The contrasts of one quantity that may be reported: by default, the summary's first."""
        from bodyself.fitting.group_plots import plot_contrasts
        from bodyself.output.style import axes_or_new

        rows = self.contrasts[self.contrasts["status"] == OK]
        if rows.empty:
            raise InputError(
                "This study has no contrasts to report. Fit it with by, vary or covariate, "
                "or see the status of those that it has."
            )
        leading = headlines(rows, QUESTION, preferred(self.comparison, self.run), self.run)[
            "parameter"
        ]
        parameter = chosen("parameter", parameter, [*leading, *rows["parameter"]])
        return plot_contrasts(axes_or_new(ax), rows[rows["parameter"] == parameter])

    def _model(self, name: str | None) -> str:
        leading = preferred(self.comparison, self.run)
        return chosen("model", name, [*leading, *self.predictions["model"]])

    def _series(self, response: str | None) -> "Series":
        from bodyself.fitting.series import response_series

        observed = self.predictions.dropna(subset="observed")["response"]
        response = chosen("response", response, observed)
        return response_series(self.predictions, self.curves, response, self.run)


def _plot_series(ax: "Axes | None", series: "Series", model: str, title: str = "") -> "Axes":
    from bodyself.fitting.curve_plots import condition_keys, plot_group
    from bodyself.output.style import axes_or_new, plain

    axes = plot_group(axes_or_new(ax), series, model)
    axes.set_title(plain(title or model), loc="left", fontsize="medium")
    if len(series.conditions) > 1:
        axes.legend(*condition_keys(series), frameon=False, fontsize="small")
    return axes
