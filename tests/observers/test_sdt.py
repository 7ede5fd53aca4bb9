import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

import bodyself
from bodyself import InputError
from tests.plain_observers import detection

GAPS = {"gap_no_2": 0.4, "gap_no_3": 0.7, "gap_yes_2": 0.3, "gap_yes_3": 0.5}
TRUTH = {"d_prime": 1.4, "criterion": 0.3, "m_ratio": 0.6, **GAPS}


def trials(count, seed=0):
    signal = np.tile([0, 1], count // 2)
    answers = detection(np.random.default_rng(seed), signal, 1.4, 0.3, 0.6, [0.4, 0.7], [0.3, 0.5])
    return pd.DataFrame({"signal": signal, "detected": answers[0], "confidence": answers[1]})


def plain_meta_d_prime(table):
    """Maniscalco & Lau's two steps, for two levels of confidence, with ½ added to each count."""
    cells = pd.MultiIndex.from_product([[0, 1]] * 3)
    counts = table.value_counts(["signal", "detected", "confidence"]).reindex(cells, fill_value=0)
    counts = counts.to_numpy().reshape(2, 2, 2) + 0.25
    false_alarm, hit = norm.ppf(counts[:, 1].sum(1) / counts.sum((1, 2)))
    relative = -(hit + false_alarm) / 2 / (hit - false_alarm)

    def cost(x):
        means, criterion = np.array([-x[0], x[0]]) / 2, relative * x[0]
        no = norm.cdf(criterion - np.exp(x[1]) - means) / norm.cdf(criterion - means)
        yes = norm.sf(criterion + np.exp(x[2]) - means) / norm.sf(criterion - means)
        sure = np.column_stack([no, yes])
        return -(counts * np.log(np.dstack([1 - sure, sure]))).sum()

    return minimize(cost, [1, -1, -1], method="Nelder-Mead").x[0]


def test_the_likelihood_is_that_of_simulated_observers():
    table = trials(400_000)
    ours = bodyself.predict("sdt", table[:2], set=TRUTH, scale=(1, 3))
    for (answer, level), rows in table.groupby(["detected", "confidence"]):
        shares = rows["signal"].value_counts().sort_index() / 200_000
        name = f"confidence={['no', 'yes'][answer]} {level}"
        np.testing.assert_allclose(ours[name], shares, atol=0.004)


def test_a_fit_recovers_the_observer():
    found = bodyself.fit(trials(20_000)).parameters.set_index("parameter")["estimate"]
    assert found[[*TRUTH]].to_dict() == pytest.approx(TRUTH, abs=0.06)


def test_without_confidence_it_gives_the_textbook_values():
    counts = pd.DataFrame({"signal": [0, 1], "detected": [1000, 7000], "trials": 10_000})
    found = bodyself.fit(counts).parameters.query("model == 'sdt'")["estimate"]
    hit, false_alarm = norm.ppf([0.7, 0.1])
    np.testing.assert_allclose(found, [hit - false_alarm, -(hit + false_alarm) / 2], atol=0.01)


def test_answers_without_a_confidence_still_count():
    table = trials(4000)
    table["confidence"] = table["confidence"].where(table["detected"] == 1)
    study = bodyself.fit(table)
    found = study.parameters.set_index("parameter")["estimate"]
    assert [found["d_prime"], found["criterion"]] == pytest.approx([1.4, 0.3], abs=0.08)
    assert study.fits["trials"][0] == 4000


def test_one_confidence_only_is_flagged():
    people = [
        trials(100).assign(participant="a", confidence=3),
        trials(100, 1).assign(participant="b"),
    ]
    statuses = bodyself.fit(pd.concat(people), pool=False).fits["status"]
    assert ["gives one confidence only" in x for x in statuses] == [True, False]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("signal", 2, "signal.*0 or 1"),
        ("confidence", 2.5, "confidence.*2.5.*whole numbers"),
        ("confidence", 99, "confidence.*99.*off the scale"),
    ],
)
def test_a_bad_cell_is_named(name, value, message):
    table = trials(200).astype(float)
    table.loc[7, name] = value
    with pytest.raises(InputError, match=message):
        bodyself.fit(table)


def test_the_touch_study(real_data):
    table = pd.read_csv(real_data / "touch-confidence" / "trials.csv")
    study = bodyself.fit(table)
    typical = study.population.set_index("parameter")["estimate"]
    assert [typical["d_prime"], typical["criterion"]] == pytest.approx([1.75, 0.88], abs=0.1)
    ours = study.parameters.query("parameter == 'meta_d_prime'").set_index("participant")
    plain = table.groupby(table["participant"].astype(str)).apply(plain_meta_d_prime)[ours.index]
    assert abs(ours["estimate"].mean() - plain.mean()) < 0.1
    assert plain.corr(ours["estimate"]) > 0.95
