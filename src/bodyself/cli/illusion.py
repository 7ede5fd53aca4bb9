"""The command that simulates the rubber-hand experiment."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from bodyself.cli.options import Many, Seed, whole
from bodyself.cli.output import deliver, progress_bar
from bodyself.options import Option


def illusion(
    *,
    runs: Annotated[
        int, Parameter(metavar="N", converter=whole, help="Noise draws a setting (default 1).")
    ] = 1,
    sweep: Annotated[
        Many,
        Parameter(
            metavar="NAME=V1,V2",
            help="Values of a setting to try, such as distance=0.3,1.2. Repeat it for a grid.",
        ),
    ] = None,
    set: Annotated[
        Many,
        Parameter(
            metavar="NAME=VALUE",
            help="A setting of the world, the agent or the measures, such as alpha=0, "
            "uncover_at=25 or 'log_prior_precision[Av]=10'.",
        ),
    ] = None,
    seed: Seed = 0,
    out: Annotated[
        Path | None, Parameter(metavar="DIR", help="Save the tables and figures here.")
    ] = None,
) -> None:
    """Simulate the rubber hand illusion: its onset, its share of the time, and the drift."""
    swept = Option("sweep", "NAME=V1,V2", by_name=True, value=_values).parse(sweep)
    fixed = Option("set", "NAME=VALUE", by_name=True, value=_values).parse(set) or {}
    fixed = {name: values[0] if len(values) == 1 else values for name, values in fixed.items()}
    with progress_bar() as progress:
        import bodyself
        from bodyself.rubber_hand.result import Illusion

        if out:
            Illusion.check_folder(out)
        result = bodyself.illusion(runs=runs, sweep=swept, set=fixed, seed=seed, progress=progress)
    deliver(
        out,
        result.save,
        result.overview,
        saved="open report.html",
        unsaved="each run's measures, a trace and figures",
    )


def _values(text: str) -> list[Any]:
    """Numbers, words, or lists in brackets, between commas."""
    with suppress(ValueError, RecursionError):
        return json.loads(f"[{text}]")
    return [_value(item.strip()) for item in text.split(",")]


def _value(text: str) -> Any:
    with suppress(ValueError):
        return float(text)
    return {"true": True, "false": False}.get(text.lower(), text)
