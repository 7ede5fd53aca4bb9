"""Identical trials pool into counts, in one order, before anything is computed."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bodyself.data.groups import distinct_rows
from bodyself.runtime import Arrays


@dataclass(frozen=True)
class Trials:
    """Rows of a design, and the responses given at each.

    `table` numbers the participant and condition that a row belongs to; each table is fitted
    alone. `counts` holds how many responses a row has (0 where they are missing), `yes` how many
    of the yes/no ones were yes, and `measured` the value of the continuous ones.
    """

    table: np.ndarray
    design: Arrays
    counts: Arrays
    yes: Arrays
    measured: Arrays

    @classmethod
    def joined(cls, tables: Sequence["Trials"]) -> "Trials":
        """Several tables as one, numbered in the order given."""
        numbers = np.repeat(np.arange(len(tables)), [len(one.table) for one in tables])
        parts = zip(*(one._parts for one in tables), strict=True)
        return cls(
            numbers, *({k: np.hstack([x[k] for x in part]) for k in part[0]} for part in parts)
        )

    @property
    def _parts(self) -> tuple[Arrays, ...]:
        return self.design, self.counts, self.yes, self.measured

    def pooled(self, inputs: Sequence[str], responses: Sequence[str]) -> "Trials":
        """One row for each distinct table, inputs and continuous response, sorted by them."""
        design = {name: self.design[name] for name in inputs}
        counts = {name: self.counts[name] for name in responses}
        yes = {name: self.yes[name] for name in responses if name in self.yes}
        measured = {name: self.measured[name] for name in responses if name in self.measured}
        group, example = distinct_rows([self.table, *design.values(), *measured.values()])
        counts = {name: np.bincount(group, x, len(example)) for name, x in counts.items()}
        yes = {name: np.bincount(group, x, len(example)) for name, x in yes.items()}
        answered = np.flatnonzero(sum(counts.values(), np.zeros(len(example))) > 0)
        first = example[answered]

        def kept(arrays: Arrays) -> Arrays:
            return {name: x[answered] for name, x in arrays.items()}

        def picked(arrays: Arrays) -> Arrays:
            return {name: x[first] for name, x in arrays.items()}

        table = self.table[first].astype(np.int64)
        return Trials(table, picked(design), kept(counts), kept(yes), picked(measured))

    def split(self, tables: int) -> list["Trials"]:
        """Each table of pooled trials on its own."""
        edges = np.searchsorted(self.table, np.arange(tables + 1))
        return [self.rows(slice(start, stop)) for start, stop in pairwise(edges)]

    def rows(self, which: slice | np.ndarray) -> "Trials":
        chosen = ({name: x[which] for name, x in part.items()} for part in self._parts)
        return Trials(self.table[which], *chosen)

    def total(self) -> np.ndarray:
        """The number of trials in each row."""
        return np.max(list(self.counts.values()), axis=0)

    def fingerprint(self) -> str:
        """A hash of the numbers in one table of pooled trials."""
        # Adding 0 turns -0.0 into 0.0.
        content = b"".join((x + 0.0).tobytes() for part in self._parts for x in part.values())
        return hashlib.sha256(content).hexdigest()[:16]
