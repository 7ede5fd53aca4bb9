"""The command that runs the precision agent on a recording."""

from typing import Annotated

from cyclopts import Parameter

from bodyself.cli.options import Many
from bodyself.cli.output import show_csv
from bodyself.options import OPTIONS, Option


def track(
    signals: Annotated[str, Parameter(help="A table of the time, and a column for each signal.")],
    /,
    *,
    hypotheses: Annotated[
        str | None,
        Parameter(
            metavar="FILE",
            help="Your own, as a table: hypothesis, signal, then a column for each state. "
            "Without it, the rubber-hand pair on Av, Rv, At and Py.",
        ),
    ] = None,
    set: Annotated[
        Many,
        Parameter(
            metavar="NAME=VALUE",
            help="distance, alpha, rate, prior_mean, log_prior_precision, selection, temperature "
            "or share. For one signal: 'log_prior_precision[Av]=10'.",
        ),
    ] = None,
    column: Annotated[
        Many, Parameter(metavar="ROLE=COLUMN", help="Which column is the time, or a signal.")
    ] = None,
    where: Annotated[
        Many, Parameter(metavar="COLUMN=V1,V2", help="Keep only rows with these values.")
    ] = None,
    unit: Annotated[
        Many, Parameter(metavar="time=UNIT", help="s, ms, us, ns or min, if the header has none.")
    ] = None,
    missing: Annotated[
        Many, Parameter(metavar="[COLUMN=]V1,V2", help="Your own codes for a missing value.")
    ] = None,
    sheet: Annotated[Many, Parameter(metavar="NAME", help="A sheet, or a MATLAB variable.")] = None,
) -> None:
    """Run the precision agent on recorded signals, and print its trace as CSV."""
    import bodyself

    typed = {"column": column, "where": where, "unit": unit, "missing": missing, "sheet": sheet}
    reading = {name: OPTIONS[name].parse(texts) for name, texts in typed.items()}
    settings = Option("set", "NAME=VALUE", by_name=True).parse(set)
    show_csv(bodyself.track(signals, hypotheses=hypotheses, set=settings, **reading))
