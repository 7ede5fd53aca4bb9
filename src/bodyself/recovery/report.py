"""The report of `recover`."""

from typing import TYPE_CHECKING, Any

from bodyself.output.page import Section, canvas, card, heading, note, page, table
from bodyself.output.simulated import SIMULATED, commands, observers
from bodyself.output.style import with_unit
from bodyself.recovery.plots import finite_estimates, heavy_tailed, judged, verdict_colour
from bodyself.recovery.scores import PARTLY, WELL
from bodyself.text import cited, listed

if TYPE_CHECKING:
    from bodyself.recovery.result import Recovery


def recovery_report(result: "Recovery") -> str:
    """The text of `report.html`."""
    run, models = result.run, list(result.run["models"])
    findings = [
        card("What does the design identify?", map(result.about_quantities, models), lead=True),
        card("Can it tell the models apart?", result.about_models()),
        card("Bear in mind", result.doubts()),
        note(" ".join(run["notes"])),
    ]
    quantities: list[str] = []
    if len(result.parameters):
        key = "A point is one simulated person. On the dashed line, the estimate is the truth."
        quantities += [note(key), canvas("scatters")]
        for model in result.parameters["model"].unique():
            rows = result.quantity_table(model).set_index(["quantity", "verdict", "unit"])
            quantities += [heading(model), table(rows.reset_index(), 3)]
        quantities.append(note(result.KEY))
    matrices = [
        block
        for title, rows in result.model_tables().items()
        for block in (
            title,
            table(rows.rename_axis("data from").reset_index(allow_duplicates=True)),
        )
    ]
    chosen = [canvas("choices")] if result.confusion["chosen"].nunique() > 1 else []
    sections = [
        Section("Findings", "Findings", findings),
        Section("Parameters", "Estimates against the truth", quantities),
        Section("Models", "Which model is taken for which", chosen + matrices),
    ]
    options = {name: value for name, value in run["options"].items() if name != "models"}
    return page(
        f"Recovery of {listed(models, 3)}",
        f"{SIMULATED} {run['datasets']:,} data sets of {result.trials} trials from each model.",
        sections,
        data={
            "quantities": [_scatter(row, result) for row in result.parameters.itertuples()],
            "confusion": result.confusion,
        },
        scripts=["recovery/static/recovery.js"],
        methods=_methods(result),
        references=[model["citation"] for model in run["models"].values()],
        commands=commands(
            "recover", run, {"datasets": run["datasets"], "by": run["by"], **options}
        ),
    )


def _scatter(row: Any, result: "Recovery") -> dict[str, Any]:
    points = finite_estimates(row, result.estimates)
    return {
        "model": row.model,
        "name": with_unit(row.parameter, row.unit),
        "verdict": judged(row),
        "colour": verdict_colour(row.verdict),
        "logarithmic": heavy_tailed(points[["truth", "estimate"]].to_numpy()),
        "points": points[["dataset", "truth", "estimate", "lower", "upper"]],
    }


def _methods(result: "Recovery") -> str:
    run = result.run
    names = [cited(name, model["citation"]) for name, model in run["models"].items()]
    source = f"each of the models {listed(names, len(names))}" if names[1:] else names[0]
    sentences = [
        f"We simulated {run['datasets']:,} data sets of {result.trials} trials from {source}, with "
        f"bodyself {run['bodyself']}, seed {run['seed']}.",
        observers(run),
        "A quantity counted as recovered if the rank correlation of its posterior median with its "
        f"true value was at least {WELL}, and as partly recovered from {PARTLY}.",
    ]
    if result.confusion["chosen"].nunique() > 1:
        sentences.append(
            "Every model was fitted to every data set, and the family with the most evidence "
            "(marginal likelihood) was chosen."
        )
    return " ".join(sentences)
