"""The commands that look at a model without fitting it."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bodyself.cli.options import NO_OPTIONS, Seed, Shared, whole
from bodyself.cli.output import note, show, show_csv, show_notes, show_table

Model = Annotated[str, Parameter(help="A built-in name, or file.py:object.")]
Design = Annotated[str, Parameter(help="A table of the model's inputs, a row a trial.")]


def predict(model: Model, design: Design, /, *, options: Shared = NO_OPTIONS) -> None:
    """Print the design as CSV, with the expected value of each response."""
    import bodyself

    show_csv(bodyself.predict(model, design, **options.keywords()))


def simulate(
    model: Model,
    design: Design,
    /,
    *,
    participants: Annotated[
        int | None,
        Parameter(
            metavar="N", converter=whole, help="How many people. Without it, those in the design."
        ),
    ] = None,
    seed: Seed = 0,
    options: Shared = NO_OPTIONS,
) -> None:
    """Print simulated trials as CSV."""
    import bodyself

    keywords = options.keywords()
    show_csv(bodyself.simulate(model, design, participants=participants, seed=seed, **keywords))


def explain(
    model: Model,
    design: Design,
    /,
    *,
    out: Annotated[
        Path | None, Parameter(metavar="DIR", help="Save the table and a figure here.")
    ] = None,
    options: Shared = NO_OPTIONS,
) -> None:
    """Show the model's beliefs within a trial, as CSV or as a table and a figure."""
    import bodyself
    from bodyself.simulation.beliefs import Beliefs

    keywords = options.keywords()
    if out:
        Beliefs.check_folder(out)
    beliefs = bodyself.explain(model, design, **keywords)
    if out:
        show_notes(beliefs)
        Beliefs(beliefs, {"model": model, "design": design, **keywords}).save(out)
        show(f"Saved in {out}: beliefs.csv and beliefs.png.")
    else:
        show_csv(beliefs)


def models(
    model: Annotated[str | None, Parameter(help="A built-in name, or file.py:object.")] = None, /
) -> None:
    """List the built-in models, or one model's inputs, responses and parameters."""
    import bodyself

    table = bodyself.models(model)
    show_table(table)
    show_notes(table)
    if model is None:
        note("\n`bodyself models NAME` shows one model's parameters and priors.")
