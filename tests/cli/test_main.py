"""Parsing and printing, with the public functions replaced by recorders."""

import os
import subprocess
import sys
from unittest.mock import Mock

import pandas as pd
import pytest
from made_up import made_up_study

import bodyself
from bodyself import cli
from bodyself.cli.cache import use_compilation_cache
from bodyself.errors import InputError


@pytest.fixture
def api(monkeypatch):
    recorder = Mock()
    recorder.fit.return_value = made_up_study()
    for name in ("fit", "predict", "simulate", "explain", "models"):
        monkeypatch.setitem(vars(bodyself), name, getattr(recorder, name))
    monkeypatch.setattr(cli, "use_compilation_cache", recorder.cache)
    return recorder


def test_every_option_reaches_fit(api, capsys):
    line = (
        "fit a.csv [b].csv --model m --model f.py:n --by g --seed 3 --column detected=x=y "
        "--where t=1,2 --where u=a=b --yes 1,y --no -1 --unit delay=s --vary s=n --free o "
        "--fix k=-1e-3 --set threshold[movement=active]=220 --prior s[n=1]=Normal(0,scale=1)"
    )
    assert cli.main(line.split()) == 0
    given, keywords = api.fit.call_args
    assert given == (["a.csv", "[b].csv"],)
    assert callable(keywords.pop("progress"))
    assert keywords == {
        "by": ["g"],
        "models": ["m", "f.py:n"],
        "seed": 3,
        "column": {"detected": "x=y"},
        "where": {"t": ["1", "2"], "u": ["a=b"]},
        "yes": ["1", "y"],
        "no": ["-1"],
        "unit": {"delay": "s"},
        "vary": {"s": "n"},
        "free": ["o"],
        "fix": {"k": -0.001},
        "set": {"threshold[movement=active]": 220},
        "prior": {"s[n=1]": "Normal(0,scale=1)"},
    }
    out, err = capsys.readouterr()
    assert out == api.fit.return_value.summary() + "\n"
    assert "--out" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit a --modle m", "Did you mean --model?"),
        ("fti a", 'Did you mean "fit"?'),
        ("fit", "DATA"),
        ("fit a --fix lapse", "--fix takes NAME=VALUE"),
        ("fit a --fix s[n=1]", "--fix takes NAME=VALUE"),
        ("fit a --fix lapse=0,5", "needs a number"),
        ("fit a --set x=nan", "needs a number"),
        ("fit a --where t=1 --where t=2", "names 't' twice"),
        ("fit a --seed one", "--seed"),
        ("fit a --by --no-pool", "--by takes COLUMN"),
        ("power m d", "--effect"),
        ("simulate m d --participants 1.5", "--participants"),
    ],
)
def test_a_bad_option_is_one_plain_message(api, capsys, line, message):
    assert cli.main(line.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (InputError("No column [red]."), 2, "Error: No column [red].\n"),
        (PermissionError(13, "Permission denied", "a"), 2, "Error: Permission denied: a.\n"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_failures_have_no_traceback(api, capsys, failure, status, message):
    api.fit.side_effect = failure
    assert cli.main(["fit", "a"]) == status
    assert capsys.readouterr() == ("", message)


def test_the_folder_is_checked_before_the_work(api, tmp_path):
    (tmp_path / "fits.csv").touch()
    assert cli.main(["fit", "a", "--out", str(tmp_path)]) == 2
    api.fit.assert_not_called()


def test_tables_go_to_stdout_in_full_and_notes_to_stderr(api, capsys):
    api.predict.return_value = table = pd.DataFrame({"name": ["[red]"], "p": [0.1 + 0.2]})
    table.attrs["notes"] = ["A note."]
    assert cli.main(["predict", "m", "d"]) == 0
    assert capsys.readouterr() == ("name,p\n[red],0.30000000000000004\n", "A note.\n")
    api.models.return_value = table
    assert cli.main(["models", "m"]) == 0
    assert capsys.readouterr().out.split()[-2:] == ["[red]", "0.3"]


def test_the_cache_goes_to_the_users_folder_if_it_can(monkeypatch, tmp_path):
    def cache_folder(environment, home):
        monkeypatch.setattr(os, "environ", environment)
        monkeypatch.setattr("platformdirs.user_cache_path", lambda name: home / name)
        use_compilation_cache()
        return environment.get("JAX_COMPILATION_CACHE_DIR")

    (tmp_path / "file").touch()
    assert cache_folder({}, tmp_path) == str(tmp_path / "bodyself" / "jax")
    assert cache_folder({"JAX_COMPILATION_CACHE_DIR": "mine"}, tmp_path) == "mine"
    assert cache_folder({}, tmp_path / "file") is None


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "bodyself", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "--where" in done.stdout
    assert "cyclopts" in imported
    assert not imported & {"numpy", "pandas", "jax", "matplotlib", "bodyself.api"}


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "bodyself", "--version"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert done.stderr == b""
