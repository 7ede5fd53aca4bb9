"""The tables of several files as one, its columns named by role and its cells not yet judged."""

import numpy as np
import pandas as pd

from bodyself.data.cells import row_index
from bodyself.data.people import from_paths
from bodyself.data.record import FROM_NOWHERE, FROM_PATH, Reading
from bodyself.data.roles import DECLINED, assign, layout, meant
from bodyself.data.rules import Rules
from bodyself.data.sources import Loaded, Part
from bodyself.errors import InputError, unknown


def stack(
    loaded: Loaded, column: dict[str, str], rules: Rules, reading: Reading
) -> tuple[pd.DataFrame, list[dict[str, str]]]:
    """One table, and for each file of its index the column that took each role.

    Each file has its own header, so their names and order may differ.
    """
    parts = loaded.parts
    for role, wanted in column.items():
        lacking = [part for part in parts if not meant(list(part.table), wanted)]
        needed = role == "participant" or len(lacking) == len(parts)
        if lacking and needed and wanted != DECLINED:
            raise InputError(f"{lacking[0].name}: {unknown('column', wanted, lacking[0].table)}")
    tables, roles = zip(*(_by_role(part, column, rules, reading) for part in parts), strict=True)
    nameless = [at for at, each in enumerate(roles) if "participant" not in each]
    unsettled = nameless and len(parts) == 1 and "participant" not in column
    if unsettled and "wide" in loaded.options and tables[0].index.nunique() > 1:
        raise InputError(
            f"{parts[0].name}: no column names the participant of each row. Name it with "
            "--column participant=NAME or, if all are one person's, participant=none."
        )
    if parts[0].path is None:
        if nameless:
            tables[0]["participant"], reading.roles["participant"] = "1", FROM_NOWHERE
        return tables[0], list(roles) * len(tables[0].index.levels[0])
    for at, name in zip(nameless, from_paths([parts[at].path for at in nameless]), strict=True):
        tables[at]["participant"], reading.roles["participant"] = name, FROM_PATH
    index = row_index([part.name for part in parts], [table.index for table in tables])
    return pd.concat(tables).set_axis(index), list(roles)


def _by_role(
    part: Part, column: dict[str, str], rules: Rules, reading: Reading
) -> tuple[pd.DataFrame, dict[str, str]]:
    header = list(part.table.columns)
    roles = assign(header, column, rules, part.name)
    positions = layout(header, roles, column, rules)
    for name, position in positions.items():
        if name in roles:
            reading.roles[name] = roles[name]
            if reading.sources.get(roles[name]) != roles[name]:
                reading.sources[roles[name]] = name
        elif name != header[position]:
            reading.renamed[header[position]] = name
    cells = part.table.iloc[:, list(positions.values())].set_axis(list(positions), axis="columns")
    for role in roles:
        if cells[role].dtype == np.float32:  # Widened as it is, 0.05 would be 0.050000000745.
            codes, found = pd.factorize(cells[role].to_numpy(), use_na_sentinel=False)
            cells[role] = found.astype(str).astype(float)[codes]
    return cells, roles
