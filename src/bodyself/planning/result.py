"""What `power` returns."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bodyself.errors import InputError
from bodyself.output import REPORT
from bodyself.output.folder import Content, check_writable, write_folder
from bodyself.output.notebook import notebook_html
from bodyself.output.simulated import figure_files, file_names, read_saved

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GOAL = 0.8
FALSE_ALARMS = 0.05
NEARLY_BEST = 0.8  # of the greatest gain
_TABLES, _OVERVIEW = ("power", "levels", "needed"), "overview.txt"


@dataclass(frozen=True, eq=False)
class Power:
    """Simulated studies of one effect.

    Attributes:
        curve: A row for each number of trials and of participants: the `power`, with its
            simulation error.
        levels: What one more trial at each stimulus level says about the quantity.
        run: The effect, options, seed and versions.
    """

    curve: pd.DataFrame = field(repr=False)
    levels: pd.DataFrame = field(repr=False)
    run: dict[str, Any]

    def _repr_html_(self) -> str:
        sentences = [self.question(), *self.findings(), *self.advice(), *self.best_levels()]
        tables = {"curve": self.curve, "needed": self.needed, "levels": self.levels}
        return notebook_html("Power, by simulation", sentences, tables)

    @property
    def needed(self) -> pd.DataFrame:
        """For each number of trials, the participants that give 80% power, if those tried do.

        `fewest` and `most` are where the ends of the simulation's 95% interval reach it.
        """
        ends = {"participants": "power", "fewest": "upper", "most": "lower"}
        rows = [
            {"trials": trials} | {x: _reaching(own["participants"], own[ends[x]]) for x in ends}
            for trials, own in self.curve.groupby("trials")
        ]
        return pd.DataFrame(rows).astype("Int64")

    @property
    def people(self) -> str:
        return "participants" if self.run["paired"] else "participants a group"

    @property
    def goal(self) -> float:
        return GOAL if self.run["effect"]["size"] else FALSE_ALARMS

    @property
    def change(self) -> str:
        return f"a change of {self._amount(self.run['effect']['size'])}"

    def overview(self) -> str:
        """The findings in plain words, and a table of the power."""
        table = self.power_table().to_string(index=False, col_space=14)
        after = [self.key(), *self.findings(), *self.advice(), *self.best_levels()]
        after.append(" ".join(self.run["notes"]))
        return "\n\n".join([fill(self.question(), 100), table, *(fill(x, 100) for x in after if x)])

    def plot_power(self, *, ax: "Axes | None" = None) -> "Axes":
        """Power against the number of participants, with a line for each number of trials."""
        from bodyself.output.style import axes_or_new
        from bodyself.planning.plots import plot_power

        title = f"Power to find {self.change} in {self.run['effect']['name']}"
        return plot_power(
            axes_or_new(ax), self.curve, goal=self.goal, title=title, people=self.people
        )

    def plot_levels(self, *, ax: "Axes | None" = None) -> "Axes":
        """What one more trial at each stimulus level says about the quantity."""
        from bodyself.output.style import axes_or_new, with_unit
        from bodyself.planning.plots import plot_levels

        if self.levels.empty:
            raise InputError(f"{self.run['model']} has no stimulus levels to plot.")
        stimulus = self.run["stimulus"]
        return plot_levels(
            axes_or_new(ax),
            self.levels,
            tested=stimulus["tested"],
            stimulus=with_unit(stimulus["name"], stimulus["unit"]),
            quantity=self.run["effect"]["name"],
        )

    def save(self, folder: str | Path) -> None:
        """Write the report, the tables, the figures, the overview and `run.json`."""
        from bodyself.output.style import new_figure
        from bodyself.planning.report import power_report

        figures = {"power": new_figure(6.4, 4.2)}
        self.plot_power(ax=figures["power"].subplots())
        if len(self.levels):
            figures["levels"] = new_figure(6.4, 4.2)
            self.plot_levels(ax=figures["levels"].subplots())
        tables = self.curve, self.levels, self.needed
        files: dict[str, Content] = {f"{x}.csv": y for x, y in zip(_TABLES, tables, strict=True)}
        files |= {_OVERVIEW: self.overview() + "\n", REPORT: power_report(self)}
        write_folder(folder, "power", files | figure_files(figures), self.run)

    def power_table(self) -> pd.DataFrame:
        """A row for each number of participants, and a column for each number of trials."""
        cells = [f"{p:.0%} ± {se * 100:.1f}" for p, se in self.curve[["power", "power_se"]].values]
        wide = self.curve.assign(cell=cells).pivot(
            index="participants", columns="trials", values="cell"
        )
        wide.columns = pd.Index([f"{trials:,} trials" for trials in wide.columns])
        return wide.rename_axis(self.people).reset_index()

    def key(self) -> str:
        """How to read `power_table`."""
        side = " on the side of the effect" if self.run["effect"]["size"] else ""
        return (
            f"Each figure is the share of {self.run['studies']:,} simulated studies whose 95% "
            f"interval excludes 0{side}, ± its standard error. Trials are for each person"
            f"{' in each condition' * self.run['paired']}."
        )

    def question(self) -> str:
        return f"The chance that {self.run['model']} finds a difference in {self.comparison()}:"

    def comparison(self) -> str:
        """What is compared, and how it truly differs."""
        effect = self.run["effect"]
        between = "two conditions of the same people" if self.run["paired"] else "two groups"
        spread = f"varies between people with an SD of {self._amount(effect['sd'])}"
        return (
            f"{effect['name']} between {between}, when the true one is "
            f"{self._amount(effect['size'])} and "
            f"{spread if effect['sd'] else 'is the same for everyone'}"
        )

    def findings(self) -> list[str]:
        if not self.run["effect"]["size"]:
            return [f"With no true difference these are false alarms: expect {FALSE_ALARMS:.0%}."]
        least, most = self.curve["participants"].agg(["min", "max"])
        sentences = []
        for trials, needed, fewest, surely in self.needed.itertuples(index=False):
            if pd.isna(needed):
                answer = f"more than {most:,} {self.people}"
            elif needed == least:
                answer = f"{least:,} {self.people} or fewer"
            else:
                high = f"over {most:,}" if pd.isna(surely) else f"{surely:,}"
                answer = f"about {needed:,} {self.people} ({fewest:,} to {high}, by its error)"
            sentences.append(f"With {trials:,} trials, {GOAL:.0%} power takes {answer}.")
        return [" ".join(sentences)]

    def advice(self) -> list[str]:
        effect, best, sentences = self.run["effect"], self.curve.iloc[-1], []
        if effect["size"] and abs(best["estimate"]) < abs(effect["size"]) / 2:
            sentences.append(
                f"Even the largest study estimates the effect at {self._amount(best['estimate'])} "
                f"on average: these trials say little about {effect['name']}, and the prior does "
                "the rest."
            )
        if best["counted"] < 0.9:
            sentences.append(
                f"In {1 - best['counted']:.0%} of the cases, the data did not identify "
                f"{effect['name']}. More trials or a wider range of stimuli may help."
            )
        if self.run["paired"] and effect["size"] and not effect["sd"]:
            sentences.append(
                "Real effects differ between people, which lowers power: say by how much with "
                "--effect-sd."
            )
        return sentences

    def best_levels(self) -> list[str]:
        if self.levels.empty:
            return []
        level, gain = self.levels["level"].to_numpy(), self.levels["gain"].to_numpy()
        good = np.flatnonzero(gain >= NEARLY_BEST * gain.max())
        runs = np.split(level[good], np.flatnonzero(np.diff(good) > 1) + 1)
        spans = " and ".join(
            " to ".join(dict.fromkeys(f"{x:.3g}" for x in run[[0, -1]])) for run in runs
        )
        stimulus = self.run["stimulus"]
        unit = f" {stimulus['unit']}".rstrip()
        return [
            f"One more trial says most about {self.run['effect']['name']} at {stimulus['name']} = "
            f"{level[gain.argmax()]:.3g}{unit}, and at least {NEARLY_BEST:.0%} as much at "
            f"{spans}{unit}."
        ]

    def _amount(self, value: float) -> str:
        return f"{value:.4g} {self.run['effect']['unit']}".strip()


def check_power_folder(folder: str | Path) -> None:
    """Raise now the error that `Power.save` would raise about `folder` after the work."""
    check_writable(folder, "power", [*file_names(_TABLES, ["power", "levels"]), _OVERVIEW])


def load_power(folder: str | Path) -> Power:
    """Read what `Power.save` wrote."""
    (curve, levels, _), run = read_saved(folder, "power", _TABLES, "call")
    return Power(curve, levels, run)


def _reaching(participants: pd.Series, power: pd.Series) -> int | None:
    """Where the line between the points passes the goal for the last time, rounded up."""
    sizes, chances = participants.to_numpy(), power.to_numpy()
    short = np.flatnonzero(chances < GOAL)
    if not len(short):
        return int(sizes[0])
    if short[-1] == len(sizes) - 1:
        return None
    around = slice(short[-1], short[-1] + 2)
    return math.ceil(np.interp(GOAL, chances[around], sizes[around]))
