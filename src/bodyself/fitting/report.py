"""A study's report: which words, tables and plots go in which section."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from bodyself.fitting.contrasts import OK
from bodyself.fitting.findings import QUESTION, factor, flags, headlines, interval, preferred
from bodyself.fitting.methods import commands, methods
from bodyself.fitting.report_data import fit_data
from bodyself.fitting.series import Series, response_series
from bodyself.fitting.summary import Wording
from bodyself.inference.estimates import LITTLE_LEARNED
from bodyself.output.page import (
    Section,
    bullets,
    canvas,
    card,
    folded,
    heading,
    note,
    page,
    render,
    table,
)
from bodyself.text import listed

if TYPE_CHECKING:
    from bodyself.fitting.study import Study


def study_report(study: "Study", said: Wording) -> str:
    """The text of `report.html`."""
    run, fits = study.run, study.fits
    leading = preferred(study.comparison, run)
    responses = study.predictions.dropna(subset="observed")["response"].unique()
    series = [response_series(study.predictions, study.curves, name, run) for name in responses]
    alone = fits["participant"].nunique() == 1
    findings = [
        card("Which model wins?", said.verdicts, lead=True),
        card("What differs?", said.differences),
        card("Who was left out?", said.left_out),
        card("Who was flagged?", said.flags),
        folded("How the data were read", bullets(filter(None, said.data[1:]))),
    ]
    sections = [
        Section("Findings", "Findings", findings),
        Section("Curves", "The fitted curves over the data", _curves(series, alone)),
        Section("Models", "Model comparison", _comparison(said, run)),
        Section("Estimates", "Estimates and contrasts", _estimates(study, said, leading)),
        Section("Identified", "What the data did and did not identify", _identified(said)),
        Section(
            "Participants",
            "Each participant",
            [render("fitting/static/participants.html", alone=alone)],
        ),
    ]
    return page(
        _title(run),
        said.data[0],
        sections,
        data=fit_data(fits, study.parameters, flags(fits, leading), series, leading, run),
        scripts=[
            "fitting/static/curves.js",
            "fitting/static/fit.js",
            "fitting/static/participants.js",
        ],
        methods=methods(fits, study.comparison, study.contrasts, study.population, run),
        references=[model.get("citation", "") for model in run.get("models", {}).values()],
        commands=commands(run),
    )


def _title(run: Mapping[str, Any]) -> str:
    """`Model fits: detected against delay`."""
    plotted = [
        f"{name} against {about['along']}" if about["along"] else name
        for name, about in run["responses"].items()
    ]
    return f"Model fits: {listed(plotted, 3)}"


def _curves(series: Sequence[Series], alone: bool) -> list[str]:
    if not series:
        return []
    key = (
        "Dots are the data, and lines each model's fitted curve."
        if alone
        else "Dots are the group's mean ± its standard error, and lines the mean of the "
        "participants' fitted curves."
    )
    remarks = [f"For {each.y_label}: {each.remark}." for each in series if each.remark]
    return [note(" ".join([key, *remarks])), canvas("group-curves")]


def _comparison(said: Wording, run: Mapping[str, Any]) -> list[str]:
    models = run.get("models", {})
    about = [[name, x["family"], x.get("description", "")] for name, x in models.items()]
    priors = [
        [model, name, x["prior"] or f"fixed at {x['fixed']:g}", x["unit"], x["meaning"]]
        for model in models
        for name, x in models[model]["parameters"].items()
    ]
    return [
        _table(said.families, 2) if said.families else " ".join(said.verdicts),
        note(" ".join(said.about_families)),
        canvas("evidence"),
        folded(
            "The models and their priors",
            _table([["model", "family", "description"], *about], 3),
            _table([["model", "parameter", "prior", "unit", "meaning"], *priors], 5),
        ),
    ]


def _estimates(study: "Study", said: Wording, leading: Sequence[str]) -> list[str]:
    blocks: list[str] = []
    if said.estimates:
        key = " ".join([f"{said.estimates_title}.", *said.about_estimates])
        blocks += [_table(said.estimates, 2), note(key)]
    blocks.append(canvas("quantities"))
    if len(study.contrasts):
        shown = headlines(study.contrasts, QUESTION, leading, study.run)
        blocks += [
            heading("Contrasts"),
            *([_contrasts(shown)] if len(shown) else []),
            note(
                "An interval that excludes 0 is a clear result. None is adjusted for their number. "
                "The effect size is the difference over its SD between people. A Bayes factor "
                "above 3 favours a difference, and one below ⅓ favours none."
            ),
            folded("Every model's and quantity's contrasts", _contrasts(study.contrasts)),
        ]
    if len(study.population):
        labels = study.population.columns.get_loc("estimate")
        blocks += [
            heading("The population"),
            bullets(said.populations),
            folded("Every quantity's population", table(study.population, labels)),
        ]
    return blocks


def _contrasts(contrasts: pd.DataFrame) -> str:
    header = ["model", "quantity", "contrast", "basis", "not to be reported, as"]
    header += ["estimate (95% interval)", "effect size", "Bayes factor", "n"]
    rows = [
        [
            row.model,
            row.parameter,
            f"{row.column}: "
            + ("per unit" if row.kind == "covariate" else f"{row.second} − {row.first}")
            + f", at {row.at}" * bool(row.at),
            row.kind,
            "" if row.status == OK else row.status,
            "" if pd.isna(row.lower) else interval(row.estimate, row.lower, row.upper, row.unit),
            "" if pd.isna(row.effect_size) else f"{row.effect_size:.2f}",
            "" if pd.isna(row.bayes_factor) else factor(row.bayes_factor),
            str(row.participants),
        ]
        for row in contrasts.itertuples()
    ]
    return _table([header, *rows], 5)


def _identified(said: Wording) -> list[str]:
    key = (
        "Learned is 0% where the posterior is still the prior, and 100% where it is a point. Bars "
        f"are medians, and dots single fits. Below {LITTLE_LEARNED:.0%}, an estimate says more "
        "about the prior than about the person."
    )
    return [*said.unlearned, note(key), canvas("learned")]


def _table(rows: list[list[str]], labels: int) -> str:
    """From rows with their header first, without the columns that are empty."""
    kept = [place for place in range(len(rows[0])) if any(row[place] for row in rows[1:])]
    body = pd.DataFrame(rows[1:], columns=rows[0]).iloc[:, kept]
    return table(body, sum(place < labels for place in kept))
