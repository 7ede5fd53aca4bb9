"""What `illusion` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import pandas as pd

from bodyself.errors import InputError
from bodyself.output import REPORT
from bodyself.output.folder import Content, check_writable, write_folder
from bodyself.output.notebook import chosen, notebook_html
from bodyself.output.simulated import figure_files, file_names, read_saved
from bodyself.rubber_hand.explorer import Explorer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LINES = 40  # of settings in the overview
_TABLES = ("summary", "trace", "explorer", "explorer-measures", "averages")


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
    _explore: Callable[[], Explorer] = field(repr=False)

    def _repr_html_(self) -> str:
        tables = {"averages": self.averages, "summary": self.summary}
        return notebook_html("Rubber hand illusion", [self.headline(), *self.findings()], tables)

    @cached_property
    def explorer(self) -> Explorer:
        """The runs behind the report's sliders, which are simulated when first asked for."""
        return self._explore()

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
        lines = self.settings_table()
        table = lines.head(MOST_LINES).to_string(
            index=False, col_space={x: len(x) + 3 for x in lines}
        )
        if len(lines) > MOST_LINES:
            table += f"\n... and {len(lines) - MOST_LINES:,} more, all in averages.csv."
        return "\n\n".join([self.headline(), table, fill(self.key(), 100)])

    def headline(self) -> str:
        had, total = self.averages["illusions"].sum(), len(self.summary)
        return f"Simulated runs with an illusion: {had:,} of {total:,}."

    def findings(self) -> list[str]:
        """Each measure's mean or, over a sweep, the settings at which it is least and most."""
        from bodyself.output.style import level_names

        averages, sentences = self.averages, []
        settings = level_names(averages, self.swept)
        for name, subject, form, unit in [
            ("onset", "The onset", ".1f", " s"),
            ("rubber_share", "The time in the illusion", ".0%", ""),
            ("drift", "The drift", ".3f", ""),
        ]:
            if (means := averages[name].dropna()).empty:
                continue
            low, high = (f"{x:{form}}{unit}" for x in (means.min(), means.max()))
            ends = f"from {low} ({settings[means.idxmin()]}) to {high} ({settings[means.idxmax()]})"
            sentences.append(f"{subject} averages {low if low == high else ends}.")
        return sentences

    def settings_table(self) -> pd.DataFrame:
        """`averages`, in words."""
        averages, runs = self.averages, self.run["options"]["runs"]
        lines = averages[self.swept].map(lambda x: f"{x:g}" if isinstance(x, float) else str(x))
        lines["illusions"] = [f"{n:,} of {runs:,}" for n in averages["illusions"]]
        for name, heading, form in [
            ("onset", "onset (s)", ".1f"),
            ("rubber_share", "time in illusion", ".0%"),
            ("drift", "drift", ".3f"),
        ]:
            pairs = zip(averages[name], averages[f"{name}_sd"], strict=True)
            lines[heading] = [_spread(mean, sd, form) for mean, sd in pairs]
        return lines

    def key(self) -> str:
        """How to read `settings_table`."""
        words = self.run["measures"]
        spread = (
            "Figures are means ± SD over runs."
            if self.run["options"]["runs"] > 1
            else "This is one noise draw: ask for more runs to see the spread."
        )
        return (
            f"{spread} Time in illusion is the share of the window {words['illusion']} in which "
            "the agent takes the rubber hand for its own. A run has an illusion, and an onset, if "
            f"that is over half. Drift is the {words['statistic']} shift of the felt hand towards "
            f"the rubber one in the window {words['drift']}, under the hypothesis "
            f"'{words['drift_of']}', selected or not, in the units of the distance."
        )

    def plot_measure(self, measure: str = "drift", *, ax: "Axes | None" = None) -> "Axes":
        """`onset`, `rubber_share` or `drift` against the first swept setting, or its histogram."""
        from bodyself.output.style import axes_or_new
        from bodyself.rubber_hand.plots import MEASURES, add_legend, plot_measure

        measure = chosen("measure", measure, MEASURES)
        axes = plot_measure(axes_or_new(ax), self.summary, self.averages, self.swept, measure)
        if len(self.swept) > 1:
            add_legend(axes)
        return axes

    def plot_trace(
        self, course: str = "uncertainty", *, setting: int = 0, ax: "Axes | None" = None
    ) -> "Axes":
        """`signals`, `precisions`, `uncertainty` or `position` over a setting's first run.

        `setting` is a row of `averages`, from 0.
        """
        from bodyself.output.style import axes_or_new, level_names
        from bodyself.rubber_hand.plots import COURSES, add_legend, each_run

        draw, runs = COURSES[chosen("course", course, COURSES)], each_run(self.trace, self.swept)
        if setting not in range(len(runs)):
            raise InputError(
                f"setting is a row of averages, 0 to {len(runs) - 1}, not {setting!r}."
            )
        axes, run = axes_or_new(ax), runs[int(setting)]
        draw(axes, run, level_names(run.head(1), self.swept)[0])
        add_legend(axes)
        return axes

    def save(self, folder: str | Path) -> None:
        """Write the report, the tables, the figures and `run.json`."""
        from bodyself.rubber_hand.plots import summary_figure, trace_figure
        from bodyself.rubber_hand.report import illusion_report

        averages = self.averages
        tables = self.summary, self.trace, *self.explorer, averages
        figures = {
            "summary": summary_figure(self.summary, averages, self.swept),
            "trace": trace_figure(self.trace, self.swept),
        }
        files: dict[str, Content] = {f"{x}.csv": y for x, y in zip(_TABLES, tables, strict=True)}
        files |= figure_files(figures) | {REPORT: illusion_report(self)}
        write_folder(folder, "illusion", files, self.run)


def check_illusion_folder(folder: str | Path) -> None:
    """Raise now the error that `Illusion.save` would raise about `folder` after the work."""
    check_writable(folder, "illusion", file_names(_TABLES, ["summary", "trace"]))


def load_illusion(folder: str | Path) -> Illusion:
    """Read what `Illusion.save` wrote."""
    (summary, trace, courses, measures, _), run = read_saved(
        folder, "illusion", _TABLES, "explorer"
    )
    return Illusion(summary, trace, run, lambda: Explorer(courses, measures))


def _spread(mean: float, sd: float, form: str) -> str:
    if pd.isna(mean):
        return "none"
    return f"{mean:{form}}" if pd.isna(sd) else f"{mean:{form}} ± {sd:{form}}"
