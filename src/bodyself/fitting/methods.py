"""What a fit did, as a paragraph for a paper, and how to do it again."""

from collections.abc import Mapping

import pandas as pd

from bodyself.fitting.findings import left_out
from bodyself.fitting.study_data import FitRun, FittedModel, StudyData
from bodyself.setup.record import Call
from bodyself.text import counted, listed


def methods(study: StudyData) -> str:
    """Only the steps that this run took."""
    fits, contrasts, run = study.fits, study.contrasts, study.run
    names = run.cited_models()
    people = fits["participant"].nunique()
    trials = counted(int(fits.groupby("model")["trials"].sum().max()), "trial")
    each = [*["participant"] * (people > 1), *(f"level of {name}" for name in run.by)]
    apart = f", separately for each {listed(each)}" if each else ""
    group = run.group_methods
    if group is None:
        group = _comparison(study.comparison) + _population(study.population, run)
        group += _contrasts(contrasts, run)
    return " ".join(
        [
            f"We fitted the model{'s' * (len(names) > 1)} {listed(names, len(names))} to {trials} "
            f"from {counted(people, 'participant')}{apart}, with bodyself {run.bodyself}, "
            f"seed {run.seed}.",
            *_choices(run),
            "Posterior draws and the log evidence (marginal likelihood) were obtained by "
            "importance sampling or, where that was inefficient, by tempered sequential Monte "
            "Carlo. Estimates are posterior medians with central 95% intervals.",
            *_overdispersion(run.models),
            *group,
            *["Intervals were not adjusted for the number of comparisons."] * (len(contrasts) > 0),
        ]
    )


def commands(run: FitRun) -> list[str]:
    """The shell command, if one can say what was asked, and the Python call."""
    options = dict(run.options)
    fitted = options.pop("models", [])
    # Without a recorded call, the files read and the models fitted are the nearest thing to it.
    call = run.call or Call(run.reading["files"] or None, fitted)
    options |= {"by": run.by, "covariate": run.covariates}
    options["pool"] = None if run.pool or run.first_format else False
    options["seed"] = run.seed or None
    return call.commands("fit", options)


def _choices(run: FitRun) -> list[str]:
    options, sentences = run.options, []
    for option, form, sentence in [
        ("where", "{} was {}", "Only trials in which {} were used."),
        ("vary", "{} for each level of {}", "We estimated {}."),
        ("trend", "{} change linearly with {}", "We let {}, on the unconstrained scale."),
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
        "selection (Stephan et al., 2009), with the exact posterior of their frequencies under a "
        "uniform Dirichlet prior. Exceedance probabilities were protected (Rigoux et al., 2014) "
        "against equal frequencies among the candidates in contention.",
    ]


def _overdispersion(models: Mapping[str, FittedModel]) -> list[str]:
    names = [name for name, model in models.items() if model.overdispersed]
    sentence = "Individual intervals of {} were widened for overdispersion of repeated trials."
    return [sentence.format(listed(names))] if names else []


def _population(population: pd.DataFrame, run: FitRun) -> list[str]:
    fitted = {name: run.models[name] for name in population.dropna(subset="rhat")["model"]}
    if not fitted:
        return []
    sentences = [
        "In the population, each parameter had a mean for each condition and varied normally "
        "between participants and between a participant's conditions, on its unconstrained scale, "
        "with a standard deviation for each group and condition. Means had normal priors as wide "
        "as the parameter's own, and standard deviations half-normal ones, with a "
        "log-uniform scale where a parameter had several of one kind. Four Markov chains "
        "sampled this hierarchical model, and results with R-hat above 1.05 or under 100 effective "
        "draws were not reported."
    ]
    exact = [name for name, model in fitted.items() if model.identified]
    if exact:
        sentences.append(f"For {listed(exact)}, all parameters were fitted jointly to the trials.")
    if others := [name for name in fitted if name not in exact]:
        sentences.append(
            f"For {listed(others)}, each quantity was fitted to the individual posteriors divided "
            "by their priors."
        )
    for share in sorted({model.guessers for model in fitted.values()} - {0}):
        names = listed(name for name, model in fitted.items() if model.guessers == share)
        sentences.append(
            f"In {names}, each participant had a prior probability of {share:g} of answering "
            "without regard to the stimulus."
        )
    return sentences + left_out(run, list(fitted))


def _contrasts(contrasts: pd.DataFrame, run: FitRun) -> list[str]:
    if contrasts.empty:
        return []
    if (contrasts["method"] == "individual").all():
        return ["Conditions were compared draw by draw within the participant."]
    traits, sentences = contrasts["kind"] == "covariate", []
    if not traits.all():
        averaged = all(run.models[name].descriptive for name in contrasts["model"])
        between = "averages over participants" if averaged else "typical participants"
        sentences.append(f"Contrasts are differences between {between}.")
    if traits.any():
        names = listed(contrasts.loc[traits, "column"].unique())
        sentences.append(f"The means depended linearly on {names}, centred within groups.")
    return [
        *sentences,
        "Effect sizes are relative to the standard deviation between participants, and Bayes "
        "factors are the default ones (Rouder et al., 2009) of the t statistic that each interval "
        "implies.",
    ]
