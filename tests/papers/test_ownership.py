import pandas as pd
import pytest

import bodyself
from bodyself.papers.ownership.figures import verdicts
from bodyself.papers.ownership.findings import CONDITIONS, curve, judge
from bodyself.papers.reproduction import OUTPUTS


@pytest.fixture(scope="module")
def found():
    return bodyself.reproduce("ownership")


def test_the_defaults_meet_all_eleven_findings(found):
    assert verdicts(found.tables["findings"], "model")["ownership"].tolist() == ["met"] * 11
    assert list(found.checks) == ["claim", "published", "ours", "holds"]
    assert found.checks["holds"].all()


def test_nine_are_met_with_any_parameter_moved_by_a_tenth(found):
    table = found.tables["robustness"]
    met = (verdicts(table, "moved") == "met").sum()
    parameters = bodyself.models("ownership").query("role in ['parameter', 'fixed']")["name"]
    assert set(met.index) == {f"{name} {sign}10%" for name in parameters for sign in "+-"}
    assert met.min() >= 9
    onsets = table.query("finding == 'The illusion takes time'").set_index("moved")["value"]
    assert onsets["stroke_weight +10%"] < onsets["drift_sd +10%"] < onsets["stroke_weight -10%"]


def test_the_bounds_can_fail():
    for same, met in [(0, 3), (1, 1)]:
        judged = judge(CONDITIONS.assign(same=same, drift=0.0))
        assert judged.query("verdict == 'met'")["finding"].nunique() == met


def test_the_rivals_fail_or_are_silent_where_their_structure_says(found):
    table = verdicts(found.tables["findings"], "model")
    assert table["precision"]["Asynchrony breaks it"] == "failed"
    assert table["precision"]["It is weak without strokes"] == "failed"
    assert table["precision"]["Precisions must be learned"] == "met"
    assert table["precision"]["Visual noise widens the window"] == "no such input"
    counts = {"met": 3, "no such input": 6, "no such output": 2}
    assert table["bci"].value_counts().to_dict() == counts
    assert "no such output" in found.overview()


@pytest.mark.parametrize(
    ("removed", "finding"),
    [
        ("precision learning", "Synchronous strokes give the illusion"),
        ("evidence from time", "Asynchrony breaks it"),
        ("evidence from place", "Distance limits it"),
        ("all evidence", "Synchronous strokes give the illusion"),
        ("fading", "The illusion fades"),
        ("limit on the drift", "Drift is partial and grows with distance"),
    ],
)
def test_a_removed_mechanism_takes_its_finding_with_it(found, removed, finding):
    assert verdicts(found.tables["mechanisms"], "removed")[removed][finding] == "failed"


def test_every_figure_is_marked_and_saved_with_its_numbers(found, tmp_path):
    assert all(x.get_supxlabel().startswith("Simulated") for x in found.figures.values())
    found.save(tmp_path)
    kinds = "csv", "png", "pdf"
    assert all((tmp_path / f"{name}.{x}").is_file() for name in found.figures for x in kinds)
    saved = pd.read_csv(tmp_path / "curves.csv").query("model == 'ownership'")
    drawn = found.figures["curves"].axes[0].lines[0].get_ydata()
    assert list(drawn) == pytest.approx(curve(saved, "same", "duration").tolist())


def test_the_early_check_of_the_folder_knows_every_name(found):
    assert set(OUTPUTS["ownership"].split()) == {*found.tables, *found.figures}
