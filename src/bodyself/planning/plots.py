"""Power against the number of participants, and what a trial at each stimulus level adds."""

from collections.abc import Sequence

import pandas as pd

from bodyself.output.style import COLOURS, FAINT, Axes, label_axes


def plot_power(axes: Axes, curve: pd.DataFrame, *, goal: float, title: str, people: str) -> Axes:
    """A line for each number of trials, in a band of its 95% simulation interval."""
    axes.axhline(goal, color=FAINT, linestyle="dashed", zorder=0)
    for i, (trials, own) in enumerate(curve.groupby("trials")):
        colour, x = COLOURS[i % len(COLOURS)], own["participants"]
        axes.plot(x, own["power"], "o-", color=colour, label=f"{trials:,}", clip_on=False)
        axes.fill_between(x, own["lower"], own["upper"], color=colour, alpha=0.15, linewidth=0)
        axes.vlines(x, own["lower"], own["upper"], color=colour, alpha=0.4)
    axes.set_ylim(0, 1)
    axes.locator_params("x", nbins=10, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    axes.yaxis.set_major_formatter(_percent)
    axes.legend(title="trials", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    label_axes(axes, x=people, y="simulated studies that find a difference", title=title)
    return axes


def plot_levels(
    axes: Axes, levels: pd.DataFrame, *, tested: Sequence[float], stimulus: str, quantity: str
) -> Axes:
    """The gain from one more trial at each level, over marks at the levels of the design."""
    axes.plot(levels["level"], levels["gain"], color=COLOURS[0])
    marks = {"color": COLOURS[1], "clip_on": False, "label": "levels in the design"}
    axes.plot(tested, [0] * len(tested), "^", **marks)  # type: ignore[arg-type]
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(_percent)
    axes.legend(frameon=False)
    title = f"What one more trial says about {quantity}"
    label_axes(axes, x=stimulus, y="fall in its variance, in simulated observers", title=title)
    return axes


def _percent(share: float, position: float) -> str:
    return f"{100 * share:g}%"
