"""Why the optimiser and the samplers are our own: the libraries' on the same log posterior."""

import blackjax
import jax
import numpy as np
import optimistix

from benchmarks.cohorts import delay_counts
from benchmarks.delay import search_of
from benchmarks.timing import Line, timed
from bodyself.inference import tempered
from bodyself.inference.target import density


def optimiser(search):
    formula, starts = search.target.formula, search.starts()
    tables = jax.tree.map(lambda *parts: np.array(parts), *search.datasets)

    def climb(start, table):
        def cost(point, table):
            return -sum(density(formula, point, table))

        solver = optimistix.BFGS(rtol=1e-6, atol=1e-6)
        return optimistix.minimise(cost, solver, start, table, max_steps=1000, throw=False).value

    climbs = jax.jit(jax.vmap(jax.vmap(climb, (0, None))))
    theirs, _ = timed(lambda: np.asarray(climbs(starts, tables)), warm=True)
    ours, _ = timed(lambda: search.climb(starts), 3, warm=True)
    return Line("460 climbs on `delay-hmm`", ours, "Optimistix BFGS", theirs)


def sampler(search, runs=8):
    """The time for a standard error of 0.1, from the scatter of repeated runs."""
    formula, table = search.target.formula, search.datasets[0]
    log_prior, log_likelihood = (lambda x, i=i: density(formula, x, table)[i] for i in (1, 0))
    walk = blackjax.additive_step_random_walk.build_kernel()

    def move(key, state, log_density):
        return walk(key, state, log_density, blackjax.mcmc.random_walk.normal(0.1))

    resampling = blackjax.smc.resampling.systematic
    smc = blackjax.adaptive_tempered_smc(
        log_prior, log_likelihood, move, blackjax.rmh.init, {}, resampling, 0.6, num_mcmc_steps=12
    )
    step = jax.jit(smc.step)

    def theirs(seed):
        state, key, total = smc.init(formula.prior_points(seed)), jax.random.key(seed), 0.0
        while state.tempering_param < 1:
            key, own = jax.random.split(key)
            state, info = step(own, state)
            total += float(info.log_likelihood_increment)
        return total

    def ours(seed):
        def evaluate(points):
            return search.target.density(points, table)

        return tempered.sample(evaluate, formula, 2, np.random.default_rng(seed)).log_evidence

    def cost(sample):
        sample(runs)
        seconds, evidences = timed(lambda: [sample(seed) for seed in range(runs)])
        return seconds / runs * np.var(evidences, ddof=1) / 0.1**2

    note = f"from the scatter of {runs} runs, so rough"
    return Line("Tempering one table to ±0.1", cost(ours), "BlackJAX", cost(theirs), note=note)


def run(folder):
    search = search_of(delay_counts())
    yield optimiser(search)
    yield sampler(search)
