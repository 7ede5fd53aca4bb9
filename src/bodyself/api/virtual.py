"""From the options of `recover` and `power` to their templates and virtual observers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from bodyself.analysis.virtual import Observers, Ranges
from bodyself.api.naming import Named
from bodyself.api.record import as_named
from bodyself.api.setup import Setup, as_list
from bodyself.data import answers, find, numbers
from bodyself.data.cells import require
from bodyself.data.groups import grouped
from bodyself.data.pooling import Arrays, Trials
from bodyself.data.reader import Data
from bodyself.errors import InputError, unknown
from bodyself.model import Model
from bodyself.results import Study, load

Like: TypeAlias = Study | str | Path | None

MOST_MEASURED = 100_000  # trials a person with a continuous response, which need a row each


def templates_of(setup: Setup, by: Sequence[str] = ()) -> list[Trials]:
    """The design of each participant at each level of `by`, with the inputs of all the models.

    Where the table has responses, a row that lacks one is not asked for it.
    """
    table = setup.table
    number, labels = grouped(
        table, ["participant", *(require(table, name) for name in by)], setup.people
    )
    trials, nothing = table["trials"].to_numpy(float), np.zeros(len(table))
    kinds = {name: one.kind for model in setup.models for name, one in model.responses.items()}
    counts = {}
    for name, kind in kinds.items():
        reader = answers if kind == "yes/no" else numbers
        missing = np.isnan(reader(table, name) if find(table, name) else nothing)
        counts[name] = trials if missing.all() else trials * ~missing
    yes = {name: nothing for name, kind in kinds.items() if kind == "yes/no"}
    measured = {name: nothing for name in kinds if name not in yes}
    if measured and np.bincount(number, trials).max() > MOST_MEASURED:
        raise InputError(f"The design has over {MOST_MEASURED:,} trials a person. Ask for fewer.")
    whole = Trials(number, setup.design, counts, yes, measured)
    each = whole.pooled(list(setup.design), list(counts)).split(len(labels))
    templates = [one for one in each if len(one.table)]
    if not templates:
        raise InputError("The design has no trials.")
    return templates


def simulation_call(
    design: Data, models: list[Named], like: Like, ranges: Ranges
) -> dict[str, Any]:
    """What was asked, as it was named, so that a report can give the command."""
    return as_named(design, models) | {
        "from_fit": like is not None,
        "like": None if isinstance(like, Study | None) else str(like),
        "range": {name: [float(end) for end in ends] for name, ends in ranges.items()},
    }


def study_of(like: Like) -> Study | None:
    return like if isinstance(like, Study | None) else load(like)


def conditions_of(setup: Setup, by: str | Sequence[str] | None, like: Study | None) -> list[str]:
    """The columns that split the design: those given, or else those of the saved fit."""
    if by is None and like is not None:
        return [column for column in like.run["by"] if find(setup.table, column)]
    return [require(setup.table, column) for column in as_list(by)]


def observers_of(
    model: Model,
    templates: Sequence[Trials],
    *,
    like: Study | None,
    ranges: Ranges,
    set: Mapping[str, float] | None,
    seed: int,
) -> Observers:
    """Observers like those of a saved fit, or from the prior. All have the values in `set`."""
    held = {
        match: (float(value), float(value))
        for name, value in (set or {}).items()
        for match in model.matching(name)
        if match in model.free_names
    }
    draws = None if like is None else _draws(like, model)
    return Observers.of(model, fullest(templates), like=draws, ranges={**ranges, **held}, seed=seed)


def fullest(templates: Sequence[Trials]) -> Trials:
    """The template that best stands for all: one person may lack a level of a varied parameter."""
    return max(templates, key=lambda one: (len(np.unique(one.design["cell"])), len(one.table)))


def checked_ranges(given: Any) -> dict[str, tuple[float, float]]:
    """`{name: (low, high)}`, as numbers."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"range takes a dictionary of (low, high) by name, not {given!r}.")
    ranges = {}
    for name, ends in (given or {}).items():
        try:
            low, high = map(float, [] if isinstance(ends, str) else ends)
        except (TypeError, ValueError):
            low = high = np.nan
        if not low <= high:
            raise InputError(f"The range of {name} needs a low and then a high end, not {ends!r}.")
        ranges[name] = low, high
    return ranges


def _draws(study: Study, model: Model) -> Arrays:
    """The draws of each quantity, from all the fits that were not flagged."""
    if model.name not in study.run["models"]:
        raise unknown("model in the saved fit called", model.name, study.run["models"])
    if study.run.get("first_format") == 1 and model.name == "psychometric":
        raise InputError(
            "That fit of psychometric was saved when its lapse had another meaning. Fit it again."
        )
    saved = study.run["models"][model.name]["settings"]
    for name in {"level", "direction", "log_axis"} & saved.keys() & model.settings.keys():
        if saved[name] != model.settings[name]:
            raise InputError(
                f"The saved fit of {model.name} had another {name.replace('_', ' ')}, so its "
                "parameters mean something else. Give the same data, --level and --axis."
            )
    sound = (study.fits.loc[study.fits["model"] == model.name, "status"] == "ok").to_numpy()
    if not sound.any():
        raise InputError(f"Every saved fit of {model.name} is flagged. Use --range, not --like.")
    prefix = f"{model.name}."
    return {
        str(name).removeprefix(prefix): draws.to_numpy()[0][:, sound].ravel()
        for name, draws in study.draws.data_vars.items()
        if str(name).startswith(prefix)
    }
