"""`report`: from saved results to their report."""

from pathlib import Path

from bodyself.errors import InputError
from bodyself.fitting.study import Study
from bodyself.output import REPORT
from bodyself.output.folder import saved_command
from bodyself.output.result import Result
from bodyself.planning.result import Power
from bodyself.recovery.result import Recovery
from bodyself.rubber_hand.result import Illusion
from bodyself.runtime.paths import expanded
from bodyself.text import listed
from bodyself.tracking.result import Tracking

RESULTS: list[type[Result]] = [Study, Recovery, Power, Illusion, Tracking]


def report(folder: str | Path) -> Path:
    """Write the report and figures of the results in `folder` again, and return the report's path.

    Nothing is fitted or simulated, and the tables keep their numbers.
    """
    command = saved_command(folder)
    if command is None:
        raise InputError(f"There are no saved results in {folder}. Name the folder given to --out.")
    by_command = {result.COMMAND: result for result in RESULTS}
    if command not in by_command:
        raise InputError(
            f"{folder} holds the results of `{command}`, which has no report. "
            f"Those of {listed(by_command)} do."
        )
    by_command[command].load(folder).save(folder)
    return expanded(folder) / REPORT
