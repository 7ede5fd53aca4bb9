"""The results folder of `explain`."""

from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from bodyself.output.folder import Content, check_writable, write_folder

_TABLE, _FIGURE = "beliefs.csv", "beliefs.png"


def check_beliefs_folder(folder: str | Path) -> None:
    """Raise now the error that `save_beliefs` would raise about `folder` after the work."""
    check_writable(folder, "explain", [_TABLE, _FIGURE])


def save_beliefs(beliefs: pd.DataFrame, folder: str | Path, options: Mapping[str, Any]) -> None:
    """Write the table that `explain` returned, its figure, and the `options` that made them."""
    from bodyself.output.style import save_figure
    from bodyself.simulation.belief_plots import beliefs_figure

    files: dict[str, Content] = {
        _TABLE: beliefs,
        _FIGURE: partial(save_figure, beliefs_figure(beliefs)),
    }
    run = {"bodyself": version("bodyself"), "options": dict(options), **beliefs.attrs}
    write_folder(folder, "explain", files, run)
