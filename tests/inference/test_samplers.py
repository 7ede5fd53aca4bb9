"""Each sampler alone, on a posterior whose evidence and mean are known by quadrature."""

import jax
import numpy as np
import pytest
from numpyro.distributions import BernoulliLogits, Normal
from scipy.special import expit, log_expit, logsumexp
from scipy.stats import logistic, norm

from bodyself import Column, Model, Parameter
from bodyself.data.pooling import Trials
from bodyself.inference import adaptive, tempered
from bodyself.inference import prior_sampling as shared
from bodyself.inference.mixture import Mixture
from bodyself.inference.target import Table, Target
from bodyself.model.formula import Formula

X, YES, COUNT = np.array([-1.0, 0.0, 1.0]), np.array([9.0, 22.0, 31.0]), np.full(3, 40.0)
TRIALS = Trials(np.zeros(3, int), {"x": X}, {"yes": COUNT}, {"yes": YES}, {})
WIDE = Mixture(np.ones(1), np.zeros((1, 2)), np.eye(2)[None])
GUESS = Mixture(np.full(2, 0.5), np.array([[1.0, 1.0], [-1.0, -1.0]]), 0.1 * WIDE.shapes[[0, 0]])


def predict(values, design):
    """Bent, and with two peaks."""
    return {"yes": BernoulliLogits(values["a"] ** 2 * design["x"] + values["b"] - values["a"])}


@pytest.fixture
def target():
    parameters = {name: Parameter(Normal(0.0, 1.0)) for name in "ab"}
    columns = {"inputs": {"x": Column()}, "responses": {"yes": Column("yes/no")}}
    with jax.enable_x64(True):
        yield Target(
            Formula.of(Model(name="bent", parameters=parameters, predict=predict, **columns))
        )


def quadrature():
    a, b = np.meshgrid(*[np.linspace(-5, 5, 501)] * 2)
    odds = a[..., None] ** 2 * X + (b - a)[..., None]
    joint = log_expit(odds) @ YES + log_expit(-odds) @ (COUNT - YES) + norm.logpdf([a, b]).sum(0)
    weights = np.exp(joint - logsumexp(joint))
    return logsumexp(joint) + 2 * np.log(0.02), [(weights * a).sum(), (weights * b).sum()]


def run(name, target, seed):
    def density(points):
        return target.density(points, Table.of(TRIALS))

    random = np.random.default_rng(seed)
    if name == "adaptive":
        return adaptive.sample(density, GUESS, WIDE, random)
    if name == "shared":
        return shared.sample(target, [TRIALS], seed, 2**21)[0]
    return tempered.sample(density, target.formula, 1, random)


@pytest.mark.parametrize("name", ["adaptive", "shared", "tempered"])
def test_the_evidence_is_right_and_scatters_as_its_error_says(name, target):
    evidence, mean = quadrature()
    samples = [run(name, target, seed) for seed in range(20)]
    errors = np.array([(one.log_evidence - evidence) / one.standard_error for one in samples])
    assert max(one.standard_error for one in samples) < 0.1
    assert abs(errors.mean()) < 3 / np.sqrt(20)
    assert 0.55 < errors.std() < 1.5
    means = np.mean([one.weights @ one.points for one in samples], axis=0)
    np.testing.assert_allclose(means, mean, atol=0.04)


def test_a_mixture_reaches_along_the_arms_where_a_parameter_stops_mattering():
    """Of two variances only the sum is known, so either may vanish."""

    def density(points):
        total = np.hypot(*expit(points[:, :2]).T)
        others = norm.logpdf(points[:, 2:], 0, 0.1).sum(1)
        return norm.logpdf(total, 0.1, 0.01) + others, logistic.logpdf(points[:, :2]).sum(1)

    wide = Mixture(np.ones(1), np.zeros((1, 6)), 2.7 * np.eye(6)[None])
    shape = np.diag([0.2, 0.2, 0.01, 0.01, 0.01, 0.01])
    guess = Mixture(np.ones(1), np.array([[-2.6, -2.6, 0, 0, 0, 0]]), shape[None])
    samples = [adaptive.sample(density, guess, wide, np.random.default_rng(i)) for i in range(12)]
    samples = [one for one in samples if one]  # Another sampler would take the rest.
    assert len(samples) > 6
    # Under flat priors the evidence is the length of a quarter circle, and the angle is uniform.
    evidence = np.mean([one.log_evidence for one in samples])
    assert evidence == pytest.approx(np.log(np.pi / 2 * 0.1), abs=0.025)
    angles = [(np.arctan2(*expit(one.points[:, :2]).T), one.weights) for one in samples]
    in_arm = np.mean([weights @ (angle < 0.02 * np.pi / 2) for angle, weights in angles])
    assert in_arm == pytest.approx(0.02, rel=0.25)


def test_shared_draws_give_a_table_the_same_result_in_any_company(target):
    other = Trials(np.zeros(20, int), {"x": np.linspace(0, 1, 20)}, *[{"yes": np.ones(20)}] * 2, {})
    [alone] = shared.sample(target, [TRIALS], 0, 2**21)
    _, together = shared.sample(target, [other, TRIALS], 0, 2**21)
    assert together.log_evidence == pytest.approx(alone.log_evidence, abs=1e-10)
    np.testing.assert_array_equal(together.points, alone.points)


def test_shared_draws_give_up_on_a_table_that_the_prior_hardly_reaches(target):
    long = Trials(TRIALS.table, TRIALS.design, {"yes": COUNT * 1e5}, {"yes": YES * 1e5}, {})
    assert shared.sample(target, [long], 0, 2**21) == [None]
