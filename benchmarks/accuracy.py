"""How far the fits can be trusted: stability over seeds, maxima, and the coverage of intervals."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, xlogy

import bodyself
from benchmarks.cohorts import DELAYS
from benchmarks.timing import DATA, Line

MODELS = ["delay-hmm", "psychometric"]


def speech():
    return bodyself.read(
        DATA / "speech-delay",
        column={"detected": "detected_delay"},
        where={"trial_type": ["random1", "random2"]},
    )


def over_seeds(seeds=20):
    trials, options = speech(), {"by": "trial_type", "pool": False}
    for model in MODELS:
        runs = [
            bodyself.fit(trials, model, seed=seed, pool=False, **options) for seed in range(seeds)
        ]
        each = pd.concat(run.fits for run in runs).groupby(["participant", "trial_type"])
        moved = each["log_density_mode"].agg(np.ptp).max()
        yield Line(f"`{model}`: most that a mode moves", moved, "limit", 0.05, 1, "nats")
        largest = each["log_evidence_se"].max().max()
        yield Line("Its largest standard error", largest, "limit", 0.1, 1, "nats")
        ratios = each["log_evidence"].std() / each["log_evidence_se"].mean()
        note = f"{ratios.min():.2f} to {ratios.max():.2f} over the tables"
        yield Line("Scatter of the evidence / its error", ratios.mean(), unit="", note=note)


def step_maximum(stimulus, yes, trials):
    """The highest log likelihood of a step. The stimulus on its edge may have any rate between."""

    def pooled(*parts):
        counts = np.array([[yes[part].sum(), (trials - yes)[part].sum()] for part in parts])
        rates = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        monotone = len(parts) == 2 or np.diff(rates[:, 0]).prod() > 0
        return xlogy(counts, rates).sum() if monotone else -np.inf

    splits = [(stimulus < x, stimulus >= x) for x in stimulus]
    splits += [(stimulus < x, stimulus == x, stimulus > x) for x in np.unique(stimulus)[1:-1]]
    return max(pooled(*parts) for parts in splits)


def curve_maximum(rows):
    """`psychometric`'s maximum in NumPy: every step, and L-BFGS-B from a grid of 45 curves."""
    delay, yes, trials = rows[["delay", "detected", "trials"]].to_numpy(float).T
    stimulus = (delay - delay.min()) / np.ptp(delay)

    def cost(point):
        threshold, log_slope, floor, ceiling = point
        z = np.exp(log_slope) * (stimulus - threshold)
        curve = expit(z)
        p = np.clip(floor + (ceiling - floor) * curve, 1e-12, 1 - 1e-12)
        by_p = yes / p - (trials - yes) / (1 - p)
        by_z = by_p * (ceiling - floor) * curve * (1 - curve)
        gradient = [-by_z.sum() * np.exp(log_slope), by_z @ z, by_p @ (1 - curve), by_p @ curve]
        return -(yes @ np.log(p) + (trials - yes) @ np.log1p(-p)), -np.array(gradient)

    bounds = [(-50, 50), (-5, 12), (0, 1), (0, 1)]
    starts = product(np.linspace(0, 1, 9), np.arange(1, 6), [0.1], [0.9])
    least = min(minimize(cost, start, jac=True, bounds=bounds).fun for start in starts)
    return max(-least, step_maximum(stimulus, yes, trials))


def ordinary(people=128):
    random = np.random.default_rng(1)
    low, high = [120, 0.01, 0, 0], [280, 0.04, 0.1, 0.1]
    threshold, slope, guess, lapse = random.uniform(low, high, (people, 4)).T[..., None]
    rates = guess + (1 - guess - lapse) * expit(slope * (np.array(DELAYS) - threshold))
    return pd.concat(
        pd.DataFrame({"participant": f"p{i}", "delay": DELAYS, "trials": 24, "detected": yes})
        for i, yes in enumerate(random.binomial(24, rates))
    )


def maxima(seeds=5):
    studies = [("the speech data", speech(), ["trial_type"]), ("6 × 24 trials", ordinary(), [])]
    for name, trials, by in studies:
        keys = ["participant", *by]
        fits = pd.concat(
            bodyself.fit(trials, "psychometric", by=by, pool=False, seed=seed).fits
            for seed in range(10, 10 + seeds)
        )
        ours = fits.set_index(keys)["log_likelihood"]
        short = trials.groupby(keys).apply(curve_maximum).loc[ours.index] - ours.to_numpy()
        note = (
            f"{(short > 0.05).sum()} of {short.count()} beyond it; {short.isna().mean():.0%} empty"
        )
        what = f"`psychometric` on {name}: most that a maximum falls short"
        worst = max(short.max(), 1e-9)  # The ratio needs a positive number.
        yield Line(what, worst, "limit", 0.05, 1, "nats", note)


def coverage(people=600):
    design = pd.DataFrame({"delay": DELAYS, "trials": 24})
    for model in MODELS:
        described = bodyself.fit(design.assign(detected=12), model).run.models[model]
        priors = {name: x.prior for name, x in described.parameters.items() if x.prior}
        trials = bodyself.simulate(model, design, participants=people, prior=priors)
        # With the priors given, draws keep their labelling, as the true values do.
        draws = bodyself.fit(trials, model, prior=priors, pool=False, seed=1).draws
        truth = trials.groupby("participant").first().loc[draws["participant"]]
        covered = {}
        for name in priors:
            lower, upper = np.quantile(draws[f"{model}.{name}"][0], [0.025, 0.975], axis=0)
            covered[name] = 100 * truth[f"true_{name}"].between(lower, upper).mean()
        note = f"{min(covered.values()):.1f} to {max(covered.values()):.1f} by parameter"
        assert all(92 <= share <= 98 for share in covered.values()), covered
        yield Line(f"`{model}`: coverage", np.mean([*covered.values()]), unit="%", note=note)


def run(folder):
    yield from coverage()
    yield from over_seeds()
    yield from maxima()
