"""The command that reproduces a paper."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bodyself.cli.options import NO_READING, Many, Reading, Seed
from bodyself.cli.output import deliver, note, progress_bar


def reproduce(
    paper: Annotated[
        str,
        Parameter(
            help="precision: Novický et al., the rubber hand illusion. "
            "attenuation: Eckert et al., tactile suppression and delay detection. "
            "ownership: our own model against eleven published findings."
        ),
    ],
    /,
    *,
    out: Annotated[
        Path | None, Parameter(metavar="DIR", help="Save the figures, tables and checks here.")
    ] = None,
    delay_data: Annotated[
        Many, Parameter(metavar="DATA", help="attenuation: your own delay-detection trials.")
    ] = None,
    touch_data: Annotated[
        Many, Parameter(metavar="DATA", help="attenuation: your own tactile-suppression trials.")
    ] = None,
    by: Annotated[
        Many,
        Parameter(metavar="COLUMN", help="The conditions of --delay-data (default: movement)."),
    ] = None,
    seed: Seed = 0,
    reading: Reading = NO_READING,
) -> None:
    """Redraw a paper's figures, and check its claims."""
    given = {"delay_data": delay_data, "touch_data": touch_data, "by": by, **reading.keywords()}
    options = {name: value for name, value in given.items() if value}
    with progress_bar() as progress:
        import bodyself
        from bodyself.papers.reproduction import Reproduction

        if out:
            Reproduction.check_folder(out, paper)
        result = bodyself.reproduce(paper, seed=seed, progress=progress, **options)
    for sentence in result.run.notes:
        note(sentence)
    deliver(
        out,
        result.save,
        result.overview,
        saved="checks.csv, and each figure as PNG, PDF and CSV",
        unsaved="the figures and the numbers behind them",
    )
