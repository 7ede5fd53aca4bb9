"""What the results of `recover`, `power` and `illusion` share."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bodyself.errors import InputError
from bodyself.output import REPORT
from bodyself.output.folder import Content, read_folder

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SIMULATED = "Simulated: no person's data are shown here."
_FORMATS = ("png", "pdf")


def file_names(tables: Sequence[str], figures: Sequence[str]) -> list[str]:
    """Those of the tables, of each figure in each format, and of the report."""
    pictures = [f"{name}.{kind}" for name in figures for kind in _FORMATS]
    return [*(f"{name}.csv" for name in tables), *pictures, REPORT]


def figure_files(figures: Mapping[str, "Figure"]) -> dict[str, Content]:
    from bodyself.output.style import save_figure

    return {
        f"{name}.{kind}": partial(save_figure, figure)
        for name, figure in figures.items()
        for kind in _FORMATS
    }


def read_saved(
    folder: str | Path, command: str, tables: Sequence[str], key: str
) -> tuple[list["pd.DataFrame"], dict[str, Any]]:
    """The tables, and the `run`, which must have the `key` that the report needs."""
    files, run = read_folder(folder, command)
    if key not in run or any(f"{name}.csv" not in files for name in tables):
        raise InputError(f"{folder} lacks what a report needs. Run `bodyself {command}` again.")
    return [files[f"{name}.csv"] for name in tables], run


def observers(run: Mapping[str, Any]) -> str:
    """A sentence of the methods: where the simulated observers came from."""
    call = run["call"]
    source = "the posteriors of an earlier fit" if call["from_fit"] else "the prior"
    ends = [f"{name} from {low:g} to {high:g}" for name, (low, high) in call["range"].items()]
    kept = f", and kept if they had {' and '.join(ends)}" if ends else ""
    return f"Observers were drawn from {source}{kept}; the fits used the whole prior."


def commands(command: str, run: Mapping[str, Any], options: Mapping[str, Any]) -> list[str]:
    """For `recover` or `power`: the shell command, if one can say it, and the Python call."""
    from bodyself.output.calls import python_call, shell_command, typable

    call = run["call"]
    paths, models = call["data"], call["models"]
    ranges = {name: tuple(ends) for name, ends in call["range"].items()}
    options = {**options, "like": call["like"], "range": ranges, "seed": run["seed"] or None}
    named = [repr(name) if name else f"model_{place}" for place, name in enumerate(models, 1)]
    arguments = [named[0] if len(named) == 1 else f"[{', '.join(named)}]"]
    arguments.append(repr(paths[0] if len(paths) == 1 else paths) if paths else "design")
    objects = [f"# model_{n}: your own model" for n, name in enumerate(models, 1) if not name]
    objects += ["# design: the DataFrame that was given"] * (not paths)
    if call["from_fit"] and not call["like"]:
        objects.append("# study: the fit that the observers resemble")
        arguments.append("like=study")
    python = "\n".join([*objects, python_call(command, arguments, options)])
    if objects or len(paths) > 1 or not typable(options):
        return [python]
    counts = {x: ",".join(map(str, options.get(x, []))) or None for x in ("participants", "trials")}
    return [shell_command(command, [*models, *paths], options | counts), python]
