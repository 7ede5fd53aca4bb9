"""`recover`: what a design can and cannot tell, found by simulation."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from bodyself.data.pooling import Trials
from bodyself.data.reader import Data
from bodyself.errors import InputError, unknown
from bodyself.fitting.like import Like, conditions_of, saved_draws, simulation_call, study_of
from bodyself.inference.estimates import quantities
from bodyself.inference.target import Target
from bodyself.model import Model
from bodyself.model.formula import Formula
from bodyself.options import as_list, check
from bodyself.output.record import versions
from bodyself.recovery.datasets import Simulation
from bodyself.recovery.result import Recovery, RecoveryRun
from bodyself.recovery.scores import recovery_tables
from bodyself.runtime.cluster import Scheduler
from bodyself.runtime.scope import in_scope
from bodyself.runtime.tasks import run_tasks
from bodyself.setup.naming import Named
from bodyself.setup.prepare import Progress, prepare
from bodyself.setup.record import described, plain_options
from bodyself.simulation.observers import Ranges
from bodyself.simulation.templates import fullest, observers_of, templates_of


@in_scope
def recover(
    models: Named | Sequence[Named],
    design: Data,
    *,
    like: Like = None,
    range: Ranges | None = None,
    datasets: int = 200,
    by: str | Sequence[str] | None = None,
    seed: int = 0,
    checkpoint: str | Path | None = None,
    scheduler: Scheduler = None,
    progress: Progress | None = None,
    **options: Any,
) -> Recovery:
    """Simulate participants from each model, and fit every model to each of them.

    Args:
        models: One or several, named as for `fit`.
        design: One person's trials; or a study's table, whose participants serve in turn.
        like: A `Study`, or its folder. Observers are drawn from its posteriors, not the prior.
        range: `{name: (low, high)}` for parameters or derived quantities. Each model that has the
            name keeps only the observers within the range. The fits still use the whole prior.
        datasets: How many participants to simulate from each model.
        by: Columns whose levels are fitted separately: by default, those of `like`.
        seed: The same seed gives the same numbers, with or without a scheduler.
        checkpoint: A folder that keeps finished work, for the same call to resume from.
        scheduler: The address of a Dask scheduler, or a client. Without one, all cores here.
        progress: Called with a label, the work done and the work in all.
        **options: As for `fit`. `set` may also give all observers one value of a parameter.
    """
    check(seed=seed, datasets=datasets, range=range)
    if not as_list(models):
        raise InputError("Name at least one model to recover.")
    ranges = range or {}
    setup = prepare(design, as_list(models), options, by=by)
    study = study_of(like)
    columns = conditions_of(setup, by, study)
    templates = templates_of(setup, columns)

    known = [_names(model, templates) for model in setup.models]
    for name in ranges.keys() - set().union(*known):
        raise unknown("parameter or quantity", name, sorted(set().union(*known)))
    kept = [{name: ends for name, ends in ranges.items() if name in own} for own in known]
    observers = [
        observers_of(
            model,
            templates,
            like=saved_draws(study, model),
            ranges=own,
            set=options.get("set"),
            seed=seed,
        )
        for model, own in zip(setup.models, kept, strict=True)
    ]
    simulation = Simulation(setup.models, observers, templates, int(datasets), int(seed))
    results = run_tasks(
        simulation,
        simulation.batches(),
        key=simulation.key(),
        checkpoint=Path(checkpoint) if checkpoint else None,
        scheduler=scheduler,
        progress=partial(progress, "Simulating and fitting") if progress else None,
    )
    tables = recovery_tables(simulation, results)
    sizes = [int(one.total().sum()) for one in templates]
    run = RecoveryRun(
        libraries=versions(),
        seed=int(seed),
        options=plain_options({"models": [model.name for model in setup.models], **options}),
        call=simulation_call(design, as_list(models), like, ranges),
        datasets=int(datasets),
        by=columns,
        like=study.run.data_hash if study else None,
        ranges={
            model.name: {name: f"{low:g} to {high:g}" for name, (low, high) in own.items()}
            for model, own in zip(setup.models, kept, strict=True)
        },
        trials=[min(sizes), max(sizes)],
        responses={part: one.unit for one in setup.models[0].kinds.values() for part in one.parts},
        notes=setup.reading["notes"] + setup.notes,
        models={model.name: described(model) for model in setup.models},
    )
    return Recovery(**tables, run=run)


def _names(model: Model, templates: Sequence[Trials]) -> set[str]:
    """All that a range could name in a model, with and without levels."""
    target = Target(Formula.of(model))
    points = target.formula.prior_points(0)[:8]
    origins = quantities(model, target, points, fullest(templates)).origins
    return {*model.parameters, *origins, *(name for name, _ in origins.values())}
