"""What `recover` returns."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from bodyself.output import REPORT
from bodyself.output.folder import Content, check_writable, write_folder
from bodyself.output.notebook import chosen, notebook_html
from bodyself.output.simulated import figure_files, file_names, read_saved
from bodyself.recovery.scores import ALIKE, PARTIAL, PARTLY, RECOVERED, UNIDENTIFIED, WELL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TOLD_APART = 0.8  # the share of a model's data sets for which its own family must be chosen
_TABLES = ("parameters", "confusion", "curves", "estimates", "fits")
_SUMMARY = "summary.txt"
_VERDICTS = {
    RECOVERED: "recovers {}.",
    PARTIAL: "recovers only roughly: {}.",
    ALIKE: "measures {} closely, but these observers differ too little to be put in order.",
    UNIDENTIFIED: "cannot identify {}: do not compare people or conditions on such estimates.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """Simulated participants, and what fitting them found.

    Attributes:
        parameters: A row a model and quantity: how well it is recovered, and a `verdict`.
        confusion: The share of each model's data sets for which each family is `chosen`.
        curves: How far each model's fitted curve lies from the true one (`error`), and from the
            generating model's own fit (`gap`): root mean squares, the median over data sets.
        estimates: A row a data set and quantity: the truth, and the generating model's estimate.
        fits: A row a data set and fitted model: the evidence.
        run: The options, priors, seed and versions.
    """

    parameters: pd.DataFrame
    confusion: pd.DataFrame
    curves: pd.DataFrame
    estimates: pd.DataFrame
    fits: pd.DataFrame
    run: dict[str, Any]

    KEY: ClassVar[str] = (
        "n counts the data sets that gave an estimate. "
        "r is the correlation of estimate with truth, and coverage the share of 95% "
        "intervals that hold the truth. Learned is 0 if the posterior is the prior, and 1 "
        f"if it is a point. Recovered means a rank r of {WELL} or more; roughly, {PARTLY}."
    )

    def __repr__(self) -> str:
        return f"<Recovery: {', '.join(self.run['models'])}. Its overview() has the findings.>"

    def _repr_html_(self) -> str:
        sentences = [*map(self.about_quantities, self.run["models"]), *self.about_models()]
        tables = {name: getattr(self, name) for name in ("parameters", "confusion", "curves")}
        return notebook_html("Recovery, by simulation", [*sentences, *self.doubts()], tables)

    @property
    def trials(self) -> str:
        return " to ".join(f"{count:,}" for count in dict.fromkeys(self.run["trials"]))

    @property
    def same_curves(self) -> list[tuple[str, str]]:
        """Pairs whose fits differ by less than the right one's own error, whichever is right."""
        curves = self.curves.set_index(["generating", "fitted", "response"]).sort_index()

        def mimics(first: str, second: str) -> bool:
            return (curves.loc[first, second]["gap"] <= curves.loc[first, first]["error"]).all()

        pairs = combinations(self.run["models"], 2)
        return [(a, b) for a, b in pairs if mimics(a, b) and mimics(b, a)]

    def overview(self) -> str:
        """The findings in plain words, with their tables."""
        run = self.run
        parts = [
            f"Simulated {run['datasets']:,} data sets of {self.trials} trials from each model."
        ]
        for model in run["models"]:
            lines = self.quantity_table(model)
            parts += [
                self.about_quantities(model),
                *[lines.to_string(index=False)] * bool(len(lines)),
            ]
        parts += [self.KEY] * bool(len(self.parameters))
        for title, rows in self.model_tables().items():
            parts += [title, rows.rename_axis(index=None, columns="data from").to_string()]
        parts += [*self.about_models(), *self.doubts()]
        parts += [" ".join(run["notes"])] * bool(run["notes"])
        return "\n\n".join(x if "\n" in x else fill(x, 100, break_on_hyphens=False) for x in parts)

    def plot_estimates(
        self, parameter: str | None = None, model: str | None = None, *, ax: "Axes | None" = None
    ) -> "Axes":
        """One quantity's estimates against the truth, in `model` or the first that has it."""
        from bodyself.output.style import axes_or_new
        from bodyself.recovery.plots import plot_estimates

        rows = self.parameters
        if model is not None:
            rows = rows[rows["model"] == chosen("model", model, rows["model"])]
        rows = rows[rows["parameter"] == chosen("parameter", parameter, rows["parameter"])]
        return plot_estimates(axes_or_new(ax), next(rows.itertuples()), self.estimates)

    def plot_confusion(self, *, ax: "Axes | None" = None) -> "Axes":
        """How often each family is chosen for each model's data."""
        from bodyself.output.style import axes_or_new
        from bodyself.recovery.plots import plot_confusion

        return plot_confusion(axes_or_new(ax), self.confusion)

    def plot_errors(self, response: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """How far each model's fitted curve lies from each model's true one."""
        from bodyself.output.style import axes_or_new
        from bodyself.recovery.plots import plot_errors

        response = chosen("response", response, self.run["responses"])
        return plot_errors(axes_or_new(ax), self.curves, response, self.run["responses"][response])

    def save(self, folder: str | Path) -> None:
        """Write the report, the tables, the figures, the overview and `run.json`."""
        from bodyself.recovery.plots import models_figure, parameters_figure
        from bodyself.recovery.report import recovery_report

        figures = {}
        if len(self.parameters):
            figures["parameters"] = parameters_figure(self.parameters, self.estimates)
        if len(self.run["models"]) > 1:
            figures["models"] = models_figure(self.confusion, self.curves, self.run["responses"])
        files: dict[str, Content] = {f"{name}.csv": getattr(self, name) for name in _TABLES}
        files |= {_SUMMARY: self.overview() + "\n", REPORT: recovery_report(self)}
        write_folder(folder, "recover", files | figure_files(figures), self.run)

    def about_quantities(self, model: str) -> str:
        own = self.parameters[self.parameters["model"] == model]
        if own.empty:
            return f"{model} has nothing to estimate."
        source = "the saved fit" if self.run["like"] else "the prior"
        within = "".join(f", {x} from {ends}" for x, ends in self.run["ranges"][model].items())
        said = [f"{model}, with observers from {source}{within}."]
        for verdict, words in _VERDICTS.items():
            if names := list(own.loc[own["verdict"] == verdict, "parameter"]):
                said.append(f"This design {words.format(', '.join(names))}")
        return " ".join(said)

    def quantity_table(self, model: str) -> pd.DataFrame:
        """One model's rows of `parameters`, in words. `KEY` explains them."""
        own = self.parameters[self.parameters["model"] == model]
        lines = pd.DataFrame({"quantity": own["parameter"]})
        for heading, column, form in [
            ("n", "datasets", ","),
            ("r", "correlation", ".2f"),
            ("rank r", "rank_correlation", ".2f"),
            ("bias", "bias", "+.2g"),
            ("rmse", "rmse", ".3g"),
            ("unit", "unit", ""),
            ("coverage", "coverage", ".0%"),
            ("learned", "learned", ".2f"),
            ("verdict", "verdict", ""),
        ]:
            lines[heading] = ["-" if pd.isna(x) else format(x, form) for x in own[column]]
        return lines

    def model_tables(self) -> dict[str, pd.DataFrame]:
        """Under its title, each table that has a row for each model's data."""
        tables = {}
        if self.confusion["chosen"].nunique() > 1:
            title = "The family with the most evidence, for one person's data from each model:"
            tables[title] = _matrix(self.confusion, "chosen", "share", "{:.0%}")
        for response, unit in self.run["responses"].items():
            own = self.curves[self.curves["response"] == response]
            measure = ", ".join(filter(None, [unit, "root mean square"]))
            title = f"The typical error of each model's fitted curve of {response} ({measure}):"
            tables[title] = _matrix(own, "fitted", "error", "{:.3g}")
        return tables if len(self.run["models"]) > 1 else {}

    def doubts(self) -> list[str]:
        count = self.fits["doubtful"].sum()
        return [f"Fits that failed or have imprecise evidence: {count:,} (fits.csv)."] * bool(count)

    def about_models(self) -> list[str]:
        if len(self.run["models"]) == 1:
            return []
        ranked = "These models are of one family, so they are not ranked against each other."
        if self.confusion["chosen"].nunique() > 1:
            ranked = self._about_families()
        return [ranked] + [
            f"{first} and {second} predict the same curves here: whichever made the data, their "
            "fits differ by less than the error of its own fit."
            for first, second in self.same_curves
        ]

    def _about_families(self) -> str:
        confusion = self.confusion
        right = confusion["family"] == confusion["chosen"]
        said = []
        for model in confusion.loc[right & (confusion["share"] < TOLD_APART), "generating"]:
            wrong = confusion[~right & (confusion["generating"] == model)]
            worst = wrong.loc[wrong["share"].idxmax()]
            said.append(f"{model} is taken for {worst['chosen']} in {worst['share']:.0%}")
        if said:
            return f"One person's data do not reliably tell the families apart: {'; '.join(said)}."
        least = confusion.loc[right, "share"].min()
        return f"This design tells the families apart: the right one wins in {least:.0%} or more."


def check_recovery_folder(folder: str | Path) -> None:
    """Raise now the error that `Recovery.save` would raise about `folder` after the work."""
    check_writable(folder, "recover", [*file_names(_TABLES, ["parameters", "models"]), _SUMMARY])


def load_recovery(folder: str | Path) -> Recovery:
    """Read what `Recovery.save` wrote."""
    tables, run = read_saved(folder, "recover", _TABLES, "call")
    return Recovery(**dict(zip(_TABLES, tables, strict=True)), run=run)


def _matrix(table: pd.DataFrame, across: str, values: str, form: str) -> pd.DataFrame:
    return table.pivot_table(values, "generating", across, sort=False).map(form.format)
