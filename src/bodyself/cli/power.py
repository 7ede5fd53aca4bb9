"""The command that plans a study by simulation."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bodyself.cli.cache import checkpoints
from bodyself.cli.options import (
    NO_OPTIONS,
    NO_SIMULATING,
    Many,
    Seed,
    Shared,
    Simulating,
    whole,
)
from bodyself.cli.output import deliver, progress_bar
from bodyself.options import OPTIONS


def power(
    model: Annotated[str, Parameter(help="A built-in name or file.py:object.")],
    design: Annotated[str, Parameter(help="One condition's trials, or a table of real trials.")],
    /,
    *,
    effect: Annotated[
        list[str],
        Parameter(metavar="NAME=SIZE", help="The true change in a parameter or derived quantity."),
    ],
    effect_sd: Annotated[
        float, Parameter(metavar="SD", help="How much it varies between people (default 0).")
    ] = 0.0,
    groups: Annotated[
        bool, Parameter(help="Compare two groups, and not two conditions of the same people.")
    ] = False,
    participants: Annotated[
        Many,
        Parameter(
            metavar="N1,N2", help="Sizes of study, or of each group (default 6,10,15,20,30)."
        ),
    ] = None,
    trials: Annotated[
        Many,
        Parameter(metavar="N1,N2", help="Trials a person and condition (default: the design's)."),
    ] = None,
    studies: Annotated[
        int, Parameter(metavar="N", converter=whole, help="Studies to simulate (default 200).")
    ] = 200,
    by: Annotated[
        Many, Parameter(metavar="COLUMN", help="A column that splits the design into conditions.")
    ] = None,
    out: Annotated[
        Path | None, Parameter(metavar="DIR", help="Save the tables and figures here.")
    ] = None,
    seed: Seed = 0,
    simulating: Simulating = NO_SIMULATING,
    options: Shared = NO_OPTIONS,
) -> None:
    """Find by simulation how many participants and trials it takes to detect an effect."""
    keywords = {
        "effect": OPTIONS["effect"].parse(effect),
        "effect_sd": effect_sd,
        "groups": groups,
        "participants": OPTIONS["participants"].parse(participants),
        "trials": OPTIONS["trials"].parse(trials),
        "studies": studies,
        "by": by,
        "seed": seed,
        **options.keywords(),
    }
    where = simulating.keywords()
    with checkpoints(out, "power", model, design, keywords, where.get("range")) as kept:
        with progress_bar() as progress:
            import bodyself
            from bodyself.planning.result import Power

            if out:
                Power.check_folder(out)
            result = bodyself.power(
                model, design, checkpoint=kept, progress=progress, **keywords, **where
            )
        deliver(
            out,
            result.save,
            result.overview,
            saved="open report.html",
            unsaved="the tables and figures",
        )
