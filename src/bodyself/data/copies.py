"""Trials that occur twice, as in a copied file or a merged one, count once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bodyself.data.cells import place
from bodyself.data.people import told_apart
from bodyself.data.record import Reading
from bodyself.data.selection import leave_out
from bodyself.errors import InputError

SURE = 30  # bits in the answers, from which no two of even a thousand people agree by chance


def without_copies(
    table: pd.DataFrame, inputs: Sequence[str], responses: Sequence[str], reading: Reading
) -> pd.DataFrame:
    """A person's run of trials is left out if it repeats another, and is too long to by chance."""
    design, trial = (_hashed(table, ["trials", *inputs, *more]) for more in ([], responses))
    rows = pd.DataFrame({"design": design, "trial": trial, "answer": _hashed(table, responses)})
    rows = rows.assign(file=table.index.codes[0], person=pd.factorize(table["participant"])[0])
    others = table.columns.drop(["trials", *inputs, *responses])
    copies = np.zeros(len(table), bool)

    def judge(first: np.ndarray, again: np.ndarray, sure: bool) -> None:
        blocks = [table.iloc[at][others] for at in (first, again)]
        apart = told_apart(blocks)
        if sure and not apart:  # The one with more columns stays.
            fuller = blocks[1].notna().any().sum() > blocks[0].notna().any().sum()
            copies[first if fuller else again] = True
        elif sure or not apart:
            labels = "under other labels" if apart else "with nothing to tell them apart"
            raise InputError(
                f"The trials from {place(table, first[0])} come again from {place(table, again[0])}"
                f", {labels}. If one is a copy, leave it out with --skip FILE or --where."
                + " If not, label the files, as in --path '{participant}_{session}'."
                * (not apart)
            )

    seen: dict[object, np.ndarray] = {}
    for (_, person), at in rows.groupby(["file", "person"], sort=False).indices.items():
        half, rest = np.split(at, [len(at) // 2])
        if np.array_equal(trial[half], trial[rest]) and _bits(rows.iloc[half]) >= SURE:
            judge(half, rest, sure=True)
            at = half
        own, anyone = (seen.setdefault((who, trial[at].tobytes()), at) for who in (person, None))
        if anyone is not at and ((sure := _bits(rows.iloc[at]) >= SURE) or own is not at):
            judge(anyone if own is at else own, at, sure)

    # A merged file may be sorted, or cut down. It has more people than the files that it repeats.
    rows = rows[~copies]
    crowd = rows.groupby("file")["person"].transform("nunique")
    several = rows.groupby("person")["file"].transform("nunique") > 1
    largest = crowd.groupby(rows["person"]).transform("max")
    merged, single = rows[several & (crowd == largest)], rows[several & (crowd < largest)]
    if len(single):
        counts = [x.value_counts(["person", "trial"]) for x in (merged, single)]
        merged = merged[merged["person"].isin(single["person"])]
        common = pd.concat(counts, axis=1).fillna(0).min(axis=1).sum()
        if common == min(len(merged), len(single)):
            whole = len(merged) == len(single) and _bits(merged) >= SURE
            judge(single.index.to_numpy(), merged.index.to_numpy(), whole)
    return leave_out(table, copies, "a copy of other rows", reading)


def _hashed(table: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    return pd.util.hash_pandas_object(table[list(columns)], index=False).to_numpy()


def _bits(rows: pd.DataFrame) -> float:
    """How surprising the answers are: given their design's row, where that was repeated."""
    trials, alike, anywhere = (rows.groupby(x)[x].transform("size") for x in rows.columns[:3])
    return float(-np.log2(np.where(trials > 1, alike / trials, anywhere / len(rows))).sum())
