"""What `power` returns."""

import math
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from bodyself.results.folder import Content, check_writable, write_folder

GOAL = 0.8
FALSE_ALARMS = 0.05
NEARLY_BEST = 0.8  # of the greatest gain
_FILES = ("power.csv", "needed.csv", "levels.csv", "overview.txt", "power.png", "levels.png")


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

    def overview(self) -> str:
        """The findings in plain words, and a table of the power."""
        cells = [f"{p:.0%} ± {se * 100:.1f}" for p, se in self.curve[["power", "power_se"]].values]
        wide = self.curve.assign(cell=cells).pivot(
            index="participants", columns="trials", values="cell"
        )
        wide.columns = pd.Index([f"{trials:,} trials" for trials in wide.columns])
        table = wide.rename_axis(self._people).reset_index().to_string(index=False, col_space=14)
        side = " on the side of the effect" if self.run["effect"]["size"] else ""
        key = (
            f"Each figure is the share of {self.run['studies']:,} simulated studies whose 95% "
            f"interval excludes 0{side}, ± its standard error. Trials are for each person"
            f"{' in each condition' * self.run['paired']}."
        )
        after = [key, *self._findings(), *self._advice(), " ".join(self.run["notes"])]
        return "\n\n".join(
            [fill(self._question(), 100), table, *(fill(x, 100) for x in after if x)]
        )

    def save(self, folder: str | Path) -> None:
        """Write the tables, the figures, the overview and `run.json`."""
        from bodyself.plots.power import levels_figure, power_figure
        from bodyself.plots.style import save_figure, with_unit

        effect, stimulus = self.run["effect"], self.run["stimulus"]
        title = f"A change of {self._amount(effect['size'])} in {effect['name']}"
        goal = GOAL if effect["size"] else FALSE_ALARMS
        figures = [power_figure(self.curve, goal=goal, title=title, people=self._people)]
        if len(self.levels):
            label, tested = with_unit(stimulus["name"], stimulus["unit"]), stimulus["tested"]
            figures.append(
                levels_figure(self.levels, tested=tested, stimulus=label, quantity=effect["name"])
            )
        contents: list[Content] = [self.curve, self.needed, self.levels, self.overview() + "\n"]
        contents += [partial(save_figure, figure) for figure in figures]
        write_folder(folder, "power", dict(zip(_FILES, contents, strict=False)), self.run)

    @property
    def _people(self) -> str:
        return "participants" if self.run["paired"] else "participants a group"

    def _amount(self, value: float) -> str:
        return f"{value:.4g} {self.run['effect']['unit']}".strip()

    def _question(self) -> str:
        effect = self.run["effect"]
        between = "two conditions of the same people" if self.run["paired"] else "two groups"
        spread = f"varies between people with an SD of {self._amount(effect['sd'])}"
        return (
            f"The chance that {self.run['model']} finds a difference in {effect['name']} between "
            f"{between}, when the true one is {self._amount(effect['size'])} and "
            f"{spread if effect['sd'] else 'is the same for everyone'}:"
        )

    def _findings(self) -> list[str]:
        if not self.run["effect"]["size"]:
            return [f"With no true difference these are false alarms: expect {FALSE_ALARMS:.0%}."]
        least, most = self.curve["participants"].agg(["min", "max"])
        sentences = []
        for trials, needed, fewest, surely in self.needed.itertuples(index=False):
            if pd.isna(needed):
                answer = f"more than {most:,} {self._people}"
            elif needed == least:
                answer = f"{least:,} {self._people} or fewer"
            else:
                high = f"over {most:,}" if pd.isna(surely) else f"{surely:,}"
                answer = f"about {needed:,} {self._people} ({fewest:,} to {high}, by its error)"
            sentences.append(f"With {trials:,} trials, {GOAL:.0%} power takes {answer}.")
        return [" ".join(sentences)]

    def _advice(self) -> list[str]:
        effect, best, sentences = self.run["effect"], self.curve.iloc[-1], []
        if effect["size"] and abs(best["estimate"]) < abs(effect["size"]) / 2:
            sentences.append(
                f"Even the largest study estimates the effect at {self._amount(best['estimate'])} "
                f"on average: these trials say little about {effect['name']}, and the prior does "
                "the rest."
            )
        if best["counted"] < 0.9:
            sentences.append(
                f"The contrast left out {1 - best['counted']:.0%} of the participants, whose fits "
                f"give no value of {effect['name']}, or only a bound. A wider range of stimuli "
                "may keep them."
            )
        if self.run["paired"] and effect["size"] and not effect["sd"]:
            sentences.append(
                "Real effects differ between people, which lowers power: say by how much with "
                "--effect-sd."
            )
        if len(self.levels):
            sentences.append(self._best_levels())
        return sentences

    def _best_levels(self) -> str:
        level, gain = self.levels["level"].to_numpy(), self.levels["gain"].to_numpy()
        good = np.flatnonzero(gain >= NEARLY_BEST * gain.max())
        runs = np.split(level[good], np.flatnonzero(np.diff(good) > 1) + 1)
        spans = " and ".join(
            " to ".join(dict.fromkeys(f"{x:.3g}" for x in run[[0, -1]])) for run in runs
        )
        stimulus = self.run["stimulus"]
        unit = f" {stimulus['unit']}".rstrip()
        return (
            f"One more trial says most about {self.run['effect']['name']} at {stimulus['name']} = "
            f"{level[gain.argmax()]:.3g}{unit}, and at least {NEARLY_BEST:.0%} as much at "
            f"{spans}{unit}."
        )


def check_power_folder(folder: str | Path) -> None:
    """Raise now the error that `Power.save` would raise about `folder` after the work."""
    check_writable(folder, "power", _FILES)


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
