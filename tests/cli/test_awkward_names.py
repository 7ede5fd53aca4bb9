"""Names that a spreadsheet, a terminal, Matplotlib or netCDF might take for something else."""

import csv
import io
import json
from dataclasses import fields

import pandas as pd
import pytest
import xarray as xr

import bodyself
from bodyself import cli
from bodyself.output.style import plain

PEOPLE = ["=1+1", "<b>", "$x^$", "[red]", "../a", "007", "NA", "a\x1b[2Jb", "参加者", "n\0l", "%41"]
HAND, SIDE = "@hand $^$/x", "si\x07de"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "use_compilation_cache", lambda: None)
    rows = [
        (person, hand, side, 20 + i, 100, 20, 4 + (i + 3 * j + 5 * k) % 9)
        for i, person in enumerate(PEOPLE)
        for j, hand in enumerate(["=A$^$", "_b\x1b/é"])
        for k, side in enumerate(["007", "../[/red]%\x07"])
    ]
    columns = ["participant", HAND, SIDE, "age", "delay", "trials", "detected"]
    pd.DataFrame(rows, columns=columns).to_csv("trials.csv", index=False)


def formulas(text):
    return [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell[:1] in ("=", "@")]


def test_fit_saves_beside_its_data_and_loads_all_that_it_returned(tmp_path, monkeypatch, capsys):
    fit, studies = bodyself.fit, []

    def recorded(*given, **options):
        studies.append(fit(*given, **options))
        return studies[0]

    monkeypatch.setitem(vars(bodyself), "fit", recorded)
    options = ["--by", HAND, "--vary", f"p_yes={SIDE}", "--covariate", "age", "--pool"]
    assert cli.main(["fit", ".", "--model", "bias", *options, "--out", "."]) == 0
    assert "".join(capsys.readouterr()).replace("\n", "").isprintable()
    loaded, study = bodyself.load("."), studies[0]
    assert set(loaded.fits["participant"]) == set(PEOPLE)
    for name in {field.name for field in fields(study)} - {"draws", "run"}:
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(study, name), check_exact=True)
        assert not formulas((tmp_path / f"{name}.csv").read_text(encoding="utf-8"))
    xr.testing.assert_identical(loaded.draws, study.draws)
    assert loaded.run == study.run
    written = json.loads((tmp_path / "run.json").read_bytes())["files"]
    assert {path.name for path in tmp_path.iterdir()} == {*written, "run.json", "trials.csv"}
    assert bodyself.read(".").attrs["reading"]["files"] == ["trials.csv"]


def test_simulate_prints_names_as_text(tmp_path, capsys):
    assert cli.main(["simulate", "bias", "trials.csv", "--vary", f"p_yes={HAND}"]) == 0
    out = capsys.readouterr().out
    assert not formulas(out)
    found = {row["participant"] for row in csv.DictReader(io.StringIO(out))}
    assert found == {"'=1+1", *PEOPLE[1:]}
    (tmp_path / "simulated.csv").write_text(out, encoding="utf-8")
    again = bodyself.read("simulated.csv")
    assert set(again["participant"]) == set(PEOPLE)
    assert "=A$^$" in set(again[HAND])


def test_explain_draws_and_saves_them(tmp_path):
    line = ["explain", "delay-hmm", "trials.csv", "--where", "participant=007", "--out", "out"]
    parameter = next(iter(bodyself.models("delay-hmm").query("role == 'parameter'")["name"]))
    assert cli.main([*line, "--vary", f"{parameter}={HAND}"]) == 0
    text = (tmp_path / "out" / "beliefs.csv").read_text(encoding="utf-8")
    assert "'=A$^$" in text
    assert not formulas(text)


def test_a_label_holds_no_mathematics_or_control_characters():
    assert plain("$x^$\x1b") == r"\$x^\$\x1b"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit trials.csv --by sied", r"si\x07de"),
        ("fit ~no-such-user.csv", "There is no file"),
        ("fit trials.csv --model ~no-such-user.py:a", "There is no model file"),
        ("fit trials.csv --model bais --out ~no-such-user", "Did you mean 'bias'?"),
        ("fit trials.csv --model bias --column partcipant=age", "Did you mean 'participant'?"),
        ("simulate bias trials.csv --participants 99999999999999999999", "trials"),
    ],
)
def test_a_mistake_is_one_printable_line(capsys, line, message):
    assert cli.main(line.split()) == 2
    said = capsys.readouterr().err
    assert message in said
    assert said.removesuffix("\n").isprintable()
