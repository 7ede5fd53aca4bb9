"""What `illusion` returns."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd

from bodyself.results.folder import Content, check_writable, write_folder

MOST_LINES = 40  # of settings in the overview
_FILES = ("summary.csv", "averages.csv", "trace.csv", "summary.png", "trace.png")


@dataclass(frozen=True, eq=False)
class Illusion:
    """Simulated rubber-hand experiments.

    Attributes:
        summary: A row a run: the swept settings, `run`, and its measures.
        trace: The first run of each setting, a row a sample.
        run: The options, seed and versions.
    """

    summary: pd.DataFrame = field(repr=False)
    trace: pd.DataFrame = field(repr=False)
    run: dict[str, Any]

    @property
    def swept(self) -> list[str]:
        return list(self.run["options"]["sweep"])

    @property
    def averages(self) -> pd.DataFrame:
        """A row a setting: how many runs had an illusion, and each measure's mean and SD."""
        measures = self.summary.drop(columns=[*self.swept, "run"])
        first = self.summary["run"] == 1
        setting = first.cumsum().to_numpy()
        groups = measures.groupby(setting)
        columns = {
            "runs": groups.size(),
            "illusions": (measures["rubber_share"] > 0.5).groupby(setting).sum(),
        }
        for name in measures:
            columns |= {name: groups[name].mean(), f"{name}_sd": groups[name].std()}
        parts = (self.summary.loc[first, self.swept], pd.DataFrame(columns))
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)

    def overview(self) -> str:
        """The findings in plain words, and a line for each setting."""
        averages, words = self.averages, self.run["measures"]
        shown = averages.head(MOST_LINES)
        lines = shown[self.swept].map(lambda x: f"{x:g}" if isinstance(x, float) else str(x))
        lines["illusions"] = [f"{n:,} of {self.run['options']['runs']:,}" for n in shown.illusions]
        for name, heading, form in [
            ("onset", "onset (s)", ".1f"),
            ("rubber_share", "time in illusion", ".0%"),
            ("drift", "drift", ".3f"),
        ]:
            pairs = zip(shown[name], shown[f"{name}_sd"], strict=True)
            lines[heading] = [_spread(mean, sd, form) for mean, sd in pairs]
        table = lines.to_string(index=False, col_space={x: len(x) + 3 for x in lines})
        if len(averages) > len(shown):
            table += f"\n... and {len(averages) - len(shown):,} more, all in averages.csv."
        spread = (
            "Figures are means ± SD over runs."
            if self.run["options"]["runs"] > 1
            else "This is one noise draw: ask for more runs to see the spread."
        )
        key = (
            f"{spread} Time in illusion is the share of the window {words['illusion']} in which "
            "the agent takes the rubber hand for its own. A run has an illusion, and an onset, if "
            f"that is over half. Drift is the {words['statistic']} shift of the felt hand towards "
            f"the rubber one in the window {words['drift']}, under the hypothesis "
            f"`{words['drift_of']}`, selected or not, in the units of the distance."
        )
        had, total = averages["illusions"].sum(), len(self.summary)
        headline = f"Simulated runs with an illusion: {had:,} of {total:,}."
        return "\n\n".join([headline, table, fill(key, 100)])

    def save(self, folder: str | Path) -> None:
        """Write the tables, the figures and `run.json`."""
        from bodyself.plots.illusion import summary_figure, trace_figure
        from bodyself.plots.style import save_figure

        averages = self.averages
        figures = (
            summary_figure(self.summary, averages, self.swept),
            trace_figure(self.trace, self.swept),
        )
        contents: list[Content] = [self.summary, averages, self.trace]
        contents += [partial(save_figure, figure) for figure in figures]
        write_folder(folder, "illusion", dict(zip(_FILES, contents, strict=True)), self.run)


def check_illusion_folder(folder: str | Path) -> None:
    """Raise now the error that `Illusion.save` would raise about `folder` after the work."""
    check_writable(folder, "illusion", _FILES)


def _spread(mean: float, sd: float, form: str) -> str:
    if pd.isna(mean):
        return "none"
    return f"{mean:{form}}" if pd.isna(sd) else f"{mean:{form}} ± {sd:{form}}"
