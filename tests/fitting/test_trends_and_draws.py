import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.special import expit
from scipy.stats import norm

import bodyself
from bodyself import InputError


def tiring(people=8, count=120):
    """Each trial adds 0.02 to the mean, on average over the people."""
    random = np.random.default_rng(0)
    person, trial = np.divmod(np.arange(people * count), count)
    own = random.normal([5, 0.02], [1, 0.004], (people, 2))[person]
    measure = random.normal(own[:, 0] + own[:, 1] * trial, 1)
    return pd.DataFrame({"participant": person, "trial": trial, "measure": measure})


def test_a_trend_is_each_persons_regression_slope():
    table = tiring()
    study = bodyself.fit(table, trend={"mean": "trial"})
    slopes = table.groupby("participant").apply(lambda x: np.polyfit(x.trial, x.measure, 1)[0])
    ours = study.parameters.query("parameter == 'mean_per_trial'")["estimate"]
    np.testing.assert_allclose(ours, slopes, atol=0.002)
    typical = study.population.set_index("parameter").loc["mean_per_trial"]
    assert 0.01 < typical["lower"] < 0.02 < typical["upper"] < 0.03


def test_a_trend_with_the_previous_delay_is_a_history_effect():
    random = np.random.default_rng(0)
    delay = random.choice([0, 80, 160, 240, 320, 400], 3000)
    threshold = 200 + 0.2 * (np.roll(delay, 1) - 200)
    detected = random.random(len(delay)) < expit(0.03 * (delay - threshold))
    study = bodyself.fit(
        pd.DataFrame({"delay": delay, "detected": detected}),
        "psychometric",
        compute={"last": "previous(delay)"},
        trend={"threshold": "last"},
    )
    found = study.parameters.set_index("parameter")
    assert found.loc["threshold_per_last", "estimate"] == pytest.approx(0.2, abs=0.05)
    assert found.loc["threshold", "estimate"] == pytest.approx(200, abs=8)
    assert study.fits["trials"][0] == 3000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trend": {"mean": "constant"}}, "constant does not vary"),
        ({"trend": {"maen": "trial"}}, "maen"),
        ({"trend": {"mean": "trial"}, "fix": {"mean": 0}}, "both fixed and fitted"),
        ({"along": "constant"}, "plot along called"),
        ({"strategy": "matching"}, "--strategy is for cue-bci"),
    ],
)
def test_an_option_that_cannot_work_says_why(options, message):
    with pytest.raises(InputError, match=message):
        bodyself.fit(tiring().assign(constant=1), **options)


@pytest.fixture(scope="module")
def counts():
    rows = [
        ("p10", "a", "x"),
        ("p10", "a", "y"),
        ("p2", "a", "x"),
        ("p2", "a", "y"),
        ("q", "b", "y"),
    ]
    table = pd.DataFrame(np.repeat(rows, 2, 0), columns=["participant", "group", "task"])
    return table.assign(signal=[0, 1] * 5, detected=[1, 9, 2, 8, 3, 7, 1, 5, 0, 6], trials=10)


def test_the_saved_draws_are_by_participant_and_score_each_trial(counts, tmp_path):
    study = bodyself.fit(counts, "sdt", by=["group", "task"], pool=False, pointwise=True)
    study.save(tmp_path)
    tree = xr.load_datatree(tmp_path / "draws.nc", engine="h5netcdf")
    posterior, scores = tree["posterior"].to_dataset(), tree["log_likelihood"]["sdt"]
    assert posterior.sel(participant="q", task="x")["sdt.d_prime"].isnull().all()
    own = posterior.sel(participant="q", task="y")
    assert own["group"] == "b"
    d_prime, criterion = (own[f"sdt.{x}"].to_numpy() for x in ("d_prime", "criterion"))
    hit, false_alarm = (norm.cdf(side * d_prime - criterion) for side in (0.5, -0.5))
    total = 6 * np.log(hit) + 4 * np.log1p(-hit) + 10 * np.log1p(-false_alarm)
    theirs = scores[..., scores["participant"].to_numpy() == "q"]
    assert theirs.shape[-1] == 20
    np.testing.assert_allclose(theirs.sum("observation"), total, rtol=1e-4)
    xr.testing.assert_equal(bodyself.load(tmp_path).draws, study.draws)


def test_the_axis_can_be_chosen(counts):
    study = bodyself.fit(counts, "sdt", by="task", pool=False, along="task")
    assert study.plot_curves().get_xlabel() == "task"
