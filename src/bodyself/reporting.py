"""`report`: from saved results to their report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from bodyself.errors import InputError
from bodyself.fitting.study import load
from bodyself.output import REPORT
from bodyself.output.folder import saved_command
from bodyself.planning.result import load_power
from bodyself.recovery.result import load_recovery
from bodyself.rubber_hand.result import load_illusion
from bodyself.runtime.paths import expanded
from bodyself.text import listed

# For each command that has a report, what reads its folder into a result that can `save`.
_LOADERS: dict[str, Callable[[str | Path], Any]] = {
    "fit": load,
    "recover": load_recovery,
    "power": load_power,
    "illusion": load_illusion,
}


def report(folder: str | Path) -> Path:
    """Write the report and figures of the results in `folder` again, and return the report's path.

    Nothing is fitted or simulated, and the tables keep their numbers.
    """
    command = saved_command(folder)
    if command is None:
        raise InputError(f"There are no saved results in {folder}. Name the folder given to --out.")
    if command not in _LOADERS:
        raise InputError(
            f"{folder} holds the results of `{command}`, which has no report. "
            f"Those of {listed(_LOADERS)} do."
        )
    _LOADERS[command](folder).save(folder)
    return expanded(folder) / REPORT
