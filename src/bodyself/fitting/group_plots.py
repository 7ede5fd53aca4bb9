"""What a study found in the group: which model wins, and what differs between conditions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bodyself.output.style import COLOURS, FAINT, Axes, label_axes, level_names, plain, with_unit

MEASURES = {
    "difference": "log evidence, less that of the best family",
    "frequency": "share of people who follow the family",
    "protected_exceedance": "probability that the family is the most common",
}


def plot_comparison(axes: Axes, comparison: pd.DataFrame, by: Sequence[str], measure: str) -> Axes:
    """A bar for each family, and for each level of `by` if they were compared separately."""
    families = list(comparison["family"].unique())
    rows = comparison.drop_duplicates([*by, "family"])
    levels = list(rows.groupby(np.array(level_names(rows, by)), sort=False))
    height = 0.8 / len(levels)
    for place, (name, own) in enumerate(levels):
        y = own["family"].map(families.index) + (place + 0.5) * height - 0.4
        # A family that cannot produce the data has no finite bar.
        values = own[measure].where(np.isfinite(own[measure]))
        error = own["difference_se"].fillna(0) if measure == "difference" else None
        colour = COLOURS[place % len(COLOURS)]
        axes.barh(y, values, height, xerr=error, color=colour, label=plain(name, 50))
        if measure == "difference":  # The best family's bar has no length.
            for row in y[values == 0]:
                axes.text(0, row, "best ", color=colour, ha="right", va="center")
    _name_rows(axes, families)
    if len(levels) > 1:
        axes.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    label_axes(axes, x=MEASURES[measure], title="Model comparison")
    return axes


def plot_contrasts(axes: Axes, contrasts: pd.DataFrame) -> Axes:
    """The contrasts of one quantity, with their 95% intervals."""
    y = np.arange(len(contrasts))
    axes.hlines(y, contrasts["lower"], contrasts["upper"], color=COLOURS[0])
    axes.plot(contrasts["estimate"], y, "o", color=COLOURS[0])
    _name_rows(axes, [f"{row.model}: {_compared(row)}" for row in contrasts.itertuples()])
    quantity = with_unit(*contrasts.iloc[0][["parameter", "unit"]].fillna(""))
    label_axes(axes, x=f"difference in {quantity}", title="Contrasts, with 95% intervals")
    return axes


def _compared(row: Any) -> str:
    words = (
        f"per unit of {row.column}" if row.kind == "covariate" else f"{row.second} − {row.first}"
    )
    return words + f" at {row.at}" * bool(row.at)


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.locator_params("x", nbins=5)
    axes.axvline(0, color=FAINT, zorder=0)
    axes.set_yticks(range(len(names)), [plain(name, 50) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
