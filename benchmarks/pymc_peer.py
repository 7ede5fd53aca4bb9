"""The population of `tests/speech_model.py` in PyMC, sampled by nutpie.

`python pymc_peer.py TRIALS.csv DRAWS.npz RUNS`, in an environment that has both.
"""

import sys
import time

import numpy as np
import nutpie
import pandas as pd
import pymc as pm

trials = pd.read_csv(sys.argv[1]).sort_values("participant")
shape = trials["participant"].nunique(), -1
delay, after, detected = (
    trials[x].to_numpy().reshape(shape) for x in ("delay", "after", "detected")
)

with pm.Model() as model:
    means = pm.Normal("means", [127, 0, np.log(8 / 249), 0, -3], [125, 62, 1, 0.5, 1])
    sds = pm.HalfNormal("sds", [62, 31, 0.5, 0.25, 1])
    own = means + sds * pm.Normal("standard", shape=(shape[0], 5))
    threshold, shift, log_slope, slope_shift, logit_lapse = (own[:, i, None] for i in range(5))
    odds = pm.math.exp(log_slope + after * slope_shift) * (delay - threshold - after * shift)
    lapse = pm.math.sigmoid(logit_lapse)
    pm.Bernoulli("detected", p=lapse / 2 + (1 - lapse) * pm.math.sigmoid(odds), observed=detected)

start = time.perf_counter()
compiled = nutpie.compile_pymc_model(model)
compiling, seconds, draws = time.perf_counter() - start, [], []
for seed in range(int(sys.argv[3])):
    start = time.perf_counter()
    posterior = nutpie.sample(compiled, chains=4, seed=seed, progress_bar=False).posterior
    seconds.append(time.perf_counter() - start)
    draws.append(np.dstack([posterior["means"], posterior["sds"]]))
np.savez(sys.argv[2], compiling=compiling, seconds=seconds, draws=draws)
