import numpy as np
import pandas as pd
import pytest

import bodyself


@pytest.mark.parametrize("true", [0.3, 0.8])
def test_it_recovers_the_correlation_of_true_values(true):
    random = np.random.default_rng(0)
    means = random.normal(0, true**0.5, (80, 1)) + random.normal(0, (1 - true) ** 0.5, (80, 3))
    person, session, _ = np.indices((80, 3, 5)).reshape(3, -1)
    measure = random.normal(means[person, session], 1)
    table = pd.DataFrame({"participant": person, "session": session, "measure": measure})
    study = bodyself.fit(table, by="session")
    row = study.population.query("parameter == 'mean'").iloc[0]
    assert row["reliability_lower"] < true < row["reliability_upper"]
    in_this_sample = np.corrcoef(means.T)[np.triu_indices(3, 1)].mean()
    assert row["reliability"] == pytest.approx(in_this_sample, abs=0.08)
    assert f"reliability of true mean over session is {row['reliability']:.2f}" in study.summary()


def test_separate_groups_have_none():
    table = pd.DataFrame({"participant": range(16), "day": ["a", "b"] * 8})
    table["measure"] = np.random.default_rng(0).normal(size=16)
    study = bodyself.fit(table, by="day")
    assert study.population["reliability"].isna().all()
    assert "reliability" not in study.summary()
