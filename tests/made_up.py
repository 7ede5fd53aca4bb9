"""A study written by hand, so that what comes after the numbers is tested without fitting."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from bodyself.fitting import contrasts
from bodyself.fitting import group_results as answers
from bodyself.fitting.comparison import compare
from bodyself.fitting.study import Study
from bodyself.fitting.study_data import FitRun, FittedModel

# Each model's family, and its log evidence for a typical participant.
MODELS = {"chain": ("curve", -42.0), "logistic": ("curve", -40.0), "coin": ("guessing", -90.0)}


def made_up_study(people=("007", "NA", "p3"), levels=("active", "passive"), delays=None):
    rng = np.random.default_rng(0)
    datasets = pd.MultiIndex.from_product([people, levels], names=["participant", "movement"])
    datasets = datasets.to_frame(index=False)
    datasets["truth"] = rng.normal(200, 30, len(datasets)) + 60 * (
        datasets["movement"] == levels[0]
    )
    rows = pd.DataFrame({"model": list(MODELS)}).merge(datasets, how="cross")
    keys = ["model", "participant", "movement"]

    fits = rows[keys].assign(
        trials=144,
        log_evidence=[MODELS[model][1] + rng.normal() for model in rows["model"]],
        status="ok",
        predictive_p=0.5,
        family=[MODELS[model][0] for model in rows["model"]],
        trials_hash="0123e4",
    )
    estimates = rows[keys].assign(
        parameter="threshold",
        estimate=rows["truth"],
        lower=rows["truth"] - 20,
        upper=rows["truth"] + 20,
        learned=0.9,
        unit="ms",
        kind="derived",
    )
    vague = estimates.assign(parameter="stay", learned=0.1, unit="", kind="parameter")
    parameters = pd.concat([estimates, vague[vague["model"] == "chain"]], ignore_index=True)

    def predicted(grid):
        table = rows.merge(pd.DataFrame({"delay": grid}), how="cross")
        rate = expit((table["delay"] - table.pop("truth")) / 40).where(
            table["model"] != "coin", 0.5
        )
        return table.assign(response="detected", predicted=rate, lower=rate / 2, upper=rate**0.5)

    predictions = predicted(np.linspace(0, 417, 6) if delays is None else delays)
    trials = 24 if delays is None else 1
    rate = predictions.loc[predictions["model"] == "chain", "predicted"]
    predictions["trials"] = trials
    predictions["observed"] = np.tile(rng.binomial(trials, rate) / trials, len(MODELS))

    draws = xr.Dataset(
        {
            "chain.stay[side=a/b c%2F]": (
                ("chain", "draw", "table"),
                rng.random((1, 5, len(datasets))),
            )
        },
        coords={name: ("table", datasets[name].tolist()) for name in keys[1:]},
    ).assign_coords(table=np.arange(len(datasets)))
    detected = {
        "kind": "yes/no",
        "unit": "",
        "along": "delay",
        "along_unit": "ms",
        "conditions": [],
    }
    models = {
        name: FittedModel(family=family, parameters={}, derived={}, varied={}, settings={})
        for name, (family, _) in MODELS.items()
    }
    run = FitRun(
        libraries={},
        seed=0,
        options={},
        by=["movement"],
        covariates=[],
        pool=True,
        data_hash="0123e4",
        reading={"files": ["trials.csv"], "notes": ["Delays are in ms."]},
        notes=["The step is 10 ms."],
        models=models,
        responses={"detected": detected},
    )
    curves = predicted(np.linspace(0, 417, 41))
    group = (
        pd.DataFrame(columns=columns, dtype="str")
        for columns in (contrasts.COLUMNS, ["model", "parameter", *answers.POPULATION])
    )
    return Study(
        fits, parameters, compare(fits, ["movement"]), *group, predictions, curves, draws, run
    )
