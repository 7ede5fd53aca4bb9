"""What every result needs in a notebook: to show itself, and to pick what to plot."""

from collections.abc import Iterable, Mapping
from html import escape

import pandas as pd

from bodyself.errors import InputError, unknown
from bodyself.text import counted, number, visible

MOST_ROWS = 30
# Jupyter would typeset whatever lies between two dollar signs in a user's names.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def notebook_html(
    title: str, sentences: Iterable[str], tables: Mapping[str, pd.DataFrame], most: int = MOST_ROWS
) -> str:
    """The sentences, then each table under its attribute's name. Long tables start folded."""
    parts = [f"<h4>{escape(title)}</h4>", *(f"<p>{escape(x)}</p>" for x in sentences if x)]
    for name, table in tables.items():
        if table.empty:
            continue
        short = len(table) <= most
        rows = counted(len(table), "row") + ("" if short else f", of which the first {most}")
        with pd.option_context("display.max_colwidth", None):
            cells = table.head(most).to_html(index=False, border=0, na_rep="–", float_format=number)
        parts.append(
            f"<details{' open' * short}><summary><code>.{escape(name)}</code> ({rows})</summary>"
            f'<div style="overflow-x: auto">{cells}</div></details>'
        )
    return visible(f'<div class="{_NO_MATHEMATICS}">{"".join(parts)}</div>')


def chosen(what: str, name: object, known: Iterable[str]) -> str:
    """`name` if it is among the `known`, or the first of those if it is None."""
    names = list(dict.fromkeys(known))
    if not names:
        raise InputError(f"There is no {what} to plot.")
    if name is not None and str(name) not in names:
        raise unknown(what, str(name), names)
    return names[0] if name is None else str(name)
