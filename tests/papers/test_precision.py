from dataclasses import replace

import pandas as pd
import pytest

import bodyself
from bodyself.cli import main
from bodyself.papers.reproduction import OUTPUTS, above, close_to


@pytest.fixture(scope="module")
def found():
    return bodyself.reproduce("precision")


def test_only_the_documented_claims_fail(found):
    failed = found.checks.query("not holds").claim.tolist()
    assert list(found.checks) == ["claim", "published", "ours", "holds"]
    assert len(found.checks) == 27
    assert all(x in y for x, y in zip(["λ of Rv", "λ of At", "Onset"], failed, strict=True))
    assert found.overview().count("FAILS") == 3


def test_every_figure_is_labelled_marked_and_has_its_numbers(found):
    assert found.figures.keys() == found.tables.keys()
    assert [name[:4] for name in found.figures] == [*(f"fig{n}" for n in range(2, 8)), "unce"]
    for figure in found.figures.values():
        assert figure.get_supxlabel().startswith("Simulated")
        assert figure.axes[0].get_ylabel()
        assert figure.axes[-1].get_xlabel()
    drawn = found.figures["fig7-susceptibility"].axes[0].lines[0].get_ydata()
    assert list(drawn) == found.tables["fig7-susceptibility"].query("alpha == -10").drift.tolist()


def test_saving_writes_each_form(found, tmp_path):
    name = "fig7-susceptibility"
    replace(found, figures={name: found.figures[name]}).save(tmp_path)
    assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"{name}.csv"), found.tables[name])
    assert pd.read_csv(tmp_path / "checks.csv").holds.tolist() == found.checks.holds.tolist()


def test_a_check_applies_the_tolerance_that_it_states():
    assert close_to("x", 1, 1.1202, 0.1204) == ("x (within 0.12)", 1, 1.1202, False)
    assert close_to("x", 1, 0.9, 0.12).holds
    assert not above("x", 0, float("nan")).holds


def test_unknown_names_are_refused(capsys):
    assert main(["reproduce", "precison"]) == 2
    assert "Did you mean 'precision'" in capsys.readouterr().err
    with pytest.raises(bodyself.InputError, match="no option of precision called 'data'"):
        bodyself.reproduce("precision", data="x")


def test_the_early_check_of_the_folder_knows_every_name(found):
    assert set(OUTPUTS["precision"].split()) == {*found.tables, *found.figures}
