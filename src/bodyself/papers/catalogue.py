"""`reproduce`: from a paper's short name to its figures and checks."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import pandas as pd

from bodyself.errors import unknown
from bodyself.options import READING, check, in_groups
from bodyself.output.record import as_json
from bodyself.papers.attenuation.paper import attenuation
from bodyself.papers.ownership import ownership
from bodyself.papers.precision import precision
from bodyself.papers.reproduction import Outcome, Reproduction, ReproductionRun
from bodyself.setup.prepare import Progress

# Each takes `seed`, `progress` and options of its own.
PAPERS: dict[str, Callable[..., Outcome]] = {
    "precision": precision,
    "ownership": ownership,
    "attenuation": attenuation,
}


def reproduce(
    paper: str,
    *,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Reproduction:
    """Redraw the figures of `paper` by simulation, and check its claims. `options` are its own."""
    if str(paper) not in PAPERS:
        raise unknown("paper", str(paper), PAPERS)
    known = set(signature(PAPERS[paper]).parameters)
    if "options" in known:  # It reads tables.
        known = known - {"options"} | {option.name for option in in_groups(READING)}
    for name in options.keys() - known:
        raise unknown(f"option of {paper} called", name, sorted(known - {"progress"}))
    check(seed=seed)
    checks, tables, figures, notes, remarks = PAPERS[paper](
        seed=seed, progress=progress or (lambda label, done, total: None), **options
    )
    given = {
        name: "a DataFrame" if isinstance(x, pd.DataFrame) else x for name, x in options.items()
    }
    run = ReproductionRun(options=as_json({"seed": seed, **given}), notes=list(notes))
    return Reproduction(paper, pd.DataFrame(checks), tables, figures, run, remarks)
