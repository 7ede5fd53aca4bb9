"""The commands that fit models to data, and that write a report again."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bodyself.cli.options import NO_OPTIONS, Many, Seed, Shared
from bodyself.cli.output import deliver, progress_bar, show


def fit(
    data: Annotated[list[str], Parameter(help="Trial tables: files, or folders of them.")],
    /,
    *,
    model: Annotated[
        Many,
        Parameter(
            metavar="MODEL",
            help="A built-in name or file.py:object; repeat it to compare several. "
            "Without it, the usual set for the table's columns.",
        ),
    ] = None,
    by: Annotated[
        Many, Parameter(metavar="COLUMN", help="Fit each level of this column separately.")
    ] = None,
    covariate: Annotated[
        Many, Parameter(metavar="COLUMN", help="Relate each quantity to this trait of the people.")
    ] = None,
    pool: Annotated[
        bool,
        Parameter(
            negative="--no-pool",
            help="Fit the population, which gives a group's contrasts. That is the default.",
        ),
    ] = True,
    out: Annotated[
        Path | None, Parameter(metavar="DIR", help="Save the report, tables and figures here.")
    ] = None,
    seed: Seed = 0,
    options: Shared = NO_OPTIONS,
) -> None:
    """Fit models to each participant, compare them, and summarise the findings."""
    keywords = options.keywords()
    with progress_bar() as progress:
        import bodyself
        from bodyself.fitting.study import Study

        if out:
            Study.check_folder(out)
        study = bodyself.fit(
            data,
            model,
            by=by,
            covariate=covariate,
            pool=pool,
            seed=seed,
            progress=progress,
            **keywords,
        )
    deliver(
        out,
        study.save,
        study.summary,
        saved="open report.html in a browser",
        unsaved="each participant's estimates and a report",
    )


def report(
    folder: Annotated[Path, Parameter(name="DIR", help="The folder that --out was given.")], /
) -> None:
    """Write report.html and the figures again from saved results, without fitting."""
    import bodyself

    show(f"Wrote {bodyself.report(folder)}.")
