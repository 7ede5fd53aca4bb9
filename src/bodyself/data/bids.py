"""The groups and traits in a BIDS data set's `participants.tsv`, joined to its events."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from bodyself.data.cells import labels, listed, refuse, row_index
from bodyself.data.delimited import read_delimited
from bodyself.data.request import Request
from bodyself.data.roles import chosen

EVENTS = re.compile(r"(sub-[A-Za-z0-9]+)_.*events\.tsv")
SUBJECT = re.compile(r"sub-[A-Za-z0-9]+")


def join_participants(
    table: pd.DataFrame, paths: Sequence[Path], file: np.ndarray, request: Request
) -> None:
    """Add, in place, the columns that describe each row's subject. `file` indexes `paths`."""
    people = cache(_people)
    rows: dict[int, pd.Series] = {}
    absent: dict[Path, list[str]] = {}
    for at, path in enumerate(paths):
        match = EVENTS.fullmatch(path.name)
        folders = [x for x in path.absolute().parents if x.name == match[1]] if match else []
        if match and folders and (listing := folders[0].with_name("participants.tsv")).is_file():
            unlisted = absent.setdefault(listing, [])
            if (person := match[1].removeprefix("sub-")) in people(listing).index:
                rows[at] = people(listing).loc[person]
            elif match[1] not in unlisted:
                unlisted.append(match[1])
    traits = pd.DataFrame(rows).T.reindex(range(len(paths))).infer_objects()
    taken = {name.casefold() for name in table}
    names = [f"{x}_participant" if x.casefold() in taken or request.knows(x) else x for x in traits]
    for name, trait in zip(names, traits, strict=True):
        table[name] = traits[trait].array.take(file)
    for listing, unlisted in absent.items():
        if names:
            request.note(listing, f"{listed(names)} were found and joined to the trials")
        if unlisted:
            request.note(listing, f"there is no row for {listed(unlisted)}")


def _people(path: Path) -> pd.DataFrame:
    """The table by subject, without the "sub-" that older data sets leave off."""
    column = {"participant": "participant_id"}
    table = read_delimited(path, Request(column))[""].dropna(how="all")
    if table.empty:
        return table
    name = chosen(list(table.columns), "participant_id", str(path))
    table = table.loc[:, ~table.columns.duplicated()]
    table.index = row_index([str(path)], np.zeros(len(table), np.int8), table.index)
    people = pd.Index(labels(table, name)).str.removeprefix("sub-")
    refuse(table, name, people.duplicated(), "as an earlier row does. Keep one row a person.")
    return table.drop(columns=name).set_axis(people)
