"""What every paper's reproduction returns, and how a claim is checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from bodyself.results.folder import Content, check_writable, write_folder


class Check(NamedTuple):
    """A row of `checks.csv`. `published` is a number, or words where the paper gives none."""

    claim: str
    published: float | str
    ours: float
    holds: bool


def close_to(claim: str, published: float, ours: float, tolerance: float) -> Check:
    tolerance = float(f"{tolerance:.2g}")  # The tolerance applied is the one stated.
    holds = bool(abs(ours - published) <= tolerance)
    return Check(f"{claim} (within {tolerance:g})", published, float(ours), holds)


def above(claim: str, bound: float, ours: float) -> Check:
    return Check(claim, f"above {bound:g}", float(ours), bool(ours > bound))


@dataclass(frozen=True, eq=False)
class Reproduction:
    """A paper's results, as this package computes them.

    Attributes:
        paper: Its short name.
        checks: A row a claim: `claim`, `published`, `ours` and `holds`.
        tables: The numbers behind each figure, under the figure's name.
        figures: Matplotlib figures by name.
        run: The options, seed and version.
    """

    paper: str
    checks: pd.DataFrame = field(repr=False)
    tables: Mapping[str, pd.DataFrame] = field(repr=False)
    figures: Mapping[str, Figure] = field(repr=False)
    run: Mapping[str, Any]

    def overview(self) -> str:
        """A line for each check, with those that fail last."""
        lines = [f"{self.checks['holds'].sum()} of {len(self.checks)} checks hold.", ""]
        ordered = self.checks.sort_values("holds", ascending=False, kind="stable")
        for claim, published, ours, holds in ordered.itertuples(index=False):
            verdict = "holds" if holds else "FAILS"
            lines.append(f"{verdict}  {claim}: published {published}, ours {ours:.3g}")
        return "\n".join(lines)

    def save(self, folder: str | Path) -> None:
        """Write `checks.csv`, each table as CSV, each figure as PNG and PDF, and `run.json`."""
        files: dict[str, Content] = {"checks.csv": self.checks}
        files |= {f"{name}.csv": table for name, table in self.tables.items()}
        for name, figure in self.figures.items():
            files |= {f"{name}.{kind}": partial(_print, figure) for kind in ("png", "pdf")}
        write_folder(folder, f"reproduce {self.paper}", files, self.run)


def check_reproduction_folder(folder: str | Path, paper: str) -> None:
    """Refuse before the work a folder that cannot be written, or holds other results."""
    check_writable(folder, f"reproduce {paper}", ["checks.csv"])


def _print(figure: Figure, path: Path) -> None:
    # Journals ask for 300 dpi, and refuse the Type 3 fonts that Matplotlib embeds by default.
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(path, dpi=300)
