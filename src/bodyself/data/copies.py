"""Trials that occur twice, as in a copied file or a merged one, count once."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from bodyself.data.cells import place
from bodyself.data.people import told_apart
from bodyself.data.record import Reading
from bodyself.data.selection import leave_out
from bodyself.errors import InputError

# The bits in the answers from which no two runs agree by chance: of one person, and of a thousand.
OWN, ANYONE = 15, 30
WINDOW = 32  # trials: the shortest run that is sought within longer ones


def without_copies(
    table: pd.DataFrame, inputs: Sequence[str], responses: Sequence[str], reading: Reading
) -> pd.DataFrame:
    """A run of trials is left out if it repeats another, and is too long to do so by chance."""
    design, answer = (_hashed(table, names) for names in (["trials", *inputs], responses))
    trial, file = 3 * design + answer, table.index.codes[0]
    person = pd.factorize(table["participant"])[0]
    block = pd.factorize(file.astype(int) * len(table) + person)[0]
    others = table.columns.drop(["trials", *inputs, *responses])
    copies, matched = np.zeros((2, len(table)), bool)

    def ask(first: int, again: int, doubt: str) -> InputError:
        return InputError(
            f"The trials from {place(table, first)} seem to come again from {place(table, again)}, "
            f"{doubt}. If one is a copy, leave it out with --skip FILE or --where. If the files "
            "are of different sessions, label them, as in --path '{participant}_{session}'."
        )

    def judge(first: np.ndarray, again: np.ndarray, bits: float) -> None:
        alike = np.array_equal(np.sort(person[first]), np.sort(person[again]))
        if not alike and bits < ANYONE:
            return
        both = [table.iloc[at][others] for at in (first, again)]
        if not alike or told_apart(both):
            if bits >= ANYONE:
                raise ask(first[0], again[0], "under other labels")
        elif bits < OWN:
            raise ask(first[0], again[0], "with nothing to tell them apart")
        elif not copies[again].all():  # The one with more columns stays.
            fuller = both[1].notna().any().sum() > both[0].notna().any().sum()
            copies[first if fuller else again] = matched[first] = matched[again] = True
            pairs.append((first[0], again[0]))

    @cache
    def bits(start: int, rows: int) -> float:
        return _bits(design[start : start + rows], answer[start : start + rows])

    pairs: list[tuple[int, int]] = []
    seen: dict[object, np.ndarray] = {}
    for at in pd.Series(block).groupby(block).indices.values():
        own, anyone = (seen.setdefault((x, trial[at].tobytes()), at) for x in (person[at[0]], None))
        if anyone is not at:
            judge(anyone if own is at else own, at, _bits(design[at], answer[at]))
    for first, again, rows in _runs(trial):
        if not matched[again : again + rows].all() and bits(first, rows) >= OWN:
            # Each person's part on its own, but for a few trials at an end that agree by chance.
            cuts = np.diff([block[at : at + rows] for at in (first, again)]).any(0)
            for at in np.split(np.arange(rows), np.flatnonzero(cuts) + 1):
                if len(at) > 3 or 0 < at[0] <= at[-1] < rows - 1:
                    judge(first + at, again + at, bits(first, rows))
    whole = np.bincount(block, ~matched) == 0
    for first, again in pairs:
        if file[first] != file[again] and not whole[block[[first, again]]].any():
            raise ask(first, again, "but only in part")

    if found := _merged(pd.DataFrame({"file": file, "person": person, "trial": trial})[~copies]):
        merged, rest, same = found
        if same:
            judge(rest, merged, ANYONE)
        elif not told_apart([table.iloc[at][others] for at in (rest, merged)]):
            raise ask(rest[0], merged[0], "in a file that merges those people's")
    return leave_out(table, copies, "a copy of other rows", reading)


def _hashed(table: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    return pd.util.hash_pandas_object(table[list(columns)], index=False).to_numpy()


def _runs(trial: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Where each repeated run first began, where it begins again, and its rows."""
    windows = trial
    for reach in 2 ** np.arange(int(np.log2(WINDOW))):
        windows = pd.util.hash_array(windows[:-reach]) + windows[reach:]
    again = np.flatnonzero(pd.Index(windows).duplicated())
    if len(again):
        _, first, which = np.unique(windows, return_index=True, return_inverse=True)
        lag = again - first[which[again]]
        starts = np.flatnonzero((np.diff(lag, prepend=0) != 0) | (np.diff(again, prepend=0) != 1))
        rows = np.minimum(np.diff(starts, append=len(again)) + WINDOW - 1, lag[starts])
        yield from zip(
            (again - lag)[starts].tolist(), again[starts].tolist(), rows.tolist(), strict=True
        )


def _merged(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, bool] | None:
    """A file with more people than any other may be their trials sorted, cut down or renamed.

    Gives its rows and theirs, and whether both hold just the same trials.
    """
    people = rows.groupby("file")["person"].nunique()
    if len(people) < 2 or (people == people.max()).sum() > 1:
        return None
    inside = rows["file"] == people.idxmax()
    shared = inside.groupby(rows["person"]).transform("nunique") > 1
    keys = rows["trial"] + (rows["person"] * shared).astype(np.uint64)
    merged, rest = (keys[side & (shared | (not shared.any()))] for side in (inside, ~inside))
    same = len(merged) >= WINDOW and np.array_equal(np.sort(merged), np.sort(rest))
    return (merged.index.to_numpy(), rest.index.to_numpy(), same) if same or shared.any() else None


def _bits(design: np.ndarray, answer: np.ndarray) -> float:
    """How surprising the answers are, given either the design's row or the answer before."""

    def alike(keys: np.ndarray) -> np.ndarray:
        codes = pd.factorize(keys)[0]
        return np.bincount(codes)[codes]

    def given(context: np.ndarray) -> float:
        repeats, anywhere = alike(context), alike(answer) / len(answer)
        chance = np.where(repeats > 2, alike(3 * context + answer) / repeats, anywhere)
        return float(-np.log2(chance).sum())

    return min(given(design), given(np.roll(answer, 1)))
