"""The command that reproduces a paper."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from bodyself.cli.options import Seed
from bodyself.cli.output import note, progress_bar, show


def reproduce(
    paper: Annotated[str, Parameter(help="precision: Novický et al., the rubber hand illusion.")],
    /,
    *,
    out: Annotated[
        Path | None, Parameter(metavar="DIR", help="Save the figures, tables and checks here.")
    ] = None,
    seed: Seed = 0,
) -> None:
    """Redraw a paper's figures by simulation, and check its claims."""
    with progress_bar() as progress:
        import bodyself
        from bodyself.papers.reproduction import check_reproduction_folder

        if out:
            check_reproduction_folder(out, paper)
        result = bodyself.reproduce(paper, seed=seed, progress=progress)
    try:
        if out:
            result.save(out)
    finally:
        show(result.overview())
    if out:
        show(f"\nSaved in {out}: checks.csv, and each figure as PNG, PDF and CSV.")
    else:
        note("\nNothing was saved. Add --out DIR for the figures and the numbers behind them.")
