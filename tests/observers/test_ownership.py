import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import bodyself
from bodyself.cli import main
from bodyself.kernels.chain import forward
from bodyself.observers.ownership import Hand, ownership, with_hands
from bodyself.setup.prepare import prepare
from bodyself.simulation.belief_plots import beliefs_figure

DESIGN = pd.DataFrame(
    [
        [0, 15, 30, 1, 1, 0, 0],
        [-220, 25, 30, 2, 1, 130, 10],
        [120, 8, 12.5, 0.5, 0.6, 0, 3.25],
        [0, 40, 20, 1, 0, 50, 0],
    ],
    columns=["delay", "distance", "duration", "stroke_rate", "covered", "visual_noise", "wait"],
)
VALUES = {"time_sd": 150, "place_sd": 14, "stroke_weight": 0.2, "openness": 0.01, "fade_time": 20}
VALUES |= {"learning_rate": 0.7, "drift_share": 0.3, "drift_time": 6, "lapse": 0.1}


def plain_course(trial, further, seconds=40):
    """Beliefs (seconds × hands) and drift, from the equations in the docs."""
    places, delays = np.array([(0, 0), (trial.distance, trial.delay), *further]).T
    noise = np.full(len(places), 0.05)
    noise[0] *= 60**trial.covered
    squared = noise**2 + (trial.visual_noise / 1000) ** 2
    log_precision = prior = np.full(len(places), np.log(400))
    evidence = [np.zeros(len(places))]
    for second in range(seconds):
        q = np.exp(log_precision) * squared / 2
        slope, bend = q - 0.5 + np.exp(-4) * (log_precision - prior), q + np.exp(-4)
        log_precision = log_precision + np.expm1(-VALUES["learning_rate"] * bend) * slope / bend
        seen = np.exp(-log_precision / 2)
        stroke = norm.logpdf(delays, 0, np.hypot(VALUES["time_sd"], 1000 * seen))
        stroke += norm.logpdf(places, 0, np.hypot(VALUES["place_sd"], 15 * seen))
        strokes = trial.stroke_rate * min(1, max(0, trial.duration - second))
        evidence.append(VALUES["stroke_weight"] * strokes * stroke)
    transition = np.eye(len(places)) * np.exp(-1 / VALUES["fade_time"])
    transition[0, 1:] = -np.expm1(-VALUES["openness"]) / (len(places) - 1)
    transition[:, 0] = 1 - transition[:, 1:].sum(1)
    beliefs = np.exp(forward(np.eye(len(places))[0], transition, np.array(evidence))[0])
    drift, kept = [0.0], np.exp(-1 / VALUES["drift_time"])
    for belief in beliefs[1:]:
        drift.append(kept * drift[-1] + (1 - kept) * VALUES["drift_share"] * belief @ places)
    return beliefs, np.array(drift)


@pytest.mark.parametrize("further", [[], [Hand(-12, 80), Hand(20)]])
def test_predictions_match_a_plain_loop(further, float64):
    found = bodyself.predict(with_hands(*further), DESIGN, set=VALUES)
    for trial in found.itertuples():
        beliefs, drift = plain_course(trial, further)
        own, felt = (
            np.interp(trial.duration + trial.wait, range(41), x) for x in (beliefs[:, 1], drift)
        )
        assert (trial.same, trial.drift) == pytest.approx((0.05 + 0.9 * own, felt), abs=1e-10)


def test_two_hands_alike_share_the_illusion_and_cancel_the_drift():
    beliefs = bodyself.explain(with_hands(Hand(-15)), pd.DataFrame({"distance": [15]}))
    last = beliefs.query("time == 60").set_index("quantity")["value"]
    assert last["P(rubber hand is mine)"] == pytest.approx(last["P(rubber hand 2 is mine)"])
    assert last["P(real hand is mine)"] < 0.2
    assert last["drift (cm)"] == pytest.approx(0, abs=1e-12)
    titles = [axes.get_title("left") for axes in beliefs_figure(beliefs, {}, "s").axes]
    assert titles == list(last.index)  # So centimetres share no axis with probabilities.


def test_onset_and_fading_are_where_the_predictions_cross_a_half(float64):
    model = ownership(DESIGN)
    times = model.derive({name: one.default for name, one in model.parameters.items()}, {})
    design = pd.DataFrame({"duration": [float(times["onset"]), 60]})
    found = bodyself.predict("ownership", design.assign(wait=[0, float(times["fading"])]))
    assert found["same"].tolist() == pytest.approx([0.5, 0.5], abs=1e-9)


def test_check_model_finds_nothing():
    assert bodyself.check_model("ownership", DESIGN, free=["learning_rate", "drift_time"]) == []


def test_a_table_with_both_responses_is_fitted_on_both():
    design = pd.DataFrame({"delay": [0, 200, 300, 500], "duration": 12, "trials": 150})
    truth = {"time_sd": 170, "stroke_weight": 0.25, "drift_share": 0.4, "drift_sd": 1}
    study = bodyself.fit(bodyself.simulate("ownership", design, set=truth), pool=False)
    assert set(study.predictions["response"]) == {"same", "drift"}
    found = study.parameters.set_index("parameter")["estimate"]
    assert found[list(truth)].tolist() == pytest.approx(list(truth.values()), rel=0.35)


def gaps(study, *keys):
    """How far each model's mean prediction is from the mean response, at each level of `keys`."""
    means = study.predictions.groupby(["model", *keys])[["observed", "predicted"]].mean()
    return (means["observed"] - means["predicted"]).abs()


def test_the_curves_follow_real_ownership_answers(real_data):
    study = bodyself.fit(
        real_data / "rubber-hand-asynchrony" / "counts.csv",
        ["ownership", "bci"],
        where={"task": "ownership"},
        set={"duration": 12},
        pool=False,
    )
    assert (gaps(study, "delay") < 0.12).all()
    for _, rows in study.predictions.groupby("model"):
        flat = rows.groupby("participant")["observed"].transform("mean")
        missed, spread = (((rows["observed"] - x) ** 2).sum() for x in (rows["predicted"], flat))
        assert missed < spread / 3
    assert (study.fits["log_evidence_se"] < 0.1).all()
    assert not study.fits["status"].str.contains("fade").any()
    assert {"onset", "fading"} <= set(study.parameters["parameter"])


def test_the_curves_follow_real_drift(real_data):
    study = bodyself.fit(real_data / "rubber-hand-drift" / "drift.csv", pool=False)
    assert set(study.fits["model"]) == {"ownership", "precision-drift"}
    assert (gaps(study, "distance") < 0.6).all()
    people = study.predictions.groupby(["model", "participant"])[["observed", "predicted"]].mean()
    for _, one in people.groupby("model"):
        assert one["observed"].corr(one["predicted"]) > 0.8
    assert (study.fits["log_evidence_se"] < 0.1).all()


def test_fading_is_flagged_only_where_the_design_can_show_it():
    waiting, prompt = (
        prepare(table.assign(same=1), ["ownership"], {})
        for table in (DESIGN, DESIGN[["delay", "duration"]])
    )
    assert [x.quantity for x in waiting.models[0].caveats] == ["onset", "fading"]
    assert waiting.notes == []
    assert [x.quantity for x in prompt.models[0].caveats] == ["onset"]
    defaults, unseen = prompt.notes
    assert "15 cm, stroke_rate = 1 Hz, covered = 1, visual_noise = 0 ms, wait = 0 s." in defaults
    assert "does not measure fading" in unseen


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("duration=-5", "duration cannot be set to -5: ownership takes duration from 0 to 1800 s."),
        ("wait=1e12", "wait cannot be set to 1e+12"),
        ("covered=2", "takes covered from 0 to 1."),
        ("duration=long", "duration"),
        ("learning_rate=-1", "learning_rate cannot be -1"),
        ("strokerate=1", "Did you mean 'stroke_rate'"),
        ("delay=5", "has a column delay"),
    ],
)
def test_bad_settings_exit_with_one_message(setting, message, tmp_path, capsys):
    DESIGN[["delay"]].to_csv(tmp_path / "design.csv", index=False)
    assert main(["predict", "ownership", str(tmp_path / "design.csv"), "--set", setting]) == 2
    assert message in capsys.readouterr().err


def test_a_bad_cell_is_named():
    message = "column 'stroke_rate' holds '-1', but ownership takes stroke_rate from 0 to 20 Hz"
    with pytest.raises(bodyself.InputError, match=re.escape(message)):
        bodyself.predict("ownership", DESIGN.assign(stroke_rate=[1, -1, 1, 1]))


@pytest.mark.parametrize("hand", [15, "15", (1, 2, 3), Hand(np.nan), ("far",)])
def test_a_bad_hand_is_refused(hand):
    with pytest.raises(bodyself.InputError, match="Each further hand is a Hand"):
        with_hands(hand)


def test_a_model_built_for_short_trials_refuses_longer_ones():
    with pytest.raises(bodyself.InputError, match="no finite number"):
        bodyself.predict(ownership(DESIGN), DESIGN.assign(duration=90))
