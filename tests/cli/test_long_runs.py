"""Real processes, really killed: a Dask worker, and the command itself."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pandas as pd
import pytest
from distributed import Client

import bodyself
from bodyself.cli import main
from bodyself.recovery import datasets as recovery

MODEL = """
import jax
from numpyro.distributions import Bernoulli, Normal
from bodyself import Column, Model, Parameter

def predict(values, design):
    return {"detected": Bernoulli(jax.nn.sigmoid((design["delay"] - values["middle"]) / 40))}

observer = Model(
    name="mine",
    parameters={"middle": Parameter(Normal(200.0, 60.0), "ms")},
    inputs={"delay": Column(unit="ms")},
    responses={"detected": Column("yes/no")},
    predict=predict,
)
"""


@pytest.fixture
def study(tmp_path):
    """A user's own model, and a design."""
    (tmp_path / "mine.py").write_text(MODEL)
    (tmp_path / "design.csv").write_text("delay,trials\n0,10\n150,10\n250,10\n400,10\n")
    return f"{tmp_path / 'mine.py'}:observer", str(tmp_path / "design.csv")


@contextmanager
def started(*arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(found, process):
    while not found():
        assert process.poll() is None, "the process ended early"
        time.sleep(0.01)


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler on loopback, and the processes of its two workers."""
    card = tmp_path / "scheduler.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        command = ["distributed.cli.dask_scheduler", "--port", 0, "--scheduler-file", card]
        scheduler = stack.enter_context(started(*command, *local))
        wait_for(lambda: card.exists() and card.read_text().strip().endswith("}"), scheduler)
        address = json.loads(card.read_text())["address"]
        command = ["distributed.cli.dask_worker", address, "--nthreads", 1, "--no-nanny"]
        command += ["--local-directory", tmp_path]
        yield address, [stack.enter_context(started(*command, *local)) for _ in range(2)]


def assert_same(first, second):
    for name in ("parameters", "confusion", "curves", "estimates", "fits"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def test_a_cluster_gives_the_same_numbers_and_survives_a_killed_worker(study, cluster, monkeypatch):
    monkeypatch.setattr(recovery, "TOGETHER", 10)
    (model, design), (address, workers) = study, cluster
    arguments = {"models": [model, "bias"], "design": design, "datasets": 60, "seed": 3}
    here = bodyself.recover(**arguments)
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        assert_same(bodyself.recover(**arguments, scheduler=address), here)

        def kill_one(label, done, total):
            if done == 2:
                workers[0].kill()

        assert_same(bodyself.recover(**arguments, scheduler=client, progress=kill_one), here)
        assert len(client.nthreads()) == 1


def test_a_killed_command_resumes_and_ends_with_the_same_numbers(study, tmp_path, monkeypatch):
    out, whole = tmp_path / "out", tmp_path / "whole"
    command = ["recover", study[0], "bias", study[1], "--datasets", "750", "--out"]
    with started("bodyself", *command, out) as process:
        wait_for(lambda: list(out.rglob("*.npz")), process)
    finished = len(list(out.rglob("*.npz")))
    assert not (out / "run.json").exists()

    computed, compute = [], recovery.Simulation.__call__
    monkeypatch.setattr(
        recovery.Simulation, "__call__", lambda *both: computed.append(both) or compute(*both)
    )
    assert main([*command, str(out)]) == 0
    assert len(computed) == 6 - finished
    assert main([*command, str(whole)]) == 0
    assert {path.name for path in out.iterdir()} == {path.name for path in whole.iterdir()}
    assert not list(out.glob(".*"))
    for table in whole.glob("*.csv"):
        assert (out / table.name).read_bytes() == table.read_bytes()


def test_other_work_never_uses_what_was_kept(study, tmp_path):
    def keys(**changes):
        bodyself.recover(*study, **{"datasets": 10} | changes, checkpoint=tmp_path / "kept")
        return len(list((tmp_path / "kept").iterdir()))

    assert [keys(), keys(), keys(seed=1), keys(range={"middle": (150, 250)})] == [1, 1, 2, 3]
    (tmp_path / "mine.py").write_text(MODEL.replace("/ 40", "/ 41"))
    assert keys() == 4
