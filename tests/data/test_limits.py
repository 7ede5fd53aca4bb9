"""Past a limit, the refusal comes before the memory is spent."""

import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import bodyself
from bodyself.data import limits
from bodyself.errors import InputError

# The cap is 400 MB above what the imports take. Each file would need far more.
CAPPED = """
import resource, sys
import pyarrow.parquet, python_calamine, scipy.io
from bodyself.data.rules import Rules
from bodyself.data.sources import load
from bodyself.errors import InputError
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        load(path, Rules(), {})
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_huge_files_are_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "bytes.csv").open("wb") as file:
        file.truncate(limits.BYTES + 1)
    (tmp_path / "rows.csv").write_bytes(b"delay,same\n" + b"0,1\n" * (limits.ROWS + 1))
    (tmp_path / "wide.csv").write_bytes(b"delay,same" + b",x" * 10_000 + b"\n0,1" * 100_000)
    archive = zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("xl/sharedStrings.xml", "w") as member:
        for _ in range(limits.UNPACKED_BYTES // 10**6 + 1):
            member.write(b" " * 10**6)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["AZ1048576"] = "delay", 1
    book.save(tmp_path / "corner.xlsx")
    packed = zlib.compress(struct.pack("<II", 14, 2**31) + bytes(10**6))
    header = b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed))
    (tmp_path / "packed.mat").write_bytes(header + packed)
    block = pa.table({"delay": pa.nulls(10**6, pa.float64())})
    parquet.write_table(pa.concat_tables([block] * 60), tmp_path / "packed.parquet")

    paths = sorted(tmp_path.iterdir())
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for path, message in zip(paths, done.stdout.splitlines(), strict=True):
        assert path.name in message
        # calamine lays a sheet out before it tells its size, and dies of it under the cap.
        assert ("too large" if path.stem == "corner" else "over the limit") in message


@pytest.mark.parametrize(
    ("varied", "most", "message"),
    [
        ("participant", limits.PARTICIPANTS, "100,001 participants"),
        ("delay", limits.DESIGN_ROWS, "Participant 'a': 100,001 distinct rows"),
    ],
)
def test_too_many_people_or_stimuli_are_refused_before_fitting(varied, most, message):
    table = {"participant": "a", "delay": 100, "detected": 1, varied: np.arange(most + 1)}
    with pytest.raises(InputError, match=message):
        bodyself.fit(pd.DataFrame(table), "psychometric")
