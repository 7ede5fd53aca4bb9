"""Saving in real processes that are killed, interrupted, out of room, or not alone."""

import errno
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from bodyself.fitting.draws import write_draws
from bodyself.output.folder import read_folder, write_folder

# Signals itself at its nth sync, rename or removal. Forking spares an import for each n.
SAVER = """
import os, signal, sys
from pathlib import Path
import pandas as pd
from bodyself.output.folder import write_folder

def counted(function):
    def call(*arguments, **options):
        global left
        left -= 1
        if left == -1:
            os.kill(os.getpid(), int(sys.argv[2]))
        return function(*arguments, **options)
    return call

signal.signal(signal.SIGINT, signal.default_int_handler)
table = pd.DataFrame({"x": [2]})
for left, folder in enumerate(sorted(Path(sys.argv[1]).iterdir())):
    if not os.fork():
        for name in ("fsync", "rename", "replace", "unlink", "rmdir"):
            setattr(os, name, counted(getattr(os, name)))
        try:
            write_folder(folder, "fit", {"a.csv": table, "b.csv": table}, {"bodyself": 1, "x": 2})
            os._exit(0)
        finally:
            os._exit(130)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def save(folder, number, names=("a.csv", "old.csv"), **more):
    tables = {name: pd.DataFrame({"x": [number]}) for name in names}
    write_folder(folder, "fit", tables | more, {"bodyself": 1, "x": number})


def saved_number(folder):
    tables, run = read_folder(folder, "fit")
    assert [table.loc[0, "x"] for table in tables.values()] == [run["x"]] * 2
    return run["x"]


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize(("sign", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_signal_at_any_step_leaves_whole_results(tmp_path, sign, status):
    folders = [tmp_path / f"{step:02}" for step in range(20)]
    for folder in folders:
        save(folder, 1)
        (folder / ".bodyself-progress").mkdir()
    command = [sys.executable, "-c", SAVER, tmp_path, str(int(sign))]
    statuses = subprocess.run(command, capture_output=True, check=True).stdout.split()
    assert set(map(int, statuses)) == {status, 0}
    if sign == signal.SIGINT:
        assert not any(names(folder) & {".bodyself-new", ".bodyself-ready"} for folder in folders)
    numbers = list(map(saved_number, folders))
    assert numbers == sorted(numbers)
    # Three files and their folder reach the disk before the new results count.
    assert (numbers[4], numbers[-1]) == (1, 2)
    for folder in folders:
        save(folder, 3)
        assert names(folder) == {"a.csv", "old.csv", "run.json", ".bodyself-progress"}


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


MANY = np.random.default_rng(0).random(50_000)


@pytest.mark.parametrize(
    "large", [pd.DataFrame(MANY), partial(write_draws, xr.Dataset({"x": ("draw", MANY)}))]
)
def test_running_out_of_room_leaves_the_earlier_results(tmp_path, large):
    save(tmp_path, 1)
    with pytest.raises(OSError, match="Nothing was saved") as caught, room_for(100_000):
        save(tmp_path, 2, large=large)
    assert caught.value.errno == errno.EFBIG
    assert saved_number(tmp_path) == 1
    assert names(tmp_path) == {"a.csv", "old.csv", "run.json"}


def test_saves_and_loads_at_once_do_not_mix(tmp_path):
    def work(number):
        save(tmp_path, number, names=("a.csv", f"{number}.csv"))
        return saved_number(tmp_path)

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(16))) <= set(range(16))
    assert names(tmp_path) == {"a.csv", f"{saved_number(tmp_path)}.csv", "run.json"}
