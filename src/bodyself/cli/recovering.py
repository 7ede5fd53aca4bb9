"""The command that checks a design by simulation."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bodyself.cli.cache import checkpoints
from bodyself.cli.options import NO_OPTIONS, NO_SIMULATING, Many, Seed, Shared, Simulating, whole
from bodyself.cli.output import deliver, progress_bar
from bodyself.errors import InputError


def recover(
    names: Annotated[
        list[str],
        Parameter(
            name="MODEL... DESIGN",
            help="Built-in names or file.py:object; and last a design, or a table of real trials.",
        ),
    ],
    /,
    *,
    datasets: Annotated[
        int,
        Parameter(metavar="N", converter=whole, help="People to simulate a model (default 200)."),
    ] = 200,
    by: Annotated[
        Many, Parameter(metavar="COLUMN", help="Fit each level of this column separately.")
    ] = None,
    out: Annotated[
        Path | None, Parameter(metavar="DIR", help="Save the tables and figures here.")
    ] = None,
    seed: Seed = 0,
    simulating: Simulating = NO_SIMULATING,
    options: Shared = NO_OPTIONS,
) -> None:
    """Check by simulation which parameters and models a design can tell apart."""
    *models, design = names
    if not models:
        raise InputError("Give the models and then the design: bodyself recover MODEL design.csv")
    keywords = options.keywords() | simulating.keywords()
    with checkpoints(
        out, "recover", names, datasets, by, seed, keywords | {"scheduler": None}
    ) as kept:
        with progress_bar() as progress:
            import bodyself
            from bodyself.recovery.result import Recovery

            if out:
                Recovery.check_folder(out)
            result = bodyself.recover(
                models,
                design,
                datasets=datasets,
                by=by,
                seed=seed,
                checkpoint=kept,
                progress=progress,
                **keywords,
            )
        deliver(
            out,
            result.save,
            result.overview,
            saved="open report.html",
            unsaved="each data set's estimates and the figures",
        )
