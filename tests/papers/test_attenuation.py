import json
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import betaln

import bodyself
from bodyself.cli import main
from bodyself.papers.attenuation import analyses, checks, cohorts
from bodyself.papers.attenuation.checks import of_recovery
from bodyself.papers.reproduction import OUTPUTS, Reproduction


@pytest.fixture(scope="module", autouse=True)
def small_cohorts():
    """Fewer people and one other chain length, since each length is compiled anew."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cohorts, "simulate_touch", partial(cohorts.simulate_touch, people=4))
        patch.setattr(cohorts, "simulate_delay", partial(cohorts.simulate_delay, people=4))
        patch.setattr(analyses, "STRETCHES", (0.5,))
        yield


@pytest.fixture(scope="module")
def found(small_cohorts):
    return bodyself.reproduce("attenuation")


def test_claims_about_the_models_hold_and_those_about_the_data_are_not_checkable(found):
    own = found.checks["claim"].str.match("Fig [59]|Prediction recovery")
    assert found.checks["holds"][own].tolist() == [True] * 12
    assert set(found.checks["holds"][~own]) == {"not checkable"}
    assert found.checks["ours"].notna().all()
    assert found.overview().startswith("12 of 12 checks hold.")


def test_a_wrong_model_fails_its_checks(found):
    swapped = found.tables["fig5-simulated-trials"].rename(
        columns={"internal": "external", "external": "internal"}
    )
    claims = checks.of_the_models({**found.tables, "fig5-simulated-trials": swapped})
    assert [one.holds for one in claims][:3] == [False, False, True]


def test_every_figure_says_that_it_is_simulated_and_has_its_numbers(found):
    assert [name.split("-")[0] for name in found.figures][:11] == [f"fig{n}" for n in range(4, 15)]
    assert found.tables.keys() - found.figures.keys() == {"fits"}
    assert all(figure.get_supxlabel().startswith("Simulated") for figure in found.figures.values())
    drawn = [bar.get_height() for bar in found.figures["fig8-touch-comparison"].axes[0].patches]
    means = found.tables["fig8-touch-comparison"].groupby("comparison", sort=False)
    assert drawn == pytest.approx([*means["laplace"].mean(), *means["sampled"].mean()])


def test_the_comparison_of_bias_with_uniform_has_its_closed_form(found):
    rates = found.tables["fig6-touch-fit"].query("quantity == 'observed'")
    yes = 60 * rates.groupby("participant")["value"].sum().to_numpy()
    exact = betaln(yes + 1, 241 - yes) - yes * np.log(1 / 3) - (240 - yes) * np.log(2 / 3)
    ours = found.tables["fig8-touch-comparison"].query("comparison == 'bias - uniform'")
    np.testing.assert_allclose(ours[["laplace", "sampled"]].T, [exact, exact], atol=0.15)


def test_the_hard_rule_and_the_fitted_probability_both_show_suppression(found):
    means = found.tables["fig6-touch-fit"].groupby(["quantity", "of"])["value"].mean()
    for rule in ("hard rule", "fitted probability"):
        assert means[rule].filter(like="Cong").max() < 0.5 < means[rule].filter(like="Incong").min()


def test_refitting_undoes_most_of_a_change_in_chain_length(found):
    delay = found.tables["chain-length"].query("experiment == 'delay'")
    kl = delay.groupby("steps")[["kl_kept", "kl_refitted"]].mean()
    assert kl.loc[40, "kl_kept"] > 5 * kl.loc[40, "kl_refitted"]
    assert kl.loc[40, "kl_refitted"] < 2 * kl.loc[80, "kl_refitted"]


def test_the_speech_data_run_from_the_command_line(real_data, tmp_path, capsys, monkeypatch):
    save = Reproduction.save

    def save_one_figure(whole, folder):
        assert whole.figures["fig11-delay-fit"].get_supxlabel().startswith("Data supplied")
        assert whole.figures["fig6-touch-fit"].get_supxlabel().startswith("Simulated")
        save(replace(whole, figures={"fig11-delay-fit": whole.figures["fig11-delay-fit"]}), folder)

    monkeypatch.setattr(Reproduction, "save", save_one_figure)
    data = ["--delay-data", str(real_data / "speech-delay"), "--column", "detected=detected_delay"]
    some = ["--where", "participant=sub-01,sub-02,sub-03"]
    assert main(["reproduce", "attenuation", *data, *some, "--out", str(tmp_path)]) == 0
    assert "--by COLUMN" in capsys.readouterr().err
    fit = pd.read_csv(tmp_path / "fig11-delay-fit.csv")
    assert fit.groupby("participant")["trials"].sum().tolist() == [200] * 3
    assert (fit["observed"] - fit["predicted"]).abs().mean() < 0.1
    saved = pd.read_csv(tmp_path / "checks.csv")
    assert set(saved["holds"][saved["claim"].str.match("Fig 1")]) == {"not checkable"}
    assert (tmp_path / "fig11-delay-fit.pdf").read_bytes().startswith(b"%PDF")
    assert json.loads((tmp_path / "run.json").read_text())["options"]["delay_data"] == [data[1]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["attenuation", "--by", "movement"], "--delay-data"),
        (["attenuation", "--yes", "y"], "--yes needs a table"),
        (["attenuation", "--touch-data", "absent.csv"], "absent.csv"),
        (["precision", "--delay-data", "x.csv"], "delay_data"),
    ],
)
def test_options_that_cannot_apply_are_refused(arguments, words, capsys):
    assert main(["reproduce", *arguments]) == 2
    assert words in capsys.readouterr().err


def test_the_early_check_of_the_folder_knows_every_name(found):
    assert set(OUTPUTS["attenuation"].split()) == {*found.tables, *found.figures}


def test_giving_everyone_the_conditions_mean_fails_prediction_recovery():
    person, delay = np.indices((20, 6)).reshape(2, -1)
    rows = pd.DataFrame({"participant": person, "delay": delay})
    rows["true"] = 1 / (1 + np.exp(2 + person / 20 - delay))
    for recovered, holds in [
        (rows["true"], True),
        (rows.groupby("delay")["true"].transform("mean"), False),
    ]:
        checks = of_recovery("", rows.assign(recovered=recovered))
        assert [check.holds for check in checks] == [True, True, holds]
