"""What a fit did, as a paragraph for a paper, and how to do it again."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from bodyself.pages.calls import python_call, shell_command, typable
from bodyself.results.findings import listed
from bodyself.text import counted


def methods(
    fits: pd.DataFrame, comparison: pd.DataFrame, contrasts: pd.DataFrame, run: Mapping[str, Any]
) -> str:
    """Only the steps that this run took."""
    models = run.get("models", {})
    names = [cited(name, models.get(name, {}).get("citation")) for name in fits["model"].unique()]
    people = fits["participant"].nunique()
    trials = counted(int(fits.groupby("model")["trials"].sum().max()), "trial")
    each = [*["participant"] * (people > 1), *(f"level of {name}" for name in run["by"])]
    apart = f", separately for each {listed(each)}" if each else ""
    seed = f", seed {run['seed']}" if "seed" in run else ""
    return " ".join(
        [
            f"We fitted the model{'s' * (len(names) > 1)} {listed(names, len(names))} to {trials} "
            f"from {counted(people, 'participant')}{apart}, with bodyself {run['bodyself']}{seed}.",
            *_choices(run),
            "Posterior draws and the log evidence (marginal likelihood) were obtained by "
            "importance sampling or, where that was inefficient, by tempered sequential Monte "
            "Carlo. Estimates are posterior medians with central 95% intervals.",
            *_comparison(comparison),
            *_contrasts(contrasts),
        ]
    )


def commands(run: Mapping[str, Any]) -> list[str]:
    """The shell command, if one can say what was asked, and the Python call."""
    options = dict(run.get("options", {}))
    fitted = options.pop("models", [])
    # Without a recorded call, the files read and the models fitted are the nearest thing to it.
    call = run.get("call", {"data": run["reading"]["files"] or None, "models": fitted})
    options |= {"by": run["by"], "covariate": run.get("covariates"), "pool": run.get("pool")}
    options["seed"] = run.get("seed") or None
    paths, models = call["data"], call["models"]
    arguments = [repr(paths[0] if len(paths) == 1 else paths) if paths else "trials"]
    if models:
        named = [repr(x) if x else f"model_{place}" for place, x in enumerate(models, 1)]
        arguments.append(f"[{', '.join(named)}]")
    python = python_call("fit", arguments, options)
    if paths and all(models) and typable(options):
        return [shell_command("fit", paths, {"models": models, **options}), python]
    objects = ["# trials: the DataFrame that was fitted"] * (not paths)
    objects += [f"# model_{n}: your own model" for n, name in enumerate(models, 1) if not name]
    return ["\n".join([*objects, python])]


def cited(name: str, citation: str | None) -> str:
    """`name (Author et al., 2022)`, from a reference that begins with authors and a year."""
    found = re.match(r"(.+?) \((\d{4}[a-z]?|n\.d\.)\)", citation or "")
    if not found:
        return f"{name} ({citation})" if citation else name
    authors = re.sub(r",.*", " et al.", found[1])
    return f"{name} ({authors}, {found[2]})"


def _choices(run: Mapping[str, Any]) -> list[str]:
    options, sentences = run.get("options", {}), []
    for option, form, sentence in [
        ("where", "{} was {}", "Only trials in which {} were used."),
        ("vary", "{} for each level of {}", "We estimated {}."),
        ("fix", "{} at {}", "We fixed {}."),
        ("set", "{} to {}", "We set {}."),
        ("prior", "{} ~ {}", "We chose the priors {}."),
    ]:
        parts = [
            form.format(name, " or ".join(map(str, value)) if isinstance(value, list) else value)
            for name, value in (options.get(option) or {}).items()
        ]
        sentences += [sentence.format(listed(parts, len(parts)))] if parts else []
    if freed := options.get("free"):
        sentences.append(
            f"We also estimated {listed([freed] if isinstance(freed, str) else freed)}."
        )
    return [
        *sentences,
        f"{'Other priors' if options.get('prior') else 'Priors'} were the models' own.",
    ]


def _comparison(comparison: pd.DataFrame) -> list[str]:
    compared = comparison[comparison["participants"] > 0]
    if compared["family"].nunique() < 2:
        return []
    sentences, subject = [], "Models"
    if compared["family"].nunique() < compared["model"].nunique():
        subject = "Families"
        sentences.append(
            "Models with nearly the same predictions formed a family, whose evidence was the mean "
            "of its members'."
        )
    if compared["participants"].max() == 1:
        return [*sentences, f"{subject} were compared by their log evidence."]
    return [
        *sentences,
        f"{subject} were compared by their summed log evidence and by random-effects model "
        "selection (Stephan et al., 2009), with protected exceedance probabilities (Rigoux et al., "
        "2014) and a Dirichlet prior of 1/K for each of the K candidates.",
    ]


def _contrasts(contrasts: pd.DataFrame) -> list[str]:
    if contrasts.empty:
        return []
    traits = contrasts["kind"] == "covariate"
    used, sentences = set(contrasts.loc[~traits, "method"]), []
    if "pooled" in used:
        sentences.append(
            "Conditions were compared in a hierarchical model of each quantity, with a mean for "
            "each condition and normal variation between participants, fitted by Gibbs sampling to "
            "the individual posteriors divided by their priors."
        )
    if "individual" in used:
        how = "draw by draw within the participant"
        if contrasts["participants"].astype(float).max() > 1:
            how = (
                "by random-effects regression on the participants' posterior estimates, with Paule "
                "and Mandel's variance between participants"
            )
        where = "For quantities that could not be pooled, c" if "pooled" in used else "C"
        sentences.append(f"{where}onditions were compared {how}.")
    if traits.any():
        names = listed(contrasts.loc[traits, "column"].unique())
        sentences.append(f"Each quantity was related to {names} by random-effects regression.")
    return [*sentences, "Intervals were not adjusted for the number of comparisons."]
