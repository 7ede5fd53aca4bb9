import jax
import numpy as np
import numpyro
import pytest
from numpyro.distributions import HalfNormal, ImproperUniform, Normal, constraints
from scipy.stats import norm

import bodyself
from bodyself.inference import hierarchy
from bodyself.inference.hierarchy import Likelihood, fit_population

QUANTILES = norm.ppf((np.arange(1000) + 0.5) / 1000)
PERSON, CONDITION = np.repeat(np.arange(20), 2), np.tile([0, 1], 20)


def measured():
    """Normal measurements, and the likelihoods that their posteriors under Normal(0, 2) give."""
    random = np.random.default_rng(0)
    sd = random.uniform(0.3, 1.0, 40)
    seen = random.normal(1.5 + CONDITION + random.normal(0, 0.8, 20)[PERSON], np.hypot(sd, 0.4))
    variance = 1 / (1 / sd**2 + 1 / 4)
    draws = (variance * seen / sd**2)[:, None] + np.sqrt(variance)[:, None] * QUANTILES
    prior = np.sort(random.normal(0, 2, 32_000))
    return seen, sd, [Likelihood.of(one, prior) for one in draws]


def test_it_agrees_with_nuts_on_the_measurements_themselves(float64):
    seen, sd, likelihoods = measured()
    found = fit_population(likelihoods, PERSON, CONDITION, 0)

    def model():
        means = numpyro.sample("means", ImproperUniform(constraints.real, (), (2,)))
        sds = numpyro.sample("sds", HalfNormal(seen.std()).expand([2]))
        traits = numpyro.sample("traits", Normal().expand([20]))
        middle = means[CONDITION] + sds[0] * traits[PERSON]
        numpyro.sample("seen", Normal(middle, (sds[1] ** 2 + sd**2) ** 0.5), obs=seen)

    nuts = numpyro.infer.NUTS(model)
    chain = numpyro.infer.MCMC(nuts, num_warmup=500, num_samples=4000, progress_bar=False)
    chain.run(jax.random.key(0))
    theirs = jax.device_get(chain.get_samples())
    assert found.converged
    for ours, expected in [
        (found.means[:, 0], theirs["means"][:, 0]),
        (np.diff(found.means), np.diff(theirs["means"])),
        (found.spread, np.hypot(*theirs["sds"].T)),
    ]:
        levels = [0.025, 0.5, 0.975]
        np.testing.assert_allclose(
            np.quantile(ours, levels), np.quantile(expected, levels), atol=0.09
        )
    assert np.median(found.values, axis=0).std() < seen.std()


def test_chains_that_have_not_converged_give_no_interval(monkeypatch, root):
    monkeypatch.setattr(hierarchy, "LENGTHS", (200,))
    monkeypatch.setattr(hierarchy, "LEAST_EFFECTIVE", 10**6)
    example = root / "examples" / "delay-detection.csv"
    study = bodyself.fit(example, "psychometric", by="movement", pool=True)
    assert study.population["status"].str.startswith("not pooled").all()
    assert study.population["lower"].isna().all()
    assert study.parameters["pooled"].isna().all()
    assert (study.contrasts["method"] == "individual").all()


@pytest.mark.parametrize("model", ["psychometric", "delay-hmm"])
def test_the_pooled_shift_in_the_speech_data_is_the_published_one(real_data, model):
    reading = {
        "column": {"detected": "detected_delay"},
        "where": {"trial_type": ["random1", "random2"]},
    }
    study = bodyself.fit(real_data / "speech-delay", model, by="trial_type", pool=True, **reading)
    [shift] = study.contrasts.query("parameter == 'threshold'").itertuples()
    assert shift.method == "pooled"
    assert 10.7 < shift.estimate < 31.6
    assert shift.lower > 0
