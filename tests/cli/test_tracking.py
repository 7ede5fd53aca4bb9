import io

import numpy as np
import pandas as pd
import pytest

import bodyself
from bodyself import cli


@pytest.fixture
def track(monkeypatch, capsys):
    monkeypatch.setattr(cli, "use_compilation_cache", lambda: None)

    def printed(*arguments):
        assert cli.main(["track", *map(str, arguments)]) == 0
        return pd.read_csv(io.StringIO(capsys.readouterr().out))

    return printed


def test_the_trace_is_the_reference_in_full_precision(track, reference):
    signals = reference / "rubber-hand-signals.csv"
    found, known = track(signals), pd.read_csv(reference / "rubber-hand-trace.csv")
    np.testing.assert_allclose(found[known.columns], known, rtol=0, atol=1e-7)
    np.testing.assert_array_equal(found.iloc[:, 2:], bodyself.track(signals).iloc[:, 2:])


def test_without_learning_the_precision_of_vision_there_is_no_illusion(track, reference):
    options = ["--set", "log_prior_precision[Av]=10", "--set", "share=false"]
    found = track(reference / "rubber-hand-signals.csv", *options)
    assert found["lambda_Av_own"].mean() == pytest.approx(10, abs=0.3)
    assert (found.query("20 <= time <= 30")["selected"] == "rubber").mean() < 0.1


def test_own_hypotheses_on_one_recording_of_a_spreadsheet(track, tmp_path):
    (tmp_path / "h.csv").write_text("hypothesis,signal,x\nonly,y,2\n")
    (tmp_path / "s.csv").write_text(
        "Robot log\nrun;clock;sensor\n1;0;9\n1;100;9\n2;0;0\n2;100;0,5\n2;300;\n"
    )
    options = [
        "--column",
        "time=clock",
        "--column",
        "y=sensor",
        "--unit",
        "time=ms",
        "--where",
        "run=2",
    ]
    found = track(
        tmp_path / "s.csv", "--hypotheses", tmp_path / "h.csv", "--set", "selection=least", *options
    )
    assert found["time"].tolist() == [0.1, 0.3]
    # The posterior mean, which then relaxes to the prior's while the signal is missing.
    mean = np.exp(10) / (4 * np.exp(10) + 1)
    assert found["x"].tolist() == pytest.approx([mean, mean * np.exp(-4 * 0.2)], abs=1e-7)


def test_a_missing_file_exits_with_2(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(cli, "use_compilation_cache", lambda: None)
    assert cli.main(["track", str(tmp_path / "absent.csv")]) == 2
    assert "no file or folder" in capsys.readouterr().err
