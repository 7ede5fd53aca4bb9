"""Pieces that the figures of both experiments share."""

import textwrap
from string import ascii_uppercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bodyself.output.style import COLOURS, plain


def add_caption(figure: Figure, words: str) -> Figure:
    figure.supxlabel(textwrap.fill(words, 115), x=0.01, ha="left", size="small", color="#555555")
    return figure


def lettered(index: int, title: str) -> str:
    return f"({ascii_uppercase[index]}) {title}"


def condition_title(index: int, name: str, panels: int) -> str:
    return lettered(index, plain(name, 60 // panels)) if panels > 1 else ""


def bars(axes: Axes, means: pd.DataFrame, errors: pd.DataFrame, numbers: bool = True) -> None:
    """A group of bars for each row, and a colour for each column."""
    width = 0.8 / means.shape[1]
    for index, name in enumerate(means):
        places = np.arange(len(means)) - 0.4 + (index + 0.5) * width
        error = errors[name].fillna(0)
        drawn = axes.bar(places, means[name], width, yerr=error, color=COLOURS[index], label=name)
        if numbers:
            texts = [f"{x:.3g}" if abs(x) < 999 else f"{x:.0f}" for x in means[name].round(3)]
            axes.bar_label(drawn, [x.replace("-", "−") for x in texts], padding=2, size="x-small")
    axes.set_xticks(range(len(means)), means.index)
