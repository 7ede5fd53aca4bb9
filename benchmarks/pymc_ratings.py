"""The population of `rating` in PyMC, but for the factors that its SDs share.

`python pymc_ratings.py QUESTIONNAIRE.csv DRAWS.npy`
"""

import sys

import numpy as np
import pandas as pd
import pymc as pm

wide = pd.read_csv(sys.argv[1])
answers = np.stack([wide.filter(regex=f"Q[123]_{x}") + 3 for x in ("asyn", "syn")], axis=1)
group, people = pd.factorize(wide["Gr"])[0], len(wide)

with pm.Model():
    means = pm.Normal("means", 0, 3.5, shape=(2, 2))
    traits = pm.HalfNormal("traits", 3.5, shape=2)[group] * pm.Normal("own", shape=people)
    deviations = pm.HalfNormal("deviations", 1.75, shape=(2, 2))[group]
    location = means[group] + traits[:, None] + deviations * pm.Normal("each", shape=(people, 2))
    scatter, widths = pm.LogNormal("scatter", np.log(1.4), 0.5), pm.Dirichlet("widths", [4] * 5)
    cuts = pm.math.concatenate([[-2.5], 5 * widths.cumsum() - 2.5])
    each = location.flatten().repeat(3)
    pm.OrderedProbit("rating", each, cuts, scatter, compute_p=False, observed=answers.ravel())
    draws = pm.sample(chains=4, nuts_sampler="nutpie", random_seed=0, progressbar=False)
np.save(sys.argv[2], np.diff(draws.posterior["means"]).mean(-2))
