"""What a BIDS data set says of a file's trials, in the file's name and in the files above it."""

import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from bodyself.data.cells import labels, listed, refuse, require, row_index
from bodyself.data.delimited import read_delimited, text_of
from bodyself.data.request import Request, parsing

SUBJECT = re.compile(r"sub-[A-Za-z0-9+]+")
TRIALS = re.compile(rf"{SUBJECT.pattern}_.*(events|beh)\.tsv")


def describer(request: Request) -> Callable[[Path], tuple[dict[str, Any], dict[str, str]]]:
    """From a file to its entities and its rows of the listings, as columns; and to their units."""
    listing, sidecars = cache(_listing), cache(_sidecars)

    def described(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
        if not TRIALS.fullmatch(path.name):
            return {}, {}
        (entities, suffix), folders = _parts(path), list(path.absolute().parents)
        subject = f"sub-{entities['sub']}"
        depth = next((at for at, folder in enumerate(folders) if folder.name == subject), -1)
        columns: dict[str, Any] = {name: x for name, x in entities.items() if name != "sub"}
        for key, file, name in [
            ("sub", folders[depth + 1] / "participants.tsv", "participant_id"),
            ("ses", folders[max(depth, 0)] / f"{subject}_sessions.tsv", "session_id"),
        ]:
            if key in entities and file.is_file():
                rows = listing(file, name, f"{key}-")
                if entities[key] in rows:
                    columns = rows[entities[key]] | columns
                else:
                    request.note(file, f"there is no row for '{key}-{entities[key]}'")
        # Inheritance: from the top down, each sidecar with this suffix and no other entity applies.
        about: dict[str, Any] = {}
        for folder in folders[depth + 1 :: -1]:
            for own, content in sidecars(folder, suffix):
                about |= content if own.items() <= entities.items() else {}
        if columns:
            request.note(path, f"the name and the BIDS listings gave {listed(list(columns))}")
        each = {name: x.get("Units") for name, x in about.items() if isinstance(x, dict)}
        return columns, {name: x for name, x in each.items() if isinstance(x, str)}

    return described


def _parts(path: Path) -> tuple[dict[str, str], str]:
    *pairs, suffix = path.stem.split("_")
    return dict(pair.partition("-")[::2] for pair in pairs if "-" in pair), suffix


def _sidecars(folder: Path, suffix: str) -> list[tuple[dict[str, str], dict[str, Any]]]:
    """The entities and content of each, the most general first."""
    found = []
    for file in [*folder.glob(f"{suffix}.json"), *folder.glob(f"[!.]*_{suffix}.json")]:
        with parsing(file, "JSON"):
            found.append((_parts(file)[0], dict(json.loads(text_of(file)))))
    return sorted(found, key=lambda pair: len(pair[0]))


def _listing(path: Path, name: str, prefix: str) -> dict[str, dict[str, Any]]:
    """The rows by their label, without the `prefix`, which older data sets leave off."""
    table = read_delimited(path, Request({"participant": name}))[""].dropna(how="all")
    if table.empty:
        return {}
    table = table.loc[:, ~table.columns.duplicated()]
    table.index, name = row_index([str(path)], [table.index]), require(table, name)
    keys = pd.Index(labels(table, name)).str.removeprefix(prefix)
    refuse(table, name, keys.duplicated(), "as an earlier row does, so which of them holds?")
    return table.drop(columns=name).set_axis(keys).to_dict("index")
