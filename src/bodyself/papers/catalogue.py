"""`reproduce`: from a paper's short name to its figures and checks."""

import json
from collections.abc import Callable
from importlib.metadata import version
from inspect import signature
from typing import Any

import pandas as pd

from bodyself.errors import unknown
from bodyself.papers.attenuation.paper import attenuation
from bodyself.papers.ownership import ownership
from bodyself.papers.precision import precision
from bodyself.papers.reproduction import Reproduction
from bodyself.setup.prepare import Progress, check_seed

# Each takes `seed`, `progress` and options of its own, and returns checks, tables and figures;
# and notes, if it reads data.
PAPERS: dict[str, Callable[..., Any]] = {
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
    known = signature(PAPERS[paper]).parameters
    for name in options.keys() - known.keys():
        raise unknown("option", name, known)
    check_seed(seed)
    checks, tables, figures, *notes = PAPERS[paper](
        seed=seed, progress=progress or (lambda label, done, total: None), **options
    )
    given = json.loads(json.dumps({"seed": int(seed), **options}, default=_named))
    run = {"bodyself": version("bodyself"), "options": given, "notes": notes[0] if notes else []}
    return Reproduction(paper, pd.DataFrame(checks), tables, figures, run)


def _named(option: object) -> str:
    return "a DataFrame" if isinstance(option, pd.DataFrame) else str(option)
