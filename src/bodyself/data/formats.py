"""JSON, MATLAB, SPSS and Parquet files. Each library is imported only when its format is met."""

import json
import struct
import warnings
import zlib
from pathlib import Path

import pandas as pd

from bodyself.data import limits
from bodyself.data.cells import listed, number, text
from bodyself.data.delimited import text_of
from bodyself.data.nested import tables_in
from bodyself.data.request import Request, parsing
from bodyself.data.roles import meant
from bodyself.errors import InputError

_MAT_HEADER, _MAT_COMPRESSED = 128, 15


def read_json(path: Path, request: Request) -> dict[str, pd.DataFrame]:
    """Records or columns, in one document or in one a line."""
    limits.check_unpacked(path, path.stat().st_size)
    with parsing(path, "JSON"):
        rest, documents, at = text_of(path).strip(), [], 0
        decoder = json.JSONDecoder()
        while at < len(rest):
            document, at = decoder.raw_decode(rest, at)
            documents.append(document)
            while rest[at : at + 1].isspace():
                at += 1
        # JATOS writes a line for each participant, with the list of their trials.
        records = [x for each in documents for x in (each if isinstance(each, list) else [each])]
        root = documents[0] if len(documents) == 1 else records
        if isinstance(root, dict) and {"columns", "data"} <= root.keys():
            root = [dict(zip(root["columns"], row, strict=True)) for row in root["data"]]
        return tables_in(root, path, request)


def read_matlab(path: Path, request: Request) -> dict[str, pd.DataFrame]:
    """Vectors, matrices, cell arrays and structs."""
    from scipy.io import matlab

    with parsing(path, "a MATLAB file"), warnings.catch_warnings(action="error"):
        # SciPy calls every object None, so two strings seem to be one variable twice.
        warnings.filterwarnings("ignore", 'Duplicate variable name "None"')
        version = matlab.matfile_version(path)[0]
        if version == 2:
            raise InputError(
                f"{path} is in MATLAB's format 7.3, which cannot be read. Load it in MATLAB and "
                "save it again with save(NAME, '-v7')."
            )
        limits.check_unpacked(path, _matlab_bytes(path) if version else path.stat().st_size)
        loaded = matlab.loadmat(path, simplify_cells=True)
        if any(isinstance(value, matlab.MatlabOpaque) for value in loaded.values()):
            request.note(path, "objects such as tables and strings went unread")
            if sum(not name.startswith("__") for name in loaded) == 1:
                raise InputError(
                    f"{path} holds a table or another object that only MATLAB can read. Save it "
                    "with writetable(T, 'trials.csv'), or as table2struct(T)."
                )
        plain = {
            name: value
            for name, value in loaded.items()
            if not name.startswith("__") and not isinstance(value, matlab.MatlabOpaque)
        }
        return tables_in(plain, path, request)


def _matlab_bytes(path: Path) -> int:
    """The size once unpacked, which each variable states in its first 8 bytes. SciPy hides it."""
    total = 0
    with path.open("rb") as file:
        tag = struct.Struct("<II" if file.read(_MAT_HEADER).endswith(b"IM") else ">II")
        while len(head := file.read(tag.size)) == tag.size:
            kind, size = tag.unpack(head)
            end = file.tell() + size
            if kind == _MAT_COMPRESSED:
                size = tag.unpack(zlib.decompressobj().decompress(file.read(1024), tag.size))[1]
            total += size
            file.seek(end)
    return total


def read_spss(path: Path, request: Request) -> dict[str, pd.DataFrame]:
    """The cases, with labels for their codes and nothing for the codes declared missing."""
    import pyreadstat

    with parsing(path, "an SPSS file"):
        _, about = pyreadstat.read_sav(path, metadataonly=True, user_missing=True)
        limits.check_shape(path, about.number_rows or 0, about.number_columns)
        width = sum(about.variable_storage_width.values())
        limits.check(path, (about.number_rows or 0) * width, limits.BYTES, "bytes of content")
        table, _ = pyreadstat.read_sav(path)
    if about.missing_ranges:
        request.note(path, f"the missing codes of {listed(list(about.missing_ranges))} apply")
    measured = {x for x in table if (rule := request.rule(x)) and rule.measured}
    measured |= {x for x in table if (rule := request.rule(x)) and rule.kind == "ordered"}
    measured |= {x for name in request.numeric for x in meant(list(table), name)}
    labelled = []
    for name, labels in about.variable_value_labels.items():
        present = table[name].dropna().unique() if name in table else []
        # A scale with words at its ends only stays a number, as does a delay called "long".
        if not len(present) or any(value not in labels for value in present):
            continue
        if name not in measured or all(number(text(labels[x])) is not None for x in present):
            table[name] = table[name].map(labels)
            labelled.append(name)
            request.codes[name] = {text(label): code for code, label in labels.items()}
    if labelled:
        request.note(path, f"value labels replaced the codes of {listed(labelled)}")
    return {"": table.set_axis(pd.RangeIndex(1, len(table) + 1))}


def read_parquet(path: Path, request: Request) -> dict[str, pd.DataFrame]:
    """The columns, with those of a saved index that have names."""
    from pyarrow import parquet, types

    with parsing(path, "Parquet"):
        about = parquet.read_metadata(path)
        limits.check_shape(path, about.num_rows, about.num_columns)
        size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.check(path, size, limits.BYTES, "bytes of content")
        stored = parquet.read_table(path)
        stored.validate(full=True)
        table = stored.to_pandas(ignore_metadata=True)
        for field in stored.schema:
            if types.is_nested(field.type):
                table[field.name] = table[field.name].map(str, na_action="ignore")
    table = table.drop(columns=[name for name in table if name.startswith("__index_level_")])
    return {"": table.set_axis(pd.RangeIndex(1, len(table) + 1)).rename(columns=str.strip)}
