"""`power`: how many participants and trials a study of an effect needs."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bodyself.data.reader import Data
from bodyself.errors import InputError
from bodyself.fitting.like import Like, conditions_of, saved_draws, simulation_call, study_of
from bodyself.options import as_list, check, finite, finite_numbers
from bodyself.output.record import versions
from bodyself.planning.effects import Effect, Measure
from bodyself.planning.levels import informative_levels, stimulus_of
from bodyself.planning.result import Power, PowerRun, Stimulus, TrueEffect
from bodyself.planning.studies import Plan, power_table, with_trials
from bodyself.runtime.checkpoints import task_key
from bodyself.runtime.cluster import Scheduler
from bodyself.runtime.scope import in_scope
from bodyself.runtime.tasks import run_tasks
from bodyself.setup.cohort import seen_by
from bodyself.setup.naming import Named
from bodyself.setup.prepare import Progress, Setup, prepare
from bodyself.setup.record import described, plain_options
from bodyself.simulation.observers import behaviour
from bodyself.simulation.templates import (
    fullest,
    observers_of,
    templates_of,
)

PARTICIPANTS = (6, 10, 15, 20, 30)
MOST_FITS = 20_000_000
MOST_IMPOSSIBLE = 0.5  # the share of observers that may be unable to have the effect


@in_scope
def power(
    model: Named,
    design: Data,
    *,
    effect: Mapping[str, float],
    effect_sd: float = 0.0,
    groups: bool = False,
    participants: int | Sequence[int] | None = None,
    trials: int | Sequence[int] | None = None,
    studies: int = 200,
    like: Like = None,
    range: Mapping[str, tuple[float, float]] | None = None,
    by: str | Sequence[str] | None = None,
    seed: int = 0,
    checkpoint: str | Path | None = None,
    scheduler: Scheduler = None,
    progress: Progress | None = None,
    **options: Any,
) -> Power:
    """The chance that the contrast of `fit` detects an effect, found by simulating studies.

    Args:
        model: A built-in name, `"file.py:object"`, a model, or a function that builds one.
        design: The trials of one condition; or a table of data, whose people serve as templates.
        effect: `{name: size}`: the second condition minus the first, in one parameter or derived
            quantity. A size of 0 gives the rate of false alarms.
        effect_sd: The standard deviation of the effect between people.
        groups: Compare two separate groups, and not two conditions of the same people.
        participants: The sizes of study to try. With `groups`, those of each group.
        trials: The numbers of trials to try, for a person in a condition. By default the design's.
        studies: How many studies to simulate. 200 give a standard error of at most 3.5 points.
        by: Columns that split the design into conditions, each of which is a template.
        like, range, seed, checkpoint, scheduler, progress: As for `recover`. A range holds before
            the effect.
        **options: Those of `fit`. `set` also gives every observer the same value of a parameter.
    """
    check(seed=seed, participants=participants, trials=trials, studies=studies, range=range)
    name, size, spread = _checked_effect(effect, effect_sd)
    people = sorted({int(x) for x in as_list(participants) or PARTICIPANTS})
    lengths, studies, ranges = sorted({int(x) for x in as_list(trials)}), int(studies), range or {}
    if 2 * people[-1] * studies * max(len(lengths), 1) > MOST_FITS:
        raise InputError(f"That would be more than {MOST_FITS:,} fits. Ask for fewer studies.")

    setup = prepare(design, [model], options, by=by)
    [built] = setup.models
    study = study_of(like)
    columns = conditions_of(setup, by, study)
    whole = templates_of(setup, columns)
    templates = [seen_by(built, one) for one in whole]
    measure = Measure.of(built, seen_by(built, fullest(whole)), name)
    scope = getattr(built.parameters.get(measure.names[0]), "scope", "condition")
    if scope == "everyone" or (scope == "person" and not groups):
        raise InputError(f"{name} has the scope {scope!r}, so it cannot differ in this study.")
    observers = observers_of(
        built,
        whole,
        like=saved_draws(study, built),
        ranges=ranges,
        set=options.get("set"),
        seed=seed,
    )
    observers = observers.sharing(measure.shared)
    change = Effect(measure, size, spread)
    impossible = change.impossible(observers, np.random.default_rng(seed))
    notes = _impossible(change, impossible) + _merged(setup, columns, options)
    designs = [[with_trials(one, length) for one in templates] for length in lengths]
    plan = Plan(change, observers, designs or [templates], people, studies, not groups, int(seed))

    asked = name, size, spread, people, studies, bool(groups), int(seed)
    does = behaviour(measure.target, measure.template)
    results = run_tasks(
        plan.run,
        plan.tasks,
        key=task_key("power", asked, observers, plan.designs, does),
        checkpoint=None if checkpoint is None else Path(checkpoint),
        scheduler=scheduler,
        progress=partial(progress, "Simulating studies") if progress else None,
    )
    curve = power_table(plan, results)
    source = study.run.data_hash if study else None
    chosen = {"participants": people, "trials": lengths, "like": source, "by": columns}
    run = PowerRun(
        libraries=versions(),
        seed=int(seed),
        model=built.name,
        effect=TrueEffect(name, size, spread, measure.unit),
        paired=not groups,
        studies=studies,
        stimulus=_stimulus(setup, measure),
        options=plain_options({**chosen, "range": ranges, **options}),
        call=simulation_call(design, [model], like, ranges),
        models={built.name: described(built)},
        notes=notes + _source(like, ranges) + setup.reading["notes"] + setup.notes,
    )
    return Power(curve, informative_levels(measure, observers, seed), run)


def _checked_effect(effect: Any, spread: Any) -> tuple[str, float, float]:
    if not (isinstance(effect, Mapping) and len(effect) == 1):
        raise InputError(
            f"The effect is one quantity and its change, as in threshold=20, not {effect!r}."
        )
    [(name, size)] = finite_numbers(effect).items()
    spread = finite("effect_sd", spread)
    if spread < 0:
        raise InputError(f"The SD of the effect must be 0 or more, not {spread:g}.")
    return name, size, spread


def _impossible(effect: Effect, share: float) -> list[str]:
    """A note if some observers cannot have the effect; an error if most cannot."""
    measure = effect.measure
    what = f"{measure.quantity} by {f'{effect.size:g} {measure.unit}'.strip()}"
    if share > MOST_IMPOSSIBLE:
        raise InputError(
            f"{measure.model.name} cannot change {what} in {share:.0%} of the observers. Ask for "
            "a smaller effect, or choose observers who leave room for it with --range."
        )
    note = f"The model cannot change {what} in {share:.0%} of the observers; others replaced them."
    return [note] if share >= 0.01 else []


def _merged(setup: Setup, by: list[str], options: Mapping[str, Any]) -> list[str]:
    """A note on columns that look like two conditions, whose trials would be counted as one's."""
    table, roles = setup.table, setup.reading["roles"]
    used = {*roles, *roles.values(), *setup.design, *setup.models[0].responses, *by}
    used |= set((options.get("vary") or {}).values())
    return [
        f"Each simulated condition has the trials of both levels of {column}. If those levels are "
        f"the conditions, add --by {column}."
        for column in table.columns.difference(list(used))
        if table.groupby("participant")[column].nunique().max() == table[column].nunique() == 2
    ]


def _source(like: Like, ranges: Mapping[str, Any]) -> list[str]:
    note = (
        "The observers came from the whole prior, which may be far wider than your population. "
        "Narrow it with --range, or use --like with a saved fit."
    )
    return [note] if like is None and not ranges else []


def _stimulus(setup: Setup, measure: Measure) -> Stimulus | None:
    name = stimulus_of(measure.model)
    if name is None:
        return None
    are_delays = name == "stimulus" and setup.reading["roles"].get(name) == "delay"
    tested = [x for x in np.unique(measure.template.design[name]).tolist() if not np.isnan(x)]
    return Stimulus("delay" if are_delays else name, measure.model.inputs[name].unit, tested)
