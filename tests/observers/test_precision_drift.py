import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bodyself
from bodyself.observers.precision_drift import simulated_drift


@pytest.mark.parametrize(("alpha", "distance"), [(-10, 32), (-1.3, 7), (0.4, 24), (3, 55), (0, 0)])
def test_the_surface_gives_what_the_agent_does(alpha, distance):
    design = pd.DataFrame({"distance": [distance]})
    [found] = bodyself.predict("precision-drift", design, set={"alpha": alpha})["drift"]
    share = expit(alpha)
    direct = 20 * (simulated_drift(share, distance / 20) - simulated_drift(share, 0))
    assert found == pytest.approx(direct, abs=0.01)


def test_alpha_is_recovered_from_many_trials():
    design = pd.DataFrame({"distance": [8, 16, 24, 32], "trials": 30})
    prior = {"alpha": "Uniform(-2, 2)"}
    trials = bodyself.simulate("precision-drift", design, participants=16, prior=prior)
    found = bodyself.fit(trials, "precision-drift", pool=False).parameters.query(
        "parameter == 'alpha'"
    )
    truth = trials.groupby("participant")["true_alpha"].first().to_numpy()
    assert np.corrcoef(truth, found["estimate"])[0, 1] > 0.97
    assert ((found["lower"] < truth) & (truth < found["upper"])).sum() >= 13
    assert found["learned"].median() > 0.8


def test_six_real_rows_teach_only_a_little_about_alpha(real_data):
    study = bodyself.fit(
        real_data / "rubber-hand-drift" / "drift.csv", "precision-drift", pool=False
    )
    assert study.fits["trials"].sum() == 58 * 6 - 1
    assert study.fits["log_evidence_se"].max() <= 0.1
    assert 0.1 < study.parameters.query("parameter == 'alpha'")["learned"].median() < 0.6
