"""What `recover` returns."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd

from bodyself.analysis.recovered import ALIKE, PARTIAL, PARTLY, RECOVERED, UNIDENTIFIED, WELL
from bodyself.results.folder import Content, check_writable, write_folder

TOLD_APART = 0.8  # the share of a model's data sets for which its own family must be chosen
_TABLES = ("parameters", "confusion", "curves", "estimates", "fits")
_SUMMARY, _SCATTER, _MATRICES = "summary.txt", "parameters.png", "models.png"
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

    def __repr__(self) -> str:
        return f"<Recovery: {', '.join(self.run['models'])}. Its overview() has the findings.>"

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
        trials = " to ".join(f"{count:,}" for count in dict.fromkeys(run["trials"]))
        parts = [f"Simulated {run['datasets']:,} data sets of {trials} trials from each model."]
        for model in run["models"]:
            parts += self._about_quantities(model)
        if len(self.parameters):
            parts.append(
                "n counts the data sets that gave an estimate. "
                "r is the correlation of estimate with truth, and coverage the share of 95% "
                "intervals that hold the truth. Learned is 0 if the posterior is the prior, and 1 "
                f"if it is a point. Recovered means a rank r of {WELL} or more; roughly, {PARTLY}."
            )
        if len(run["models"]) > 1:
            parts += self._about_models()
        if doubtful := self.fits["doubtful"].sum():
            parts.append(f"Fits that failed or have imprecise evidence: {doubtful:,} (fits.csv).")
        parts += [" ".join(run["notes"])] * bool(run["notes"])
        return "\n\n".join(x if "\n" in x else fill(x, 100, break_on_hyphens=False) for x in parts)

    def save(self, folder: str | Path) -> None:
        """Write the tables, the figures, the overview and `run.json`."""
        from bodyself.plots.recovery import models_figure, parameters_figure
        from bodyself.plots.style import save_figure

        files: dict[str, Content] = {f"{name}.csv": getattr(self, name) for name in _TABLES}
        files[_SUMMARY] = self.overview() + "\n"
        if len(self.parameters):
            figure = parameters_figure(self.parameters, self.estimates)
            files[_SCATTER] = partial(save_figure, figure)
        if len(self.run["models"]) > 1:
            figure = models_figure(self.confusion, self.curves, self.run["responses"])
            files[_MATRICES] = partial(save_figure, figure)
        write_folder(folder, "recover", files, self.run)

    def _about_quantities(self, model: str) -> list[str]:
        own = self.parameters[self.parameters["model"] == model]
        if own.empty:
            return [f"{model} has nothing to estimate."]
        source = "the saved fit" if self.run["like"] else "the prior"
        within = "".join(f", {x} from {ends}" for x, ends in self.run["ranges"][model].items())
        said = [f"{model}, with observers from {source}{within}."]
        for verdict, words in _VERDICTS.items():
            if names := list(own.loc[own["verdict"] == verdict, "parameter"]):
                said.append(f"This design {words.format(', '.join(names))}")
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
        return [" ".join(said), lines.to_string(index=False)]

    def _about_models(self) -> list[str]:
        parts = []
        if self.confusion["chosen"].nunique() > 1:
            parts += ["The family with the most evidence, for one person's data from each model:"]
            parts += [_matrix(self.confusion, "chosen", "share", "{:.0%}"), self._about_families()]
        else:
            parts += ["These models are of one family, so they are not ranked against each other."]
        for response, unit in self.run["responses"].items():
            own = self.curves[self.curves["response"] == response]
            parts += [
                f"The typical error of each model's fitted curve of {response} "
                f"({', '.join(filter(None, [unit, 'root mean square']))}):",
                _matrix(own, "fitted", "error", "{:.3g}"),
            ]
        return parts + [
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
    names = [*(f"{name}.csv" for name in _TABLES), _SUMMARY, _SCATTER, _MATRICES]
    check_writable(folder, "recover", names)


def _matrix(table: pd.DataFrame, across: str, values: str, form: str) -> str:
    wide = table.pivot_table(values, "generating", across, sort=False).map(form.format)
    return wide.rename_axis(index=None, columns="data from").to_string()
