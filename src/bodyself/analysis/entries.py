"""One quantity's draws across people and conditions, and the comparisons to make of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from bodyself.analysis.estimates import Quantities
from bodyself.data.groups import natural

MOST_LEVELS = 6  # with more, each level is compared with the first alone


@dataclass(frozen=True)
class Entry:
    """One person's draws at one level of each `by` and `vary` column."""

    participant: str
    levels: Mapping[str, str]
    draws: np.ndarray
    ends: frozenset[str] = frozenset()  # those of the interval that the data leave open
    table: int = 0
    name: str = ""


@dataclass(frozen=True)
class Question:
    """A weighted sum over conditions, in which each column's levels have their `weights`."""

    column: str
    first: str
    second: str
    weights: Mapping[str, Mapping[str, float]]

    def weight(self, levels: Mapping[str, str]) -> float:
        return float(np.prod([self.weights[name].get(x, 0) for name, x in levels.items()]))


def gather(tables: pd.DataFrame, found: Sequence[Quantities | None]) -> dict[str, list[Entry]]:
    """Each quantity's entries. `tables` labels each of `found` by participant and `by` levels."""
    entries: dict[str, list[Entry]] = {}
    for table, (labels, own) in enumerate(zip(tables.to_dict("records"), found, strict=True)):
        participant = labels.pop("participant")
        for name, (quantity, levels) in own.origins.items() if own else ():
            assert own is not None
            ends = frozenset(own.opens.get(name, ()))
            # Tables with the same trials have the same draws, which must not pair up.
            draws = np.random.default_rng(table).permutation(own.draws[name])
            entry = Entry(participant, {**labels, **levels}, draws, ends, table, name)
            entries.setdefault(quantity, []).append(entry)
    return entries


def levels_of(entries: Sequence[Entry]) -> dict[str, list[str]]:
    columns = entries[0].levels
    return {name: sorted({one.levels[name] for one in entries}, key=natural) for name in columns}


def within_people(entries: Sequence[Entry]) -> list[str]:
    """The columns whose levels are conditions of the same people, and not separate groups."""

    def paired(column: str) -> bool:
        seen: dict[str, set[str]] = {}
        for one in entries:
            seen.setdefault(one.participant, set()).add(one.levels[column])
        return 2 * sum(len(levels) > 1 for levels in seen.values()) >= len(seen)

    return [column for column in entries[0].levels if paired(column)]


def questions(levels: Mapping[str, Sequence[str]]) -> Iterator[Question]:
    """Each difference between two levels, averaged over the other columns; then interactions."""
    even = averaged(levels)

    def pairs(column: str) -> list[tuple[str, str]]:
        every = list(combinations(levels[column], 2))
        return every if len(levels[column]) <= MOST_LEVELS else every[: len(levels[column]) - 1]

    for column in levels:
        for first, second in pairs(column):
            yield Question(column, first, second, even | {column: {first: -1, second: 1}})
    for outer, inner in combinations(levels, 2):
        for (first, second), (low, high) in product(pairs(outer), pairs(inner)):
            weights = even | {outer: {first: -1, second: 1}, inner: {low: -1, high: 1}}
            names = (f"({high} - {low}) in {level}" for level in (first, second))
            yield Question(f"{outer} × {inner}", next(names), next(names), weights)


def averaged(levels: Mapping[str, Sequence[str]]) -> dict[str, Mapping[str, float]]:
    return {column: dict.fromkeys(own, 1 / len(own)) for column, own in levels.items()}


def kind_of(question: Question, within: Sequence[str]) -> str:
    if question.column not in question.weights:
        return "interaction"
    return "paired" if question.column in within else "groups"
