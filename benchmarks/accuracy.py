"""How far the fits can be trusted: stability over seeds, and the coverage of intervals."""

import numpy as np
import pandas as pd

import bodyself
from benchmarks.cohorts import DELAYS
from benchmarks.timing import DATA, Line

MODELS = ["delay-hmm", "psychometric"]


def over_seeds(seeds=20):
    trials = bodyself.read(
        DATA / "speech-delay",
        column={"detected": "detected_delay"},
        where={"trial_type": ["random1", "random2"]},
    )
    for model in MODELS:
        runs = [bodyself.fit(trials, model, by="trial_type", seed=seed) for seed in range(seeds)]
        each = pd.concat(run.fits for run in runs).groupby(["participant", "trial_type"])
        moved = each["log_density_mode"].agg(np.ptp).max()
        yield Line(f"`{model}`: most that a mode moves", moved, "limit", 0.05, 1, "nats")
        largest = each["log_evidence_se"].max().max()
        yield Line("Its largest standard error", largest, "limit", 0.1, 1, "nats")
        ratios = each["log_evidence"].std() / each["log_evidence_se"].mean()
        note = f"{ratios.min():.2f} to {ratios.max():.2f} over the tables"
        yield Line("Scatter of the evidence / its error", ratios.mean(), unit="", note=note)
        short = each["log_likelihood"].transform("max") - each.obj["log_likelihood"]
        note = f"by {short.max():.1f} at most"
        what = "Maximum likelihoods 0.05 below the best seed's"
        yield Line(what, 100 * (short > 0.05).mean(), unit="%", note=note)


def coverage(people=600):
    design = pd.DataFrame({"delay": DELAYS, "trials": 24})
    for model in MODELS:
        described = bodyself.fit(design.assign(detected=12), model).run["models"][model]
        priors = {name: x["prior"] for name, x in described["parameters"].items() if x["prior"]}
        trials = bodyself.simulate(model, design, participants=people, prior=priors)
        # With the priors given, draws keep their labelling, as the true values do.
        draws = bodyself.fit(trials, model, prior=priors, seed=1).draws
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
