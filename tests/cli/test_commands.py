"""The commands from end to end, on the real models."""

import io
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bodyself
from bodyself import cli


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(cli, "use_compilation_cache", lambda: None)
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"delay": np.repeat([0, 100, 200, 300, 400], 20)}).to_csv("d.csv", index=False)

    def printed(line):
        assert cli.main(line.split()) == 0
        return capsys.readouterr().out

    return printed


def test_predict_prints_the_curve(run):
    bare = "--set lapse=0 --set guess=0"
    text = run(f"predict psychometric d.csv --set threshold=220 --set slope=0.02 {bare}")
    table = pd.read_csv(io.StringIO(text))
    np.testing.assert_allclose(table["detected"], expit(0.02 * (table["delay"] - 220)), rtol=1e-12)


def test_simulated_trials_are_fitted_saved_and_loaded(run, tmp_path):
    trials = run(
        "simulate psychometric d.csv --participants 6 --set threshold=220 --set slope=0.03"
    )
    (tmp_path / "trials.csv").write_text(trials)
    text = run("fit trials.csv --model psychometric --model bias --out results")
    study = bodyself.load("results")
    assert "The detection-curve family wins" in text
    assert text.startswith(study.summary())
    thresholds = study.parameters.query("parameter == 'threshold'")["estimate"]
    assert thresholds.median() == pytest.approx(220, abs=25)


def test_explain_saves_what_it_would_print(run, tmp_path):
    printed = run("explain delay-hmm d.csv")
    run("explain delay-hmm d.csv --out beliefs")
    assert (tmp_path / "beliefs" / "beliefs.csv").read_text() == printed
    assert (tmp_path / "beliefs" / "beliefs.png").read_bytes().startswith(b"\x89PNG")


def test_models_lists_names_whole(run):
    assert set(bodyself.models()["model"]) <= set(run("models").split())
    assert "rest_given_moved" in run("models delay-hmm")


@pytest.mark.parametrize("model", ["psychometric", "fixed-criterion"])
def test_a_model_with_every_parameter_fixed_is_saved(run, tmp_path, model):
    (tmp_path / "trials.csv").write_text(run(f"simulate {model} d.csv --participants 2"))
    parameters = bodyself.models(model).query("role == 'parameter'")
    fixed = " ".join(f"--fix {x.name}={x.default}" for x in parameters.itertuples())
    run(f"fit trials.csv --model {model} {fixed} --out results")
    assert np.isfinite(bodyself.load("results").fits["log_evidence"]).all()


@pytest.mark.parametrize("line", ["examples into", "recover bias d.csv --datasets 10 --out into"])
def test_a_failed_write_names_its_path(run, line):
    resource = pytest.importorskip("resource")
    code = "import resource, sys; from bodyself.cli import main; "
    code += f"resource.setrlimit({resource.RLIMIT_FSIZE}, (500, 500)); main(sys.argv[1:])"
    done = subprocess.run(
        [sys.executable, "-c", code, *line.split()], capture_output=True, text=True
    )
    assert re.search(r"Error: File too large.*: into", done.stderr)
